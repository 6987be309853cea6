//! Walks with no caller: `parallel` and `run` beside a call, and `after_call` once it is over.

use serde_json::{Map, Value};

use super::query::Purpose;
use super::{CallerPresence, Query, QueryResult, State, Walk};
use crate::vars::{Var, VarsSnapshot};

impl Walk {
    /// A copy that says nothing, and whose variables are its own from here on.
    pub(super) fn background_copy(&self) -> Walk {
        let mut walk = self.clone();
        walk.steps = Default::default();
        walk.cursor.drop_side_actions();
        walk.cursor.take_return_point();
        walk.presence = CallerPresence::Nobody;
        walk
    }

    /// The flow's `after_call` work. `vars` are those of the last step that the call reached.
    pub fn after_call(
        &self,
        vars: &VarsSnapshot,
        outcome: &str,
        transcript: String,
    ) -> Option<Walk> {
        // The walk runs ahead, so it may be past a screening that the call ended in.
        let screen = vars.unmasked().get("call.screen");
        let has_begun = self.is_admitted && screen.is_none_or(|it| it.value == "passed");
        let flow = self.cursor.after_call_flow().filter(|_| has_begun)?;
        let after = flow.after_call.as_ref()?;
        let mut walk = self.background_copy();
        walk.vars = vars.unmasked().clone();
        walk.vars.set_plain("call.outcome", outcome);
        walk.vars.set_from_caller("call.transcript", transcript);
        walk.cursor.begin_after_call(flow.clone(), &after.also);
        walk.query(walk.fields_query(&after.fields), Purpose::AfterCall);
        Some(walk)
    }

    /// Takes the `after_call` fields, and then any summary. The actions run after those.
    pub(super) fn handle_after_call_result(&mut self, result: Option<QueryResult>) {
        self.state = State::Walking;
        match (result, &self.flow().clone().after_call) {
            (Some(QueryResult::Summary(summary)), _) => {
                self.vars.set_from_caller("summary", summary)
            }
            (result @ Some(QueryResult::Fields(_)), Some(after)) => {
                self.set_extracted(&after.fields, result);
                if after.summary {
                    let transcript = self.dialogue.transcript().clone();
                    self.query(Query::Summary(transcript), Purpose::AfterCall);
                }
            }
            _ => {}
        }
    }

    /// After the call, the fields that every notice carries.
    pub(super) fn after_call_fields(&self) -> Map<String, Value> {
        let (Some(after), None) = (&self.flow().after_call, self.cursor.node()) else {
            return Map::new();
        };
        let names = after.fields.keys().map(|name| name.0.as_str());
        let names = names.chain(after.summary.then_some("summary"));
        let shown = |name| self.vars.get(name).map(Var::shown).unwrap_or_default();
        names.map(|name| (name.to_owned(), shown(name))).collect()
    }
}
