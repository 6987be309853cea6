//! Works out whether callers can reach a flow's knowledge: a line must lead to the flow, and a step must answer from it.

use std::collections::HashSet;

use tipring_flow::Flow;
use tipring_store::Store;

use crate::prelude::*;

#[derive(Serialize, JsonSchema)]
pub struct KnowledgeReach {
    reaches_callers: bool,
    /// Calls come to the flow: by a route, a hand-over or `include`, or because it dials.
    is_routed: bool,
    /// A caller's words can get to a step that answers from it.
    pub has_step: bool,
    /// The same, as a sentence.
    text: String,
}

impl KnowledgeReach {
    pub fn of(store: &Store, name: &str) -> Result<KnowledgeReach> {
        let own = store.flow(&store.latest_flow(name)?)?;
        let routed = store.routes()?.into_iter().filter_map(|route| route.flow);
        let first = routed.chain(own.dial.is_some().then(|| name.to_owned()));
        let mut waiting: Vec<_> = first.map(|name| (name, false)).collect();
        let (mut seen, mut is_routed, mut steps) = (HashSet::new(), false, Vec::new());
        while let Some((visited, has_spoken)) = waiting.pop() {
            let saved = store.latest_flow(&visited).ok();
            let flow = saved.and_then(|saved| store.flow(&saved).ok());
            let Some(flow) = flow.filter(|_| seen.insert((visited.clone(), has_spoken))) else {
                continue;
            };
            let (handed, included) = flow.handed_over_and_included();
            if visited == name || included.contains(&name) {
                is_routed = true;
                steps.extend(named_steps(&flow, has_spoken, name));
            }
            waiting.extend(handed.into_iter().map(|name| (name.to_owned(), true)));
        }
        if !is_routed {
            steps = named_steps(&own, false, name);
        }
        steps.sort();
        steps.dedup();
        let no_step = match own.has_answer_step() {
            true => "no caller's question can get to a step that answers",
            false => "it has no step that answers",
        };
        let has_step = !steps.is_empty();
        let lead = format!("callers are not told the knowledge of `{name}`");
        let text = match (is_routed, has_step) {
            (true, true) => format!(
                "callers are told it when their question gets to {}",
                steps.join(" or ")
            ),
            (true, false) => format!("{lead}: {no_step}"),
            (false, true) => format!("{lead}: no line is routed to it"),
            (false, false) => format!("{lead}: {no_step}, and no line is routed to it"),
        };
        Ok(KnowledgeReach {
            reaches_callers: is_routed && has_step,
            is_routed,
            has_step,
            text,
        })
    }

    /// A line to follow a command's own, or nothing if callers get the knowledge.
    pub fn warning(&self, name: &str) -> String {
        match self.reaches_callers {
            true => String::new(),
            false => format!("\nwarning: {}", self.advice(name)),
        }
    }

    /// The sentence, with the commands that mend what is wrong.
    pub fn advice(&self, name: &str) -> String {
        let name = shlex::try_quote(name).unwrap_or_default();
        let step =
            (!self.has_step).then(|| format!("; `tipring knowledge add-step {name}` adds one"));
        let route = (!self.is_routed).then(|| "; `tipring route` chooses a line's flow".to_owned());
        String::from_iter([Some(self.text.clone()), step, route].into_iter().flatten())
    }
}

fn named_steps(flow: &Flow, has_spoken: bool, own_name: &str) -> Vec<String> {
    let steps = flow.answering_steps(has_spoken).into_iter();
    let named = steps.map(|id| match flow.name == own_name {
        true => format!("`{id}`"),
        false => format!("`{id}` in `{}`", flow.name),
    });
    named.collect()
}
