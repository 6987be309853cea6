//! Slot filling and extractive summaries of a call's transcript. See `docs/knowledge.md`.
//!
//! Nothing is generated: a value is a span of the caller's words, parsed as its slot expects,
//! or one of the slot's choices.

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

use super::{AnswerKind, Expect, Recognition};
use crate::words::{self, Word};
use slot_label::SlotLabel;

/// Limits on the words read from each turn, and on the latest turns read from a call.
const MAX_WORDS: usize = 1000;
const MAX_TURNS: usize = 200;

/// A value to extract from a call: one of a flow's `fields`.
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

/// What the rules alone find for a slot.
#[derive(Clone, Debug, PartialEq)]
pub enum SlotFinding {
    Value(String),
    Absent,
    /// A model must decide.
    Open(ModelSearch),
}

struct CallerTurn<'a> {
    /// The words of the question that we asked, or else of our last sentence.
    asked: Vec<Word>,
    text: &'a str,
    words: Vec<Word>,
}

/// A finding for each slot.
pub fn findings(slots: &[Slot], call: &Transcript) -> Vec<SlotFinding> {
    let recent = &call.turns[call.turns.len().saturating_sub(MAX_TURNS)..];
    let turns: Vec<CallerTurn> = (recent.iter())
        .map(|(before, text)| CallerTurn {
            asked: words::split(&last_question(before)),
            words: words::split(text).into_iter().take(MAX_WORDS).collect(),
            text,
        })
        .collect();
    let labels: Vec<SlotLabel> = slots.iter().map(SlotLabel::new).collect();
    let typed = typed_slots::values(&labels, &turns);
    let finding = |(label, typed): (&SlotLabel, Option<String>)| {
        let value = match label.kind {
            AnswerKind::Name => caller_name::value(label, &turns),
            AnswerKind::Text | AnswerKind::YesNo | AnswerKind::Spelling => {
                return free_text::finding(label, &turns);
            }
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
    /// Parses some of the caller's words as this slot's value.
    pub fn read(&self, words: &str) -> Option<String> {
        self.expect.read(&Recognition::typed(words)).value
    }
}
