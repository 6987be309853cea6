//! Reads and edits YAML, so that every error has a position and every scalar keeps its spelling.
//!
//! `saphyr-parser` parses it. `serde-saphyr` cannot replace the rest: where a key takes text or a map, it
//! reads `+44…` and `1.50` as numbers, and its parser refuses some text that saved flows may hold.

mod de;
mod spans;
mod splice;
mod tree;
mod wrappers;
mod write;

use std::fmt;

use serde::de::DeserializeOwned;

pub use splice::{splice, splice_parsed};
pub use tree::{MAX_BYTES, Tree};
pub use wrappers::{Located, OneOrMany, Shorthand, keep_spelling};
pub(crate) use {de::is_language, wrappers::TEXT};

/// A line and column of a file, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub(crate) const START: Position = Position { line: 1, column: 1 };
}

/// Why a file cannot be read, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct YamlError {
    pub position: Option<Position>,
    pub message: String,
}

impl YamlError {
    pub(crate) fn at(position: Position, message: impl Into<String>) -> Self {
        Self {
            position: Some(position),
            message: message.into(),
        }
    }

    /// Keeps the innermost position.
    fn or_at(mut self, position: Position) -> Self {
        self.position.get_or_insert(position);
        self
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

impl fmt::Display for YamlError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.position {
            Some(position) => write!(f, "{position}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// Reads a whole document.
pub fn from_str<T: DeserializeOwned>(source: &str) -> Result<T, YamlError> {
    Tree::parse(source)?.read()
}

/// The name that `word` is one typo away from. Names with different digits are meant to differ.
pub fn misspelt<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let digits = |name: &str| String::from_iter(name.chars().filter(char::is_ascii_digit));
    nearest(word, names).filter(|name| {
        digits(word) == digits(name)
            && strsim::osa_distance(&word.to_lowercase(), &name.to_lowercase()) <= 1
    })
}

/// The candidate that a mistyped word most likely stands for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(64).collect();
    let similarity = |other: &str| {
        strsim::jaro_winkler(&word, other) + strsim::normalized_damerau_levenshtein(&word, other)
    };
    let scored = candidates
        .into_iter()
        .map(|other| (similarity(other), other));
    scored
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, other)| other)
}
