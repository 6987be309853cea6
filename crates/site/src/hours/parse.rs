//! Parses opening hours as people write them: `Mon-Fri 9-12:30, 2-5pm; Sat 9-1`.

use std::str::FromStr;
use std::sync::LazyLock;

use jiff::civil::Time;
use regex::Regex;

use super::week::{Hours, TimeRange, twelve_hour};

const EXAMPLE: &str = "write hours as in `Mon-Fri 9-12:30, 2-5pm; Sat 9-1`";
const DAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const MAX_CHARS: usize = 1_000;
const MAX_RANGES: usize = 6;
const NOON_MINUTES: u16 = 12 * 60;
const DAY_MINUTES: u16 = 24 * 60;
/// With no am or pm, nobody means a time before this.
const DAWN_MINUTES: u16 = 6 * 60;
/// `09:00-05:00` is far likelier a slip than a working night.
const MAX_UNMARKED_NIGHT_MINUTES: u16 = 18 * 60;

const TIME: &str = r"(?:(?:12 ?)?(?:noon|midday|midnight)|\d{1,4}(?:[:.h]\d\d|h)?(?: ?(?:[ap]\.? ?m\b\.?|[ap]\b))?)";

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let whole_day = r"24 ?/ ?7|24 ?(?:hours?|hrs?)\b|all day";
    let to = "(?:-+|to|until|till|til)";
    let pattern = format!(
        r"(?<whole>{whole_day})|(?<from>{TIME}) ?{to} ?(?<until>{TIME})|\p{{L}}+|\d\S*|[^\s,;:.&/()|+]"
    );
    Regex::new(&pattern).expect("a valid pattern")
});

/// A time as it was written.
#[derive(Clone, Copy)]
struct WrittenTime {
    /// From midnight, as the digits stand.
    minutes: u16,
    /// It has am or pm, or is a word.
    has_am_pm: bool,
    /// It can only be on the 24-hour clock.
    is_24_hour: bool,
    /// It has two figures for the hour, and its minutes.
    is_padded: bool,
}

#[derive(Default)]
struct DayGroup<'a> {
    days: Vec<usize>,
    ranges: Vec<(&'a str, [WrittenTime; 2])>,
    closed: bool,
}

fn parse_time(text: &str) -> Result<WrittenTime, String> {
    let word = |minutes| {
        Ok(WrittenTime {
            minutes,
            has_am_pm: true,
            is_24_hour: false,
            is_padded: false,
        })
    };
    if text.ends_with("noon") || text.ends_with("midday") {
        return word(NOON_MINUTES);
    } else if text.ends_with("midnight") {
        return word(0);
    }
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let (hour, minute) = digits.split_at(if digits.len() > 2 {
        digits.len() - 2
    } else {
        digits.len()
    });
    let (hours, minutes): (u16, u16) = (hour.parse().unwrap_or(99), minute.parse().unwrap_or(0));
    match text.chars().find(|c| "ap".contains(*c)) {
        Some(half) if (1..=12).contains(&hours) && minutes < 60 => {
            word(hours % 12 * 60 + minutes + if half == 'p' { NOON_MINUTES } else { 0 })
        }
        None if minutes < 60 && (hours < 24 || (hours, minutes) == (24, 0)) => Ok(WrittenTime {
            minutes: hours % 24 * 60 + minutes,
            has_am_pm: false,
            is_24_hour: hours > 12 || hour.starts_with('0'),
            is_padded: digits.len() == 4,
        }),
        _ => Err(format!("`{text}` is not a time of day")),
    }
}

fn time(minutes: u16) -> Time {
    jiff::civil::time(
        (minutes % DAY_MINUTES / 60) as i8,
        (minutes % 60) as i8,
        0,
        0,
    )
}

/// One time, such as `2pm` or `14:00`.
pub fn time_of_day(text: &str) -> Result<Time, String> {
    static WHOLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("^{TIME}$")).expect("a valid pattern"));
    let text = text.trim().to_lowercase();
    if !WHOLE.is_match(&text) {
        return Err(format!(
            "`{text}` is not a time of day, such as 2pm or 14:00"
        ));
    }
    match parse_time(&text)? {
        it if it.has_am_pm || it.is_24_hour || it.is_padded || it.minutes >= NOON_MINUTES => {
            Ok(time(it.minutes))
        }
        _ => Err(format!(
            "`{text}` could be in the morning or the afternoon; add am or pm"
        )),
    }
}

