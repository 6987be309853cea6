//! Words in and words out: what a node expects, what was meant, and what may be said.

mod answer;
mod brief;
mod expect;
mod grounding;
mod heard;
pub mod intent;
mod negation;
pub mod speakable;

pub use brief::{Brief, Clause, Prompt, Role};
pub use expect::{Ending, Expect, Kind, Prefer, Reading};
pub use grounding::{Grounds, Ungrounded};
pub use heard::{Heard, Listen, fold};
pub use intent::{Intent, Verdict};
pub use speakable::Lexicon;
