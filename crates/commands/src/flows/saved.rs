//! Reading and changing flows that are saved.

use std::collections::HashSet;

use anyhow::{bail, ensure};
use serde_json::{Value, json};
use similar::TextDiff;

use super::{FlowVersion, errors_of_saved, report, saved_version};
use crate::{CommandIo, SiteData};
use tipring_flow::yaml::Tree;
use tipring_flow::{Faults, Flow, Outline, edit};
use tipring_store::{FlowDraft, KnowledgeFiles};
use tipring_store::{SavedFlow, Store};

/// A saved version, to be changed and saved again.
pub(crate) struct Revision {
    pub saved: SavedFlow,
    pub source: String,
    pub files: KnowledgeFiles,
}

impl Revision {
    pub fn of(store: &Store, saved: SavedFlow) -> anyhow::Result<Revision> {
        Ok(Revision {
            source: store.flow_source(&saved)?,
            files: store.flow_files(&saved)?,
            saved,
        })
    }

    pub fn latest(store: &Store, name: &str) -> anyhow::Result<Revision> {
        Revision::of(store, store.latest_flow(name)?)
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

    /// Its steps are not checked again, so that an old fault in one does not hold up a change to something else.
    pub async fn save_as(
        &self,
        data: &SiteData,
        name: &str,
        base: Option<u32>,
    ) -> anyhow::Result<u32> {
        let draft = FlowDraft::named(name, edit::with_name(&self.source, name)?, &self.files)?;
        data.change(|store| Ok(store.save_flow(&draft, base)?))
            .await
    }

    /// Saves it as the next version after `base`, which by default is the one that was read.
    pub async fn save(
        &self,
        data: &SiteData,
        base: Option<u32>,
        console: &mut CommandIo,
    ) -> anyhow::Result<()> {
        let name = &self.saved.name;
        let version = self
            .save_as(data, name, base.or(Some(self.saved.version)))
            .await?;
        Ok(report(name, version, console)?)
    }
}

pub(crate) fn document(store: &Store, saved: &SavedFlow) -> anyhow::Result<Value> {
    Ok(Tree::parse(&store.flow_source(saved)?)?.to_json())
}

pub(super) fn outline(store: &Store, saved: &SavedFlow) -> anyhow::Result<(Outline, Value)> {
    let tree = Tree::parse(&store.flow_source(saved)?)?;
    let document = tree.to_json();
    Ok((Outline::new(tree, &document), document))
}

pub(super) fn show(
    store: &Store,
    wanted: &FlowVersion,
    console: &mut CommandIo,
) -> anyhow::Result<()> {
    let saved = saved_version(store, &wanted.name, wanted.version)?;
    let source = store.flow_source(&saved)?;
    if !console.is_json {
        return Ok(console.verbatim(&source)?);
    }
    let mut item = json!(saved);
    item["source"] = source.into();
    Ok(console.json(&item)?)
}

pub(super) fn graph(
    store: &Store,
    wanted: &FlowVersion,
    console: &mut CommandIo,
) -> anyhow::Result<()> {
    let (outline, document) = outline(store, &saved_version(store, &wanted.name, wanted.version)?)?;
    Ok(
        console.item(&outline.with_freeform_node(&document), |outline| {
            let lines = outline.nodes.iter().flat_map(|node| {
                let links = node
                    .links
                    .iter()
                    .map(|link| format!("    -> {}  {}", link.to, link.caption));
                [format!("{}  {}  {}", node.id, node.verb, node.summary)]
                    .into_iter()
                    .chain(links)
            });
            lines
                .map(|line| line.trim_end().to_owned())
                .collect::<Vec<_>>()
                .join("\n")
        })?,
    )
}

pub(super) fn diff(
    store: &Store,
    name: &str,
    from: u32,
    to: Option<u32>,
    console: &mut CommandIo,
) -> anyhow::Result<()> {
    let old = Revision::of(store, saved_version(store, name, Some(from))?)?;
    let new = Revision::of(store, saved_version(store, name, to)?)?;
    Ok(console.verbatim(&old.diff_to(&new))?)
}

pub(super) fn since(
    store: &Store,
    name: &str,
    version: u32,
    console: &mut CommandIo,
) -> anyhow::Result<()> {
    let now = store.flow_successor(name, version)?;
    let (change, words) = match &now.latest {
        None => ("deleted", "has been deleted".to_owned()),
        Some(_) if now.was_deleted => ("replaced", "has been deleted and made again".to_owned()),
        Some(it) if it.name != name => ("renamed", format!("has been renamed to `{}`", it.name)),
        Some(it) if it.version != version => ("saved", format!("is now at version {}", it.version)),
        Some(_) => ("none", "has not changed".to_owned()),
    };
    let item = json!({ "change": change, "latest": now.latest });
    Ok(console.item(&item, |_| format!("`{name}` {words}"))?)
}

/// The latest version of each flow that runs, includes or hands over to this one, with its text.
fn dependent_flows(store: &Store, name: &str) -> anyhow::Result<Vec<(SavedFlow, String)>> {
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

pub(super) async fn rename(
    data: &SiteData,
    from: &str,
    to: &str,
    console: &mut CommandIo,
) -> anyhow::Result<()> {
    let store = data.store()?;
    let (own, mut all) = (store.latest_flow(from)?, dependent_flows(&store, from)?);
    ensure!(from != to, "that is its name already");
    all.retain(|(saved, _)| saved.name != from);
    let others: Vec<_> = all.iter().map(|(saved, _)| saved.name.clone()).collect();
    all.push((own.clone(), store.flow_source(&own)?));
    let mut reworded = Vec::new();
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
        reworded.extend((source != old).then_some((saved, source)));
    }
    data.change(|store| Ok(store.rename_flow(from, to, &reworded)?))
        .await?;
    let item = json!({ "name": to, "version": store.latest_flow(to)?.version, "changed": others });
    Ok(console.item(&item, |_| match others.is_empty() {
        true => format!("`{from}` is now `{to}`"),
        false => format!(
            "`{from}` is now `{to}`, also in new versions of: {}",
            others.join(", ")
        ),
    })?)
}

pub(super) async fn duplicate(
    data: &SiteData,
    name: &str,
    new_name: Option<String>,
    console: &mut CommandIo,
) -> anyhow::Result<()> {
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
    let version = original.save_as(data, new_name.trim(), Some(0)).await?;
    Ok(report(new_name.trim(), version, console)?)
}

pub(super) async fn delete(
    data: &SiteData,
    name: &str,
    console: &mut CommandIo,
) -> anyhow::Result<()> {
    let needing = dependent_flows(&data.store()?, name)?
        .into_iter()
        .map(|(saved, _)| saved.name);
    let others: Vec<_> = needing.filter(|other| other != name).collect();
    ensure!(
        others.is_empty(),
        "`{name}` is needed by other flows ({}); change or delete those first",
        others.join(", ")
    );
    data.change(|store| Ok(store.delete_flow(name)?)).await?;
    Ok(console.item(&json!({ "name": name }), |_| format!("`{name}` is deleted"))?)
}
