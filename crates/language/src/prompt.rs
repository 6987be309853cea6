//! Builds the language model's few-shot chat prompt from a brief.

use serde::{Deserialize, Serialize};

use super::{AllowedWords, Brief};

const SYSTEM: &str =
    "You are a receptionist on the phone. Reply with only the words that you say to the caller.";

/// Instructions with their replies. A small model copies a pattern far better than it obeys a rule.
const FEW_SHOT_EXAMPLES: &[(&str, &str)] = &[
    (
        "Greet the caller for Elm Vets and ask how you can help.",
        "Thank you for calling Elm Vets. How can I help you?",
    ),
    (
        "Tell them that their parcel is ready, then ask for their postcode.",
        "Your parcel is ready. May I have your postcode?",
    ),
    (
        "We close at 6. Lunch is at noon. Answer the caller: When do you close?",
        "We close at 6.",
    ),
    (
        "We close at 6. Answer the caller: Is there a lift?",
        "I'm sorry, I don't have that information.",
    ),
    (
        "Confirm you noted I need to move my lesson and say goodbye.",
        "I've noted that you need to move your lesson. Goodbye.",
    ),
    (
        "Acknowledge this. The caller said: Hi, this is Tom Reed.",
        "Hello, Tom.",
    ),
    (
        "The caller said: The side gate is stuck.",
        "Thanks for letting me know about the side gate.",
    ),
    (
        "The caller said: Do you sell stamps?",
        "You're asking if we sell stamps.",
    ),
    (
        "The caller said: I broke my glasses.",
        "I'm sorry to hear you broke your glasses.",
    ),
    (
        "The caller said: Please read the meter.",
        "You'd like me to read the meter.",
    ),
    (
        "The caller said: My name is Ann, I want to join.",
        "Hello Ann, you'd like to join.",
    ),
    ("The caller said: It was blue.", "You said it was blue."),
    (
        "The caller said: for the spare room",
        "You mentioned the spare room.",
    ),
    ("The caller said: That's all, thanks.", "You're welcome."),
];

impl Brief {
    /// The chat prompt for this brief. What is the same from turn to turn comes first, so that
    /// the model has read it before the caller speaks.
    pub fn prompt(&self) -> ChatPrompt {
        let mut messages = vec![(ChatRole::System, SYSTEM.to_owned())];
        for (instruction, reply) in FEW_SHOT_EXAMPLES {
            messages.push((ChatRole::User, (*instruction).to_owned()));
            messages.push((ChatRole::Assistant, (*reply).to_owned()));
        }
        messages.push((ChatRole::User, self.request()));
        // The model is steered only to what it has been shown.
        let mut shown = self.clone();
        shown.facts.truncate(1);
        let steer = AllowedWords::new(&shown).servable().then_some(shown);
        ChatPrompt { messages, steer }
    }

    fn request(&self) -> String {
        let examples = self
            .examples
            .iter()
            .map(|reply| format!("Example: {reply}"));
        let mut lines: Vec<_> = self.directions.iter().cloned().chain(examples).collect();
        let instruction = self.instruction.trim();
        lines.push(instruction.to_owned());
        // Every word read after the caller stops delays the reply, so theirs are added only at need.
        let missing =
            self.concerns_caller() && !self.quotes_caller() && !instruction.ends_with(':');
        if let Some(words) = self.caller_words.last().filter(|_| missing) {
            lines.push(format!("The caller said: {words}"));
        }
        lines.join("\n")
    }
}

/// Who speaks in one message of a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ChatRole {
    System,
    User,
    Assistant,
}

/// A chat for the language model to continue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChatPrompt {
    pub messages: Vec<(ChatRole, String)>,
    /// With a brief, decoding is constrained to the words that pass its grounding check.
    pub steer: Option<Brief>,
}

/// The next clause of a generated utterance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    /// With its leading space, so that the clauses concatenate to the utterance.
    pub text: String,
    pub last: bool,
}
