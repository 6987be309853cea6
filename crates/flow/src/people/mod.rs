//! Rewrites the names in a flow when the directory changes, so that it still reaches the same people.

mod references;

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::document::Flow;
use crate::edit::{self, EditError};
use crate::yaml::Tree;
pub use references::RecipientVars;
use references::Usage;
use tipring_site::Directory;

/// A flow's text, parsed to find the people whom it names.
pub struct PeopleReferences {
    source: String,
    document: Value,
}

/// What a change to the directory does to a flow. People are given by their ids from before it.
#[derive(Debug, Default)]
pub struct RenameOutcome {
    /// The flow with the new names, if it needs any.
    pub source: Option<String>,
    /// The people whom the rewritten flow reaches as before.
    pub followed: BTreeSet<i64>,
    /// The people whom even the rewritten flow no longer reaches.
    pub lost: BTreeSet<i64>,
    /// The people whose old name is still elsewhere in the flow, such as in a spoken line.
    pub mentioned: BTreeSet<i64>,
}

impl PeopleReferences {
    pub fn read(source: String) -> Result<PeopleReferences, EditError> {
        let document = Tree::parse(&source)?.to_json();
        Ok(PeopleReferences { source, document })
    }

    /// The variables that decide whom the flow reaches.
    pub fn variables(&self) -> RecipientVars {
        references::find(&self.document, &RecipientVars::new()).1
    }

    /// The tables' columns from which it takes whom to reach, each as the table and the column.
    pub fn columns(&self, shared: &RecipientVars) -> Vec<(String, String)> {
        references::columns(&self.document, &references::find(&self.document, shared).1)
    }

    /// `flow` is what the text reads as, and `shared` the variables of the flows that it shares a call with.
    pub fn follow_renames(
        &self,
        flow: &Flow,
        shared: &RecipientVars,
        before: &Directory,
        after: &Directory,
    ) -> RenameOutcome {
        let (places, _) = references::find(&self.document, shared);
        let mut found = HashMap::new();
        let mut stale = |text: &str, is_dialled: bool| {
            let known = found.entry((text.to_owned(), is_dialled));
            known
                .or_insert_with(|| before.stale_name(text, is_dialled, after))
                .clone()
        };
        let offered = places.iter().filter(|place| place.usage == Usage::Offered);
        let offered = Vec::from_iter(offered.map(|place| &place.text));
        let (mut outcome, mut rewritten, mut replaced) =
            (RenameOutcome::default(), Vec::new(), Vec::new());
        for place in &places {
            let mut text = place.text.clone();
            for words in references::name_candidates(&place.text).into_iter().rev() {
                // A condition on a caller's choice must go on matching that choice.
                let is_offered = place.usage != Usage::Dialled
                    && offered.iter().any(|it| crate::same_text(it, words.text));
                let Some(stale) = stale(words.text, place.usage != Usage::Named) else {
                    continue;
                };
                let renamed = stale.renamed.filter(|_| !is_offered);
                match renamed.and_then(|name| as_template_text(&name, words.is_quoted)) {
                    Some(new) => {
                        text.replace_range(words.span, &new);
                        outcome.followed.insert(stale.person);
                        replaced.push(words.text);
                    }
                    None => _ = outcome.lost.insert(stale.person),
                }
            }
            rewritten.extend((text != place.text).then_some((&place.pointer, text)));
        }
        // A name that is put together from several values is in no one place.
        for whole in flow.fixed_recipients() {
            if let Some(stale) = stale(&whole, false)
                && !replaced.contains(&&*whole)
            {
                outcome.lost.insert(stale.person);
            }
        }
        if rewritten.is_empty() {
            return outcome;
        }
        let source = edit::rewrite(&self.source, |document| {
            for (pointer, text) in rewritten {
                if let Some(old) = document.pointer_mut(pointer) {
                    *old = text.into();
                }
            }
            Ok(())
        });
        let Ok(source) = source else {
            return outcome.unsaved();
        };
        let is_mentioned = |id: &i64| {
            let names = before.person(*id).zip(after.person(*id));
            let remains =
                |old: &str, new: &str| old != new && source.replace(new, "").contains(old);
            names.is_some_and(|(old, new)| {
                let departments = old.department.as_deref().zip(new.department.as_deref());
                remains(&old.name, &new.name)
                    || departments
                        .is_some_and(|(old, new)| replaced.contains(&old) && remains(old, new))
            })
        };
        let followed = outcome.followed.iter().copied();
        outcome.mentioned = followed.filter(is_mentioned).collect();
        outcome.source = Some(source);
        outcome
    }
}

impl RenameOutcome {
    /// The outcome if the rewritten flow cannot be saved.
    pub fn unsaved(mut self) -> RenameOutcome {
        self.lost.append(&mut self.followed);
        RenameOutcome {
            lost: self.lost,
            ..RenameOutcome::default()
        }
    }
}

/// `None` for a name that a template would read as more than text.
fn as_template_text(name: &str, is_quoted: bool) -> Option<String> {
    match is_quoted {
        _ if name.contains(['{', '}', '\\']) => None,
        false => Some(name.to_owned()),
        true => {
            let quote = ['\'', '"']
                .into_iter()
                .find(|quote| !name.contains(*quote))?;
            Some(format!("{quote}{name}{quote}"))
        }
    }
}
