//! Words in and words out: what a node expects, what was meant, and what may be said.

mod answer;
mod brief;
mod expect;
mod heard;
mod intent;
mod negation;

pub use brief::{Brief, Clause, Prompt, Role};
pub use expect::{Ending, Expect, Kind, Prefer, Reading};
pub use heard::{Heard, Listen, fold};
pub use intent::{Intent, Verdict};
