//! The scripted callers of `flow test`.

use std::path::PathBuf;

use indexmap::IndexMap;
use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use tipring_call::{Outcome, Record};
use tipring_flow::effect::Reply;
use tipring_flow::{Exit, Span, same, text_of, yaml};
use tipring_runner::{Rehearsal, Script};
use tipring_store::Message;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    pub name: String,
    pub caller_id: Option<String>,
    pub caller_name: Option<String>,
    #[serde(default, deserialize_with = "site_time")]
    pub now: Option<DateTime>,
    /// False plays a box that has started offline, with no clock of its own.
    pub time_known: Option<bool>,
    #[serde(default)]
    pub caller: Vec<Step>,
    /// The result of each transfer in turn.
    #[serde(default)]
    pub transfers: Vec<Transferred>,
    /// The reply to each request or tool call that is waited for, in turn.
    #[serde(default)]
    pub replies: Vec<Scripted>,
    #[serde(default)]
    pub approvals: Vec<Decision>,
    /// CSV files to fill the site's tables from, by table.
    #[serde(default)]
    pub tables: IndexMap<String, PathBuf>,
    /// A CSV file of people, in place of the site's directory.
    pub directory: Option<PathBuf>,
    /// Variables that the call starts with. `contact.` ones stand for what is remembered.
    #[serde(default, deserialize_with = "yaml::spelled")]
    pub vars: IndexMap<String, Value>,
    #[serde(default)]
    pub expect: Expectation,
}

#[derive(Deserialize)]
#[serde(try_from = "WrittenStep")]
pub(super) enum Step {
    Say(String),
    Audio(PathBuf),
    Keys(String),
    Silence(Span),
}

fn site_time<'de, D: serde::Deserializer<'de>>(reader: D) -> Result<Option<DateTime>, D::Error> {
    let read = |text: String| {
        let fault = |_| format!("`{text}` is not a date and time; write it as 2027-01-04T10:00");
        text.parse()
            .map_err(fault)
            .map_err(serde::de::Error::custom)
    };
    Option::<String>::deserialize(reader)?.map(read).transpose()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenStep {
    say: Option<String>,
    audio: Option<PathBuf>,
    keys: Option<String>,
    silence: Option<Span>,
}

impl TryFrom<WrittenStep> for Step {
    type Error = &'static str;

    fn try_from(step: WrittenStep) -> Result<Step, Self::Error> {
        let given = [
            step.say.map(Step::Say),
            step.audio.map(Step::Audio),
            step.keys.map(Step::Keys),
            step.silence.map(Step::Silence),
        ];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (Some(Step::Keys(keys)), None) if !is_keys(&keys) => Err(
                "`keys` takes 0 to 9, `*`, `#`, A to D, and `,` for a pause; put them in quotes",
            ),
            (Some(step), None) => Ok(step),
            _ => Err("a step is one of `say`, `audio`, `keys` and `silence`"),
        }
    }
}

pub(super) fn is_keys(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|key| "0123456789*#ABCD,".contains(key))
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Transferred {
    Answered,
    Busy,
    NoAnswer,
    Failed,
}

