//! The keys of the basic verbs: `say`, `collect`, `branch`, `message`, `transfer`, `directory`, `hangup` and `record`.

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::condition::Condition;
use crate::node::{Link, Node};
use crate::scalars::{Key, Name, Span};
use crate::template::{Data, Template, Text};
use crate::yaml::{self, Located};
use tipring_language::{AnswerKind, Prefer};

/// Speaks a line and moves on.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Say {
    /// Spoken word for word.
    pub text: Option<Text>,
    /// What the language model should put into words.
    pub generate: Option<Text>,
    /// Spoken when the generated line is late or fails the grounding check.
    pub otherwise: Option<Text>,
    /// Lines for the model to take after.
    #[serde(default)]
    pub examples: Vec<Text>,
    /// Whether the caller can cut the line short. By default, as the flow's `barge_in`.
    pub interruptible: Option<bool>,
    /// Says the line again until it has been heard whole.
    #[serde(default)]
    pub until_heard: bool,
    /// The name under which staff may write or record a greeting to take the place of `text`.
    pub greeting: Option<String>,
}

impl Say {
    pub(crate) fn fixed(text: Text) -> Say {
        Say {
            text: Some(text),
            ..Say::default()
        }
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &Text> {
        [&self.text, &self.generate, &self.otherwise]
            .into_iter()
            .flatten()
            .chain(&self.examples)
    }
}

/// Asks, listens, and stores the answer.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Collect {
    /// The variable that takes the answer.
    pub into: Name,
    pub prompt: Option<Text>,
    #[serde(default, rename = "as")]
    pub kind: AnswerKind,
    #[serde(default)]
    pub input: Input,
    /// The only answers allowed.
    #[serde(default)]
    #[schemars(with = "Vec<Template>")]
    pub choices: Vec<String>,
    pub length: Option<usize>,
    pub max_length: Option<usize>,
    /// Keypad input must begin with this key, which is not stored.
    pub starts_with: Option<Key>,
    /// Keypad input must end with this key, which is not stored.
    pub ends_with: Option<Key>,
    /// How long to wait for the caller to begin.
    pub timeout: Option<Span>,
    /// The pause that ends the answer. By default it depends on how finished the answer sounds.
    pub end_silence: Option<Span>,
    /// Extra tries after silence or an answer that does not fit.
    pub retries: Option<u32>,
    /// Whether to read the answer back. By default, only when unsure.
    pub confirm: Option<bool>,
    /// Keeps the answer out of every log, recording and prompt.
    #[serde(default)]
    pub secret: bool,
    /// Which way a date without a year is resolved.
    #[serde(default)]
    pub prefer: Prefer,
    /// It is a conversation's, and asks only for what is not known yet.
    #[serde(skip)]
    pub gathers: bool,
}

impl Collect {
    /// A question with every default.
    pub(crate) fn asking(into: Name, kind: AnswerKind, prompt: Text) -> Collect {
        let usual = yaml::from_str("into: x").expect("only `into` is needed");
        Collect {
            into,
            kind,
            prompt: Some(prompt),
            ..usual
        }
    }
}

/// How a caller may answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Speech,
    Keys,
    #[default]
    Either,
}

/// One way out of a branch: `when` with `next`, a bare `next`, or `else`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edge {
    pub when: Option<Condition>,
    pub next: Option<Link>,
    #[serde(rename = "else")]
    pub otherwise: Option<Link>,
    /// Actions that run when this edge is taken.
    #[serde(default)]
    pub also: Vec<Located<Arc<Node>>>,
}

impl Edge {
    pub fn link(&self) -> Option<&Link> {
        self.next.as_ref().or(self.otherwise.as_ref())
    }
}

/// Variables with the values that they are given, in order.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Assignments(
    #[serde(deserialize_with = "yaml::keep_spelling")]
    #[schemars(with = "IndexMap<Name, Data>")]
    pub IndexMap<Name, Data>,
);

/// Records a message into the inbox.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Message {
    pub prompt: Option<Text>,
    /// The variable that takes the transcript.
    pub into: Option<Name>,
    /// Whom the message is for: a name, role, department or extension in the directory.
    #[serde(rename = "for")]
    pub recipient: Option<Template>,
    /// What to ask for first, and store with it.
    #[serde(default)]
    #[schemars(with = "yaml::OneOrMany<super::Detail>")]
    pub ask: Vec<super::Detail>,
    /// It is the hidden node that comes after those questions.
    #[serde(skip)]
    pub has_asked: bool,
}

impl Message {
    pub(crate) fn asks_first(&self) -> bool {
        !self.ask.is_empty() && !self.has_asked
    }
}

/// Hands the caller to a person.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Transfer {
    /// An extension or a number, or a name, role or department in the directory.
    pub to: Template,
    #[serde(default)]
    pub mode: Mode,
}

/// Finds the person or department that the caller wants.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Find {
    /// The variable that takes the name, for a `transfer` or a `message`.
    pub into: Name,
    /// Without one, the caller's last answer is searched.
    pub prompt: Option<Text>,
    /// Extra tries after silence or a name that is not found.
    pub retries: Option<u32>,
}

/// Whether a transfer waits for an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Blind,
    /// Announces the caller, and takes the call back if nobody answers.
    Warm,
}

/// Ends the call.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hangup {
    /// A last line.
    pub say: Option<Text>,
}

/// The keys that `press` sends for this text.
pub(crate) fn pressed_keys(text: &str) -> Result<String, &'static str> {
    let keys: String = text.split_whitespace().collect();
    let is_key = |key: char| key.is_ascii_digit() || "*#ABCD,".contains(key);
    match keys.chars().all(is_key) && keys.len() <= 100 {
        true => Ok(keys),
        false => Err("`press` takes up to 100 keys, and `,` for a pause"),
    }
}

/// Starts or pauses the call's one recording.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    #[serde(default, rename = "do")]
    pub action: Recording,
    /// A question to ask first. Only a yes starts the recording.
    pub consent: Option<Text>,
}

/// What to do with the recording.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Recording {
    #[default]
    Start,
    Pause,
}
