//! Writes the YAML text of new values, in the style of the example flows.

use serde_json::Value;

/// A longer map or list is written a line to an entry.
const MAX_INLINE_CHARS: usize = 72;
/// At any depth less than a node's verb, everything is written a line to an entry.
const INLINE_DEPTH: usize = 3;

/// How a document is written.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub newline: &'static str,
    /// It is JSON, and should stay so.
    pub json: bool,
}

impl Style {
    pub fn of(source: &str) -> Style {
        Style {
            newline: if source.contains("\r\n") {
                "\r\n"
            } else {
                "\n"
            },
            json: serde_json::from_str::<serde::de::IgnoredAny>(source).is_ok(),
        }
    }

    /// Only a name goes without quotes.
    pub fn text(self, text: &str) -> String {
        let is_name = text.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && text
                .chars()
                .all(|c| c.is_alphanumeric() || "_.-/".contains(c))
            && !["true", "false", "null", "yes", "no", "on", "off"]
                .contains(&&*text.to_lowercase());
        if is_name && !self.json {
            return text.to_owned();
        }
        // JSON leaves bare some characters that YAML does not allow.
        let escaped = |c: char| match c {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
            _ => c.to_string(),
        };
        Value::from(text).to_string().chars().map(escaped).collect()
    }

    pub fn inline(self, value: &Value) -> String {
        let joined = |parts: Vec<String>| parts.join(", ");
        match value {
            Value::String(text) => self.text(text),
            // A key that is `null` counts as absent, and one that is `~` as present.
            Value::Null if !self.json => "~".to_owned(),
            Value::Array(items) => format!(
                "[{}]",
                joined(items.iter().map(|item| self.inline(item)).collect())
            ),
            Value::Object(entries) if !entries.is_empty() => {
                let entry = |(key, value): (&String, _)| {
                    format!("{}: {}", self.text(key), self.inline(value))
                };
                format!("{{ {} }}", joined(entries.iter().map(entry).collect()))
            }
            other => other.to_string(),
        }
    }

    /// What follows a key's colon or an item's dash, at this nesting.
    pub fn value_text(self, value: &Value, nesting: Nesting, is_item: bool) -> String {
        let inline = self.inline(value);
        let children: Vec<(Option<&str>, &Value)> = match value {
            Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
            Value::Object(entries) => entries
                .iter()
                .map(|(key, value)| (Some(&**key), value))
                .collect(),
            _ => Vec::new(),
        };
        let is_flat = children
            .iter()
            .all(|(_, child)| !child.is_object() && !child.is_array());
        let is_small = is_flat
            && inline.len() <= MAX_INLINE_CHARS
            && (value.is_array() || !is_item && nesting.depth >= INLINE_DEPTH);
        if nesting.inline || children.is_empty() || is_small {
            return format!(" {inline}");
        }
        let inner = Nesting {
            indent: nesting.indent + 2,
            depth: nesting.depth + 1,
            ..nesting
        };
        let lines: Vec<_> = children
            .into_iter()
            .map(|(key, child)| self.entry(key, child, inner))
            .collect();
        let separator = self.separator(inner);
        format!(
            "{}{}",
            if is_item { " " } else { &separator },
            lines.join(&separator)
        )
    }

    /// A key with its value, or an item.
    pub fn entry(self, key: Option<&str>, value: &Value, nesting: Nesting) -> String {
        match key {
            Some(key) => format!(
                "{}:{}",
                self.text(key),
                self.value_text(value, nesting, false)
            ),
            None if nesting.inline => self.inline(value),
            None => format!("-{}", self.value_text(value, nesting, true)),
        }
    }

    /// The text between one entry and the next.
    pub fn separator(self, nesting: Nesting) -> String {
        match nesting.inline {
            true => ", ".to_owned(),
            false => format!("{}{}", self.newline, " ".repeat(nesting.indent)),
        }
    }
}

/// How an entry is nested.
#[derive(Clone, Copy)]
pub(super) struct Nesting {
    pub inline: bool,
    pub indent: usize,
    /// 1 at the top of the file.
    pub depth: usize,
}
