//! Keeps the days and times that a caller offers, and drops those that they rule out.

use super::{date, spoken_numbers};
use crate::words::{self, Word};

/// Phrases that rule out what follows them.
const EXCLUSIONS: &str = "except, excluding, neither, never on, dont want, do not want, other than, apart from, instead of, rather than, cant do, cant make, cant come, \
    cannot do, cannot make, cannot come, cant on, im busy, i am busy, im away, i am away, im not free, im not available";
/// After one of these, "but" is "except".
const ANY: &str = "any anything anytime every whenever";
const RESUMPTIONS: &str =
    "but, so, how about, what about, maybe, can, could, lets, only, until, till, make it";
/// One of these and then one of [`SUITS`] rule out what came before.
const NEGATIONS: &str = "doesnt, does not, dont, do not, wont, will not, wouldnt, would not, isnt, is not, is no, \
    arent, are not, not, no";
const SUITS: &str =
    "work, suit, do, good, great, possible, ideal, convenient, okay, ok, going to work, an option";
const COMPLAINTS: &str = "is out, is bad, is impossible, is too early, is too late, is too soon";
const APPROVALS: &str = "works fine good great better best please instead okay ok";
/// What may stand between a day or a time and what is said of it.
const BETWEEN: &str = "really just probably also morning afternoon evening night in the";

/// Removes what is ruled out, as in "any day but Friday" and "three doesn't work".
pub fn offered(words: &[Word]) -> Vec<Word> {
    let mut kept: Vec<Word> = Vec::new();
    let mut at = 0;
    while at < words.len() {
        let rest = &words[at..];
        let excepts = rest[0].is("but")
            && offers_any(&kept)
            && words::after_leading(&rest[1..], "on, at, the, this, next")
                .first()
                .is_some_and(is_time_word);
        if let Some(length) = words::starts_with(rest, EXCLUSIONS).or(excepts.then_some(1)) {
            at += length + scope(&rest[length..]);
        } else if let Some(length) = rejection(rest).filter(|_| ends_in_time_word(&kept)) {
            // A comma does not limit the rejection, since "Friday, March 3rd" has one.
            let bound = kept
                .iter()
                .rposition(|word| word.is(APPROVALS) || word.is("but because since as if"));
            kept.truncate(bound.map_or(0, |bound| bound + 1));
            at += length;
        } else {
            kept.push(rest[0].clone());
            at += 1;
        }
    }
    kept
}

/// Whether the words on either side of a value rule it out.
pub fn rules_out(before: &[Word], after: &[Word]) -> bool {
    let lead_ins = before
        .iter()
        .rev()
        .take_while(|word| word.is("the on at for"));
    let before = &before[..before.len() - lead_ins.count()];
    matches!(before, [rest @ .., last] if last.is("not nor never") || last.is("but") && offers_any(rest))
        || words::ends_with(before, EXCLUSIONS)
        || words::opens(after, "doesnt, wont, isnt, is no, does not")
        || rejection(after).is_some()
}

fn offers_any(before: &[Word]) -> bool {
    before.iter().rev().take(4).any(|word| word.is(ANY))
}

fn is_time_word(word: &Word) -> bool {
    spoken_numbers::is_number(word)
        || date::weekday(word).is_some()
        || date::month(word).is_some()
        || word.is("today tomorrow tonight noon midday midnight am pm m oclock clock st nd rd th week christmas \
            mondays tuesdays wednesdays thursdays fridays saturdays sundays tomorrows todays")
}

/// "Tomorrow, my heater doesn't work" rules nothing out.
fn ends_in_time_word(words: &[Word]) -> bool {
    let subject = words
        .iter()
        .rev()
        .find(|word| !word.is(BETWEEN) || word.starts_clause());
    subject.is_some_and(|word| is_time_word(word) || word.is("that"))
}

fn rejection(words: &[Word]) -> Option<usize> {
    words::starts_with(words, COMPLAINTS).or_else(|| {
        let length = words::starts_with(words, NEGATIONS)?;
        let rest = words::after_leading(&words[length..], "really, be, so, very");
        // "No, okay" rejects nothing, and "don't do mornings" does not reject the day.
        let suits = words::starts_with(rest, SUITS)
            .filter(|_| {
                !words[length].starts_clause() && (!words[0].is("no") || rest[0].is("good"))
            })
            .filter(|_| !rest[0].is("do") || words[0].is("wont will"))?;
        Some(words.len() - rest.len() + suits)
    })
}

/// How many words an exclusion covers. A list of days runs on over its commas.
fn scope(words: &[Word]) -> usize {
    let is_approved = |at: usize| {
        let clause = words[at + 1..]
            .iter()
            .take_while(|word| !word.starts_clause());
        clause.take(6).any(|word| word.is(APPROVALS))
    };
    let ends = |at: &usize| {
        let word = &words[*at];
        let goes_on = is_time_word(word) || word.is("the or and at");
        words::opens(&words[*at..], RESUMPTIONS)
            || (word.starts_clause() && word.gap.contains(' ') && (!goes_on || is_approved(*at)))
    };
    (0..words.len()).find(ends).unwrap_or(words.len())
}
