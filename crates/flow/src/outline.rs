//! A flow's graph, read from plain JSON so that a draft with errors can still be drawn, edited and merged.

pub(crate) mod caption;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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
    /// The flow runs in freeform mode, so its nodes are not used.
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
    /// The exits that its verb can leave by.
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
    /// The path from the node to the target's id.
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

/// A list's items. It may be missing, or written as its one item.
pub(super) fn items(list: Option<&Value>) -> Vec<&Value> {
    match list {
        Some(Value::Array(items)) => items.iter().collect(),
        one => one.into_iter().filter(|one| !one.is_null()).collect(),
    }
}

/// The JSON pointer and the key of each value within the one at `pointer`.
pub(super) fn children(document: &Value, pointer: &str) -> Vec<(String, String)> {
    let keys = match document.pointer(pointer) {
        Some(Value::Object(map)) => map.keys().cloned().collect(),
        Some(Value::Array(items)) => Vec::from_iter((0..items.len()).map(|at| at.to_string())),
        _ => Vec::new(),
    };
    let inner = |key: &str| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
    keys.into_iter().map(|key| (inner(&key), key)).collect()
}

/// The JSON pointer of every node, side action and edge.
pub(super) fn step_pointers(document: &Value) -> Vec<String> {
    let within = |pointer: &str| {
        // A list may be written as its one item.
        match pointer.ends_with("/also") && document.pointer(pointer).is_some_and(Value::is_object)
        {
            true => vec![pointer.to_owned()],
            false => Vec::from_iter(children(document, pointer).into_iter().map(|(it, _)| it)),
        }
    };
    let lists = ["/nodes", "/also", "/after_call/also", "/freeform/exits"];
    let (mut steps, mut next) = (Vec::from_iter(lists.into_iter().flat_map(within)), 0);
    while let Some(step) = steps.get(next).cloned() {
        for list in ["/also", "/branch", "/converse/exits"] {
            steps.extend(within(&format!("{step}{list}")));
        }
        next += 1;
    }
    steps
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

/// A node's links, with no captions on its edges.
pub(super) fn links(node: &Value) -> Vec<OutlineLink> {
    let mut links = Vec::new();
    if let Some((name, verb)) = verb(node) {
        links.extend(edges(verb).enumerate().map(|(index, (path, edge))| {
            let key = edge.get("else").map_or("next", |_| "else");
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
            let examples = items(condition.get("examples"));
            let examples = examples.into_iter().filter_map(text).collect();
            found.push(IntentUse {
                node: node.to_owned(),
                intent,
                examples,
                path: path.clone(),
            });
        }
        for key in ["all", "any"] {
            for (index, inner) in condition[key].as_array().into_iter().flatten().enumerate() {
                let path = [&path[..], &[json!(key), json!(index)]].concat();
                within(node, inner, path, found);
            }
        }
        if let Some(inner) = condition.get("not") {
            within(node, inner, [path, vec![json!("not")]].concat(), found);
        }
    }
    let verbs = nodes(document).filter_map(|(id, node)| {
        let (name, verb) = verb(node)?;
        let path = vec![json!("nodes"), json!(id), json!(name)];
        Some((id.as_str(), path, verb))
    });
    let mut found = Vec::new();
    for (id, to_verb, verb) in verbs.chain([(FREEFORM, vec![json!(FREEFORM)], &document[FREEFORM])])
    {
        for (to_edge, edge) in edges(verb) {
            let path = [&to_verb[..], &to_edge, &[json!("when")]].concat();
            within(id, &edge["when"], path, &mut found);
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
        let outline_node = |(id, node): (&String, &Value)| {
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
            nodes: nodes(document).filter_map(outline_node).collect(),
        }
    }

    /// With the one node that answers in freeform mode, as a call's path names it.
    pub fn with_freeform_node(mut self, document: &Value) -> Outline {
        if self.freeform {
            self.entry = Some(FREEFORM.to_owned());
            let outline_node = OutlineNode {
                id: FREEFORM.to_owned(),
                verb: "converse".to_owned(),
                summary: caption::verb("converse", &document[FREEFORM]),
                line: 1,
                at: None,
                roles: Vec::new(),
                exits: Vec::new(),
                links: links(&json!({ "converse": document[FREEFORM] })),
            };
            if outline_node.links.is_empty() {
                self.nodes.clear();
            }
            self.nodes.insert(0, outline_node);
        }
        self
    }
}
