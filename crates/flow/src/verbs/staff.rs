//! The `staff` verb and its menu's actions, and the details that a `message` can ask for.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::template::Text;

/// Lets staff sign in with a PIN, to hear messages, record greetings, and close or open the office.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Staff {
    /// Asks for the extension.
    pub prompt: Option<Text>,
}

/// Something that a message asks for before it is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// Into the variable `name`, unless that is set.
    Name,
    /// A number to call back, confirmed, into the variable `callback`.
    Number,
}

/// What a hidden node of the staff's menu does. No flow file can hold one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StaffAction {
    SignIn,
    CountMessages,
    NextMessage,
    PlayMessage,
    MarkHeard,
    MarkDone,
    NextGreeting,
    PlayGreeting,
    RecordGreeting,
    PlayDraft,
    KeepDraft,
    DropRecording,
    Close,
    CloseBriefly,
    Open,
}
