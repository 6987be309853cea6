//! A flow file that a command is given.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::Args;
use serde_json::{Value, json};

use crate::{CommandIo, SiteData};
use tipring_flow::{Fault, Faults, Flow, Severity, yaml};
use tipring_store::FlowDraft;
use tipring_store::Store;

#[derive(Args, Clone)]
pub(crate) struct FlowFile {
    pub file: PathBuf,
    /// Take it as the flow of this name, whatever the file says
    #[arg(long)]
    pub name: Option<String>,
}

/// Reads no more of a file than is needed to refuse it as too large.
pub fn read_text(file: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|opened| {
        opened
            .take(yaml::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
    });
    read.with_context(|| format!("cannot read {}", file.display()))?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    anyhow::ensure!(
        !is_damaged || bytes.len() > yaml::MAX_BYTES,
        "{} is not UTF-8 text; save it as UTF-8",
        file.display()
    );
    Ok(text.into_owned())
}

/// A flow that can run, from a file argument.
pub(crate) fn read(data: &SiteData, file: &Path) -> anyhow::Result<FlowDraft> {
    FlowFile {
        file: file.to_owned(),
        name: None,
    }
    .draft(data)
}

pub(super) fn fault_item(fault: &Fault) -> Value {
    let severity = if fault.severity == Severity::Error {
        "error"
    } else {
        "warning"
    };
    json!({
        "severity": severity, "node": fault.add_at_node, "line": fault.position.line, "column": fault.position.column,
        "message": fault.message,
    })
}

impl FlowFile {
    pub fn text(&self, data: &SiteData) -> anyhow::Result<String> {
        read_text(&data.path(&self.file)?)
    }

    pub fn parse(&self, source: &str) -> Result<Flow, Faults> {
        let mut flow = Flow::parse(
            source,
            &self.file.file_stem().unwrap_or_default().to_string_lossy(),
        )?;
        flow.name = self.name.as_ref().unwrap_or(&flow.name).trim().to_owned();
        Ok(flow)
    }

    pub fn draft(&self, data: &SiteData) -> anyhow::Result<FlowDraft> {
        self.draft_with(data, None)
    }

    /// As [`FlowFile::draft`], with the knowledge files of another saved flow.
    pub fn draft_with(&self, data: &SiteData, lender: Option<&str>) -> anyhow::Result<FlowDraft> {
        let source = self.text(data)?;
        let flow = self.parse(&source).map_err(|faults| {
            let lines: Vec<_> = faults.0.iter().map(|fault| self.line(fault)).collect();
            anyhow!(lines.join("\n"))
        })?;
        self.with_knowledge(data, flow, source, lender)
    }

    /// A knowledge file that is not beside the flow is taken from the saved flow of the same name, or from `lender`.
    pub fn with_knowledge(
        &self,
        data: &SiteData,
        flow: Flow,
        mut source: String,
        lender: Option<&str>,
    ) -> anyhow::Result<FlowDraft> {
        let name = flow.name.clone();
        if self.name.is_some() {
            source = tipring_flow::edit::with_name(&source, &name)?;
        }
        let mut taken = std::collections::HashMap::new();
        Ok(FlowDraft::new(flow, source, |named| {
            let beside = data.path_beside(&self.file, named);
            if beside.exists() {
                // A console's files have no folders to tell them apart.
                let first = taken
                    .entry(beside.clone())
                    .or_insert_with(|| named.to_owned());
                anyhow::ensure!(
                    first == named,
                    "{} has the same name; rename one of them",
                    first.display()
                );
                return tipring_documents::file_bytes(&beside);
            }
            let saved = Store::open(&data.folder()?)?
                .flow_file(lender.unwrap_or(&name), &named.to_string_lossy())?;
            saved.context("it is not beside the flow, and was never saved with it")
        })?)
    }

    /// A file that has been moved would otherwise go stale unnoticed.
    pub fn report_absent(
        &self,
        data: &SiteData,
        draft: &FlowDraft,
        console: &mut CommandIo,
    ) -> io::Result<()> {
        let is_absent = |path: &&String| !data.path_beside(&self.file, Path::new(path)).exists();
        (draft.files.keys().filter(is_absent)).try_for_each(|path| {
            console.line(format_args!(
                "{path} is not beside the flow, so it stays as it was last saved"
            ))
        })
    }

    pub fn line(&self, fault: &Fault) -> String {
        format!("{}: {fault}", self.file.display())
    }

    pub fn report(&self, faults: &[Fault], console: &mut CommandIo) -> io::Result<()> {
        faults
            .iter()
            .try_for_each(|fault| console.item(&fault_item(fault), |_| self.line(fault)))
    }
}
