//! Words in and words out: what a node expects, what was meant, and what may be said.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod answer;
mod brief;
mod command;
mod expect;
pub mod extract;
mod figure;
mod grounding;
mod heard;
pub mod intent;
pub mod knowledge;
mod literal;
pub mod names;
mod negation;
mod phrases;
pub mod speakable;
mod tongue;
mod voice;
mod wish;

pub use answer::Ballot;
pub use answer::copies::{copies, lone_number, words_beside};
pub use brief::{Brief, Clause, Prompt, Role};
pub use command::Command;
pub use expect::{Ending, Expect, Kind, Prefer, Reading};
pub use extract::{Field, Transcript};
pub use figure::Figure;
pub use grounding::{Grounds, Ungrounded};
pub use heard::{Heard, Listen, fold};
pub use intent::{Intent, Verdict};
pub use knowledge::question::is_question;
pub use phrases::Phrases;
pub use speakable::Lexicon;
pub use tongue::calendar_names;
pub use voice::{Language, UnknownLanguage, Voice};
pub use wish::Wish;
