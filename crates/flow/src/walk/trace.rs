//! The steps that a walk has ready, each with a trace of how the flow got there, for the call's record.

use std::collections::VecDeque;

use super::step::Step;
use crate::vars::{Vars, VarsSnapshot};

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

#[derive(Clone, Default)]
pub(super) struct StepQueue {
    ready: VecDeque<TracedStep>,
    /// For the next step.
    trace: Trace,
    /// The caller's latest words have had their answer, so a later miss does not count against them.
    is_answered: bool,
}

impl StepQueue {
    pub fn push(&mut self, step: Step, vars: &Vars) {
        let (trace, vars) = (std::mem::take(&mut self.trace), vars.snapshot());
        self.ready.push_back(TracedStep { step, trace, vars });
    }

    pub fn pop(&mut self) -> Option<TracedStep> {
        self.ready.pop_front()
    }

    pub fn is_empty(&self) -> bool {
        self.ready.is_empty()
    }

    pub fn drop_queued(&mut self) {
        self.ready.clear();
    }

    pub fn begin_turn(&mut self) {
        self.is_answered = false;
    }

    pub fn note_entered(&mut self, node_id: &str) {
        self.trace.entered.push(node_id.to_owned());
    }

    pub fn note_link(&mut self, node_id: &str, label: String) {
        self.trace.links.push((node_id.to_owned(), label));
    }

    pub fn note_fault(&mut self, fault: String) {
        self.trace.faults.push(fault);
    }

    pub fn note_match(&mut self, is_matched: bool) {
        self.trace.matched = Some(is_matched || self.is_answered);
    }

    /// The knowledge or the directory has answered the caller's words.
    pub fn note_answered(&mut self) {
        (self.is_answered, self.trace.matched) = (true, Some(true));
    }

    /// A comparison has matched words that intents or knowledge may have just missed.
    pub fn undo_miss(&mut self) {
        self.trace.matched = self.trace.matched.and(Some(true));
    }
}
