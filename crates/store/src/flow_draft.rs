//! A flow that is ready to be saved or tried: its text, its knowledge files, and their passages.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use tipring_documents::{DocumentError, ExtractedText, check_spoken_length, read_with};
use tipring_flow::Flow;
use tipring_language::knowledge::Passage;

/// Knowledge files, by the path that their flow names them with.
pub type KnowledgeFiles = BTreeMap<String, Vec<u8>>;

/// A flow that can run, and whose knowledge has been read.
pub struct FlowDraft {
    pub flow: Arc<Flow>,
    pub source: String,
    pub files: KnowledgeFiles,
    pub passages: Vec<Passage>,
    /// A sentence for each part of its files that could not be read.
    pub unread: Vec<String>,
}

impl FlowDraft {
    /// `flow` is what `source` reads as. `fetch` gives the contents of each file that it names.
    pub fn new(
        flow: Flow,
        source: String,
        mut fetch: impl FnMut(&Path) -> anyhow::Result<Vec<u8>>,
    ) -> Result<FlowDraft, DocumentError> {
        let mut files = KnowledgeFiles::new();
        flow.spoken_texts().try_for_each(check_spoken_length)?;
        let ExtractedText { passages, unread } = read_with(&flow.knowledge, |path| {
            let bytes = fetch(path)?;
            files.insert(path.to_string_lossy().into_owned(), bytes.clone());
            Ok(bytes)
        })?;
        Ok(FlowDraft {
            flow: Arc::new(flow),
            source,
            files,
            passages,
            unread,
        })
    }

    /// From text and files that are at hand. It is named `name`, whatever the text says.
    pub fn named(name: &str, source: String, files: &KnowledgeFiles) -> anyhow::Result<FlowDraft> {
        let mut flow = Flow::parse(&source, name)?;
        name.clone_into(&mut flow.name);
        Ok(FlowDraft::new(flow, source, |path| {
            let bytes = files.get(&*path.to_string_lossy()).cloned();
            bytes.ok_or_else(|| anyhow::anyhow!("it is not among the flow's files"))
        })?)
    }
}
