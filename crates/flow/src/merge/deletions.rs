//! Merge: resolves the steps that one side has deleted.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Conflict, Conflicts};
use crate::edit::relink;
use crate::outline;

/// The steps that `side` has a link to that `base` has not.
fn newly_linked(base: &Value, side: &Value) -> HashSet<String> {
    let mut gained: HashMap<_, i32> = HashMap::new();
    for (version, each) in [(base, -1), (side, 1)] {
        for link in relink::links(version) {
            let (key, edge) = link.path.split_last().unwrap_or((&Value::Null, &[]));
            let edge = edge
                .iter()
                .fold(version, |value, step| match step.as_u64() {
                    Some(index) => &value[index as usize],
                    None => &value[step.as_str().unwrap_or_default()],
                });
            let place = format!("{:?} {key} {}", link.from, edge["when"]);
            *gained.entry((place, link.to)).or_default() += each;
        }
    }
    let gained = gained.into_iter().filter(|(_, count)| *count > 0);
    gained.map(|((_, to), _)| to).collect()
}

/// Takes each deleted step out of every version, unless the other side has work in it that is to be kept.
/// Such a step leaves only the base, so that it and its links count as added.
pub(super) fn resolve(versions: &mut [Value; 3], conflicts: &mut Conflicts) {
    let deleted = [1, 2].map(|side| {
        let ids = outline::nodes(&versions[0]).map(|(id, _)| id.clone());
        HashSet::from_iter(ids.filter(|id| versions[side]["nodes"].get(id).is_none()))
    });
    let all: HashSet<String> = &deleted[0] | &deleted[1];
    if all.is_empty() {
        return;
    }
    let mut gone = all.clone();
    for (keeper, is_mine) in [(0, true), (1, false)] {
        let side = &versions[keeper + 1];
        // The links that went with the keeper's own deletions are no change of theirs.
        let mut base = versions[0].clone();
        relink::remove_nodes(&mut base, &deleted[keeper]);
        let linked = newly_linked(&base, side);
        let (mut kept, mut refused) = (Vec::new(), HashSet::new());
        for (id, node) in outline::nodes(side).filter(|(id, _)| all.contains(*id)) {
            let work = match (*node != base["nodes"][id], linked.contains(id)) {
                (true, _) => "changed it",
                (_, true) => "linked to it",
                _ if conflicts.renamed.contains(id) => "renamed it",
                _ => continue,
            };
            let name = conflicts.base_name(id);
            let (keep, delete) = match name == id {
                true => (format!("Keep “{id}”"), format!("Delete “{id}”")),
                false => (format!("Keep it, as “{id}”"), format!("Delete “{name}”")),
            };
            let (deleter, other, mine, theirs) = match is_mine {
                true => ("They", "you", keep, delete),
                false => ("You", "they", delete, keep),
            };
            let conflict = Conflict {
                id: format!("deleted/{name}"),
                about: format!("{deleter} deleted the step “{name}”, and {other} {work}"),
                mine,
                theirs,
            };
            if conflicts.resolve(conflict) == is_mine {
                refused.insert(id);
            } else {
                kept.push(id.clone());
            }
        }
        // A step that is kept needs those that it leads to.
        while let Some(id) = kept.pop() {
            if let Some(node) = side["nodes"].get(&id)
                && !refused.contains(&id)
                && gone.remove(&id)
            {
                kept.extend(outline::links(node).into_iter().map(|link| link.to));
            }
        }
    }
    for (version, ids) in versions.iter_mut().zip([&all, &gone, &gone]) {
        relink::remove_nodes(version, ids);
    }
}
