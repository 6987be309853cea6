//! Merge: matches up the steps of the three versions. Names are not enough, since steps are renamed,
//! and two people's new steps often get the same one.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{Conflict, Conflicts};
use crate::edit::relink;
use crate::outline;

/// The score for each piece of evidence that two steps are the same.
const SAME_CONTENT: u32 = 4;
const SAME_NAME: u32 = 3;
const SAME_LINK_IN: u32 = 3;
const SAME_POSITION: u32 = 2;
const SAME_LINKS_OUT: u32 = 1;
/// No single piece of evidence is enough. A missed rename counts as a deletion, which is asked about if it matters.
const MIN_RENAMED_SCORE: u32 = 5;
/// A deleted step's name is the first that the editor gives to a new one, so a name is not enough either.
const MIN_SAME_NAME_SCORE: u32 = 5;
/// Evidence that more new steps than this share identifies none of them.
const MAX_ALIKE: usize = 16;
/// Each round can see past the renames that the last one found.
const MAX_ROUNDS: usize = 4;

/// What a step can be known by, besides its name.
#[derive(Default)]
struct Fingerprint {
    verb: String,
    /// Its verb's value, without links.
    content: String,
    /// The last step above it that both versions name, and how far above.
    position: String,
    /// The first such step below it.
    below: Option<String>,
    /// The step that each link to it comes from, which is empty at the top of the file, and the link's key.
    links_in: BTreeSet<(String, String)>,
    links_out: Vec<String>,
}

impl Fingerprint {
    fn keys(&self) -> impl Iterator<Item = String> {
        let links_in = self.links_in.iter().map(|way| format!("{way:?}"));
        links_in.chain([self.content.clone(), self.position.clone()])
    }

    fn similarity(&self, other: &Fingerprint) -> u32 {
        let evidence = [
            (SAME_CONTENT, self.content == other.content),
            (SAME_LINK_IN, !self.links_in.is_disjoint(&other.links_in)),
            (
                SAME_POSITION,
                self.position == other.position
                    || self.below.is_some() && self.below == other.below,
            ),
            (SAME_LINKS_OUT, self.links_out == other.links_out),
        ];
        let shown = evidence.iter().filter(|(_, holds)| *holds);
        shown.map(|(weight, _)| weight).sum()
    }
}

/// The fingerprint of each step of `version`, compared with `other`. Steps in `names` go by those names.
fn fingerprints(
    version: &Value,
    other: &Value,
    names: &HashMap<String, String>,
) -> IndexMap<String, Fingerprint> {
    let named = |id: &str| names.get(id).map_or(id, String::as_str).to_owned();
    let (mut all, mut above, mut distance) = (IndexMap::<_, Fingerprint>::new(), String::new(), 0);
    for (id, node) in outline::nodes(version) {
        let (links, mut bare) = (outline::links(node), node.clone());
        (links.iter()).for_each(|link| relink::remove(&mut bare, &link.path));
        let verb = outline::verb(&bare);
        let print = Fingerprint {
            verb: verb.map(|(name, _)| name.clone()).unwrap_or_default(),
            content: json!(verb).to_string(),
            position: format!("{distance} after {above}"),
            below: None,
            links_in: BTreeSet::new(),
            links_out: links.iter().map(|link| named(&link.to)).collect(),
        };
        all.insert(id.clone(), print);
        distance += 1;
        if other["nodes"].get(named(id)).is_some() {
            (above, distance) = (named(id), 0);
        }
    }
    let mut below = None;
    for (id, print) in all.iter_mut().rev() {
        print.below.clone_from(&below);
        below = other["nodes"].get(named(id)).map(|_| named(id)).or(below);
    }
    let links = relink::links(version).into_iter().map(|link| {
        let key = link.path.last().and_then(outline::text);
        (link.to, link.from, key.unwrap_or_default())
    });
    let entries = (version.get("start").is_none()).then(|| outline::entry_nodes(version));
    let entry = entries.filter(|all| all.len() == 1).into_iter().flatten();
    for (to, from, key) in links.chain(entry.map(|id| (id, None, "start".to_owned()))) {
        if let Some(print) = all.get_mut(&to) {
            let from = from.as_deref().map(named).unwrap_or_default();
            print.links_in.insert((from, key));
        }
    }
    all
}

/// The base's name for each step of `side` that is not new.
fn base_names(base: &Value, side: &Value) -> HashMap<String, String> {
    let mut found = HashMap::new();
    for _ in 0..MAX_ROUNDS {
        let mut survivors = json!({ "nodes": {} });
        for (id, _) in outline::nodes(side) {
            survivors["nodes"][found.get(id).unwrap_or(id)] = json!(true);
        }
        let old = fingerprints(base, &survivors, &HashMap::new());
        let pairs = pair(&old, &fingerprints(side, base, &found));
        let is_settled = pairs == found || pairs.iter().all(|(now, was)| now == was);
        found = pairs;
        if is_settled {
            break;
        }
    }
    found
}

