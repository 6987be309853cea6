//! A date, a time or both, as an argument.

use anyhow::{anyhow, ensure};
use jiff::civil::{Date, Time};

use crate::site::time_of_day;

/// `2027-12-24`, `1pm`, `2027-12-24 13:00` or `2027-12-24T13:00`.
pub(super) fn read(written: &str) -> anyhow::Result<(Option<Date>, Option<Time>)> {
    let written = written.trim();
    let (date, time) = match written.contains(['-', '/']) {
        true => written.split_once([' ', 'T']).unwrap_or((written, "")),
        false => ("", written),
    };
    let unread = || {
        anyhow!(
            "`{written}` is not a date or time; write it as 2027-12-24, 1pm or \"2027-12-24 13:00\""
        )
    };
    let date = (!date.is_empty())
        .then(|| Date::strptime("%F", date).map_err(|_| unread()))
        .transpose()?;
    ensure!(
        date.is_none_or(|date| (2000..2200).contains(&date.year())),
        unread()
    );
    let time = match time {
        "" if date.is_none() => return Err(unread()),
        "" => None,
        _ if !time.starts_with(char::is_numeric) && time_of_day(time).is_err() => {
            return Err(unread());
        }
        _ => Some(
            Time::strptime("%T", time)
                .or_else(|_| time_of_day(time))
                .map_err(anyhow::Error::msg)?,
        ),
    };
    Ok((date, time))
}
