//! Detects limits and ranges ("before Friday", "at least five"), where the value named is not the answer.

use super::Parsed;
use crate::words::{self, Word};

/// What joins the two ends of a range.
pub const THROUGH: &str = "to till til until through thru";
/// Words that may come between a word such as "before" and its value.
pub const LEAD_INS: &str = "the a this next on at about around like say maybe";

/// Whether a value is a lower or an upper limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Lower,
    Upper,
}

/// The kind of limit, if the words on either side make a date or a time one.
pub fn of_date_or_time(before: &[Word], after: &[Word]) -> Option<Bound> {
    let is = |leads, trails| is_marked(before, leads, after, trails);
    if is(
        "not before, no earlier than, not earlier than, no sooner than, not sooner than",
        "",
    ) {
        Some(Bound::Lower)
    } else if is(
        "before, earlier than, sooner than, prior to, not after, no later than, not later than",
        "or earlier, or before, or sooner, at the latest, at latest",
    ) {
        Some(Bound::Upper)
    } else {
        is(
            "after, later than, time past, anytime past, anything past",
            "or later, or after, and later, onward, onwards, at the earliest, at earliest",
        )
        .then_some(Bound::Lower)
    }
}

/// Whether the words on either side make a quantity only a limit.
pub fn limits_quantity(before: &[Word], after: &[Word]) -> bool {
    is_marked(
        before,
        "more than, less than, fewer than, at least, at most, up to, over, under, between",
        after,
        "or more, or less, or fewer, at least, at most, at the most",
    )
}

/// Whether a "by", "until" or "from" leads to the value. It is exact only if the question asked for that limit.
pub fn may_limit(before: &[Word]) -> bool {
    is_marked(before, "by, until, till, til, from", &[], "")
}

fn is_marked(before: &[Word], leads: &str, after: &[Word], trails: &str) -> bool {
    let lead_ins = before.iter().rev().take_while(|word| word.is(LEAD_INS));
    words::ends_with(&before[..before.len() - lead_ins.count()], leads)
        || words::opens(after, trails)
}

/// Whether the words give one value before an "or" and another after it.
pub(super) fn is_undecided(words: &[Word], read: impl Fn(&[Word]) -> Option<Parsed>) -> bool {
    let mut values = words
        .split(|word| word.is("or"))
        .filter_map(read)
        .map(|found| found.value);
    words::contains(words, "or")
        && values
            .next()
            .is_some_and(|first| values.any(|other| other != first))
}

/// The last word that is not a hedge such as "about".
pub fn word_before(before: &[Word]) -> Option<&Word> {
    before.iter().rfind(|word| !word.is("about around like"))
}
