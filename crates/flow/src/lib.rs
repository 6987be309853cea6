//! The flow language: reading a flow, checking it, and walking it from node to node.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod caption;
mod check;
mod condition;
mod connectors;
mod converse;
mod document;
pub mod edit;
pub mod effect;
mod greetings;
mod inspect;
mod knowledge;
mod merge;
mod needs;
mod node;
mod outline;
pub mod people;
mod phrases;
mod request;
mod scalars;
mod scripts;
mod secrets;
mod template;
mod translations;
mod vars;
pub mod verbs;
mod voices;
mod walk;
pub mod yaml;

pub use check::{
    Carried, Fault, Faults, Resource, Severity, Use, check, check_people, check_steps,
};
pub use condition::same;
pub use document::{Flow, Routing};
pub use knowledge::Knowledge;
pub use merge::{Clash, merge};
pub use needs::Needs;
pub use node::{Exit, Node};
pub use outline::{Card, Outline, intents};
pub use request::CallerRequest;
pub use scalars::Span;
pub use secrets::Secrets;
pub use template::{Data, MAX_OUTPUT_BYTES, Part, Rendered, Template, TemplateError, Text};
pub use vars::{MASK, Taint, Var, Vars, text_of};
pub use walk::{
    Answer, Clip, Deed, Effect, Envelope, Finding, Line, Occasion, Query, Question, Source, Step,
    Stride, Task, Transfer, Walk, Wording,
};

#[cfg(test)]
mod tests;
