//! `flow check`, `flow save` and `run --flow`: checks and saves a flow file, with the flows beside it that it refers to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tipring_flow::{Fault, Flow};
use tipring_store::{FlowDraft, Store, holds_site};

use super::flow_file::FlowFile;
use super::revision::NewVersion;
use super::site_checks::{self, FlowFault, is_error};
use crate::is_plain_name;
use crate::prelude::*;

#[derive(Args)]
pub(crate) struct SaveFlow {
    #[command(flatten)]
    file: FlowFile,
    /// Refuse unless this is still the latest version. 0 is for a new flow
    #[arg(long, value_name = "VERSION")]
    base: Option<u32>,
    /// Take knowledge files that are not beside the file from this saved flow
    #[arg(long, value_name = "FLOW")]
    files_from: Option<String>,
}

/// One line of what `flow check` and `flow save` print.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum FileReport {
    Unread { unread: String },
    Fault(FlowFault),
    CanRun { name: String, nodes: usize },
    Saved(NewVersion),
}

/// A flow, and after it those that must be saved with it.
struct FlowBatch(Vec<(FlowFile, FlowDraft)>);

impl FlowBatch {
    /// Adds each flow that is referred to and that the site lacks, from the file of that name beside this one.
    /// Two flows that refer to each other could not be saved otherwise.
    fn gather(data: &SiteData, store: &Store, file: &FlowFile, draft: FlowDraft) -> Result<Self> {
        let mut seen = HashSet::from([draft.flow.name.clone()]);
        let (mut all, mut next) = (vec![(file.clone(), draft)], 0);
        while let Some(flow) = all.get(next).map(|(_, draft)| draft.flow.clone()) {
            for name in flow
                .referenced_flows()
                .filter(|name| seen.insert(name.to_string()))
            {
                let named = PathBuf::from(format!("{name}.yaml"));
                let beside = FlowFile::new(file.file.with_file_name(&named));
                if is_plain_name(&named)
                    && beside.file != file.file
                    && data.path(&beside.file).is_ok_and(|path| path.is_file())
                    && store.latest_flow(name).is_err()
                    && store
                        .former_flow(name)?
                        .is_none_or(|now| now.latest.is_none())
                {
                    let draft = beside.draft(data)?;
                    all.extend((draft.flow.name == name).then_some((beside, draft)));
                }
            }
            next += 1;
        }
        Ok(FlowBatch(all))
    }

    fn unread(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|(_, draft)| &draft.unread)
    }

    fn report(&self, faults: &[(&FlowFile, Fault)], out: &mut Output<FileReport>) -> Result<()> {
        for unread in self.unread().cloned() {
            let text = format!("warning: {unread}");
            out.item(&FileReport::Unread { unread }, |_| text)?;
        }
        faults
            .iter()
            .try_for_each(|(file, fault)| report_fault(file, fault, out))
    }

    fn faults(
        &self,
        store: &Store,
        find: fn(&Flow, &Store, &[&str]) -> Result<Vec<Fault>>,
    ) -> Result<Vec<(&FlowFile, Fault)>> {
        let names = Vec::from_iter(self.0.iter().map(|(_, draft)| &*draft.flow.name));
        let mut all = Vec::new();
        for (file, draft) in &self.0 {
            let faults = find(&draft.flow, store, &names)?;
            all.extend(faults.into_iter().map(|fault| (file, fault)));
        }
        Ok(all)
    }
}

fn refuse_errors(faults: &[(&FlowFile, Fault)]) -> Result<()> {
    let errors = faults.iter().filter(|(_, fault)| is_error(fault));
    let lines = Vec::from_iter(errors.map(|(file, fault)| file.fault_line(fault)));
    ensure!(lines.is_empty(), lines.join("\n"));
    Ok(())
}

fn report_fault(file: &FlowFile, fault: &Fault, out: &mut Output<FileReport>) -> Result<()> {
    out.fail_if(is_error(fault));
    Ok(out.item(&FileReport::Fault(fault.into()), |_| file.fault_line(fault))?)
}

