//! Rolls a flow back to an old version, with a choice of which version's knowledge to keep.

use serde::Serialize;
use serde_json::Value;

use crate::edit::{EditError, relink, rewrite};
use crate::yaml::Tree;
use crate::{merge, outline};

/// Whose knowledge a flow has once it is rolled back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum KeptKnowledge {
    /// The old version's, and what has been added since
    #[default]
    Both,
    /// The latest version's, just as it is
    Current,
    /// Only the old version's
    Old,
}

/// What has become of the knowledge since the old version. Each item is its file, its question or its first words.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct KnowledgeChanges {
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
}

const MAX_LABEL_CHARS: usize = 80;

fn items(document: &Value) -> Vec<&Value> {
    (document["knowledge"].as_array().into_iter().flatten()).collect()
}

fn label(item: &Value) -> String {
    let question = &item["question"];
    let words = [&item["file"], &question[0], question, &item["text"]];
    let words = words.into_iter().find_map(outline::text);
    let words = Vec::from_iter(words.iter().flat_map(|words| words.split_whitespace())).join(" ");
    match words.char_indices().nth(MAX_LABEL_CHARS) {
        Some((end, _)) => format!("{}…", &words[..end]),
        None => words,
    }
}

/// The text of `old`, with the knowledge that is to be kept. `is_replaced` tells of a file whose contents have changed.
pub fn roll_back(
    old: &str,
    latest: &str,
    kept: KeptKnowledge,
    is_replaced: impl Fn(&str) -> bool,
) -> Result<(String, KnowledgeChanges), EditError> {
    let (latest, mut changes) = (Tree::parse(latest)?.to_json(), KnowledgeChanges::default());
    let source = rewrite(old, |document| {
        let (then, now) = (items(document), items(&latest));
        let (mut both, mut is_gone) = (then.clone(), vec![true; then.len()]);
        for (item, was) in now.iter().zip(merge::align(&then, &now)) {
            let Some(was) = was else {
                changes.added.push(label(item));
                both.push(item);
                continue;
            };
            is_gone[was] = false;
            if then[was] != *item || item["file"].as_str().is_some_and(&is_replaced) {
                changes.changed.push(label(item));
            }
        }
        let gone = then.iter().zip(is_gone).filter(|(_, is_gone)| *is_gone);
        changes.removed.extend(gone.map(|(item, _)| label(item)));
        let wanted = match kept {
            KeptKnowledge::Both => &both,
            KeptKnowledge::Current => &now,
            KeptKnowledge::Old => &then,
        };
        if *wanted != then {
            match Vec::from_iter(wanted.iter().copied().cloned()) {
                none if none.is_empty() => relink::remove(document, &["knowledge".into()]),
                wanted => document["knowledge"] = wanted.into(),
            }
        }
        Ok(())
    })?;
    Ok((source, changes))
}
