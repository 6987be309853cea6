//! Faults with which a flow runs, but seldom as its author meant.

use super::{Fault, Report, Severity};
use crate::flow::condition::{Condition, Test};
use crate::flow::document::Flow;
use crate::flow::node::Verb;

/// The warnings for a flow. `can_transfer` is false when it will run on a line that cannot.
pub fn check(flow: &Flow, can_transfer: bool) -> Vec<Fault> {
    let mut report = Report::new(flow, Severity::Warning);
    for (index, node) in flow.nodes.values().enumerate() {
        for condition in node.verb.conditions() {
            if let Condition::Compare {
                test: Test::Matches(Err(error)),
                ..
            } = condition
            {
                report.node(
                    index,
                    format!(
                        "`matches` is not a valid regular expression ({error}), so it never matches"
                    ),
                );
            }
        }
        if !can_transfer && matches!(node.verb, Verb::Transfer(_)) {
            report.node(
                index,
                "this line cannot transfer, so callers will leave by `failed`",
            );
        }
    }
    report.finish()
}
