//! Which callers are turned away, and which must show that they are people.

use serde::Serialize;

use super::Site;
use super::texting::national;

/// Stands for every call that shows no number.
pub const WITHHELD: &str = "withheld";
const MAX_DIGITS: usize = 20;

/// An entry of the block list or the allow list.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ListedCaller {
    /// Digits after any `+`, ending in `*` if they are a prefix; or [`WITHHELD`].
    pub number: String,
    pub blocked: bool,
    pub note: Option<String>,
}

/// What becomes of a call before its flow begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Admitted,
    /// The caller must press 1.
    Screened,
    Blocked,
}

/// A number or a prefix as the lists keep it.
pub fn caller_pattern(written: &str) -> Result<String, String> {
    let written = written.trim();
    if ["withheld", "anonymous", "private"].contains(&written.to_lowercase().as_str()) {
        return Ok(WITHHELD.to_owned());
    }
    let (number, star) = written
        .strip_suffix('*')
        .map_or((written, ""), |prefix| (prefix, "*"));
    let number = super::written_number(number).unwrap_or_default();
    let digits = number.strip_prefix('+').unwrap_or(&number);
    match (1..=MAX_DIGITS).contains(&digits.len())
        && digits.bytes().all(|digit| digit.is_ascii_digit())
    {
        true => Ok(format!("{number}{star}")),
        false => Err(format!(
            "`{written}` is not a caller's number; give its digits, a prefix such as `0900*`, or `{WITHHELD}`"
        )),
    }
}

/// The one spelling that all of a number's or a pattern's share, in the country with this telephone code.
pub fn same_spelling(pattern: &str, home_code: u16) -> String {
    let (number, star) = pattern
        .strip_suffix('*')
        .map_or((pattern, ""), |prefix| (prefix, "*"));
    let exit_code = match home_code {
        1 => "011",
        61 => "0011",
        81 => "010",
        _ => "00",
    };
    if let Some(digits) = number.strip_prefix('+').or(number.strip_prefix(exit_code)) {
        return format!("+{digits}{star}");
    }
    match national(number, home_code) {
        // Some networks leave out the `+`. Where numbers have a trunk prefix, one without it is then international.
        Some(digits) if digits == number && digits.len() > 10 && home_code != 55 => {
            format!("+{digits}{star}")
        }
        Some(digits) => format!("+{home_code}{digits}{star}"),
        None => pattern.to_owned(),
    }
}

impl Site {
    /// The entry that says most about the number decides. Staff are known without one.
    pub fn admission(&self, caller: Option<&str>, home_code: u16) -> Admission {
        let shown = caller.map(|number| caller_pattern(number).unwrap_or_default());
        let number = same_spelling(shown.as_deref().unwrap_or(WITHHELD), home_code);
        let fit = |listed: &ListedCaller| {
            let pattern = same_spelling(&listed.number, home_code);
            match pattern.strip_suffix('*') {
                Some(prefix) => number.starts_with(prefix).then_some(prefix.len()),
                None => (pattern == number).then_some(usize::MAX),
            }
        };
        let fitting = self
            .callers
            .iter()
            .filter_map(|listed| Some((fit(listed)?, !listed.blocked)));
        let is_staff = || {
            let mut phones = self
                .directory
                .people()
                .iter()
                .flat_map(|person| person.extension.iter().chain(&person.number));
            phones.any(|phone| same_spelling(phone, home_code) == number)
        };
        match fitting.max() {
            Some((_, false)) => Admission::Blocked,
            None if self.screen_unknown_callers && !is_staff() => Admission::Screened,
            _ => Admission::Admitted,
        }
    }
}
