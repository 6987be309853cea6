//! Short captions for the nodes and edges of a flow's drawing. Reception staff see them, so they hold no secret or URL.

use std::collections::HashSet;

use serde_json::Value;

use super::text;
use crate::MASK;

const MAX_CHARS: usize = 120;
/// The keys that best summarise a node, the best first.
const SUMMARY_KEYS: [&str; 14] = [
    "prompt", "subject", "text", "generate", "greeting", "question", "consent", "say", "to",
    "name", "table", "flow", "do", "into",
];
const COMPARATORS: [(&str, &str); 8] = [
    ("equals", "="),
    ("not_equals", "≠"),
    ("contains", "contains"),
    ("matches", "matches"),
    ("greater_than", ">"),
    ("less_than", "<"),
    ("at_least", "≥"),
    ("at_most", "≤"),
];

fn is_true(value: &Value) -> bool {
    text(value).is_some_and(|text| ["true", "yes", "on"].contains(&&*text.to_lowercase()))
}

fn variable(path: &str) -> &str {
    let path = path.trim_matches(['{', '}', ' ']);
    ["vars.", "variables."]
        .iter()
        .find_map(|root| path.strip_prefix(root))
        .unwrap_or(path)
}

/// The variables that hold secret answers.
pub(super) fn secret_vars<'a>(nodes: impl Iterator<Item = &'a Value>) -> HashSet<String> {
    let asks = nodes
        .map(|node| &node["collect"])
        .filter(|collect| is_true(&collect["secret"]));
    asks.filter_map(|collect| Some(variable(&text(&collect["into"])?).to_owned()))
        .collect()
}

/// The first text of a list, or of a text in several languages.
fn first_text(value: &Value) -> Option<String> {
    match value {
        Value::Object(map) => text(map.values().next()?),
        Value::Array(items) => text(items.first()?),
        other => text(other),
    }
}

fn truncate(text: &str) -> String {
    let words = Vec::from_iter(text.split_whitespace());
    words.join(" ").chars().take(MAX_CHARS).collect()
}

pub(crate) fn verb(name: &str, value: &Value) -> String {
    let words = match (name, value) {
        ("request", Value::Object(map)) => map.get("via").and_then(text),
        ("request" | "press", _) | (_, Value::Bool(_)) => None,
        ("set" | "append" | "increment" | "extract", Value::Object(map)) => {
            Some(map.keys().cloned().collect::<Vec<_>>().join(", "))
        }
        (_, Value::Object(map)) if !map.keys().all(|key| crate::yaml::is_language(key)) => {
            SUMMARY_KEYS
                .iter()
                .find_map(|key| first_text(map.get(*key)?))
        }
        _ => first_text(value),
    };
    truncate(&words.unwrap_or_default())
}

pub(crate) fn condition(when: &Value, secrets: &HashSet<String>) -> String {
    let var = text(&when["var"]).unwrap_or_default();
    let var = variable(&var);
    let part = |(key, value): (&String, &Value)| {
        let joined = |word: &str| {
            let parts = value
                .as_array()?
                .iter()
                .map(|inner| condition(inner, secrets));
            Some(parts.collect::<Vec<_>>().join(word))
        };
        match key.as_str() {
            "var" | "examples" => None,
            "intent" => text(value)
                .map(|question| question.trim_start_matches("does the caller ").to_owned()),
            "open" => Some(if is_true(value) { "open" } else { "closed" }.to_owned()),
            "is_set" | "is_empty" if is_true(value) == (key == "is_set") => {
                Some(format!("{var} is set"))
            }
            "is_set" | "is_empty" => Some(format!("{var} is empty")),
            "all" => joined(" and "),
            "any" => joined(" or "),
            "not" => Some(format!("not ({})", condition(value, secrets))),
            other => {
                let sign = COMPARATORS
                    .iter()
                    .find(|(name, _)| *name == other)
                    .map_or(other, |(_, sign)| sign);
                let operand = if secrets.contains(var) {
                    MASK.to_owned()
                } else {
                    first_text(value).unwrap_or_default()
                };
                Some(format!("{var} {sign} {operand}"))
            }
        }
    };
    let parts: Vec<_> = when
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(part)
        .collect();
    truncate(&parts.join(" and "))
}
