//! Readies a flow file for calls that change nothing.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::{SiteData, flows};
use tipring_engines::Engine;
use tipring_flow::{Flow, FlowRequirements};
use tipring_runner::Services;
use tipring_store::FlowDraft;

/// Gives the flow, and an office on a throwaway copy of the site in which it is saved.
/// A flow that it names is taken from the file of that name beside it, or else from the site.
pub(super) async fn prepare(
    data: &SiteData,
    file: &Path,
    hearing: bool,
) -> anyhow::Result<(Services, Arc<Flow>)> {
    prepare_draft(data, file, flows::read(data, file)?, hearing).await
}

/// As [`prepare`], for a file that has been read.
pub(super) async fn prepare_draft(
    data: &SiteData,
    file: &Path,
    draft: FlowDraft,
    hearing: bool,
) -> anyhow::Result<(Services, Arc<Flow>)> {
    let services = data.services()?.for_rehearsal(false)?;
    services.store.save_flow(&draft, None)?;
    let flow = draft.flow;
    let (mut waiting, mut seen) = (vec![flow.clone()], HashSet::from([flow.name.clone()]));
    while let Some(next) = waiting.pop() {
        for name in next
            .referenced_flows()
            .filter(|name| seen.insert((*name).to_owned()))
        {
            let beside = file.with_file_name(format!("{name}.yaml"));
            if data.path(&beside).is_ok_and(|placed| placed.is_file()) {
                let read = flows::read(data, &beside)?;
                services
                    .store
                    .save_flow(&FlowDraft::named(name, read.source, &read.files)?, None)?;
            }
            if let Ok(saved) = services.store.latest_flow(name) {
                waiting.push(services.store.flow(&saved)?);
            }
        }
        let needs = next.requirements(&services.settings.site);
        if needs.llm {
            services.engines.warm(Engine::Llm).await?;
        }
        let needs = FlowRequirements {
            speech_recognition: hearing && needs.speech_recognition,
            ..needs
        };
        services.warm_recognition(&needs).await?;
        for voice in &needs.voices {
            let services = services.in_language(voice.language);
            services.prepare_knowledge(&next.name).await?;
        }
    }
    Ok((services, flow))
}
