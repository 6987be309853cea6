//! Tokenisation: splits text into words, matches word lists against them, and finds self-corrections.

use regex::Regex;

/// Filled pauses. Like every list of single words here, it is separated by spaces.
pub const FILLERS: &str = "um umm uh uhh uhm er erm ah eh hmm hm mm mmm";

/// A run of letters or of digits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// Folded, and without apostrophes.
    pub text: String,
    /// As it was written.
    pub raw: String,
    /// The spaces and punctuation before it.
    pub gap: String,
}

impl Word {
    /// Whether this is one of the space-separated words of `list`.
    pub fn is(&self, list: &str) -> bool {
        list.split_ascii_whitespace().any(|word| word == self.text)
    }

    /// The value beside the first list in `table` that holds this word.
    pub fn look_up<'a, T>(&self, table: impl IntoIterator<Item = (&'a str, T)>) -> Option<T> {
        let found = table.into_iter().find(|(list, _)| self.is(list));
        found.map(|(_, value)| value)
    }

    /// Whether the same word is among `words`.
    pub fn is_among(&self, words: &[Word]) -> bool {
        words.iter().any(|other| other.text == self.text)
    }

    pub fn is_capitalised(&self) -> bool {
        self.raw.starts_with(char::is_uppercase)
    }

    pub fn is_figure(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Whether punctuation separates it from the word before.
    pub fn starts_clause(&self) -> bool {
        self.gap.contains([',', '.', ';', '!', '?', '—'])
    }
}

/// Tests on a run of words. Each `list` is of single words, with spaces between them.
pub trait Words {
    /// Whether the word at `at` exists and is in `list`.
    fn is_at(&self, at: usize, list: &str) -> bool;

    fn word_count(&self) -> usize;

    /// The index of the first word that is in `list`.
    fn index_of(&self, list: &str) -> Option<usize> {
        (0..self.word_count()).find(|at| self.is_at(*at, list))
    }

    fn has(&self, list: &str) -> bool {
        self.index_of(list).is_some()
    }

    fn has_only(&self, list: &str) -> bool {
        (0..self.word_count()).all(|at| self.is_at(at, list))
    }

    fn ends_in(&self, list: &str) -> bool {
        self.is_at(self.word_count().wrapping_sub(1), list)
    }
}

impl Words for [Word] {
    fn is_at(&self, at: usize, list: &str) -> bool {
        self.get(at).is_some_and(|word| word.is(list))
    }

    fn word_count(&self) -> usize {
        self.len()
    }
}

/// A letter, or an accent that combines with one.
pub fn is_letter(c: char) -> bool {
    c.is_alphabetic() || ('\u{300}'..='\u{36f}').contains(&c)
}

/// Splits text at everything but letters, digits and the apostrophes inside words.
pub fn split(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut gap = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let open = words.last_mut().filter(|_| gap.is_empty());
        let inner_apostrophe =
            matches!(c, '\'' | '’') && chars.peek().is_some_and(|c| is_letter(*c));
        match open {
            Some(word) if word.raw.starts_with(is_letter) && (is_letter(c) || inner_apostrophe) => {
                word.raw.push(c)
            }
            Some(word) if !word.raw.starts_with(is_letter) && c.is_ascii_digit() => {
                word.raw.push(c)
            }
            _ if is_letter(c) || c.is_ascii_digit() => {
                words.push(Word {
                    text: String::new(),
                    raw: c.into(),
                    gap: std::mem::take(&mut gap),
                });
            }
            _ => gap.push(c),
        }
    }
    for word in &mut words {
        word.text = fold(&word.raw).replace('\'', "");
    }
    words
}

/// The number of words in the longest of the comma-separated `phrases` that `words` starts with.
pub fn starts_with(words: &[Word], phrases: &str) -> Option<usize> {
    let length = |phrase: &str| {
        let mut rest = words.iter();
        let matches = phrase
            .split_ascii_whitespace()
            .all(|part| rest.next().is_some_and(|w| w.text == part));
        matches.then_some(words.len() - rest.len())
    };
    phrases
        .split(',')
        .filter_map(length)
        .filter(|length| *length > 0)
        .max()
}

/// Whether the words start with one of the comma-separated `phrases`.
pub fn opens(words: &[Word], phrases: &str) -> bool {
    starts_with(words, phrases).is_some()
}

/// The index just after the first occurrence of any of the comma-separated `phrases`.
pub fn end_of(words: &[Word], phrases: &str) -> Option<usize> {
    (0..words.len()).find_map(|at| Some(at + starts_with(&words[at..], phrases)?))
}

/// Whether any of the comma-separated `phrases` occurs.
pub fn contains(words: &[Word], phrases: &str) -> bool {
    end_of(words, phrases).is_some()
}

/// Whether the words end with one of the comma-separated `phrases`.
pub fn ends_with(words: &[Word], phrases: &str) -> bool {
    (0..words.len()).any(|at| starts_with(&words[at..], phrases) == Some(words.len() - at))
}

/// What is left after any number of the comma-separated `phrases` and fillers at the start.
pub fn after_leading<'a>(mut words: &'a [Word], phrases: &str) -> &'a [Word] {
    while let Some(first) = words.first() {
        let Some(length) = starts_with(words, phrases).or(first.is(FILLERS).then_some(1)) else {
            break;
        };
        words = &words[length..];
    }
    words
}

