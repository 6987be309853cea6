//! Which numbers may be dialled, so that a caller cannot run up the office's bill.

use super::{PhoneNumber, Site};

const MAX_KEYS: usize = 40;

/// Why a number is not dialled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DialError {
    #[error(
        "it is not a number to dial: use up to {MAX_KEYS} digits, `*`, `#`, a leading `+`, and `,` for a pause"
    )]
    NotANumber,
    #[error(
        "the number is not written in the flow, and the `site.allow_dialling` setting does not match it"
    )]
    NotAllowed,
    #[error("a secret is never dialled")]
    Secret,
    #[error("it is neither a number nor one person, role or department in the directory")]
    Nobody,
    #[error("the person has no extension or number in the directory")]
    NoPhone,
}

/// A number without the spaces and marks that people write in it. The `(0)` of `+44 (0)20 …` is not dialled.
pub fn dialable(written: &str) -> Result<String, DialError> {
    let is_international =
        written.trim_start_matches([' ', '(']).starts_with('+') || written.starts_with("00");
    let keys: String = written
        .replacen("(0)", "", is_international.into())
        .chars()
        .filter(|c| !c.is_whitespace() && !"-.()".contains(*c))
        .collect();
    let rest = keys.strip_prefix('+').unwrap_or(&keys);
    let valid = rest.len() <= MAX_KEYS
        && rest.contains(|c: char| c.is_ascii_digit())
        && rest
            .chars()
            .all(|c| c.is_ascii_digit() || "*#,".contains(c));
    if valid {
        Ok(keys)
    } else {
        Err(DialError::NotANumber)
    }
}

/// As [`dialable`], for a number copied from a card or a page.
pub fn pasted_number(written: &str) -> Result<String, DialError> {
    dialable(&deunicode::deunicode(written).replace('/', ""))
}

impl Site {
    /// The keys for a number, if the flow's author wrote it, it is in the directory, or the allow-list matches it.
    pub fn check_dialling(&self, number: &str, authors: bool) -> Result<String, DialError> {
        let keys = dialable(number)?;
        let allowed = authors
            || self.directory.has_phone(&keys)
            || self
                .allow_dialling
                .iter()
                .any(|pattern| matches(pattern, &keys));
        if allowed {
            return Ok(keys);
        }
        // The directory's own spelling is the one that is known to get through.
        let spellings = PhoneNumber::parse(&keys, self.country).map(|it| it.spellings());
        let listed = spellings
            .into_iter()
            .flatten()
            .find(|it| self.directory.has_phone(it));
        listed.ok_or(DialError::NotAllowed)
    }
}

/// In a pattern, `X` is any one digit. There is no wildcard for length, which would admit a prefix to anywhere.
fn matches(pattern: &str, keys: &str) -> bool {
    let pattern: Vec<char> = pattern
        .chars()
        .filter(|c| !c.is_whitespace() && *c != '-')
        .collect();
    pattern.len() == keys.len()
        && pattern.iter().zip(keys.chars()).all(|(wanted, key)| {
            *wanted == key || (wanted.eq_ignore_ascii_case(&'x') && key.is_ascii_digit())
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
