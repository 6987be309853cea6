//! Values and a summary, taken from what a caller said. See `docs/knowledge.md`.
//!
//! Nothing here writes words of its own: a value is a stretch of the caller's, read as its field
//! expects, or one of the field's choices.

mod caller_name;
mod free_text;
mod relevance;
mod slot_label;
mod spans;
mod summary;
#[cfg(test)]
mod tests;
mod typed_slots;

pub use free_text::ModelSearch;
pub use summary::summary;

use super::answer::words::{self, Word};
use super::{Expect, Kind, Recognition};
use slot_label::SlotLabel;

/// Only so much of each turn is read, and so many of a call's last turns.
const MAX_WORDS: usize = 1000;
const MAX_TURNS: usize = 200;

/// A value that is wanted from a call.
#[derive(Clone, Debug)]
pub struct Slot {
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
pub enum SlotFinding {
    Value(String),
    Absent,
    /// It takes a model to tell.
    Open(ModelSearch),
}

struct CallerTurn<'a> {
    /// The words of the question that we asked, or else of our last sentence.
    asked: Vec<Word>,
    text: &'a str,
    words: Vec<Word>,
}

/// A finding for each field.
pub fn findings(fields: &[Slot], call: &Transcript) -> Vec<SlotFinding> {
    let recent = &call.turns[call.turns.len().saturating_sub(MAX_TURNS)..];
    let turns: Vec<CallerTurn> = (recent.iter())
        .map(|(before, text)| CallerTurn {
            asked: words::split(&last_question(before)),
            words: words::split(text).into_iter().take(MAX_WORDS).collect(),
            text,
        })
        .collect();
    let labels: Vec<SlotLabel> = fields.iter().map(SlotLabel::new).collect();
    let typed = typed_slots::values(&labels, &turns);
    let finding = |(label, typed): (&SlotLabel, Option<String>)| {
        let value = match label.kind {
            Kind::Name => caller_name::value(label, &turns),
            Kind::Text | Kind::YesNo | Kind::Spelling => return free_text::finding(label, &turns),
            _ => typed,
        };
        value.map_or(SlotFinding::Absent, SlotFinding::Value)
    };
    labels.iter().zip(typed).map(finding).collect()
}

fn last_question(said: &str) -> String {
    let said = super::knowledge::sentences::single_line(said);
    let all = super::knowledge::sentences::split(&said);
    let question = all.iter().rfind(|sentence| sentence.ends_with('?'));
    question
        .or(all.last())
        .copied()
        .unwrap_or_default()
        .to_owned()
}

impl Slot {
    /// Some of the caller's words, as this field's value.
    pub fn read(&self, words: &str) -> Option<String> {
        self.expect.read(&Recognition::typed(words)).value
    }
}
