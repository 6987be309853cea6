//! Parses a spoken or keyed date, and words it for reading back.

mod absolute;
mod anchored;
mod relative;

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};

use super::{Parsed, bound, digits, spoken_numbers};
use crate::words::{self, Word};
use crate::{Completeness, Expect};

const MONTHS: [&str; 12] = [
    "january jan",
    "february feb",
    "march mar",
    "april apr",
    "may",
    "june jun",
    "july jul",
    "august aug",
    "september sep sept",
    "october oct",
    "november nov",
    "december dec",
];
const WEEKDAYS: [&str; 7] = [
    "monday mon",
    "tuesday tue tues",
    "wednesday wed",
    "thursday thu thur thurs",
    "friday fri",
    "saturday sat",
    "sunday sun",
];
/// Holidays with a fixed date. A longer name comes before any that it starts with.
const FIXED_HOLIDAYS: [(&str, &str); 7] = [
    ("christmas eve", "december 24"),
    ("christmas day, christmas", "december 25"),
    ("boxing day", "december 26"),
    ("new years eve", "december 31"),
    ("new years day", "january 1"),
    ("valentines day", "february 14"),
    ("halloween", "october 31"),
];
/// How alike spelled letters must be to a month's name.
const SAME_MONTH: f64 = 0.7;
/// A year of two digits is taken to be ahead only within this many years.
const YEARS_AHEAD: i16 = 15;

/// The number of the month that the word names.
pub fn month(word: &Word) -> Option<i8> {
    word.look_up(MONTHS.into_iter().zip(1..))
}

pub fn is_started(words: &[Word]) -> bool {
    digits::holds_any(words) || words.iter().any(|word| month(word).is_some())
}

pub fn weekday(word: &Word) -> Option<Weekday> {
    Weekday::from_monday_zero_offset(word.look_up(WEEKDAYS.into_iter().zip(0..))?).ok()
}

/// The date that the caller gave last, with any corrections applied.
pub fn read(words: &[Word], expect: &Expect) -> Option<Parsed> {
    let mut settled: Vec<Word> = Vec::new();
    let mut found = None;
    for attempt in words::attempts(&with_months(words)) {
        let attempt = without_times(&spoken_numbers::convert(&attempt));
        let attempt = amend(&settled, &attempt).unwrap_or(attempt);
        let parse = |words: &[Word]| parse(words, expect);
        // No part of "Friday or Monday" or "after the 15th" is the answer, nor is what it corrects.
        let is_qualified =
            anchored::bound(&attempt).is_some() || anchored::in_month(&attempt, expect).is_some();
        if bound::is_undecided(&attempt, parse)
            || anchored::is_range_or_limit(&attempt)
            || (is_qualified && parse(&attempt).is_none())
        {
            (settled, found) = (Vec::new(), None);
            continue;
        }
        // The recogniser is apt to write the last figure twice.
        let shortened = |less: usize| {
            parse(&attempt[..attempt.len().checked_sub(less).filter(|kept| *kept >= 3)?])
        };
        let salvaged = || {
            (1..=2)
                .find_map(shortened)
                .map(|found| found.guessed_if(true))
        };
        if let Some(date) = parse(&attempt).or_else(salvaged) {
            let date = date.guessed_if(anchored::may_limit(&attempt));
            (settled, found) = (attempt, Some(date));
        }
    }
    found
}

