//! Merge: combines three versions of a flow value by value, once their steps have the same names.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::insertions::Insertion;
use super::lists::AlignedItems;
use super::{Conflict, Conflicts, describe};
use crate::document::{FREEFORM, Flow};
use crate::{edit, outline, yaml};

/// One value in the base, in mine and in theirs.
type Versions<'a> = [Option<&'a Value>; 3];

/// For each verb that may be written as bare text, the key that the text stands for.
static FIRST_KEYS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let schema = Flow::schema().to_value();
    let verbs = schema["$defs"]["Node"]["properties"].as_object();
    let first_key = |verb: &Value| {
        let keys = schema.pointer(verb["anyOf"][0]["$ref"].as_str()?.strip_prefix('#')?)?;
        keys["properties"].as_object()?.keys().next().cloned()
    };
    (verbs.into_iter().flatten())
        .filter_map(|(name, verb)| Some((name.clone(), first_key(verb)?)))
        .collect()
});

/// A verb's value as a map, however it was shortened.
fn expand_shorthand(value: &Value, first_key: &str) -> Value {
    match value {
        Value::Null | Value::Bool(true) => json!({}),
        Value::Object(map) if map.is_empty() || !map.keys().all(|key| yaml::is_language(key)) => {
            value.clone()
        }
        text => json!({ first_key: text }),
    }
}

struct Merger<'a, 'b> {
    versions: &'a [Value; 3],
    conflicts: &'a mut Conflicts<'b>,
    /// The keys that lead to the current value, and their description for the user.
    keys: Vec<String>,
    place: Vec<String>,
    /// Links to point elsewhere, once everything is merged.
    redirected: Vec<(Vec<Value>, String)>,
}

pub(super) fn merge(versions: &[Value; 3], conflicts: &mut Conflicts) -> Value {
    let mut merger = Merger {
        versions,
        conflicts,
        keys: Vec::new(),
        place: Vec::new(),
        redirected: Vec::new(),
    };
    let mut merged = merger.maps(versions.each_ref().map(Some));
    for (path, to) in merger.redirected {
        if let Ok(link) = edit::get_or_create(&mut merged, &path) {
            *link = json!(to);
        }
    }
    merged
}

impl Merger<'_, '_> {
    fn merge_child(&mut self, key: String, words: String, three: Versions) -> Option<Value> {
        self.keys.push(key);
        self.place.push(words);
        let merged = self.value(three);
        self.keys.pop();
        self.place.pop();
        merged
    }

    fn value(&mut self, three: Versions) -> Option<Value> {
        let [base, mine, theirs] = three;
        if base == mine {
            return theirs.cloned();
        } else if theirs == base || theirs == mine {
            return mine.cloned();
        }
        let keys = self.keys.clone();
        let keys = Vec::from_iter(keys.iter().map(String::as_str));
        let given = || three.into_iter().flatten();
        let both_maps = mine.is_some_and(Value::is_object) && theirs.is_some_and(Value::is_object);
        let verb = |node: Option<&Value>| Some(outline::verb(node?)?.0.clone());
        let first_key = match keys[..] {
            ["nodes", _, verb] => FIRST_KEYS.get(verb),
            [FREEFORM] => FIRST_KEYS.get("converse"),
            _ => None,
        };
        if let Some(first_key) = first_key
            && mine.and(theirs).is_some()
            && given()
                .any(|value| value.is_object() && expand_shorthand(value, first_key) == *value)
        {
            let full = three.map(|value| Some(expand_shorthand(value?, first_key)));
            return Some(self.maps(full.each_ref().map(Option::as_ref)));
        }
        match keys[..] {
            ["layout"] => Some(self.maps(three)).filter(|layout| *layout != json!({})),
            // Where a step is drawn is not worth a conflict.
            ["layout", _] => mine.or(theirs).cloned(),
            // Two different verbs, requests or comparisons cannot be merged key by key.
            ["nodes", _] if verb(mine) != verb(theirs) => self.choose(three),
            ["requests", _] if base.is_none() => self.choose(three),
            [.., "when"] if given().any(|when| when.get("intent").is_none()) => self.choose(three),
            _ if both_maps && base.is_none_or(|base| base.is_object() || base.is_null()) => {
                Some(self.maps(three))
            }
            _ if !given().any(Value::is_object)
                && (given().any(Value::is_array) || keys.last() == Some(&"examples")) =>
            {
                let merged = self.lists(three);
                (!merged.is_empty() || mine.and(theirs).is_some()).then_some(merged.into())
            }
            _ => self.choose(three),
        }
    }

