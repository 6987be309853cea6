//! Toll-fraud rules: which numbers may be dialled, so that a caller cannot run up the office's bill.

use super::{DialError, PhoneNumber, Site, dialable};

impl Site {
    /// The keys for a number, if the flow's author wrote it, it is in the directory, or the allow-list matches it.
    pub fn check_dialling(&self, number: &str, is_in_flow: bool) -> Result<String, DialError> {
        let keys = dialable(number)?;
        let is_allowed = self.allow_dialling.iter().any(|it| matches(it, &keys));
        if is_in_flow || self.directory.has_phone(&keys) || is_allowed {
            return Ok(keys);
        }
        // The directory's own spelling is the one that is known to get through.
        let spellings = PhoneNumber::parse(&keys, self.country).map(|it| it.spellings());
        let mut spellings = spellings.into_iter().flatten();
        let listed = spellings.find(|it| self.directory.has_phone(it));
        listed.ok_or(DialError::NotAllowed)
    }
}

/// In a pattern, `X` is any one digit. There is no wildcard for length, which would admit a prefix to anywhere.
fn matches(pattern: &str, keys: &str) -> bool {
    let pattern = pattern.replace(|c: char| c.is_whitespace() || c == '-', "");
    pattern.len() == keys.len()
        && pattern.chars().zip(keys.chars()).all(|(wanted, key)| {
            wanted == key || (wanted.eq_ignore_ascii_case(&'x') && key.is_ascii_digit())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_written_or_listed_numbers_are_dialled() {
        let site = Site {
            allow_dialling: vec!["7XXX".into()],
            ..Site::default()
        };
        assert_eq!(
            site.check_dialling("(202) 555-0123", true),
            Ok("2025550123".into())
        );
        assert_eq!(site.check_dialling("7001", false), Ok("7001".into()));
        for number in ["9001", "70011", "7,,9", "700"] {
            assert_eq!(
                site.check_dialling(number, false),
                Err(DialError::NotAllowed),
                "{number}"
            );
        }
        assert_eq!(
            Site::default().check_dialling("7001", false),
            Err(DialError::NotAllowed)
        );
        assert_eq!(
            site.check_dialling("7001;ATH", true),
            Err(DialError::NotANumber)
        );
    }
}
