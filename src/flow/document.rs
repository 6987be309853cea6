//! A whole flow, read from its file.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::check::{Fault, Faults, Severity, errors};
use super::condition::Condition;
use super::knowledge::Knowledge;
use super::node::{Link, Node, Verb};
use super::phrases::Phrase;
use super::scalars::Span;
use super::template::Text;
use super::verbs::{Assignments, Input};
use super::walk::site_vars;
use super::yaml::{Mark, Marked, Tree};
use crate::language::knowledge::Passage;
use crate::language::{Intent, speakable};
use crate::site::Site;

const MAX_NODES: usize = 50_000;
/// Stands for a value that is not known until the call.
pub(super) const UNKNOWN: &str = "zzvaluezz";

/// A call flow.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    /// What it is saved and routed as. By default, its file's name.
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub routing: Routing,
    /// Where an exit goes when it is needed and not given.
    pub fallback: Option<Link>,
    /// Variables that every call starts with.
    #[serde(default)]
    pub vars: Assignments,
    /// The first node. By default, the one that no link reaches.
    pub start: Option<Link>,
    /// The language that a call starts in.
    #[serde(default = "english")]
    pub language: String,
    /// Whether callers can talk over lines.
    #[serde(default = "yes")]
    pub barge_in: bool,
    /// The default for each `collect`.
    pub timeout: Option<Span>,
    /// The default for each `collect`.
    pub end_silence: Option<Span>,
    /// The default for each `collect`.
    pub retries: Option<u32>,
    /// What callers' questions are answered from.
    #[serde(default)]
    pub knowledge: Vec<Knowledge>,
    /// `knowledge` as it was read beside the flow's file. A saved flow's passages stay in the store.
    #[serde(skip)]
    pub passages: Vec<Passage>,
    #[schemars(with = "std::collections::BTreeMap<String, Node>")]
    pub nodes: IndexMap<String, Marked<Node>>,
}

fn english() -> String {
    "en".to_owned()
}

fn yes() -> bool {
    true
}

/// How much a flow may leave to the models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Routing {
    #[default]
    Flexible,
    /// No generated lines and no intents.
    Strict,
}

/// What should be ready before a flow takes a call.
#[derive(Debug, Default)]
pub struct Needs {
    pub hearing: bool,
    pub llm: bool,
    pub knowledge: bool,
    /// The intents of each branch that has any.
    pub menus: Vec<Vec<Intent>>,
    /// Speech that is the same on every call, the flow's own first.
    pub pieces: Vec<String>,
}

impl Flow {
    /// Reads a flow, and refuses one that has any error. `default_name` serves if it has no name.
    pub fn parse(source: &str, default_name: &str) -> Result<Flow, Faults> {
        let unreadable = |error| Faults(vec![Fault::unreadable(None, error)]);
        let mut tree = Tree::parse(source).map_err(unreadable)?;
        let written = tree.take_entries("nodes");
        if written.len() > MAX_NODES {
            let message = format!(
                "{} nodes are more than the limit of {MAX_NODES}; split the flow",
                written.len()
            );
            return Err(Faults(vec![Fault {
                severity: Severity::Error,
                node: None,
                mark: tree.mark,
                message,
            }]));
        }
        let mut flow: Flow = tree.read().map_err(unreadable)?;
        let mut faults = Vec::new();
        for (id, node) in &written {
            let (mark, id) = (id.mark, id.text().unwrap_or_default());
            match node.read() {
                Ok(value) => drop(flow.nodes.insert(id.to_owned(), Marked { mark, value })),
                Err(error) => faults.push(Fault::unreadable(Some(id), error)),
            }
        }
        if flow.name.trim().is_empty() {
            flow.name = default_name.to_owned();
        }
        if faults.is_empty() {
            faults = errors(&flow);
        }
        if faults.is_empty() {
            Ok(flow)
        } else {
            Err(Faults(faults))
        }
    }

    pub(super) fn index_of(&self, link: &Link) -> Option<usize> {
        self.nodes.get_index_of(&link.value)
    }

    pub(super) fn id(&self, index: usize) -> &str {
        self.nodes.get_index(index).map_or("", |(id, _)| id)
    }

    /// The nodes where a call could begin. A flow that runs has exactly one.
    pub(super) fn entries(&self) -> Vec<usize> {
        if let Some(start) = &self.start {
            return self.index_of(start).into_iter().collect();
        }
        let links = self.nodes.iter().flat_map(|(id, node)| {
            node.links()
                .map(|(_, link)| link)
                .filter(move |link| link.value != *id)
        });
        let reached: HashSet<_> = links.filter_map(|link| self.index_of(link)).collect();
        let mut entries: Vec<_> = (0..self.nodes.len())
            .filter(|index| {
                !reached.contains(index) && !matches!(self.nodes[*index].verb, Verb::Hangup(_))
            })
            .collect();
        if entries.len() > 1 {
            entries.retain(|index| {
                Some(*index) != self.fallback.as_ref().and_then(|link| self.index_of(link))
            });
        }
        entries
    }

    pub(super) fn top(&self) -> Mark {
        self.nodes
            .first()
            .map_or(Mark { line: 1, column: 1 }, |(_, node)| node.mark)
    }

    pub fn needs(&self, site: &Site) -> Needs {
        let mut known = site_vars(site);
        for (name, data) in &self.vars.0 {
            known.set(&name.0, data.evaluate(&known).unwrap_or_default());
        }
        let verbs = || self.nodes.values().map(|node| &node.verb);
        let lines = verbs()
            .flat_map(Verb::spoken)
            .flat_map(Text::templates)
            .map(|template| template.outline(&known, UNKNOWN));
        let phrases = Phrase::ALL
            .iter()
            .map(|phrase| phrase.text().replace("{}", UNKNOWN));
        let mut seen = BTreeSet::new();
        let pieces = lines
            .chain(phrases)
            .flat_map(|line| speakable::pieces(&line, &site.lexicon));
        Needs {
            hearing: verbs().any(|verb| match verb {
                Verb::Collect(collect) => collect.input != Input::Keys,
                other => matches!(other, Verb::Message(_)),
            }),
            llm: verbs()
                .filter_map(Verb::say)
                .any(|say| say.generate.is_some()),
            knowledge: !self.knowledge.is_empty(),
            menus: verbs().map(menu).filter(|menu| !menu.is_empty()).collect(),
            pieces: pieces
                .filter(|piece| {
                    !piece.to_lowercase().contains(UNKNOWN) && seen.insert(piece.clone())
                })
                .collect(),
        }
    }
}

/// The intents that compete in a branch.
pub(super) fn menu(verb: &Verb) -> Vec<Intent> {
    let intents = verb.conditions().filter_map(|condition| match condition {
        Condition::Intent(intent) => Some(intent.clone()),
        _ => None,
    });
    intents
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect()
}
