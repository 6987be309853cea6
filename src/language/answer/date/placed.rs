//! Weekdays that are placed by a month or another date, and dates that are only a bound.

use jiff::ToSpan;
use jiff::civil::Date;

use super::{month, weekday};
use crate::language::answer::figures;
use crate::language::answer::words::{self, Word};
use crate::language::{Expect, Prefer};

/// The day in "the last Friday in March". `None` if the words have no such form, and `Some(None)` if
/// there is no such day.
pub fn in_month(words: &[Word], expect: &Expect) -> Option<Option<Date>> {
    (0..words.len()).find_map(|at| {
        let [place, day, link, rest @ ..] = &words[at..] else {
            return None;
        };
        let day = weekday(day).filter(|_| !day.starts_clause() && link.is("in of"))?;
        let nth: i8 = match place.is("last final") {
            true => -1,
            false => place
                .text
                .parse()
                .ok()
                .filter(|nth| figures::is_ordinal(place) && (1..=5).contains(nth))?,
        };
        let today = expect.today;
        let step = if expect.prefer == Prefer::Past { -1 } else { 1 };
        let after = |months: i32| {
            let first = today.first_of_month().checked_add(months.months()).ok()?;
            first.nth_weekday_of_month(nth, day).ok()
        };
        let nearest = |months: i32, period: i32| {
            let is_due = |date: &Date| *date == today || (*date > today) == (step > 0);
            match after(months)? {
                date if is_due(&date) => Some(date),
                _ => after(months + step * period),
            }
        };
        let opens = |phrases| words::starts_with(rest, phrases).is_some();
        if let Some(month) = words::after_leading(rest, "next, this")
            .first()
            .and_then(month)
        {
            let months = i32::from(month - today.month());
            let year = rest
                .iter()
                .filter(|word| word.text.len() == 4)
                .find_map(|word| word.text.parse::<i16>().ok());
            let years = year.map(|year| i32::from(year) - i32::from(today.year()));
            return Some(
                match years.or(words::contains(rest, "next year").then_some(1)) {
                    Some(years) => after(months + 12 * years),
                    None => nearest(months, 12),
                },
            );
        }
        if opens("the month, every month, each month") {
            return Some(nearest(0, 1));
        }
        let months = [("next month", 1), ("this month", 0), ("last month", -1)];
        months
            .into_iter()
            .find(|(phrase, _)| opens(phrase))
            .map(|(_, months)| after(months))
    })
}

/// Where a "before" or an "after" leads to a date. In "Friday after 3" it leads to a time.
pub fn bound(words: &[Word]) -> Option<usize> {
    (0..words.len())
        .filter(|at| words[*at].is("before after"))
        .find(|at| {
            let rest = words::after_leading(&words[at + 1..], "the, this, next");
            let Some(first) = rest.first().filter(|_| !words[at + 1].starts_clause()) else {
                return false;
            };
            let follows = |list| words[..*at].last().is_some_and(|word| word.is(list));
            let is_date = figures::is_ordinal(first)
                || weekday(first).is_some()
                || month(first).is_some()
                || (first.is_figure() && rest.get(1).and_then(month).is_some())
                || first.is("today easter thanksgiving")
                || (first.is("tomorrow yesterday") && !follows("day"));
            // "On or after the 15th" allows the day itself.
            is_date && !follows("or")
        })
}
