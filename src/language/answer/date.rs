//! Calendar dates, named outright or relative to today.

use jiff::civil::{Date, Weekday};
use jiff::{Span, ToSpan};

use super::words::{self, Word};
use super::{Found, figures, spelling};
use crate::language::{Ending, Expect, Prefer};

const MONTHS: [&str; 12] = [
    "january jan",
    "february feb",
    "march mar",
    "april apr",
    "may",
    "june jun",
    "july jul",
    "august aug",
    "september sep sept",
    "october oct",
    "november nov",
    "december dec",
];
const WEEKDAYS: [&str; 7] = [
    "monday mon",
    "tuesday tue tues",
    "wednesday wed",
    "thursday thu thur thurs",
    "friday fri",
    "saturday sat",
    "sunday sun",
];
/// A year of two digits is taken to be ahead only within this many years.
const YEARS_AHEAD: i16 = 15;

/// The number of the month that the word names.
pub fn month(word: &Word) -> Option<i8> {
    (1..)
        .zip(MONTHS)
        .find(|(_, names)| word.is(names))
        .map(|(number, _)| number)
}

pub fn weekday(word: &Word) -> Option<Weekday> {
    let (offset, _) = (0..).zip(WEEKDAYS).find(|(_, names)| word.is(names))?;
    Weekday::from_monday_zero_offset(offset).ok()
}

/// The date that the caller settled on.
pub fn read(words: &[Word], expect: &Expect) -> Option<Found> {
    let mut settled: Vec<Word> = Vec::new();
    let mut found = None;
    for attempt in words::attempts(&spelling::join_letters(words)) {
        let attempt = without_times(&figures::convert(&attempt));
        let attempt = amend(&settled, &attempt).unwrap_or(attempt);
        let parse = |words: &[Word]| {
            named(words, expect)
                .or_else(|| numeric(words, expect))
                .or_else(|| relative(words, expect))
        };
        // The recogniser is apt to write the last figure twice.
        let shortened = |less: usize| {
            parse(&attempt[..attempt.len().checked_sub(less).filter(|kept| *kept >= 3)?])
        };
        let salvaged = || {
            (1..=2)
                .find_map(shortened)
                .map(|found| found.guessed_if(true))
        };
        if let Some(date) = parse(&attempt).or_else(salvaged) {
            (settled, found) = (attempt, Some(date));
        }
    }
    found
}

/// Month and day in the site's order, then perhaps a year of two or four digits.
pub fn from_keys(digits: &str, expect: &Expect) -> Option<Found> {
    if !matches!(digits.len(), 4 | 6 | 8) {
        return None;
    }
    let (first, second, year) = (&digits[..2], &digits[2..4], &digits[4..]);
    let (month, day) = if month_first(expect) {
        (first, second)
    } else {
        (second, first)
    };
    let date = resolve(month.parse().ok()?, day.parse().ok()?, year, expect)?;
    Some(Found::new(date.to_string(), Ending::Unclear))
}

/// "Tuesday, March 3rd", with the year in place of the weekday when it is not this one.
pub fn in_words(value: &str, today: Date) -> String {
    let Ok(date) = value.parse::<Date>() else {
        return value.to_owned();
    };
    let suffix = match date.day() {
        1 | 21 | 31 => "st",
        2 | 22 => "nd",
        3 | 23 => "rd",
        _ => "th",
    };
    let day = format!("{} {}{suffix}", date.strftime("%B"), date.day());
    if date.year() == today.year() {
        format!("{}, {day}", date.strftime("%A"))
    } else {
        format!("{day}, {}", date.year())
    }
}

fn month_first(expect: &Expect) -> bool {
    match expect.language.code() {
        "en" => matches!(expect.calling_code, None | Some(1 | 81)),
        code => matches!(code, "hu" | "ja" | "ko" | "lt" | "zh"),
    }
}

