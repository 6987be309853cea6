//! The flow language: reading a flow, checking it, and walking it from node to node.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod answering;
mod caller_request;
mod check;
mod condition;
mod connectors;
mod converse;
mod document;
pub mod edit;
pub mod effect;
mod greetings;
mod hidden;
mod load;
mod merge;
mod node;
mod outline;
pub mod people;
mod phrases;
mod requirements;
pub mod rollback;
mod scalars;
mod scripts;
mod secrets;
mod template;
mod translations;
mod vars;
mod verb_properties;
pub mod verbs;
mod walk;
pub mod yaml;

pub use caller_request::CallerRequest;
pub use check::{
    ConnectionUse, Fault, Faults, Resource, ResourceUse, Severity, check_people, check_steps,
    check_warnings,
};
pub use condition::same_text;
pub use document::{Flow, Routing};
pub use merge::{Conflict, merge};
pub use node::{Exit, Node};
pub use outline::{IntentUse, Outline, OutlineNode, intents};
pub use requirements::FlowRequirements;
pub use scalars::Span;
pub use secrets::Secrets;
pub use template::{Data, MAX_OUTPUT_BYTES, Rendered, RenderedPart, Template, TemplateError, Text};
pub use tipring_language::knowledge::Knowledge;
pub use vars::{MASK, Taint, Var, Vars, VarsSnapshot, text_of};
pub use walk::{
    BackgroundEffect, CallContext, CallerAnswer, Clip, Effect, MessageUrgency, Query, QueryResult,
    Question, ReplySource, SpokenText, StaffTask, Step, Trace, TracedStep, TranscriptRules,
    TransferRequest, VoicemailDetails, Walk, Wording,
};

#[cfg(test)]
mod tests;
