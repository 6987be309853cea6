//! A whole flow, read from its file.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use tipring_language::knowledge::Knowledge;

use super::check::{Fault, Faults, Severity, check_steps, errors};
use super::connectors::CONNECTORS;
use super::hidden::HiddenNodes;
use super::node::{Link, Node, Verb};
use super::scalars::Span;
use super::verbs::{AfterCall, Assignments, Converse, Definition};
use super::voices::Voices;
use super::yaml::{Located, Position, Shorthand, Tree, YamlError};
use super::{converse, scripts};

const MAX_NODES: usize = 50_000;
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

fn unreadable(error: YamlError) -> Faults {
    Faults(vec![Fault::unreadable(None, error)])
}

impl Flow {
    /// Reads a flow, and refuses one that no call could be walked through. `default_name` serves if it has no name.
    pub fn parse(source: &str, default_name: &str) -> Result<Flow, Faults> {
        Flow::read(Tree::parse(source).map_err(unreadable)?, default_name)
    }

    /// As [`Flow::parse`], for a text that has been read as YAML.
    pub fn read(mut tree: Tree, default_name: &str) -> Result<Flow, Faults> {
        let refused = |position, message| {
            Faults(vec![Fault {
                severity: Severity::Error,
                add_at_node: None,
                position,
                message,
            }])
        };
        let written = tree.take_entries("nodes");
        if written.len() > MAX_NODES {
            return Err(refused(
                tree.position,
                format!(
                    "{} nodes are more than the limit of {MAX_NODES}; split the flow",
                    written.len()
                ),
            ));
        }
        let mut flow: Flow = tree.read().map_err(unreadable)?;
        let mut faults = Vec::new();
        for (id, node) in &written {
            let (position, id) = (id.position, id.text().unwrap_or_default());
            match node.read() {
                Ok(value) => drop(
                    flow.nodes
                        .insert(id.to_owned(), Located { position, value }),
                ),
                Err(error) => faults.push(Fault::unreadable(Some(id), error)),
            }
        }
        if flow.name.trim().is_empty() {
            flow.name = default_name.to_owned();
        }
        if faults.is_empty() {
            flow.choose_mode()
                .map_err(|message| refused(tree.position, message.to_owned()))?;
            faults = errors(&flow);
        }
        if !faults.is_empty() {
            // These alone would not stop it being read, but its author should hear of all at once.
            let told: HashSet<_> = faults
                .iter()
                .map(|fault| fault.add_at_node.clone())
                .collect();
            let more = check_steps(&flow).into_iter();
            faults.extend(more.filter(|fault| !told.contains(&fault.add_at_node)));
            faults.sort_by_key(|fault| fault.position);
            return Err(Faults(faults));
        }
        flow.start = flow.entry_nodes().first().map(|index| Located {
            position: flow.first_position(),
            value: flow.id(*index).to_owned(),
        });
        flow.add_hidden_nodes();
        Ok(flow)
    }

    /// The JSON Schema of a flow file.
    pub fn schema() -> schemars::Schema {
        schemars::schema_for!(Flow)
    }

    fn choose_mode(&mut self) -> Result<(), &'static str> {
        match (self.mode, self.freeform.take()) {
            (Some(FlowMode::Flow), _) | (None, None) => Ok(()),
            (Some(FlowMode::Freeform), None) => Err("`mode: freeform` needs a `freeform` section"),
            (None, Some(_)) if !self.nodes.is_empty() => {
                Err("with both `nodes` and `freeform`, choose `mode: flow` or `mode: freeform`")
            }
            (_, Some(Located { position, value })) => {
                let node = Node {
                    verb: Verb::Converse(Box::new(value)),
                    exits: Vec::new(),
                    also: Vec::new(),
                };
                self.nodes.insert(
                    FREEFORM.to_owned(),
                    Located {
                        position,
                        value: Arc::new(node),
                    },
                );
                self.start = Some(Located {
                    position,
                    value: FREEFORM.to_owned(),
                });
                self.mode = Some(FlowMode::Freeform);
                Ok(())
            }
        }
    }

    fn add_hidden_nodes(&mut self) {
        for owner in 0..self.nodes.len() {
            let (id, node) = (self.id(owner), &self.nodes[owner]);
            let expansion = match &node.verb {
                Verb::Converse(converse) => converse::expand(id, node, converse),
                _ => scripts::expand(id, node),
            };
            self.hidden.add(&mut self.nodes, owner, expansion);
        }
    }

    /// The nodes that the author wrote.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &Node)> {
        let authored = (0..self.nodes.len()).filter(|index| !self.is_hidden(*index));
        authored.map(|index| (self.id(index), self.nodes[index].as_ref()))
    }

    /// In freeform mode, the graph lies dormant.
    pub fn is_active(&self, id: &str) -> bool {
        self.mode != Some(FlowMode::Freeform) || id == FREEFORM
    }

    /// Every verb, side actions included.
    pub(super) fn verbs(&self) -> impl Iterator<Item = &Verb> {
        let outside = self
            .also
            .iter()
            .chain(self.after_call.iter().flat_map(|after| &after.also));
        self.nodes
            .values()
            .chain(outside)
            .flat_map(|node| node.verbs())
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
            entries.retain(|index| {
                !self
                    .fallback
                    .iter()
                    .chain(&self.fax)
                    .any(|link| self.index_of(link) == Some(*index))
            });
        }
        entries
    }

    pub(super) fn first_position(&self) -> Position {
        self.nodes
            .first()
            .map_or(Position { line: 1, column: 1 }, |(_, node)| node.position)
    }
}
