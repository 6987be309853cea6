//! Relative dates: "tomorrow", "next Tuesday", "a week from Friday".

use jiff::{Span, ToSpan};

use super::{month, weekday};
use crate::answer::{Parsed, bound, spoken_numbers};
use crate::words::{self, Word};
use crate::{Completeness, Expect};

/// A date counted from today: "tomorrow", "next Tuesday", "the 15th".
pub fn day(words: &[Word], expect: &Expect) -> Option<Parsed> {
    const DAYS: [(&str, i32); 5] = [
        ("day after tomorrow", 2),
        ("day before yesterday", -2),
        ("tomorrow, tomorrows", 1),
        ("yesterday, yesterdays, last night", -1),
        (
            "today, todays, tonight, tonights, this morning, this afternoon, this evening",
            0,
        ),
    ];
    let today = expect.today;
    let step = expect.prefer.step();
    let said_weekday = words.iter().find_map(weekday);
    let mut guessed = false;
    let date = if let Some((_, days)) = DAYS
        .iter()
        .find(|(phrases, _)| words::contains(words, phrases))
    {
        today.checked_add(days.days()).ok()
    } else if let Some(day) = day_of_month(words) {
        let months = [("next month", 1), ("this month", 0), ("last month", -1)]
            .into_iter()
            .find(|(phrase, _)| words::contains(words, phrase));
        let in_month = |months| expect.month_start(months)?.with().day(day).build().ok();
        let date = match months {
            Some((_, months)) => in_month(months),
            None => (0..3)
                .filter_map(|n| in_month(n * step))
                .find(|date| expect.is_preferred(*date)),
        }?;
        guessed = said_weekday.is_some_and(|day| day != date.weekday());
        Some(date)
    } else if let Some(day) = said_weekday {
        let this_week =
            i32::from(day.to_monday_zero_offset() - today.weekday().to_monday_zero_offset());
        let in_week = |weeks: i32| today.checked_add((this_week + 7 * weeks).days()).ok();
        if words::contains(words, "after next") {
            in_week(2)
        } else if words::contains(words, "next, following") {
            // People disagree on "next Friday" while this week's is still to come.
            guessed = this_week > 0 && !words::contains(words, "week");
            in_week(1)
        } else if words::contains(words, "last week") {
            in_week(-1)
        } else if words::contains(words, "last, this past, previous") {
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
    }?;
    let is_bare_day = day_of_month(words).is_some() || (said_weekday.is_some() && words.len() == 1);
    let found = Parsed::new(date.to_string(), Completeness::Likely);
    Some(found.may_grow_if(is_bare_day).guessed_if(guessed))
}

/// The day in "the 15th" or "Friday 15", when nothing else is said of the date.
fn day_of_month(words: &[Word]) -> Option<i8> {
    let at = words.iter().position(Word::is_figure)?;
    let ends_weekday = at > 0 && at + 1 == words.len() && weekday(&words[at - 1]).is_some();
    // "Friday 2" may as well be a time.
    let day: i8 = words[at].text.parse().ok()?;
    let is_day = spoken_numbers::is_ordinal(&words[at]) || (ends_weekday && day > 12);
    let is_alone = !words[at + 1..].iter().any(Word::is_figure)
        && !words.iter().any(|word| month(word).is_some());
    (is_day && is_alone).then_some(day)
}

/// A distance from some date.
pub struct Offset {
    pub span: Span,
    /// The other words, which may name that date.
    pub rest: Vec<Word>,
    pub may_be_from_today: bool,
}

/// The distance in "in three days", "a week from Friday" or "two months ago". "For two days" is none.
pub fn offset(words: &[Word], expect: &Expect) -> Option<Offset> {
    (0..words.len()).find_map(|at| {
        let (mut span, mut after) = span(&words[at..])?;
        while let Some((more, rest)) = self::span(words::after_leading(after, "and")) {
            let days = span.get_days() + more.get_days();
            let months = span.get_months() + more.get_months();
            span = span.try_days(days).ok()?.try_months(months).ok()?;
            after = rest;
        }
        let next_is = |phrases| words::opens(after, phrases);
        let lead = bound::word_before(&words[..at]);
        // Other languages put their "ago" first, and German's is "before".
        let leads_back =
            !expect.language.is_english() && lead.is_some_and(|word| word.is("ago before"));
        let is_back = leads_back || next_is("ago, back, before, earlier");
        let may_be_from_today = leads_back
            || lead.is_some_and(|word| word.is("in after"))
            || next_is("ago, back, from now, later, time, hence, away");
        let is_linked = next_is("from, after, on, today, tomorrow");
        let is_length = lead.is_some_and(|word| word.is("for stay staying"))
            && !next_is("from now, from today, from tomorrow");
        ((may_be_from_today || is_back || is_linked) && !is_length).then(|| Offset {
            span: if is_back { -span } else { span },
            rest: [&words[..at], after].concat(),
            may_be_from_today,
        })
    })
}

/// The "three days" that the words start with, in days or months, and the words after it.
fn span(words: &[Word]) -> Option<(Span, &[Word])> {
    if words::opens(words, "the day before, the day after, the night before") {
        return Some((1.day(), &words[2..]));
    }
    let (count, rest) = match words::starts_with(words, "a couple of, a couple") {
        Some(length) => (2, &words[length..]),
        None => match words.split_first()? {
            (one, rest) if one.is("a") => (1, rest),
            (figure, _) if spoken_numbers::is_ordinal(figure) => return None,
            (figure, rest) => (i64::from(figure.text.parse::<u16>().ok()?), rest),
        },
    };
    let (unit, rest) = words::after_leading(rest, "more").split_first()?;
    let span = match unit.text.trim_end_matches('s') {
        "day" => Span::new().try_days(count),
        "week" => Span::new().try_days(7 * count),
        "fortnight" => Span::new().try_days(14 * count),
        "month" => Span::new().try_months(count),
        "year" => Span::new().try_months(12 * count),
        _ => return None,
    };
    Some((span.ok()?, rest))
}
