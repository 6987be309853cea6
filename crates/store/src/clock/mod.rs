//! The wall clock, on a box that may have no RTC or NTP. tipring may not set the system's clock, so it keeps an offset.

pub(crate) mod simulated;
mod system;
#[cfg(test)]
pub(crate) mod tests;
mod timers;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Store, StoreError, io_error, lock, write_atomically};
use system::SystemClock;
use tipring_site::Site;

const FILE: &str = "clock.json";
/// Caller ID gives whole minutes, so a smaller difference is ignored.
const CLOSE_ENOUGH_MS: i64 = 90_000;
/// How far from the last known time a date with no year is believed. An exchange that has lost
/// its own date would otherwise put the box most of a year ahead.
const EARLIEST: SignedDuration = SignedDuration::from_hours(-2 * 24);
const LATEST: SignedDuration = SignedDuration::from_hours(183 * 24);

/// Where the time came from. Each outranks the ones before it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum TimeSource {
    CallerId,
    Cellular,
    /// The machine's own clock, which runs while it is off.
    System,
    Desk,
    Ntp,
}

/// The current time, and how far it can be trusted.
#[derive(Clone, Copy, Debug)]
pub struct ClockReading {
    /// With no source, only a guess.
    pub now: Timestamp,
    pub source: Option<TimeSource>,
    /// How long ago the source gave it, unless that is the machine.
    pub set_ms_ago: Option<i64>,
}

/// A time that was given in this boot, tied to the uptime, which never jumps.
#[derive(Clone, Serialize, Deserialize)]
struct Anchor {
    boot: String,
    up_ms: i64,
    time_ms: i64,
    source: TimeSource,
}

/// The anchor is a file of its own, which every process reads afresh and no database's damage reaches.
pub(super) struct Clock {
    file: Option<PathBuf>,
    in_memory: Mutex<Option<Anchor>>,
    system: Arc<dyn Fn() -> SystemClock + Send + Sync>,
}

impl Clock {
    pub fn new(folder: Option<&Path>) -> Clock {
        Clock {
            file: folder.map(|folder| folder.join(FILE)),
            in_memory: Mutex::default(),
            system: Arc::new(SystemClock::read),
        }
    }

    /// A copy in memory, which never writes a file.
    pub fn throwaway(&self) -> Clock {
        Clock {
            file: None,
            in_memory: Mutex::new(self.anchor()),
            system: self.system.clone(),
        }
    }

    fn anchor(&self) -> Option<Anchor> {
        match &self.file {
            Some(file) => serde_json::from_slice(&std::fs::read(file).ok()?).ok(),
            None => lock(&self.in_memory).clone(),
        }
    }

    fn read(&self, system: &SystemClock) -> ClockReading {
        let anchor = self
            .anchor()
            .filter(|it| it.boot == system.boot && it.up_ms <= system.uptime_ms);
        let (now_ms, source, set_ms_ago) = match anchor {
            _ if system.synchronised => (system.system_ms, Some(TimeSource::Ntp), None),
            // The system's clock was right, and is better kept than the uptime.
            Some(Anchor {
                source: TimeSource::Ntp,
                ..
            }) => (system.system_ms, Some(TimeSource::System), None),
            Some(it) => {
                let ago_ms = system.uptime_ms - it.up_ms;
                (
                    it.time_ms.saturating_add(ago_ms),
                    Some(it.source),
                    Some(ago_ms),
                )
            }
            None => (
                system.system_ms,
                system.kept_time.then_some(TimeSource::System),
                None,
            ),
        };
        ClockReading {
            now: Timestamp::from_millisecond(now_ms).unwrap_or_default(),
            source,
            set_ms_ago,
        }
    }

    fn save_anchor(&self, anchor: Anchor) -> Result<(), StoreError> {
        let Some(file) = &self.file else {
            *lock(&self.in_memory) = Some(anchor);
            return Ok(());
        };
        write_atomically(file, |draft| draft.write_all(&serde_json::to_vec(&anchor)?))
            .map_err(|cause| io_error(file, cause))
    }
}

impl Store {
    pub fn clock(&self) -> ClockReading {
        self.clock.read(&(self.clock.system)())
    }

    /// The time at the site, as far as it is known.
    pub fn time(&self, site: &Site) -> ZonedDateTime {
        self.clock().now.to_zoned_datetime(site.zone())
    }

    /// The time at the site, unless it is only a guess.
    pub fn trusted_time(&self, site: &Site) -> Option<ZonedDateTime> {
        let ClockReading { now, source, .. } = self.clock();
        source.map(|_| now.to_zoned_datetime(site.zone()))
    }

    /// The time as a UTC timestamp. Deadlines use [`Store::timer_ms`] instead.
    pub(super) fn now(&self) -> String {
        format!("{:.0}", self.clock().now)
    }

    /// Sets the time until the next boot, unless a better source has set it. True if it was set.
    pub fn learn_time(&self, time: Timestamp, source: TimeSource) -> Result<bool, StoreError> {
        let system = (self.clock.system)();
        let (known, time_ms) = (self.clock.read(&system), time.as_millisecond());
        let is_close = (known.now.as_millisecond() - time_ms).abs() < CLOSE_ENOUGH_MS;
        let is_repeat = known.source == Some(source) && source < TimeSource::Desk && is_close;
        if known.source > Some(source) || is_repeat || time_ms < system::EARLIEST_MS {
            return Ok(false);
        }
        // Stored deadlines are shifted on either side of the jump. They catch up later if the log is damaged now.
        let _damaged = self.timer_ms();
        self.clock.save_anchor(Anchor {
            boot: system.boot,
            up_ms: system.uptime_ms,
            time_ms,
            source,
        })?;
        let _damaged = self.timer_ms();
        Ok(true)
    }

    /// Sets the time from caller ID, in the year that puts it soon after the last time known.
    pub fn learn_time_of_year(
        &self,
        (month, day): (i8, i8),
        time: Time,
        zone: &TimeZone,
    ) -> Result<bool, StoreError> {
        // Time does not go back past the last call.
        let sql = "SELECT began FROM calls ORDER BY serial DESC LIMIT 1";
        let logged = self.calls.column::<String>(sql, []).unwrap_or_default();
        let logged = logged.iter().filter_map(|began| began.parse().ok());
        let known = logged.fold(self.clock().now, Timestamp::max);
        let in_year = |year| {
            zone.to_timestamp(Date::new(year, month, day).ok()?.to_datetime(time))
                .ok()
        };
        let year = zone.to_datetime(known).year();
        let mut times = (year - 1..=year + 1).filter_map(in_year);
        match times.find(|time| (EARLIEST..=LATEST).contains(&time.duration_since(known))) {
            Some(time) => self.learn_time(time, TimeSource::CallerId),
            None => Ok(false),
        }
    }

    /// Records an NTP sync, and shifts deadlines after a jump. The daemon polls this; it writes only on a change.
    pub fn follow_clock(&self) -> Result<(), StoreError> {
        let system = (self.clock.system)();
        let anchor = self.clock.anchor().filter(|it| it.boot == system.boot);
        // The kernel forgets that it was synchronised after some hours with no network.
        if system.synchronised
            && anchor.map_or(!system.kept_time, |it| it.source != TimeSource::Ntp)
        {
            self.clock.save_anchor(Anchor {
                boot: system.boot,
                up_ms: system.uptime_ms,
                time_ms: system.system_ms,
                source: TimeSource::Ntp,
            })?;
        }
        self.timer_ms().map(drop)
    }
}
