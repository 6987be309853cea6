//! Parses a spoken or keyed time of day, and words it for reading back.

use jiff::civil::Time;

use super::{Parsed, bound, spoken_numbers};
use crate::words::{self, Word, Words};
use crate::{Completeness, Expect};

const DAY_MINUTES: i32 = 24 * 60;

/// The time that the caller gave last. A correction keeps the "p.m." of what it corrects.
pub fn read(words: &[Word], now: Time) -> Option<Parsed> {
    let attempts: Vec<Vec<Word>> = words::attempts(words)
        .iter()
        .map(|words| spoken_numbers::convert(words))
        .collect();
    let alone = |words: &[Word]| parse_attempts(&[words.to_vec()], now);
    if attempts
        .last()
        .is_some_and(|words| bound::is_undecided(words, alone) || is_range_or_limit(words))
    {
        return None;
    }
    parse_attempts(&attempts, now)
}

fn is_hour(word: &Word) -> bool {
    word.is_figure() && !spoken_numbers::is_ordinal(word) || word.is("noon midday midnight")
}

/// Whether the words give only a limit or a range: "after three", "two to four".
fn is_range_or_limit(words: &[Word]) -> bool {
    const MARKS: &str =
        "am, pm, a m, p m, oclock, o clock, ish, in the, morning, afternoon, evening";
    let is_mark = |word: &Word| word.is("am pm a p m oclock o clock");
    // "Ten to three" and "an hour before noon" are times, but "two thirty to four" is not.
    let is_shift = |lead: &[Word]| match lead {
        [.., unit] if unit.is("quarter half minute minutes min mins hour hours") => true,
        [.., other, _] if is_hour(other) || other.is("from") => false,
        [.., minutes] => {
            is_hour(minutes) && minutes.text.parse::<u8>().is_ok_and(|count| count % 5 == 0)
        }
        [] => false,
    };
    let opens = |at: usize| {
        let (before, word) = (&words[..at], &words[at]);
        let length = words[at..].iter().take_while(|word| is_hour(word)).count();
        let after = words::after_leading(&words[at + length.max(1)..], MARKS);
        let (lead, link) = match before {
            [lead @ .., link] => (lead, Some(link)),
            [] => (before, None),
        };
        let is_shifted =
            link.is_some_and(|link| link.is("before after to till til")) && is_shift(lead);
        let ends_range = link.is_some_and(|link| link.is(bound::THROUGH))
            && lead
                .iter()
                .rfind(|word| !is_mark(word))
                .is_some_and(is_hour);
        // The recogniser also writes 9:30 as "9-30".
        let ends_dash = word.gap.contains(['-', '–'])
            && link.is_some_and(|link| {
                is_mark(link)
                    || link.gap == ":"
                    || is_hour(link) && link.gap != "-" && word.is("11 12")
            });
        ends_dash
            || words::ends_with(before, "between, between the, between about")
            || bound::of_date_or_time(&[], after).is_some()
            || !is_shifted && (ends_range || bound::of_date_or_time(before, &[]).is_some())
    };
    (0..words.len()).any(|at| (is_hour(&words[at]) || words[at].is("half quarter")) && opens(at))
}

