//! Looks at the nodes after a question, to learn what its answer is likely to be and what will be done with it.

use std::collections::HashSet;
use std::sync::Arc;

use super::Walk;
use crate::condition::{Comparison, Condition};
use crate::node::{Exit, Node, Verb};

const MAX_NODES: usize = 8;

/// What the nodes after a `collect` do with its answer.
#[derive(Default)]
pub(super) struct LookAhead {
    pub branches: Vec<Arc<Node>>,
    /// The fixed values that those branches compare the answer with.
    pub equals: Vec<String>,
    pub contains: Vec<String>,
    /// The reply depends on what the words mean.
    pub uses_meaning: bool,
    pub searches_directory: bool,
    pub searches_knowledge: bool,
}

impl LookAhead {
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.branches.iter().flat_map(|node| node.verb.conditions())
    }

    /// Whether the answer only chooses among edges, by a word, a key or an intent.
    pub fn is_menu(&self) -> bool {
        let has_intents = (self.conditions()).any(|it| matches!(it, Condition::Intent(_)));
        let has_values = !self.equals.is_empty() || !self.contains.is_empty();
        (self.searches_directory || has_intents || has_values)
            && !self.conditions().any(may_test_digits)
    }
}

fn may_test_digits(condition: &Condition) -> bool {
    let Condition::Compare { test, .. } = condition else {
        return false;
    };
    match test {
        Comparison::Matches(Ok(regex)) => {
            let signs = ["0", ".", "[", r"\d", r"\w", r"\S"];
            signs.iter().any(|sign| regex.as_str().contains(sign))
        }
        test => matches!(test, Comparison::Order(..)),
    }
}

/// Whether it looks for a person in the answer to the question before it.
fn searches_last_answer(node: &Node) -> bool {
    matches!(&node.verb, Verb::Directory(find) if find.prompt.is_none())
}

/// Whether a verb makes use of a variable's value, beyond saying it or comparing it with words.
fn uses_value(verb: &Verb, name: &str) -> bool {
    let templates = match verb {
        _ if verb.flow().is_some() => return true,
        Verb::Say(_) | Verb::Collect(_) | Verb::Hangup(_) => return false,
        Verb::Branch(_) if !verb.conditions().any(may_test_digits) => return false,
        _ => [verb.input_templates(), verb.masked_templates()].concat(),
    };
    let mut reads = templates.iter().flat_map(|template| template.reads());
    reads.any(|read| read == name || read == "vars")
}

impl Walk {
    /// Whether the flow may use an answer to the present question that no edge names, such as an order number.
    pub(super) fn uses_other_answers(&self, name: &str) -> bool {
        let (flow, Some(asking)) = (self.flow(), self.cursor.node()) else {
            return true;
        };
        let names_answer = |when: &Condition| match when {
            Condition::Compare { var, test } => {
                var.reads() == [name] && matches!(test, Comparison::Equals(_))
            }
            _ => false,
        };
        let (mut waiting, mut seen) = (vec![asking], HashSet::from([asking]));
        while let Some(index) = waiting.pop() {
            let node = &flow.nodes[index];
            if node.verbs().any(|verb| uses_value(verb, name)) {
                return true;
            }
            let mut next = Vec::from_iter(flow.successors(index));
            for edge in node.verb.edges() {
                let is_named = edge.when.as_ref().is_some_and(names_answer);
                let target = edge.link().and_then(|link| flow.index_of(link));
                if let Some(at) = next.iter().position(|it| is_named && Some(*it) == target) {
                    next.swap_remove(at);
                }
            }
            waiting.extend(next.into_iter().filter(|next| seen.insert(*next)));
        }
        (flow.top_level_actions())
            .any(|action| action.verb.flow().is_none() && uses_value(&action.verb, name))
    }

    /// Follows `next` and `else` from the present node for as long as nothing listens. `name` holds the answer.
    pub(super) fn look_ahead(&self, name: &str) -> LookAhead {
        let (flow, mut ahead) = (self.flow(), LookAhead::default());
        let next = |index: &usize| {
            let node = &flow.nodes[*index];
            let default_edge = node.verb.edges().iter().find(|edge| edge.when.is_none());
            let exit = match searches_last_answer(node) {
                true => node.link(Exit::NotFound),
                false => node.link(Exit::Next),
            };
            let link = default_edge.and_then(|edge| edge.link());
            flow.index_of(link.or(exit.map(|(_, link)| link))?)
        };
        let path = std::iter::successors(self.cursor.node(), next);
        for index in path.skip(1).take(MAX_NODES) {
            let node = &flow.nodes[index];
            match node.verb {
                _ if searches_last_answer(node) => ahead.searches_directory = true,
                Verb::Collect(_) | Verb::Message(_) | Verb::Directory(_) => break,
                Verb::Branch(_) => {
                    let mut targets = flow.successors(index).map(|next| &flow.nodes[next]);
                    ahead.searches_directory |= targets.any(|next| searches_last_answer(next));
                    ahead.branches.push(node.value.clone());
                }
                Verb::Answer(_) => ahead.searches_knowledge = true,
                _ => {}
            }
            ahead.uses_meaning |= ahead.searches_directory
                || node.verb.generates()
                || matches!(node.verb, Verb::Branch(_) | Verb::Answer(_));
            for condition in node.verb.conditions() {
                let (values, operand) = match condition {
                    Condition::Compare { var, test } if var.reads() == [name] => match test {
                        Comparison::Equals(operand) => (&mut ahead.equals, operand),
                        Comparison::Contains(operand) => (&mut ahead.contains, operand),
                        _ => continue,
                    },
                    _ => continue,
                };
                values.extend(operand.literal().map(str::to_owned));
            }
        }
        ahead
    }
}
