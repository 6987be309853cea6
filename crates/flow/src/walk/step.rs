//! The [`Step`]s that a walk asks a call to perform, and the results that the call gives back.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tipring_language::knowledge::{KnowledgeAnswers, KnowledgeSearch};
use tipring_language::{Brief, Intent, IntentMatch, Language, Slot, Transcript, Voice};
use tipring_site::OverrideKind;

use super::{Question, Walk};
use crate::document::Flow;
use crate::effect::{EffectResult, HttpRequest, Outgoing, ToolCall};
use crate::vars::Var;
use crate::verbs::Mode;

/// One thing to do.
#[derive(Clone, Debug)]
pub enum Step {
    Say(SpokenText),
    /// Sends DTMF. `shown` is for the log.
    Press {
        keys: String,
        shown: String,
    },
    Background(BackgroundEffect),
    /// Answered by [`Walk::handle_answer`].
    Listen(Question),
    /// Answered by [`Walk::handle_query_result`].
    Query(Query),
    /// Answered by [`Walk::handle_effect_result`].
    Act {
        effect: Box<Effect>,
        filler: Option<SpokenText>,
    },
    /// Answered by [`Walk::handle_recording`].
    Record(VoicemailDetails),
    /// A failure is answered by [`Walk::handle_failed_transfer`].
    Transfer(TransferRequest),
    HangUp,
}

impl Step {
    /// What is spoken at this step: its own text, or an effect's filler.
    pub fn speech(&self) -> Option<&SpokenText> {
        match self {
            Step::Say(text) => Some(text),
            Step::Act { filler, .. } => filler.as_ref(),
            _ => None,
        }
    }
}

/// An effect that the flow does not wait for.
#[derive(Clone, Debug)]
pub enum BackgroundEffect {
    /// Stores a `contact.` variable for the caller's next call.
    Remember {
        number: String,
        name: String,
        var: Var,
    },
    /// Starts or pauses the call's recording.
    Recording(bool),
    /// Erases the call's voicemail with this number, which was only noise or a command.
    Discard(u32),
    /// Tells staff at once that the caller has done this.
    Alert(String),
    /// Goes on with this walk in the background.
    Run(Box<Walk>),
}

/// An effect whose result the flow waits for.
#[derive(Clone, Debug)]
pub enum Effect {
    Request(HttpRequest),
    Tool(ToolCall),
    /// Done once it is stored in the outbox.
    Post(Outgoing),
    Write {
        table: String,
        filter: Vec<(String, String)>,
        values: Vec<(String, String)>,
    },
    Approve {
        question: String,
        limit_ms: u64,
    },
    Staff(StaffTask),
}

/// What the `staff` menu asks of the store. The result's body is the answer.
#[derive(Clone, Debug)]
pub enum StaffTask {
    SignIn { keys: Var, pin: Var },
    Mailbox { person: i64 },
    Fetch { message: i64, language: String },
    Mark { message: i64, done: bool },
    KeepDraft { greeting: String },
    DropRecording { greeting: String },
    Override { to: OverrideKind, language: String },
}

/// What is stored with a voicemail.
#[derive(Clone, Debug, Default)]
pub struct VoicemailDetails {
    pub recipient: Option<String>,
    pub name: Option<String>,
    pub callback: Option<String>,
    /// It is a greeting that staff are recording, and not a voicemail.
    pub is_draft: bool,
}

/// A recording to play.
#[derive(Clone, Debug)]
pub enum Clip {
    Greeting(String),
    /// The greeting that this call has just recorded.
    Draft,
    /// `heading` is spoken first. It is another caller's, so it stays out of this call's log.
    Message {
        id: i64,
        heading: String,
    },
}

impl std::fmt::Display for Clip {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Clip::Greeting(name) => write!(f, "(the recorded greeting `{name}`)"),
            Clip::Draft => write!(f, "(the new recording)"),
            Clip::Message { id, .. } => write!(f, "(message {id})"),
        }
    }
}

