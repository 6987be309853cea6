//! The brief for a generated utterance: the author's instruction, and the sources that it may use.

use serde::{Deserialize, Serialize};

use super::speakable::listed;

/// The request for one generated utterance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    /// The author's instruction with its values filled in, the caller's among them.
    pub instruction: String,
    /// The author's sample wordings.
    pub examples: Vec<String>,
    /// Standing directions from the flow, oldest first.
    pub directions: Vec<String>,
    /// The site's own statements: first the instruction without the caller's values, then other facts.
    pub facts: Vec<String>,
    /// What the caller has said, oldest first. It supports no claim about the site.
    pub caller_words: Vec<String>,
    /// The verbs with effects that the flow has run in this call, such as `message`.
    pub actions: Vec<String>,
}

impl Brief {
    pub(crate) fn quotes_caller(&self) -> bool {
        let quoted = |words: &str| {
            self.instruction.contains(words) && !self.facts.contains(&self.instruction)
        };
        self.caller_words.iter().any(|words| quoted(words.trim()))
    }

    /// Whether the utterance is about what the caller said.
    pub(super) fn concerns_caller(&self) -> bool {
        const CUES: &str = "acknowledge answer respond reply repeat summarise summarize said";
        let mut words = self.instruction.split(|c: char| !c.is_alphabetic());
        self.quotes_caller() || words.any(|word| listed(CUES, word))
    }
}
