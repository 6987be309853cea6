//! The scripted callers of `flow test`.

use std::path::PathBuf;

use indexmap::IndexMap;
use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use tipring_call::{CallOutcome, CallRecord};
use tipring_flow::effect::EffectResult;
use tipring_flow::{Exit, Span, same_text, text_of, yaml};
use tipring_runner::{ScriptedResults, SimulationOptions};
use tipring_store::Message;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TestCase {
    pub name: String,
    pub caller_id: Option<String>,
    pub caller_name: Option<String>,
    #[serde(default, deserialize_with = "site_time")]
    pub now: Option<DateTime>,
    /// False plays a box that has started offline, with no clock of its own.
    pub time_known: Option<bool>,
    #[serde(default)]
    pub caller: Vec<CallerStep>,
    /// The result of each transfer in turn.
    #[serde(default)]
    pub transfers: Vec<ScriptedTransfer>,
    /// The reply to each request or tool call that is waited for, in turn.
    #[serde(default)]
    pub replies: Vec<ScriptedReply>,
    #[serde(default)]
    pub approvals: Vec<ScriptedApproval>,
    /// CSV files to fill the site's tables from, by table.
    #[serde(default)]
    pub tables: IndexMap<String, PathBuf>,
    /// A CSV file of people, in place of the site's directory.
    pub directory: Option<PathBuf>,
    /// Variables that the call starts with. `contact.` ones stand for what is remembered.
    #[serde(default, deserialize_with = "yaml::keep_spelling")]
    pub vars: IndexMap<String, Value>,
    #[serde(default)]
    pub expect: Expectation,
}

#[derive(Deserialize)]
#[serde(try_from = "WrittenStep")]
pub(super) enum CallerStep {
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

impl TryFrom<WrittenStep> for CallerStep {
    type Error = &'static str;

    fn try_from(step: WrittenStep) -> Result<CallerStep, Self::Error> {
        let given = [
            step.say.map(CallerStep::Say),
            step.audio.map(CallerStep::Audio),
            step.keys.map(CallerStep::Keys),
            step.silence.map(CallerStep::Silence),
        ];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (Some(CallerStep::Keys(keys)), None) if !is_keys(&keys) => Err(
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
pub(super) enum ScriptedTransfer {
    Answered,
    Busy,
    NoAnswer,
    Failed,
}

impl From<ScriptedTransfer> for Result<(), Exit> {
    fn from(result: ScriptedTransfer) -> Self {
        match result {
            ScriptedTransfer::Answered => Ok(()),
            ScriptedTransfer::Busy => Err(Exit::Busy),
            ScriptedTransfer::NoAnswer => Err(Exit::NoAnswer),
            ScriptedTransfer::Failed => Err(Exit::Failed),
        }
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ScriptedReply {
    status: Option<u16>,
    #[serde(default)]
    body: Value,
    /// A failure with no reply, such as a time-out.
    error: Option<String>,
}

impl From<ScriptedReply> for EffectResult {
    fn from(
        ScriptedReply {
            status,
            body,
            error,
        }: ScriptedReply,
    ) -> EffectResult {
        let status = status.or(error.is_none().then_some(200));
        let refusal = status
            .filter(|status| !(200..300).contains(status))
            .map(|status| format!("the server replied {status}"));
        EffectResult {
            status,
            body,
            error: error.or(refusal),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ScriptedApproval {
    Approved,
    Refused,
    NoAnswer,
}

impl TestCase {
    pub fn rehearsal(&self) -> SimulationOptions {
        let decide = |decision: &ScriptedApproval| match decision {
            ScriptedApproval::Approved => Some(true),
            ScriptedApproval::Refused => Some(false),
            ScriptedApproval::NoAnswer => None,
        };
        let script = ScriptedResults {
            replies: self
                .replies
                .iter()
                .cloned()
                .map(EffectResult::from)
                .collect(),
            approvals: self.approvals.iter().map(decide).collect(),
        };
        SimulationOptions {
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
    outcome: Option<CallOutcome>,
    to: Option<String>,
    /// A subset. Null means unset.
    #[serde(deserialize_with = "yaml::keep_spelling")]
    vars: IndexMap<String, Value>,
    path: Option<Vec<String>>,
    /// Each must be part of some line.
    said: Vec<String>,
    /// None may be part of any line.
    unsaid: Vec<String>,
    /// Each must be part of some action in the call's log.
    actions: Vec<String>,
    /// An item for each entry. `text` must be a part of its words.
    inbox: Option<Vec<InboxEntry>>,
}

/// What a call left for staff.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct InboxEntry {
    #[serde(rename = "for")]
    recipient: Option<String>,
    name: Option<String>,
    callback: Option<String>,
    text: Option<String>,
    urgent: Option<bool>,
}

impl From<Message> for InboxEntry {
    fn from(message: Message) -> InboxEntry {
        InboxEntry {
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

impl InboxEntry {
    fn matches(&self, got: &InboxEntry) -> bool {
        let holds =
            |wanted: &Option<String>, got: &Option<String>, test: fn(&str, &str) -> bool| {
                wanted
                    .as_ref()
                    .is_none_or(|wanted| got.as_ref().is_some_and(|got| test(got, wanted)))
            };
        holds(&self.recipient, &got.recipient, same_text)
            && holds(&self.name, &got.name, same_text)
            && holds(&self.callback, &got.callback, same_text)
            && holds(&self.text, &got.text, |got, wanted| got.contains(wanted))
            && self.urgent.is_none_or(|urgent| got.urgent == Some(urgent))
    }
}

impl Expectation {
    /// Each way in which the call was not as expected.
    pub fn misses(&self, record: &CallRecord, inbox: &[InboxEntry]) -> Vec<String> {
        let mut misses = Vec::new();
        let is_met = |wanted: &&Vec<InboxEntry>| {
            wanted.len() == inbox.len()
                && wanted
                    .iter()
                    .zip(inbox)
                    .all(|(wanted, got)| wanted.matches(got))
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
            if !value_matches(wanted, got) {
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
fn value_matches(wanted: &Value, got: &Value) -> bool {
    match (wanted, got) {
        (Value::Object(wanted), _) => wanted
            .iter()
            .all(|(key, wanted)| value_matches(wanted, &got[key])),
        (Value::Array(wanted), Value::Array(got)) => {
            wanted.len() == got.len() && wanted.iter().zip(got).all(|(a, b)| value_matches(a, b))
        }
        (Value::Null, _) | (_, Value::Null) => wanted == got,
        _ => same_text(&text_of(wanted), &text_of(got)),
    }
}