/// Something to find out, which changes nothing.
#[derive(Clone, Debug)]
pub enum Query {
    Intent {
        words: String,
        intents: Vec<Intent>,
        language: Language,
    },
    /// Knowledge in a language other than English.
    ForeignKnowledge {
        flows: Vec<String>,
        said: String,
        count: usize,
        language: Language,
    },
    Rows {
        table: String,
        filter: Vec<(String, String)>,
    },
    Flow(String),
    Knowledge {
        flows: Vec<String>,
        search: KnowledgeSearch,
    },
    Fields {
        fields: Vec<Slot>,
        dialogue: Arc<Transcript>,
    },
    Summary(Arc<Transcript>),
}

/// The result of a [`Query`].
#[derive(Clone, Debug)]
pub enum QueryResult {
    Verdict(IntentMatch),
    Rows(Vec<Map<String, Value>>),
    Flow(Arc<Flow>),
    Answers(KnowledgeAnswers),
    Fields(Vec<Option<String>>),
    Summary(Option<String>),
}

/// Something to say.
#[derive(Clone, Debug)]
pub struct SpokenText {
    pub wording: Wording,
    pub voice: Voice,
    pub source: ReplySource,
    /// Whether barge-in stops it.
    pub interruptible: bool,
    pub until_heard: bool,
    /// Played in place of the words, which are said only if it cannot be.
    pub clip: Option<Clip>,
}

/// Fixed words, or a brief for the language model with fixed words to fall back on.
#[derive(Clone, Debug)]
pub enum Wording {
    Fixed(String),
    Generated {
        brief: Box<Brief>,
        otherwise: String,
    },
}

impl Wording {
    /// The words that are said if no model is used.
    pub fn fixed_text(&self) -> &str {
        match self {
            Wording::Fixed(text) => text,
            Wording::Generated { otherwise, .. } => otherwise,
        }
    }
}

/// What kind of reply a text is, from the most to the least welcome.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ReplySource {
    #[default]
    Fixed,
    Generated,
    /// The fixed text that stands in for a generated line.
    Otherwise,
    /// A second ask, or a read-back that the flow did not call for.
    Retry,
}

/// A transfer to carry out.
#[derive(Clone, Debug)]
pub struct TransferRequest {
    pub to: String,
    pub mode: Mode,
    /// What a warm transfer tells the person who answers.
    pub announcement: String,
    pub voice: Voice,
}

impl Effect {
    /// A line for the call's log, with no secret in it.
    pub fn describe(&self, result: &EffectResult) -> String {
        let what = match self {
            Effect::Request(request) => request.describe(),
            Effect::Tool(call) => call.describe(),
            Effect::Post(outgoing) if result.error.is_some() => outgoing.describe(),
            Effect::Post(outgoing) => format!("queued {}", outgoing.describe()),
            Effect::Write { table, .. } => format!("write to {table}"),
            Effect::Approve { question, .. } => format!("approval: {question}"),
            Effect::Staff(task) => task.describe(&result.body),
        };
        match (result.status, self, result.body.as_bool()) {
            (Some(status), ..) => format!("{what} ({status})"),
            _ if result.error.is_some() => format!("{what} (failed)"),
            (_, Effect::Approve { .. }, Some(true)) => format!("{what} (approved)"),
            (_, Effect::Approve { .. }, Some(false)) => format!("{what} (refused)"),
            (_, Effect::Approve { .. }, None) => format!("{what} (no answer)"),
            _ => what,
        }
    }
}

impl StaffTask {
    fn describe(&self, body: &Value) -> String {
        use StaffTask::*;
        match self {
            SignIn { .. } if let Some(id) = body["person"].as_i64() => {
                format!("person {id} signed in")
            }
            SignIn { .. } => "a sign-in was refused".to_owned(),
            Mailbox { .. } => "counted messages".to_owned(),
            Fetch { message, .. } => format!("fetched message {message}"),
            Mark { message, done } if *done => format!("marked message {message} done"),
            Mark { message, .. } => format!("marked message {message} heard"),
            KeepDraft { greeting } => format!("recorded the greeting `{greeting}`"),
            DropRecording { greeting } => format!("erased the recording of `{greeting}`"),
            Override { .. } if body.is_null() => "left the hours as they were".to_owned(),
            Override { to, .. } if *to == OverrideKind::Open => "opened the office".into(),
            Override { .. } => "closed the office".to_owned(),
        }
    }
}
