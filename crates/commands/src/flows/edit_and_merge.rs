//! Work on a flow file that is not saved, and need not be sound.

use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::Args;
use serde_json::{Value, json};

use super::files::{FlowFile, fault_item, read_text};
use super::{saved_version, site_checks};
use crate::{CommandIo, SiteData};
use tipring_flow::yaml::Tree;
use tipring_flow::{Flow, Outline, edit};

#[derive(Args)]
pub(crate) struct EditFlow {
    file: PathBuf,
    /// A JSON list of edits, such as {"do": "set", "path": ["nodes", "greet", "say"], "value": "Hello."}
    edits: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct MergeFlow {
    #[command(flatten)]
    file: FlowFile,
    /// The version that the file was made from
    #[arg(long, value_name = "VERSION")]
    base: u32,
    /// That version's text, for when its flow has been deleted and made again
    #[arg(long, value_name = "FILE")]
    base_file: Option<PathBuf>,
    /// Settle this clash their way. Give it again for each other
    #[arg(long, value_name = "ID")]
    theirs: Vec<String>,
}

impl EditFlow {
    pub fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let mut source = read_text(&data.path(&self.file)?)?;
        let mut read = None;
        if let Some(file) = &self.edits {
            let edits: Vec<edit::Edit> = serde_json::from_str(&read_text(&data.path(file)?)?)
                .with_context(|| format!("{} is not a list of edits", file.display()))?;
            let (text, tree, document) = edit::edit_and_parse(&source, &edits)?;
            (source, read) = (text, Some((document, tree)));
        }
        if !console.is_json {
            return Ok(console.verbatim(&source)?);
        }
        let read = read.or_else(|| Tree::parse(&source).ok().map(|tree| (tree.to_json(), tree)));
        let flow = match &read {
            Some((_, tree)) => Flow::read(tree.clone(), ""),
            None => Flow::parse(&source, ""),
        };
        let faults = match flow {
            Ok(flow) => site_checks::all_faults(&flow, &site_checks::store_or_empty(data)?, &[])?,
            Err(faults) => faults.0,
        };
        let read = read.filter(|(document, _)| document.is_object());
        let (outline, document) = read
            .map(|(document, tree)| (Outline::new(tree, &document), document))
            .unzip();

        #[derive(serde::Serialize)]
        struct Edited {
            source: String,
            document: Option<Value>,
            outline: Option<Outline>,
            faults: Vec<Value>,
        }
        let faults = faults.iter().map(fault_item).collect();
        Ok(console.json(&Edited {
            source,
            document,
            outline,
            faults,
        })?)
    }
}

impl MergeFlow {
    /// False if any change clashes.
    pub fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
        let (store, mine) = (data.store()?, self.file.text(data)?);
        let name = match &self.file.name {
            Some(name) => name.clone(),
            None => self.file.parse(&mine)?.name,
        };
        let now = store.flow_successor(&name, self.base)?;
        let Some(latest) = now.latest else {
            bail!("no flow is called `{name}` now, so there is nothing to merge with");
        };
        let base = match &self.base_file {
            Some(file) => read_text(&data.path(file)?)?,
            None if now.was_deleted => bail!(
                "`{name}` has been deleted and made again, so version {} is gone; give its text with --base-file",
                self.base
            ),
            None => store.flow_source(&saved_version(&store, &latest.name, Some(self.base))?)?,
        };
        let theirs = store.flow_source(&latest)?;
        let (source, clashes) = tipring_flow::merge(&base, &mine, &theirs, &self.theirs)?;
        if console.is_json {
            console.json(&json!({
                "source": source, "name": latest.name, "version": latest.version, "clashes": clashes,
            }))?;
            return Ok(true);
        }
        let mut clashes = clashes;
        clashes.retain(|clash| !self.theirs.contains(&clash.id));
        for clash in &clashes {
            let option = shlex::try_quote(&clash.id)?;
            for line in [
                format!("{}.", clash.about),
                format!("  Yours, as below: {}", clash.mine),
                format!("  Theirs, with --theirs {option}: {}", clash.theirs),
            ] {
                console.line(format_args!("# {}", line.replace(char::is_control, " ")))?;
            }
        }
        console.verbatim(&source)?;
        Ok(clashes.is_empty())
    }
}
