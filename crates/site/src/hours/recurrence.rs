//! The rule by which a calendar's event repeats (RFC 5545, 3.3.10), to the day.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};

use super::Repeat;

const WEEKDAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

#[derive(Clone, Copy, PartialEq)]
enum Period {
    Day,
    Week,
    Month,
    Year,
}

pub(super) struct Rule<'a> {
    period: Period,
    interval: i64,
    count: Option<usize>,
    /// As it is written, since it needs the event's time zone.
    pub until: Option<&'a str>,
    months: Vec<i16>,
    month_days: Vec<i16>,
    /// Each with which of the month's it is, or 0 for all.
    weekdays: Vec<(i16, Weekday)>,
    positions: Vec<i16>,
    week_start: Weekday,
}

fn weekday(code: &str) -> Option<Weekday> {
    let at = WEEKDAYS.iter().position(|known| *known == code)?;
    Weekday::from_monday_zero_offset(at as i8).ok()
}

/// Whether `nth`, counted from the end if it is negative, is this place of so many.
fn is_nth(nth: i16, place: i16, of: i16) -> bool {
    nth == place || nth == place - of - 1
}

impl<'a> Rule<'a> {
    /// `None` for a rule that is damaged, or finer than this reads.
    pub fn read(text: &'a str) -> Option<Rule<'a>> {
        let mut rule = Rule {
            period: Period::Day,
            interval: 1,
            count: None,
            until: None,
            months: Vec::new(),
            month_days: Vec::new(),
            weekdays: Vec::new(),
            positions: Vec::new(),
            week_start: Weekday::Monday,
        };
        for part in text
            .split(';')
            .map(str::trim)
            .filter(|part| !part.is_empty())
        {
            let (key, value) = part.split_once('=')?;
            let numbers = || {
                value
                    .split(',')
                    .take(400)
                    .map(|it| it.parse().ok())
                    .collect::<Option<_>>()
            };
            let day = |text: &str| {
                let (nth, code) = text.split_at_checked(text.len().checked_sub(2)?)?;
                Some((
                    if nth.is_empty() { 0 } else { nth.parse().ok()? },
                    weekday(code)?,
                ))
            };
            match (key, value) {
                ("FREQ", "DAILY") => rule.period = Period::Day,
                ("FREQ", "WEEKLY") => rule.period = Period::Week,
                ("FREQ", "MONTHLY") => rule.period = Period::Month,
                ("FREQ", "YEARLY") => rule.period = Period::Year,
                ("INTERVAL", _) => {
                    rule.interval = value.parse().ok().filter(|it| (1..=1_000).contains(it))?
                }
                ("COUNT", _) => rule.count = Some(value.parse().ok()?),
                ("UNTIL", _) => rule.until = Some(value),
                ("BYMONTH", _) => rule.months = numbers()?,
                ("BYMONTHDAY", _) => rule.month_days = numbers()?,
                ("BYSETPOS", _) => rule.positions = numbers()?,
                ("BYDAY", _) => {
                    rule.weekdays = value.split(',').take(50).map(day).collect::<Option<_>>()?
                }
                // Some calendars repeat the start's time of day here.
                ("BYHOUR" | "BYMINUTE" | "BYSECOND", _) if !value.contains(',') => {}
                ("WKST", _) => rule.week_start = weekday(value)?,
                _ => return None,
            }
        }
        let counts_in_year = rule.period == Period::Year
            && rule.months.is_empty()
            && rule.weekdays.iter().any(|(nth, _)| *nth != 0);
        (text.contains("FREQ=") && !counts_in_year).then_some(rule)
    }

    pub fn is_yearly(&self) -> bool {
        self.period == Period::Year
    }

    pub fn is_endless(&self) -> bool {
        self.count.is_none() && self.until.is_none()
    }

    /// The way in which a holiday can repeat by itself, if that gives the same days for ever.
    pub fn as_repeat(&self, first: Date) -> Option<Repeat> {
        let only = |list: &[i16], own: i8| list.is_empty() || list == [i16::from(own)];
        let yearly = matches!(
            (self.period, self.interval),
            (Period::Year, 1) | (Period::Month, 12)
        );
        if !(yearly
            && self.is_endless()
            && only(&self.months, first.month())
            && self.picks(first, first))
        {
            return None;
        }
        let in_one_month = !self.months.is_empty() || self.period == Period::Month;
        match (
            &self.weekdays[..],
            &self.positions[..],
            &self.month_days[..],
        ) {
            ([], [], []) => Some(Repeat::Date),
            _ if !in_one_month => None,
            ([], [], days) if only(days, first.day()) => Some(Repeat::Date),
            (&[(-1, _)], [], []) | (&[(0, _)], &[-1], []) => Some(Repeat::LastWeekday),
            (&[(1..=4, _)], [], []) | (&[(0, _)], &[1..=4], []) => Some(Repeat::Weekday),
            _ => None,
        }
    }

    /// What the rule does not say is as on the first day.
    fn picks(&self, date: Date, first: Date) -> bool {
        let (day, length) = (i16::from(date.day()), i16::from(date.days_in_month()));
        let is_weekday = |(nth, weekday): &(i16, Weekday)| {
            let place = (day + 6) / 7;
            *weekday == date.weekday()
                && (*nth == 0 || is_nth(*nth, place, place + (length - day) / 7))
        };
        let as_first = match self.period {
            _ if !self.weekdays.is_empty() || !self.month_days.is_empty() => true,
            Period::Day => true,
            Period::Week => date.weekday() == first.weekday(),
            Period::Month => date.day() == first.day(),
            Period::Year => {
                date.day() == first.day()
                    && (!self.months.is_empty() || date.month() == first.month())
            }
        };
        as_first
            && (self.months.is_empty() || self.months.contains(&date.month().into()))
            && (self.month_days.is_empty()
                || self.month_days.iter().any(|nth| is_nth(*nth, day, length)))
            && (self.weekdays.is_empty() || self.weekdays.iter().any(is_weekday))
    }

    /// The days on which it starts, from `first` to `last`.
    pub fn dates(&self, first: Date, last: Date) -> Vec<Date> {
        let (start, length) = match self.period {
            Period::Day => (first, 1.day()),
            Period::Week => (
                first.saturating_sub(first.weekday().since(self.week_start).days()),
                1.week(),
            ),
            Period::Month => (first.first_of_month(), 1.month()),
            Period::Year => (first.first_of_year(), 1.year()),
        };
        let periods = start
            .series(length)
            .step_by(self.interval as usize)
            .take_while(|start| *start <= last);
        let picked = periods.flat_map(|start| {
            let end = start.saturating_add(length);
            let days = start.series(1.day()).take_while(|date| *date < end);
            let days = Vec::from_iter(days.filter(|date| self.picks(*date, first)));
            let of = days.len() as i16;
            let placed = move |place| {
                self.positions.is_empty()
                    || self.positions.iter().any(|nth| is_nth(*nth, place, of))
            };
            (1..)
                .zip(days)
                .filter(move |(place, _)| placed(*place))
                .map(|(_, date)| date)
        });
        let later = picked.filter(|date| *date > first && *date <= last);
        [first]
            .into_iter()
            .chain(later)
            .take(self.count.unwrap_or(usize::MAX))
            .collect()
    }
}
