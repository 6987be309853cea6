//! Rewrites translated times and dates into the forms that English has.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::answer::{date, spoken_numbers};
use crate::words::{self, Word};

/// Patterns for an hour with minutes. The first that matches is used.
static CLOCK: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    let (hour, minutes) = (
        "(?<hour>[0-9]{1,2}|noon|midnight)",
        "(?<minutes>[0-9]{1,2}|quarter|a half)",
    );
    let lead = format!("{minutes}(?: minutes)? (?<link>before|to|after)");
    [
        format!("(?:{lead} )?(?<short>halfway) {hour}(?: oclock)?"),
        format!("(?:{lead}|(?<short>quarter)) {hour}(?: oclock)?"),
        format!("{hour}(?: oclock)? (?<link>and|minus) {minutes}(?: minutes)?"),
        format!("{hour}(?: oclock|(?<noon>)) {minutes}(?: minutes)?"),
    ]
    .map(|form| Regex::new(&format!(r"(?<before>^|[^:.0-9a-z]){form}\b")).expect("a fixed pattern"))
});

/// Rewrites each time that has minutes as "at 2:30".
pub fn with_times(words: &[Word]) -> Vec<Word> {
    let mut text = words::written(words);
    for form in &*CLOCK {
        let told = |found: &Captures| time(found).unwrap_or_else(|| found[0].to_owned());
        text = form.replace_all(&text, told).into_owned();
    }
    words::split(&text)
}

fn time(found: &Captures) -> Option<String> {
    let part = |name| found.name(name).map_or("", |part| part.as_str());
    let (hour, is_24_hour): (i32, _) = match part("hour") {
        "noon" => (12, true),
        "midnight" => (0, true),
        // Two bare figures may be a day and a month.
        _ if found.name("noon").is_some() => return None,
        hour => (hour.parse().ok()?, hour.starts_with('0')),
    };
    let minutes: i32 = match part("minutes") {
        "" => 0,
        "quarter" => 15,
        "a half" => 30,
        minutes => minutes.parse().ok()?,
    };
    // "Entre 2 y 3" is a range.
    let is_range = part("link") == "and" && minutes < 12 && minutes % 5 != 0;
    if hour > 24 || minutes > 59 || is_range {
        return None;
    }
    let short_of_hour = match part("short") {
        "halfway" => 30,
        "quarter" => 45,
        _ => 0,
    };
    let sign = match part("link") {
        "before" | "to" | "minus" => -1,
        _ => 1,
    };
    let at = (hour * 60 + sign * minutes - short_of_hour).rem_euclid(24 * 60);
    let hour = match at / 60 {
        hour if is_24_hour => format!("{hour:02}"),
        // The hour before one is twelve, by day or by night.
        0 if hour == 1 => "12".to_owned(),
        hour => hour.to_string(),
    };
    Some(format!("{}at {hour}:{:02}", part("before"), at % 60))
}

/// "El quince" and "le 15" are the 15th, where English would need an ordinal.
pub fn with_day(words: Vec<Word>) -> Vec<Word> {
    let is_day = |at: usize| {
        let next = words.get(at + 1);
        let counts = |next: &Word| {
            next.is_figure()
                || next.is("th oclock am pm people day days week weeks month months year years")
        };
        words[at].is_figure()
            && words[at].text.len() <= 2
            && !spoken_numbers::is_ordinal(&words[at])
            && !next.is_some_and(|next| counts(next) && !next.starts_clause() || next.is_figure())
            && (at == 0 || words[at - 1].is("the day") || date::weekday(&words[at - 1]).is_some())
    };
    if words.iter().any(|word| date::month(word).is_some()) {
        return words;
    }
    let marked = |at: usize| match is_day(at) {
        true => format!("{}{}th", words[at].gap, words[at].raw),
        false => format!("{}{}", words[at].gap, words[at].raw),
    };
    words::split(&(0..words.len()).map(marked).collect::<String>())
}
