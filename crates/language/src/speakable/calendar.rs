//! Expands written dates for speech.

use std::sync::LazyLock;

use regex::Captures;

use super::cues::counts_something;
use super::date_names::{MONTHS, is_month, is_weekday, month};
use super::listed;
use super::numbers::{ordinal, year};
use super::rule::{Around, Rule, number};
use super::times::clock;

pub(super) static RULES: LazyLock<[Rule; 7]> = LazyLock::new(|| {
    [
        Rule::new(
            r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?\b",
            iso,
        ),
        Rule::new(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})\b", numeric_date),
        Rule::new(r"(\d\d?)/(\d\d?)/(\d\d)\b", numeric_date),
        Rule::new(r"(\d\d?)/(\d\d?)\b", without_year),
        Rule::new(
            r"([a-z]{3,9})(\.?) (\d\d?)(?:st|nd|rd|th)? - (\d\d?)(?:st|nd|rd|th)?\b",
            spaced_days,
        ),
        Rule::new(
            r"([a-z]{3,9})(\.?) (\d\d?)(?:st|nd|rd|th)?(?:-(\d\d?)(?:st|nd|rd|th)?)?\b",
            month_first,
        ),
        Rule::new(
            r"(?:(?<from>\d\d?)(?:st|nd|rd|th)?(?:-| - ))?(\d\d?)(?:st|nd|rd|th)? (?:of )?([a-z]{3,9})\b",
            day_first,
        ),
    ]
});

fn day(found: &Captures, group: usize) -> Option<String> {
    number(found, group)
        .filter(|day| (1..=31).contains(day))
        .map(ordinal)
}

fn date(found: &Captures, [years, months, days]: [usize; 3]) -> Option<String> {
    let (date, year) = (
        month_and_day(found, months, days)?,
        year(number(found, years)?),
    );
    Some(format!("{date}, {year}"))
}

fn month_and_day(found: &Captures, month: usize, day_group: usize) -> Option<String> {
    let index = number(found, month)?.checked_sub(1)? as usize;
    Some(format!(
        "{} {}",
        MONTHS.split(' ').nth(index)?,
        day(found, day_group)?
    ))
}

fn iso(found: &Captures, _: &Around) -> Option<String> {
    let date = date(found, [1, 2, 3])?;
    match number(found, 4).zip(number(found, 5)) {
        Some((hour, minute)) => Some(format!("{date}, at {}", clock(hour, minute, true)?)),
        None => Some(date),
    }
}

/// The groups of the month and the day, in the order that is usual in the site's country.
fn usual_order(around: &Around) -> (usize, usize) {
    if around.lexicon.day_first {
        (2, 1)
    } else {
        (1, 2)
    }
}

/// Reads a date in the country's usual order, or in the other if that gives no date.
fn numeric_date(found: &Captures, around: &Around) -> Option<String> {
    let (month, day) = usual_order(around);
    date(found, [3, month, day]).or_else(|| date(found, [3, day, month]))
}

/// "Closed 12/25", where a fraction would make no sense.
fn without_year(found: &Captures, around: &Around) -> Option<String> {
    let cued = listed(
        "on by until from closed due starting through before after",
        around.previous(),
    );
    let date = |month, day| month_and_day(found, month, day);
    // "7/4 and 1/2" and "12/24-12/26" are dates throughout.
    let follows_date = around.earlier_in_list().any(|word| is_month(word));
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
    let (month, day) = usual_order(around);
    date(month, day)
        .or_else(|| date(day, month))
        .filter(|_| is_date && !is_share)
}

/// "Dec 24 - 26", unless the dash is a pause before hours or a count.
fn spaced_days(found: &Captures, around: &Around) -> Option<String> {
    let next = around.next();
    let goes_on = around.after.trim_start().starts_with(['-', '/'])
        || around.after.starts_with(' ')
            && (listed("a p to till until noon o'clock", next) || is_month(next))
        || counts_something(around);
    month_first(found, around).filter(|_| number(found, 3) < number(found, 4) && !goes_on)
}

fn month_first(found: &Captures, around: &Around) -> Option<String> {
    let is_time = around.continues_after(&[':', '.']) || listed("am pm", around.next());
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
    // "9-5 May to July" gives hours.
    let is_hours = found.name("from").is_some() && number(found, 1) >= number(found, 2);
    let month = month(&found[3]).filter(|_| !is_hours)?;
    let from = day(found, 1).map(|day| format!("{day} to the "));
    let from = from.unwrap_or_default();
    Some(format!("{the} {from}{} of {month}", day(found, 2)?))
}
