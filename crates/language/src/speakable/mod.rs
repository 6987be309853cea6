//! Text normalisation for speech synthesis: turns written text into spoken words, cut into pieces.
//!
//! The voice misreads figures and obeys some markup, so only words and clause marks get through.

mod abbreviations;
mod calendar;
mod cues;
mod date_names;
mod days;
mod lexicon;
mod markup;
mod money;
mod multilingual;
mod numbers;
mod phones;
mod quantities;
mod ranges;
mod rule;
mod scan;
mod shorthand;
#[cfg(test)]
mod tests;
mod times;

use super::Language;
pub(super) use date_names::{is_month, is_weekday};
pub use lexicon::Lexicon;
pub(super) use numbers::{groups, is_number_word};

/// The longest piece, in characters: about ten seconds of speech.
pub const MAX_PIECE_CHARS: usize = 160;

/// The longest utterance, in characters: about ten minutes of speech.
pub const MAX_UTTERANCE_CHARS: usize = 10_000;

/// The marks that end a piece.
pub const CLAUSE_MARKS: [char; 6] = ['.', '?', '!', ',', ';', ':'];

/// The words that are spoken for `text`, cut into pieces that are synthesised and cached one by one.
///
/// A piece ends at a clause mark, which it keeps. Cutting looks no further than the clause, so a
/// template's fixed clauses give the same pieces whatever the values in its other clauses.
pub fn pieces(text: &str, lexicon: &Lexicon) -> Vec<String> {
    pieces_in(Language::ENGLISH, text, lexicon)
}

/// As [`pieces`], for text in any language. Outside English, figures are left as figures.
pub fn pieces_in(language: Language, text: &str, lexicon: &Lexicon) -> Vec<String> {
    let text = markup::strip(text);
    let words = match language.is_english() {
        true => scan::words(&text, lexicon),
        false => multilingual::words(language, &text, lexicon),
    };
    let mut pieces = Vec::new();
    for mut clause in words.split_inclusive(|word| word.ends_with(CLAUSE_MARKS)) {
        while !clause.is_empty() {
            let (piece, rest) = clause.split_at(piece_length(clause));
            pieces.push(piece.join(" "));
            clause = rest;
        }
    }
    pieces
}

/// English text with its figures and abbreviations in words, and its own punctuation.
pub(super) fn written_out(text: &str) -> String {
    scan::written_out(&markup::strip(text))
}

/// Whether a speaker could draw breath before this word.
pub fn opens_phrase(word: &str) -> bool {
    listed(
        "about after and at because before but for from if in on or since so that to unless until \
         when where whether which while who with",
        word,
    )
}

/// Whether a full stop after this word may only mark an abbreviation, as in "Dr." and "p.m.".
pub fn is_abbreviation(word: &str) -> bool {
    let last = word.rsplit(|c: char| !c.is_alphabetic()).next();
    last.is_some_and(|last| last.chars().count() == 1 || abbreviations::is_known(last))
}

/// Whether `word` is in a list of words with spaces between them, whatever its case.
pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace()
        .any(|entry| entry.eq_ignore_ascii_case(word))
}

/// How many of a clause's words go in its next piece.
fn piece_length(clause: &[String]) -> usize {
    let mut chars = 0;
    let fitting = clause.iter().take_while(|word| {
        chars += word.chars().count() + 1;
        chars <= MAX_PIECE_CHARS + 1
    });
    let fit = fitting.count().max(1);
    if fit == clause.len() {
        return fit;
    }
    // Two or three words left over would sound like a sentence of their own.
    let latest = fit.min(clause.len().saturating_sub(4)).max(1);
    (latest.div_ceil(2)..=latest)
        .rfind(|&at| opens_phrase(&clause[at]))
        .unwrap_or(latest)
}

/// The entry for `word` in a table of `short=full`.
fn look_up(table: &str, word: &str) -> Option<String> {
    let mut entries = table.split(' ').filter_map(|entry| entry.split_once('='));
    let (_, full) = entries.find(|(short, _)| short.eq_ignore_ascii_case(word))?;
    Some(full.replace('_', " "))
}
