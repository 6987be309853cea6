//! Edits a flow's text, and leaves the rest of it as its author wrote it.

pub(super) mod relink;

use serde::Deserialize;
use serde_json::{Value, json};

use super::outline;
use super::yaml::{Tree, YamlError, splice_parsed};

/// Why a change cannot be made.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error(transparent)]
    Yaml(#[from] YamlError),
    #[error("{0}")]
    Refused(String),
}

/// One change. A path is the keys and list indexes that lead to a value.
#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
pub enum Edit {
    /// Makes any map or list on the way. The index after a list's last adds an item.
    Set {
        path: Vec<Value>,
        value: Value,
    },
    Remove {
        path: Vec<Value>,
    },
    /// The links to it follow.
    RenameNode {
        id: String,
        to: String,
    },
    /// The links to it go too. A condition that led to it is kept, with nowhere to go.
    RemoveNode {
        id: String,
    },
}

const MAX_PATH_DEPTH: usize = 64;

fn refused<T>(message: String) -> Result<T, EditError> {
    Err(EditError::Refused(message))
}

/// Gives the text of `source` with its value changed by `change`.
pub fn rewrite(
    source: &str,
    change: impl FnOnce(&mut Value) -> Result<(), EditError>,
) -> Result<String, EditError> {
    rewrite_and_parse(source, change).map(|(text, ..)| text)
}

fn rewrite_and_parse(
    source: &str,
    change: impl FnOnce(&mut Value) -> Result<(), EditError>,
) -> Result<(String, Tree, Value), EditError> {
    let tree = Tree::parse(source)?;
    let mut document = flow_value(&tree)?;
    change(&mut document)?;
    put_graph_last(&mut document);
    Ok(splice_parsed(source, tree, &document)?)
}

pub(super) fn flow_value(tree: &Tree) -> Result<Value, EditError> {
    match tree.to_json() {
        document if document.is_object() => Ok(document),
        _ => refused("a flow is a map of keys to values".to_owned()),
    }
}

/// The graph and its positions stay at the end of the file, below any key that has been added.
pub(super) fn put_graph_last(document: &mut Value) {
    for key in ["nodes", "layout"] {
        if let Some(top) = document.as_object_mut()
            && let Some(value) = top.shift_remove(key)
        {
            top.insert(key.to_owned(), value);
        }
    }
}

/// Applies the edits in order. A flow with no `start` gets one if its first node would become ambiguous.
pub fn edit(source: &str, edits: &[Edit]) -> Result<String, EditError> {
    edit_and_parse(source, edits).map(|(text, ..)| text)
}

/// As [`edit`], with the new text's tree and value, since a large flow is slow to parse again.
pub fn edit_and_parse(source: &str, edits: &[Edit]) -> Result<(String, Tree, Value), EditError> {
    rewrite_and_parse(source, |document| {
        let implied = document
            .get("start")
            .is_none()
            .then(|| outline::entry_nodes(document));
        edits.iter().try_for_each(|edit| edit.apply(document))?;
        if let Some([entry]) = implied.as_deref()
            && document["nodes"].get(entry).is_some()
            && document.get("start").is_none()
            && outline::entry_nodes(document) != [entry.as_str()]
        {
            document["start"] = json!(entry);
        }
        Ok(())
    })
}

/// The value at a path, made null if it was not there.
pub(super) fn get_or_create<'a>(
    mut value: &'a mut Value,
    path: &[Value],
) -> Result<&'a mut Value, EditError> {
    let missing = || EditError::Refused(format!("the flow has no place {}", json!(path)));
    if path.is_empty() || path.len() > MAX_PATH_DEPTH {
        return Err(missing());
    }
    for step in path {
        if value.is_null() {
            *value = if step.is_string() {
                json!({})
            } else {
                json!([])
            };
        }
        value = match (value, step) {
            (Value::Object(map), Value::String(key)) => {
                map.entry(key.as_str()).or_insert(Value::Null)
            }
            (Value::Array(items), index) => {
                let index = index.as_u64().ok_or_else(missing)? as usize;
                items.extend((index == items.len()).then_some(Value::Null));
                items.get_mut(index).ok_or_else(missing)?
            }
            _ => return Err(missing()),
        };
    }
    Ok(value)
}

impl Edit {
    fn apply(&self, document: &mut Value) -> Result<(), EditError> {
        if let Edit::RenameNode { id, .. } | Edit::RemoveNode { id } = self
            && document["nodes"].get(id).is_none()
        {
            return refused(format!("the flow has no node `{id}`"));
        }
        match self {
            Edit::Set { path, value } => *get_or_create(document, path)? = value.clone(),
            Edit::Remove { path } => relink::remove(document, path),
            Edit::RenameNode { id, to } => {
                if to.trim().is_empty() || to.contains(char::is_control) {
                    return refused("a name is one line, and cannot be empty".to_owned());
                }
                if id != to && document["nodes"].get(to).is_some() {
                    return refused(format!("`{to}` is taken; choose another name"));
                }
                relink::rename_nodes(document, &[(id.clone(), to.clone())].into());
            }
            Edit::RemoveNode { id } => relink::remove_nodes(document, &[id.clone()].into()),
        }
        Ok(())
    }
}

/// Sets `name`, where the file has one. Gives any other file as it is.
pub fn with_name(source: &str, name: &str) -> Result<String, EditError> {
    rewrite(source, |document| {
        if let Some(old) = document.get_mut("name") {
            *old = json!(name);
        }
        Ok(())
    })
}

/// Points each `run`, `handover` and `include` of the flow `from` at the flow `to`.
pub fn rename_flow_references(source: &str, from: &str, to: &str) -> Result<String, EditError> {
    rewrite(source, |document| {
        for step in outline::step_pointers(document) {
            for key in ["run", "run/flow", "handover", "include"] {
                if let Some(name) = document.pointer_mut(&format!("{step}/{key}"))
                    && outline::text(name).as_deref() == Some(from)
                {
                    *name = json!(to);
                }
            }
        }
        Ok(())
    })
}

/// Adds to a list, which may be missing, or written as its one item.
pub fn append(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        Value::Null => *list = json!([item]),
        one => *one = json!([one.take(), item]),
    }
}

/// Adds an example to each intent that asks `question`.
pub fn add_example(source: &str, question: &str, example: &str) -> Result<String, EditError> {
    if example.trim().is_empty() {
        return refused("an example needs some words".to_owned());
    }
    rewrite(source, |document| {
        let mut intents = outline::intents(document);
        intents.retain(|intent| super::same_text(&intent.intent, question));
        if intents.is_empty() {
            return refused(format!(
                "no intent asks `{question}`; `tipring flow intents` lists them"
            ));
        }
        for intent in intents {
            let mut known = intent.examples.iter();
            if !known.any(|known| super::same_text(known, example)) {
                let condition = get_or_create(document, &intent.path)?;
                append(&mut condition["examples"], json!(example.trim()));
            }
        }
        Ok(())
    })
}
