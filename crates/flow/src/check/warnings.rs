//! Warnings: a flow with these runs, but seldom as its author meant.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::dataflow::{BitSet, propagate};
use super::{Checker, Fault, Severity};
use crate::condition::{Comparison, Condition};
use crate::document::Flow;
use crate::node::{Exit, Verb};
use crate::template::{Template, Text};
use crate::vars::ROOTS;
use tipring_language::Language;

/// The variables that every call is given.
const BUILT_IN_VARS: &str = "caller.number caller.name call.id call.direction call.began call.date call.time call.weekday call.words \
    call.yes_no call.asked call.wish call.answer call.found call.answered call.unanswered \
    call.dialled call.keypad_only call.screen site.name site.country site.time_zone site.open \
    site.hours site.next_opening site.holiday site.holiday_greeting";

/// The warnings for a flow. `can_transfer` is false when it will run on a line that cannot.
pub fn check_warnings(flow: &Flow, can_transfer: bool) -> Vec<Fault> {
    let mut checker = Checker::new(flow, Severity::Warning);
    for (index, node) in flow.nodes.values().enumerate() {
        for condition in node.verb.conditions() {
            if let Condition::Compare {
                test: Comparison::Matches(Err(error)),
                ..
            } = condition
            {
                checker.add_at_node(
                    index,
                    format!(
                        "`matches` is not a valid regular expression ({error}), so it never matches"
                    ),
                );
            }
        }
        match &node.verb {
            Verb::Transfer(_) if !can_transfer => checker.add_at_node(
                index,
                "this line cannot transfer, so callers will leave by `failed`",
            ),
            Verb::Branch(edges)
                if edges.iter().all(|edge| edge.when.is_some())
                    && node.link(Exit::Next).is_none() =>
            {
                checker.add_at_node(index, "the branch has no `else`, so a caller whom no edge matches goes to the fallback, or is hung up on");
            }
            _ => {}
        }
    }
    checker.unreachable_and_unset();
    checker.translations();
    checker.secrets();
    checker.unlocked_by_caller_id();
    checker.finish()
}

impl Template {
    /// The variables that it reads and that the flow itself must set, each with its root.
    pub(crate) fn reads_from_flow(&self) -> impl Iterator<Item = [&str; 2]> {
        reads([self]).filter(|[name, root]| {
            !BUILT_IN_VARS.split(' ').any(|given| given == *name)
                && *root != "contact"
                && !ROOTS.contains(name)
        })
    }
}

/// The variable that a path such as `reply.items` or `contact.name.first` is inside.
fn variable(path: &str) -> &str {
    let parts = if ROOTS.contains(&path.split('.').next().unwrap_or("")) {
        2
    } else {
        1
    };
    path.match_indices('.')
        .nth(parts - 1)
        .map_or(path, |(end, _)| &path[..end])
}

/// Each variable that is read, with the root of its path, which a flow may use as a name of its own.
fn reads<'a>(
    templates: impl IntoIterator<Item = &'a Template>,
) -> impl Iterator<Item = [&'a str; 2]> {
    templates
        .into_iter()
        .flat_map(Template::reads)
        .map(|path| [variable(path), path.split('.').next().unwrap_or("")])
}

/// `found`, and the variables that may be computed from it or from those for which `is_source` holds.
fn derived_vars(
    flow: &Flow,
    mut found: HashSet<String>,
    is_source: impl Fn(&str) -> bool,
) -> HashSet<String> {
    let mut feeds: HashMap<&str, Vec<&str>> = HashMap::new();
    for verb in flow.verbs() {
        let (Verb::Set(values) | Verb::Append(values) | Verb::Increment(values)) = verb else {
            continue;
        };
        for (name, data) in &values.0 {
            reads(data.templates())
                .flatten()
                .for_each(|read| feeds.entry(read).or_default().push(&name.0));
        }
    }
    let mut pending: Vec<&str> = feeds
        .keys()
        .copied()
        .filter(|name| found.contains(*name) || is_source(name))
        .collect();
    while let Some(name) = pending.pop() {
        pending.extend(
            feeds
                .get(name)
                .into_iter()
                .flatten()
                .filter(|fed| found.insert((**fed).to_owned())),
        );
    }
    found
}

fn secrets(flow: &Flow) -> HashSet<String> {
    let collected = flow
        .verbs()
        .filter(|verb| matches!(verb, Verb::Collect(collect) if collect.secret));
    derived_vars(flow, collected.flat_map(Verb::writes).collect(), |_| false)
}

