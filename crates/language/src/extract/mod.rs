//! Values and a summary, taken from what a caller said. See `docs/knowledge.md`.
//!
//! Nothing here writes words of its own: a value is a stretch of the caller's, read as its field
//! expects, or one of the field's choices.

mod label;
mod names;
mod open;
mod spans;
mod summary;
#[cfg(test)]
mod tests;
mod typed;
mod whose;

pub use open::Search;
pub use summary::summary;

use super::answer::words::{self, Word};
use super::{Expect, Heard, Kind};
use label::Label;

/// Only so much of each turn is read, and so many of a call's last turns.
const MOST_WORDS: usize = 1000;
const MOST_TURNS: usize = 200;

/// A value that is wanted from a call.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub description: String,
    pub expect: Expect,
}

/// A call's words, without its secrets.
#[derive(Clone, Debug, Default)]
pub struct Transcript {
    /// What we said, and what the caller said after it.
    pub turns: Vec<(String, String)>,
}

/// What the words alone tell of a field.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    Value(String),
    Absent,
    /// It takes a model to tell.
    Open(Search),
}

struct Turn<'a> {
    /// The words of the question that we asked, or else of our last sentence.
    asked: Vec<Word>,
    text: &'a str,
    words: Vec<Word>,
}

/// A finding for each field.
pub fn findings(fields: &[Field], call: &Transcript) -> Vec<Finding> {
    let recent = &call.turns[call.turns.len().saturating_sub(MOST_TURNS)..];
    let turns: Vec<Turn> = (recent.iter())
        .map(|(before, text)| Turn {
            asked: words::split(&last_question(before)),
            words: words::split(text).into_iter().take(MOST_WORDS).collect(),
            text,
        })
        .collect();
    let labels: Vec<Label> = fields.iter().map(Label::new).collect();
    let typed = typed::values(&labels, &turns);
    let finding = |(label, typed): (&Label, Option<String>)| {
        let value = match label.kind {
            Kind::Name => names::value(label, &turns),
            Kind::Text | Kind::YesNo | Kind::Spelling => return open::finding(label, &turns),
            _ => typed,
        };
        value.map_or(Finding::Absent, Finding::Value)
    };
    labels.iter().zip(typed).map(finding).collect()
}

fn last_question(said: &str) -> String {
    let said = super::knowledge::sentences::tidy(said);
    let all = super::knowledge::sentences::split(&said);
    let question = all.iter().rfind(|sentence| sentence.ends_with('?'));
    question
        .or(all.last())
        .copied()
        .unwrap_or_default()
        .to_owned()
}

impl Field {
    /// Some of the caller's words, as this field's value.
    pub fn read(&self, words: &str) -> Option<String> {
        self.expect.read(&Heard::typed(words)).value
    }
}
