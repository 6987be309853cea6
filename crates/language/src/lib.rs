//! Language understanding and text normalisation, with no I/O and no model.
//!
//! What a caller says goes to `answer`, `intent`, `knowledge`, `extract` or `names`, which all use the tokeniser
//! in `words`. What is said back goes through `speakable`, and if it is generated, `prompt` and `grounding`.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod answer;
mod brief;
mod cell_number;
mod dialog_act;
mod emergency_phrases;
mod expect;
pub mod extract;
mod global_command;
mod grounding;
pub mod intent;

pub mod knowledge;
mod locale;
pub mod names;
mod negation;
mod prompt;
mod recognition;
pub mod speakable;
mod voice;
mod words;

pub use answer::occurrences::{find_occurrences, lone_number, words_beside};
pub use answer::{NBestVote, with_figures};
pub use brief::Brief;
pub use cell_number::CellNumber;
pub use dialog_act::DialogAct;
pub use emergency_phrases::EmergencyPhrases;
pub use expect::{AnswerKind, Completeness, Expect, ParsedAnswer, Prefer};
pub use extract::{Slot, Transcript};
pub use global_command::GlobalCommand;
pub use grounding::{AllowedWords, Ungrounded};
pub use intent::{Intent, IntentMatch};
pub use knowledge::question::is_question;
pub use locale::calendar_names;
pub use prompt::{ChatPrompt, ChatRole, Clause};
pub use recognition::{Recognition, RecognitionOptions};
pub use speakable::Lexicon;
pub use voice::{Language, UnknownLanguage, Voice};
pub use words::fold;