/// Each start and end that a range could mean, in minutes from the midnight before it.
fn interpretations([from, until]: [WrittenTime; 2], on_24_hours: bool) -> Vec<(u16, u16)> {
    let marked = from.has_am_pm || until.has_am_pm;
    let literal = !marked
        && (on_24_hours
            || from.minutes > NOON_MINUTES + 59
            || (from.is_24_hour && until.is_24_hour));
    let choices = |it: WrittenTime| match it.has_am_pm || it.is_24_hour || literal {
        true => vec![it.minutes],
        false => vec![
            it.minutes % NOON_MINUTES,
            it.minutes % NOON_MINUTES + NOON_MINUTES,
        ],
    };
    let mut found = Vec::new();
    for start in choices(from)
        .into_iter()
        .filter(|start| *start >= DAWN_MINUTES || from.has_am_pm || from.is_24_hour)
    {
        for end in choices(until) {
            let overnight = end <= start;
            let end = if overnight { end + DAY_MINUTES } else { end };
            let likely = match (until.has_am_pm, until.is_24_hour || literal) {
                (true, _) => from.has_am_pm || !overnight || end - start < NOON_MINUTES,
                (_, true) => {
                    end - start < MAX_UNMARKED_NIGHT_MINUTES
                        || end == DAY_MINUTES
                        || (literal && end - start == DAY_MINUTES && from.is_24_hour)
                }
                _ => {
                    !overnight
                        || (from.has_am_pm && start >= NOON_MINUTES && end - start < NOON_MINUTES)
                }
            };
            found.extend(likely.then_some((start, end)));
        }
    }
    found
}

/// The one interpretation in which a day's ranges follow each other.
fn resolve(
    written: &[(&str, [WrittenTime; 2])],
    on_24_hours: bool,
) -> Result<Vec<TimeRange>, String> {
    if written.len() > MAX_RANGES {
        return Err(format!("a day has at most {MAX_RANGES} stretches"));
    }
    let mut days: Vec<Vec<(u16, u16)>> = vec![Vec::new()];
    for (text, times) in written {
        let readings = interpretations(*times, on_24_hours);
        if readings.is_empty() {
            return Err(format!(
                "`{text}` could be by day or overnight; write both times with am or pm"
            ));
        }
        let longer = |day: &Vec<(u16, u16)>| {
            let free = day.last().map_or(0, |last| last.1);
            let fitting = readings.iter().filter(|(start, _)| *start >= free);
            Vec::from_iter(fitting.map(|reading| [&day[..], &[*reading]].concat()))
        };
        days = days.iter().flat_map(longer).collect();
        if days.is_empty() {
            return Err(format!(
                "`{text}` begins before the hours ahead of it end; write a day's hours in order"
            ));
        }
    }
    if let [first, second, ..] = &days[..] {
        let at = (0..first.len())
            .find(|at| first[*at] != second[*at])
            .unwrap_or(0);
        let [one, other] = [first[at], second[at]]
            .map(|(start, end)| [start, end].map(|it| twelve_hour(time(it), "")).join("-"));
        return Err(format!(
            "`{}` could be {one} or {other}; write it with am and pm",
            written[at].0
        ));
    }
    Ok(days[0]
        .iter()
        .map(|(start, end)| TimeRange {
            from: time(*start),
            until: time(*end),
        })
        .collect())
}

fn days(word: &str) -> Result<Vec<usize>, String> {
    let named = |stem: &str| {
        Vec::from_iter((0..7).filter(|day| !stem.is_empty() && DAYS[*day].starts_with(stem)))
    };
    let found = match word {
        "weekday" | "weekdays" => return Ok((0..5).collect()),
        "weekend" | "weekends" => return Ok(vec![5, 6]),
        "daily" | "everyday" | "day" | "always" => return Ok((0..7).collect()),
        _ if named(word).is_empty() => named(word.strip_suffix('s').unwrap_or(word)),
        _ => named(word),
    };
    match found[..] {
        [_] => Ok(found),
        [one, other] => Err(format!(
            "`{word}` could be {} or {}; write more of it",
            DAYS[one], DAYS[other]
        )),
        _ if word.starts_with(char::is_numeric) => {
            Err(format!("`{word}` needs a start and an end; {EXAMPLE}"))
        }
        _ => Err(format!("`{word}` is not a day or a time; {EXAMPLE}")),
    }
}