impl Checker<'_> {
    /// Calls `visit` with each verb that a call can reach, and what may be true just before it runs.
    fn visit(
        &mut self,
        start: BitSet,
        apply: impl Fn(&Verb, &mut BitSet),
        mut visit: impl FnMut(&mut Self, usize, &Verb, &BitSet),
    ) -> Vec<bool> {
        let (flow, mut reached) = (self.flow, Vec::new());
        for (index, facts) in propagate(flow, start, &apply).into_iter().enumerate() {
            reached.push(facts.is_some());
            let Some(mut facts) = facts else { continue };
            for verb in flow.nodes[index].verbs() {
                visit(self, index, verb, &facts);
                apply(verb, &mut facts);
            }
        }
        reached
    }

    fn unreachable_and_unset(&mut self) {
        let flow = self.flow;
        let names: IndexSet<String> = flow.verbs().flat_map(Verb::writes).collect();
        let apply = |verb: &Verb, facts: &mut BitSet| {
            verb.writes()
                .iter()
                .filter_map(|name| names.get_index_of(name))
                .for_each(|name| facts.set(name, true))
        };
        let given: HashSet<&str> = BUILT_IN_VARS
            .split(' ')
            .chain(["vars", "variables"])
            .chain(flow.vars.0.keys().map(|name| name.0.as_str()))
            .collect();
        let reached = self.visit(BitSet::default(), apply, |checker, index, verb, facts| {
            // One `set` may build on its own earlier lines, and a conversation reads what it gathers.
            let own = if matches!(verb, Verb::Set(values) if values.0.len() > 1) {
                verb.writes()
            } else {
                Vec::new()
            };
            let is_set = |name: &str| {
                given.contains(name)
                    || own.iter().any(|own| own == name)
                    || names.get_index_of(name).is_some_and(|name| facts.has(name))
            };
            for [name, root] in reads(
                verb.masked_templates()
                    .into_iter()
                    .chain(verb.input_templates()),
            ) {
                if !is_set(name)
                    && !is_set(root)
                    && root != "contact"
                    && !ROOTS.contains(&name)
                    && !matches!(verb, Verb::Converse(_))
                {
                    checker.add_at_node(index, format!("`{name}` is read before any path sets it"));
                }
            }
        });
        let is_fallback = |index| {
            flow.fallback
                .iter()
                .any(|link| flow.index_of(link) == Some(index))
        };
        for index in (0..reached.len()).filter(|index| {
            !reached[*index]
                && flow.is_active(flow.id(*index))
                && !flow.is_hidden(*index)
                && !is_fallback(*index)
        }) {
            self.add_at_node(
                index,
                "it is unreachable: no path from the start leads here",
            );
        }
    }

    fn translations(&mut self) {
        let flow = self.flow;
        let switched = flow.languages();
        let mut all: IndexSet<&str> = switched.iter().copied().collect();
        for text in flow
            .nodes()
            .flat_map(|(_, node)| node.verbs())
            .flat_map(Verb::verbatim_texts)
        {
            if let Text::ByLanguage(map) = text {
                all.extend(map.keys().map(String::as_str));
            }
        }
        let mut start = BitSet::default();
        start.set(0, true);
        let apply = |verb: &Verb, facts: &mut BitSet| {
            if let Verb::Language(language) = verb {
                (0..switched.len()).for_each(|index| facts.set(index, switched[index] == language));
            }
        };
        self.visit(start, apply, |checker, index, verb, facts| {
            let reached = (0..switched.len()).filter(|position| facts.has(*position));
            for language in reached.filter_map(|position| Language::new(switched[position]).ok()) {
                if let Some(text) =
                    super::languages::unsupported_warning(verb, language, flow.is_hidden(index))
                {
                    checker.add_at_node(index, text);
                }
            }
            for text in verb.verbatim_texts() {
                let lacks = |(position, language): &(usize, &&str)| match text {
                    Text::ByLanguage(map) => {
                        !map.contains_key(**language)
                            && (facts.has(*position) || !flow.is_hidden(index))
                    }
                    Text::Any(_) => *position > 0 && facts.has(*position),
                };
                for (_, language) in all.iter().enumerate().filter(lacks) {
                    checker.add_at_node(
                        index,
                        format!("a translation is missing: the text has no `{language}`"),
                    );
                }
            }
        });
    }

    fn secrets(&mut self) {
        let (flow, secrets) = (self.flow, secrets(self.flow));
        for (index, node) in flow.nodes.values().enumerate() {
            for name in reads(node.verbs().flat_map(Verb::masked_templates))
                .flatten()
                .filter(|name| secrets.contains(*name))
            {
                self.add_at_node(index, format!("the secret `{name}` would be spoken, written down or sent to the model; it will be masked"));
            }
        }
    }

    /// Caller ID can be forged, so it should not be the only check before someone's details are spoken.
    fn unlocked_by_caller_id(&mut self) {
        let flow = self.flow;
        let is_id = |name: &str| name.starts_with("caller.");
        let from_id = derived_vars(flow, HashSet::new(), is_id);
        let is_id = |name: &str| is_id(name) || from_id.contains(name);
        let asked: HashSet<_> = flow
            .verbs()
            .filter(|verb| matches!(verb, Verb::Collect(_)))
            .flat_map(Verb::writes)
            .collect();
        let by_id_alone = |verb: &&Verb| {
            let inputs: Vec<_> = reads(verb.input_templates())
                .map(|[name, _]| name)
                .collect();
            (verb.is_external_action() || matches!(verb, Verb::Lookup(_)))
                && inputs.iter().any(|name| is_id(name))
                && !inputs.iter().any(|name| asked.contains(*name))
        };
        let is_memory = |name: &str| name.starts_with("contact.");
        let stored = derived_vars(
            flow,
            flow.verbs()
                .filter(by_id_alone)
                .flat_map(Verb::writes)
                .collect(),
            is_memory,
        );
        let mut unproven = BitSet::default();
        unproven.set(0, true);
        let apply = |verb: &Verb, facts: &mut BitSet| {
            if matches!(verb, Verb::Approve(_))
                || matches!(verb, Verb::Collect(collect) if collect.secret)
            {
                facts.set(0, false);
            }
        };
        self.visit(unproven, apply, |checker, index, verb, facts| {
            let spoken = verb.say().map_or_else(|| verb.verbatim_texts(), |say| say.texts().collect());
            let details = reads(spoken.into_iter().flat_map(Text::templates)).filter(|[name, root]| is_memory(name) || stored.contains(*root));
            for [name, _] in details.filter(|_| facts.has(0)) {
                checker.add_at_node(index, format!("`{name}` is a stored detail unlocked by caller ID alone, which can be forged; ask for a secret first"));
            }
        });
    }
}
