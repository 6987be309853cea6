//! An event's recurrence rule (`RRULE`; RFC 5545, 3.3.10), followed to the day by the `rrule` crate.

use chrono::{Datelike, Days, TimeZone};
use jiff::civil::Date;
use rrule::{Frequency, NWeekday, RRule, Tz, Unvalidated};

use tipring_site::Repeat;

/// `rrule` looks for a rule's next date until this year, however near the last wanted date is.
const LAST_SEARCHED_YEAR: i32 = 10_000;
/// Dates and weekdays repeat exactly after this many years.
const CALENDAR_CYCLE_YEARS: i32 = 400;
/// It bounds the work on each rule's lists. Every day of a month, both ways, takes a quarter of it.
const MAX_RULE_BYTES: usize = 1_000;

pub(super) struct Recurrence<'a> {
    rule: RRule<Unvalidated>,
    /// As it is written, since it needs the event's time zone.
    pub until: Option<&'a str>,
}

impl<'a> Recurrence<'a> {
    /// `None` for a rule that is damaged, repeats within a day, or counts through a year's days or weeks.
    pub fn parse(text: &'a str) -> Option<Recurrence<'a>> {
        // `rrule` panics on a weekday that is not ASCII.
        if !text.is_ascii() || text.len() > MAX_RULE_BYTES {
            return None;
        }
        // `rrule` reads a damaged number as none, so `1stFR` would be every Friday.
        let is_damaged = |day: &str| day.len() > 2 && day[..day.len() - 2].parse::<i16>().is_err();
        let (mut parts, mut until) = (Vec::new(), None);
        for part in text.split(';').map(str::trim) {
            match part.split_once('=') {
                Some(("UNTIL", value)) => until = Some(value),
                Some(("BYDAY", days)) if days.split(',').any(is_damaged) => return None,
                // Some calendars repeat the start's time of day here.
                Some(("BYHOUR" | "BYMINUTE" | "BYSECOND", value)) if !value.contains(',') => {}
                Some((
                    "FREQ" | "INTERVAL" | "COUNT" | "BYMONTH" | "BYMONTHDAY" | "BYDAY" | "BYSETPOS"
                    | "WKST",
                    _,
                )) => parts.push(part),
                None if part.is_empty() => {}
                _ => return None,
            }
        }
        let mut rule: RRule<Unvalidated> = parts.join(";").parse().ok()?;
        let weekdays = rule.get_by_weekday();
        if weekdays.iter().any(|day| matches!(day, NWeekday::Nth(..))) {
            let is_within_months = rule.get_freq() == Frequency::Monthly
                || rule.get_freq() == Frequency::Yearly && !rule.get_by_month().is_empty();
            // `rrule` finds no date for a mixed list such as `MO,1FR`, so every weekday is numbered.
            let numbered = weekdays.iter().flat_map(|day| match *day {
                NWeekday::Every(day) => Vec::from_iter((1..=5).map(|nth| NWeekday::Nth(nth, day))),
                nth => vec![nth],
            });
            let numbered = is_within_months.then(|| numbered.collect())?;
            rule = rule.by_weekday(numbered);
        }
        let is_valid = rule.get_freq() <= Frequency::Daily
            && rule.get_interval() > 0
            && rule.clone().validate(Tz::UTC.timestamp_nanos(0)).is_ok();
        is_valid.then_some(Recurrence { rule, until })
    }

    pub fn is_yearly(&self) -> bool {
        self.rule.get_freq() == Frequency::Yearly
    }

    pub fn is_endless(&self) -> bool {
        self.rule.get_count().is_none() && self.until.is_none()
    }

    /// The way in which a holiday can repeat by itself, if that gives the same days for ever.
    pub fn as_repeat(&self, first: Date) -> Option<Repeat> {
        use NWeekday::{Every, Nth};
        let rule = &self.rule;
        let is_in_one_month = match (rule.get_freq(), rule.get_interval(), rule.get_by_month()) {
            (Frequency::Yearly, 1, []) => false,
            (Frequency::Monthly, 12, []) => true,
            (Frequency::Yearly, 1, &[month]) | (Frequency::Monthly, 12, &[month]) => {
                (month as i8 == first.month()).then_some(true)?
            }
            _ => return None,
        };
        let (weekdays, positions) = (rule.get_by_weekday(), rule.get_by_set_pos());
        let repeat = match (weekdays, positions, rule.get_by_month_day()) {
            ([], [], []) => Repeat::Date,
            _ if !is_in_one_month => return None,
            ([], [], &[day]) if day == first.day() => Repeat::Date,
            ([Nth(-1, _)], [], []) | ([Every(_)], [-1], []) => Repeat::LastWeekday,
            ([Nth(1..=4, _)], [], []) | ([Every(_)], [1..=4], []) => Repeat::Weekday,
            _ => return None,
        };
        (self.is_endless() && self.matching(first, first)? == [first]).then_some(repeat)
    }

    /// The days on which the event starts, up to `last`. `first` counts even if the rule does not give it.
    pub fn dates(&self, first: Date, last: Date) -> Vec<Date> {
        let matching = self.matching(first, last).into_iter().flatten();
        let later = matching.filter(|date| *date > first);
        let count = self.rule.get_count().unwrap_or(u32::MAX) as usize;
        [first].into_iter().chain(later).take(count).collect()
    }

    /// The years are moved by whole cycles towards the end of `rrule`'s search, so that a rule with no
    /// date, such as the 30th of February, is given up after centuries and not after eight thousand years.
    fn matching(&self, first: Date, last: Date) -> Option<Vec<Date>> {
        let years_left = LAST_SEARCHED_YEAR - i32::from(first.max(last).year());
        let shift = years_left - years_left % CALENDAR_CYCLE_YEARS;
        let (year, month, day) = (i32::from(first.year()), first.month(), first.day());
        let start = Tz::UTC.with_ymd_and_hms(year + shift, month as u32, day as u32, 0, 0, 0);
        let (rule, mut start) = (self.rule.clone().count(u32::MAX), start.single()?);
        // `rrule` counts the first week's `BYSETPOS` from the start, so that is moved back to the week's.
        if rule.get_freq() == Frequency::Weekly && !rule.get_by_weekday().is_empty() {
            let days = start.weekday().days_since(rule.get_week_start());
            start = start.checked_sub_days(Days::new(days.into()))?;
        }
        let series = rule.build(start).ok()?;
        let dates = series.into_iter().map_while(|it| {
            Date::new((it.year() - shift) as i16, it.month() as i8, it.day() as i8).ok()
        });
        Some(dates.take_while(|date| *date <= last).collect())
    }
}
