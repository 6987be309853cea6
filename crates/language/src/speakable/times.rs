//! Expands times of day for speech.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::cues::{PRICE_CUES, counts_something, unit};
use super::date_names::is_weekday;
use super::listed;
use super::numbers::{amount, cardinal, is_number_word, second_pair};
use super::rule::{Around, Rule, anchored, number};

/// Words that make the figures of their sentence times.
const TIME_CUES: &str = "open opens opening close closes closed closing shut shuts hours daily weekdays weekends \
    today tomorrow tonight morning mornings afternoon afternoons evening evenings until till til o'clock M noon time times";
/// Words that come just before a time, but also before a price.
const LEADS: &str = "at by from until till til before after between around";

pub(super) static RULES: LazyLock<[Rule; 8]> = LazyLock::new(|| {
    let (hour, quarter) = ("([01][0-9]|2[0-4])", "(00|15|30|45)");
    [
        Rule::new(
            r"(\d\d?)\.([0-5][05]) ?- ?(\d\d?)\.([0-5][05])(?: ?(?:([ap])m|h|hrs|uhr))?\b",
            dotted_range,
        ),
        Rule::new(
            r"(\d\d?)(?:[:.]?(\d\d)(?::\d\d)?)? ?(?:([ap])m|(?<short>[ap])\. ?m)\b",
            |found, _| with_half(found, found.get(3).or(found.name("short"))?.as_str()),
        ),
        Rule::new(r"(\d\d?)(?:[:.](\d\d))?([ap])\b", one_letter),
        Rule::new(r"(\d\d?):(\d\d)(?::\d\d)?( ?(?:h|hrs|uhr))?\b", colon),
        Rule::new(r"(\d\d?)h([0-5]\d)?\b", continental),
        Rule::new(
            &format!(r"{hour}{quarter}(?: ?(?:-|to) ?{hour}{quarter})?( ?(?:h|hrs))?\b"),
            four_digits,
        ),
        Rule::new(r"(\d\d?)\.([0-5]\d)( ?(?:h|uhr))?\b", dotted),
        Rule::new(r"24 ?[x/] ?7\b([x/]365)?", |found, _| {
            let all_year = found.get(1).map_or("", |_| ", three sixty five");
            Some(format!("twenty four seven{all_year}"))
        }),
    ]
});

/// The rest of a range of figures.
static UNTIL: LazyLock<Regex> =
    LazyLock::new(|| anchored(r" ?(?:-|to|until|till) ?\d\d?(?:[:.]\d\d)?"));

/// Whether the sentence so far is about days or hours, and not prices.
fn is_about_time(around: &Around) -> bool {
    let cue = around
        .sentence()
        .find(|word| listed(TIME_CUES, word) || is_weekday(word) || listed(PRICE_CUES, word));
    cue.is_some_and(|word| !listed(PRICE_CUES, word))
}

/// Whether the figure, or the range that it opens, is of money or has a unit.
fn is_amount(around: &Around) -> bool {
    let until = UNTIL.find(around.after).map_or(0, |found| found.end());
    let end = around.with_after(&around.after[until..]);
    let next = if end.after.starts_with(' ') {
        end.next()
    } else {
        ""
    };
    let is_day = listed("weekdays weekends mornings afternoons evenings", next);
    listed(
        "euro percent each per USD EUR GBP CHF kr m l g inch mile acre metre meter litre liter",
        next,
    ) || unit(next, true).is_some_and(|unit| unit != "hour")
        || counts_something(&end) && !is_day && !listed("hrs", next)
        || end.after.trim_start().starts_with(['%', '€', '£', '$'])
        || end.after.starts_with('/')
        || listed("plus minus", around.previous())
        || around.follows(PRICE_CUES, 6) && !is_about_time(around)
}

/// "9.30-17.00" is a range of times, unless its unit or its small figures make it one of amounts.
fn dotted_range(found: &Captures, around: &Around) -> Option<String> {
    let (from, until) = (number(found, 1)?, number(found, 3)?);
    let is_marked = found[0].ends_with(char::is_alphabetic);
    let is_even = [2, 4].iter().all(|at| listed("00 15 30 45", &found[*at]));
    if !is_marked && is_amount(around) {
        let (low, high) = found[0].split_once('-')?;
        return Some(format!("{} to {}", amount(low.trim()), amount(high.trim())));
    }
    if !(is_marked || is_about_time(around) || from >= 6 && is_even) {
        return None;
    }
    let of_24_hours = until > 12 || found[1].starts_with('0') && until > from;
    let end = match found.get(5) {
        Some(half) => in_half(until, number(found, 4)?, half.as_str())?,
        None => clock(until, number(found, 4)?, of_24_hours)?,
    };
    let start = clock(from, number(found, 2)?, of_24_hours)?;
    Some(format!("{start} to {end}"))
}

/// "5.30" is "five thirty" as a time and as a price, so AM or PM is added only when it is surely a time.
fn dotted(found: &Captures, around: &Around) -> Option<String> {
    let (hour, minute) = (
        number(found, 1).filter(|hour| *hour <= 24)?,
        number(found, 2)?,
    );
    let goes_on = around.continues_after(&['.', ',']);
    let is_padded = found[1].len() == 2 && hour < 10;
    let is_marked = found.get(3).is_some() && (hour >= 6 || is_padded);
    if goes_on || !is_marked && (found.get(3).is_some() || is_amount(around) || &found[1] == "0") {
        return None;
    }
    let is_led = listed(LEADS, around.previous());
    // Grades and measures end in 05, 25 or 35 more often than times do.
    let is_round = minute % 10 == 0 || minute % 15 == 0 || minute % 5 == 0 && is_about_time(around);
    // A day's name also stands before a price: "Saturday admission: 18.50".
    let is_placed = is_led
        || listed("to and", around.previous())
        || UNTIL.is_match(around.after)
        || around.sentence().take(1).any(is_weekday)
        || around.follows(TIME_CUES, 2);
    let is_exact = listed("at by until till til before after", around.previous());
    let is_time = is_about_time(around) && (is_exact || is_placed && minute % 15 == 0);
    if is_marked || is_padded || is_time {
        return unsuffixed(hour, minute, is_padded || is_marked, around);
    }
    match minute {
        0 if listed("at by", around.previous()) && hour <= 12 => unsuffixed(hour, 0, false, around),
        0 => Some(cardinal(hour)),
        _ if is_round || is_led => Some(format!("{} {}", cardinal(hour), second_pair(minute))),
        _ => None,
    }
}

