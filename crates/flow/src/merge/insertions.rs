//! Merge: finds the new steps that a side has inserted on a link, so that both sides' can be chained.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::node::{Exit, Node, Verb};
use crate::outline::{self, caption};
use crate::yaml;

/// The new steps that one side's link leads to.
pub(super) struct Insertion {
    pub first: String,
    /// The step's name and summary, since the merge may have given it another name.
    label: String,
    /// The paths of the links by which a call goes on from them, as it did before they were there.
    pub onward_links: Vec<Vec<Value>>,
}

fn has_next_exit(node: &Value) -> bool {
    yaml::from_str::<Node>(&node.to_string()).is_ok_and(|node| {
        node.verb.exits().contains(&Exit::Next) && !matches!(node.verb, Verb::Branch(_))
    })
}

impl Insertion {
    /// `None` unless `first` is a step that `side` has and `other` has not. The link used to lead to `was`.
    pub fn find(side: &Value, other: &Value, first: String, was: Option<&str>) -> Option<Self> {
        let own = |id: &str| (side["nodes"].get(id)).filter(|_| other["nodes"].get(id).is_none());
        let summary = outline::verb(own(&first)?).map(|(verb, value)| caption::verb(verb, value));
        let label = match summary.filter(|summary| !summary.is_empty()) {
            Some(summary) => format!("“{first}” ({summary})"),
            None => format!("“{first}”"),
        };
        let (mut pending, mut seen, mut onward_links) =
            (vec![first.clone()], HashSet::new(), Vec::new());
        while let Some(id) = pending.pop() {
            let Some(node) = own(&id).filter(|_| seen.insert(id.clone())) else {
                continue;
            };
            let path = |inner: &[Value]| [&[json!("nodes"), json!(id)], inner].concat();
            if was.is_none() && node.get("next").is_none() && has_next_exit(node) {
                onward_links.push(path(&[json!("next")]));
            }
            for link in outline::links(node) {
                match was == Some(link.to.as_str()) {
                    true => onward_links.push(path(&link.path)),
                    false => pending.push(link.to),
                }
            }
        }
        Some(Insertion {
            first,
            label,
            onward_links,
        })
    }

    /// Describes what callers get if this insertion comes first.
    pub fn describe_before(&self, other: &Insertion) -> String {
        let (first, second) = (&self.label, &other.label);
        match self.onward_links.is_empty() {
            true => format!("{first} only. {second} is kept, but this does not lead to it"),
            false => format!("{first} first, and then {second}"),
        }
    }
}
