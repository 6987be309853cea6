//! Imports holidays from an iCalendar (`.ics`) file, as Outlook, Exchange, Google, Apple and Thunderbird write it.

mod recurrence;
mod syntax;
#[cfg(test)]
mod tests;
mod zones;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use icalendar::parser::{Component, Property, read_components};
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, ToSpan, ZonedDateTime};
use serde::Serialize;

use recurrence::Recurrence;
use syntax::{components, parse_date_time, properties, property_text, starts};
use tipring_site::{Holiday, MAX_HOLIDAYS};

/// An event whose rule is not a [`tipring_site::Repeat`] becomes one holiday for each date, this far ahead.
const YEARS_AHEAD: i16 = 3;
/// These three bound the time that following rules can take.
const MAX_RULES: usize = 500;
const MAX_ZONES: usize = 500;
const EARLIEST_RULE_YEAR: i16 = 1900;

/// The holidays that were read from a calendar.
#[derive(Debug, Default, Serialize)]
pub struct CalendarImport {
    pub holidays: Vec<Holiday>,
    /// Every event that could be read, so that what has been cancelled since the last import goes.
    #[serde(skip)]
    pub uids: Vec<String>,
    /// What was left out or cut short, and why.
    pub notes: Vec<String>,
}

struct EventReader<'a> {
    now: &'a ZonedDateTime,
    zone_definitions: HashMap<String, &'a Component<'a>>,
    /// A cache, by `TZID`.
    zones: RefCell<HashMap<String, Option<TimeZone>>>,
    /// For each event, the days that another entry moves or cancels.
    replaced: HashMap<&'a str, Vec<&'a Property<'a>>>,
    rules: usize,
}

fn holiday_name(summary: &str) -> String {
    let name = Some(summary).filter(|it| !it.is_empty());
    name.unwrap_or("Closed").chars().take(100).collect()
}

/// A `TZID` is escaped as a property, and quoted as a parameter.
fn zone_id(written: &str) -> String {
    written.replace(['\\', '"'], "")
}

/// Google's calendars of public holidays give each event an id such as `20270101_abc@google.com`.
fn is_googles_holiday(event: &Component) -> bool {
    let id = property_text(event, "UID").strip_suffix("@google.com");
    let parts = id.and_then(|id| id.split_once('_'));
    parts.is_some_and(|(day, _)| Date::strptime("%Y%m%d", day).is_ok())
}

/// Those calendars also list days on which everybody works. In every language, such a day's
/// description is its kind, and then a line on where in Google's settings to hide them.
fn is_observance(event: &Component) -> bool {
    let description = property_text(event, "DESCRIPTION").replace("\\n", "\n");
    let (kind, rest) = description.split_once('\n').unwrap_or((&description, ""));
    let is_menu_path = rest.contains('>') && !rest.contains(['<', '/']);
    kind == "Observance" || (rest.contains("Google") && (is_menu_path || is_googles_holiday(event)))
}

