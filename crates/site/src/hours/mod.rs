//! Whether the office is open, and when it next opens, from its weekly hours, its holidays and any override.

mod holiday;
mod parse;
mod spoken;
#[cfg(test)]
mod tests;
mod week;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::Site;
pub use holiday::{Holiday, MAX_HOLIDAYS, Repeat};
pub use parse::time_of_day;
pub use spoken::{spoken_moment, spoken_opening};
pub use week::Hours;

/// How far ahead an opening is looked for.
const HORIZON_DAYS: usize = 370;

/// "Closed now" or "open now", over the hours and holidays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoursOverride {
    pub open: bool,
    pub until: Timestamp,
    /// Takes the place of a holiday's.
    pub greeting: Option<String>,
}

/// The overrides that staff can set without naming a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverrideKind {
    Open,
    CloseForTheDay,
    /// On a split day, that may be after lunch.
    CloseUntilNextOpening,
}

/// When the wall clock first shows this time. One that daylight saving skips comes as the clocks change.
fn first_instant_at(time: DateTime, zone: &TimeZone) -> Option<ZonedDateTime> {
    let earlier = zone.to_ambiguous_zoned_datetime(time).earlier().ok()?;
    match earlier.datetime() == time {
        true => Some(earlier),
        false => {
            let change = zone.following(earlier.timestamp()).next()?;
            Some(change.timestamp().to_zoned_datetime(zone.clone()))
        }
    }
}

impl Site {
    /// The override, unless it has lapsed.
    pub fn override_at(&self, now: &ZonedDateTime) -> Option<&HoursOverride> {
        let is_current = |it: &&HoursOverride| now.timestamp() < it.until;
        self.overridden.as_ref().filter(is_current)
    }

    pub fn is_open(&self, now: &ZonedDateTime) -> bool {
        let said = self.override_at(now).map(|it| it.open);
        said.unwrap_or_else(|| self.is_scheduled_open(now.datetime()))
    }

    /// The holiday at this time on the office's own clock. Of several, one with a greeting.
    pub fn holiday_at(&self, time: DateTime) -> Option<&Holiday> {
        let holidays = self.holidays.iter();
        let covering = holidays.filter(|it| it.end_if_covers(time).is_some());
        covering.min_by_key(|it| it.greeting.is_none())
    }

    /// By the hours and holidays alone.
    fn is_scheduled_open(&self, time: DateTime) -> bool {
        let starts = [time.date().yesterday().ok(), Some(time.date())];
        let mut ranges = (starts.into_iter().flatten())
            .flat_map(|date| self.hours.on(date).iter().map(move |it| it.on(date)));
        // Overnight hours that would have begun on a holiday do not begin at midnight instead.
        let called_off = |from: DateTime| {
            from.date() < time.date()
                && (self.holidays.iter())
                    .any(|it| it.end_if_covers(from) == Some(time.start_of_day()))
        };
        ranges.any(|(from, until)| (from..until).contains(&time) && !called_off(from))
            && self.holiday_at(time).is_none()
    }

    /// The times of a day at which the office may open or close, in order.
    fn boundaries_on(&self, date: Date) -> Vec<DateTime> {
        let eve = date.yesterday().map_or(&[][..], |eve| self.hours.on(eve));
        let ranges = self.hours.on(date).iter().chain(eve);
        let mut times = Vec::from_iter(ranges.flat_map(|it| [it.from, it.until]));
        times.extend(self.holidays.iter().flat_map(|it| it.boundaries_on(date)));
        times.push(Time::midnight());
        times.sort();
        times.dedup();
        times.iter().map(|time| date.to_datetime(*time)).collect()
    }

    /// The first moment after `now` at which the hours and holidays have the office open, or closed.
    fn next_scheduled(&self, open: bool, now: &ZonedDateTime) -> Option<ZonedDateTime> {
        let days = now.date().series(1.day()).take(HORIZON_DAYS);
        days.flat_map(|date| self.boundaries_on(date))
            .filter_map(|time| first_instant_at(time, now.time_zone()))
            .find(|moment| moment > now && self.is_scheduled_open(moment.datetime()) == open)
    }

