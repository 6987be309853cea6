//! Walks with no caller: beside a call, and after it.

use super::query::Purpose;
use super::{CallerPresence, Query, State, Step, Walk};
use crate::vars::{Taint, Var, VarsSnapshot};

/// The node of a walk that has only actions to run.
pub(super) const NOWHERE: usize = usize::MAX;

impl Walk {
    /// A copy that goes its own way. It says nothing, and what it sets is its own.
    pub(super) fn in_background(&self) -> Walk {
        let mut walk = self.clone();
        walk.drop_plans();
        (walk.entered, walk.links, walk.faults, walk.host) = Default::default();
        walk.company = CallerPresence::Nobody;
        walk
    }

    /// The flow's `after_call` work. `vars` are those that the call had really reached.
    pub fn after_call(
        &self,
        vars: &VarsSnapshot,
        outcome: &str,
        transcript: String,
    ) -> Option<Walk> {
        let (flow, vars) = (self.closing.as_ref(), vars.unmasked());
        let flow = flow.filter(|_| !Walk::was_turned_away(vars))?;
        let after = flow.after_call.as_ref()?;
        let mut walk = self.in_background();
        walk.flow = flow.clone();
        walk.vars = vars.clone();
        walk.vars
            .set("call.outcome", Var::new(outcome, Taint::default()));
        walk.vars
            .set("call.transcript", Var::new(transcript, Taint::CALLER));
        walk.listened();
        walk.move_to(NOWHERE);
        walk.sides
            .extend(after.also.iter().map(|side| side.value.clone()));
        walk.find_fields(&after.fields, Purpose::AfterCall);
        Some(walk)
    }

    pub(super) fn summarise(&mut self) {
        match self
            .flow
            .after_call
            .as_ref()
            .is_some_and(|after| after.summary)
        {
            true => self.wait(
                Step::Query(Query::Summary(self.dialogue.clone())),
                State::Consulting(Purpose::AfterCall),
            ),
            false => self.state = State::Walking,
        }
    }

    /// After the call, the fields that every notice carries.
    pub(super) fn after_call_fields(&self) -> serde_json::Map<String, serde_json::Value> {
        let Some(after) = self
            .flow
            .after_call
            .as_ref()
            .filter(|_| self.node == NOWHERE)
        else {
            return Default::default();
        };
        let names = after
            .fields
            .keys()
            .map(|name| name.0.as_str())
            .chain(after.summary.then_some("summary"));
        names
            .map(|name| {
                (
                    name.to_owned(),
                    self.vars.get(name).map(Var::shown).unwrap_or_default(),
                )
            })
            .collect()
    }
}
