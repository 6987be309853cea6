//! Holidays: days or parts of days on which the office is closed, once or every year.

use std::fmt;

use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, ToSpan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::week::twelve_hour;
use crate::tidy_greeting;

/// The most that a site holds.
pub const MAX_HOLIDAYS: usize = 2_000;
const MAX_NAME_CHARS: usize = 100;

/// One closure, on the office's own clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holiday {
    /// 0 until it is stored.
    pub id: i64,
    pub name: String,
    pub from: DateTime,
    /// The first moment that is no longer part of it.
    pub until: DateTime,
    pub repeat: Repeat,
    pub greeting: Option<String>,
    /// The calendar event that it was imported from.
    pub uid: Option<String>,
}

/// How a holiday comes round in later years.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Repeat {
    Never,
    /// On the same date.
    Date,
    /// On the same weekday, counted from the month's start: the fourth Thursday of November.
    Weekday,
    /// On the month's last such weekday.
    LastWeekday,
}

impl Holiday {
    /// Whole days, the last included.
    pub fn days(name: &str, first: Date, last: Date) -> Holiday {
        Holiday {
            id: 0,
            name: name.to_owned(),
            from: first.to_datetime(Time::midnight()),
            until: last.saturating_add(1.day()).to_datetime(Time::midnight()),
            repeat: Repeat::Never,
            greeting: None,
            uid: None,
        }
    }

    /// The holiday as it is stored, or what is wrong with it.
    pub fn validated(self) -> Result<Holiday, String> {
        let name = Vec::from_iter(self.name.split_whitespace()).join(" ");
        let greeting = tidy_greeting(self.greeting)?;
        let length = self.until.duration_since(self.from);
        let fault = if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            format!("a holiday needs a name of up to {MAX_NAME_CHARS} characters")
        } else if !length.is_positive() {
            format!("{name} must end after it begins")
        } else if length > SignedDuration::from_hours(366 * 24) {
            format!("{name} lasts over a year; check its dates")
        } else {
            return Ok(Holiday {
                name,
                greeting,
                ..self
            });
        };
        Err(fault)
    }

    fn nth(&self) -> i8 {
        match (self.from.day() + 6) / 7 {
            nth if nth < 5 && self.repeat == Repeat::Weekday => nth,
            _ => -1,
        }
    }

    /// Its start and end, if it starts in this year.
    fn in_year(&self, year: i16) -> Option<(DateTime, DateTime)> {
        let (from, until) = (self.from, self.until);
        let month = || Date::new(year, from.month(), 1).ok();
        let first = match self.repeat {
            _ if year == from.year() => return Some((from, until)),
            _ if year < from.year() => return None,
            Repeat::Never => return None,
            Repeat::Date => {
                // Counting days would move the end of one that lies across February's.
                let years = (year - from.year()).years();
                let first = Date::new(year, from.month(), from.day()).ok()?;
                let whole_days = until.time() == Time::midnight();
                let back = i32::from(whole_days).days();
                let last = until.saturating_sub(back).saturating_add(years);
                return Some((first.to_datetime(from.time()), last.saturating_add(back)));
            }
            _ => month()?
                .nth_weekday_of_month(self.nth(), from.weekday())
                .ok()?,
        };
        let start = first.to_datetime(from.time());
        Some((start, start.saturating_add(until.duration_since(from))))
    }

    fn around(&self, date: Date) -> impl Iterator<Item = (DateTime, DateTime)> {
        [date.year() - 1, date.year()]
            .into_iter()
            .filter_map(|year| self.in_year(year))
    }

    /// Its end, if this time is part of it.
    pub(super) fn end_if_covers(&self, time: DateTime) -> Option<DateTime> {
        let mut spans = self.around(time.date());
        spans
            .find(|(from, until)| (*from..*until).contains(&time))
            .map(|(_, until)| until)
    }

    /// The times at which it starts or ends on this date.
    pub(super) fn boundaries_on(&self, date: Date) -> impl Iterator<Item = Time> {
        let ends = self.around(date).flat_map(|(from, until)| [from, until]);
        ends.filter(move |end| end.date() == date)
            .map(|end| end.time())
    }

    /// The start and end of its current or next occurrence.
    pub fn next_occurrence(&self, now: DateTime) -> Option<(DateTime, DateTime)> {
        // The 29th of February can be eight years off.
        let years = (now.year() - 1..=now.year() + 8).chain([self.from.year()]);
        years
            .filter_map(|year| self.in_year(year))
            .find(|(_, until)| *until > now)
    }

    /// Describes one occurrence, and how it repeats.
    pub fn describe(&self, (from, until): (DateTime, DateTime)) -> impl fmt::Display {
        let end = |date: Date, time: Time| match time == Time::midnight() {
            true => date.strftime("%a %F").to_string(),
            false => format!("{} {}", date.strftime("%a %F"), twelve_hour(time, "")),
        };
        let last = until.saturating_sub(1.second()).date();
        let span = match (last == from.date(), until.time() == Time::midnight()) {
            (true, true) if from.time() == Time::midnight() => end(last, from.time()),
            (true, true) => format!("from {}", end(last, from.time())),
            (true, false) => format!(
                "{} until {}",
                end(last, from.time()),
                twelve_hour(until.time(), "")
            ),
            _ => format!(
                "{} to {}",
                end(from.date(), from.time()),
                end(last, until.time())
            ),
        };
        match self.repeat {
            Repeat::Never => span,
            Repeat::Date => format!("{span}, every year"),
            _ => {
                let nth =
                    ["last", "first", "second", "third", "fourth"][self.nth().max(0) as usize];
                format!("{span}, every {nth} {}", self.from.strftime("%A of %B"))
            }
        }
    }
}