/// Days with their times, whichever of the two is written first.
fn groups(text: &str) -> Result<Vec<DayGroup<'_>>, String> {
    let mut groups: Vec<DayGroup> = Vec::new();
    for clause in text.split([';', '\n']) {
        // A line may go on with the days or the times that the one before lacks.
        let is_whole = |it: &DayGroup| !it.days.is_empty() && (it.closed || !it.ranges.is_empty());
        let mut group = groups.pop_if(|it| !is_whole(it)).unwrap_or_default();
        let (mut days_first, mut in_range) = (!group.days.is_empty(), false);
        for token in TOKEN.captures_iter(clause) {
            let word = token.get(0).map_or("", |whole| whole.as_str());
            let times = match (token.name("from"), token.name("until")) {
                (Some(from), Some(until)) => {
                    Some([parse_time(from.as_str())?, parse_time(until.as_str())?])
                }
                _ => token
                    .name("whole")
                    .map(|_| parse_time("midnight"))
                    .transpose()?
                    .map(|it| [it; 2]),
            };
            if ["and", "from", "open", "on", "every", "hours"].contains(&word) {
                continue;
            } else if ["-", "to", "through", "thru"].contains(&word) {
                in_range = !(group.days.is_empty() || days_first && is_whole(&group));
                continue;
            }
            let is_days = times.is_none() && word != "closed";
            // "Mon-Fri 9-5, closed Sunday" changes the order midway.
            if is_whole(&group)
                && (is_days == days_first || word == "closed" || (group.closed && !is_days))
            {
                groups.push(std::mem::take(&mut group));
            }
            if group.days.is_empty() && group.ranges.is_empty() && !group.closed {
                days_first = is_days;
            }
            match (times, group.days.last().copied()) {
                (Some(times), _) => group.ranges.push((word, times)),
                _ if !is_days => group.closed = true,
                (_, Some(first)) if in_range => {
                    let last = days(word)?[0];
                    group
                        .days
                        .extend((1..=(last + 7 - first) % 7).map(|step| (first + step) % 7));
                }
                _ => group.days.extend(days(word)?),
            }
            in_range = false;
        }
        if !group.days.is_empty() || !group.ranges.is_empty() || group.closed {
            groups.push(group);
        }
    }
    Ok(groups)
}

impl FromStr for Hours {
    type Err = String;

    fn from_str(text: &str) -> Result<Hours, String> {
        if text.chars().count() > MAX_CHARS {
            return Err(format!("hours are at most {MAX_CHARS} characters"));
        }
        let plain = deunicode::deunicode(&text.replace(['\n', '\r'], ";")).to_lowercase();
        let plain = Vec::from_iter(plain.split_whitespace()).join(" ");
        if ["always", "always open", "24/7", "open 24/7", "24 hours"].contains(&plain.as_str()) {
            return Ok(Hours::default());
        }
        let groups = groups(&plain)?;
        let times = || {
            groups
                .iter()
                .flat_map(|group| &group.ranges)
                .flat_map(|(_, both)| both)
        };
        let on_24_hours = times().all(|it| it.is_padded || it.has_am_pm && it.minutes == 0)
            || (times().any(|it| it.is_24_hour)
                && !times().any(|it| it.has_am_pm)
                && times().all(|it| it.is_24_hour || it.minutes >= DAWN_MINUTES));
        let mut week: [Vec<TimeRange>; 7] = Default::default();
        for group in &groups {
            match (group.days.first(), group.ranges.first()) {
                (None, Some((text, _))) => return Err(format!("`{text}` has no days; {EXAMPLE}")),
                (None, None) => return Err(format!("`closed` has no days; {EXAMPLE}")),
                (Some(day), None) if !group.closed => {
                    return Err(format!("{} has no times; {EXAMPLE}", DAYS[*day]));
                }
                _ => {}
            }
            let stretches = resolve(&group.ranges, on_24_hours)?;
            for day in &group.days {
                // "Mon-Fri 9-5; Wed 9-1" makes an exception, and "Mon 9-12; Mon 2-5" adds.
                let adds = week[*day]
                    .last()
                    .zip(stretches.first())
                    .is_some_and(|(old, new)| old.from < old.until && old.until <= new.from);
                if !adds {
                    week[*day].clear();
                }
                week[*day].extend(&stretches);
            }
        }
        let hours = Hours::from_days(week);
        match hours.is_unset() {
            true => Err(format!("no day is open; {EXAMPLE}, or `always`")),
            false => Ok(hours),
        }
    }
}
