//! Warm-up: loads the engines that the routed flows need, and prerenders their speech and vectors.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::{DaemonContext, flow_cache};
use tipring_engines::Engine;
use tipring_flow::{Flow, FlowRequirements};
use tipring_runner::{HEARING_ALARM, Services};
use tipring_store::Store;

const FLOWS_ALARM: &str = "flows";
const LLM_ALARM: &str = "language model";

/// Flows, each with what it needs.
pub(super) struct FlowNeeds(Vec<(Arc<Flow>, FlowRequirements)>);

impl FlowNeeds {
    pub fn of(services: &Services, flows: Vec<Arc<Flow>>) -> FlowNeeds {
        let with_needs =
            |flow: Arc<Flow>| (flow.clone(), flow.requirements(&services.settings.site));
        FlowNeeds(flows.into_iter().map(with_needs).collect())
    }

    /// Loads the engines. Only the language model can be done without.
    pub async fn warm(&self, services: &Services) -> anyhow::Result<()> {
        for (_, needs) in &self.0 {
            services.warm_voices(needs).await?;
            services.warm_recognition(needs).await?;
        }
        if services.engines.hears_large() || !self.wants_large_hearing(services) {
            services.clear_alarm(HEARING_ALARM);
        }
        if self.needs_llm() {
            let loaded = services.engines.warm(Engine::Llm).await;
            let text = |error| format!("generated lines use their fixed text: {error}");
            services.alarm_on_error(LLM_ALARM, loaded.map_err(text));
        }
        Ok(())
    }

    fn wants_large_hearing(&self, services: &Services) -> bool {
        let listening = self.0.iter().filter(|(_, needs)| needs.speech_recognition);
        let mut voices = listening.flat_map(|(_, needs)| &needs.voices);
        voices.any(|it| (services.engines.large_hearing_shortfall(it.language)).is_none())
    }

    fn needs_llm(&self) -> bool {
        self.0.iter().any(|(_, needs)| needs.llm)
    }

    /// False if any of it could not be done.
    pub async fn prerender(self, services: Services) -> bool {
        let mut is_done = true;
        for (flow, needs) in self.0 {
            let work = async {
                services.prerender(&needs).await?;
                services.prerender_knowledge(&flow.name).await
            };
            if let Err(error) = work.await {
                tracing::warn!("cannot prepare flow `{}`: {error}", flow.name);
                is_done = false;
            }
        }
        is_done
    }
}

/// What the engines were last warmed for. A change to anything else, such as the directory, leaves them alone.
#[derive(Default)]
pub(super) struct WarmState {
    /// Held here, so that a call which hands over to one of them finds it parsed.
    flows: Vec<Arc<Flow>>,
    /// All else that goes into speech and vectors.
    other_inputs: Value,
    needs_sound_index: bool,
    is_healthy: bool,
    /// Dropping it stops the work, so no two rounds do the same.
    prerendering: JoinSet<bool>,
    /// The names of the flows of `--flow`, whose engines the first round need not warm again.
    pub warmed_at_start: Vec<String>,
}

impl WarmState {
    fn is_current(&mut self, flows: &[Arc<Flow>], other_inputs: &Value) -> bool {
        self.is_healthy &= !matches!(self.prerendering.try_join_next(), Some(Ok(false) | Err(_)));
        let same = (self.flows.iter().map(Arc::as_ptr)).eq(flows.iter().map(Arc::as_ptr));
        self.is_healthy && same && self.other_inputs == *other_inputs
    }
}

fn has_alarm(services: &Services, keys: &[&str]) -> bool {
    let alarms = services.alarms.borrow();
    alarms.iter().any(|alarm| keys.contains(&&*alarm.key))
}

/// Whether a model failed to load, and is worth another try now. Loading the large recogniser holds up all speech.
pub(super) fn should_retry(services: &Services) -> bool {
    has_alarm(services, &[FLOWS_ALARM, LLM_ALARM])
        || has_alarm(services, &[HEARING_ALARM]) && services.live_state.unfinished().is_empty()
}

/// A worker that has ended loads its models again by itself, but only a warm-up notices one that will not load.
pub(super) async fn warm_after_exit(context: &DaemonContext) {
    context.warm_state.lock().await.is_healthy = false;
    drop(warm_routed_flows(context).await);
}

/// Warms up for every routed flow. If a model fails to load, calls go on with the engines that are left.
pub(super) async fn warm_routed_flows(context: &DaemonContext) -> anyhow::Result<()> {
    let mut state = context.warm_state.lock().await;
    let (services, flow_cache) = (context.services(), context.flow_cache.clone());
    let (site, by_sound) = (services.settings.site.clone(), state.needs_sound_index);
    let read = services.store.run(move |store| {
        let routes = store.lines()?.into_iter();
        let mut flows = Vec::new();
        for line in routes.chain(super::sip::numbered_routes(store)) {
            if store.routed_flow(&line)?.is_some() {
                flows.push(flow_cache.flow_for(store, &line)?.0);
            }
        }
        site.directory.prepare(by_sound);
        tipring_site::NumberingPlan::of(site.country);
        let other_inputs = json!([site, site.greetings, store.knowledge_revision()?]);
        anyhow::Ok((flow_cache::with_related(store, flows), other_inputs))
    });
    let ready = async {
        let (flows, other_inputs) = read.await?;
        if state.is_current(&flows, &other_inputs) {
            return Ok(());
        }
        let (for_services, for_flows) = (services.clone(), flows.clone());
        let list_needs = move |_: &Store| FlowNeeds::of(&for_services, for_flows);
        let needs = services.store.run(list_needs).await;
        if !needs.needs_llm() {
            services.clear_alarm(LLM_ALARM);
        }
        let is_warm = |flow: &Arc<Flow>| state.warmed_at_start.contains(&flow.name);
        let warmed = match flows.iter().all(is_warm) {
            true => Ok(()),
            false => needs.warm(&services).await,
        };
        *state = WarmState {
            flows,
            other_inputs,
            needs_sound_index: needs.0.iter().any(|(_, needs)| needs.directory),
            is_healthy: true,
            ..WarmState::default()
        };
        state.prerendering.spawn(needs.prerender(services.clone()));
        warmed
    };
    let ready = ready.await;
    services.alarm_on_error(FLOWS_ALARM, ready.as_ref().map(drop));
    state.is_healthy &= !has_alarm(&services, &[FLOWS_ALARM, LLM_ALARM, HEARING_ALARM]);
    ready
}
