//! The `Flow` type: the top-level keys of a flow file, and look-ups over its graph of nodes.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use tipring_language::knowledge::Knowledge;
use tipring_language::{Language, Voice};

use super::connectors::CONNECTORS;
use super::hidden::HiddenNodes;
use super::node::{Link, Node, Verb};
use super::scalars::Span;
use super::verbs::{AfterCall, Assignments, Converse, Definition};
use super::yaml::{Located, Position, Shorthand};

/// The id of the one node that runs in freeform mode.
pub(super) const FREEFORM: &str = "freeform";

/// A call flow.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    /// What it is saved and routed as. By default, its file's name.
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub routing: Routing,
    /// Whether `nodes` or `freeform` answers. The other is kept, and lies dormant.
    pub mode: Option<FlowMode>,
    /// A conversation that is the whole call.
    pub freeform: Option<Located<Shorthand<Converse>>>,
    /// The first node. By default, the one that no link reaches.
    pub start: Option<Link>,
    /// Where an exit goes when it is needed and not given.
    pub fallback: Option<Link>,
    /// Where the call goes when a fax machine is heard. By default it is hung up.
    pub fax: Option<Link>,
    /// The number that `tipring dial` calls with this flow.
    pub dial: Option<String>,
    /// Variables that every call starts with.
    #[serde(default)]
    pub vars: Assignments,
    /// The language that a call starts in.
    #[serde(default = "english")]
    pub language: String,
    /// Who speaks. By default, the site's voice for each language.
    pub voice: Option<Voices>,
    /// Whether callers can talk over lines.
    #[serde(default = "yes")]
    pub barge_in: bool,
    /// The default for each `collect`.
    pub timeout: Option<Span>,
    /// The default for each `collect`.
    pub end_silence: Option<Span>,
    /// The default for each `collect`.
    pub retries: Option<u32>,
    /// What `answer` and `converse` speak from.
    #[serde(default)]
    pub knowledge: Vec<Knowledge>,
    /// At every `collect`, a question that the knowledge covers is answered, and the prompt is said again.
    #[serde(default)]
    pub answer_anytime: bool,
    /// Named requests, for `tool` nodes.
    #[serde(default)]
    pub requests: IndexMap<String, Located<Definition>>,
    /// Actions that run when the call begins.
    #[serde(default)]
    pub also: Vec<Located<Arc<Node>>>,
    pub after_call: Option<AfterCall>,
    #[serde(default)]
    pub(super) nodes: IndexMap<String, Located<Arc<Node>>>,
    #[serde(skip)]
    pub(super) hidden: HiddenNodes,
    /// Where nodes were put by hand in the editor, as x and y. The rest are laid out for you.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, [i32; 2]>")]
    pub layout: IndexMap<String, Vec<i32>>,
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

/// What answers the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FlowMode {
    Flow,
    Freeform,
}

/// A Piper voice, by its file's full path or its name in the cache.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a voice, or a map from language codes such as `es` to voices"
)]
pub enum Voices {
    /// For the language that the flow starts in.
    One(String),
    ByLanguage(#[schemars(with = "BTreeMap<String, String>")] BTreeMap<Language, String>),
}

impl Flow {
    /// The JSON Schema of a flow file.
    pub fn schema() -> schemars::Schema {
        schemars::schema_for!(Flow)
    }

    /// The nodes that the author wrote.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &Node)> {
        let authored = (0..self.nodes.len()).filter(|index| !self.is_hidden(*index));
        authored.map(|index| (self.id(index), self.nodes[index].as_ref()))
    }

    /// Whether calls can use this node. In freeform mode, the graph is kept but not used.
    pub fn is_active(&self, id: &str) -> bool {
        self.mode != Some(FlowMode::Freeform) || id == FREEFORM
    }

    /// The actions that belong to no node: those of `also` and of `after_call`.
    pub(super) fn top_level_actions(&self) -> impl Iterator<Item = &Located<Arc<Node>>> {
        let after_call = self.after_call.iter().flat_map(|after| &after.also);
        self.also.iter().chain(after_call)
    }

    /// Every verb, side actions included.
    pub(super) fn verbs(&self) -> impl Iterator<Item = &Verb> {
        let nodes = self.nodes.values().chain(self.top_level_actions());
        nodes.flat_map(|node| node.verbs())
    }

    pub(super) fn definition(&self, name: &str) -> Option<&Definition> {
        self.requests
            .get(name)
            .map(|definition| &definition.value)
            .or_else(|| CONNECTORS.get(name))
    }

    pub(super) fn index_of(&self, link: &Link) -> Option<usize> {
        self.nodes.get_index_of(&link.value)
    }

    /// The id that the author knows a node by.
    pub(super) fn id(&self, index: usize) -> &str {
        let owner = self.nodes.get_index(self.hidden.owner(index));
        owner.map_or("", |(id, _)| id)
    }

    pub(super) fn is_hidden(&self, index: usize) -> bool {
        self.hidden.role(index).is_hidden()
    }

    /// Where a node begins that runs as hidden nodes.
    pub(super) fn first_hidden_node(&self, index: usize) -> Option<usize> {
        self.hidden.first(index)
    }

    /// The nodes that a call can go to from this one.
    pub(super) fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        self.nodes[index]
            .links()
            .filter_map(|(_, link)| self.index_of(link))
            .chain(self.first_hidden_node(index))
    }

    /// The nodes where a call could begin. A flow that runs has exactly one.
    pub(super) fn entry_nodes(&self) -> Vec<usize> {
        if let Some(start) = &self.start {
            return self.index_of(start).into_iter().collect();
        }
        let all = 0..self.nodes.len();
        let reached: HashSet<_> = all
            .clone()
            .flat_map(|from| self.successors(from).filter(move |to| *to != from))
            .collect();
        let mut entries: Vec<_> = all
            .filter(|index| {
                !reached.contains(index) && !matches!(self.nodes[*index].verb, Verb::Hangup(_))
            })
            .collect();
        if self.nodes.len() > 1 {
            for link in self.fallback.iter().chain(&self.fax) {
                entries.retain(|index| self.index_of(link) != Some(*index));
            }
        }
        entries
    }

    pub(super) fn first_position(&self) -> Position {
        self.nodes
            .first()
            .map_or(Position::START, |(_, node)| node.position)
    }

    /// How its lines are spoken in a language, whose code has passed the flow's check.
    pub(super) fn voice_for(&self, code: &str) -> Voice {
        let language = Language::new(code).unwrap_or_default();
        let name = self.voice.as_ref().and_then(|voices| match voices {
            Voices::One(name) => (code == self.language).then_some(name),
            Voices::ByLanguage(names) => names.get(&language),
        });
        Voice {
            language,
            name: name.cloned(),
        }
    }
}