pub(super) fn check(file: &FlowFile, data: &SiteData, out: &mut Output<FileReport>) -> Result<()> {
    let source = file.text(data)?;
    let draft = match file.parse(&source) {
        Ok(flow) => file.with_knowledge(data, flow, source, None)?,
        Err(faults) => return (faults.0.iter()).try_for_each(|it| report_fault(file, it, out)),
    };
    let (store, flow) = (site_checks::store_or_empty(data)?, draft.flow.clone());
    let batch = FlowBatch::gather(data, &store, file, draft)?;
    let mut faults = batch.faults(&store, site_checks::all_faults)?;
    // With no site yet, warnings about its tables and connections would mean nothing.
    if !data.folder().is_ok_and(|folder| holds_site(&folder)) {
        let of_site = batch.faults(&store, site_checks::step_faults)?;
        let of_site = HashSet::<_>::from_iter(of_site.iter().map(|(_, fault)| &fault.message));
        faults.retain(|(_, fault)| is_error(fault) || !of_site.contains(&fault.message));
    }
    batch.report(&faults, out)?;
    if faults.iter().any(|(_, fault)| is_error(fault)) {
        return Ok(());
    }
    let (file, name, nodes) = (file.file.display(), flow.name.clone(), flow.nodes().count());
    let text = format!("{file}: flow `{name}` can run, with {nodes} nodes");
    Ok(out.item(&FileReport::CanRun { name, nodes }, |_| text)?)
}

impl SaveFlow {
    pub(super) async fn execute(self, data: &SiteData, out: &mut Output<FileReport>) -> Result<()> {
        let (file, store) = (&self.file, site_checks::store_or_empty(data)?);
        let draft = file.draft_with(data, self.files_from.as_deref())?;
        let name = draft.flow.name.clone();
        // A knowledge file that has been moved would otherwise go stale unnoticed.
        for path in draft.files.keys() {
            if !data.path_beside(&file.file, Path::new(path)).exists() {
                out.line(format_args!(
                    "{path} is not beside the flow, so it stays as it was last saved"
                ))?;
            }
        }
        let batch = FlowBatch::gather(data, &store, file, draft)?;
        let faults = batch.faults(&store, site_checks::all_faults)?;
        refuse_errors(&faults)?;
        batch.report(&faults, out)?;
        let is_new = store.latest_flow(&name).is_err();
        let renamed = store.former_flow(&name)?.and_then(|now| now.latest);
        let save = |store: &Store| -> Result<Vec<_>> {
            let all = batch.0.iter().enumerate().rev();
            all.map(|(at, (_, draft))| {
                let base = if at == 0 { self.base } else { Some(0) };
                NewVersion::save(store, draft, base)
            })
            .collect()
        };
        let saved = data.change(|store| match batch.0.len() {
            1 => save(store),
            _ => store.atomically(save),
        });
        let saved = saved.await?;
        if let Some(now) = renamed.filter(|_| is_new) {
            out.line(format_args!(
                "the flow that was called `{name}` is now `{}`, so this is a new one, and answers no calls yet",
                now.name
            ))?;
        }
        saved.into_iter().try_for_each(|new| {
            let text = new.to_string();
            Ok(out.item(&FileReport::Saved(new), |_| text)?)
        })
    }
}

/// For `run --flow`: the flow, and those that must be saved with it.
pub fn read_for_daemon(data: &SiteData, file: &Path) -> Result<Vec<FlowDraft>> {
    let file = FlowFile::new(file);
    let (draft, store) = (file.draft(data)?, site_checks::store_or_empty(data)?);
    // The daemon recovers a damaged store, which must not keep the phone from being answered.
    if store.flows().is_err() {
        let errors = tipring_flow::check_steps(&draft.flow).into_iter();
        refuse_errors(&Vec::from_iter(errors.map(|fault| (&file, fault))))?;
        return Ok(vec![draft]);
    }
    let saved = store.latest_flow(&draft.flow.name);
    let saved = saved.and_then(|saved| store.flow_source(&saved));
    let is_live_already = saved.is_ok_and(|source| source == draft.source);
    let batch = FlowBatch::gather(data, &store, &file, draft)?;
    let faults = batch.faults(&store, site_checks::step_faults)?;
    // After an upgrade that checks more, the service must still start with its old arguments.
    match refuse_errors(&faults) {
        Err(_) if is_live_already => {}
        checked => checked?,
    }
    for (file, fault) in &faults {
        tracing::warn!("{}", file.fault_line(fault));
    }
    for note in batch.unread() {
        tracing::warn!("{note}");
    }
    Ok(batch.0.into_iter().map(|(_, draft)| draft).collect())
}
