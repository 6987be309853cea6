//! Chooses a branch's edge, and looks ahead at one to learn what an answer is likely to be.

use std::collections::HashSet;
use std::sync::Arc;

use super::ask::Aim;
use super::query::Purpose;
use super::{CallerPresence, Done, Place, Query, Walk};
use crate::caller_request::FlowResponse;
use crate::condition::{Comparison, Condition, Undecided};
use crate::converse::is_built_in;
use crate::document::Flow;
use crate::node::{Exit, Node, Verb, edge_label};
use crate::phrases::Phrase;
use tipring_language::names::ordinal;
use tipring_language::{Intent, IntentMatch, Kind, fold};

/// How authors begin an intent's question. What follows names the intent to a caller.
const OPENINGS: &[&str] = &[
    "does", "do", "is", "are", "did", "the", "caller", "user", "they", "it", "this", "want",
    "wants", "need", "needs", "asking", "calling", "ask", "about", "for", "trying", "looking",
];

/// What the branches after a `collect` test its variable for.
#[derive(Default)]
pub(super) struct Ahead {
    pub equals: Vec<String>,
    pub contains: Vec<String>,
    /// Whether the reply depends on what the words mean.
    pub weighs: bool,
    /// The branches themselves.
    pub nodes: Vec<Arc<Node>>,
    /// A `directory` may look for a name in the answer.
    pub directory: bool,
    /// The answer may be put to the knowledge.
    pub answers: bool,
}

