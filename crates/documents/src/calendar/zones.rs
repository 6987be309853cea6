//! The time zones of a calendar, by their names or by the rules that the file gives.

use calcard::common::timezone::Tz;
use icalendar::parser::Component;
use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};
use jiff::{ToSpan, ZonedDateTime};

use super::recurrence::Recurrence;
use super::syntax::{parse_date_time, properties, property_text};

/// Past the last day for which an event is written out.
const YEARS_AHEAD: i16 = 25;
/// A zone's whole history has a few hundred.
const MAX_OBSERVANCES: usize = 400;
/// Of those, the ones that repeat by a rule. A current zone has two.
const MAX_RULES: usize = 50;

/// The zone with this `TZID`. One with the same offsets as the site's zone is taken to be that zone.
pub(super) fn zone(
    id: &str,
    definition: Option<&Component>,
    now: &ZonedDateTime,
) -> Option<TimeZone> {
    // A bare name such as `EST` is often used for a zone that has summer time, so its rules come first.
    let (of_place, bare) = match by_name(id) {
        Some(zone) if zone.iana_name().is_some_and(|name| name.contains('/')) => (Some(zone), None),
        other => (None, other),
    };
    let zone = of_place
        .or_else(|| by_rules(definition?, now.date()))
        .or(bare)?;
    let mut days = now.timestamp().series(24.hours()).take(2 * 366);
    let is_home = days.all(|day| zone.to_offset(day) == now.time_zone().to_offset(day));
    Some(if is_home {
        now.time_zone().clone()
    } else {
        zone
    })
}

/// An IANA name after any prefix, as in `/mozilla.org/20050126_1/America/New_York`, or a Windows one.
fn by_name(id: &str) -> Option<TimeZone> {
    let mut suffixes = [id]
        .into_iter()
        .chain(id.match_indices('/').map(|(at, _)| &id[at + 1..]));
    suffixes
        .find_map(|name| TimeZone::get(name).ok())
        .or_else(|| {
            // The offset in `(UTC-05:00) Eastern Time` holds only in winter, so the name after it is used.
            let after_offset = id.strip_prefix('(').and_then(|id| id.split_once(')'));
            let name = after_offset.map_or(id, |(_, name)| name.trim());
            // `icalendar` knows no Windows names, and `calcard` does.
            TimeZone::get(&name.parse::<Tz>().ok()?.name()?).ok()
        })
}

/// `-0500` or `+053000`.
fn offset(written: &str) -> Option<Offset> {
    let parsed = jiff::fmt::strtime::parse("%z", written.replace(':', ""));
    parsed.ok()?.offset()
}

/// From a `VTIMEZONE` (RFC 5545, 3.6.5). It is right from last year on.
fn by_rules(definition: &Component, today: Date) -> Option<TimeZone> {
    let last = today.saturating_add(YEARS_AHEAD.years());
    let (mut changes, mut rules) = (Vec::new(), 0);
    for observance in definition.components.iter().take(MAX_OBSERVANCES) {
        let to = offset(property_text(observance, "TZOFFSETTO"))?;
        let from = offset(property_text(observance, "TZOFFSETFROM")).unwrap_or(to);
        let (start, _) = parse_date_time(property_text(observance, "DTSTART")).ok()?;
        let mut onsets = vec![start];
        for dates in properties(observance, "RDATE") {
            for date in dates.val.as_str().split(',') {
                onsets.push(parse_date_time(date).ok()?.0);
            }
        }
        if let Some(rule) = properties(observance, "RRULE").next() {
            rules += 1;
            let rule = Recurrence::parse(rule.val.as_str());
            let rule = rule.filter(|rule| rule.is_yearly() && rules <= MAX_RULES)?;
            let until = rule.until.map(parse_date_time).transpose().ok()?;
            let until = until.map_or(last, |(until, _)| until.date().min(last));
            // Outlook starts its rules in 1601.
            let skipped = (until.min(today).year() - 2 - start.year()).max(0);
            let dates = rule.dates(start.date().saturating_add(skipped.years()), until);
            onsets.extend(
                dates
                    .iter()
                    .skip(1)
                    .map(|date| date.to_datetime(start.time())),
            );
        }
        for onset in onsets {
            changes.push((from.to_timestamp(onset).ok()?.as_second(), to));
        }
    }
    changes.sort();
    // Summer and winter time, with no word of when each begins.
    let is_undated = changes.last()?.0 < 0 && changes.iter().any(|it| it.1 != changes[0].1);
    changes.dedup_by_key(|(second, _)| *second);
    TimeZone::tzif("calendar", &tzif(&changes)?)
        .ok()
        .filter(|_| !is_undated)
}

/// Changes of offset as a zone file (RFC 8536), the one form in which `jiff` takes a list of them.
fn tzif(changes: &[(i64, Offset)]) -> Option<Vec<u8>> {
    let header = |times: usize, offsets: usize| {
        let counts = [0, 0, 0, times, offsets, 1].map(|count| (count as u32).to_be_bytes());
        [&b"TZif2"[..], &[0; 15], &counts.concat()].concat()
    };
    let mut offsets = Vec::from_iter(changes.iter().map(|(_, offset)| *offset));
    offsets.sort();
    offsets.dedup();
    // The first block is for old readers, and may be all but empty.
    let mut bytes = [
        header(0, 1),
        vec![0; 7],
        header(changes.len(), offsets.len()),
    ]
    .concat();
    bytes.extend(changes.iter().flat_map(|(second, _)| second.to_be_bytes()));
    for (_, offset) in changes {
        bytes.push(offsets.binary_search(offset).ok()?.try_into().ok()?);
    }
    for offset in offsets {
        bytes.extend(offset.seconds().to_be_bytes().into_iter().chain([0, 0]));
    }
    bytes.extend(b"\0\n\n");
    Some(bytes)
}
