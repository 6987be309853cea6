//! Words in and words out: what a node expects, what was meant, and what may be said.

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
mod intent_rules;
pub mod knowledge;
mod locale;
pub mod names;
mod negation;
mod recognition;
pub mod speakable;
mod voice;

pub use answer::NBestVote;
pub use answer::occurrences::{find_occurrences, lone_number, words_beside};
pub use brief::{Brief, ChatPrompt, ChatRole, Clause};
pub use cell_number::CellNumber;
pub use dialog_act::DialogAct;
pub use emergency_phrases::EmergencyPhrases;
pub use expect::{Completeness, Expect, Kind, ParsedAnswer, Prefer};
pub use extract::{Slot, Transcript};
pub use global_command::GlobalCommand;
pub use grounding::{AllowedWords, Ungrounded};
pub use intent::{Intent, IntentMatch};
pub use knowledge::question::is_question;
pub use locale::calendar_names;
pub use recognition::{Recognition, RecognitionOptions, fold};
pub use speakable::Lexicon;
pub use voice::{Language, UnknownLanguage, Voice};
