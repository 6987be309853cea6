//! Call screening: the block and allow lists, and which callers must press 1 to get through.

use schemars::JsonSchema;
use serde::Serialize;

use super::Site;
use super::numbering_plan::NumberingPlan;
use super::phone_number::{MAX_DIGITS, canonical};
use tipring_signal::Country;

/// Stands for every call that shows no number.
pub const WITHHELD: &str = "withheld";

/// An entry of the block list or the allow list.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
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
    let number = written.strip_suffix('*').unwrap_or(written);
    let star = &written[number.len()..];
    let number = super::pasted_number(number).unwrap_or_default();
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

/// The canonical form of a number or a prefix, which all its spellings share.
pub fn canonical_pattern(pattern: &str, country: Country) -> String {
    let numbering = NumberingPlan::of(country);
    match pattern.strip_suffix('*') {
        None if pattern == WITHHELD => pattern.to_owned(),
        None => canonical(pattern, numbering),
        // A bare exit code is the start of every foreign number.
        Some(prefix) => match numbering.international(&format!("{prefix}1")) {
            Some(digits) => format!("+{}*", &digits[..digits.len() - 1]),
            None => format!(
                "+{}{}*",
                numbering.calling_code,
                numbering.without_trunk(prefix)
            ),
        },
    }
}

impl Site {
    /// The most specific entry that matches decides. Staff need no entry.
    pub fn admission(&self, caller: Option<&str>) -> Admission {
        let country = self.country;
        let shown = caller.map(|number| caller_pattern(number).unwrap_or_default());
        let number = canonical_pattern(shown.as_deref().unwrap_or(WITHHELD), country);
        let keys = shown.unwrap_or_default();
        // An extension has no country, and is compared with a prefix as that was written.
        let is_short = !number.starts_with('+');
        let fit = |listed: &ListedCaller| {
            let pattern = canonical_pattern(&listed.number, country);
            match pattern.strip_suffix('*') {
                Some(prefix) if is_short => keys
                    .starts_with(listed.number.trim_end_matches('*'))
                    .then_some(prefix.len()),
                Some(prefix) => number.starts_with(prefix).then_some(prefix.len()),
                None => (pattern == number).then_some(usize::MAX),
            }
        };
        let listed = self.callers.iter();
        let fitting = listed.filter_map(|listed| Some((fit(listed)?, !listed.blocked)));
        let is_staff = || {
            let people = self.directory.people().iter();
            let mut phones = people.flat_map(|it| it.extension.iter().chain(&it.number));
            phones.any(|phone| canonical_pattern(phone, country) == number)
        };
        match fitting.max() {
            Some((_, false)) => Admission::Blocked,
            None if self.screen_unknown_callers && !is_staff() => Admission::Screened,
            _ => Admission::Admitted,
        }
    }
}
