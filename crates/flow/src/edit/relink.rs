//! Renames and removes the nodes of a flow that is held as JSON, with the links that lead to them.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::document::FREEFORM;
use crate::outline::{self, TOP_LINKS};

/// A link anywhere in a flow.
pub(crate) struct FoundLink {
    /// `None` at the top of the file.
    pub from: Option<String>,
    pub path: Vec<Value>,
    pub to: String,
}

/// Every link, in the file's order.
pub(crate) fn links(document: &Value) -> Vec<FoundLink> {
    let at_top = |path, to| FoundLink {
        from: None,
        path,
        to,
    };
    let top = (TOP_LINKS.iter())
        .filter_map(|key| Some(at_top(vec![json!(key)], outline::text(&document[key])?)));
    let freeform = outline::links(&json!({ FREEFORM: document[FREEFORM] }));
    let inner = outline::nodes(document).flat_map(|(from, node)| {
        outline::links(node).into_iter().map(move |link| FoundLink {
            from: Some(from.clone()),
            path: [vec![json!("nodes"), json!(from)], link.path].concat(),
            to: link.to,
        })
    });
    top.chain(freeform.into_iter().map(|link| at_top(link.path, link.to)))
        .chain(inner)
        .collect()
}

fn find<'a>(value: &'a mut Value, path: &[Value]) -> Option<&'a mut Value> {
    path.iter().try_fold(value, |value, step| match step {
        Value::String(key) => value.get_mut(key),
        index => value.get_mut(index.as_u64()? as usize),
    })
}

pub(crate) fn remove(document: &mut Value, path: &[Value]) {
    let Some((last, parent)) = path.split_last() else {
        return;
    };
    match (find(document, parent), last.as_str(), last.as_u64()) {
        (Some(Value::Object(map)), Some(key), _) => drop(map.shift_remove(key)),
        (Some(Value::Array(items)), _, Some(index)) if (index as usize) < items.len() => {
            drop(items.remove(index as usize))
        }
        _ => {}
    }
}

/// Gives each node in `names` its new name, all at once. No two nodes may end with one name.
pub(crate) fn rename_nodes(document: &mut Value, names: &HashMap<String, String>) {
    for link in links(document) {
        if let Some((to, place)) = names.get(&link.to).zip(find(document, &link.path)) {
            *place = json!(to);
        }
    }
    let taken: HashSet<&String> = names.values().collect();
    for key in ["nodes", "layout"] {
        if let Some(Value::Object(map)) = document.get_mut(key) {
            // A position may have outlived its node.
            let renamed = |(id, value): (String, Value)| match names.get(&id) {
                Some(to) => Some((to.clone(), value)),
                None => (!taken.contains(&id)).then_some((id, value)),
            };
            let entries = std::mem::take(map).into_iter();
            *map = entries.filter_map(renamed).collect();
        }
    }
}

/// Removes nodes and the links to them. A condition that led to one is kept with no target, and `start` moves on.
pub(crate) fn remove_nodes(document: &mut Value, ids: &HashSet<String>) {
    let after = |id: &String| outline::text(&document["nodes"][id]["next"]);
    let start = std::iter::successors(outline::text(&document["start"]), after)
        .take(ids.len() + 1)
        .find(|id| !ids.contains(id));
    let broken = links(document).into_iter();
    for FoundLink { path, .. } in broken.filter(|link| ids.contains(&link.to)).rev() {
        match (&path[..], &start) {
            ([key], Some(start)) if key == "start" => document["start"] = json!(start),
            ([edge @ .., _], _)
                if edge.last().is_some_and(Value::is_number)
                    && find(document, edge).is_some_and(|edge| edge.get("when").is_none()) =>
            {
                remove(document, edge)
            }
            _ => remove(document, &path),
        }
    }
    for key in ["nodes", "layout"] {
        if let Some(Value::Object(map)) = document.get_mut(key) {
            map.retain(|id, _| !ids.contains(id));
        }
    }
    if document["layout"] == json!({}) {
        remove(document, &[json!("layout")]);
    }
}
