//! Reads a version of a saved flow, and saves a changed copy as its next version.

use std::fmt;

use serde_json::Value;
use similar::TextDiff;
use tipring_flow::yaml::Tree;
use tipring_flow::{Outline, edit};
use tipring_store::{FlowDraft, KnowledgeFiles, SavedFlow, Store};

use crate::prelude::*;

/// A saved version's text and knowledge files, to be changed and saved again.
pub(crate) struct Revision {
    pub saved: SavedFlow,
    pub source: String,
    pub files: KnowledgeFiles,
}

/// A version that has just been saved.
#[derive(Serialize, JsonSchema)]
pub(crate) struct NewVersion {
    pub name: String,
    pub version: u32,
    /// The parts of its knowledge files that could not be read.
    #[serde(skip)]
    pub unread: Vec<String>,
}

impl NewVersion {
    pub fn save(store: &Store, draft: &FlowDraft, base: Option<u32>) -> Result<NewVersion> {
        Ok(NewVersion {
            name: draft.flow.name.clone(),
            version: store.save_flow(draft, base)?,
            unread: draft.unread.clone(),
        })
    }
}

impl fmt::Display for NewVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` is saved as version {}", self.name, self.version)
    }
}

/// With no number, the latest.
pub(super) fn saved_version(store: &Store, name: &str, number: Option<u32>) -> Result<SavedFlow> {
    let Some(number) = number else {
        return Ok(store.latest_flow(name)?);
    };
    let mut all = store.versions(name)?.into_iter();
    let missing = format!("`{name}` has no such version");
    all.find(|saved| saved.version == number)
        .context(advised(missing, "`tipring flow versions` lists them"))
}

impl Revision {
    pub fn read(store: &Store, name: &str, version: Option<u32>) -> Result<Revision> {
        let saved = saved_version(store, name, version)?;
        Ok(Revision {
            source: store.flow_source(&saved)?,
            files: store.flow_files(&saved)?,
            saved,
        })
    }

    pub fn latest(store: &Store, name: &str) -> Result<Revision> {
        Revision::read(store, name, None)
    }

    /// As a unified diff.
    pub fn diff_to(&self, new: &Revision) -> String {
        let mut text = TextDiff::from_lines(&self.source, &new.source)
            .unified_diff()
            .missing_newline_hint(false)
            .to_string();
        for (path, bytes) in &new.files {
            if self.files.get(path).is_some_and(|was| was != bytes) {
                text += &format!("The file {path} was replaced.\n");
            }
        }
        text
    }

    /// The steps are not checked again, so that an old fault in one does not block an unrelated change.
    pub async fn save_as(
        &self,
        data: &SiteData,
        name: &str,
        base: Option<u32>,
    ) -> Result<NewVersion> {
        let draft = FlowDraft::named(name, edit::with_name(&self.source, name)?, &self.files)?;
        data.change(|store| NewVersion::save(store, &draft, base))
            .await
    }

    /// Saves the next version after `base`, which by default is the one that was read.
    pub async fn save(&self, data: &SiteData, base: Option<u32>) -> Result<NewVersion> {
        let base = base.or(Some(self.saved.version));
        self.save_as(data, &self.saved.name, base).await
    }
}

/// The flow's YAML as a JSON value.
pub(crate) fn document(store: &Store, saved: &SavedFlow) -> Result<Value> {
    Ok(Tree::parse(&store.flow_source(saved)?)?.to_json())
}

pub(super) fn outline(store: &Store, saved: &SavedFlow) -> Result<(Outline, Value)> {
    let tree = Tree::parse(&store.flow_source(saved)?)?;
    let document = tree.to_json();
    Ok((Outline::new(tree, &document), document))
}
