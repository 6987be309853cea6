//! Work on a flow file that is not saved, and need not be sound.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use serde_json::{Value, json};

use super::files::{FlowFile, fault_item, read_text};
use super::version;
use crate::admin::{Console, Data};
use crate::flow::yaml::{Mark, Tree};
use crate::flow::{self, Fault, Flow, Outline, Severity, edit};

#[derive(Args)]
pub(in crate::admin) struct Edit {
    file: PathBuf,
    /// A JSON list of edits, such as {"do": "set", "path": ["nodes", "greet", "say"], "value": "Hello."}
    edits: Option<PathBuf>,
}

#[derive(Args)]
pub(in crate::admin) struct Merge {
    #[command(flatten)]
    file: FlowFile,
    /// The version that the file was made from
    #[arg(long, value_name = "VERSION")]
    base: u32,
}

/// A warning for each node that names a flow which the site does not have.
fn unsaved_flows(data: &Data, outline: &Outline, document: &Value) -> anyhow::Result<Vec<Fault>> {
    let saved = data.read()?.flows()?;
    let is_known =
        |name: &str| document["name"] == name || saved.iter().any(|flow| flow.name == name);
    let naming =
        (outline.nodes.iter()).filter(|card| ["run", "handover", "include"].contains(&&*card.verb));
    let warning = |card: &flow::Card| Fault {
        severity: Severity::Warning,
        node: Some(card.id.clone()),
        mark: Mark {
            line: card.line,
            column: 1,
        },
        message: format!("no saved flow is called `{}`", card.summary),
    };
    Ok(naming
        .filter(|card| !is_known(&card.summary))
        .map(warning)
        .collect())
}

impl Edit {
    pub fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        let mut source = read_text(&data.path(&self.file)?)?;
        let mut read = None;
        if let Some(file) = &self.edits {
            let edits: Vec<edit::Edit> = serde_json::from_str(&read_text(&data.path(file)?)?)
                .with_context(|| format!("{} is not a list of edits", file.display()))?;
            let (text, tree, document) = edit::edit_and_read(&source, &edits)?;
            (source, read) = (text, Some((document, tree)));
        }
        if !console.is_json {
            return Ok(console.verbatim(&source)?);
        }
        let read = read.or_else(|| Tree::parse(&source).ok().map(|tree| (tree.value(), tree)));
        let flow = match &read {
            Some((_, tree)) => Flow::read(tree.clone(), ""),
            None => Flow::parse(&source, ""),
        };
        let faults =
            flow.map_or_else(|faults| Ok(faults.0), |flow| super::warnings(&flow, data))?;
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
        let mut faults: Vec<_> = faults.iter().map(fault_item).collect();
        if let Some((outline, document)) = outline.as_ref().zip(document.as_ref()) {
            faults.extend(
                unsaved_flows(data, outline, document)?
                    .iter()
                    .map(fault_item),
            );
        }
        Ok(console.json(&Edited {
            source,
            document,
            outline,
            faults,
        })?)
    }
}

impl Merge {
    /// False if any change clashes.
    pub fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<bool> {
        let (store, mine) = (data.read()?, self.file.text(data)?);
        let name = match &self.file.name {
            Some(name) => name.clone(),
            None => self.file.parse(&mine)?.name,
        };
        let (base, latest) = (
            version(&store, &name, Some(self.base))?,
            store.latest_flow(&name)?,
        );
        let (source, clashes) = flow::merge(
            &store.flow_source(&base)?,
            &mine,
            &store.flow_source(&latest)?,
        )?;
        if console.is_json {
            console.json(
                &json!({ "source": source, "version": latest.version, "clashes": clashes }),
            )?;
            return Ok(true);
        }
        for clash in &clashes {
            let theirs = clash
                .theirs
                .as_ref()
                .map_or("nothing".to_owned(), Value::to_string);
            console.line(format_args!(
                "# Both changed {}. Version {} has {theirs}",
                json!(clash.path),
                latest.version
            ))?;
        }
        console.verbatim(&source)?;
        Ok(clashes.is_empty())
    }
}