/// Every event that is still to come closes the office. `now` is in the site's time zone.
pub fn read_icalendar(source: &str, now: &ZonedDateTime) -> Result<CalendarImport, String> {
    let texts = components(source)?;
    let (mut events, mut zones, mut unread) = (Vec::new(), Vec::new(), Vec::new());
    for text in &texts {
        let parsed = read_components(text).ok().and_then(|mut it| it.pop());
        if starts(text, "BEGIN:VTIMEZONE") {
            zones.extend(parsed);
        } else if !starts(text, "BEGIN:VEVENT") {
            continue;
        } else if let Some(event) = parsed {
            events.push(event);
        } else {
            let summary = text.lines().find(|line| starts(line, "SUMMARY"));
            let summary = summary.and_then(|line| line.split_once(':'));
            let name = holiday_name(summary.unwrap_or_default().1);
            unread.push(format!("{name} is left out: one of its lines is damaged"));
        }
    }
    let mut reader = EventReader {
        now,
        zone_definitions: HashMap::from_iter(
            zones
                .iter()
                .take(MAX_ZONES)
                .map(|it| (zone_id(property_text(it, "TZID")), it)),
        ),
        zones: RefCell::default(),
        replaced: HashMap::new(),
        rules: 0,
    };
    for event in &events {
        let replaced = reader
            .replaced
            .entry(property_text(event, "UID"))
            .or_default();
        replaced.extend(properties(event, "RECURRENCE-ID"));
    }
    let (mut import, mut is_any_read) = (CalendarImport::default(), false);
    let mut unread_uids = HashSet::new();
    for event in &events {
        let (name, uid) = (
            holiday_name(property_text(event, "SUMMARY")),
            property_text(event, "UID"),
        );
        match reader.event(event, &name, &mut import) {
            Ok(()) => {
                is_any_read = true;
                import
                    .uids
                    .extend((!uid.is_empty()).then(|| uid.to_owned()));
            }
            Err(fault) => {
                unread.push(format!("{name} is left out: {fault}"));
                unread_uids.insert(uid);
            }
        }
        if import.holidays.len() > MAX_HOLIDAYS || reader.rules > MAX_RULES {
            return Err(format!(
                "it holds over {MAX_HOLIDAYS} closures or {MAX_RULES} repeating events; import a calendar of closures only"
            ));
        }
    }
    if !is_any_read {
        let first = unread.into_iter().next();
        return Err(first.unwrap_or("the calendar has no events".into()));
    }
    // An event that cannot be read keeps the holidays of an earlier import.
    import
        .uids
        .retain(|uid| !unread_uids.contains(uid.as_str()));
    if events.iter().any(is_googles_holiday) && !events.iter().any(is_observance) {
        import.notes.push("it cannot be told whether some of these are observances, on which offices stay open; check the list".into());
    }
    import
        .holidays
        .sort_by_key(|it| it.next_occurrence(now.datetime()));
    import.notes.extend(unread);
    import.notes.sort();
    import.notes.dedup();
    Ok(import)
}

fn convert(time: DateTime, from: &TimeZone, to: &TimeZone) -> DateTime {
    from.to_timestamp(time)
        .map_or(time, |moment| to.to_datetime(moment))
}

