//! `flow edit` and `flow merge`: the editor's operations on a flow file that is not saved, and may have errors.

use std::path::PathBuf;

use serde_json::{Map, Value};
use tipring_flow::yaml::Tree;
use tipring_flow::{Conflict, Flow, Outline, edit};

use super::flow_file::{FlowFile, read_text};
use super::revision::saved_version;
use super::site_checks::{self, FlowFault};
use crate::prelude::*;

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

/// `document` and `outline` are null unless the text is a YAML map.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct ParsedFlow {
    source: String,
    #[schemars(with = "Option<Map<String, Value>>")]
    document: Option<Value>,
    outline: Option<Outline>,
    faults: Vec<FlowFault>,
}

/// `name` and `version` are those of the saved flow that was merged in.
#[derive(Serialize, JsonSchema)]
pub(super) struct MergedFlow {
    source: String,
    name: String,
    version: u32,
    clashes: Vec<Conflict>,
}

impl EditFlow {
    pub(super) fn execute(self, data: &SiteData, out: &mut Output<ParsedFlow>) -> Result<()> {
        let mut source = read_text(&data.path(&self.file)?)?;
        let mut parsed = None;
        if let Some(file) = &self.edits {
            let edits: Vec<edit::Edit> = serde_json::from_str(&read_text(&data.path(file)?)?)
                .with_context(|| format!("{} is not a list of edits", file.display()))?;
            let (text, tree, document) = edit::edit_and_parse(&source, &edits)?;
            (source, parsed) = (text, Some((document, tree)));
        }
        if !out.is_json {
            return Ok(out.item_or_verbatim(&ParsedFlow::default(), &source)?);
        }
        let parsed =
            parsed.or_else(|| Tree::parse(&source).ok().map(|tree| (tree.to_json(), tree)));
        let flow = match &parsed {
            Some((_, tree)) => Flow::read(tree.clone(), ""),
            None => Flow::parse(&source, ""),
        };
        let faults = match flow {
            Ok(flow) => site_checks::all_faults(&flow, &site_checks::store_or_empty(data)?, &[])?,
            Err(faults) => faults.0,
        };
        let parsed = parsed.filter(|(document, _)| document.is_object());
        let (outline, document) = parsed
            .map(|(document, tree)| (Outline::new(tree, &document), document))
            .unzip();

        Ok(out.json(&ParsedFlow {
            source,
            document,
            outline,
            faults: faults.iter().map(FlowFault::from).collect(),
        })?)
    }
}

impl MergeFlow {
    /// As text, it fails if any conflict is left.
    pub(super) fn execute(self, data: &SiteData, out: &mut Output<MergedFlow>) -> Result<()> {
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
        for clash in &clashes {
            if out.is_json || self.theirs.contains(&clash.id) {
                continue;
            }
            out.fail();
            let option = shlex::try_quote(&clash.id)?;
            for line in [
                format!("{}.", clash.about),
                format!("  Yours, as below: {}", clash.mine),
                format!("  Theirs, with --theirs {option}: {}", clash.theirs),
            ] {
                out.line(format_args!("# {}", line.replace(char::is_control, " ")))?;
            }
        }
        let merged = MergedFlow {
            source,
            name: latest.name,
            version: latest.version,
            clashes,
        };
        Ok(out.item_or_verbatim(&merged, &merged.source)?)
    }
}