/// Joins the words as they were written, with the punctuation between them.
pub fn written(words: &[Word]) -> String {
    let gaps = std::iter::once("").chain(words.iter().skip(1).map(|word| word.gap.as_str()));
    gaps.zip(words)
        .flat_map(|(gap, word)| [gap, &word.raw])
        .collect()
}

/// Each word's folded text.
pub fn texts(words: &[Word]) -> Vec<String> {
    words.iter().map(|word| word.text.clone()).collect()
}

/// The words up to the first punctuation after the first word.
pub fn first_clause(words: &[Word]) -> &[Word] {
    let mut clauses = words.chunk_by(|_, next| !next.starts_clause());
    clauses.next().unwrap_or_default()
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

const CORRECTIONS: &str = "no, sorry, wait, oops, actually, rather, correction, i mean, i meant, make that, \
    make it, scratch that, start again, start over";

/// Splits an answer at each self-correction ("sorry", "I mean") into the caller's attempts, in order.
/// Fillers and what follows a "not" are dropped.
pub fn attempts(words: &[Word]) -> Vec<Vec<Word>> {
    let mut attempts = vec![Vec::new()];
    let mut at = 0;
    while at < words.len() {
        let rest = &words[at..];
        at += if let Some(length) = starts_with(rest, CORRECTIONS) {
            attempts.push(Vec::new());
            length
        } else if starts_with(rest, "not until, not till, not before, not after").is_some() {
            // What follows is a limit, and is not denied.
            1
        } else if rest[0].is("not") {
            let resumes = |word: &Word| {
                word.starts_clause() || word.is("but its next since until till before after")
            };
            // With no mark to end it, "not Monday Tuesday" denies one day. "Not on Monday" offers none.
            let is_day = |word: &Word| word.text.ends_with("day") || word.is("tomorrow");
            let unmarked = if rest.len() == 3 && rest[1..].iter().all(is_day) {
                2
            } else {
                rest.len()
            };
            rest.iter()
                .skip(2)
                .position(resumes)
                .map_or(unmarked, |end| end + 2)
        } else {
            if let Some(attempt) = attempts.last_mut().filter(|_| !rest[0].is(FILLERS)) {
                attempt.push(rest[0].clone());
            }
            1
        };
    }
    attempts.retain(|attempt| !attempt.is_empty());
    attempts
}

/// A spelling that words of much the same sound share: "Catherine" and "Kathryn" come out close.
pub fn phonetic_key(text: &str) -> String {
    const SAME: [(&str, &str); 15] = [
        ("ph", "f"),
        ("ck", "k"),
        ("chr", "kr"),
        ("ch", "C"),
        ("sh", "S"),
        ("ce", "se"),
        ("ci", "si"),
        ("c", "k"),
        ("q", "k"),
        ("x", "ks"),
        ("z", "s"),
        ("y", "i"),
        ("ee", "i"),
        ("wr", "r"),
        ("h", ""),
    ];
    let plain: String = text.chars().filter(|c| c.is_alphanumeric()).collect();
    let respelled = SAME
        .iter()
        .fold(plain, |text, (from, to)| text.replace(from, to));
    let mut letters: Vec<char> = respelled.chars().collect();
    letters.dedup_by(|a, b| a == b && a.is_alphabetic());
    if letters.len() > 2 && letters.last() == Some(&'e') {
        letters.pop();
    }
    letters.into_iter().collect()
}

/// How alike two folded texts sound, from 0 to 1. A wrong vowel costs half of a wrong consonant.
pub fn phonetic_similarity(a: &str, b: &str) -> f64 {
    let (a, b) = (phonetic_key(a), phonetic_key(b));
    let blur = |text: &str| text.replace(['e', 'i', 'o', 'u'], "a");
    (strsim::normalized_levenshtein(&a, &b) + strsim::normalized_levenshtein(&blur(&a), &blur(&b)))
        / 2.0
}

/// Normalises text for comparison: no case, accents, outer punctuation or repeated spaces.
pub fn fold(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars().flat_map(char::to_lowercase) {
        // Transliterating other scripts would make different words equal.
        if matches!(letter, '\u{a0}'..='\u{36f}' | '\u{1e00}'..='\u{1eff}' | '\u{2000}'..='\u{206f}')
        {
            plain.push_str(deunicode::deunicode_char(letter).unwrap_or_default());
        } else {
            plain.push(letter);
        }
    }
    plain.make_ascii_lowercase();
    let inner = plain.trim_matches(|c: char| !c.is_alphanumeric());
    // Text that is all punctuation, such as the key `#`, has no outside to lose.
    let kept = if inner.is_empty() { &plain } else { inner };
    kept.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A case-insensitive regex with ASCII word boundaries.
pub fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){}", source.replace(r"\b", r"(?-u:\b)"))).expect("a fixed pattern")
}

#[cfg(test)]
mod tests {
    use super::fold;

    #[test]
    fn folding_drops_case_accents_and_outer_punctuation() {
        assert_eq!(fold("  ¿José  O’Neill? "), "jose o'neill");
        assert_eq!(fold("Jose\u{301}."), "jose");
        assert_eq!(fold("ПРИВЕТ!"), "привет");
        assert_ne!(fold("#"), fold("*"));
    }
}
