//! Holidays from an iCalendar file, as Google, Outlook and Apple write it.

use std::collections::HashMap;

use icalendar::parser::{Component, Property, read_components, unfold};
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, ToSpan, ZonedDateTime};
use serde::Serialize;

use super::recurrence::Rule;
use super::{Holiday, MAX_HOLIDAYS};

/// How far an event is written out, if it repeats in a way that a holiday cannot.
const YEARS_AHEAD: i16 = 3;
/// The parser recurses into components, and real files have three levels.
const MAX_DEPTH: i32 = 8;
/// Following a rule takes a time that grows with its age.
const MAX_RULES: usize = 500;
const EARLIEST_RULE: i16 = 1900;

/// What a calendar comes to.
#[derive(Debug, Default, Serialize)]
pub struct Import {
    pub holidays: Vec<Holiday>,
    /// Every event of the file, so that what has been cancelled since the last import goes.
    #[serde(skip)]
    pub uids: Vec<String>,
    /// What was left out or cut short, and why.
    pub notes: Vec<String>,
}

struct Reader<'a> {
    now: &'a ZonedDateTime,
    zones: Vec<&'a Component<'a>>,
    /// For each event, the days that another entry moves or cancels.
    replaced: HashMap<&'a str, Vec<&'a Property<'a>>>,
    rules: usize,
}

fn all<'a>(of: &'a Component, name: &'a str) -> impl Iterator<Item = &'a Property<'a>> {
    of.properties
        .iter()
        .filter(move |it| it.name.as_str().eq_ignore_ascii_case(name))
}

fn text<'a>(of: &'a Component, name: &'a str) -> &'a str {
    all(of, name).next().map_or("", |it| it.val.as_str().trim())
}

fn is(component: &Component, name: &str) -> bool {
    component.name.as_str().eq_ignore_ascii_case(name)
}

/// Every event that is still to come closes the office. `now` is in the site's time zone.
pub fn read_icalendar(source: &str, now: &ZonedDateTime) -> Result<Import, String> {
    let unfolded = unfold(&source.replace("\r\n", "\n").replace('\r', "\n"));
    let lines = Vec::from_iter(
        unfolded
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty()),
    );
    let starts = |line: &str, with: &str| {
        line.get(..with.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(with))
    };
    if !lines
        .first()
        .is_some_and(|line| starts(line, "BEGIN:VCALENDAR"))
    {
        return Err("it is not an iCalendar file; export the calendar as .ics, and unpack it if it is a .zip".into());
    }
    let depth = lines.iter().try_fold(0, |depth, line| {
        let depth = depth + i32::from(starts(line, "BEGIN:")) - i32::from(starts(line, "END:"));
        (0..=MAX_DEPTH).contains(&depth).then_some(depth)
    });
    let (tidy, damaged) = (
        lines.join("\n") + "\n",
        "the file is damaged or cut short; export the calendar again",
    );
    let calendars = (depth == Some(0))
        .then(|| read_components(&tidy).ok())
        .flatten()
        .ok_or(damaged)?;
    let inside = |name| {
        calendars
            .iter()
            .flat_map(|it| &it.components)
            .filter(move |it| is(it, name))
    };
    let mut reader = Reader {
        now,
        zones: inside("VTIMEZONE").collect(),
        replaced: HashMap::new(),
        rules: 0,
    };
    for event in inside("VEVENT") {
        reader
            .replaced
            .entry(text(event, "UID"))
            .or_default()
            .extend(all(event, "RECURRENCE-ID"));
    }
    if inside("VEVENT").next().is_none() {
        return Err("the calendar has no events".into());
    }
    let mut import = Import::default();
    for event in inside("VEVENT") {
        let summary = text(event, "SUMMARY");
        let name: String = if summary.is_empty() {
            "Closed"
        } else {
            summary
        }
        .chars()
        .take(100)
        .collect();
        reader
            .event(event, &name, &mut import)
            .map_err(|fault| format!("{name}: {fault}"))?;
        if import.holidays.len() > MAX_HOLIDAYS || reader.rules > MAX_RULES {
            return Err(format!(
                "it holds over {MAX_HOLIDAYS} closures or {MAX_RULES} repeating events; import a calendar of closures only"
            ));
        }
    }
    import.holidays.sort_by_key(|it| it.next(now.datetime()));
    import.notes.sort();
    import.notes.dedup();
    Ok(import)
}

