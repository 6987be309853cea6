//! Dates and times of day.

use std::sync::LazyLock;

use regex::Captures;

use super::numbers::{amount, cardinal, ordinal, second_pair, year};
use super::scan::{Around, Form};
use super::{abbreviations, listed};

const MONTHS: &str =
    "January February March April May June July August September October November December";
const WEEKDAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";

pub(super) static FORMS: LazyLock<[Form; 9]> = LazyLock::new(|| {
    [
        Form::new(
            r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?\b",
            iso,
        ),
        Form::new(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})\b", numeric_date),
        Form::new(r"(\d\d?)/(\d\d?)/(\d\d)\b", numeric_date),
        Form::new(r"(\d\d?)/(\d\d?)\b", without_year),
        Form::new(
            r"(\d\d?)\.(00|15|30|45) ?- ?(\d\d?)\.(00|15|30|45)(?: ?([ap])m)?\b",
            dotted_hours,
        ),
        Form::new(
            r"(\d\d?)(?:[:.](\d\d)(?::\d\d)?)? ?(?:([ap])m|(?<short>[ap])\.m)\b",
            twelve_hour,
        ),
        Form::new(r"(\d\d?):(\d\d)(?::\d\d)?\b", |found, around| {
            let spoken = clock(
                number(found, 1)?,
                number(found, 2)?,
                found[1].starts_with('0'),
            )?;
            let worded = listed("o'clock noon midnight", around.next());
            Some(if worded {
                spoken.replace(" o'clock", "")
            } else {
                spoken
            })
        }),
        Form::new(
            r"([a-z]{3,9})(\.?) (\d\d?)(?:st|nd|rd|th)?(?:-(\d\d?)(?:st|nd|rd|th)?)?\b",
            month_first,
        ),
        Form::new(r"(\d\d?)(?:st|nd|rd|th)? (?:of )?([a-z]{3,9})\b", day_first),
    ]
});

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
    named(WEEKDAYS, word)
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

fn number(found: &Captures, group: usize) -> Option<u64> {
    found.get(group)?.as_str().parse().ok()
}

fn day(found: &Captures, group: usize) -> Option<String> {
    number(found, group)
        .filter(|day| (1..=31).contains(day))
        .map(ordinal)
}

fn date(found: &Captures, [years, months, days]: [usize; 3]) -> Option<String> {
    let month = MONTHS
        .split(' ')
        .nth(number(found, months)?.checked_sub(1)? as usize)?;
    Some(format!(
        "{month} {}, {}",
        day(found, days)?,
        year(number(found, years)?)
    ))
}

fn iso(found: &Captures, _: &Around) -> Option<String> {
    let date = date(found, [1, 2, 3])?;
    match number(found, 4).zip(number(found, 5)) {
        Some((hour, minute)) => Some(format!("{date}, at {}", clock(hour, minute, true)?)),
        None => Some(date),
    }
}

/// The month comes first, unless it cannot.
fn numeric_date(found: &Captures, _: &Around) -> Option<String> {
    date(found, [3, 1, 2]).or_else(|| date(found, [3, 2, 1]))
}

/// "Closed 12/25", where a fraction would make no sense.
fn without_year(found: &Captures, around: &Around) -> Option<String> {
    let cued = listed(
        "on by until from closed due starting through before after",
        around.previous(),
    );
    let date = |months, days| {
        let month = MONTHS
            .split(' ')
            .nth(number(found, months)?.checked_sub(1)? as usize)?;
        Some(format!("{month} {}", day(found, days)?))
    };
    // "7/4 and 1/2" and "12/24-12/26" are dates throughout.
    let mut earlier = around.before.iter().rev().peekable();
    let is_linked = earlier.next_if(|word| listed("and or to", word)).is_some()
        || earlier.peek().is_some_and(|word| word.ends_with(','));
    let follows_date = is_linked && earlier.take(3).any(|word| is_month(word));
    let until = around
        .after
        .trim_start()
        .strip_prefix('-')
        .and_then(|after| after.trim_start().split_once('/'));
    let opens_range = until.is_some_and(|(month, _)| month.parse::<u8>().is_ok())
        && !listed("2 3 4 8 16", &found[2]);
    let is_date = (cued || follows_date || opens_range || is_weekday(around.previous()))
        && &found[0] != "24/7";
    let is_share = listed("of off hour inch mile", around.next()) || around.after.starts_with('/');
    date(1, 2)
        .or_else(|| date(2, 1))
        .filter(|_| is_date && !is_share)
}

