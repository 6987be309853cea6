//! The keys that each verb takes. Bare text after a verb is shorthand for its first key.
//!
//! To add a verb (`notify` is the model):
//! 1. Give its keys a struct here, and list it in `node_keys!` in `node.rs`. The compiler then asks for an
//!    arm in `walk/run_verb.rs`, which runs it, and in `check/steps.rs` and `check/uses.rs`.
//! 2. Name its exits, its templates and the variables that it sets in `verb_properties.rs`.
//! 3. For a new kind of outside action, add an `Effect` in `walk/step.rs`, which the runner carries out.
//! 4. Run `tipring flow schema > docs/flow.schema.json`, and add it to `docs/flows.md` and `web/flow/verbs.js`.

mod conversation;
mod core;
mod external;
mod staff;

pub use self::core::*;
pub use conversation::*;
pub use external::*;
pub use staff::*;
