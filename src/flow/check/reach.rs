//! What may be true at each node, over every path to it.

use std::collections::VecDeque;

use crate::flow::document::Flow;
use crate::flow::node::{Exit, Verb};

/// A set of small numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Facts(Vec<u64>);

impl Facts {
    pub fn has(&self, fact: usize) -> bool {
        self.0
            .get(fact / 64)
            .is_some_and(|word| word >> (fact % 64) & 1 == 1)
    }

    pub fn set(&mut self, fact: usize, holds: bool) {
        self.0.resize(self.0.len().max(fact / 64 + 1), 0);
        self.0[fact / 64] =
            self.0[fact / 64] & !(1 << (fact % 64)) | u64::from(holds) << (fact % 64);
    }

    /// True if it gained anything.
    fn absorb(&mut self, other: &Facts) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0
            .iter_mut()
            .zip(&other.0)
            .fold(false, |gained, (own, more)| {
                (std::mem::replace(own, *own | more) != *own) | gained
            })
    }
}

/// Whether a call can leave this node for the fallback.
fn falls_back(flow: &Flow, index: usize) -> bool {
    let node = &flow.nodes[index];
    let has_default = node.verb.edges().iter().any(|edge| edge.when.is_none());
    let needed = |exit: &&Exit| {
        !(matches!(node.verb, Verb::Converse(_)) || **exit == Exit::Next && has_default)
    };
    node.verb
        .exits()
        .iter()
        .filter(needed)
        .any(|exit| node.link(*exit).is_none())
}

/// For each node, the facts that may hold on entering it, or `None` if no call can. `apply` gives a verb's effect.
pub(super) fn spread(
    flow: &Flow,
    mut start: Facts,
    apply: impl Fn(&Verb, &mut Facts),
) -> Vec<Option<Facts>> {
    flow.also
        .iter()
        .for_each(|side| apply(&side.verb, &mut start));
    let mut at: Vec<Option<Facts>> = vec![None; flow.nodes.len()];
    let (mut queue, mut queued) = (VecDeque::new(), vec![false; flow.nodes.len()]);
    let mut from = (
        flow.entries()
            .into_iter()
            .chain(flow.fax.iter().filter_map(|link| flow.index_of(link)))
            .collect::<Vec<_>>(),
        start,
    );
    loop {
        for &next in &from.0 {
            let first = at[next].is_none();
            if (at[next].get_or_insert_default().absorb(&from.1) || first)
                && !std::mem::replace(&mut queued[next], true)
            {
                queue.push_back(next);
            }
        }
        let Some(index) = queue.pop_front() else {
            return at;
        };
        queued[index] = false;
        let mut facts = at[index].clone().unwrap_or_default();
        flow.nodes[index]
            .verbs()
            .for_each(|verb| apply(verb, &mut facts));
        let fallback = flow
            .fallback
            .iter()
            .filter(|_| falls_back(flow, index))
            .filter_map(|link| flow.index_of(link));
        // A conversation leaves through its hidden nodes, which hold the same links.
        let next = flow.opening(index).map_or_else(
            || flow.successors(index).chain(fallback).collect(),
            |opening| vec![opening],
        );
        from = (next, facts);
    }
}