/// A date or time as it is written, and whether it has a time.
fn civil(written: &str) -> Result<(DateTime, bool), String> {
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

fn convert(time: DateTime, from: &TimeZone, to: &TimeZone) -> DateTime {
    from.to_timestamp(time)
        .map_or(time, |moment| to.to_datetime(moment))
}

impl Reader<'_> {
    fn zone(&self, property: &Property) -> Result<TimeZone, String> {
        let home = self.now.time_zone();
        let named = property
            .params
            .iter()
            .find(|it| it.key.as_str().eq_ignore_ascii_case("TZID"));
        let name = match named.and_then(|it| it.val.as_ref()) {
            _ if property.val.as_str().trim().ends_with('Z') => return Ok(TimeZone::UTC),
            Some(name) => name.as_str().trim_matches('"'),
            None => return Ok(home.clone()),
        };
        if let Ok(zone) = TimeZone::get(name) {
            return Ok(zone);
        }
        // Outlook has names of its own for zones, so the site's is known by its offsets.
        let described = self.zones.iter().filter(|it| text(it, "TZID") == name);
        let offsets = Vec::from_iter(
            described
                .flat_map(|it| &it.components)
                .map(|it| text(it, "TZOFFSETTO")),
        );
        let is_home = [0, 6].into_iter().all(|months| {
            let offset = self
                .now
                .saturating_add(months.months())
                .strftime("%z")
                .to_string();
            offsets.contains(&offset.as_str())
        });
        is_home.then(|| home.clone()).ok_or_else(|| {
            format!("its time zone `{name}` is not the site's; check `site.time_zone`, or make it an all-day event")
        })
    }

    /// Each value of a property, on the clock of `zone`.
    fn times(&self, property: &Property, zone: Option<&TimeZone>) -> Result<Vec<DateTime>, String> {
        let read = |written| match (civil(written)?, zone) {
            ((time, true), Some(zone)) => Ok(convert(time, &self.zone(property)?, zone)),
            ((time, _), _) => Ok(time),
        };
        property.val.as_str().split(',').map(read).collect()
    }

    fn event(&mut self, event: &Component, name: &str, import: &mut Import) -> Result<(), String> {
        let (home, uid) = (self.now.time_zone(), text(event, "UID"));
        import
            .uids
            .extend((!uid.is_empty()).then(|| uid.to_owned()));
        if text(event, "STATUS").eq_ignore_ascii_case("CANCELLED") {
            return Ok(());
        }
        let begins = all(event, "DTSTART").next().ok_or("it has no start")?;
        let (start, timed) = civil(begins.val.as_str())?;
        let timed = timed
            && !(text(event, "X-MICROSOFT-CDO-ALLDAYEVENT") == "TRUE"
                && start.time() == Time::midnight());
        let zone = timed.then(|| self.zone(begins)).transpose()?;
        let end = match (all(event, "DTEND").next(), text(event, "DURATION")) {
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
        let is_series = all(event, "RECURRENCE-ID").next().is_none();
        let replaced = self
            .replaced
            .get(uid)
            .filter(|_| is_series)
            .into_iter()
            .flatten()
            .copied();
        let skipped = dates_of(all(event, "EXDATE").chain(replaced).collect())?;
        let added = dates_of(all(event, "RDATE").collect())?;
        let (mut found, mut horizon) = (Vec::new(), None);
        let mut dates = vec![start.date()];
        if let Some(written) = all(event, "RRULE").next().map(|it| it.val.as_str()) {
            let rule = Rule::read(written).ok_or_else(|| {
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
            } else if start.year() < EARLIEST_RULE {
                return Err(format!(
                    "it repeats from before {EARLIEST_RULE}; give it a later start"
                ));
            } else {
                let limit = self.now.date().saturating_add(YEARS_AHEAD.years());
                let last = match (rule.until.map(civil).transpose()?, &zone) {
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
        found.retain(|it| it.next(self.now.datetime()).is_some());

        // Google's calendars of public holidays also list the days on which everybody works.
        let why_not = if text(event, "DESCRIPTION").starts_with("Observance") {
            "it is an observance, not a public holiday"
        } else if end == start {
            "it has no length"
        } else {
            import.notes.extend(horizon.map(|limit| {
                format!("{name} is entered up to {limit}; import it again before then")
            }));
            return found
                .into_iter()
                .try_for_each(|it| it.checked().map(|it| import.holidays.push(it)));
        };
        import
            .notes
            .extend((!found.is_empty()).then(|| format!("{name} is left out: {why_not}")));
        Ok(())
    }
}