impl Ahead {
    /// Whether the answer only chooses among edges, by a word, a key or an intent.
    pub fn is_menu(&self) -> bool {
        let mut conditions = self.nodes.iter().flat_map(|node| node.verb.conditions());
        let has_intents = self
            .nodes
            .iter()
            .any(|node| !node.verb.intents().is_empty());
        (self.directory || has_intents || !self.equals.is_empty() || !self.contains.is_empty())
            && !conditions.any(may_test_digits)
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

fn label(intent: &Intent) -> String {
    let words = intent
        .question
        .trim_end_matches(['?', ' '])
        .split_whitespace();
    let rest: Vec<_> = words
        .skip_while(|word| OPENINGS.contains(&word.to_lowercase().as_str()))
        .collect();
    let yours = |word| {
        if ["their", "his", "her"].contains(&word) {
            "your"
        } else {
            word
        }
    };
    rest.into_iter().map(yours).collect::<Vec<_>>().join(" ")
}

/// The first branch with intents that a call through this flow would come to.
fn first_menu(flow: &Flow) -> Option<usize> {
    let (mut queue, mut seen) = (
        std::collections::VecDeque::from(flow.entry_nodes()),
        HashSet::new(),
    );
    while let Some(index) = queue.pop_front() {
        let verb = &flow.nodes[index].verb;
        if matches!(verb, Verb::Branch(_)) && !verb.intents().is_empty() {
            return Some(index);
        }
        queue.extend(flow.successors(index).filter(|next| seen.insert(*next)));
    }
    None
}

impl Walk {
    /// The branch's own intents, and then those of the included flows, each with the branch that it is on.
    fn contenders(&self) -> Vec<(Intent, Option<Place>)> {
        let mut all: Vec<_> = self
            .current()
            .verb
            .intents()
            .into_iter()
            .map(|intent| (intent, None))
            .collect();
        let routes = !self.flow.is_hidden(self.node) || !all.is_empty();
        for flow in self
            .included
            .iter()
            .filter(|flow| routes && flow.name != self.flow.name)
        {
            let Some(branch) = first_menu(flow) else {
                continue;
            };
            let theirs = flow.nodes[branch]
                .verb
                .intents()
                .into_iter()
                .filter(|intent| !is_built_in(intent));
            all.extend(theirs.map(|intent| (intent, Some((flow.clone(), branch)))));
        }
        all
    }

    pub(super) fn judge(&mut self, clarified: bool) {
        let intents = self
            .contenders()
            .into_iter()
            .map(|(intent, _)| intent)
            .collect();
        self.consult(
            Query::Intent {
                words: self.last_words.clone().unwrap_or_default(),
                intents,
                language: self.language(),
            },
            Purpose::Intent { clarified },
        );
    }

    pub(super) fn judged(&mut self, verdict: IntentMatch, clarified: bool) -> Done {
        let contenders = self.contenders();
        // A conversation goes on to its knowledge.
        if !self.flow.is_hidden(self.node) {
            if verdict == IntentMatch::None {
                self.request.respond(FlowResponse::Failed);
            }
            self.note_match(verdict != IntentMatch::None);
        }
        let index = match verdict {
            IntentMatch::Between(first, second)
                if !clarified && self.worth_asking(&contenders[first].0, &contenders[second].0) =>
            {
                let labels = [first, second].map(|index| label(&contenders[index].0));
                return self.ask_own(
                    Aim::Which([first, second]),
                    Kind::Text,
                    Phrase::WhichOne.as_text(&[&labels[0], &labels[1]]),
                );
            }
            IntentMatch::Match { index, .. } | IntentMatch::Between(index, _) => index,
            IntentMatch::None => return self.branch(Some(None)),
        };
        let (winner, elsewhere) = &contenders[index];
        if let Some((flow, branch)) = elsewhere {
            self.host
                .get_or_insert((self.flow.clone(), self.last_question));
            self.switch_to(flow.clone());
            self.node = *branch;
        }
        self.branch(Some(Some(winner)))
    }

    /// Two intents that lead to one place need no telling apart.
    fn worth_asking(&self, first: &Intent, second: &Intent) -> bool {
        let node = self.current();
        let target = |intent| {
            let matching = node.verb.edges().iter().find(|edge| {
                edge.when.as_ref().is_some_and(|when| {
                    matches!(when.holds(&self.vars, Some(Some(intent))), Ok(true))
                })
            });
            matching
                .and_then(|edge| edge.link())
                .map(|link| &link.value)
        };
        let named = [first, second]
            .iter()
            .all(|intent| !is_built_in(intent) && !label(intent).is_empty());
        named
            && self.company != CallerPresence::Nobody
            && (target(first) != target(second) || target(first).is_none())
    }

    /// Takes the caller's choice between two intents.
    pub(super) fn chose(&mut self, pair: [usize; 2], choice: &str, words: Option<String>) -> Done {
        let (contenders, choice) = (self.contenders(), fold(choice));
        let is_named = |which: &usize| choice == fold(&label(&contenders[pair[*which]].0));
        match ordinal(&choice, 2).or_else(|| (0..2).find(is_named)) {
            Some(which) => self.judged(
                IntentMatch::Match {
                    index: pair[which],
                    sure: true,
                },
                true,
            ),
            None if words.is_none() => self.branch(Some(None)),
            None => {
                self.note_words(words);
                self.judge(true);
                Ok(())
            }
        }
    }

    /// `winner` is `None` until the intents are weighed, and then holds the one that matched, if any.
    pub(super) fn branch(&mut self, winner: Option<Option<&Intent>>) -> Done {
        let node = self.current();
        let edges = || node.verb.edges().iter().enumerate();
        let winner = if self.last_words.is_some() {
            winner
        } else {
            Some(None)
        };
        let vars = self.vars.for_conditions();
        let (mut chosen, mut undecided) = (None, false);
        for (index, edge) in edges() {
            match edge
                .when
                .as_ref()
                .map(|condition| condition.holds(&vars, winner))
            {
                None | Some(Ok(false)) => continue,
                Some(Ok(true)) => chosen = Some((index, edge)),
                Some(Err(Undecided::Failed(error))) => return Err(error),
                Some(Err(Undecided::NeedsIntent)) => undecided = true,
            }
            break;
        }
        if undecided
            || ((chosen.is_none() || self.flow.is_hidden(self.node))
                && winner.is_none()
                && self
                    .contenders()
                    .iter()
                    .any(|(_, elsewhere)| elsewhere.is_some()))
        {
            self.judge(false);
            return Ok(());
        }
        let when = chosen.and_then(|(_, edge)| edge.when.as_ref());
        self.request.is_matched |= when.is_some_and(|when| self.heeds_caller(when));
        if self.matched == Some(false) && when.is_some_and(|when| self.tests_words(when)) {
            self.note_match(true);
        }
        let chosen = chosen
            .or_else(|| edges().find(|(_, edge)| edge.otherwise.is_some()))
            .or_else(|| edges().find(|(_, edge)| edge.when.is_none()));
        match chosen.and_then(|(index, edge)| Some((index, edge, edge.link()?))) {
            Some((index, edge, link)) => {
                self.sides
                    .extend(edge.also.iter().map(|side| side.value.clone()));
                self.follow(edge_label(index), link);
            }
            None => self.leave(Exit::Next),
        }
        Ok(())
    }

    /// Whether a condition looks for something in what the caller said.
    fn tests_words(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Compare {
                var,
                test: Comparison::Equals(_) | Comparison::Contains(_) | Comparison::Matches(_),
            } => var
                .render(&self.vars)
                .is_ok_and(|value| Some(value.text()) == self.last_words),
            Condition::All(each) | Condition::Any(each) => {
                each.iter().any(|inner| self.tests_words(inner))
            }
            _ => false,
        }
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
            let onward = if node.verb.searches_last_answer() {
                Exit::NotFound
            } else {
                Exit::Next
            };
            let Some(index) = otherwise
                .or(node.link(onward).map(|(_, link)| link))
                .and_then(|link| self.flow.index_of(link))
            else {
                break;
            };
            node = &self.flow.nodes[index];
            let seeks = |index: usize| self.flow.nodes[index].verb.searches_last_answer();
            match node.verb {
                _ if seeks(index) => ahead.directory = true,
                Verb::Collect(_) | Verb::Message(_) | Verb::Directory(_) => break,
                Verb::Branch(_) => {
                    ahead.directory |= self.flow.successors(index).any(seeks);
                    ahead.nodes.push(node.value.clone());
                }
                Verb::Answer(_) => ahead.answers = true,
                _ => {}
            }
            ahead.weighs |= ahead.directory
                || node.verb.generates()
                || matches!(node.verb, Verb::Branch(_) | Verb::Answer(_));
            for condition in node.verb.conditions() {
                let Condition::Compare { var, test } = condition else {
                    continue;
                };
                let list = match test {
                    Comparison::Equals(_) => &mut ahead.equals,
                    Comparison::Contains(_) => &mut ahead.contains,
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
