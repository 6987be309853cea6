//! The verbs that wait for a [`Query`]: `lookup`, `extract`, `run`, `handover` and `include`.
//! A query changes nothing, so it may run during speculation.

use std::sync::Arc;

use serde_json::{Map, Value};
use tipring_language::{AnswerKind, Expect, IntentMatch, Slot};

use super::ask::Asking;
use super::effects::render_pairs;
use super::{BackgroundEffect, CallerAnswer, NodeResult, Query, QueryResult, State, Step, Walk};
use crate::document::Flow;
use crate::node::{Exit, Verb};
use crate::vars::{Taint, Var};
use crate::verbs::{Fields, Lookup};

/// Why the walk is waiting for a query.
#[derive(Clone)]
pub(super) enum Purpose {
    /// For the node's own verb.
    Verb,
    /// To choose among intents. `clarified` is set once the caller has been asked which they meant.
    Intent {
        clarified: bool,
    },
    /// The caller asked a question of their own in place of answering.
    SideQuestion(Box<Asking>, CallerAnswer),
    AfterCall,
}

impl Walk {
    pub(super) fn query(&mut self, query: Query, purpose: Purpose) {
        self.wait(Step::Query(query), State::AwaitingQuery(purpose));
    }

    pub(super) fn query_for_verb(&mut self, query: Query) -> NodeResult {
        self.query(query, Purpose::Verb);
        Ok(())
    }

    pub fn handle_query_result(&mut self, result: Result<QueryResult, String>) {
        let State::AwaitingQuery(purpose) = self.state.clone() else {
            return;
        };
        let result = result.inspect_err(|error| self.fault(error)).ok();
        self.attempt(|walk| match (purpose, result) {
            (Purpose::Verb, result) => walk.resume_verb(result),
            (Purpose::Intent { clarified }, Some(QueryResult::Verdict(best))) => {
                let is_sure = matches!(best, IntentMatch::Match { sure: true, .. });
                walk.request.note_intent(is_sure);
                walk.handle_intent(best, clarified)
            }
            (Purpose::Intent { clarified }, _) => walk.handle_intent(IntentMatch::None, clarified),
            (Purpose::SideQuestion(asking, answer), Some(QueryResult::Answers(found)))
                if !found.passages.is_empty() =>
            {
                walk.answer_side_question(*asking, &answer, found)
            }
            (Purpose::SideQuestion(asking, answer), _) => {
                walk.read_answer(*asking, &answer).map(drop)
            }
            (Purpose::AfterCall, result) => {
                walk.handle_after_call_result(result);
                Ok(())
            }
        });
    }

    /// `None` is a query that failed.
    fn resume_verb(&mut self, result: Option<QueryResult>) -> NodeResult {
        match (&self.cursor.current().verb, result) {
            (Verb::Lookup(lookup), Some(QueryResult::Rows(rows))) => {
                self.set_rows(lookup, Some(rows))
            }
            (Verb::Lookup(lookup), _) => self.set_rows(lookup, None),
            (Verb::Answer(answer), Some(QueryResult::Answers(found))) => {
                self.finish_answer(answer, found)
            }
            (Verb::Answer(answer), _) => self.finish_answer(answer, Default::default()),
            (Verb::Tool(tool), result) => {
                self.start_effect(self.tool_effect(tool, extracted(&tool.fill, result)))?
            }
            (Verb::Mcp(tool), result) => {
                self.start_effect(self.mcp_effect(tool, extracted(&tool.fill, result)))?
            }
            (Verb::Extract(fields), result) => {
                self.set_extracted(fields, result);
                self.leave(Exit::Next);
            }
            (verb, Some(QueryResult::Flow(flow))) => self.use_flow(verb, flow)?,
            _ => self.leave(Exit::Failed),
        }
        Ok(())
    }

    pub(super) fn look_up(&mut self, lookup: &Lookup) -> NodeResult {
        let filter = render_pairs(&lookup.filter, &self.vars, |value| value.text())?;
        // An answer that was never given must not match the rows where that column is empty.
        if filter.iter().any(|(_, value)| value.trim().is_empty()) {
            self.set_rows(lookup, Some(Vec::new()));
            return Ok(());
        }
        let table = lookup.table.clone();
        self.query_for_verb(Query::Rows { table, filter })
    }

    fn set_rows(&mut self, lookup: &Lookup, rows: Option<Vec<Map<String, Value>>>) {
        let exit = match rows.as_deref() {
            None => Exit::Failed,
            Some([]) => Exit::NotFound,
            Some(_) => {
                self.request.note_lookup();
                Exit::Next
            }
        };
        let rows = rows.unwrap_or_default();
        self.set_from_outside(lookup.into.0.clone(), rows.first().cloned().into());
        self.set_from_outside(format!("{}_rows", lookup.into.0), rows.into());
        self.leave(exit);
    }

    /// The query that extracts fields from the dialogue so far.
    pub(super) fn fields_query(&self, fields: &Fields) -> Query {
        let slots = fields.iter().map(|(name, field)| Slot {
            name: name.0.clone(),
            description: (field.about.clone()).unwrap_or_else(|| name.0.replace('_', " ")),
            expect: Expect {
                choices: field.choices.clone(),
                prefer: field.prefer,
                ..self.expect(field.kind(name))
            },
        });
        Query::Fields {
            fields: slots.collect(),
            dialogue: self.dialogue.transcript().clone(),
        }
    }

    /// What the flow has asked for outright is surer than what is extracted, so it stays.
    pub(super) fn set_extracted(&mut self, fields: &Fields, result: Option<QueryResult>) {
        for (name, var) in extracted(fields, result) {
            if self.vars.get(&name).is_none() {
                self.dialogue.note_unconfirmed(&name);
                self.set_var(&name, var);
            }
        }
    }

    fn use_flow(&mut self, verb: &Verb, flow: Arc<Flow>) -> NodeResult {
        match verb {
            Verb::Run(run) => {
                let mut walk = self.background_copy();
                for (name, data) in &run.with.0 {
                    walk.vars.set(&name.0, data.evaluate(&self.vars)?);
                }
                walk.begin_flow(flow);
                self.push_background(BackgroundEffect::Run(Box::new(walk)));
                self.track_action(verb);
                self.leave(Exit::Next);
            }
            Verb::Include(_) => {
                self.cursor.include(flow);
                self.leave(Exit::Next);
            }
            _handover => {
                self.cursor.drop_included();
                self.steering.drop_directions();
                self.begin_flow(flow);
            }
        }
        Ok(())
    }
}

/// A value that the caller gave, as a variable holds it.
pub(super) fn caller_var(value: String, kind: AnswerKind) -> Var {
    let number = value.parse().ok().filter(|_| kind == AnswerKind::Number);
    let value = number.map_or(Value::String(value), Value::Number);
    Var::new(value, Taint::CALLER)
}

/// The fields that a [`Query::Fields`] found a value for.
fn extracted(fields: &Fields, result: Option<QueryResult>) -> Vec<(String, Var)> {
    let Some(QueryResult::Fields(values)) = result else {
        return Vec::new();
    };
    let found = fields.iter().zip(values);
    let vars = found.filter_map(|((name, field), value)| {
        Some((name.0.clone(), caller_var(value?, field.kind(name))))
    });
    vars.collect()
}
