//! Merge: describes the parts of a flow that conflict, for someone who has never seen its YAML.

use std::collections::HashSet;

use serde_json::Value;

use crate::node::Exit;
use crate::outline::caption;
use crate::outline::{self, TOP_LINKS};

pub(super) fn is_link(key: &str) -> bool {
    key == "else" || Exit::NAMES.contains(&key) || TOP_LINKS.iter().any(|top| top == key)
}

pub(super) fn key(key: &str) -> String {
    match key {
        "next" | "else" => "where it leads".to_owned(),
        "when" => "the condition".to_owned(),
        "start" => "the first step".to_owned(),
        "also" => "side actions".to_owned(),
        other => other.replace('_', " "),
    }
}

fn condition(when: &Value) -> String {
    caption::condition(when, &HashSet::new())
}

pub(super) fn value(of: &Value) -> String {
    match of {
        Value::Bool(holds) => if *holds { "yes" } else { "no" }.to_owned(),
        Value::Array(items) if !items.is_empty() => {
            Vec::from_iter(items.iter().map(value)).join("; ")
        }
        Value::Object(map) if !map.is_empty() => {
            let parts = map.iter().map(|(name, inner)| match name.as_str() {
                "when" => format!("if {}", condition(inner)),
                "next" => format!("then “{}”", value(inner)),
                "else" => format!("otherwise “{}”", value(inner)),
                _ if inner.is_object() => format!("{} ({})", key(name), value(inner)),
                _ => format!("{}: {}", key(name), value(inner)),
            });
            Vec::from_iter(parts).join(", ")
        }
        scalar => outline::text(scalar)
            .filter(|text| !text.trim().is_empty())
            .unwrap_or_else(|| "(blank)".to_owned()),
    }
}

/// What one side has under a key.
pub(super) fn side(key: &str, has: Option<&Value>) -> String {
    match has {
        None if is_link(key) => "Nowhere".to_owned(),
        None => "Removed".to_owned(),
        Some(when) if key == "when" => format!("If {}", condition(when)),
        Some(to) if is_link(key) => format!("The step “{}”", value(to)),
        Some(other) => value(other),
    }
}

/// Names one item of a list. `number` counts from 1.
pub(super) fn item(item: &Value, number: usize) -> String {
    let subject = item.get("question").or(item.get("file"));
    match (item.get("when"), item.get("else"), subject) {
        (Some(when), ..) => format!("the edge “{}”", condition(when)),
        (_, Some(_), _) => "the edge “otherwise”".to_owned(),
        (.., Some(subject)) => format!("“{}”", value(subject)),
        _ => format!("item {number}"),
    }
}
