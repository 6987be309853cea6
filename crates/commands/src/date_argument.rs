//! Dates and times as commands take them in arguments, and as they give them in replies.

use anyhow::{Result, anyhow, ensure};
use jiff::civil::{Date, DateTime, Time};
use jiff::{ToSpan, ZonedDateTime};
use tipring_site::time_of_day;

/// RFC 3339 in the time's own zone, such as `2027-01-04T09:30:00-05:00`.
pub(crate) fn with_offset(time: &ZonedDateTime) -> String {
    time.strftime("%FT%T%:z").to_string()
}

/// Parses `2027-12-24`, `1pm`, `2027-12-24 13:00` or `2027-12-24T13:00`.
pub(super) fn parse(written: &str) -> Result<(Option<Date>, Option<Time>)> {
    let written = written.trim();
    let (date, time) = match written.contains(['-', '/']) {
        true => written.split_once([' ', 'T']).unwrap_or((written, "")),
        false => ("", written),
    };
    let invalid = || {
        anyhow!(
            "`{written}` is not a date or time; write it as 2027-12-24, 1pm or \"2027-12-24 13:00\""
        )
    };
    let date = (!date.is_empty())
        .then(|| Date::strptime("%F", date).map_err(|_| invalid()))
        .transpose()?;
    ensure!(
        date.is_none_or(|date| (2000..2200).contains(&date.year())),
        invalid()
    );
    let time = match time {
        "" if date.is_none() => return Err(invalid()),
        "" => None,
        _ if !time.starts_with(char::is_numeric) && time_of_day(time).is_err() => {
            return Err(invalid());
        }
        _ => Some(
            Time::strptime("%T", time)
                .or_else(|_| time_of_day(time))
                .map_err(anyhow::Error::msg)?,
        ),
    };
    Ok((date, time))
}

/// As [`parse`], where the day may also be `today`, `tomorrow` or the upcoming `Monday`, before or after the time.
pub(super) fn parse_upcoming(written: &str, now: DateTime) -> Result<(Option<Date>, Option<Time>)> {
    let week = || now.date().series(1.day()).take(8);
    let days_named = |word: &str| {
        let is_named = |(ahead, day): &(usize, Date)| {
            let weekday = ["%A", "%a"].map(|form| day.strftime(form).to_string());
            let mut names = weekday
                .iter()
                .map(String::as_str)
                .chain(["today", "tomorrow"].get(*ahead).copied());
            names.any(|name| name.eq_ignore_ascii_case(word.trim_end_matches(',')))
        };
        Vec::from_iter(week().enumerate().filter(is_named).map(|(_, day)| day))
    };
    let words = written
        .split_whitespace()
        .filter(|word| !word.eq_ignore_ascii_case("at"));
    let (named, rest): (Vec<_>, Vec<_>) = words.partition(|word| !days_named(word).is_empty());
    let [day] = named[..] else {
        return parse(written);
    };
    let time = (!rest.is_empty()).then(|| time_of_day(&rest.join(" ")));
    let time = time.transpose().map_err(anyhow::Error::msg)?;
    let days = days_named(day);
    let upcoming = days
        .iter()
        .find(|day| day.to_datetime(time.unwrap_or(Time::midnight())) > now);
    Ok((upcoming.or(days.first()).copied(), time))
}

#[cfg(test)]
mod tests {
    use jiff::civil::{date, time};

    use super::*;

    #[test]
    fn a_coming_day_is_known_by_its_name() {
        let monday = date(2027, 1, 4).at(10, 0, 0, 0);
        for (written, day, hour) in [
            ("Tomorrow 1pm", 5, Some(13)),
            ("9 am tomorrow", 5, Some(9)),
            ("today at 3pm", 4, Some(15)),
            ("Thu", 7, None),
            ("monday", 11, None),
            ("Monday, 2pm", 4, Some(14)),
            ("Monday 9am", 11, Some(9)),
            ("2027-01-20 13:00", 20, Some(13)),
        ] {
            let meant = (Some(date(2027, 1, day)), hour.map(|it| time(it, 0, 0, 0)));
            assert_eq!(parse_upcoming(written, monday).unwrap(), meant, "{written}");
        }
        for written in ["Monday Tuesday", "next Monday", "tomorrow 9", ""] {
            assert!(parse_upcoming(written, monday).is_err(), "{written}");
        }
    }
}
