//! The verbs that look something up. They change nothing, so they may run before a turn is sure.

use std::sync::Arc;

use serde_json::Value;

use super::ask::Asking;
use super::effects::{render_pairs, texts};
use super::{BackgroundEffect, CallerAnswer, Done, Query, QueryResult, State, Step, Walk};
use crate::document::Flow;
use crate::node::{Exit, Verb};
use crate::scalars::Name;
use crate::template::Rendered;
use crate::vars::{Taint, Var};
use crate::verbs::{self, Fields};
use tipring_language::{Expect, IntentMatch, Kind, Slot};

/// Why the walk is waiting for a finding.
#[derive(Clone)]
pub(super) enum Purpose {
    /// For the node's own verb.
    Verb,
    /// To choose among intents. `clarified` is set once the caller has been asked which they meant.
    Intent {
        clarified: bool,
    },
    /// The caller asked something in place of answering.
    Aside(Box<Asking>, CallerAnswer),
    AfterCall,
}

impl Walk {
    pub(super) fn consult(&mut self, query: Query, purpose: Purpose) {
        let language = self.language();
        let query = match query {
            Query::Knowledge { flows, inquiry } if !language.is_english() => {
                Query::ForeignKnowledge {
                    flows,
                    said: inquiry.said,
                    count: inquiry.count,
                    language,
                }
            }
            query => query,
        };
        self.wait(Step::Query(query), State::Consulting(purpose));
    }

    pub(super) fn look_up(&mut self, lookup: &verbs::Lookup) -> Done {
        let filter = texts(render_pairs(&lookup.filter, &self.vars)?, Rendered::text);
        // An answer that was never given must not match the rows where that column is empty.
        match filter.iter().any(|(_, value)| value.trim().is_empty()) {
            true => self.found_rows(lookup, Ok(Vec::new())),
            false => self.consult(
                Query::Rows {
                    table: lookup.table.clone(),
                    filter,
                },
                Purpose::Verb,
            ),
        }
        Ok(())
    }

    pub(super) fn fetch_flow(&mut self, verb: &Verb) -> Done {
        self.consult(
            Query::Flow(verb.flow().unwrap_or_default().to_owned()),
            Purpose::Verb,
        );
        Ok(())
    }

    pub(super) fn extract(&mut self, fields: &Fields) -> Done {
        self.find_fields(fields, Purpose::Verb);
        Ok(())
    }

    pub(super) fn find_fields(&mut self, fields: &Fields, purpose: Purpose) {
        let field = |(name, field): (&Name, &verbs::Field)| Slot {
            name: name.0.clone(),
            description: field
                .about
                .clone()
                .unwrap_or_else(|| name.0.replace('_', " ")),
            expect: Expect {
                choices: field.choices.clone(),
                prefer: field.prefer,
                ..self.expect(field.kind(name))
            },
        };
        let fields = fields
            .iter()
            .map(|(name, written)| field((name, written)))
            .collect();
        self.consult(
            Query::Fields {
                fields,
                dialogue: self.dialogue.clone(),
            },
            purpose,
        );
    }

    /// Takes the result of a query.
    pub fn handle_query_result(&mut self, finding: Result<QueryResult, String>) {
        let State::Consulting(purpose) = self.state.clone() else {
            return;
        };
        let finding = finding.inspect_err(|error| self.fault(error)).ok();
        self.attempt(|walk| match (purpose, finding) {
            (Purpose::Verb, finding) => walk.found_for_verb(finding),
            (Purpose::Intent { clarified }, Some(QueryResult::Verdict(verdict))) => {
                walk.request.is_guessing =
                    !matches!(verdict, IntentMatch::Match { sure: true, .. });
                walk.judged(verdict, clarified)
            }
            (Purpose::Intent { clarified }, _) => walk.judged(IntentMatch::None, clarified),
            (Purpose::Aside(asking, answer), Some(QueryResult::Answers(found)))
                if !found.passages.is_empty() =>
            {
                walk.answer_aside(*asking, &answer, found)
            }
            (Purpose::Aside(asking, answer), _) => walk.weigh_answer(*asking, &answer).map(drop),
            (Purpose::AfterCall, finding) => {
                walk.found_after_call(finding);
                Ok(())
            }
        });
    }

