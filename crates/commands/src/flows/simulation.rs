//! Sets up the simulated calls of `flow test`, `flow try` and `chat`, on a throwaway copy of the site.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::civil::DateTime;
use tipring_engines::Engine;
use tipring_flow::Flow;
use tipring_runner::{CallSetup, Services, SimulatedCall};
use tipring_signal::{CallerId, dtmf};
use tipring_store::FlowDraft;

use super::flow_file::FlowFile;
use crate::prelude::*;

/// Saves the flow in a copy of the site, and warms the engines that it needs.
/// A flow that it refers to is taken from the file of that name beside it, or else from the site.
pub(super) async fn prepare(
    data: &SiteData,
    file: &FlowFile,
    has_audio: bool,
) -> Result<(Services, Arc<Flow>)> {
    let draft = file.draft(data)?;
    let services = data.services()?.for_rehearsal(false)?;
    services.store.save_flow(&draft, None)?;
    let flow = draft.flow;
    let (mut waiting, mut seen) = (vec![flow.clone()], HashSet::from([flow.name.clone()]));
    while let Some(next) = waiting.pop() {
        for name in next
            .referenced_flows()
            .filter(|name| seen.insert((*name).to_owned()))
        {
            let beside = FlowFile::new(file.file.with_file_name(format!("{name}.yaml")));
            if data.path(&beside.file).is_ok_and(|path| path.is_file()) {
                let read = beside.draft(data)?;
                let draft = FlowDraft::named(name, read.source, &read.files)?;
                services.store.save_flow(&draft, None)?;
            }
            if let Ok(saved) = services.store.latest_flow(name) {
                waiting.push(services.store.flow(&saved)?);
            }
        }
        let mut needs = next.requirements(&services.settings.site);
        if needs.llm {
            services.engines.warm(Engine::Llm).await?;
        }
        needs.speech_recognition &= has_audio;
        services.warm_recognition(&needs).await?;
        for voice in &needs.voices {
            let services = services.in_language(voice.language);
            services.prepare_knowledge(&next.name).await?;
        }
    }
    Ok((services, flow))
}

/// `now` is a time at the site.
pub(super) fn call_setup(
    services: &Services,
    flow: Arc<Flow>,
    caller: CallerId,
    now: Option<DateTime>,
) -> Result<CallSetup> {
    let mut setup = CallSetup::rehearsed(services, flow, caller);
    if let Some(now) = now {
        setup.began = now.to_zoned_datetime(setup.began.time_zone().clone())?;
    }
    Ok(setup)
}

pub(super) fn is_keys(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|key| "0123456789*#ABCD,".contains(key))
}

/// One turn of the caller's. Digits are keys, and an empty line is silence.
pub(super) async fn play_typed_turn(call: &mut SimulatedCall, line: &str) {
    let text = line.trim();
    match call.takes_keys() && is_keys(text) && !text.contains(char::is_alphabetic) {
        true => call.play(&dtmf::dial(text)).await,
        false => call.say(text).await,
    }
}
