//! Knowing one phone number in all of its spellings.

use std::sync::LazyLock;

use regex::Regex;

/// With fewer digits than this, a number that ends as another does is not known to be the same.
const NATIONAL_DIGITS: usize = 8;
const COUNTRY_CODE_DIGITS: usize = 3;

/// A number without what is dialled ahead of it.
#[derive(Clone, Debug)]
pub struct PhoneNumber {
    digits: String,
    has_country: bool,
}

impl PhoneNumber {
    /// `None` unless it is digits, with the marks that people write among them.
    pub fn read(written: &str) -> Option<PhoneNumber> {
        let plain = deunicode::deunicode(written).replace("(0)", "");
        let plain = plain.trim().trim_start_matches("tel:");
        let digits: String = plain.chars().filter(char::is_ascii_digit).collect();
        let abroad = ["0011", "011", "00"]
            .into_iter()
            .find_map(|prefix| digits.strip_prefix(prefix));
        let abroad = abroad.filter(|rest| rest.len() > NATIONAL_DIGITS + 1);
        let rest = abroad.unwrap_or(&digits).trim_start_matches('0');
        let valid = rest.len() >= 3
            && plain
                .chars()
                .all(|c| c.is_ascii_digit() || "+-. ()/".contains(c));
        valid.then(|| PhoneNumber {
            digits: rest.to_owned(),
            has_country: abroad.is_some() || plain.contains('+'),
        })
    }

    pub fn is(&self, written: &str) -> bool {
        let adds_country = |whole: &PhoneNumber, national: &PhoneNumber| {
            let code = whole.digits.strip_suffix(&national.digits);
            !national.has_country
                && national.digits.len() >= NATIONAL_DIGITS
                && code.is_some_and(|code| code.len() <= COUNTRY_CODE_DIGITS)
        };
        PhoneNumber::read(written).is_some_and(|other| {
            other.digits == self.digits || adds_country(self, &other) || adds_country(&other, self)
        })
    }

    /// Whether a text gives this number. A short one is too like any other figure to be found so.
    pub fn is_in(&self, text: &str) -> bool {
        static RUN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\+?[0-9](?:[-., ()]{0,3}[0-9]){6,}").expect("a valid pattern")
        });
        RUN.find_iter(text).any(|run| {
            // Another figure may stand right before or after it.
            let parts = Vec::from_iter(
                run.as_str()
                    .split([' ', ','])
                    .filter(|part| !part.is_empty()),
            );
            let from =
                |start: usize| (start + 1..=parts.len().min(start + 15)).map(move |end| start..end);
            self.digits.len() >= 6
                && (0..parts.len())
                    .flat_map(from)
                    .any(|range| self.is(&parts[range].concat()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_known_in_any_spelling_and_no_other_is_taken_for_it() {
        let american = [
            "2025550123",
            "+1 (202) 555-0123",
            "1-202-555-0123",
            "001 202 555 0123",
            "202.555.0123",
        ];
        let british = [
            "07700 900123",
            "+447700900123",
            "+44 (0)7700 900123",
            "011447700900123",
        ];
        for (same, others) in [(&american[..], &british[..]), (&british, &american)] {
            for number in same
                .iter()
                .map(|written| PhoneNumber::read(written).unwrap())
            {
                assert!(same.iter().all(|it| number.is(it) && number.is_in(&format!("after 5, {it}, 2 times"))), "{number:?}");
                assert!(
                    !others
                        .iter()
                        .chain(&["5550123", "3035550123", "2025550124"])
                        .any(|it| number.is(it) || number.is_in(it))
                );
            }
        }
        assert!(
            !PhoneNumber::read("+12025550123")
                .unwrap()
                .is("+912025550123")
        );
        assert!(
            ["", "Maria", "%", "00"]
                .into_iter()
                .all(|it| PhoneNumber::read(it).is_none())
        );
    }
}
