//! What may be true at each node, over every path to it.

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
    // Whole sweeps, in the order that nodes are found, settle sooner than following each change as it comes.
    let (mut order, mut stale) = (Vec::new(), vec![false; flow.nodes.len()]);
    let entries = flow
        .entries()
        .into_iter()
        .chain(flow.fax.iter().filter_map(|link| flow.index_of(link)));
    let (mut next, mut facts, mut place): (Vec<_>, _, _) = (entries.collect(), start, 0);
    loop {
        for &index in &next {
            let first = at[index].is_none();
            order.extend(first.then_some(index));
            stale[index] |= at[index].get_or_insert_default().absorb(&facts) || first;
        }
        let Some(found) = (place..order.len())
            .chain(0..place)
            .find(|place| stale[order[*place]])
        else {
            return at;
        };
        let index = order[found];
        (place, stale[index], facts) = (found + 1, false, at[index].clone().unwrap_or_default());
        flow.nodes[index]
            .verbs()
            .for_each(|verb| apply(verb, &mut facts));
        let fallback = flow
            .fallback
            .iter()
            .filter(|_| falls_back(flow, index))
            .filter_map(|link| flow.index_of(link));
        // A conversation leaves through its hidden nodes, which hold the same links.
        next = flow.opening(index).map_or_else(
            || flow.successors(index).chain(fallback).collect(),
            |opening| vec![opening],
        );
    }
}
