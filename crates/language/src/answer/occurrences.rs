//! Finds where a value, such as a secret, occurs in a transcript, in figures or in words.

use std::ops::Range;

use super::{digits, spoken_numbers};
use crate::words::{self, Word};

/// A shorter number turns up inside others by chance.
const DISTINCT_DIGITS: usize = 6;
const REVEALING_DIGITS: usize = 4;
const MAX_WORDS: usize = 48;

/// The byte ranges of `text` that say `value`: in figures or in words, whole or in groups.
pub fn find_occurrences(text: &str, value: &str) -> Vec<Range<usize>> {
    let (all, wanted) = (words::split(text), spelling(&words::split(value)));
    let is_number = wanted.bytes().all(|byte| byte.is_ascii_digit());
    let fits =
        |word: &Word| spoken_numbers::is_number(word) || !is_number && wanted.contains(&word.text);
    // A number begins and ends with its run of figures, or at a pause in it.
    let parts_at = |at: usize| match (at.checked_sub(1).map(|at| &all[at]), all.get(at)) {
        (Some(before), Some(word)) => {
            !spoken_numbers::is_number(before)
                || !spoken_numbers::is_number(word)
                || word.starts_clause()
                || word.gap.contains('\n')
        }
        _ => true,
    };
    let says = |stretch: &[Word]| match &digits::runs(stretch)[..] {
        _ if !is_number => spelling(stretch) == wanted,
        [run] => reveals(&run.concat(), &wanted),
        _ => false,
    };
    let ends = Vec::from_iter(all.iter().scan(0, |end, word| {
        *end += word.gap.len() + word.raw.len();
        Some(*end)
    }));
    let (mut found, mut start) = (Vec::new(), 0);
    while start < all.len() {
        // One word that does not fit may be "dash", or a digit that was misheard.
        let reach = (start..all.len().min(start + MAX_WORDS))
            .take_while(|at| fits(&all[*at]) || *at > start && fits(&all[at - 1]));
        let last = reach
            .take_while(|_| parts_at(start))
            .filter(|at| fits(&all[*at]) && parts_at(at + 1))
            .filter(|at| says(&all[start..=*at]))
            .last();
        found.extend(last.map(|last| ends[start] - all[start].raw.len()..ends[last]));
        start = last.unwrap_or(start) + 1;
    }
    found
}

/// The digits of an answer that holds one number and no other.
pub fn lone_number(text: &str) -> Option<String> {
    match &digits::runs(&words::split(text))[..] {
        [run] => Some(run.concat()),
        _ => None,
    }
}

/// How many words of an answer are not part of the value that was parsed from it.
pub fn words_beside(text: &str, value: &str) -> usize {
    let value = words::split(value);
    let is_beside = |word: &&Word| {
        word.text.len() > 1
            && !word.is(words::FILLERS)
            && !spoken_numbers::is_number(word)
            && value.iter().all(|own| own.text != word.text)
    };
    words::split(text).iter().filter(is_beside).count()
}

fn spelling(words: &[Word]) -> String {
    words::texts(&spoken_numbers::convert(words)).concat()
}

fn reveals(said: &str, number: &str) -> bool {
    let is_repeated = said.split(number).all(str::is_empty);
    let is_most =
        said.len() >= REVEALING_DIGITS.max(number.len().div_ceil(2) + 1) && number.contains(said);
    is_repeated || is_most || number.len() >= DISTINCT_DIGITS && said.contains(number)
}