fn parse(words: &[Word], expect: &Expect) -> Option<Parsed> {
    let exactly = |date: Date| Parsed::new(date.to_string(), Completeness::Likely);
    let moved = |start: Parsed, by: &dyn Fn(Date) -> Option<Date>| {
        Some(exactly(by(start.value.parse().ok()?)?).guessed_if(start.guessed))
    };
    let plain = |words: &[Word]| {
        if let Some(date) = anchored::in_month(words, expect) {
            return date.map(exactly);
        }
        absolute::named(words, expect)
            .or_else(|| absolute::numeric(words, expect))
            .or_else(|| relative::day(words, expect))
    };
    let Some(offset) = relative::offset(words, expect) else {
        let Some(link) = anchored::bound(words) else {
            return plain(words);
        };
        // A bound gives a day only with a weekday: "the Friday after Christmas".
        let day = weekday(words[..link].last()?)?;
        let step = if words[link].is("after") { 1 } else { -1 };
        return moved(plain(&words[link + 1..])?, &|date| {
            date.nth_weekday(step, day).ok()
        });
    };
    // "Monday in two weeks" is the Monday of that week.
    let said_weekday = offset.rest.iter().find_map(weekday);
    if let Some(day) = said_weekday.filter(|_| offset.may_be_from_today) {
        let near = expect.today.checked_add(offset.span).ok()?;
        let days = day.to_monday_zero_offset() - near.weekday().to_monday_zero_offset();
        let date = near.checked_add(i32::from(days).days()).ok()?;
        return Some(exactly(date));
    }
    let today = || exactly(expect.today);
    // "Two days after Easter" is not counted from today.
    let start = plain(&offset.rest).or_else(|| offset.may_be_from_today.then(today))?;
    moved(start, &|date| date.checked_add(offset.span).ok())
}

/// Replaces each holiday with its date, and a month that was spelled out with its name.
fn with_months(mut words: &[Word]) -> Vec<Word> {
    let mut out = Vec::new();
    while let Some(first) = words.first() {
        let is_letters = |word: &&Word| {
            !word.is_figure() && (word.raw.len() == 1 || word.raw.chars().all(char::is_uppercase))
        };
        let letters: Vec<&str> = words
            .iter()
            .take_while(is_letters)
            .map(|word| word.text.as_str())
            .collect();
        let names = MONTHS.iter().filter_map(|names| names.split(' ').next());
        let similarity = |name: &str| strsim::normalized_levenshtein(name, &letters.concat());
        let spelled = names
            .filter(|name| letters.len() > 1 && similarity(name) >= SAME_MONTH)
            .max_by(|a, b| similarity(a).total_cmp(&similarity(b)))
            .map(|name| (name, letters.len()));
        let holiday = || {
            FIXED_HOLIDAYS
                .iter()
                .find_map(|(names, date)| Some((*date, words::starts_with(words, names)?)))
        };
        let length = match spelled.or_else(holiday) {
            Some((text, length)) => {
                out.extend(words::split(&format!(" {text}")));
                length
            }
            None => {
                out.push(first.clone());
                1
            }
        };
        words = &words[length..];
    }
    out
}

/// Month and day in the site's order, then perhaps a year of two or four digits.
pub fn from_keys(digits: &str, expect: &Expect) -> Option<Parsed> {
    if !matches!(digits.len(), 4 | 6 | 8) {
        return None;
    }
    let (first, second, year) = (&digits[..2], &digits[2..4], &digits[4..]);
    let (month, day) = if month_first(expect) {
        (first, second)
    } else {
        (second, first)
    };
    let date = resolve(month.parse().ok()?, day.parse().ok()?, year, expect)?;
    Some(Parsed::new(date.to_string(), Completeness::Unclear))
}

/// "Tuesday, March 3rd", with the year in place of the weekday when it is not this one.
/// In another locale, text normalisation has the words for the value as it is.
pub fn in_words(value: &str, expect: &Expect) -> String {
    let (Ok(date), None) = (value.parse::<Date>(), expect.language.locale()) else {
        return value.to_owned();
    };
    let suffix = match date.day() {
        1 | 21 | 31 => "st",
        2 | 22 => "nd",
        3 | 23 => "rd",
        _ => "th",
    };
    let day = format!("{} {}{suffix}", date.strftime("%B"), date.day());
    if date.year() == expect.today.year() {
        format!("{}, {day}", date.strftime("%A"))
    } else {
        format!("{day}, {}", date.year())
    }
}