    fn maps(&mut self, three: Versions) -> Value {
        let sides = three[1..].iter().filter_map(|side| (*side)?.as_object());
        let keys: indexmap::IndexSet<&String> = sides.flat_map(|map| map.keys()).collect();
        let entries = keys.into_iter().filter_map(|key| {
            let words = match &self.keys[..] {
                [] if key == "nodes" => String::new(),
                [nodes] if nodes == "nodes" => format!("the step “{key}”"),
                _ => describe::key(key),
            };
            let merged = self.merge_child(key.clone(), words, three.map(|map| map?.get(key)));
            Some((key.clone(), merged?))
        });
        Value::Object(entries.collect())
    }

    fn lists(&mut self, three: Versions) -> Vec<Value> {
        let items = AlignedItems::new(three.map(outline::items));
        let name = |at: usize| {
            let item = items.all[at].into_iter().flatten().next();
            describe::item(item.unwrap_or(&Value::Null), at + 1)
        };
        let [mine, theirs] = items.common_orders();
        let is_theirs = match (mine.is_sorted(), theirs.is_sorted()) {
            (false, false) if mine != theirs => {
                let [mine, theirs] = [mine, theirs]
                    .map(|order| Vec::from_iter(order.into_iter().map(name)).join(", then "));
                self.resolve("You both changed the order of", mine, theirs)
            }
            (is_mine_as_it_was, is_theirs_as_it_was) => is_mine_as_it_was && !is_theirs_as_it_was,
        };
        let order = items.order(is_theirs).into_iter();
        order
            .filter_map(|at| self.merge_child(at.to_string(), name(at), items.all[at]))
            .collect()
    }

    fn choose(&mut self, [base, mine, theirs]: Versions) -> Option<Value> {
        let key = self.keys.last().cloned().unwrap_or_default();
        let [was, my_step, their_step] = [base, mine, theirs].map(|to| outline::text(to?));
        let [_, my_flow, their_flow] = self.versions;
        let inserted = |side, other, first: Option<String>| {
            let first = first.filter(|_| describe::is_link(&key))?;
            Insertion::find(side, other, first, was.as_deref())
        };
        if let Some(a) = inserted(my_flow, their_flow, my_step)
            && let Some(b) = inserted(their_flow, my_flow, their_step)
        {
            let what = match key.as_str() {
                "next" | "else" => {
                    self.place.last_mut().into_iter().for_each(String::clear);
                    "You both added a step after"
                }
                _ => "You both added a step for",
            };
            let is_theirs = self.resolve(what, a.describe_before(&b), b.describe_before(&a));
            let (first, second) = if is_theirs { (b, a) } else { (a, b) };
            let onward = first.onward_links.into_iter();
            (self.redirected).extend(onward.map(|path| (path, second.first.clone())));
            return Some(json!(first.first));
        }
        let [a, b] = [mine, theirs].map(|side| describe::side(&key, side));
        let is_theirs = self.resolve("You both changed", a, b);
        if is_theirs { theirs } else { mine }.cloned()
    }

    /// Records a conflict over the current value. True if their side is taken.
    fn resolve(&mut self, what: &str, mine: String, theirs: String) -> bool {
        let mut keys = Vec::from_iter(self.keys.iter().map(String::as_str));
        if let ["nodes", step, ..] = &mut keys[..] {
            *step = self.conflicts.base_name(step);
        }
        let place = self.place.iter().map(String::as_str);
        let place = Vec::from_iter(place.filter(|words| !words.is_empty()));
        let conflict = Conflict {
            id: keys.join("/"),
            about: format!("{what} {}", place.join(" › ")),
            mine,
            theirs,
        };
        self.conflicts.resolve(conflict)
    }
}