fn parse_attempts(attempts: &[Vec<Word>], now: Time) -> Option<Parsed> {
    if let Some(minutes) = attempts.last().and_then(|words| minutes_ahead(words)) {
        let now = i32::from(now.hour()) * 60 + i32::from(now.minute());
        return Some(found(now + minutes, Completeness::Likely));
    }
    let afternoon = attempts
        .iter()
        .rev()
        .find_map(|attempt| is_afternoon(attempt));
    let (words, (hour, minutes)) = attempts
        .iter()
        .rev()
        .find_map(|words| Some((words, shifted(words).or_else(|| clock(words))?)))?;
    let is_24_hour = hour.starts_with('0') || words::contains(words, "noon, midday, midnight");
    let hour: i32 = hour.parse().ok().filter(|hour| *hour <= 24)?;
    let at_night = words::contains(words, "night, tonight");
    let (hour, guessed) = match afternoon {
        _ if hour > 12 => (hour, false),
        Some(true) if at_night && (hour == 12 || hour < 5) => (hour % 12, false),
        Some(afternoon) => (hour % 12 + if afternoon { 12 } else { 0 }, false),
        None if is_24_hour => (hour, false),
        // An office's hours: "two" is in the afternoon and "nine" in the morning.
        None if hour < 7 => (hour + 12, hour == 6),
        None => (hour, hour <= 8),
    };
    let may_grow = afternoon.is_none() && !words::contains(words, "noon, midday, midnight");
    // With no minutes, such a word shows that they were misheard.
    let lacks_minutes = minutes == 0 && words::contains(words, "past, half, quarter");
    let is_bound = (0..words.len()).any(|at| is_hour(&words[at]) && bound::may_limit(&words[..at]));
    let found = found(hour * 60 + minutes, Completeness::Likely).may_grow_if(may_grow);
    Some(found.guessed_if(guessed || lacks_minutes || is_bound))
}

/// Hours and minutes on the 24-hour clock: 930 or 1430.
pub fn from_keys(digits: &str) -> Option<Parsed> {
    let value: i32 = digits
        .parse()
        .ok()
        .filter(|_| matches!(digits.len(), 3 | 4))?;
    let (hour, minutes) = (value / 100, value % 100);
    let may_grow = digits.len() == 3 && value < 236 && value % 10 < 6;
    (hour < 24 && minutes < 60)
        .then(|| found(hour * 60 + minutes, Completeness::Whole).may_grow_if(may_grow))
}

/// "2:30 PM". In another locale, text normalisation has the words for the value as it is.
pub fn in_words(value: &str, expect: &Expect) -> String {
    match (value.parse::<Time>(), expect.language.locale()) {
        (Ok(time), None) => time.strftime("%-I:%M %p").to_string(),
        _ => value.to_owned(),
    }
}

fn found(minutes: i32, completeness: Completeness) -> Parsed {
    let minutes = minutes.rem_euclid(DAY_MINUTES);
    Parsed::new(
        format!("{:02}:{:02}", minutes / 60, minutes % 60),
        completeness,
    )
}

/// The minutes in the "an hour and a half" that the words start with, and the words after it.
fn duration(words: &[Word]) -> Option<(i32, &[Word])> {
    const PARTS: [(&str, i32); 4] = [
        ("half an hour, a half hour, half hour", 30),
        ("a quarter of an hour, quarter of an hour", 15),
        ("an hour", 60),
        ("a couple of hours, a couple hours", 120),
    ];
    let part = |words: &[Word]| match words {
        [count, unit, ..] if count.is_figure() => {
            let each = unit.look_up([("hour hours", 60), ("minute minutes min mins", 1)])?;
            Some((i32::from(count.text.parse::<u8>().ok()?) * each, 2))
        }
        _ => PARTS
            .iter()
            .find_map(|(phrases, minutes)| Some((*minutes, words::starts_with(words, phrases)?))),
    };
    let (minutes, length) = part(words)?;
    let more = words::after_leading(&words[length..], "and");
    let half = words::starts_with(more, "a half").map(|length| (30, length));
    Some(match part(more).or(half) {
        Some((extra, length)) => (minutes + extra, &more[length..]),
        None => (minutes, &words[length..]),
    })
}

/// As [`clock`], for "half an hour before noon".
fn shifted(words: &[Word]) -> Option<(String, i32)> {
    let (shift, rest) = (0..words.len()).find_map(|at| duration(&words[at..]))?;
    let (link, rest) = rest
        .split_first()
        .filter(|(link, _)| link.is("before after past"))?;
    let (hour, minutes) = clock(rest)?;
    let shift = if link.is("before") { -shift } else { shift };
    Some((hour, minutes + shift))
}

