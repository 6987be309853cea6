//! The syntax of an iCalendar file (RFC 5545): its components, their properties, and dates.
//!
//! `calcard` is not used for this: it cannot report a damaged event, and reads `T13:30:00` as one o'clock.

use icalendar::parser::{Component, Property, unfold};
use jiff::civil::{Date, DateTime, Time};

/// The parser recurses into components, and real files have three levels.
const MAX_DEPTH: i32 = 8;

pub(super) fn properties<'a>(
    of: &'a Component,
    name: &'a str,
) -> impl Iterator<Item = &'a Property<'a>> {
    of.properties
        .iter()
        .filter(move |it| it.name.as_str().eq_ignore_ascii_case(name))
}

pub(super) fn property_text<'a>(of: &'a Component, name: &'a str) -> &'a str {
    properties(of, name)
        .next()
        .map_or("", |it| it.val.as_str().trim())
}

pub(super) fn starts(line: &str, with: &str) -> bool {
    line.get(..with.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(with))
}

/// The text of each component of the calendar. Each is parsed alone, so that a bad line loses only that component.
pub(super) fn components(source: &str) -> Result<Vec<String>, String> {
    let unfolded = unfold(&source.replace("\r\n", "\n").replace('\r', "\n"));
    let lines = unfolded.lines().map(str::trim);
    let mut lines = lines.filter(|line| !line.is_empty()).peekable();
    if !lines
        .peek()
        .is_some_and(|line| starts(line, "BEGIN:VCALENDAR"))
    {
        return Err("it is not an iCalendar file; export the calendar as .ics, and unpack it if it is a .zip".into());
    }
    let (mut found, mut text, mut depth) = (Vec::new(), String::new(), 0);
    for line in lines {
        depth += i32::from(starts(line, "BEGIN:"));
        if depth > 1 {
            text.extend([line, "\n"]);
        }
        depth -= i32::from(starts(line, "END:"));
        if !(0..=MAX_DEPTH).contains(&depth) {
            break;
        } else if depth == 1 && !text.is_empty() {
            found.push(std::mem::take(&mut text));
        }
    }
    match depth {
        0 => Ok(found),
        _ => Err("the file is damaged or cut short; export the calendar again".into()),
    }
}

/// A date or time as it is written, and whether it has a time.
pub(super) fn parse_date_time(written: &str) -> Result<(DateTime, bool), String> {
    let bare = written.trim().trim_end_matches('Z').replace(['-', ':'], "");
    let read = match bare.contains('T') {
        true => DateTime::strptime("%Y%m%dT%H%M%S", &bare).map(|time| (time, true)),
        false => {
            Date::strptime("%Y%m%d", &bare).map(|date| (date.to_datetime(Time::midnight()), false))
        }
    };
    let read = read
        .ok()
        .filter(|(time, _)| (1..9_000).contains(&time.year()));
    read.ok_or_else(|| format!("`{written}` is not a date"))
}
