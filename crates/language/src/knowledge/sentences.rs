//! Sentence splitting, and detection of a sentence that depends on the one before.

use crate::speakable::is_abbreviation;
use crate::words;

/// Openings that make no sense, or change the sense, without what came before.
const BACK_REFERENCES: &str = "however, but, otherwise, except, unless, although, though, yet, instead, \
    this, that, these, those, it, its, they, their, he, she, his, her, such, both, either, then, \
    after that, if so, if not, note, please note, provided, subject to, in that case, excludes, excluding, conditions, terms";
/// Words that limit a statement, wherever they come in the sentence after it.
const LIMITS: &str = "however, except, exception, exceptions, unless, only, otherwise, excluded, excludes, \
    apply, applies, not, no, never, cannot, cant, dont, doesnt, isnt, arent, wont, must, required, requires, \
    subject to, extra, additional, surcharge, closed, if, limited, this, these, it, they, them";

/// The text on one line, with single spaces.
pub fn single_line(text: &str) -> String {
    let parts = text.split(|c: char| c.is_whitespace() || c.is_control());
    parts
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The text with a full stop, if it has no closing mark.
pub fn with_full_stop(text: &str) -> String {
    let text = text.trim_end_matches([',', ';', ' ']);
    match text
        .trim_end_matches(['"', '”', ')'])
        .ends_with(['.', '?', '!', ':'])
    {
        true => text.to_owned(),
        false => format!("{text}."),
    }
}

/// Splits the output of [`single_line`] into sentences. The stop in "Dr. Lee" or "9 a.m. Monday" ends none.
pub fn split(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let (mut start, mut word_start) = (0, 0);
    for (at, _) in text.match_indices(' ') {
        let word = text[word_start..at].trim_end_matches(['"', '”', ')']);
        let stops = word
            .strip_suffix('.')
            .is_some_and(|word| !is_abbreviation(word));
        let is_label = word.eq_ignore_ascii_case("no.")
            && word_start > start
            && text[at + 1..].starts_with(char::is_numeric);
        word_start = at + 1;
        if stops && !is_label || word.ends_with(['?', '!']) {
            sentences.push(&text[start..at]);
            start = word_start;
        }
    }
    sentences.extend(Some(&text[start..]).filter(|last| !last.is_empty()));
    sentences
}

/// Whether a sentence opens by referring to the one before.
pub fn refers_back(sentence: &str) -> bool {
    sentence.starts_with(['(', '*']) || words::opens(&words::split(sentence), BACK_REFERENCES)
}

/// Whether the sentence before this one might mislead without it.
pub fn qualifies(sentence: &str) -> bool {
    refers_back(sentence) || words::contains(&words::split(sentence), LIMITS)
}