impl From<Transferred> for Result<(), Exit> {
    fn from(result: Transferred) -> Self {
        match result {
            Transferred::Answered => Ok(()),
            Transferred::Busy => Err(Exit::Busy),
            Transferred::NoAnswer => Err(Exit::NoAnswer),
            Transferred::Failed => Err(Exit::Failed),
        }
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scripted {
    status: Option<u16>,
    #[serde(default)]
    body: Value,
    /// A failure with no reply, such as a time-out.
    error: Option<String>,
}

impl From<Scripted> for Reply {
    fn from(
        Scripted {
            status,
            body,
            error,
        }: Scripted,
    ) -> Reply {
        let status = status.or(error.is_none().then_some(200));
        let refusal = status
            .filter(|status| !(200..300).contains(status))
            .map(|status| format!("the server replied {status}"));
        Reply {
            status,
            body,
            error: error.or(refusal),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Decision {
    Approved,
    Refused,
    NoAnswer,
}

impl Case {
    pub fn rehearsal(&self) -> Rehearsal {
        let decide = |decision: &Decision| match decision {
            Decision::Approved => Some(true),
            Decision::Refused => Some(false),
            Decision::NoAnswer => None,
        };
        let script = Script {
            replies: self.replies.iter().cloned().map(Reply::from).collect(),
            approvals: self.approvals.iter().map(decide).collect(),
        };
        Rehearsal {
            transfers: self
                .transfers
                .iter()
                .map(|result| (*result).into())
                .collect(),
            script,
            mute: false,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expectation {
    outcome: Option<Outcome>,
    to: Option<String>,
    /// A subset. Null means unset.
    #[serde(deserialize_with = "yaml::spelled")]
    vars: IndexMap<String, Value>,
    path: Option<Vec<String>>,
    /// Each must be part of some line.
    said: Vec<String>,
    /// None may be part of any line.
    unsaid: Vec<String>,
    /// Each must be part of some action in the call's log.
    actions: Vec<String>,
    /// An item for each entry. `text` must be a part of its words.
    inbox: Option<Vec<Entry>>,
}

/// What a call left for staff.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Entry {
    #[serde(rename = "for")]
    recipient: Option<String>,
    name: Option<String>,
    callback: Option<String>,
    text: Option<String>,
    urgent: Option<bool>,
}

impl From<Message> for Entry {
    fn from(message: Message) -> Entry {
        Entry {
            recipient: message.recipient,
            name: message.name,
            callback: message
                .callback
                .or(message.caller.filter(|_| !message.caller_declined)),
            text: Some(message.transcript),
            urgent: Some(message.urgent),
        }
    }
}

impl Entry {
    fn is_met_by(&self, got: &Entry) -> bool {
        let holds =
            |wanted: &Option<String>, got: &Option<String>, test: fn(&str, &str) -> bool| {
                wanted
                    .as_ref()
                    .is_none_or(|wanted| got.as_ref().is_some_and(|got| test(got, wanted)))
            };
        holds(&self.recipient, &got.recipient, same)
            && holds(&self.name, &got.name, same)
            && holds(&self.callback, &got.callback, same)
            && holds(&self.text, &got.text, |got, wanted| got.contains(wanted))
            && self.urgent.is_none_or(|urgent| got.urgent == Some(urgent))
    }
}

impl Expectation {
    /// Each way in which the call was not as expected.
    pub fn misses(&self, record: &Record, inbox: &[Entry]) -> Vec<String> {
        let mut misses = Vec::new();
        let is_met = |wanted: &&Vec<Entry>| {
            wanted.len() == inbox.len()
                && wanted
                    .iter()
                    .zip(inbox)
                    .all(|(wanted, got)| wanted.is_met_by(got))
        };
        if let Some(wanted) = self.inbox.as_ref().filter(|wanted| !is_met(wanted)) {
            misses.push(format!(
                "inbox: expected {}, got {}",
                json!(wanted),
                json!(inbox)
            ));
        }
        if let Some(outcome) = self.outcome.filter(|outcome| *outcome != record.outcome) {
            misses.push(format!(
                "outcome: expected {outcome}, got {}",
                record.outcome
            ));
        }
        if let Some(to) = self
            .to
            .as_ref()
            .filter(|to| tipring_site::dialable(to).ok() != record.to)
        {
            misses.push(format!(
                "to: expected {to}, got {}",
                record.to.as_deref().unwrap_or("no transfer")
            ));
        }
        for (name, wanted) in &self.vars {
            let got = record.vars.get(name).unwrap_or(&Value::Null);
            if !alike(wanted, got) {
                misses.push(format!("vars.{name}: expected {wanted}, got {got}"));
            }
        }
        if let Some(path) = self.path.as_ref().filter(|path| **path != record.path) {
            misses.push(format!(
                "path: expected {}, got {}",
                path.join(" "),
                record.path.join(" ")
            ));
        }
        let unsaid = self
            .said
            .iter()
            .filter(|words| !record.said().any(|line| line.contains(words.as_str())));
        misses.extend(unsaid.map(|words| format!("said: no line holds \"{words}\"")));
        let blurted = self
            .unsaid
            .iter()
            .filter(|words| record.said().any(|line| line.contains(words.as_str())));
        misses.extend(blurted.map(|words| format!("unsaid: a line holds \"{words}\"")));
        let undone = self.actions.iter().filter(|words| {
            !record
                .actions
                .iter()
                .any(|action| action.contains(words.as_str()))
        });
        misses.extend(undone.map(|words| format!("actions: none holds \"{words}\"")));
        misses
    }
}

/// Compares as a branch does, and a map by the keys that are wanted.
fn alike(wanted: &Value, got: &Value) -> bool {
    match (wanted, got) {
        (Value::Object(wanted), _) => wanted.iter().all(|(key, wanted)| alike(wanted, &got[key])),
        (Value::Array(wanted), Value::Array(got)) => {
            wanted.len() == got.len() && wanted.iter().zip(got).all(|(a, b)| alike(a, b))
        }
        (Value::Null, _) | (_, Value::Null) => wanted == got,
        _ => same(&text_of(wanted), &text_of(got)),
    }
}