    /// When the hours and holidays next open the office, having closed it first.
    fn next_scheduled_opening(&self, now: &ZonedDateTime) -> Option<ZonedDateTime> {
        match self.is_scheduled_open(now.datetime()) {
            true => self.next_scheduled(true, &self.next_scheduled(false, now)?),
            false => self.next_scheduled(true, now),
        }
    }

    /// When the office next opens. If it is open, that is after it has closed.
    pub fn next_opening(&self, now: &ZonedDateTime) -> Option<ZonedDateTime> {
        let Some(said) = self.override_at(now) else {
            return self.next_scheduled_opening(now);
        };
        let lapse = said.until.to_zoned_datetime(now.time_zone().clone());
        match !said.open && self.is_scheduled_open(lapse.datetime()) {
            true => Some(lapse),
            false => self.next_scheduled_opening(&lapse),
        }
    }

    /// The end of the working day. A night's hours belong to the day on which they begin.
    fn end_of_day(&self, now: &ZonedDateTime) -> Option<ZonedDateTime> {
        let last_end = |date: Date| self.hours.on(date).iter().map(|it| it.on(date).1).max();
        let last_night = last_end(now.date().yesterday().ok()?).filter(|end| *end > now.datetime());
        let midnight = now.date().tomorrow().ok()?.to_datetime(Time::midnight());
        let today = last_end(now.date()).map_or(midnight, |end| end.max(midnight));
        first_instant_at(last_night.unwrap_or(today), now.time_zone())
    }

    /// A closing lasts until the office is next due to open, and an opening no later than midnight.
    /// `None` if there is nothing to overrule.
    pub fn override_from(
        &self,
        now: &ZonedDateTime,
        switch: OverrideKind,
    ) -> Option<HoursOverride> {
        let after_today = || {
            let end = self.end_of_day(now)?;
            match self.is_scheduled_open(end.datetime()) {
                true => Some(end),
                false => self.next_scheduled(true, &end).or(Some(end)),
            }
        };
        let latest = match switch {
            OverrideKind::Open if self.is_scheduled_open(now.datetime()) => return None,
            OverrideKind::Open => now.tomorrow().and_then(|day| day.start_of_day()).ok(),
            _ => after_today(),
        };
        let opening = self
            .next_scheduled_opening(now)
            .filter(|_| switch != OverrideKind::CloseForTheDay);
        Some(HoursOverride {
            open: switch == OverrideKind::Open,
            until: opening.into_iter().chain(latest).min()?.timestamp(),
            greeting: None,
        })
    }

    /// When closing now would end, and a sooner opening that staff may have meant instead.
    pub fn reopenings(
        &self,
        now: &ZonedDateTime,
    ) -> Option<(ZonedDateTime, Option<ZonedDateTime>)> {
        let until = |switch| {
            let until = self.override_from(now, switch)?.until;
            Some(until.to_zoned_datetime(now.time_zone().clone()))
        };
        let usual = until(OverrideKind::CloseForTheDay)?;
        let sooner = until(OverrideKind::CloseUntilNextOpening).filter(|sooner| *sooner < usual);
        Some((usual, sooner))
    }

    /// The moment by which something that arrived at `came` has waited a whole working day.
    pub fn working_day_after(&self, came: &ZonedDateTime) -> Option<ZonedDateTime> {
        let once_open = |moment: ZonedDateTime| match self.is_scheduled_open(moment.datetime()) {
            true => Some(moment),
            false => self.next_scheduled(true, &moment),
        };
        let start = once_open(came.clone())?;
        let next_day = once_open(start.tomorrow().ok()?.start_of_day().ok()?)?.date();
        let same_time = next_day.to_datetime(start.time());
        once_open(same_time.to_zoned_datetime(came.time_zone().clone()).ok()?)
    }
}
