//! A flow's graph for drawing. It is read loosely, so that a draft with faults can still be drawn.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::caption;
use super::document::{FREEFORM, Flow};
use super::node::{Exit, Node, edge_label};
use super::yaml::Tree;

/// The keys at the top of a file that name a node.
pub(super) static TOP_LINKS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let schema = Flow::schema().to_value();
    let keys = schema["properties"].as_object().into_iter().flatten();
    keys.filter(|(_, key)| key["format"] == "node")
        .map(|(name, _)| name.clone())
        .collect()
});

/// The nodes and links of a flow.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Outline {
    pub strict: bool,
    /// The nodes lie dormant.
    pub freeform: bool,
    pub entry: Option<String>,
    pub nodes: Vec<OutlineNode>,
}

/// A node.
#[derive(Debug, Serialize, JsonSchema)]
pub struct OutlineNode {
    pub id: String,
    pub verb: String,
    pub summary: String,
    pub line: usize,
    /// Where it was put by hand.
    pub at: Option<[i32; 2]>,
    /// The keys at the top of the file that name it, such as `fallback`.
    pub roles: Vec<&'static str>,
    /// Those that its verb can leave by.
    #[schemars(with = "Vec<String>")]
    pub exits: Vec<Exit>,
    pub links: Vec<OutlineLink>,
}

/// A link, or an edge that has none yet.
#[derive(Debug, Serialize, JsonSchema)]
pub struct OutlineLink {
    /// As in a test's coverage: the exit, or `edge 1`.
    pub label: String,
    pub caption: String,
    pub to: String,
    /// Of the id, from the node.
    pub path: Vec<Value>,
}

/// An intent, and where it is.
#[derive(Debug, Serialize, JsonSchema)]
pub struct IntentUse {
    pub node: String,
    pub intent: String,
    pub examples: Vec<String>,
    #[serde(skip)]
    pub(super) path: Vec<Value>,
}

/// A scalar's spelling.
pub(super) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

pub(super) fn nodes(document: &Value) -> impl Iterator<Item = (&String, &Value)> {
    document["nodes"].as_object().into_iter().flatten()
}

fn is_exit(key: &str) -> bool {
    Exit::NAMES.contains(&key)
}

pub(super) fn verb(node: &Value) -> Option<(&String, &Value)> {
    node.as_object()?
        .iter()
        .find(|(key, _)| *key != "also" && !is_exit(key))
}

/// The edges of a verb's value, each with its path from that value.
fn edges(verb: &Value) -> impl Iterator<Item = (Vec<Value>, &Value)> {
    let (within, list) = verb
        .get("exits")
        .map_or((None, verb), |exits| (Some(json!("exits")), exits));
    let edges = list
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .filter(|(_, edge)| edge.is_object());
    edges.map(move |(index, edge)| (within.iter().cloned().chain([json!(index)]).collect(), edge))
}

/// With no captions on its edges.
pub(super) fn links(node: &Value) -> Vec<OutlineLink> {
    let mut links = Vec::new();
    if let Some((name, verb)) = verb(node) {
        links.extend(edges(verb).enumerate().map(|(index, (path, edge))| {
            let key = if edge.get("else").is_some() {
                "else"
            } else {
                "next"
            };
            OutlineLink {
                label: edge_label(index),
                caption: String::new(),
                to: text(&edge[key]).unwrap_or_default(),
                path: [vec![json!(name)], path, vec![json!(key)]].concat(),
            }
        }));
    }
    let exits = node
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| is_exit(key));
    links.extend(exits.filter_map(|(key, to)| {
        Some(OutlineLink {
            label: key.clone(),
            caption: if key == "next" {
                String::new()
            } else {
                key.replace('_', " ")
            },
            to: text(to)?,
            path: vec![json!(key)],
        })
    }));
    links
}

/// As `Flow::entries`, for a draft that has no `start` and may not be a flow yet.
pub(super) fn entry_nodes(document: &Value) -> Vec<String> {
    let mut reached: HashSet<String> = nodes(document)
        .flat_map(|(from, node)| {
            links(node)
                .into_iter()
                .map(|link| link.to)
                .filter(move |to| to != from)
        })
        .collect();
    if nodes(document).count() > 1 {
        reached.extend(TOP_LINKS.iter().filter_map(|key| text(&document[key])));
    }
    let first =
        nodes(document).filter(|(id, node)| !reached.contains(*id) && node.get("hangup").is_none());
    first.map(|(id, _)| id.clone()).collect()
}

