//! The keys of the verbs that work on free speech (`answer`, `extract` and `converse`), and of `after_call`.

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Edge;
use crate::node::Node;
use crate::scalars::Name;
use crate::template::{Template, Text};
use crate::yaml::{Located, OneOrMany, Shorthand};
use tipring_language::{AnswerKind, Prefer};

/// Speaks from the flow's knowledge.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// By default, the caller's last words.
    pub query: Option<Template>,
    /// The most passages to speak. One by default.
    pub count: Option<usize>,
    /// Has the language model word the answer, in place of the stored words.
    #[serde(default)]
    pub reword: bool,
    /// Leaves out a passage that may be beside the point.
    #[serde(skip)]
    pub only_sure: bool,
}

/// Values to find in what the caller has said.
pub type Fields = IndexMap<Name, Shorthand<Field>>;

/// One value to find.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Field {
    /// What it is, such as "the day that the caller wants".
    pub about: Option<String>,
    /// How `converse` asks for it when the caller has not given it.
    pub prompt: Option<Text>,
    /// By default `name`, `phone`, `email`, `date` or `time` for a field of that name, and else `text`.
    #[serde(rename = "as")]
    pub kind: Option<AnswerKind>,
    #[serde(default)]
    #[schemars(with = "Vec<Template>")]
    pub choices: Vec<String>,
    #[serde(default)]
    pub prefer: Prefer,
}

impl Field {
    pub(crate) fn kind(&self, name: &Name) -> AnswerKind {
        self.kind.unwrap_or(match name.0.as_str() {
            "name" => AnswerKind::Name,
            "phone" => AnswerKind::Phone,
            "email" => AnswerKind::Email,
            "date" => AnswerKind::Date,
            "time" => AnswerKind::Time,
            _ => AnswerKind::Text,
        })
    }
}

/// Holds an open conversation: answers from knowledge, takes messages, transfers, and ends by itself.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Converse {
    pub greeting: Option<Text>,
    /// Who is speaking, and in what manner. With one, the language model acknowledges what callers tell it.
    pub persona: Option<Text>,
    /// What it can help with. Callers are told so when they ask for something that is refused.
    pub scope: Option<Text>,
    /// Subjects to decline.
    #[serde(default)]
    #[schemars(with = "OneOrMany<Shorthand<Refusal>>")]
    pub refuse: Vec<Shorthand<Refusal>>,
    /// What must be known before a message, a transfer or an exit.
    #[serde(default)]
    pub gather: Fields,
    /// Where to put through a caller who asks for a person. Without it, they can leave a message.
    pub transfer: Option<Template>,
    /// Ways out, as in a `branch`.
    #[serde(default)]
    pub exits: Vec<Located<Edge>>,
    /// Has the language model word answers, in place of the stored words.
    #[serde(default)]
    pub reword: bool,
}

/// A subject to decline.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Refusal {
    pub about: String,
    /// Things that a caller might say about it.
    #[serde(default)]
    pub examples: Vec<String>,
    pub say: Option<Text>,
}

/// What is done when the call is over and the cores are free.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AfterCall {
    /// Each becomes a variable, if the call holds it and has not set it.
    #[serde(default)]
    pub fields: Fields,
    /// Sets `summary`.
    #[serde(default)]
    pub summary: bool,
    /// Actions, such as `email` and `notify`.
    #[serde(default)]
    pub also: Vec<Located<Arc<Node>>>,
}
