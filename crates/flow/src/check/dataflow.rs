//! Dataflow analysis: which facts, such as "this variable is set", may hold at each node on some path to it.

use crate::document::Flow;
use crate::node::{Exit, Verb};

/// A set of facts, each known by a small number.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct BitSet(Vec<u64>);

impl BitSet {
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

    /// True if any fact was added.
    fn union_with(&mut self, other: &BitSet) -> bool {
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

/// Where a call can go from a node.
fn next_nodes(flow: &Flow, index: usize) -> Vec<usize> {
    let fallback = flow
        .fallback
        .iter()
        .filter(|_| falls_back(flow, index))
        .filter_map(|link| flow.index_of(link));
    // A conversation leaves through its hidden nodes, which hold the same links.
    flow.first_hidden_node(index).map_or_else(
        || flow.successors(index).chain(fallback).collect(),
        |first| vec![first],
    )
}

/// The nodes that a call can reach, each before those that it leads to, unless by a loop.
fn reverse_postorder(flow: &Flow, entries: &[usize]) -> Vec<usize> {
    let (mut seen, mut finished) = (vec![false; flow.nodes.len()], Vec::new());
    let mut stack = Vec::from_iter(entries.iter().map(|index| (*index, false)));
    while let Some((index, is_finished)) = stack.pop() {
        if is_finished {
            finished.push(index);
        } else if !std::mem::replace(&mut seen[index], true) {
            stack.push((index, true));
            stack.extend(
                next_nodes(flow, index)
                    .into_iter()
                    .rev()
                    .map(|next| (next, false)),
            );
        }
    }
    finished.reverse();
    finished
}

/// For each node, the facts that may hold on entering it, or `None` if it is unreachable. `apply` gives a verb's effect.
pub(super) fn propagate(
    flow: &Flow,
    mut start: BitSet,
    apply: impl Fn(&Verb, &mut BitSet),
) -> Vec<Option<BitSet>> {
    flow.also
        .iter()
        .for_each(|side| apply(&side.verb, &mut start));
    let mut entries = flow.entry_nodes();
    entries.extend(flow.fax.iter().filter_map(|link| flow.index_of(link)));
    let (mut at, mut stale) = (vec![None; flow.nodes.len()], vec![false; flow.nodes.len()]);
    for &index in &entries {
        (at[index], stale[index]) = (Some(start.clone()), true);
    }
    // In this order a fact goes as far as it can in one sweep, and only loops call for more.
    let order = reverse_postorder(flow, &entries);
    while stale.contains(&true) {
        for &index in &order {
            if !std::mem::take(&mut stale[index]) {
                continue;
            }
            let mut facts: BitSet = at[index].clone().unwrap_or_default();
            flow.nodes[index]
                .verbs()
                .for_each(|verb| apply(verb, &mut facts));
            for next in next_nodes(flow, index) {
                let is_first = at[next].is_none();
                stale[next] |= at[next].get_or_insert_default().union_with(&facts) || is_first;
            }
        }
    }
    at
}

impl Flow {
    /// For each node, whether a call may have run a verb that passes `test` on its way there, or `None` if no call gets there.
    pub(crate) fn may_follow(&self, test: impl Fn(&Verb) -> bool) -> Vec<Option<bool>> {
        let apply = |verb: &Verb, facts: &mut BitSet| facts.set(0, facts.has(0) || test(verb));
        let all = propagate(self, BitSet::default(), apply).into_iter();
        all.map(|facts| Some(facts?.has(0))).collect()
    }
}
