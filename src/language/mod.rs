//! Words in and words out: what a node expects, what was meant, and what may be said.

mod brief;
mod expect;
mod heard;
mod intent;

pub use brief::{Brief, Clause, Prompt, Role};
pub use expect::{Ending, Expect, Kind, Prefer, Reading};
pub use heard::{Heard, Listen};
pub use intent::{Intent, Verdict};
