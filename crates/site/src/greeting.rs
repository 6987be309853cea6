//! A greeting that staff have written or recorded in place of a flow's own line, and the rules for its name and text.

use schemars::JsonSchema;
use serde::Serialize;

const MAX_NAME_CHARS: usize = 40;
const MAX_TEXT_CHARS: usize = 1_000;

/// What staff have put in place of a flow's own text. A recording takes priority over a text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Greeting {
    pub text: Option<String>,
    pub recording_ms: Option<i64>,
}

/// A greeting in a flow's second language has that language after a dot: `closed.es`.
pub fn check_greeting_name(name: &str) -> Result<(), String> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.".contains(c);
    match name.starts_with(char::is_alphabetic)
        && name.len() <= MAX_NAME_CHARS
        && name.chars().all(plain)
    {
        true => Ok(()),
        false => Err(format!(
            "`{name}` cannot name a greeting: use up to {MAX_NAME_CHARS} small letters, digits, `-` and `_`, starting with a letter"
        )),
    }
}

/// A greeting's text on one line, or `None` if it is empty. It is spoken as it is written.
pub fn tidy_greeting(text: Option<String>) -> Result<Option<String>, String> {
    text.as_deref().into_iter().try_for_each(check_no_braces)?;
    Greeting::tidy_template(text)
}

/// Refuses braces in text that is not a template.
pub(super) fn check_no_braces(text: &str) -> Result<(), String> {
    match text.contains(['{', '}']) {
        true => Err("this is spoken as it is written, and nothing in braces is filled in; write the words themselves".to_owned()),
        false => Ok(()),
    }
}

impl Greeting {
    /// As [`tidy_greeting`], for text whose values are filled in.
    pub fn tidy_template(text: Option<String>) -> Result<Option<String>, String> {
        let text = Vec::from_iter(text.as_deref().unwrap_or_default().split_whitespace()).join(" ");
        match text.chars().count() {
            0 => Ok(None),
            1..=MAX_TEXT_CHARS => Ok(Some(text)),
            _ => Err(format!("a greeting is at most {MAX_TEXT_CHARS} characters")),
        }
    }
}