/// "9.30-17.00" is a range of times, unless its unit or its small figures make it one of amounts.
fn dotted_hours(found: &Captures, around: &Around) -> Option<String> {
    let next = around.next();
    let is_amount = listed("dollars euros pounds percent each per USD EUR GBP", next)
        || abbreviations::unit(next, true).is_some_and(|unit| unit != "hour")
        || around.after.trim_start().starts_with(['%', '€', '£', '/']);
    let (from, until) = (number(found, 1)?, number(found, 3)?);
    if found.get(5).is_none() && (is_amount || from < 6) {
        let (low, high) = found[0].split_once('-')?;
        return Some(format!("{} to {}", amount(low.trim()), amount(high.trim())));
    }
    let of_24_hours = until > 12 || found[1].starts_with('0') && until > from;
    let end = match found.get(5) {
        Some(half) => format!(
            "{} {} M",
            hour_and_minute(until, number(found, 4)?)?,
            half.as_str().to_uppercase()
        ),
        None => clock(until, number(found, 4)?, of_24_hours)?,
    };
    let start = clock(from, number(found, 2)?, of_24_hours)?;
    Some(format!("{start} to {end}"))
}

fn month_first(found: &Captures, around: &Around) -> Option<String> {
    let is_time = around.after.starts_with(':') || listed("am pm", around.next());
    // "In May. 3 people" has a sentence's end, where "Jan. 3" has none.
    let month = month(&found[1]).filter(|name| found[2].is_empty() || name.len() > found[1].len());
    let until = day(found, 4).map(|day| format!(" to {day}"));
    Some(format!(
        "{} {}{}",
        month.filter(|_| !is_time)?,
        day(found, 3)?,
        until.unwrap_or_default()
    ))
}

fn day_first(found: &Captures, around: &Around) -> Option<String> {
    let the = if listed("the", around.previous()) {
        ""
    } else {
        "the"
    };
    Some(format!("{the} {} of {}", day(found, 1)?, month(&found[2])?))
}

fn hour_and_minute(hour: u64, minute: u64) -> Option<String> {
    let hour = cardinal((hour + 11) % 12 + 1);
    match minute {
        0 => Some(hour),
        1..60 => Some(format!("{hour} {}", second_pair(minute))),
        _ => None,
    }
}

fn twelve_hour(found: &Captures, _: &Around) -> Option<String> {
    let hour = number(found, 1).filter(|hour| *hour < 24)?;
    let time = hour_and_minute(hour, number(found, 2).unwrap_or(0))?;
    let half = found.get(3).or(found.name("short"))?.as_str();
    Some(format!("{time} {} M", half.to_uppercase()))
}

/// A time without "am" or "pm". Its half of the day is said only where the writing shows it.
fn clock(hour: u64, minute: u64, of_24_hours: bool) -> Option<String> {
    let time = hour_and_minute(hour, minute)?;
    match (hour, minute) {
        (0 | 24, 0) => Some("midnight".to_owned()),
        (24.., _) => None,
        (13.., _) => Some(format!("{time} P M")),
        (12, _) if of_24_hours => Some(format!("{time} P M")),
        _ if of_24_hours || hour == 0 => Some(format!("{time} A M")),
        (_, 0) => Some(format!("{time} o'clock")),
        _ => Some(time),
    }
}