    fn found_after_call(&mut self, finding: Option<QueryResult>) {
        self.state = State::Walking;
        match finding {
            Some(QueryResult::Summary(summary)) => {
                self.vars.set("summary", Var::new(summary, Taint::CALLER))
            }
            Some(QueryResult::Fields(values)) => {
                let flow = self.flow.clone();
                flow.after_call
                    .iter()
                    .for_each(|after| self.keep_fields(&after.fields, &values));
                self.summarise();
            }
            _ => {}
        }
    }

    /// What the flow has asked for outright is surer than what is found, so it stays.
    fn keep_fields(&mut self, fields: &Fields, values: &[Option<String>]) {
        for (name, var) in filled(fields, values) {
            if self.vars.get(&name).is_none() {
                self.unconfirmed.insert(name.clone());
                self.keep(&Name(name), var);
            }
        }
    }

    /// `None` is a query that failed.
    fn found_for_verb(&mut self, finding: Option<QueryResult>) -> Done {
        let node = self.current();
        match (&node.verb, finding) {
            (Verb::Lookup(lookup), Some(QueryResult::Rows(rows))) => {
                self.found_rows(lookup, Ok(rows))
            }
            (Verb::Lookup(lookup), _) => self.found_rows(lookup, Err(())),
            (Verb::Answer(answer), Some(QueryResult::Answers(found))) => {
                self.note_answers(&found);
                self.answered(answer, found)
            }
            (Verb::Answer(answer), _) => self.answered(answer, Default::default()),
            (verb, finding) if let Some(fields) = verb.fields() => {
                let values = if let Some(QueryResult::Fields(values)) = finding {
                    values
                } else {
                    Vec::new()
                };
                if verb.is_external_action() {
                    return self.act(verb, filled(fields, &values));
                }
                self.keep_fields(fields, &values);
                self.leave(Exit::Next);
            }
            (verb, Some(QueryResult::Flow(flow))) => return self.found_flow(verb, flow),
            _ => self.leave(Exit::Failed),
        }
        Ok(())
    }

    fn found_rows(
        &mut self,
        lookup: &verbs::Lookup,
        rows: Result<Vec<serde_json::Map<String, Value>>, ()>,
    ) {
        let exit = match &rows {
            Ok(rows) if rows.is_empty() => Exit::NotFound,
            Ok(_) => Exit::Next,
            Err(()) => Exit::Failed,
        };
        self.request.has_looked_up |= exit == Exit::Next;
        let rows = rows.unwrap_or_default();
        self.take_in(lookup.into.0.clone(), rows.first().cloned().into());
        self.take_in(format!("{}_rows", lookup.into.0), rows.into());
        self.leave(exit);
    }

    fn found_flow(&mut self, verb: &Verb, flow: Arc<Flow>) -> Done {
        match verb {
            Verb::Run(run) => {
                let mut walk = self.in_background();
                for (name, data) in &run.with.0 {
                    walk.vars.set(&name.0, data.evaluate(&self.vars)?);
                }
                walk.begin(flow);
                self.push(Step::Background(BackgroundEffect::Run(Box::new(walk))));
                self.note_action(verb);
            }
            Verb::Include(_) if self.included.iter().any(|known| known.name == flow.name) => {}
            Verb::Include(_) => self.included.push(flow),
            _ => {
                (self.included, self.directions, self.host) = Default::default();
                self.begin(flow);
                return Ok(());
            }
        }
        self.leave(Exit::Next);
        Ok(())
    }
}

/// A typed value as a variable holds it.
pub(super) fn typed(value: String, kind: Kind) -> Value {
    value
        .parse()
        .ok()
        .filter(|_| kind == Kind::Number)
        .map_or(Value::String(value), Value::Number)
}

fn filled(fields: &Fields, values: &[Option<String>]) -> Vec<(String, Var)> {
    let found = fields
        .iter()
        .zip(values)
        .filter_map(|((name, field), value)| Some((name, typed(value.clone()?, field.kind(name)))));
    found
        .map(|(name, value)| (name.0.clone(), Var::new(value, Taint::CALLER)))
        .collect()
}