/// The minutes in "in half an hour" or "two hours from now", if they are less than a day.
fn minutes_ahead(words: &[Word]) -> Option<i32> {
    (0..words.len()).find_map(|at| {
        let (minutes, rest) = duration(&words[at..])?;
        let is_ahead = bound::word_before(&words[..at]).is_some_and(|word| word.is("in"))
            || words::opens(rest, "from now");
        (is_ahead && minutes < DAY_MINUTES).then_some(minutes)
    })
}

fn is_afternoon(words: &[Word]) -> Option<bool> {
    (0..words.len()).rev().find_map(|at| {
        let before = at.checked_sub(1).map(|at| &words[at]);
        if before.is_some_and(|word| word.is("good i")) {
            None
        } else if words::opens(&words[at..], "pm, p m, afternoon, evening, night, tonight") {
            Some(true)
        } else {
            words::starts_with(&words[at..], "am, a m, morning").map(|_| false)
        }
    })
}

/// The hour as it was said and the minutes to add, from the figure that is most clearly a time.
fn clock(words: &[Word]) -> Option<(String, i32)> {
    let hour_at = |at: usize| match words.get(at)? {
        word if word.is("noon midday") => Some("12".to_owned()),
        word if word.is("midnight") => Some("0".to_owned()),
        word => (word.is_figure() && !spoken_numbers::is_ordinal(word)).then(|| word.text.clone()),
    };
    let from_hour = (0..words.len()).find_map(|at| {
        let minutes: i32 = match words[at].text.as_str() {
            "half" => 30,
            "quarter" => 15,
            figure => figure
                .parse()
                .ok()
                .filter(|minutes| (1..60).contains(minutes))?,
        };
        let link = at + 1 + usize::from(words.get(at + 1)?.is("minutes minute mins min"));
        match words.get(link)? {
            word if word.is("past after") => Some((hour_at(link + 1)?, minutes)),
            // "Two to three" is a range.
            word if word.is("to till til before of") && (minutes % 5 == 0 || link > at + 1) => {
                Some((hour_at(link + 1)?, -minutes))
            }
            _ => Some((hour_at(link).filter(|_| words[at].is("half"))?, 30)),
        }
    });
    let named = || words.index_of("noon midday midnight").and_then(hour_at);
    let written = || {
        let colon = (1..words.len()).find(|at| words[*at].gap == ":")?;
        hour_and_minutes(&[hour_at(colon - 1)?, hour_at(colon)?])
    };
    from_hour
        .or_else(written)
        .or_else(|| Some((named()?, 0)))
        .or_else(|| {
            let starts = (0..words.len())
                .filter(|at| hour_at(*at).is_some() && (*at == 0 || hour_at(at - 1).is_none()));
            let times = starts.filter_map(|at| {
                let parts: Vec<String> = (at..).map_while(hour_at).collect();
                let next = words.get(at + parts.len());
                if next
                    .is_some_and(|word| word.is("people guests adults of minutes hours days weeks"))
                {
                    return None;
                }
                let marked = next.is_some_and(|word| word.is("am pm a p oclock o"))
                    || parts.len() > 1
                    || (at > 0 && words[at - 1].is("at around about by"));
                Some((marked, hour_and_minutes(&parts)?))
            });
            times
                .min_by_key(|(marked, _)| !marked)
                .map(|(_, time)| time)
        })
}

fn hour_and_minutes(parts: &[String]) -> Option<(String, i32)> {
    let digits = match parts {
        [_, minutes] if minutes.len() == 1 => return None,
        _ => parts.concat(),
    };
    match digits.len() {
        1 | 2 => Some((digits, 0)),
        3 | 4 => {
            let (hour, minutes) = digits.split_at(digits.len() - 2);
            let minutes = minutes.parse().ok().filter(|minutes| *minutes < 60)?;
            Some((hour.to_owned(), minutes))
        }
        _ => None,
    }
}
