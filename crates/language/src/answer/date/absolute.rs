//! Absolute dates: "March 3rd, 1985", or all in figures.

use jiff::civil::Date;

use super::{month, month_first, resolve, weekday};
use crate::answer::{Parsed, spoken_numbers};
use crate::words::{self, Word};
use crate::{Completeness, Expect, Prefer};

/// Rates the date's completeness. A date of birth is unfinished until its year is said.
fn found(date: Date, has_year: bool, expect: &Expect) -> Parsed {
    let completeness = match has_year {
        // "Nineteen sixty" may yet be 1967.
        true if date.year() % 10 == 0 => Completeness::Unclear,
        true => Completeness::Likely,
        false if expect.prefer == Prefer::Past => Completeness::Open,
        false => Completeness::Unclear,
    };
    Parsed::new(date.to_string(), completeness)
}

/// The figures at the start of `words`, passing over "the" and "of".
fn leading_figures<'a>(words: impl Iterator<Item = &'a Word>) -> Vec<&'a Word> {
    let kept = words.filter(|word| !word.is("the of in day to"));
    kept.take_while(|word| word.is_figure()).collect()
}

/// Every way to split the figures' digits into `N` fields, each with its cost: the splits that were not
/// in the transcript. Cheapest first. The recogniser groups digits freely: "2 15 62" may come as "215-62".
fn segmentations<const N: usize>(figures: &[&Word]) -> Vec<(usize, [String; N])> {
    let digits: String = figures.iter().map(|figure| figure.text.as_str()).collect();
    let breaks: Vec<usize> = figures
        .iter()
        .scan(0, |end, figure| {
            *end += figure.text.len();
            Some(*end)
        })
        .collect();
    // An ordinal is a whole day, and a last figure such as 1996 is a whole year.
    let is_whole = |at: usize| {
        let text = &figures[at].text;
        let is_year = text.len() == 4 && (text.starts_with("19") || text.starts_with("20"));
        spoken_numbers::is_ordinal(figures[at]) || (is_year && at > 0 && at + 1 == figures.len())
    };
    let mut cuts = Vec::new();
    // Each field but the last has one or two digits.
    for widths in 0..1usize << (N - 1) {
        let ends: Vec<usize> = (0..N - 1)
            .scan(0, |end, field| {
                *end += 1 + (widths >> field & 1);
                Some(*end)
            })
            .collect();
        let is_kept = |at: usize| {
            let (start, end) = (breaks[at] - figures[at].text.len(), breaks[at]);
            let is_edge =
                |place: usize| place == 0 || place == digits.len() || ends.contains(&place);
            is_edge(start) && is_edge(end) && !ends.iter().any(|cut| (start + 1..end).contains(cut))
        };
        let mut wholes = (0..figures.len()).filter(|at| is_whole(*at));
        if ends.last().is_some_and(|end| *end > digits.len()) || !wholes.all(is_kept) {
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

/// The cheapest candidate. It is marked as a guess if another date costs no more.
fn best(candidates: impl Iterator<Item = (usize, Date, bool)>, expect: &Expect) -> Option<Parsed> {
    let mut candidates = candidates.collect::<Vec<_>>();
    candidates.sort_by_key(|(cost, _, has_year)| (*cost, !has_year));
    let (cost, date, has_year) = *candidates.first()?;
    let rivalled = candidates
        .iter()
        .any(|other| other.0 == cost && other.2 == has_year && other.1 != date);
    Some(found(date, has_year, expect).guessed_if(rivalled))
}

/// A date with its month's name.
pub fn named(words: &[Word], expect: &Expect) -> Option<Parsed> {
    words.iter().enumerate().find_map(|(at, word)| {
        let month = month(word)?;
        let mut before = leading_figures(words[..at].iter().rev());
        before.reverse();
        let after = leading_figures(words[at + 1..].iter());
        let figures = match before.as_slice() {
            [year] if year.text.len() == 4 => [after, before].concat(),
            _ => [before, after].concat(),
        };
        // "March 1985" names no day.
        if matches!(figures.as_slice(), [year] if year.text.len() == 4 && year.text.starts_with(['1', '2'])) {
            return None;
        }
        let years_on = [("next year", 1), ("this year", 0), ("last year", -1)]
            .into_iter()
            .find(|(phrase, _)| words::contains(words, phrase))
            .map(|(_, years)| (expect.today.year() + years).to_string());
        let dates = segmentations::<2>(&figures)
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
        let date: Date = found.value.parse().ok()?;
let clashes = said_weekday.is_some_and(|day| date.weekday() != day);
        // A second day may be a correction whose "sorry" was misheard.
        let days = words.iter().filter(|word| spoken_numbers::is_ordinal(word)).count();
        let is_day_left = days > figures.iter().filter(|word| spoken_numbers::is_ordinal(word)).count();
        Some(found.guessed_if(clashes || is_day_left))
    })
}

/// A date all in figures.
pub fn numeric(words: &[Word], expect: &Expect) -> Option<Parsed> {
    let counts = |word: &Word| word.is("days weeks months years");
    if words
        .iter()
        .any(|word| month(word).is_some() || counts(word))
    {
        return None;
    }
    let two = words::split("2");
    let mut figures = leading_figures(words.iter().skip_while(|word| !word.is_figure()));
    // No date starts with "to", but many start with "two".
    if matches!(words, [to, next, ..] if to.is("to too") && next.is_figure()) {
        figures.splice(..0, &two);
    }
    let figures = match figures.as_slice() {
        [year, month, day] if year.text.len() == 4 => {
            let (month, day) = (month.text.parse().ok()?, day.text.parse().ok()?);
            let date = resolve(month, day, &year.text, expect)?;
            return Some(found(date, true, expect));
        }
        [only] if only.text.len() < 3 => return None,
        _ => figures,
    };
    let dates =
        segmentations::<3>(&figures)
            .into_iter()
            .flat_map(|(cost, [first, second, year])| {
                let other = usize::from(month_first(expect));
                let usual = 1 - other;
                [(usual, &first, &second), (other, &second, &first)].map(|(unusual, month, day)| {
                    let date = resolve(month.parse().ok()?, day.parse().ok()?, &year, expect)?;
                    Some((2 * cost + 3 * unusual, date, !year.is_empty()))
                })
            });
    // "16 60" can be cut into a date of birth, but more likely a figure went unheard.
    let digits: usize = figures.iter().map(|figure| figure.text.len()).sum();
    let is_stretched = digits == 4 && figures.len() < 3 && expect.prefer == Prefer::Past;
    Some(best(dates.flatten(), expect)?.guessed_if(is_stretched))
}
