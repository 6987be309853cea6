//! The office's weekly opening hours.

use std::fmt;

use jiff::civil::{Date, DateTime, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// For each day, the times at which the office is open. With none at all, it is always open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Hours {
    mon: Vec<TimeRange>,
    tue: Vec<TimeRange>,
    wed: Vec<TimeRange>,
    thu: Vec<TimeRange>,
    fri: Vec<TimeRange>,
    sat: Vec<TimeRange>,
    sun: Vec<TimeRange>,
}

/// Written as `09:00-17:30`. One that ends before it starts runs past midnight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct TimeRange {
    pub from: Time,
    pub until: Time,
}

impl TryFrom<String> for TimeRange {
    type Error = String;

    fn try_from(text: String) -> Result<TimeRange, String> {
        let time = |text: &str| Time::strptime("%H:%M", text.trim().replace("24:00", "00:00")).ok();
        let range = text.split_once('-').and_then(|(from, until)| {
            Some(TimeRange {
                from: time(from)?,
                until: time(until)?,
            })
        });
        range.ok_or_else(|| {
            format!("`{text}` is not a stretch of a 24-hour day, such as 09:00-17:30")
        })
    }
}

impl From<TimeRange> for String {
    fn from(range: TimeRange) -> String {
        format!(
            "{}-{}",
            range.from.strftime("%H:%M"),
            range.until.strftime("%H:%M")
        )
    }
}

impl TimeRange {
    pub(super) fn is_whole_day(&self) -> bool {
        self.from == Time::midnight() && self.until == self.from
    }

    /// Its start and end, when it starts on this date.
    pub(super) fn on(&self, date: Date) -> (DateTime, DateTime) {
        let last = match self.until <= self.from {
            true => date.tomorrow().unwrap_or(date),
            false => date,
        };
        (date.to_datetime(self.from), last.to_datetime(self.until))
    }
}

/// `9am` or `12:30pm`, with `gap` before the letters.
pub(super) fn twelve_hour(time: Time, gap: &str) -> String {
    let figures = time.strftime(if time.minute() == 0 { "%-I" } else { "%-I:%M" });
    format!("{figures}{gap}{}", time.strftime("%P"))
}

impl Hours {
    /// From Monday.
    pub(super) fn from_days([mon, tue, wed, thu, fri, sat, sun]: [Vec<TimeRange>; 7]) -> Hours {
        Hours {
            mon,
            tue,
            wed,
            thu,
            fri,
            sat,
            sun,
        }
    }

    fn days(&self) -> [&[TimeRange]; 7] {
        [
            &self.mon, &self.tue, &self.wed, &self.thu, &self.fri, &self.sat, &self.sun,
        ]
    }

    pub fn is_unset(&self) -> bool {
        self.days().iter().all(|day| day.is_empty())
    }

    /// The ranges that start on this date.
    pub(super) fn on(&self, date: Date) -> &[TimeRange] {
        const WHOLE_DAY: TimeRange = TimeRange {
            from: Time::midnight(),
            until: Time::midnight(),
        };
        match self.is_unset() {
            true => &[WHOLE_DAY],
            false => self.days()[date.weekday().to_monday_zero_offset() as usize],
        }
    }

    /// The open days that follow each other with the same hours: the first, the last, and the hours.
    pub(super) fn runs(&self) -> Vec<(usize, usize, &[TimeRange])> {
        let mut runs: Vec<(usize, usize, &[TimeRange])> = Vec::new();
        for (day, ranges) in self.days().into_iter().enumerate() {
            match runs.last_mut() {
                Some((_, last, same)) if *same == ranges => *last = day,
                _ => runs.push((day, day, ranges)),
            }
        }
        runs.retain(|(.., ranges)| !ranges.is_empty());
        runs
    }
}

/// As it can be typed again.
impl fmt::Display for Hours {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
        let range = |range: &TimeRange| match range.is_whole_day() {
            true => "24 hours".to_owned(),
            false => [range.from, range.until]
                .map(|time| twelve_hour(time, ""))
                .join("-"),
        };
        let run = |(first, last, ranges): (usize, usize, &[TimeRange])| {
            let times = Vec::from_iter(ranges.iter().map(range)).join(", ");
            match first == last {
                true => format!("{} {times}", DAYS[first]),
                false => format!("{}-{} {times}", DAYS[first], DAYS[last]),
            }
        };
        match self.is_unset() {
            true => f.write_str("always open"),
            false => f.write_str(&Vec::from_iter(self.runs().into_iter().map(run)).join("; ")),
        }
    }
}
