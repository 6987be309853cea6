//! Small values with a syntax of their own in a flow file: durations, variable names and keypad keys.

use schemars::JsonSchema;
use serde::Deserialize;

use super::vars::strip_vars_prefix;

/// A length of time, written with its unit: `500ms`, `5s`, `2m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Span {
    pub ms: u64,
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Span, String> {
        const HOUR_MS: f64 = 3_600_000.0;
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit_ms = match unit.to_lowercase().as_str() {
            "ms" => 1.0,
            "s" | "sec" | "second" | "seconds" => 1000.0,
            "m" | "min" | "minute" | "minutes" => 60_000.0,
            _ => f64::NAN,
        };
        match number.trim().parse::<f64>().map(|number| number * unit_ms) {
            Ok(ms) if (0.0..=HOUR_MS).contains(&ms) => Ok(Span {
                ms: ms.round() as u64,
            }),
            _ => Err(format!(
                "`{text}` is not a time of up to an hour with its unit, such as 500ms, 5s or 2m"
            )),
        }
    }
}

/// A variable that a flow may write, without `vars.`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Name, String> {
        let name = strip_vars_prefix(&text);
        let word = name
            .strip_prefix("contact.")
            .or_else(|| name.strip_prefix("flow."))
            .unwrap_or(name);
        let valid = word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !["vars", "variables"].contains(&word);
        match valid {
            true => Ok(Name(name.to_owned())),
            false => Err(format!(
                "`{text}` cannot name a variable: use letters, digits and `_`, starting with a letter"
            )),
        }
    }
}

/// A key that frames keypad input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Key(pub char);

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(text: String) -> Result<Key, String> {
        match text.as_str() {
            "*" => Ok(Key('*')),
            "#" => Ok(Key('#')),
            _ => Err(r##"expected "*" or "#", in quotes"##.to_owned()),
        }
    }
}
