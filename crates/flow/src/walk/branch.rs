//! The `branch` verb: chooses an edge by comparisons and intents, and asks which was meant when two intents tie.

use std::collections::{HashSet, VecDeque};

use tipring_language::names::ordinal;
use tipring_language::{AnswerKind, Intent, IntentMatch, fold};

use super::ask::AskFor;
use super::cursor::FlowNode;
use super::query::Purpose;
use super::request_tracker::FlowResponse;
use super::{CallerPresence, NodeResult, Query, Walk};
use crate::condition::{Comparison, Condition, Undecided};
use crate::converse::is_generic_intent;
use crate::document::Flow;
use crate::hidden::NodeRole;
use crate::node::{Exit, Verb, edge_label};
use crate::phrases::Phrase;

/// How authors begin an intent's question. What follows names the intent to a caller.
const OPENINGS: &[&str] = &[
    "does", "do", "is", "are", "did", "the", "caller", "user", "they", "it", "this", "want",
    "wants", "need", "needs", "asking", "calling", "ask", "about", "for", "trying", "looking",
];

/// How much of the caller's input a condition tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CallerInput {
    None,
    /// An intent, or any value that the caller gave.
    Any,
    /// It looks for something in their latest words.
    LastWords,
}

/// What an intent is called in "Did you mean ...?".
fn spoken_name(intent: &Intent) -> String {
    let question = intent.question.trim_end_matches(['?', ' ']);
    let words = question.split_whitespace();
    let words = words.skip_while(|word| OPENINGS.contains(&word.to_lowercase().as_str()));
    let words = words.map(|word| match word {
        "their" | "his" | "her" => "your",
        word => word,
    });
    Vec::from_iter(words).join(" ")
}

