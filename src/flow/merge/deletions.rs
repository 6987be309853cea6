//! Settles the steps that one side has deleted.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Clash, Clashes};
use crate::flow::edit::relink;
use crate::flow::outline;

/// The steps that `side` has more links to, from any one place, than `base` has.
fn newly_linked(base: &Value, side: &Value) -> HashSet<String> {
    let mut gained: HashMap<_, i32> = HashMap::new();
    for (version, each) in [(base, -1), (side, 1)] {
        for link in relink::links(version) {
            *gained.entry((link.from, link.to)).or_default() += each;
        }
    }
    let gained = gained.into_iter().filter(|(_, count)| *count > 0);
    gained.map(|((_, to), _)| to).collect()
}

/// Takes each deleted step out of every version, unless the other side has work in it that is to be kept.
/// Such a step leaves only the base, so that it and its links count as added.
pub(super) fn settle(versions: &mut [Value; 3], clashes: &mut Clashes) {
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
                _ if clashes.base_name(id) != id => "renamed it",
                _ => continue,
            };
            let (keep, delete) = (format!("Keep “{id}”"), format!("Delete “{id}”"));
            let (deleter, other, mine, theirs) = match is_mine {
                true => ("They", "you", keep, delete),
                false => ("You", "they", delete, keep),
            };
            let clash = Clash {
                id: format!("deleted/{}", clashes.base_name(id)),
                about: format!("{deleter} deleted the step “{id}”, and {other} {work}"),
                mine,
                theirs,
            };
            if clashes.settle(clash) == is_mine {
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