impl Expect {
    /// The first day of the month that is so many months from this one.
    fn month_start(&self, months: i32) -> Option<Date> {
        let first = self.today.first_of_month();
        first.checked_add(months.months()).ok()
    }

    /// Whether a date is today, or on the side of today that the question prefers.
    fn is_preferred(&self, date: Date) -> bool {
        date == self.today || (date > self.today) == (self.prefer.step() > 0)
    }
}

fn month_first(expect: &Expect) -> bool {
    match expect.language.code() {
        "en" => expect.country.is_month_first(),
        code => matches!(code, "hu" | "ja" | "ko" | "lt" | "zh"),
    }
}

/// "March 3rd, sorry, the 4th" keeps its month, and "..., sorry, 1985" its day too.
fn amend(settled: &[Word], correction: &[Word]) -> Option<Vec<Word>> {
    let [new] = words::after_leading(correction, "the, its, on, in") else {
        return None;
    };
    settled.iter().find_map(month)?;
    let same_part = |old: &Word| match new.is_figure() {
        true => old.is_figure() && (old.text.len() > 2) == (new.text.len() > 2),
        false => month(old).is_some() && month(new).is_some(),
    };
    let mut amended = settled.to_vec();
    *amended.iter_mut().find(|old| same_part(old))? = new.clone();
    Some(amended)
}

/// Drops the figures that tell a time of day or count something else.
fn without_times(words: &[Word]) -> Vec<Word> {
    // "13:05 1990" is a date that the recogniser took for a time.
    let is_colon = |at: usize| {
        words.get(at).is_some_and(|word| word.gap == ":")
            && !words
                .get(at + 1)
                .is_some_and(|next| next.is_figure() && next.text.len() == 4)
    };
    // Beside a named day, "from 2 to 4" and "after ten fifteen" are hours.
    let names_day = words
        .iter()
        .all(|word| month(word).is_none() && word.gap != "/")
        && words
            .iter()
            .any(|word| weekday(word).is_some() || word.is("today tomorrow"));
    let is_hours = |at: usize| {
        let lead = words[..at].iter().rfind(|word| !word.is_figure());
        let next = words[at..].iter().find(|word| !word.is_figure());
        names_day
            && !next.is_some_and(|word| word.is("day days week weeks month months year years"))
            && (lead.is_some_and(|word| word.is("at around after before from between and or"))
                || lead
                    .into_iter()
                    .chain(next)
                    .any(|word| word.is(bound::THROUGH)))
    };
    let is_other = |at: usize| {
        let follows = |list| at > 0 && words[at - 1].is(list);
        let precedes = |phrases| words::opens(&words[at + 1..], phrases);
        words[at].is_figure()
            && !spoken_numbers::is_ordinal(&words[at])
            && (is_colon(at)
                || is_colon(at + 1)
                || is_hours(at)
                || follows("at past")
                || precedes(
                    "am, pm, a m, p m, oclock, o clock, past, people, guests, adults, nights, of us",
                )
                || (follows("for of") && precedes("on, for, at, in")))
    };
    (0..words.len())
        .filter(|at| !is_other(*at))
        .map(|at| words[at].clone())
        .collect()
}

fn resolve(month: i8, day: i8, year: &str, expect: &Expect) -> Option<Date> {
    let this_year = expect.today.year();
    let step = expect.prefer.step();
    match year.len() {
        // Eight years always hold a 29th of February.
        0 => (0..=8)
            .filter_map(|years| Date::new(this_year + years * step as i16, month, day).ok())
            .find(|date| expect.is_preferred(*date)),
        2 => {
            let latest = this_year + if step < 0 { 0 } else { YEARS_AHEAD };
            let year = latest - (latest - year.parse::<i16>().ok()?).rem_euclid(100);
            Date::new(year, month, day).ok()
        }
        4 => Date::new(year.parse().ok()?, month, day)
            .ok()
            .filter(|date| (1800..2200).contains(&date.year())),
        _ => None,
    }
}
