//! Tells from the words around a figure whether it is a code, a price or a count of some unit.

use super::rule::Around;
use super::{listed, look_up};

/// Words after which a number names something, and is read digit by digit.
pub(super) const CODE_CUES: &str = "account booking box case code confirmation dial extension extensions flight id invoice \
                         mailbox number order passcode password pin policy postcode press reference \
                         room suite ticket zip";
/// Words after which a bare figure is an amount, and neither a time nor a number to call.
pub(super) const PRICE_CUES: &str = "cost costs price prices priced fee fees rate rates charge charges pay total \
    balance deposit rent rated rating score version section clause";
/// These come after a number.
const UNITS: &str = "hr=hour hrs=hour min=minute mins=minute sec=second secs=second wk=week \
                     wks=week mo=month yr=year yrs=year km=kilometer cm=centimeter mm=millimeter \
                     mi=mile kg=kilogram mg=milligram ml=milliliter lb=pound lbs=pound oz=ounce \
                     mb=megabyte gb=gigabyte ft=foot mph=mile_per_hour";

/// The unit that `word` stands for after a number.
pub(super) fn unit(word: &str, singular: bool) -> Option<String> {
    let unit = look_up(UNITS, word)?;
    Some(match unit.split_once(' ') {
        _ if singular => unit,
        Some((first, rest)) => format!("{first}s {rest}"),
        None if unit == "foot" => "feet".to_owned(),
        None => unit + "s",
    })
}

pub(super) fn is_code(around: &Around) -> bool {
    let words = around.before.iter().rev().take(3);
    let mut words = words.map(|word| word.trim_end_matches(':'));
    let cue = words.find(|word| !listed("is was", word));
    cue.is_some_and(|word| listed(CODE_CUES, word)) && !counts_something(around)
}

/// Whether a plural or a unit follows, as in "1250 people".
pub(super) fn counts_something(around: &Around) -> bool {
    let next = around.next();
    let is_unit = unit(next, true).is_some();
    let plural = next.ends_with('s')
        && next.starts_with(char::is_lowercase)
        && !listed("is was has as does unless its this us plus", next);
    around.after.starts_with('%')
        || around.after.starts_with(' ')
            && (plural || is_unit || listed("people children staff men women feet percent", next))
}