impl EventReader<'_> {
    fn zone(&self, property: &Property) -> Result<TimeZone, String> {
        let home = self.now.time_zone();
        let named = property
            .params
            .iter()
            .find(|it| it.key.as_str().eq_ignore_ascii_case("TZID"));
        let name = match named.and_then(|it| it.val.as_ref()) {
            _ if property.val.as_str().trim().ends_with('Z') => return Ok(TimeZone::UTC),
            Some(name) => zone_id(name.as_str()),
            None => return Ok(home.clone()),
        };
        let mut known = self.zones.borrow_mut();
        let zone = known.entry(name.clone()).or_insert_with(|| {
            zones::zone(&name, self.zone_definitions.get(&name).copied(), self.now)
        });
        zone.clone().ok_or_else(|| {
            format!("its time zone `{name}` is not known, and the file does not give its rules")
        })
    }

    /// Each value of a property, on the clock of `zone`.
    fn times(&self, property: &Property, zone: Option<&TimeZone>) -> Result<Vec<DateTime>, String> {
        let read = |written| match (parse_date_time(written)?, zone) {
            ((time, true), Some(zone)) => Ok(convert(time, &self.zone(property)?, zone)),
            ((time, _), _) => Ok(time),
        };
        property.val.as_str().split(',').map(read).collect()
    }

    fn event(
        &mut self,
        event: &Component,
        name: &str,
        import: &mut CalendarImport,
    ) -> Result<(), String> {
        let (home, uid) = (self.now.time_zone(), property_text(event, "UID"));
        if property_text(event, "STATUS").eq_ignore_ascii_case("CANCELLED") {
            return Ok(());
        }
        let begins = properties(event, "DTSTART")
            .next()
            .ok_or("it has no start")?;
        let (start, timed) = parse_date_time(begins.val.as_str())?;
        let timed = timed
            && !(property_text(event, "X-MICROSOFT-CDO-ALLDAYEVENT") == "TRUE"
                && start.time() == Time::midnight());
        let zone = timed.then(|| self.zone(begins)).transpose()?;
        let end = match (
            properties(event, "DTEND").next(),
            property_text(event, "DURATION"),
        ) {
            (Some(ends), _) => self.times(ends, zone.as_ref())?[0],
            (None, "") => start,
            (None, length) => start.saturating_add(
                length
                    .parse::<Span>()
                    .map_err(|_| format!("`{length}` is not a duration"))?,
            ),
        };
        let end = if end == start && !timed {
            start.saturating_add(1.day())
        } else {
            end
        };
        let at_home = |time| zone.as_ref().map_or(time, |zone| convert(time, zone, home));
        let on = |date: Date| {
            let from = date.to_datetime(start.time());
            Holiday {
                from: at_home(from),
                until: at_home(from.saturating_add(end.duration_since(start))),
                uid: Some(uid.to_owned()).filter(|uid| !uid.is_empty()),
                ..Holiday::days(name, date, date)
            }
        };

        let dates_of = |properties: Vec<&Property>| {
            let times = properties
                .into_iter()
                .map(|it| self.times(it, zone.as_ref()));
            let times = times.collect::<Result<Vec<_>, _>>()?;
            Ok::<Vec<Date>, String>(times.concat().into_iter().map(|time| time.date()).collect())
        };
        let is_series = properties(event, "RECURRENCE-ID").next().is_none();
        let replaced = self
            .replaced
            .get(uid)
            .filter(|_| is_series)
            .into_iter()
            .flatten()
            .copied();
        let skipped = dates_of(properties(event, "EXDATE").chain(replaced).collect())?;
        let added = dates_of(properties(event, "RDATE").collect())?;
        let (mut found, mut horizon) = (Vec::new(), None);
        let mut dates = vec![start.date()];
        if let Some(written) = properties(event, "RRULE").next().map(|it| it.val.as_str()) {
            let rule = Recurrence::parse(written).ok_or_else(|| {
                format!("its rule `{written}` cannot be followed; add its days one by one")
            })?;
            let is_local = zone.as_ref().is_none_or(|zone| zone == home);
            let all_past = skipped.iter().all(|date| *date < self.now.date());
            if let Some(repeat) = rule
                .as_repeat(start.date())
                .filter(|_| is_local && all_past)
            {
                found.push(Holiday {
                    repeat,
                    ..on(dates.remove(0))
                });
            } else if start.year() < EARLIEST_RULE_YEAR {
                return Err(format!(
                    "it repeats from before {EARLIEST_RULE_YEAR}; give it a later start"
                ));
            } else {
                let limit = self.now.date().saturating_add(YEARS_AHEAD.years());
                let last = match (rule.until.map(parse_date_time).transpose()?, &zone) {
                    // A day whose start is after the rule's end is not part of it.
                    (Some((until, true)), Some(zone)) => {
                        let is_utc = rule.until.is_some_and(|it| it.ends_with('Z'));
                        let until = if is_utc {
                            convert(until, &TimeZone::UTC, zone)
                        } else {
                            until
                        };
                        until
                            .date()
                            .saturating_sub(i32::from(until.time() < start.time()).days())
                    }
                    (until, _) => until.map_or(Date::MAX, |(until, _)| until.date()),
                };
                horizon =
                    (last > limit && (rule.is_endless() || rule.until.is_some())).then_some(limit);
                // A count ends the series by itself.
                let counted = !rule.is_endless() && rule.until.is_none();
                dates = rule.dates(
                    start.date(),
                    if counted {
                        limit.saturating_add(20.years())
                    } else {
                        last.min(limit)
                    },
                );
                self.rules += 1;
            }
        }
        dates.extend(added);
        dates.sort();
        dates.dedup();
        found.extend(
            dates
                .into_iter()
                .filter(|date| !skipped.contains(date))
                .map(on),
        );
        found.retain(|it| it.next_occurrence(self.now.datetime()).is_some());

        let why_not = if !timed && is_observance(event) {
            "it is an observance, not a public holiday"
        } else if end == start {
            "it has no length"
        } else {
            let checked = found.into_iter().map(Holiday::validated);
            import
                .holidays
                .extend(checked.collect::<Result<Vec<_>, _>>()?);
            import.notes.extend(horizon.map(|limit| {
                format!("{name} is entered up to {limit}; import it again before then")
            }));
            return Ok(());
        };
        import
            .notes
            .extend((!found.is_empty()).then(|| format!("{name} is left out: {why_not}")));
        Ok(())
    }
}
