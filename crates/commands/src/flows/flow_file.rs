//! Reads a flow file that a command is given, with the knowledge files beside it.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use tipring_flow::{Fault, Faults, Flow, yaml};
use tipring_store::{FlowDraft, Store};

use crate::prelude::*;

#[derive(Args, Clone)]
pub(crate) struct FlowFile {
    pub file: PathBuf,
    /// Take it as the flow of this name, whatever the file says
    #[arg(long)]
    pub name: Option<String>,
}

/// Reads no more of a file than is needed to refuse it as too large.
pub fn read_text(file: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|opened| {
        opened
            .take(yaml::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
    });
    read.with_context(|| format!("cannot read {}", file.display()))?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        !is_damaged || bytes.len() > yaml::MAX_BYTES,
        "{} is not UTF-8 text; save it as UTF-8",
        file.display()
    );
    Ok(text.into_owned())
}

impl FlowFile {
    pub fn new(file: impl Into<PathBuf>) -> FlowFile {
        let file = file.into();
        FlowFile { file, name: None }
    }

    pub fn text(&self, data: &SiteData) -> Result<String> {
        read_text(&data.path(&self.file)?)
    }

    pub fn parse(&self, source: &str) -> Result<Flow, Faults> {
        let stem = self.file.file_stem().unwrap_or_default();
        let mut flow = Flow::parse(source, &stem.to_string_lossy())?;
        flow.name = self.name.as_ref().unwrap_or(&flow.name).trim().to_owned();
        Ok(flow)
    }

    pub fn draft(&self, data: &SiteData) -> Result<FlowDraft> {
        self.draft_with(data, None)
    }

    /// As [`FlowFile::draft`], with the knowledge files of another saved flow.
    pub fn draft_with(&self, data: &SiteData, files_from: Option<&str>) -> Result<FlowDraft> {
        let source = self.text(data)?;
        let flow = self.parse(&source).map_err(|faults| {
            let lines: Vec<_> = faults
                .0
                .iter()
                .map(|fault| self.fault_line(fault))
                .collect();
            anyhow!(lines.join("\n"))
        })?;
        self.with_knowledge(data, flow, source, files_from)
    }

    /// A knowledge file that is not beside the flow is taken from the saved flow of the same name, or from `files_from`.
    pub fn with_knowledge(
        &self,
        data: &SiteData,
        flow: Flow,
        mut source: String,
        files_from: Option<&str>,
    ) -> Result<FlowDraft> {
        let name = flow.name.clone();
        if self.name.is_some() {
            source = tipring_flow::edit::with_name(&source, &name)?;
        }
        let mut taken = HashMap::new();
        Ok(FlowDraft::new(flow, source, |named| {
            let beside = data.path_beside(&self.file, named);
            if beside.exists() {
                // Uploaded files have no folders, so two paths can lead to one file.
                let first = taken
                    .entry(beside.clone())
                    .or_insert_with(|| named.to_owned());
                ensure!(
                    first == named,
                    "{} has the same name; rename one of them",
                    first.display()
                );
                return tipring_documents::file_bytes(&beside);
            }
            let saved = Store::open(&data.folder()?)?
                .flow_file(files_from.unwrap_or(&name), &named.to_string_lossy())?;
            saved.context("it is not beside the flow, and was never saved with it")
        })?)
    }

    pub fn fault_line(&self, fault: &Fault) -> String {
        format!("{}: {fault}", self.file.display())
    }
}