fn colon(found: &Captures, around: &Around) -> Option<String> {
    let (hour, minute) = (number(found, 1)?, number(found, 2)?);
    let is_padded = found[1].starts_with('0');
    match found.get(3) {
        Some(_) if hour < 6 && !is_padded => Some(duration(hour, minute)),
        suffix => unsuffixed(hour, minute, is_padded || suffix.is_some(), around),
    }
}

/// "17h30" is a time, and "1h30" and "24h" are lengths of time.
fn continental(found: &Captures, around: &Around) -> Option<String> {
    let (hour, minute) = (number(found, 1)?, number(found, 2));
    let is_time = minute.is_some()
        || UNTIL.is_match(around.after)
        || listed("at from until till between", around.previous())
        || listed("to and", around.previous()) && around.follows("M", 2);
    match is_time && (6..24).contains(&hour)
        || found[1].starts_with('0')
        || around.follows("M", 2) && is_time
    {
        true => clock(hour, minute.unwrap_or(0), true),
        false => Some(duration(hour, minute.unwrap_or(0))),
    }
}

fn duration(hours: u64, minutes: u64) -> String {
    let unit = if hours == 1 { "hour" } else { "hours" };
    let minutes = Some(minutes).filter(|minutes| *minutes > 0).map(cardinal);
    format!("{} {unit} {}", cardinal(hours), minutes.unwrap_or_default())
}

/// "0900-1700" and "at 1800 hrs", which may also be a phone number or an amount.
fn four_digits(found: &Captures, around: &Around) -> Option<String> {
    let at = |group| clock(number(found, group)?, number(found, group + 1)?, true);
    let (is_padded, is_marked) = (found[1].starts_with('0'), found.get(5).is_some());
    let goes_on = around.continues_after(&[' ', '-', '.']);
    let is_led = listed(LEADS, around.previous()) || around.follows("M", 2);
    match found.get(3) {
        _ if goes_on || !is_marked && is_amount(around) => None,
        Some(_) if is_padded || is_marked || is_about_time(around) => {
            Some(format!("{} to {}", at(1)?, at(3)?))
        }
        None if is_marked && (is_padded || is_led) => at(1),
        None if is_padded && is_led && is_about_time(around) => at(1),
        _ => None,
    }
}

/// "8a-5p" is a range of times, "50p" is pence, and "8a High Street" is a house.
fn one_letter(found: &Captures, around: &Around) -> Option<String> {
    let (hour, half) = (number(found, 1)?, &found[3]);
    let (previous, next) = (around.previous(), around.next());
    let until = UNTIL.find(around.after).map(|it| &around.after[it.end()..]);
    let opens_range = until.is_some_and(|after| after.trim_start().starts_with(['p', 'P', 'n']))
        || until.is_some_and(|after| after.starts_with('a')) && half == "p"
        || around
            .after
            .trim_start_matches([' ', '-'])
            .starts_with("noon");
    let closes_range = listed("to and", previous)
        && (around.sentence().nth(1))
            .is_some_and(|word| listed("M noon", word) || is_number_word(word) && half == "p");
    let is_named =
        around.after.starts_with(' ') && next.starts_with(char::is_uppercase) && !is_weekday(next);
    let is_led = listed(LEADS, previous) && (previous != "from" || is_about_time(around));
    let is_time = found[0].contains(':')
        || !is_amount(around)
            && (opens_range || closes_range || is_led && !is_named && half != "A");
    match (hour, half) {
        (1..=12, _) if is_time => with_half(found, half),
        (1, "p") if found.get(2).is_none() => Some("one penny".to_owned()),
        (_, "p") if found.get(2).is_none() => Some(format!("{} pence", cardinal(hour))),
        _ => None,
    }
}

fn hour_and_minute(hour: u64, minute: u64) -> Option<String> {
    let hour = cardinal((hour + 11) % 12 + 1);
    match minute {
        0 => Some(hour),
        1..60 => Some(format!("{hour} {}", second_pair(minute))),
        _ => None,
    }
}

fn with_half(found: &Captures, half: &str) -> Option<String> {
    in_half(number(found, 1)?, number(found, 2).unwrap_or(0), half)
}

fn in_half(hour: u64, minute: u64, half: &str) -> Option<String> {
    let time = hour_and_minute(hour, minute).filter(|_| hour < 24)?;
    Some(format!("{time} {} M", half.to_uppercase()))
}

/// As [`clock`], without saying twice what the next word says.
fn unsuffixed(hour: u64, minute: u64, of_24_hours: bool, around: &Around) -> Option<String> {
    match listed("o'clock noon midday midnight", around.next()) && !around.after.starts_with('.') {
        true => hour_and_minute(hour, minute),
        false => clock(hour, minute, of_24_hours),
    }
}

/// A time written without "am" or "pm". AM or PM is said only where the writing shows which.
pub(super) fn clock(hour: u64, minute: u64, of_24_hours: bool) -> Option<String> {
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
