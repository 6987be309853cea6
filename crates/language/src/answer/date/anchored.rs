//! Dates anchored to a month or another date ("the last Friday in March"), and date limits and ranges.

use jiff::civil::Date;

use super::{month, weekday};
use crate::Expect;
use crate::answer::bound::{self, LEAD_INS, THROUGH};
use crate::answer::spoken_numbers;
use crate::words::{self, Word};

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
                .filter(|nth| spoken_numbers::is_ordinal(place) && (1..=5).contains(nth))?,
        };
        let today = expect.today;
        let step = expect.prefer.step();
        let after = |months| {
            expect
                .month_start(months)?
                .nth_weekday_of_month(nth, day)
                .ok()
        };
        let nearest = |months: i32, period: i32| match after(months)? {
            date if expect.is_preferred(date) => Some(date),
            _ => after(months + step * period),
        };
        let opens = |phrases| words::opens(rest, phrases);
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

/// Whether the words start with a day, and not with a time or a count.
fn starts_date(words: &[Word]) -> bool {
    let Some((first, rest)) = words.split_first() else {
        return false;
    };
    let goes_on = |next: &Word| month(next).is_some() || next.gap == "/";
    spoken_numbers::is_ordinal(first)
        || weekday(first).is_some()
        || month(first).is_some()
        || first.is("today tomorrow yesterday easter thanksgiving")
        || (first.is_figure() && rest.first().is_some_and(goes_on))
}

/// The index of a "before" or "after" that a date follows. In "Friday after 3" a time follows.
pub fn bound(words: &[Word]) -> Option<usize> {
    (0..words.len())
        .filter(|at| words[*at].is("before after"))
        .find(|at| {
            let (before, after) = (&words[..*at], &words[at + 1..]);
            let rest = words::after_leading(after, "the, this, next");
            let names_day = words::opens(rest, "tomorrow, yesterday")
                && words::ends_with(before, "day")
                && !words::ends_with(before, "any day, some day");
            starts_date(rest) && !after[0].starts_clause() && !names_day
        })
}

/// Whether the words give a range, or a limit that [`bound`] does not: "Monday to Friday", "the 15th or later".
pub fn is_range_or_limit(words: &[Word]) -> bool {
    let ends_date = |words: &[Word]| match words {
        [.., name, day] if month(name).is_some() && day.is_figure() => true,
        [.., last] => starts_date(std::slice::from_ref(last)) || last.gap == "/",
        [] => false,
    };
    (1..words.len()).any(|at| {
        let (before, rest) = words.split_at(at);
        let (last, word) = (&before[at - 1], &rest[0]);
        let lead_ins = rest[1..].iter().take_while(|word| word.is(LEAD_INS));
        let end = &rest[1 + lead_ins.count()..];
        // "March 3 to 5", where a year would have more figures.
        let is_day =
            |end: &Word| end.is_figure() && end.text.parse().is_ok_and(|day: u8| day <= 31);
        let is_linked = word.is(THROUGH) && matches!(end, [end] if is_day(end))
            || (word.is(THROUGH) || word.is("and")) && starts_date(end);
        let is_dashed = word.gap.contains(['-', '–'])
            && (spoken_numbers::is_ordinal(word) && last.is_figure()
                || weekday(word).and(weekday(last)).is_some());
        let is_compared = !words::contains(before, "before, after")
            && starts_date(rest)
            && bound::of_date_or_time(before, &[]).is_some();
        is_compared
            || is_dashed
            || (last.is("between") && starts_date(words::after_leading(rest, "the, now and")))
            || ends_date(before) && (is_linked || bound::of_date_or_time(&[], rest).is_some())
    })
}

/// Whether a "by" or an "until" comes before the date.
pub fn may_limit(words: &[Word]) -> bool {
    let first = (0..words.len()).find(|at| starts_date(&words[*at..]));
    // "A week from Friday" is exact.
    first.is_some_and(|at| bound::may_limit(&words[..at]) && !words::contains(words, "from"))
}
