//! `flow show`, `graph`, `since`, `rename`, `duplicate` and `delete`: commands on saved flows.

use std::collections::HashSet;

use tipring_flow::{Faults, Flow, Outline, edit};
use tipring_store::{SavedFlow, Store};

use super::revision::{NewVersion, Revision, outline, saved_version};
use super::site_checks::errors_of_saved;
use crate::prelude::*;

#[derive(Args)]
pub(crate) struct FlowVersion {
    name: String,
    /// By default, the latest
    #[arg(long)]
    version: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct FlowSource {
    #[serde(flatten)]
    saved: SavedFlow,
    source: String,
}

impl FlowVersion {
    pub(super) fn show(self, store: &Store, out: &mut Output<FlowSource>) -> Result<()> {
        let saved = saved_version(store, &self.name, self.version)?;
        let source = store.flow_source(&saved)?;
        let flow = FlowSource { saved, source };
        Ok(out.item_or_verbatim(&flow, &flow.source)?)
    }

    pub(super) fn graph(self, store: &Store, out: &mut Output<Outline>) -> Result<()> {
        let (outline, document) = outline(store, &saved_version(store, &self.name, self.version)?)?;
        Ok(out.item(&outline.with_freeform_node(&document), graph_text)?)
    }
}

fn graph_text(outline: &Outline) -> String {
    let mut lines = Vec::new();
    for node in &outline.nodes {
        lines.push(format!("{}  {}  {}", node.id, node.verb, node.summary));
        let links = node.links.iter();
        lines.extend(links.map(|link| format!("    -> {}  {}", link.to, link.caption)));
    }
    Vec::from_iter(lines.iter().map(|line| line.trim_end())).join("\n")
}

/// What has happened to a flow since a version of it was read.
#[derive(Serialize, JsonSchema)]
pub(super) struct FlowChange {
    change: Change,
    latest: Option<SavedFlow>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Change {
    None,
    Saved,
    Renamed,
    Replaced,
    Deleted,
}

pub(super) fn since(
    store: &Store,
    name: &str,
    seen: u32,
    out: &mut Output<FlowChange>,
) -> Result<()> {
    use Change::{Deleted, Renamed, Replaced, Saved};
    let now = store.flow_successor(name, seen)?;
    let (change, words) = match &now.latest {
        None => (Deleted, "has been deleted".to_owned()),
        Some(_) if now.was_deleted => (Replaced, "has been deleted and made again".to_owned()),
        Some(it) if it.name != name => (Renamed, format!("has been renamed to `{}`", it.name)),
        Some(it) if it.version != seen => (Saved, format!("is now at version {}", it.version)),
        Some(_) => (Change::None, "has not changed".to_owned()),
    };
    let (latest, text) = (now.latest, format!("`{name}` {words}"));
    Ok(out.item(&FlowChange { change, latest }, |_| text)?)
}

/// The latest version of each flow that runs, includes or hands over to this one, with its text.
fn dependent_flows(store: &Store, name: &str) -> Result<Vec<(SavedFlow, String)>> {
    let mut found = Vec::new();
    for saved in store.flows()? {
        let source = store.flow_source(&saved)?;
        if refers_to(&source, name) {
            found.push((saved, source));
        }
    }
    Ok(found)
}

fn refers_to(source: &str, name: &str) -> bool {
    Flow::parse(source, "").is_ok_and(|flow| flow.referenced_flows().any(|other| other == name))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct RenamedFlow {
    name: String,
    version: u32,
    /// The flows that refer to it, each of which has a new version.
    changed: Vec<String>,
}

pub(super) async fn rename(
    data: &SiteData,
    from: &str,
    to: &str,
    out: &mut Output<RenamedFlow>,
) -> Result<()> {
    let store = data.store()?;
    let (own, mut all) = (store.latest_flow(from)?, dependent_flows(&store, from)?);
    ensure!(from != to, "that is its name already");
    all.retain(|(saved, _)| saved.name != from);
    let changed: Vec<_> = all.iter().map(|(saved, _)| saved.name.clone()).collect();
    all.push((own.clone(), store.flow_source(&own)?));
    let mut edited = Vec::new();
    for (saved, old) in all {
        let mut source = edit::rename_flow_references(&old, from, to)?;
        if saved.name == from {
            source = edit::with_name(&source, to)?;
        }
        if refers_to(&source, from) {
            bail!(
                "`{}` names `{from}` in a way that cannot be followed; change that flow first",
                saved.name
            );
        }
        edited.extend((source != old).then_some((saved, source)));
    }
    data.change(|store| Ok(store.rename_flow(from, to, &edited)?))
        .await?;
    let mut text = format!("`{from}` is now `{to}`");
    if !changed.is_empty() {
        text += &format!(", also in new versions of: {}", changed.join(", "));
    }
    let renamed = RenamedFlow {
        name: to.to_owned(),
        version: store.latest_flow(to)?.version,
        changed,
    };
    Ok(out.item(&renamed, |_| text)?)
}

pub(super) async fn duplicate(
    data: &SiteData,
    name: &str,
    new_name: Option<String>,
) -> Result<NewVersion> {
    let store = data.store()?;
    let taken: HashSet<_> = store.flows()?.into_iter().map(|saved| saved.name).collect();
    let mut copies = [format!("{name} copy")]
        .into_iter()
        .chain((2..).map(|number| format!("{name} copy {number}")));
    let new_name = new_name
        .or_else(|| copies.find(|copy| !taken.contains(copy)))
        .unwrap_or_default();
    let original = Revision::latest(&store, name)?;
    let errors = errors_of_saved(&store, &original.saved)?;
    if !errors.is_empty() {
        bail!("`{name}` has errors to mend first:\n{}", Faults(errors));
    }
    original.save_as(data, new_name.trim(), Some(0)).await
}

#[derive(Serialize, JsonSchema)]
pub(super) struct DeletedFlow {
    name: String,
}

pub(super) async fn delete(
    data: &SiteData,
    name: String,
    out: &mut Output<DeletedFlow>,
) -> Result<()> {
    let dependents = dependent_flows(&data.store()?, &name)?;
    let mut others = Vec::from_iter(dependents.into_iter().map(|(saved, _)| saved.name));
    others.retain(|other| *other != name);
    ensure!(
        others.is_empty(),
        "`{name}` is needed by other flows ({}); change or delete those first",
        others.join(", ")
    );
    data.change(|store| Ok(store.delete_flow(&name)?)).await?;
    let text = format!("`{name}` is deleted");
    Ok(out.item(&DeletedFlow { name }, |_| text)?)
}
