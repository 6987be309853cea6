//! The `.cases.yaml` format of `flow test`, and the comparison of each scripted call with what its case expects.

use std::fmt::Display;
use std::iter::zip;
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

use super::simulation::is_keys;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TestCase {
    pub name: String,
    pub caller_id: Option<String>,
    pub caller_name: Option<String>,
    #[serde(default, deserialize_with = "site_time")]
    pub now: Option<DateTime>,
    /// False simulates a box that has started offline, with no clock of its own.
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
    fn from(reply: ScriptedReply) -> EffectResult {
        let status = reply.status.or(reply.error.is_none().then_some(200));
        let refusal = status
            .filter(|status| !(200..300).contains(status))
            .map(|status| format!("the server replied {status}"));
        EffectResult {
            status,
            body: reply.body,
            error: reply.error.or(refusal),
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
    pub fn simulation_options(&self) -> SimulationOptions {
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
            transfers: self.transfers.iter().map(|it| (*it).into()).collect(),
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
#[derive(Default, Deserialize, Serialize, schemars::JsonSchema)]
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
        let holds = |wanted: &Option<String>,
                     got: &Option<String>,
                     test: fn(&str, &str) -> bool| match (wanted, got) {
            (Some(wanted), Some(got)) => test(got, wanted),
            _ => wanted.is_none(),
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
        let mut differs = |what: &str, wanted: &dyn Display, got: &dyn Display| {
            misses.push(format!("{what}: expected {wanted}, got {got}"))
        };
        if let Some(wanted) = &self.inbox
            && !(wanted.len() == inbox.len() && zip(wanted, inbox).all(|(it, got)| it.matches(got)))
        {
            differs("inbox", &json!(wanted), &json!(inbox));
        }
        if let Some(outcome) = self.outcome.filter(|outcome| *outcome != record.outcome) {
            differs("outcome", &outcome, &record.outcome);
        }
        if let Some(to) = &self.to
            && tipring_site::dialable(to).ok() != record.to
        {
            differs("to", to, &record.to.as_deref().unwrap_or("no transfer"));
        }
        for (name, wanted) in &self.vars {
            let got = record.vars.get(name).unwrap_or(&Value::Null);
            if !value_matches(wanted, got) {
                differs(&format!("vars.{name}"), wanted, got);
            }
        }
        if let Some(path) = self.path.as_ref().filter(|path| **path != record.path) {
            differs("path", &path.join(" "), &record.path.join(" "));
        }
        let is_said = |words: &&String| record.said().any(|line| line.contains(*words));
        let is_done = |words: &&String| record.actions.iter().any(|it| it.contains(*words));
        let missing = self.said.iter().filter(|words| !is_said(words));
        misses.extend(missing.map(|words| format!("said: no line holds \"{words}\"")));
        let forbidden = self.unsaid.iter().filter(is_said);
        misses.extend(forbidden.map(|words| format!("unsaid: a line holds \"{words}\"")));
        let undone = self.actions.iter().filter(|words| !is_done(words));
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
