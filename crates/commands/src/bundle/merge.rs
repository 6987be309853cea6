//! A three-way merge of a bundle, the site, and the bundle that was last applied to it.

use std::collections::BTreeMap;

use clap::ValueEnum;
use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::file::Items;

/// The hash of each item as it was last applied, by its label.
pub type BaseHashes = BTreeMap<String, String>;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Side {
    /// Keep the edits made on this box
    Site,
    /// Undo them. What was added on this box stays
    Bundle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Add,
    Change,
    Remove,
    /// It was edited on the box, and that edit stays.
    Keep,
    /// Both have changed it, each in its own way.
    Conflict,
}

pub fn label((section, name): &(String, String)) -> String {
    format!("{section}: {name}")
}

fn hash(value: &Value) -> String {
    hex::encode(Sha256::digest(value.to_string()))
}

pub fn base_of(items: &Items) -> BaseHashes {
    items
        .iter()
        .map(|(key, value)| (label(key), hash(value)))
        .collect()
}

/// What becomes of each item in which the two differ.
pub fn verdicts(
    base: &BaseHashes,
    site: &Items,
    bundle: &Items,
    prefer: Option<Side>,
) -> Vec<((String, String), Verdict)> {
    let keys = IndexSet::<&(String, String)>::from_iter(bundle.keys().chain(site.keys()));
    let judge = |key: &(String, String)| {
        let (ours, theirs) = (site.get(key), bundle.get(key));
        let before = base.get(&label(key)).cloned();
        let taken = match (ours, theirs) {
            (None, _) => Verdict::Add,
            (_, None) => Verdict::Remove,
            _ => Verdict::Change,
        };
        match prefer {
            _ if ours.map(hash) == before => taken,
            Some(Side::Bundle) if theirs.is_some() || before.is_some() => taken,
            None if theirs.map(hash) != before => Verdict::Conflict,
            _ => Verdict::Keep,
        }
    };
    let differing = keys
        .into_iter()
        .filter(|key| site.get(*key) != bundle.get(*key));
    differing.map(|key| (key.clone(), judge(key))).collect()
}

pub fn merged(site: &Items, bundle: &Items, verdicts: &[((String, String), Verdict)]) -> Items {
    let mut items = site.clone();
    for (key, verdict) in verdicts {
        if !matches!(verdict, Verdict::Keep | Verdict::Conflict) {
            items.insert(key.clone(), bundle.get(key).cloned().unwrap_or_default());
        }
    }
    items.retain(|_, value| !value.is_null());
    items
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn items() -> impl Strategy<Value = Items> {
        let item = |(name, value): (String, u8)| (("settings".to_owned(), name), value.into());
        prop::collection::btree_map("[a-d]", 0..3_u8, 0..4)
            .prop_map(move |map| map.into_iter().map(item).collect())
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]
        #[test]
        fn no_edit_on_the_box_is_lost_and_a_second_apply_changes_nothing(last in items(), site in items(), bundle in items()) {
            let result = merged(&site, &bundle, &verdicts(&base_of(&last), &site, &bundle, Some(Side::Site)));
            for key in last.keys().chain(site.keys()).chain(bundle.keys()) {
                let from = if site.get(key) == last.get(key) { &bundle } else { &site };
                prop_assert_eq!(result.get(key), from.get(key));
            }
            let again = verdicts(&base_of(&bundle), &result, &bundle, None);
            prop_assert!(again.iter().all(|(_, verdict)| *verdict == Verdict::Keep));
        }
    }
}
