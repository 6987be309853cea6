//! Checks of a flow. `errors` stop it being loaded, `steps` stop it being saved, and the rest are warnings.

mod conditions;
mod dataflow;
mod errors;
mod languages;
mod people;
mod steps;
#[cfg(test)]
mod tests;
mod uses;
mod warnings;

use std::fmt;

pub(super) use errors::errors;
pub use people::check_people;
pub use steps::check_steps;
pub use uses::{ConnectionUse, Resource, ResourceUse};
pub use warnings::check_warnings;

use super::document::Flow;
use super::yaml::{Position, YamlError, nearest};

/// Each suggestion compares with every name, so a flow full of faults gets only the first few.
const MAX_SUGGESTIONS: usize = 20;

/// Whether a fault stops a flow from being saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// One thing wrong with a flow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub severity: Severity,
    pub node: Option<String>,
    pub position: Position,
    pub message: String,
}

impl Fault {
    pub(super) fn unreadable(node: Option<&str>, error: YamlError) -> Fault {
        let (position, message) = (error.position.unwrap_or_default(), error.message);
        Fault {
            severity: Severity::Error,
            node: node.map(str::to_owned),
            position,
            message,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: ", self.position)?;
        if self.severity == Severity::Warning {
            f.write_str("warning: ")?;
        }
        if let Some(node) = &self.node {
            write!(f, "node `{node}`: ")?;
        }
        f.write_str(&self.message)
    }
}

/// Every error in a flow, a line each.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))]
pub struct Faults(pub Vec<Fault>);

/// Whether a text is only white space. Pasted text may hold zero-width spaces.
fn is_blank(text: &str) -> bool {
    let is_unseen = |c| matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    text.chars().all(|c| c.is_whitespace() || is_unseen(c))
}

/// Collects the faults of one severity.
struct Checker<'a> {
    flow: &'a Flow,
    severity: Severity,
    faults: Vec<Fault>,
}

impl<'a> Checker<'a> {
    fn new(flow: &'a Flow, severity: Severity) -> Self {
        Checker {
            flow,
            severity,
            faults: Vec::new(),
        }
    }

    fn add(&mut self, node: Option<usize>, position: Position, message: impl Into<String>) {
        let node = node.map(|index| self.flow.id(index).to_owned());
        self.faults.push(Fault {
            severity: self.severity,
            node,
            position,
            message: message.into(),
        });
    }

    /// The nearest of `names`, for "did you mean".
    fn suggest<'n>(&self, word: &str, names: impl Iterator<Item = &'n String>) -> Option<&'n str> {
        let has_room = self.faults.len() < MAX_SUGGESTIONS;
        has_room.then(|| nearest(word, names.map(String::as_str)))?
    }

    fn add_at_node(&mut self, index: usize, message: impl Into<String>) {
        self.add(Some(index), self.flow.nodes[index].position, message);
    }

    fn finish(mut self) -> Vec<Fault> {
        self.faults.sort_by_key(|fault| fault.position);
        self.faults.dedup();
        self.faults
    }
}
