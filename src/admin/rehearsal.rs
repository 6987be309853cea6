//! Readies a flow file for calls that change nothing.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::{Data, flows};
use crate::engines::Engine;
use crate::flow::{Flow, Needs};
use crate::runner::{Office, saved_flow};

/// Gives the flow, and an office on a throwaway copy of the site in which it is saved.
/// A flow that it names is taken from the file of that name beside it, or else from the site.
pub(super) async fn prepare(
    data: &Data,
    file: &Path,
    hearing: bool,
) -> anyhow::Result<(Office, Arc<Flow>)> {
    let (flow, source) = flows::read(file)?;
    let (office, flow) = (data.office()?.for_rehearsal(false)?, Arc::new(flow));
    let (mut waiting, mut seen) = (
        vec![(flow.clone(), Some(source))],
        HashSet::from([flow.name.clone()]),
    );
    while let Some((next, source)) = waiting.pop() {
        if let Some(source) = source {
            office.store.save_knowledge(&next.name, &next.passages)?;
            office.store.save_flow(&next.name, &source)?;
        }
        for name in next
            .related()
            .filter(|name| seen.insert((*name).to_owned()))
        {
            let beside = file.with_file_name(format!("{name}.yaml"));
            if beside.is_file() {
                let (mut related, source) = flows::read(&beside)?;
                related.name = name.to_owned();
                waiting.push((Arc::new(related), Some(source)));
            } else if let Ok(versions) = office.store.versions(name) {
                waiting.push((saved_flow(&office.store, &versions[0])?, None));
            }
        }
        let needs = next.needs(&office.settings.site);
        if needs.llm {
            office.engines.warm(Engine::Llm).await?;
        }
        office
            .warm_understanding(&Needs {
                hearing: hearing && needs.hearing,
                ..needs
            })
            .await?;
    }
    office.embed_knowledge().await?;
    Ok((office, flow))
}
