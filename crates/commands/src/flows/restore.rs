//! `tipring flow restore`.

use anyhow::bail;
use clap::Args;
use serde_json::json;

use super::files::fault_item;
use super::site_checks::{self, is_error};
use super::{Revision, report, saved_version};
use crate::{CommandIo, SiteData};
use tipring_flow::edit::{self, KeptKnowledge, KnowledgeChanges};
use tipring_flow::{Fault, Faults, Flow};
use tipring_store::Store;

#[derive(Args)]
pub(crate) struct RestoreFlow {
    name: String,
    version: u32,
    /// Refuse unless this is still the latest version
    #[arg(long, value_name = "VERSION")]
    base: Option<u32>,
    /// Which knowledge the flow is to have
    #[arg(long, value_enum, default_value_t)]
    knowledge: KeptKnowledge,
    /// Show what would change, and save nothing
    #[arg(long)]
    dry_run: bool,
}

/// Has an old text name each flow that has since been renamed by its name now.
fn with_current_flow_names(
    store: &Store,
    mut source: String,
    name: &str,
) -> anyhow::Result<String> {
    for other in Flow::parse(&source, name)?.referenced_flows() {
        if store.latest_flow(other).is_err()
            && let Some(now) = store.former_flow(other)?.and_then(|now| now.latest)
        {
            source = edit::rename_flow_references(&source, other, &now.name)?;
        }
    }
    Ok(edit::with_name(&source, name)?)
}

impl RestoreFlow {
    fn prepare(
        &self,
        store: &Store,
        latest: &Revision,
    ) -> anyhow::Result<(Revision, KnowledgeChanges)> {
        let mut old = Revision::of(store, saved_version(store, &self.name, Some(self.version))?)?;
        let is_replaced = |path: &str| old.files.get(path) != latest.files.get(path);
        let (source, changes) =
            edit::roll_back(&old.source, &latest.source, self.knowledge, is_replaced)?;
        old.source = with_current_flow_names(store, source, &self.name)?;
        for (path, bytes) in &latest.files {
            if self.knowledge == KeptKnowledge::Current || !old.files.contains_key(path) {
                old.files.insert(path.clone(), bytes.clone());
            }
        }
        Ok((old, changes))
    }

    fn knowledge_lines(&self, changes: &KnowledgeChanges) -> Vec<String> {
        let [added, changed, removed] = match self.knowledge {
            KeptKnowledge::Both => ["is kept", "goes back to how it was", "comes back"],
            KeptKnowledge::Old => ["is removed", "goes back to how it was", "comes back"],
            KeptKnowledge::Current => ["is kept", "stays as it is now", "stays removed"],
        };
        let kinds = [
            ("added", added, &changes.added),
            ("changed", changed, &changes.changed),
            ("removed", removed, &changes.removed),
        ];
        let kinds = kinds.into_iter().filter(|(.., items)| !items.is_empty());
        let line = |(how, fate, items): (_, _, &Vec<String>)| {
            let (version, items) = (self.version, items.join("; "));
            format!("Knowledge {how} since version {version} {fate}: {items}")
        };
        kinds.map(line).collect()
    }

    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let (store, name) = (data.store()?, &self.name);
        let latest = Revision::latest(&store, name)?;
        let (restored, changes) = self.prepare(&store, &latest)?;
        let faults = site_checks::all_faults(&Flow::parse(&restored.source, name)?, &store, &[])?;
        let mut lines = self.knowledge_lines(&changes);
        if self.dry_run {
            let diff = latest.diff_to(&restored);
            let item = json!({
                "source": restored.source, "diff": diff, "knowledge": lines,
                "faults": Vec::from_iter(faults.iter().map(fault_item)),
            });
            lines.extend(faults.iter().map(Fault::to_string));
            return Ok(console.item(&item, |_| format!("{diff}{}", lines.join("\n")))?);
        }
        let (errors, warnings): (Vec<_>, Vec<_>) = faults.into_iter().partition(is_error);
        if !errors.is_empty() {
            bail!(
                "version {} cannot run as it is:\n{}",
                self.version,
                Faults(errors)
            );
        }
        let base = self.base.or(Some(latest.saved.version));
        let saved = restored.save_as(data, name, base).await?;
        lines.extend(warnings.iter().map(Fault::to_string));
        lines.iter().try_for_each(|line| console.line(line))?;
        Ok(report(name, saved, console)?)
    }
}
