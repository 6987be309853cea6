//! Finds the steps at which a flow answers callers from its knowledge, and adds one to a flow that has none.

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::document::Flow;
use crate::edit::{self, EditError};
use crate::node::{Exit, Verb};
use crate::phrases::Phrase;
use crate::verbs::{Collect, Input};

fn takes_open_speech(collect: &Collect) -> bool {
    collect.input != Input::Keys && !collect.secret
}

impl Flow {
    /// Each verb that a call can reach, with its node, and whether the caller may have spoken by then.
    fn reachable_verbs(&self, has_spoken: bool) -> Vec<(usize, &Verb, bool)> {
        let listens =
            |verb: &Verb| matches!(verb, Verb::Collect(collect) if takes_open_speech(collect));
        let mut reachable = Vec::new();
        for (index, follows) in self.may_follow(listens).into_iter().enumerate() {
            let verbs = self.nodes[index].verbs();
            reachable.extend(verbs.filter_map(|verb| Some((index, verb, follows? || has_spoken))));
        }
        reachable
    }

    /// The steps that a call can reach at which the caller's own words are put to the knowledge.
    /// `has_spoken` is for a call that another flow began.
    pub fn answering_steps(&self, has_spoken: bool) -> Vec<&str> {
        let reached = self.reachable_verbs(has_spoken).into_iter();
        let answering = reached.filter(|(index, verb, spoken)| match verb {
            Verb::Answer(answer) => {
                *spoken && answer.query.iter().all(|query| query.literal().is_none())
            }
            Verb::Collect(collect) => {
                self.answer_anytime && takes_open_speech(collect) && !self.is_hidden(*index)
            }
            _ => false,
        });
        let ids: IndexSet<&str> = answering.map(|(index, ..)| self.id(index)).collect();
        ids.into_iter().collect()
    }

    /// Whether it has a step that answers, whether or not a caller's words can get there.
    pub fn has_answer_step(&self) -> bool {
        self.verbs()
            .any(|verb| matches!(verb, Verb::Answer(_) | Verb::Converse(_)))
    }

    /// The flows that a call can be handed over to, and those that it can include.
    pub fn handed_over_and_included(&self) -> (Vec<&str>, Vec<&str>) {
        let (mut handed, mut included) = (Vec::new(), Vec::new());
        let reached = self.reachable_verbs(false).into_iter();
        let at_start = self.also.iter().map(|action| &action.verb);
        for verb in reached.map(|(_, verb, _)| verb).chain(at_start) {
            match verb {
                Verb::Handover(name) => handed.push(name.as_str()),
                Verb::Include(name) => included.push(name.as_str()),
                _ => {}
            }
        }
        (handed, included)
    }

    /// `source`, which this flow was read from, changed so that callers get its knowledge, and a sentence that says how.
    pub fn with_answering(&self, source: &str) -> Result<(String, String), EditError> {
        let reached = self.reachable_verbs(false).into_iter();
        let questions: Vec<_> = reached
            .filter_map(|(index, verb, _)| match verb {
                Verb::Collect(collect) if takes_open_speech(collect) && !self.is_hidden(index) => {
                    Some((index, collect))
                }
                _ => None,
            })
            .collect();
        let open = questions.iter().find_map(|(index, collect)| {
            let branch = self.index_of(&self.nodes[*index].link(Exit::Next)?.1)?;
            let edges = self.nodes[branch].verb.edges();
            let edge = edges.iter().position(|edge| edge.otherwise.is_some())?;
            collect.is_free_text().then_some((*collect, branch, edge))
        });
        let mut how = String::new();
        let source = edit::rewrite(source, |document| {
            how = match open {
                Some((collect, branch, edge)) => {
                    self.answer_at_else(document, collect, branch, edge)
                }
                None if questions.is_empty() => self.answer_at_start(document),
                None => {
                    document["answer_anytime"] = json!(true);
                    "a caller's question is now answered at each step that listens".to_owned()
                }
            };
            Ok(())
        })?;
        Ok((source, how))
    }