/// The first branch with intents that a call through this flow would come to.
fn first_intent_branch(flow: &Flow) -> Option<usize> {
    let (mut queue, mut seen) = (VecDeque::from(flow.entry_nodes()), HashSet::new());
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
    /// `winner` is `None` until the intents are classified, and then holds the one that matched, if any.
    pub(super) fn branch(&mut self, winner: Option<Option<&Intent>>) -> NodeResult {
        let (node, vars) = (self.cursor.current(), self.vars.for_conditions());
        let edges = || node.verb.edges().iter().enumerate();
        let winner = self.dialogue.last_words().map_or(Some(None), |_| winner);
        let mut chosen = None;
        for (index, edge) in edges() {
            match edge.when.as_ref().map(|when| when.holds(&vars, winner)) {
                None | Some(Ok(false)) => continue,
                Some(Ok(true)) => chosen = Some((index, edge)),
                Some(Err(Undecided::Failed(error))) => return Err(error),
                Some(Err(Undecided::NeedsIntent)) => return self.classify_intent(false),
            }
            break;
        }
        // An included flow's intents come after the author's edges, but before a conversation's own.
        if (chosen.is_none() || self.cursor.role() == NodeRole::ConverseRouter)
            && winner.is_none()
            && !self.included_intents().is_empty()
        {
            return self.classify_intent(false);
        }
        let when = chosen.and_then(|(_, edge)| edge.when.as_ref());
        let input = when.map_or(CallerInput::None, |when| self.input_tested(when));
        if input != CallerInput::None {
            self.request.note_routed();
        }
        if input == CallerInput::LastWords {
            self.steps.undo_miss();
        }
        let chosen = chosen
            .or_else(|| edges().find(|(_, edge)| edge.otherwise.is_some()))
            .or_else(|| edges().find(|(_, edge)| edge.when.is_none()));
        match chosen.and_then(|(index, edge)| Some((index, edge, edge.link()?))) {
            Some((index, edge, link)) => {
                self.cursor.queue_side_actions(&edge.also);
                self.follow(edge_label(index), link);
            }
            None => self.leave(Exit::Next),
        }
        Ok(())
    }

    fn input_tested(&self, condition: &Condition) -> CallerInput {
        use Comparison::{Contains, Equals, Matches};
        match condition {
            Condition::Intent(_) => CallerInput::Any,
            Condition::Compare { var, test } => match var.render(&self.vars) {
                Ok(value) if value.taint.caller => {
                    let is_last = self.dialogue.last_words() == Some(&value.text());
                    match test {
                        Equals(_) | Contains(_) | Matches(_) if is_last => CallerInput::LastWords,
                        _ => CallerInput::Any,
                    }
                }
                _ => CallerInput::None,
            },
            Condition::All(each) | Condition::Any(each) => {
                let inputs = each.iter().map(|inner| self.input_tested(inner));
                inputs.max().unwrap_or(CallerInput::None)
            }
            Condition::Not(_) => CallerInput::None,
        }
    }

    /// The branch's own intents, and then those of the included flows, each with the branch that it is on.
    fn candidate_intents(&self) -> Vec<(Intent, Option<FlowNode>)> {
        let own = self.cursor.current().verb.intents();
        let own = own.into_iter().map(|intent| (intent, None));
        own.chain(self.included_intents()).collect()
    }

    fn included_intents(&self) -> Vec<(Intent, Option<FlowNode>)> {
        let mut all = Vec::new();
        for flow in self.cursor.included() {
            // A conversation's other branches only steer it, and route no request.
            if self.cursor.role() != NodeRole::Hidden
                && flow.name != self.flow().name
                && let Some(branch) = first_intent_branch(flow)
            {
                let intents = flow.nodes[branch].verb.intents().into_iter();
                let intents = intents.filter(|intent| !is_generic_intent(intent));
                all.extend(intents.map(|intent| (intent, Some((flow.clone(), branch)))));
            }
        }
        all
    }

    fn classify_intent(&mut self, clarified: bool) -> NodeResult {
        let candidates = self.candidate_intents().into_iter();
        let query = Query::Intent {
            words: self.dialogue.last_words().unwrap_or_default().to_owned(),
            intents: candidates.map(|(intent, _)| intent).collect(),
            language: self.language(),
        };
        self.query(query, Purpose::Intent { clarified });
        Ok(())
    }

    pub(super) fn handle_intent(&mut self, best: IntentMatch, clarified: bool) -> NodeResult {
        let candidates = self.candidate_intents();
        // With no match, a conversation goes on to its knowledge, so nothing has failed yet.
        if self.cursor.role() != NodeRole::ConverseRouter {
            if best == IntentMatch::None {
                self.request.respond(FlowResponse::Failed);
            }
            self.steps.note_match(best != IntentMatch::None);
        }
        let intent = |index: usize| &candidates[index].0;
        let (winner, included) = match best {
            IntentMatch::Between(first, second)
                if !clarified && self.should_clarify([intent(first), intent(second)]) =>
            {
                let names = [first, second].map(|index| spoken_name(intent(index)));
                let prompt = Phrase::WhichOne.as_text(&[&names[0], &names[1]]);
                return self.ask_built_in(
                    AskFor::WhichIntent([first, second]),
                    AnswerKind::Text,
                    prompt,
                );
            }
            IntentMatch::Match { index, .. } | IntentMatch::Between(index, _) => &candidates[index],
            IntentMatch::None => return self.branch(Some(None)),
        };
        if let Some((flow, branch)) = included {
            self.cursor.set_return_point();
            self.switch_flow(flow.clone());
            self.cursor.move_to(*branch);
        }
        self.branch(Some(Some(winner)))
    }

    /// Two intents that lead to one node need no telling apart.
    fn should_clarify(&self, pair: [&Intent; 2]) -> bool {
        let node = self.cursor.current();
        let edges = node.verb.edges();
        let [first, second] = pair.map(|intent| {
            let holds =
                |when: &Condition| matches!(when.holds(&self.vars, Some(Some(intent))), Ok(true));
            let edge = edges.iter().find(|edge| edge.when.iter().any(holds));
            Some(&edge?.link()?.value)
        });
        let has_name = |intent| !is_generic_intent(intent) && !spoken_name(intent).is_empty();
        pair.into_iter().all(has_name)
            && self.presence != CallerPresence::Nobody
            && (first != second || first.is_none())
    }

    /// Takes the caller's choice between two intents.
    pub(super) fn handle_intent_choice(
        &mut self,
        pair: [usize; 2],
        choice: &str,
        words: Option<&str>,
    ) -> NodeResult {
        let (candidates, choice) = (self.candidate_intents(), fold(choice));
        let is_named = |index: &usize| choice == fold(&spoken_name(&candidates[*index].0));
        let by_position = ordinal(&choice, 2).map(|position| pair[position]);
        match by_position.or_else(|| pair.into_iter().find(is_named)) {
            Some(index) => self.handle_intent(IntentMatch::Match { index, sure: true }, true),
            None if words.is_none() => self.branch(Some(None)),
            None => {
                self.set_last_words(words);
                self.classify_intent(true)
            }
        }
    }
}
