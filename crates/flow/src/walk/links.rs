//! Leaving a node: by one of its exits, or else to the fallback.

use super::{CallerPresence, State, Walk};
use crate::node::{Exit, Link};
use crate::phrases::Phrase;

impl Walk {
    pub(super) fn leave(&mut self, exit: Exit) {
        if self.side.take().is_some() {
            self.state = State::Walking;
            return;
        }
        self.note_exit(exit);
        match self.current().link(exit) {
            _ if matches!(self.state, State::Recording { instead: true, .. }) => {
                self.end(Some(Phrase::Goodbye))
            }
            Some((taken, link)) => self.follow(taken.name().to_owned(), link),
            None => self.fall_back(Phrase::Goodbye),
        }
    }

    pub(super) fn follow(&mut self, label: String, link: &Link) {
        self.note_link(label, link);
        self.go_to(link);
    }

    /// A hidden node's link counts as the link of its conversation that leads to the same place.
    pub(super) fn note_link(&mut self, label: String, link: &Link) {
        let id = self.flow.id(self.node);
        let owners = || {
            self.flow.nodes[id]
                .links()
                .find(|(_, own)| own.position == link.position)
                .map(|(label, _)| label)
        };
        let label = if self.flow.is_hidden(self.node) {
            owners()
        } else {
            Some(label)
        };
        self.links.extend(label.map(|label| (id.to_owned(), label)));
    }

    pub(super) fn go_to(&mut self, link: &Link) {
        self.move_to(
            self.flow
                .index_of(link)
                .expect("a parsed flow has no dangling link"),
        );
    }

    pub(super) fn move_to(&mut self, node: usize) {
        (self.node, self.arrived, self.state) = (node, false, State::Walking);
        self.detour = None;
    }

    /// A fallback that leads back to itself would hold a silent line for ever, so it is tried once.
    pub(super) fn fall_back(&mut self, farewell: Phrase) {
        let flow = self.flow.clone();
        let untried = |link: &&Link| {
            !self.fell_back
                && self.company != CallerPresence::Nobody
                && flow.index_of(link) != Some(self.node)
        };
        if let Some((host, question)) = self.host.take() {
            self.switch_to(host);
            self.move_to(question);
        } else if let Some(link) = flow.fallback.as_ref().filter(untried) {
            self.fell_back = true;
            self.go_to(link);
        } else {
            self.end(Some(farewell));
        }
    }
}