/// "March 3rd, sorry, the 4th" keeps its month, and "..., sorry, 1985" its day too.
fn amend(settled: &[Word], correction: &[Word]) -> Option<Vec<Word>> {
    let [new] = words::after_leading(correction, "the, its, on, in") else {
        return None;
    };
    settled.iter().find_map(month)?;
    let same_part = |old: &Word| match new.is_figure() {
        true => old.is_figure() && (old.text.len() > 2) == (new.text.len() > 2),
        false => month(old).is_some() && month(new).is_some(),
    };
    let mut amended = settled.to_vec();
    *amended.iter_mut().find(|old| same_part(old))? = new.clone();
    Some(amended)
}

/// Drops the figures that tell a time of day or count something else.
fn without_times(words: &[Word]) -> Vec<Word> {
    let is_other = |at: usize| {
        let next = words.get(at + 1);
        words[at].is_figure()
            && !figures::is_ordinal(&words[at])
            && (words[at].gap == ":"
                || (at > 0 && words[at - 1].is("at"))
                || next.is_some_and(|next| {
                    next.gap == ":" || next.is("am pm a p oclock people guests adults nights")
                }))
    };
    (0..words.len())
        .filter(|at| !is_other(*at))
        .map(|at| words[at].clone())
        .collect()
}

fn resolve(month: i8, day: i8, year: &str, expect: &Expect) -> Option<Date> {
    let this_year = expect.today.year();
    let past = expect.prefer == Prefer::Past;
    match year.len() {
        // Eight years always hold a 29th of February.
        0 => (0..=8)
            .filter_map(|years| {
                Date::new(
                    if past {
                        this_year - years
                    } else {
                        this_year + years
                    },
                    month,
                    day,
                )
                .ok()
            })
            .find(|date| {
                if past {
                    *date <= expect.today
                } else {
                    *date >= expect.today
                }
            }),
        2 => {
            let latest = this_year + if past { 0 } else { YEARS_AHEAD };
            Date::new(
                latest - (latest - year.parse::<i16>().ok()?).rem_euclid(100),
                month,
                day,
            )
            .ok()
        }
        4 => Date::new(
            year.parse()
                .ok()
                .filter(|year| (1800..2200).contains(year))?,
            month,
            day,
        )
        .ok(),
        _ => None,
    }
}

/// A date of birth is not over until its year has come.
fn found(date: Date, has_year: bool, expect: &Expect) -> Found {
    let ending = match has_year {
        // "Nineteen sixty" may yet be 1967.
        true if date.year() % 10 == 0 => Ending::Unclear,
        true => Ending::Likely,
        false if expect.prefer == Prefer::Past => Ending::Open,
        false => Ending::Unclear,
    };
    Found::new(date.to_string(), ending)
}

/// The figures at the start of `words`, passing over "the" and "of".
fn leading_figures<'a>(words: impl Iterator<Item = &'a Word>) -> Vec<&'a str> {
    let kept = words.filter(|word| !word.is("the of in day to"));
    kept.take_while(|word| word.is_figure())
        .map(|word| word.text.as_str())
        .collect()
}

/// Every way to cut the figures' digits into `N` fields, those first that best keep to the figures
/// as they were heard. The recogniser groups digits as it pleases: "2 15 62" may come as "215-62".
fn cuts<const N: usize>(figures: &[&str]) -> Vec<(usize, [String; N])> {
    let digits = figures.concat();
    let breaks: Vec<usize> = figures
        .iter()
        .scan(0, |end, figure| {
            *end += figure.len();
            Some(*end)
        })
        .collect();
    let mut cuts = Vec::new();
    // Each field but the last has one or two digits.
    for widths in 0..1usize << (N - 1) {
        let ends: Vec<usize> = (0..N - 1)
            .scan(0, |end, field| {
                *end += 1 + (widths >> field & 1);
                Some(*end)
            })
            .collect();
        if ends.last().is_some_and(|end| *end > digits.len()) {
            continue;
        }
        let start = |field: usize| if field == 0 { 0 } else { ends[field - 1] };
        let fields = std::array::from_fn(|field| {
            digits[start(field)..ends.get(field).copied().unwrap_or(digits.len())].to_owned()
        });
        cuts.push((
            ends.iter().filter(|end| !breaks.contains(end)).count(),
            fields,
        ));
    }
    cuts.sort_by_key(|(cost, _)| *cost);
    cuts
}

