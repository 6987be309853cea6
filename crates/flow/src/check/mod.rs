//! Finds what is wrong with a flow before a caller does.

mod conditions;
mod errors;
mod languages;
mod people;
mod reach;
mod steps;
#[cfg(test)]
mod tests;
mod uses;
mod warnings;

use std::fmt;

pub(super) use errors::errors;
pub use people::check_people;
pub use steps::check_steps;
pub use uses::{Carried, Resource, Use};
pub use warnings::check;

use super::document::Flow;
use super::yaml::{Mark, YamlError};

/// Whether a fault stops a flow from being saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// One thing wrong with a flow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub severity: Severity,
    pub node: Option<String>,
    pub mark: Mark,
    pub message: String,
}

impl Fault {
    pub(super) fn unreadable(node: Option<&str>, error: YamlError) -> Fault {
        let (mark, message) = (error.mark.unwrap_or_default(), error.message);
        Fault {
            severity: Severity::Error,
            node: node.map(str::to_owned),
            mark,
            message,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}, column {}: ", self.mark.line, self.mark.column)?;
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

/// Whether there is nothing to see in it. Pasting brings spaces of no width.
fn is_blank(text: &str) -> bool {
    let is_unseen = |c| matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    text.chars().all(|c| c.is_whitespace() || is_unseen(c))
}

/// Gathers faults of one severity.
struct Report<'a> {
    flow: &'a Flow,
    severity: Severity,
    faults: Vec<Fault>,
}

impl<'a> Report<'a> {
    fn new(flow: &'a Flow, severity: Severity) -> Self {
        Report {
            flow,
            severity,
            faults: Vec::new(),
        }
    }

    fn at(&mut self, node: Option<usize>, mark: Mark, message: impl Into<String>) {
        let node = node.map(|index| self.flow.id(index).to_owned());
        self.faults.push(Fault {
            severity: self.severity,
            node,
            mark,
            message: message.into(),
        });
    }

    fn node(&mut self, index: usize, message: impl Into<String>) {
        self.at(Some(index), self.flow.nodes[index].mark, message);
    }

    fn finish(mut self) -> Vec<Fault> {
        self.faults.sort_by_key(|fault| fault.mark);
        self.faults.dedup();
        self.faults
    }
}