fn pair(
    old: &IndexMap<String, Fingerprint>,
    new: &IndexMap<String, Fingerprint>,
) -> HashMap<String, String> {
    let mut newly_named: HashMap<String, Vec<&String>> = HashMap::new();
    for (id, print) in new.iter().filter(|(id, _)| !old.contains_key(*id)) {
        (print.keys()).for_each(|key| newly_named.entry(key).or_default().push(id));
    }
    let mut candidates = Vec::new();
    for (was, print) in old {
        let namesake = new.get(was).map(|now| SAME_NAME + print.similarity(now));
        let namesake = namesake.filter(|score| *score >= MIN_SAME_NAME_SCORE);
        candidates.extend(namesake.map(|score| (score, was, was)));
        let alike = print.keys().filter_map(|key| newly_named.get(&key));
        for now in alike.filter(|ids| ids.len() <= MAX_ALIKE).flatten() {
            let score = print.similarity(&new[*now]);
            if score >= MIN_RENAMED_SCORE && print.verb == new[*now].verb {
                candidates.push((score, was, *now));
            }
        }
    }
    candidates.sort_by_key(|(score, was, now)| (Reverse(*score), was != now));
    let (mut pairs, mut taken) = (HashMap::new(), HashSet::new());
    for (_, was, now) in candidates {
        if !pairs.contains_key(now) && taken.insert(was) {
            pairs.insert(now.clone(), was.clone());
        }
    }
    pairs
}

/// The new steps that both sides added, identical and in the same place.
fn added_by_both(sides: [&Value; 2], origins: &[HashMap<String, String>; 2]) -> HashSet<String> {
    let is_new = |id: &str| {
        [0, 1].map(|at| sides[at]["nodes"].get(id).is_some() && !origins[at].contains_key(id))
    };
    let [mine, theirs] = sides.map(|side| fingerprints(side, side, &HashMap::new()));
    let is_shared = |id: &&String| {
        is_new(id) == [true; 2]
            && sides[0]["nodes"][*id] == sides[1]["nodes"][*id]
            && mine[*id].links_in == theirs[*id].links_in
    };
    let mut shared: HashSet<String> = mine.keys().filter(is_shared).cloned().collect();
    // One that is linked to a step of one side's own belongs with that step.
    let mut apart: Vec<&String> = (mine.keys().chain(theirs.keys()))
        .filter(|id| is_new(id).contains(&true) && !shared.contains(*id))
        .collect();
    while let Some(id) = apart.pop() {
        for print in [mine.get(id), theirs.get(id)].into_iter().flatten() {
            let linked = print.links_in.iter().map(|(from, _)| from);
            apart.extend(
                linked
                    .chain(&print.links_out)
                    .filter(|id| shared.remove(*id)),
            );
        }
    }
    shared
}

/// One step, with the name that it should have, and its name in each version that has it.
struct MatchedStep<'a> {
    wanted: &'a String,
    names: [Option<&'a String>; 3],
}

/// For each version, the steps to rename so that a name means one step in all three.
pub(super) fn common_names(
    [base, mine, theirs]: &[Value; 3],
    conflicts: &mut Conflicts,
) -> [HashMap<String, String>; 3] {
    let origins = [mine, theirs].map(|side| base_names(base, side));
    let later: [HashMap<&String, &String>; 2] =
        (origins.each_ref()).map(|pairs| pairs.iter().map(|(now, was)| (was, now)).collect());
    let mut steps = Vec::new();
    for (was, _) in outline::nodes(base) {
        let [a, b] = later.each_ref().map(|names| names.get(was).copied());
        let wanted = match [a, b].map(|name| name.filter(|name| *name != was)) {
            [Some(a), Some(b)] if a != b => {
                let conflict = Conflict {
                    id: format!("name/{was}"),
                    about: format!("You both renamed the step “{was}”"),
                    mine: a.clone(),
                    theirs: b.clone(),
                };
                if conflicts.resolve(conflict) { b } else { a }
            }
            [a, b] => a.or(b).unwrap_or(was),
        };
        let names = [Some(was), a, b];
        steps.push(MatchedStep { wanted, names });
    }
    let shared = added_by_both([mine, theirs], &origins);
    for (id, _) in outline::nodes(theirs).filter(|(id, _)| !origins[1].contains_key(*id)) {
        let names = [None, shared.contains(id).then_some(id), Some(id)];
        steps.push(MatchedStep { wanted: id, names });
    }
    let is_my_own = |id: &String| !origins[0].contains_key(id) && !shared.contains(id);
    for (id, _) in outline::nodes(mine).filter(|(id, _)| is_my_own(id)) {
        let names = [None, Some(id), None];
        steps.push(MatchedStep { wanted: id, names });
    }
    // A name that is saved stays, and a step that either has deleted has the least claim to one.
    steps.sort_by_key(|step| {
        let is_deleted = step.names[0].is_some() && step.names.contains(&None);
        (is_deleted, step.names[2] != Some(step.wanted))
    });
    let wanted: HashSet<&String> = steps.iter().map(|step| step.wanted).collect();
    let (mut given, mut renames) = (HashSet::new(), [(); 3].map(|()| HashMap::new()));
    for step in &steps {
        let numbered = (2..).map(|number| format!("{}_{number}", step.wanted));
        let name = std::iter::once(step.wanted.clone())
            .chain(numbered.filter(|name| !wanted.contains(name)))
            .find(|name| given.insert(name.clone()))
            .unwrap_or_default();
        for (renames, old) in renames.iter_mut().zip(step.names) {
            let old = old.filter(|old| **old != name);
            renames.extend(old.map(|old| (old.clone(), name.clone())));
        }
        if step.names[0].is_some_and(|was| was != step.wanted) {
            conflicts.renamed.insert(name.clone());
        }
        (conflicts.base_names).extend(step.names[0].map(|was| (name, was.clone())));
    }
    renames
}