/// The best of the candidates, which is a guess if another date costs no more.
fn best(candidates: impl Iterator<Item = (usize, Date, bool)>, expect: &Expect) -> Option<Found> {
    let mut candidates = candidates.collect::<Vec<_>>();
    candidates.sort_by_key(|(cost, _, has_year)| (*cost, !has_year));
    let (cost, date, has_year) = *candidates.first()?;
    let rivalled = candidates
        .iter()
        .any(|other| other.0 == cost && other.2 == has_year && other.1 != date);
    Some(found(date, has_year, expect).guessed_if(rivalled))
}

/// A date with its month's name.
fn named(words: &[Word], expect: &Expect) -> Option<Found> {
    words.iter().enumerate().find_map(|(at, word)| {
        let month = month(word)?;
        let mut before = leading_figures(words[..at].iter().rev());
        before.reverse();
        let after = leading_figures(words[at + 1..].iter());
        let figures = match before.as_slice() {
            [year] if year.len() == 4 => [after, before].concat(),
            _ => [before, after].concat(),
        };
        // "March 1985" names no day.
        if matches!(figures.as_slice(), [year] if year.len() == 4 && year.starts_with(['1', '2'])) {
            return None;
        }
        let years_on = [("next year", 1), ("this year", 0), ("last year", -1)]
            .into_iter()
            .find(|(phrase, _)| words::contains(words, phrase))
            .map(|(_, years)| (expect.today.year() + years).to_string());
        let dates = cuts::<2>(&figures)
            .into_iter()
            .filter_map(|(cost, [day, year])| {
                let year = years_on.clone().filter(|_| year.is_empty()).unwrap_or(year);
                Some((
                    cost,
                    resolve(month, day.parse().ok()?, &year, expect)?,
                    !year.is_empty(),
                ))
            });
        let found = best(dates, expect)?;
        let said_weekday = words.iter().find_map(weekday);
        let clashes = said_weekday.is_some_and(|day| {
            found
                .value
                .parse()
                .is_ok_and(|date: Date| date.weekday() != day)
        });
        Some(found.guessed_if(clashes))
    })
}

/// A date all in figures.
fn numeric(words: &[Word], expect: &Expect) -> Option<Found> {
    let counts = |word: &Word| word.is("days weeks months years");
    if words
        .iter()
        .any(|word| month(word).is_some() || counts(word))
    {
        return None;
    }
    let mut figures = leading_figures(words.iter().skip_while(|word| !word.is_figure()));
    // No date starts with "to", but many start with "two".
    if matches!(words, [to, next, ..] if to.is("to too") && next.is_figure()) {
        figures.insert(0, "2");
    }
    let figures = match figures.as_slice() {
        [year, month, day] if year.len() == 4 => {
            let date = resolve(month.parse().ok()?, day.parse().ok()?, year, expect)?;
            return Some(found(date, true, expect));
        }
        [only] if only.len() < 3 => return None,
        _ => figures,
    };
    let dates = cuts::<3>(&figures)
        .into_iter()
        .flat_map(|(cost, [first, second, year])| {
            let (usual, other) = if month_first(expect) { (0, 1) } else { (1, 0) };
            [(usual, &first, &second), (other, &second, &first)].map(|(unusual, month, day)| {
                let date = resolve(month.parse().ok()?, day.parse().ok()?, &year, expect)?;
                Some((2 * cost + 3 * unusual, date, !year.is_empty()))
            })
        });
    best(dates.flatten(), expect)
}

