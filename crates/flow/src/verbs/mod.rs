//! The keys that each verb takes. Bare text after a verb is shorthand for its first key.
//!
//! To add a verb (`notify` is the model):
//! 1. Give its keys a struct in this folder, and list it in `node_keys!` in `node.rs`. The compiler then asks for an
//!    arm in `walk/run_verb.rs`, which runs it, and in `check/steps.rs` and `check/uses.rs`.
//! 2. Go through every method in `verb_properties.rs`, where the compiler does not ask. By default a verb
//!    has only `next`, reads and sets no variable, and may run as a side action or with no caller.
//! 3. For a new kind of outside action, add an `Effect` in `walk/step.rs`, build it in `walk/effects.rs`,
//!    and carry it out in the runner's `jobs/effects.rs`. What waits in the outbox, as a notice does, is
//!    instead an `Outgoing` in `effect.rs`, which connect's `outgoing.rs` prepares.
//! 4. Run `tipring flow schema > docs/flow.schema.json`, and add it to `docs/flows.md` and `web/flow/verbs.js`.

mod conversation;
mod core;
mod external;
mod staff;

pub use self::core::*;
pub use conversation::*;
pub use external::*;
pub use staff::*;
