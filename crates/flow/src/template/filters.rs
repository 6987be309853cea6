//! The template filters `utc` and `add_days`, for the dates and times that booking systems want.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use minijinja::{Error, ErrorKind, State};

fn invalid(_: jiff::Error) -> Error {
    ErrorKind::InvalidOperation.into()
}

/// A moment as ISO 8601 in UTC. One with no offset is in the site's time zone.
pub(super) fn utc(state: &State, moment: &str) -> Result<String, Error> {
    let local = || {
        let zone = state
            .lookup("site")
            .unwrap_or_default()
            .get_attr("time_zone")
            .unwrap_or_default();
        let zone = TimeZone::get(zone.as_str().unwrap_or("UTC"))?;
        moment
            .parse::<DateTime>()?
            .to_zoned_datetime(zone)
            .map(|zoned| zoned.timestamp())
    };
    moment
        .parse::<Timestamp>()
        .or_else(|_| local())
        .map(|moment| moment.to_string())
        .map_err(invalid)
}

pub(super) fn add_days(date: &str, days: i64) -> Result<String, Error> {
    let later = date
        .parse::<Date>()
        .and_then(|date| date.checked_add(Span::new().try_days(days)?));
    later.map(|date| date.to_string()).map_err(invalid)
}
