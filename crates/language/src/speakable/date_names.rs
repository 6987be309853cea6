//! Recognises the names of months and weekdays, in full or abbreviated.

use super::listed;

pub(super) const MONTHS: &str =
    "January February March April May June July August September October November December";
pub(super) const WEEKDAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";

/// The name in `names` that `word` is, or shortens to three letters or more.
fn named(names: &'static str, word: &str) -> Option<&'static str> {
    let usual = word.len() == 3 || listed("Sept Tues Thur Thurs", word);
    names.split(' ').find(|name| {
        name.eq_ignore_ascii_case(word)
            || usual
                && word.starts_with(char::is_uppercase)
                && name
                    .get(..word.len())
                    .is_some_and(|start| start.eq_ignore_ascii_case(word))
    })
}

/// The day that a word names, in full or shortened.
pub(super) fn weekday(word: &str) -> Option<&'static str> {
    named(WEEKDAYS, if word == "Weds" { "Wed" } else { word })
}

/// The month that a word names, in full or shortened. In lower case, "may" and "march" are verbs.
pub(super) fn month(word: &str) -> Option<&'static str> {
    named(MONTHS, word).filter(|_| word != "may" && word != "march")
}

/// Whether a word names a day of the week.
pub fn is_weekday(word: &str) -> bool {
    weekday(word).is_some()
}

/// Whether a word names a month.
pub fn is_month(word: &str) -> bool {
    month(word).is_some()
}
