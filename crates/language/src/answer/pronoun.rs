//! Detects "one" and "second" that are not numbers: "the new one", "one moment", "just a second".

use super::spoken_numbers;
use crate::words::{self, Word};

const DETERMINERS: &str = "the my our your his her their a this that";
const ADJECTIVES: &str =
    "new old other same right wrong correct last next current usual mobile work home";
/// Words that follow "one" as a pronoun. As a number it is followed by more digits, or what it counts.
const AFTER: &str = "is was would will works please that i im ive you we do did should yet anymore any right at on for with else";

/// Replaces each such word with "it".
pub fn resolved(words: &[Word]) -> Vec<Word> {
    let mut out = words.to_vec();
    for at in 0..words.len() {
        let length = match asks_for_time(words, at) {
            true => 2,
            false => usize::from(is_pronoun(words, at)),
        };
        for word in &mut out[at..at + length] {
            (word.text, word.raw) = ("it".to_owned(), "it".to_owned());
        }
    }
    out
}

fn asks_for_time(words: &[Word], at: usize) -> bool {
    let [count, unit, rest @ ..] = &words[at..] else {
        return false;
    };
    let before = words[..at].last().filter(|_| !count.starts_clause());
    let is_plea = words::opens(rest, "please") || before.is_some_and(|word| word.is("wait on me"));
    count.is("one a")
        && !unit.starts_clause()
        && !before.is_some_and(spoken_numbers::is_number)
        && (unit.is("moment second sec") || (unit.is("minute") && is_plea))
}

fn is_pronoun(words: &[Word], at: usize) -> bool {
    if !words[at].is("one") || words[at].starts_clause() {
        return false;
    }
    let back = |steps: usize| at.checked_sub(steps).map(|at| &words[at]);
    let follows = |steps: usize, list: &str| back(steps).is_some_and(|word| word.is(list));
    let next = words.get(at + 1);
    let stands_alone = next.is_none_or(|next| {
        next.is(AFTER) || (next.starts_clause() && !spoken_numbers::is_number(next))
    });
    if follows(1, ADJECTIVES) && follows(2, DETERMINERS) {
        // The recogniser would have written the first digit of a number as it did the rest.
        return stands_alone || next.is_some_and(|next| next.is_figure() || next.starts_clause());
    }
    if follows(1, "the") {
        // "Just the one" is a count.
        return next.is_some_and(|next| next.is("i im ive you that on with"));
    }
    // "Make that one" and "two no one" are corrections.
    let corrects = follows(2, "make") || back(2).is_some_and(spoken_numbers::is_number);
    let is_lacked = follows(1, "have got had need want")
        && (2..=3).any(|steps| follows(steps, "dont havent didnt doesnt never not"));
    stands_alone && (is_lacked || (follows(1, "no which this that any every") && !corrects))
}
