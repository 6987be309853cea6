//! `tipring flow restore`: saves an old version of a flow again, with a choice of whose knowledge to keep.

use tipring_flow::edit;
use tipring_flow::rollback::{self, KeptKnowledge, KnowledgeChanges};
use tipring_flow::{Fault, Faults, Flow};
use tipring_store::Store;

use super::revision::{NewVersion, Revision};
use super::site_checks::{self, FlowFault, is_error};
use crate::prelude::*;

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

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum RestoreReply {
    /// What a dry run would save. `knowledge` says in words what would happen to it.
    Plan {
        source: String,
        diff: String,
        knowledge: Vec<String>,
        faults: Vec<FlowFault>,
    },
    Saved(NewVersion),
}

/// Updates an old version's references to flows that have been renamed since.
fn with_current_flow_names(store: &Store, mut source: String, name: &str) -> Result<String> {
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
    fn prepare(&self, store: &Store, latest: &Revision) -> Result<(Revision, KnowledgeChanges)> {
        let mut old = Revision::read(store, &self.name, Some(self.version))?;
        let is_replaced = |path: &str| old.files.get(path) != latest.files.get(path);
        let (source, changes) =
            rollback::roll_back(&old.source, &latest.source, self.knowledge, is_replaced)?;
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

    pub(super) async fn execute(
        self,
        data: &SiteData,
        out: &mut Output<RestoreReply>,
    ) -> Result<()> {
        let (store, name) = (data.store()?, &self.name);
        let latest = Revision::latest(&store, name)?;
        let (restored, changes) = self.prepare(&store, &latest)?;
        let faults = site_checks::all_faults(&Flow::parse(&restored.source, name)?, &store, &[])?;
        let mut lines = self.knowledge_lines(&changes);
        if self.dry_run {
            let diff = latest.diff_to(&restored);
            let plan = RestoreReply::Plan {
                diff: diff.clone(),
                source: restored.source,
                knowledge: lines.clone(),
                faults: faults.iter().map(FlowFault::from).collect(),
            };
            lines.extend(faults.iter().map(Fault::to_string));
            return Ok(out.item(&plan, |_| diff + &lines.join("\n"))?);
        }
        let (errors, warnings): (Vec<_>, Vec<_>) = faults.into_iter().partition(is_error);
        let (version, errors) = (self.version, Faults(errors));
        ensure!(
            errors.0.is_empty(),
            "version {version} cannot run as it is:\n{errors}"
        );
        let base = self.base.or(Some(latest.saved.version));
        let saved = restored.save_as(data, name, base).await?;
        lines.extend(warnings.iter().map(Fault::to_string));
        lines.iter().try_for_each(|line| out.line(line))?;
        let text = saved.to_string();
        Ok(out.item(&RestoreReply::Saved(saved), |_| text)?)
    }
}