    /// Sends to the knowledge what the branch after a question does not match.
    fn answer_at_else(
        &self,
        document: &mut Value,
        ask: &Collect,
        branch: usize,
        edge: usize,
    ) -> String {
        let (branch, answer) = (self.id(branch), self.unused_id("answer"));
        let edge = match &mut document["nodes"][branch]["branch"] {
            Value::Array(edges) => &mut edges[edge],
            only => only,
        };
        let old = std::mem::replace(&mut edge["else"], json!(answer));
        self.add_answer(document, &ask.into.0, branch, old, None);
        document["start"] = json!(self.start.as_ref().map(|start| &start.value));
        format!("what no edge of `{branch}` matches now goes to the step `{answer}`")
    }

    /// Adds a question at the start, or after the greeting if the flow opens with one.
    fn answer_at_start(&self, document: &mut Value) -> String {
        let start = self.start.as_ref().map(|start| start.value.as_str());
        let [ask, answer] = ["question", "answer"].map(|name| self.unused_id(name));
        let greets = |id: &&str| {
            matches!(self.nodes[*id].verb, Verb::Say(_))
                && self.nodes[*id].link(Exit::Next).is_some()
        };
        let link = match start.filter(greets) {
            Some(greeting) => {
                document["start"] = json!(greeting);
                &mut document["nodes"][greeting]["next"]
            }
            None => &mut document["start"],
        };
        let old = Some(std::mem::replace(link, json!(ask))).filter(|old| !old.is_null());
        let old = old.unwrap_or(json!(start));
        document["nodes"][&ask] = self.question(Phrase::HowCanIHelp, "question", &answer, &old);
        self.add_answer(document, "question", &answer, old.clone(), Some(old));
        format!("the step `{ask}` now asks how it can help, and `{answer}` answers")
    }

    fn question(&self, prompt: Phrase, into: &str, next: &str, otherwise: &Value) -> Value {
        json!({
            "collect": { "prompt": self.wording(prompt), "into": into, "retries": 0 },
            "next": next, "no_input": otherwise, "no_match": otherwise,
        })
    }

    /// Adds the `answer` step, and those that ask for more. The caller's next words go to `again`.
    /// One who has no more goes to `done`, or hears a goodbye.
    fn add_answer(
        &self,
        document: &mut Value,
        into: &str,
        again: &str,
        not_found: Value,
        done: Option<Value>,
    ) {
        let [id, more, is_done, go_ahead, goodbye] =
            ["answer", "anything_else", "is_done", "go_ahead", "goodbye"]
                .map(|name| self.unused_id(name));
        let nodes = &mut document["nodes"];
        let end = done.clone().unwrap_or(json!(goodbye));
        let reply = |var: &str, word: &str, next: Value| json!({ "when": { "var": var, "equals": word }, "next": next });
        nodes[&id] = json!({ "answer": {}, "next": more, "not_found": not_found });
        nodes[&more] = self.question(Phrase::AnythingElse, into, &is_done, &end);
        nodes[&is_done] = json!({ "branch": [
            reply("call.yes_no", "no", end.clone()),
            reply("call.wish", "goodbye", end.clone()),
            reply("call.wish", "thanks", end.clone()),
            reply("call.yes_no", "yes", json!(go_ahead)),
            { "else": again },
        ] });
        nodes[&go_ahead] = self.question(Phrase::GoAhead, into, again, &end);
        if done.is_none() {
            nodes[&goodbye] = json!({ "hangup": { "say": self.wording(Phrase::Goodbye) } });
        }
    }

    fn unused_id(&self, name: &str) -> String {
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut ids = [name.to_owned()].into_iter().chain(numbered);
        ids.find(|id| !self.nodes.contains_key(id))
            .unwrap_or_default()
    }

    /// A built-in phrase as a flow's text, in each of its languages.
    fn wording(&self, phrase: Phrase) -> Value {
        match &self.languages()[..] {
            [only] => json!(phrase.text(only)),
            all => Value::from_iter(all.iter().map(|code| (*code, phrase.text(code)))),
        }
    }
}