/// A date counted from today: "tomorrow", "next Tuesday", "in two weeks", "the 15th".
fn relative(words: &[Word], expect: &Expect) -> Option<Found> {
    const DAYS: [(&str, i32); 5] = [
        ("day after tomorrow", 2),
        ("day before yesterday", -2),
        ("tomorrow", 1),
        ("yesterday, last night", -1),
        (
            "today, tonight, this morning, this afternoon, this evening",
            0,
        ),
    ];
    let today = expect.today;
    let step = if expect.prefer == Prefer::Past { -1 } else { 1 };
    let said_weekday = words.iter().find_map(weekday);
    let mut guessed = false;
    let anchor = if let Some((_, days)) = DAYS
        .iter()
        .find(|(phrases, _)| words::contains(words, phrases))
    {
        today.checked_add(days.days()).ok()
    } else if let Some(day) = day_of_month(words) {
        let months = [("next month", 1), ("this month", 0), ("last month", -1)]
            .into_iter()
            .find(|(phrase, _)| words::contains(words, phrase));
        let in_month = |months: i32| {
            today
                .first_of_month()
                .checked_add(months.months())
                .ok()?
                .with()
                .day(day)
                .build()
                .ok()
        };
        let date = match months {
            Some((_, months)) => in_month(months),
            None => (0..3)
                .filter_map(|n| in_month(n * step))
                .find(|date| (*date >= today) == (step > 0) || *date == today),
        }?;
        guessed = said_weekday.is_some_and(|day| day != date.weekday());
        Some(date)
    } else if let Some(day) = said_weekday {
        let this_week =
            i32::from(day.to_monday_zero_offset() - today.weekday().to_monday_zero_offset());
        let in_week = |weeks: i32| today.checked_add((this_week + 7 * weeks).days()).ok();
        if words::contains(words, "after next") {
            in_week(2)
        } else if words::contains(words, "next") {
            // People disagree on "next Friday" while this week's is still to come.
            guessed = this_week > 0 && !words::contains(words, "week");
            in_week(1)
        } else if words::contains(words, "last week") {
            in_week(-1)
        } else if words::contains(words, "last, past, previous") {
            today.nth_weekday(-1, day).ok()
        } else if words::contains(words, "this week")
            || (this_week == 0 && words::contains(words, "this"))
        {
            in_week(0)
        } else {
            today.nth_weekday(step, day).ok()
        }
    } else {
        None
    };
    // "Friday, for two days" is Friday; "two days after Easter" is not counted from today.
    let offset = offset(words).filter(|_| anchor.is_none() || !words::contains(words, "for, and"));
    guessed |=
        offset.is_some() && anchor.is_none() && !words::contains(words, "in, now, ago, time");
    let date = match offset {
        Some(span) => anchor.unwrap_or(today).checked_add(span).ok()?,
        None => anchor?,
    };
    let is_bare_day = day_of_month(words).is_some() || (said_weekday.is_some() && words.len() == 1);
    Some(
        Found::new(
            date.to_string(),
            if is_bare_day {
                Ending::Unclear
            } else {
                Ending::Likely
            },
        )
        .guessed_if(guessed),
    )
}

/// The day in "the 15th", when nothing else is said of the date.
fn day_of_month(words: &[Word]) -> Option<i8> {
    let mut figures = words.iter().filter(|word| word.is_figure());
    let day = figures.next().filter(|word| figures::is_ordinal(word))?;
    let is_alone = figures.next().is_none() && !words.iter().any(|word| month(word).is_some());
    day.text.parse().ok().filter(|_| is_alone)
}

/// The distance in "in three days", "a week from Friday" or "two months ago".
fn offset(words: &[Word]) -> Option<Span> {
    let span = words.windows(2).find_map(|pair| {
        let count: i64 = if pair[0].is("a") {
            1
        } else {
            pair[0].text.parse().ok()?
        };
        match pair[1].text.trim_end_matches('s') {
            _ if figures::is_ordinal(&pair[0]) => None,
            "day" => Span::new().try_days(count).ok(),
            "week" => Span::new().try_weeks(count).ok(),
            "fortnight" => Span::new().try_weeks(count.checked_mul(2)?).ok(),
            "month" => Span::new().try_months(count).ok(),
            "year" => Span::new().try_years(count).ok(),
            _ => None,
        }
    })?;
    if words::contains(words, "ago, before, earlier") {
        Some(-span)
    } else {
        words::contains(
            words,
            "in, from, after, later, time, week on, week today, week tomorrow, fortnight today",
        )
        .then_some(span)
    }
}
