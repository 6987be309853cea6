//! Chooses a branch's edge, and looks ahead at one to learn what an answer is likely to be.

use super::{State, Step, Walk};
use crate::flow::condition::{Condition, Test, Undecided};
use crate::flow::document::menu;
use crate::flow::node::{Exit, Verb, edge_label};
use crate::flow::template::TemplateError;
use crate::language::{Intent, Verdict};

/// What the branches after a `collect` test its variable for.
#[derive(Default)]
pub(super) struct Ahead {
    pub equals: Vec<String>,
    pub contains: Vec<String>,
}

impl Walk {
    /// Takes the outcome of the contest between the branch's intents.
    pub fn judged(&mut self, verdict: Verdict) {
        let intents = menu(&self.flow.nodes[self.node].verb);
        let winner = match verdict {
            Verdict::Match { index, .. } | Verdict::Between(index, _) => intents.get(index),
            Verdict::None => None,
        };
        self.attempt(|walk| walk.branch(Some(winner)));
    }

    pub(super) fn branch(&mut self, winner: Option<Option<&Intent>>) -> Result<(), TemplateError> {
        let flow = self.flow.clone();
        let verb = &flow.nodes[self.node].verb;
        let edges = || verb.edges().iter().enumerate();
        let winner = if self.last_words.is_some() {
            winner
        } else {
            Some(None)
        };
        let mut chosen = None;
        for (index, edge) in edges() {
            match edge
                .when
                .as_ref()
                .map(|condition| condition.holds(&self.vars, winner))
            {
                None | Some(Ok(false)) => {}
                Some(Ok(true)) => {
                    chosen = Some((index, edge));
                    break;
                }
                Some(Err(Undecided::Failed(error))) => return Err(error),
                Some(Err(Undecided::NeedsIntent)) => {
                    let words = self.last_words.clone().unwrap_or_default();
                    self.wait(
                        Step::Judge {
                            words,
                            intents: menu(verb),
                        },
                        State::Judging,
                    );
                    return Ok(());
                }
            }
        }
        let chosen = chosen
            .or_else(|| edges().find(|(_, edge)| edge.otherwise.is_some()))
            .or_else(|| edges().find(|(_, edge)| edge.when.is_none()));
        match chosen.and_then(|(index, edge)| Some((index, edge.link()?))) {
            Some((index, link)) => self.follow(edge_label(index), link),
            None => self.leave(Exit::Next),
        }
        Ok(())
    }

    /// Follows `next` and `else` from the present node for as long as nothing listens.
    pub(super) fn look_ahead(&self, name: &str) -> Ahead {
        const NODES: usize = 8;
        let mut ahead = Ahead::default();
        let mut node = &self.flow.nodes[self.node];
        for _ in 0..NODES {
            let otherwise = node
                .verb
                .edges()
                .iter()
                .find(|edge| edge.when.is_none())
                .and_then(|edge| edge.link());
            let Some(index) = otherwise
                .or(node.link(Exit::Next).map(|(_, link)| link))
                .and_then(|link| self.flow.index_of(link))
            else {
                break;
            };
            node = &self.flow.nodes[index];
            if matches!(node.verb, Verb::Collect(_) | Verb::Message(_)) {
                break;
            }
            for condition in node.verb.conditions() {
                let Condition::Compare { var, test } = condition else {
                    continue;
                };
                let list = match test {
                    Test::Equals(_) => &mut ahead.equals,
                    Test::Contains(_) => &mut ahead.contains,
                    _ => continue,
                };
                list.extend(
                    test.operand()
                        .and_then(|operand| operand.literal())
                        .filter(|_| var.reads() == [name])
                        .map(str::to_owned),
                );
            }
        }
        ahead
    }
}
