//! Parses words and codes that are spelled letter by letter, and spells them for reading back.

use super::{Parsed, digits, spoken_numbers};
use crate::Expect;
use crate::words::{self, Word};

/// For each letter: its name as a recogniser may write it, and its word in the ICAO alphabet.
const LETTERS: [&str; 26] = [
    "ay alpha alfa",
    "be bee bravo",
    "see sea cee charlie",
    "dee delta",
    "ee echo",
    "ef eff foxtrot",
    "gee golf",
    "aitch haitch hotel",
    "eye india",
    "jay juliet juliett",
    "kay kilo",
    "el ell lima",
    "em mike",
    "en november",
    "oh owe oscar",
    "pee pea papa",
    "cue queue quebec",
    "are ar romeo",
    "es ess sierra",
    "tea tee tango",
    "you uniform",
    "vee victor",
    "whiskey whisky",
    "ex xray",
    "why yankee",
    "zee zed zulu",
];
/// Sets of letters that callers say by mistake for one another.
const SLIPS: &str = "aeiouy bp dt mn fs sz ck gj";
const LEAD_INS: &str = "its, it is, thats, that is, spelled, spelt, you spell it, i spell it, okay, ok, yes, yeah, sure, so";

/// The letter or digits that `words` starts with, and the number of words that give them.
pub fn leading(words: &[Word]) -> Option<(String, usize)> {
    let first = words.first()?;
    if first.is("double") {
        let (letter, length) = single(&words[1..])?;
        let is_w = words[1].is("u you");
        return Some((if is_w { "w".into() } else { letter.repeat(2) }, length + 1));
    }
    single(words)
}

fn single(words: &[Word]) -> Option<(String, usize)> {
    let first = words.first()?;
    if first.is_figure() {
        return Some((first.text.clone(), 1));
    }
    if let Some(length) = words::starts_with(words, "x ray") {
        return Some(("x".to_owned(), length));
    }
    let named = || first.look_up(LETTERS.into_iter().zip('a'..));
    let letter = first.text.parse::<char>().ok().or_else(named)?;
    // In "B as in boy" the word is the better evidence: that is why it was said.
    let example = words::starts_with(&words[1..], "as in, as an, is in, like in, as, for, like")
        .and_then(|length| {
            Some((
                words.get(length + 1).filter(|word| word.text.len() > 1)?,
                length,
            ))
        });
    match example {
        Some((word, length)) => Some((word.text.chars().take(1).collect(), length + 2)),
        None => Some((letter.into(), 1)),
    }
}

/// Joins each run of spelled letters into one word, whose `raw` is empty.
pub fn join_letters(words: &[Word]) -> Vec<Word> {
    let mut out = Vec::new();
    let mut rest = words;
    while let Some(first) = rest.first() {
        let (text, taken) = run_of_letters(rest);
        // Two letters may be initials, unless they are written as a spelling is.
        if taken > 1 && (text.len() >= 3 || rest[1].gap == "-") {
            out.push(Word {
                text,
                raw: String::new(),
                gap: first.gap.clone(),
            });
            rest = &rest[taken..];
        } else {
            out.push(first.clone());
            rest = &rest[1..];
        }
    }
    out
}

/// The one spelled word that `words` starts with, and the number of words that give it.
fn run_of_letters(words: &[Word]) -> (String, usize) {
    let is_dashed = |at: usize| words.get(at).is_some_and(|word| word.gap == "-");
    let is_letter = |at: usize| words.get(at).is_some_and(|word| word.text.len() == 1);
    let (mut text, mut taken) = (String::new(), 0);
    while let Some(word) = words.get(taken).filter(|word| !word.is_figure()) {
        // "A-N-N L-E-E" is two words.
        if taken > 1 && is_dashed(taken - 1) && !is_dashed(taken) && is_dashed(taken + 1) {
            break;
        }
        // The recogniser runs some letters together: "ST-O-N-E".
        let is_lump = word.text.len() > 1
            && word.raw.chars().all(char::is_uppercase)
            && (taken > 0 || (is_letter(1) && (is_dashed(1) || is_letter(2))));
        let (letters, length) = match leading(&words[taken..]) {
            _ if is_lump => (word.text.clone(), 1),
            // A letter's name by itself, such as "Jay" or "Mike", is not taken to start a spelling.
            Some((_, 1)) if taken == 0 && !is_letter(0) => break,
            Some(letters) => letters,
            None => break,
        };
        text.push_str(&letters);
        taken += length;
    }
    (text, taken)
}

/// The letters and digits that the caller gave, in capitals, with any corrections applied.
pub(super) fn read(words: &[Word], expect: &Expect) -> Option<Parsed> {
    let mut value = String::new();
    let mut guessed = false;
    for attempt in words::attempts(words) {
        let Some((letters, doubtful)) = letters(words::after_leading(&attempt, LEAD_INS)) else {
            continue;
        };
        // A correction that does not start from the top replaces the last letter.
        let shared = letters
            .chars()
            .zip(value.chars())
            .filter(|(new, old)| new == old)
            .count();
        let is_again = value.len() <= 1
            || (letters.len() > 1 && letters.chars().next() == value.chars().next())
            || (letters.len() >= value.len() && 2 * shared >= value.len());
        // As many new letters may be another word, or the rest of this one after a slip.
        let mends = expect.length != Some(letters.len())
            && !words::contains(words, "start again, start over")
            && SLIPS.split(' ').any(|set| {
                value.ends_with(|c| set.contains(c)) && letters.starts_with(|c| set.contains(c))
            });
        let restarts = is_again || (letters.len() >= value.len() && !mends);
        if restarts {
            value.clear();
        } else {
            value.pop();
        }
        value.push_str(&letters);
        guessed = doubtful || !is_again;
    }
    Some(digits::sized(&value.to_uppercase(), expect)?.guessed_if(guessed))
}

/// The letters in one attempt, and whether they are doubtful: a word was skipped, or taken as letters.
fn letters(words: &[Word]) -> Option<(String, bool)> {
    let words = spoken_numbers::among_letters(words);
    let (mut spelled, mut others) = (String::new(), Vec::new());
    let mut rest = words.as_slice();
    while let Some(first) = rest.first() {
        let is_capitals = first.raw.chars().all(char::is_uppercase);
        let (letters, length) = match leading(rest) {
            _ if is_capitals && first.raw.len() > 1 => (first.text.clone(), 1),
            Some(letters) => letters,
            None => {
                others.extend(
                    (!first.is("and then capital dash space please thanks")).then_some(first),
                );
                (String::new(), 1)
            }
        };
        spelled.push_str(&letters);
        rest = &rest[length..];
    }
    match others.as_slice() {
        [word]
            if spelled.is_empty() && word.text.len() > 1 && !word.is("what pardon hello yes") =>
        {
            Some((word.text.clone(), true))
        }
        // The "I" and "you" of a sentence spell nothing.
        _ if spelled.len() <= others.len() => None,
        _ => Some((
            spelled.clone(),
            // The recogniser writes "and" for an N.
            others.iter().any(|word| word.text != spelled) || words::contains(&words, "and"),
        )),
    }
}

/// "S, M, I, T, H".
pub fn letter_by_letter(value: &str) -> String {
    value
        .chars()
        .map(|letter| letter.to_uppercase().to_string())
        .collect::<Vec<_>>()
        .join(", ")
}
