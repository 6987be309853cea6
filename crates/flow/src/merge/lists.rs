//! Merge: matches up the items of a list's versions, and orders the items of the merged list.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;

use super::describe;

/// Sørensen–Dice, over letter pairs. Unrelated sentences come to about 0.3.
const MIN_REWORDED_SIMILARITY: f64 = 0.6;
/// How many of the items removed at one place are compared with each new item there.
const MAX_COMPARED: usize = 8;

fn whole(item: &Value) -> Option<String> {
    Some(item.to_string())
}

fn first_of(item: &Value, keys: &[&str]) -> Option<String> {
    (keys.iter()).find_map(|key| Some(format!("{key} {}", item.get(key)?)))
}

/// What no two items of a list should share: an edge's condition, or what knowledge is about.
fn subject(item: &Value) -> Option<String> {
    first_of(item, &["when", "file", "question"]).or_else(|| item.get("else").map(|_| "".into()))
}

fn outcome(item: &Value) -> Option<String> {
    first_of(item, &["next", "answer"])
}

fn is_reworded(old: &Value, new: &Value) -> bool {
    let (Some(old_map), Some(new_map)) = (old.as_object(), new.as_object()) else {
        return !old.is_object() && !new.is_object();
    };
    let [old_words, new_words] = [old_map, new_map]
        .map(|map| String::from_iter(map.values().map(|value| describe::value(value) + " ")));
    old_map.keys().next() == new_map.keys().next()
        && !old_map.contains_key("file")
        && strsim::sorensen_dice(&old_words, &new_words) >= MIN_REWORDED_SIMILARITY
}

type Key = fn(&Value) -> Option<String>;

/// For each of `new`, the index of the item of `old` that has the same value of a key, the first key first.
fn pair_by(old: &[&Value], new: &[&Value], keys: &[Key]) -> Vec<Option<usize>> {
    let mut pairs = vec![None; new.len()];
    for key in keys {
        let taken: HashSet<usize> = pairs.iter().flatten().copied().collect();
        let mut free: HashMap<String, VecDeque<usize>> = HashMap::new();
        for at in (0..old.len()).filter(|at| !taken.contains(at)) {
            if let Some(key) = key(old[at]) {
                free.entry(key).or_default().push_back(at);
            }
        }
        for (pair, item) in pairs.iter_mut().zip(new) {
            *pair = pair.or_else(|| free.get_mut(&key(item)?)?.pop_front());
        }
    }
    pairs
}

/// Pairs each item that is not paired yet with the one of `old` that `candidates` gives for it, given the index after
/// that of the last item paired. In any doubt it makes no pair, which at worst causes a conflict.
fn pair_the_rest(pairs: &mut [Option<usize>], candidates: impl Fn(usize, usize) -> Vec<usize>) {
    let (mut claims, mut next) = (HashMap::<usize, Vec<Option<usize>>>::new(), 0);
    for (at, pair) in pairs.iter().enumerate() {
        if let Some(was) = pair {
            next = was + 1;
            continue;
        }
        let all = candidates(at, next);
        for was in &all {
            claims
                .entry(*was)
                .or_default()
                .push((all.len() == 1).then_some(at));
        }
    }
    for (was, claims) in claims {
        if let [Some(at)] = claims[..] {
            pairs[at] = Some(was);
        }
    }
}

/// For each of `new`, the index of the item of `old` that it was, changed or not.
pub(crate) fn align(old: &[&Value], new: &[&Value]) -> Vec<Option<usize>> {
    let mut pairs = pair_by(old, new, &[whole, subject]);
    let taken = |pairs: &[Option<usize>]| HashSet::<_>::from_iter(pairs.iter().flatten().copied());
    let (paired, mut by_outcome) = (taken(&pairs), HashMap::<_, Vec<usize>>::new());
    for at in (0..old.len()).filter(|at| !paired.contains(at)) {
        by_outcome.entry(outcome(old[at])).or_default().push(at);
    }
    by_outcome.retain(|outcome, all| outcome.is_some() && all.len() == 1);
    pair_the_rest(&mut pairs, |at, _| {
        by_outcome
            .get(&outcome(new[at]))
            .cloned()
            .unwrap_or_default()
    });
    let paired = taken(&pairs);
    pair_the_rest(&mut pairs, |at, next| {
        let gone = (next..old.len()).take_while(|was| !paired.contains(was));
        (gone.take(MAX_COMPARED))
            .filter(|was| is_reworded(old[*was], new[at]))
            .collect()
    });
    pairs
}

/// The items of three versions of a list.
pub(super) struct AlignedItems<'a> {
    /// Each item as the base, mine and theirs have it. The base's come first.
    pub all: Vec<[Option<&'a Value>; 3]>,
    /// My order and theirs, as indexes into `all`.
    orders: [Vec<usize>; 2],
}

impl<'a> AlignedItems<'a> {
    pub fn new([base, mine, theirs]: [Vec<&'a Value>; 3]) -> Self {
        let mut all = Vec::from_iter(base.iter().map(|item| [Some(*item), None, None]));
        let mut orders = [Vec::new(), Vec::new()];
        for (side, items) in [mine, theirs].into_iter().enumerate() {
            let pairs = align(&base, &items);
            // Both may have added the same thing.
            let mine_added = Vec::from_iter(all[base.len()..].iter().filter_map(|item| item[1]));
            let added = items.iter().zip(&pairs).filter(|(_, at)| at.is_none());
            let added = Vec::from_iter(added.map(|(item, _)| *item));
            let mut shared = pair_by(&mine_added, &added, &[whole, subject]).into_iter();
            for (item, at) in items.into_iter().zip(pairs) {
                let at = at.or_else(|| Some(base.len() + shared.next()??));
                let at = at.unwrap_or(all.len());
                all.resize(all.len().max(at + 1), [None; 3]);
                all[at][side + 1] = Some(item);
                orders[side].push(at);
            }
        }
        AlignedItems { all, orders }
    }

    /// My order and theirs, of the items that all three have.
    pub fn common_orders(&self) -> [Vec<usize>; 2] {
        let is_common = |at: &usize| !self.all[*at].contains(&None);
        (self.orders.each_ref()).map(|order| order.iter().copied().filter(is_common).collect())
    }

    /// One side's order, with each item that only the other has after the one that it follows there.
    pub fn order(&self, is_theirs: bool) -> Vec<usize> {
        let (lead, other) = (usize::from(is_theirs), usize::from(!is_theirs));
        let (mut after, mut last) = (HashMap::<_, Vec<usize>>::new(), None);
        for &at in &self.orders[other] {
            match self.all[at][lead + 1] {
                Some(_) => last = Some(at),
                None => after.entry(last).or_default().push(at),
            }
        }
        let places = std::iter::once(None).chain(self.orders[lead].iter().copied().map(Some));
        places
            .flat_map(|at| at.into_iter().chain(after.remove(&at).unwrap_or_default()))
            .collect()
    }
}
