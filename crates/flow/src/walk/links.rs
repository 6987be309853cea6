//! Going from node to node: entering one, and leaving it by an exit or else to the fallback.

use std::sync::Arc;

use super::{BackgroundEffect, CallerPresence, State, VoicemailKind, Walk};
use crate::document::Flow;
use crate::node::{Exit, Link};
use crate::phrases::Phrase;

impl Walk {
    pub(super) fn begin_flow(&mut self, flow: Arc<Flow>) {
        self.switch_flow(flow.clone());
        self.cursor.begin_flow(&flow);
        flow.start.iter().for_each(|start| self.go_to(start));
    }

    /// Sets the flow's `vars`. Those that are already set keep their values.
    pub(super) fn switch_flow(&mut self, flow: Arc<Flow>) {
        self.vars.unset_under("flow.");
        for (name, data) in &flow.vars.0 {
            match data.evaluate(&self.vars) {
                Ok(var) if self.vars.get(&name.0).is_none() => self.vars.set(&name.0, var),
                Ok(_) => {}
                Err(error) => self.steps.note_fault(format!("vars: {error}")),
            }
        }
        self.cursor.switch_flow(flow);
    }

    pub(super) fn enter_node(&mut self) {
        if !self.cursor.enter() {
            self.fault("the flow loops here without listening, so it was stopped");
            return self.end(Some(Phrase::InternalError));
        }
        if !self.cursor.role().is_hidden() {
            self.steps.note_entered(self.cursor.node_id());
        }
        let node = self.cursor.current();
        if let Some((exit, link)) = node.link(Exit::Parallel) {
            self.trace_link(exit.name().to_owned(), link);
            let mut parallel = self.background_copy();
            parallel.go_to(link);
            self.push_background(BackgroundEffect::Run(Box::new(parallel)));
        }
        self.cursor.queue_side_actions(&node.also);
    }

    pub(super) fn leave(&mut self, exit: Exit) {
        if self.cursor.end_side_action() {
            self.state = State::Walking;
            return;
        }
        self.track_exit(exit);
        match (self.cursor.current().link(exit), &self.state) {
            (_, State::Recording { kind, .. }) if *kind == VoicemailKind::InsteadOfTransfer => {
                self.end(Some(Phrase::Goodbye))
            }
            (Some((taken, link)), _) => self.follow(taken.name().to_owned(), link),
            (None, _) => self.fall_back(Phrase::Goodbye),
        }
    }

    pub(super) fn follow(&mut self, label: String, link: &Link) {
        self.trace_link(label, link);
        self.go_to(link);
    }

    /// A hidden node's link is traced as the author's link that it was copied from, if there is one.
    fn trace_link(&mut self, label: String, link: &Link) {
        let label = match self.cursor.authored_node() {
            Some(owner) if self.cursor.role().is_hidden() => (owner.links())
                .find_map(|(label, own)| (own.position == link.position).then_some(label)),
            _ => Some(label),
        };
        if let Some(label) = label {
            self.steps.note_link(self.cursor.node_id(), label);
        }
    }

    pub(super) fn go_to(&mut self, link: &Link) {
        let node = self.flow().index_of(link);
        self.move_to(node.expect("a parsed flow has no dangling link"));
    }

    pub(super) fn move_to(&mut self, node: usize) {
        self.cursor.move_to(node);
        self.state = State::Walking;
    }

    /// With no exit to take, goes back from an included flow, or to the fallback, or ends the call.
    pub(super) fn fall_back(&mut self, farewell: Phrase) {
        if let Some((flow, question)) = self.cursor.take_return_point() {
            self.switch_flow(flow);
            self.move_to(question);
        } else if let Some(fallback) = self.cursor.fallback()
            && self.cursor.node() != Some(fallback)
            && self.presence != CallerPresence::Nobody
        {
            self.cursor.allow_fallback(false);
            self.move_to(fallback);
        } else {
            self.end(Some(farewell));
        }
    }
}
