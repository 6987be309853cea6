//! The types of a question and its result: what answer is expected, and the answer once parsed.

use jiff::civil::{Date, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Language;

/// The type of an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Kind")]
pub enum AnswerKind {
    #[default]
    Text,
    YesNo,
    Digits,
    Phone,
    Number,
    Date,
    Time,
    Name,
    Spelling,
    Email,
}

/// Which way a date without a year, or a bare weekday, is resolved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Prefer {
    Past,
    #[default]
    Future,
}

impl Prefer {
    /// The direction in time: -1 or 1.
    pub(crate) fn step(self) -> i32 {
        if self == Prefer::Past { -1 } else { 1 }
    }
}

/// All that is known about an answer before it is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Expect {
    pub kind: AnswerKind,
    /// The only values allowed, in the author's spelling. Empty allows any.
    pub choices: Vec<String>,
    /// The exact number of digits or letters.
    pub length: Option<usize>,
    pub max_length: Option<usize>,
    /// Words that are likely but not required: the next branch's keywords, and names.
    pub hints: Vec<String>,
    /// The site's date.
    pub today: Date,
    /// The site's time of day.
    pub now: Time,
    pub prefer: Prefer,
    /// The site's country.
    pub country: tipring_signal::Country,
    /// The words are only stored and not acted on, so there is time for a slower, better transcript.
    pub is_only_kept: bool,
    /// The caller ID, if the line gave it.
    pub caller_number: Option<String>,
    pub language: Language,
}

/// How complete an answer is. Endpointing sets from this the pause that ends the turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Completeness {
    /// Nothing more can belong to it: a yes, or the last digit of a known length.
    Whole,
    /// It reads as finished: a full sentence, or a number of a usual length.
    Likely,
    /// It reads as finished, but is a greeting and a name unless it turns out to ask for something.
    Opening,
    /// It reads as finished, but does not sound so, or was hard to make out.
    Fair,
    /// It may or may not go on: thanks, a fragment.
    Unclear,
    /// More is nearly sure to come: it is one item of a list, a greeting or an introduction.
    Trailing,
    /// It is plainly unfinished: a trailing "and", or too few digits.
    Open,
}

/// An answer, parsed as its question expects.
#[derive(Clone, Debug, PartialEq)]
pub struct ParsedAnswer {
    /// `None` when the answer is none of the things expected.
    pub value: Option<String>,
    /// False when the value should be read back before it is trusted.
    pub sure: bool,
    pub completeness: Completeness,
}
