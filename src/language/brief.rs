//! What the language model is asked to word, and what it may draw on.

use serde::{Deserialize, Serialize};

/// The request for one generated line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Brief {
    /// The author's instruction with its values filled in, the caller's among them.
    pub instruction: String,
    /// Lines that the author offers as models.
    pub examples: Vec<String>,
    /// Standing directions from the flow, oldest first.
    pub directions: Vec<String>,
    /// What the site itself states: the instruction without the caller's values, and the like.
    pub facts: Vec<String>,
    /// What the caller has said, oldest first. It supports no claim about the site.
    pub caller_words: Vec<String>,
    /// The verbs with effects that the flow has run in this call, such as `message`.
    pub actions: Vec<String>,
}

/// Who speaks in one message of a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    System,
    User,
    Assistant,
}

/// A chat for the language model to continue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub messages: Vec<(Role, String)>,
}

/// The next stretch of a generated line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    /// With its leading space, so that clauses joined as they are give the line.
    pub text: String,
    pub last: bool,
}
