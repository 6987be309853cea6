//! Readies a flow file for calls that change nothing.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::{Data, flows};
use tipring_documents::Draft;
use tipring_engines::Engine;
use tipring_flow::{Flow, Needs};
use tipring_runner::Office;

/// Gives the flow, and an office on a throwaway copy of the site in which it is saved.
/// A flow that it names is taken from the file of that name beside it, or else from the site.
pub(super) async fn prepare(
    data: &Data,
    file: &Path,
    hearing: bool,
) -> anyhow::Result<(Office, Arc<Flow>)> {
    prepare_draft(data, file, flows::read(data, file)?, hearing).await
}

/// As [`prepare`], for a file that has been read.
pub(super) async fn prepare_draft(
    data: &Data,
    file: &Path,
    draft: Draft,
    hearing: bool,
) -> anyhow::Result<(Office, Arc<Flow>)> {
    let office = data.office()?.for_rehearsal(false)?;
    office.store.save_flow(&draft, None)?;
    let flow = draft.flow;
    let (mut waiting, mut seen) = (vec![flow.clone()], HashSet::from([flow.name.clone()]));
    while let Some(next) = waiting.pop() {
        for name in next
            .related()
            .filter(|name| seen.insert((*name).to_owned()))
        {
            let beside = file.with_file_name(format!("{name}.yaml"));
            if data.path(&beside).is_ok_and(|placed| placed.is_file()) {
                let read = flows::read(data, &beside)?;
                office
                    .store
                    .save_flow(&Draft::named(name, read.source, &read.files)?, None)?;
            }
            if let Ok(saved) = office.store.latest_flow(name) {
                waiting.push(office.store.flow(&saved)?);
            }
        }
        let needs = next.needs(&office.settings.site);
        if needs.llm {
            office.engines.warm(Engine::Llm).await?;
        }
        let needs = Needs {
            hearing: hearing && needs.hearing,
            ..needs
        };
        office.warm_understanding(&needs).await?;
        for voice in &needs.voices {
            let office = office.in_language(voice.language);
            office.ready_knowledge(&next.name).await?;
        }
    }
    Ok((office, flow))
}
