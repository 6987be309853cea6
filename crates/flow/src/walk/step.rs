//! What a walk asks a call to do, and what it is told in return.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Question, Walk};
use crate::document::Flow;
use crate::effect::{EffectResult, HttpRequest, Outgoing, ToolCall};
use crate::vars::Var;
use crate::verbs::Mode;
use tipring_language::knowledge::{KnowledgeAnswers, KnowledgeSearch};
use tipring_language::{Brief, Intent, IntentMatch, Language, Slot, Transcript, Voice};
use tipring_site::OverrideKind;

/// One thing to do.
#[derive(Clone, Debug)]
pub enum Step {
    Say(SpokenText),
    /// `shown` is for the log.
    Press {
        keys: String,
        shown: String,
    },
    Background(BackgroundEffect),
    /// Answered by [`Walk::answer`].
    Listen(Question),
    /// Answered by [`Walk::found`].
    Query(Query),
    /// Answered by [`Walk::acted`].
    Act {
        effect: Box<Effect>,
        filler: Option<SpokenText>,
    },
    /// Answered by [`Walk::recorded`].
    Record(VoicemailDetails),
    /// A failure is answered by [`Walk::not_transferred`].
    Transfer(TransferRequest),
    HangUp,
}

/// An effect that the flow does not wait for.
#[derive(Clone, Debug)]
pub enum BackgroundEffect {
    Remember {
        number: String,
        name: String,
        var: Var,
    },
    /// Starts or pauses the call's recording.
    Recording(bool),
    /// Erases the call's message of this number, which was only a command.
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

/// What staff ask for by phone. The reply's body is the answer.
#[derive(Clone, Debug)]
pub enum StaffTask {
    SignIn {
        keys: Var,
        pin: Var,
    },
    Mailbox {
        person: i64,
    },
    Fetch {
        message: i64,
        language: String,
    },
    Mark {
        message: i64,
        done: bool,
    },
    KeepDraft {
        greeting: String,
    },
    DropRecording {
        greeting: String,
    },
    Override {
        switch: OverrideKind,
        language: String,
    },
}

/// What is stored with a message.
#[derive(Clone, Debug, Default)]
pub struct VoicemailDetails {
    pub recipient: Option<String>,
    pub name: Option<String>,
    pub callback: Option<String>,
    /// It is a greeting that staff are recording, and no message.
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
        inquiry: KnowledgeSearch,
    },
    Fields {
        fields: Vec<Slot>,
        dialogue: Arc<Transcript>,
    },
    Summary(Arc<Transcript>),
}

/// The result of the [`Query`] in the same place.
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
    pub interruptible: bool,
    pub until_heard: bool,
    /// Played in place of the words, which are said only if it cannot be.
    pub clip: Option<Clip>,
}

/// Where a line's words come from.
#[derive(Clone, Debug)]
pub enum Wording {
    Fixed(String),
    Generated {
        brief: Box<Brief>,
        otherwise: String,
    },
}

/// What kind of reply a line is, from the most to the least welcome.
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
    pub fn describe(&self, reply: &EffectResult) -> String {
        let request = |request: &HttpRequest| {
            format!(
                "{} {}",
                format!("{:?}", request.method).to_uppercase(),
                request.url.masked()
            )
        };
        let what = match self {
            Effect::Request(sent) => request(sent),
            Effect::Tool(call) => format!("tool {}", call.tool),
            Effect::Staff(task) => match task {
                StaffTask::SignIn { .. } => match reply.body["person"].as_i64() {
                    Some(person) => format!("person {person} signed in"),
                    None => "a sign-in was refused".to_owned(),
                },
                StaffTask::Mailbox { .. } => "counted messages".to_owned(),
                StaffTask::Fetch { message, .. } => format!("fetched message {message}"),
                StaffTask::Mark { message, done } => format!(
                    "marked message {message} {}",
                    if *done { "done" } else { "heard" }
                ),
                StaffTask::KeepDraft { greeting } => format!("recorded the greeting `{greeting}`"),
                StaffTask::DropRecording { greeting } => {
                    format!("erased the recording of `{greeting}`")
                }
                StaffTask::Override { .. } if reply.body.is_null() => {
                    "left the hours as they were".to_owned()
                }
                StaffTask::Override { switch, .. } => {
                    let open = *switch == OverrideKind::Open;
                    format!("{} the office", if open { "opened" } else { "closed" })
                }
            },
            Effect::Write { table, .. } => format!("write to {table}"),
            Effect::Approve { question, .. } => format!("approval: {question}"),
            Effect::Post(Outgoing::Request(sent)) => format!("queued {}", request(sent)),
            Effect::Post(Outgoing::Tool(call)) => format!("queued tool {}", call.tool),
            Effect::Post(Outgoing::Sms { to, text, .. }) => format!("queued sms to {to}: {text}"),
            Effect::Post(Outgoing::Email {
                to, subject, text, ..
            }) => {
                let to: Vec<_> = to.iter().map(|to| to.masked()).collect();
                format!(
                    "queued email to {}: {}: {}",
                    to.join(", "),
                    subject.masked(),
                    text.masked()
                )
            }
            Effect::Post(Outgoing::Notice { text, fields, .. }) => {
                format!("queued notice: {} {fields}", text.masked())
            }
        };
        match (reply.status, &reply.error, self) {
            (Some(status), ..) => format!("{what} ({status})"),
            (_, Some(_), _) => format!("{} (failed)", what.trim_start_matches("queued ")),
            (.., Effect::Approve { .. }) => format!(
                "{what} ({})",
                reply.body.as_bool().map_or("no answer", |yes| if yes {
                    "approved"
                } else {
                    "refused"
                })
            ),
            _ => what,
        }
    }
}
