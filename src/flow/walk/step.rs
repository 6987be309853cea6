//! What a walk asks a call to do, and what it is told in return.

use serde::{Deserialize, Serialize};

use crate::flow::vars::Vars;
use crate::flow::verbs::Mode;
use crate::language::{Brief, Ending, Expect, Heard, Intent};

/// A step, with the state that the flow is in once the call reaches it.
#[derive(Clone, Debug)]
pub struct Stride {
    pub step: Step,
    /// The ids of the nodes entered since the step before.
    pub entered: Vec<String>,
    /// The links taken since the step before, as node and label.
    pub links: Vec<(String, String)>,
    pub faults: Vec<String>,
    pub vars: Vars,
}

/// One thing to do. After any but `Say`, the walk must be told the result before it goes on.
#[derive(Clone, Debug)]
pub enum Step {
    Say(Line),
    /// Answered by [`Walk::answer`](super::Walk::answer).
    Listen(Question),
    /// Answered by [`Walk::judged`](super::Walk::judged).
    Judge {
        words: String,
        intents: Vec<Intent>,
    },
    /// Answered by [`Walk::recorded`](super::Walk::recorded).
    Record {
        recipient: Option<String>,
    },
    /// A failure is answered by [`Walk::not_transferred`](super::Walk::not_transferred).
    Transfer(Transfer),
    HangUp,
}

/// Something to say.
#[derive(Clone, Debug)]
pub struct Line {
    pub wording: Wording,
    pub source: Source,
    pub interruptible: bool,
    pub until_heard: bool,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Fixed,
    Generated,
    /// The fixed text that stands in for a generated line.
    Otherwise,
    /// A second ask, or a read-back that the flow did not call for.
    Retry,
}

/// How to listen for one answer.
#[derive(Clone, Debug)]
pub struct Question {
    pub expect: Expect,
    pub speech: bool,
    pub keys: bool,
    pub secret: bool,
    pub timeout_ms: u64,
    pub end_silence_ms: Option<u64>,
    pub(super) starts_with: Option<char>,
    pub(super) ends_with: Option<char>,
    /// The values that the next branch tests for.
    pub(super) menu: Vec<String>,
}

/// What the caller did about a question.
#[derive(Clone, Debug)]
pub enum Answer {
    Words(Heard),
    Keys(String),
    Silence,
    /// The caller spoke, but the recogniser failed.
    Unheard,
}

/// A transfer to carry out.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub to: String,
    pub mode: Mode,
    /// What a warm transfer tells the person who answers.
    pub announcement: String,
}

impl Question {
    /// Whether this first key is part of an answer. A `#` left over from the entry before is not.
    pub fn opens_with(&self, key: char) -> bool {
        self.keys
            && (key != '#'
                || [self.starts_with, self.ends_with].contains(&Some('#'))
                || self.offers("#"))
    }

    /// Whether no further key can belong to these.
    pub fn keys_are_whole(&self, keys: &str) -> bool {
        let Some(body) = self.after_opening(keys) else {
            return true;
        };
        if let Some(closing) = self.ends_with {
            return body.ends_with(closing);
        }
        let longer = |value: &String| value.len() > body.len() && value.starts_with(body);
        let sized = self.expect.length.is_some();
        let is_key_menu = !sized
            && self.menu.iter().any(|value| {
                value
                    .chars()
                    .all(|c| c.is_ascii_digit() || "*#".contains(c))
            });
        let on_menu = self.expect.kind == crate::language::Kind::Text
            && is_key_menu
            && !self.menu.iter().any(longer)
            && self.offers(body);
        !body.is_empty()
            && (body.ends_with('#')
                || on_menu
                || self.expect.read_keys(body).ending == Ending::Whole)
    }

    /// The value of a finished keypad entry.
    pub(super) fn read_keys(&self, keys: &str) -> Option<String> {
        let body = self.after_opening(keys)?;
        let body = match self.ends_with {
            Some(closing) => body.strip_suffix(closing)?,
            None if matches!(body, "*" | "#") && self.offers(body) => return Some(body.to_owned()),
            None => body.strip_suffix('#').unwrap_or(body),
        };
        self.expect
            .read_keys(body)
            .value
            .filter(|_| !body.is_empty())
    }

    fn after_opening<'a>(&self, keys: &'a str) -> Option<&'a str> {
        self.starts_with
            .map_or(Some(keys), |opening| keys.strip_prefix(opening))
    }

    fn offers(&self, keys: &str) -> bool {
        self.menu
            .iter()
            .chain(&self.expect.choices)
            .any(|value| value == keys)
    }
}
