//! The steps that a walk has ready, each with a trace of how the flow got there, for the call's record.

use super::step::Step;
use crate::vars::VarsSnapshot;

/// A step, with what the call's record takes when the call reaches it. The walk runs ahead of the call.
#[derive(Clone, Debug)]
pub struct TracedStep {
    pub step: Step,
    pub trace: Trace,
    pub vars: VarsSnapshot,
}

/// What happened between one step and the next.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The ids of the nodes entered.
    pub entered: Vec<String>,
    /// The links taken, as node and label.
    pub links: Vec<(String, String)>,
    pub faults: Vec<String>,
    /// Whether the caller's words were matched, if intents or knowledge were tried.
    pub matched: Option<bool>,
}

impl Trace {
    /// Takes over the trace of the step before, which the call will not perform.
    pub fn prepend(&mut self, earlier: Trace) {
        self.entered.splice(..0, earlier.entered);
        self.links.splice(..0, earlier.links);
        self.faults.splice(..0, earlier.faults);
        self.matched = self.matched.or(earlier.matched);
    }
}
