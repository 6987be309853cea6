//! `flow check`, `flow save` and `run --flow`: a flow file on its way to answering calls.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::Args;
use serde_json::json;

use super::files::FlowFile;
use super::report;
use super::site_checks::{self, is_error};
use crate::site_data::is_plain_name;
use crate::{CommandIo, SiteData};
use tipring_flow::{Fault, Flow};
use tipring_store::FlowDraft;
use tipring_store::{Store, holds_site};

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

/// A flow, and after it those that must be saved with it.
struct FlowBatch(Vec<(FlowFile, FlowDraft)>);

impl FlowBatch {
    /// A flow that it names, and that the site has under no name, is taken from the file of that name beside it.
    /// Two that name each other could not be saved otherwise.
    fn gather(
        data: &SiteData,
        store: &Store,
        file: &FlowFile,
        draft: FlowDraft,
    ) -> anyhow::Result<FlowBatch> {
        let mut seen = HashSet::from([draft.flow.name.clone()]);
        let (mut all, mut next) = (vec![(file.clone(), draft)], 0);
        while let Some(flow) = all.get(next).map(|(_, draft)| draft.flow.clone()) {
            for name in flow
                .referenced_flows()
                .filter(|name| seen.insert(name.to_string()))
            {
                let named = PathBuf::from(format!("{name}.yaml"));
                let beside = FlowFile {
                    file: file.file.with_file_name(&named),
                    name: None,
                };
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

    fn report_unread(&self, console: &mut CommandIo) -> std::io::Result<()> {
        let mut notes = self.0.iter().flat_map(|(_, draft)| &draft.unread);
        notes.try_for_each(|note| {
            console.item(&json!({ "unread": note }), |_| format!("warning: {note}"))
        })
    }

    fn faults(
        &self,
        store: &Store,
        find: fn(&Flow, &Store, &[&str]) -> anyhow::Result<Vec<Fault>>,
    ) -> anyhow::Result<Vec<(&FlowFile, Fault)>> {
        let names = Vec::from_iter(self.0.iter().map(|(_, draft)| &*draft.flow.name));
        let mut all = Vec::new();
        for (file, draft) in &self.0 {
            let faults = find(&draft.flow, store, &names)?;
            all.extend(faults.into_iter().map(|fault| (file, fault)));
        }
        Ok(all)
    }
}

fn refuse_errors(faults: &[(&FlowFile, Fault)]) -> anyhow::Result<()> {
    let errors = faults.iter().filter(|(_, fault)| is_error(fault));
    let lines = Vec::from_iter(errors.map(|(file, fault)| file.line(fault)));
    ensure!(lines.is_empty(), lines.join("\n"));
    Ok(())
}

fn report_faults(faults: &[(&FlowFile, Fault)], console: &mut CommandIo) -> std::io::Result<()> {
    (faults.iter()).try_for_each(|(file, fault)| file.report(std::slice::from_ref(fault), console))
}

/// False if it has an error.
pub(super) fn check(
    file: &FlowFile,
    data: &SiteData,
    console: &mut CommandIo,
) -> anyhow::Result<bool> {
    let source = file.text(data)?;
    let draft = match file.parse(&source) {
        Ok(flow) => file.with_knowledge(data, flow, source, None)?,
        Err(faults) => return Ok(file.report(&faults.0, console).map(|()| false)?),
    };
    let (store, flow) = (site_checks::store_or_empty(data)?, draft.flow.clone());
    let batch = FlowBatch::gather(data, &store, file, draft)?;
    let mut faults = batch.faults(&store, site_checks::all_faults)?;
    // Away from any site, there is no telling which tables and connections it will have.
    if !data.folder().is_ok_and(|folder| holds_site(&folder)) {
        let of_site = batch.faults(&store, site_checks::step_faults)?;
        let of_site = HashSet::<_>::from_iter(of_site.iter().map(|(_, fault)| &fault.message));
        faults.retain(|(_, fault)| is_error(fault) || !of_site.contains(&fault.message));
    }
    batch.report_unread(console)?;
    report_faults(&faults, console)?;
    if faults.iter().any(|(_, fault)| is_error(fault)) {
        return Ok(false);
    }
    let (file, name, nodes) = (file.file.display(), &flow.name, flow.nodes().count());
    console.item(&json!({ "name": name, "nodes": nodes }), |_| {
        format!("{file}: flow `{name}` can run, with {nodes} nodes")
    })?;
    Ok(true)
}

impl SaveFlow {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let (file, store) = (&self.file, site_checks::store_or_empty(data)?);
        let draft = file.draft_with(data, self.files_from.as_deref())?;
        let name = draft.flow.name.clone();
        file.report_absent(data, &draft, console)?;
        let batch = FlowBatch::gather(data, &store, file, draft)?;
        let faults = batch.faults(&store, site_checks::all_faults)?;
        refuse_errors(&faults)?;
        batch.report_unread(console)?;
        report_faults(&faults, console)?;
        let is_new = store.latest_flow(&name).is_err();
        let renamed = store.former_flow(&name)?.and_then(|now| now.latest);
        let save = |store: &Store| -> anyhow::Result<Vec<_>> {
            let all = batch.0.iter().enumerate().rev();
            all.map(|(at, (_, draft))| {
                let base = if at == 0 { self.base } else { Some(0) };
                Ok((&draft.flow.name, store.save_flow(draft, base)?))
            })
            .collect()
        };
        let saved = data.change(|store| match batch.0.len() {
            1 => save(store),
            _ => store.atomically(save),
        });
        let saved = saved.await?;
        if let Some(now) = renamed.filter(|_| is_new) {
            console.line(format_args!(
                "the flow that was called `{name}` is now `{}`, so this is a new one, and answers no calls yet",
                now.name
            ))?;
        }
        Ok((saved.into_iter()).try_for_each(|(name, version)| report(name, version, console))?)
    }
}

/// For `run --flow`: the flow, and those that must be saved with it.
pub fn read_for_daemon(data: &SiteData, file: &Path) -> anyhow::Result<Vec<FlowDraft>> {
    let file = FlowFile {
        file: file.to_owned(),
        name: None,
    };
    let (draft, store) = (file.draft(data)?, site_checks::store_or_empty(data)?);
    // A damaged store is the daemon's to recover, and must not keep the phone from being answered.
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
    // A service is started with the same arguments after an upgrade that checks more.
    match refuse_errors(&faults) {
        Err(_) if is_live_already => {}
        checked => checked?,
    }
    for (file, fault) in &faults {
        tracing::warn!("{}", file.line(fault));
    }
    for note in batch.0.iter().flat_map(|(_, draft)| &draft.unread) {
        tracing::warn!("{note}");
    }
    Ok(batch.0.into_iter().map(|(_, draft)| draft).collect())
}