/// Every intent, in the file's order.
pub fn intents(document: &Value) -> Vec<IntentUse> {
    fn within(node: &str, condition: &Value, path: Vec<Value>, found: &mut Vec<IntentUse>) {
        if let Some(intent) = text(&condition["intent"]) {
            let examples = &condition["examples"];
            let examples = examples
                .as_array()
                .map_or(std::slice::from_ref(examples), Vec::as_slice);
            let examples = examples.iter().filter_map(text).collect();
            found.push(IntentUse {
                node: node.to_owned(),
                intent,
                examples,
                path: path.clone(),
            });
        }
        for key in ["all", "any"] {
            for (index, inner) in condition[key].as_array().into_iter().flatten().enumerate() {
                within(
                    node,
                    inner,
                    [&path[..], &[json!(key), json!(index)]].concat(),
                    found,
                );
            }
        }
        if let Some(inner) = condition.get("not") {
            within(node, inner, [path, vec![json!("not")]].concat(), found);
        }
    }
    let verbs = nodes(document).filter_map(|(id, node)| {
        let (name, verb) = verb(node)?;
        Some((
            id.as_str(),
            vec![json!("nodes"), json!(id), json!(name)],
            verb,
        ))
    });
    let mut found = Vec::new();
    for (id, to_verb, verb) in verbs.chain([(FREEFORM, vec![json!(FREEFORM)], &document[FREEFORM])])
    {
        for (to_edge, edge) in edges(verb) {
            within(
                id,
                &edge["when"],
                [&to_verb[..], &to_edge, &[json!("when")]].concat(),
                &mut found,
            );
        }
    }
    found
}

impl Outline {
    /// `document` is the tree's value.
    pub fn new(mut tree: Tree, document: &Value) -> Outline {
        let secrets = caption::secret_vars(nodes(document).map(|(_, node)| node));
        let trees = tree.take_entries("nodes");
        let trees: HashMap<_, _> = trees
            .iter()
            .filter_map(|(id, node)| Some((id.text()?, (id.position.line, node))))
            .collect();
        let card = |(id, node): (&String, &Value)| {
            let (line, tree) = trees.get(id.as_str())?;
            let (name, value) =
                verb(node).map_or(("next", &Value::Null), |(name, value)| (name, value));
            let mut links = links(node);
            for (link, (_, edge)) in links.iter_mut().zip(edges(value)) {
                link.caption = edge.get("when").map_or("otherwise".to_owned(), |when| {
                    caption::condition(when, &secrets)
                });
            }
            let roles = TOP_LINKS
                .iter()
                .filter(|key| *key != "start" && text(&document[*key]).as_ref() == Some(id));
            Some(OutlineNode {
                id: id.clone(),
                verb: name.to_owned(),
                summary: caption::verb(name, value),
                line: *line,
                at: Deserialize::deserialize(&document["layout"][id]).ok(),
                roles: roles.map(String::as_str).collect(),
                exits: tree
                    .read::<Node>()
                    .map_or(vec![Exit::Next], |node| node.verb.exits().to_vec()),
                links,
            })
        };
        let says = |key: &str, word: &str| {
            text(&document[key]).is_some_and(|text| text.eq_ignore_ascii_case(word))
        };
        Outline {
            strict: says("routing", "strict"),
            freeform: document.get(FREEFORM).is_some() && !says("mode", "flow"),
            entry: text(&document["start"]).or_else(|| entry_nodes(document).into_iter().next()),
            nodes: nodes(document).filter_map(card).collect(),
        }
    }

    /// With the one node that answers in freeform mode, as a call's path names it.
    pub fn with_freeform_node(mut self, document: &Value) -> Outline {
        if self.freeform {
            self.entry = Some(FREEFORM.to_owned());
            let card = OutlineNode {
                id: FREEFORM.to_owned(),
                verb: "converse".to_owned(),
                summary: caption::verb("converse", &document[FREEFORM]),
                line: 1,
                at: None,
                roles: Vec::new(),
                exits: Vec::new(),
                links: links(&json!({ "converse": document[FREEFORM] })),
            };
            if card.links.is_empty() {
                self.nodes.clear();
            }
            self.nodes.insert(0, card);
        }
        self
    }
}
