//! Readies the engines for the flows that answer.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::{DaemonContext, flow_cache};
use tipring_engines::Engine;
use tipring_flow::{Flow, FlowRequirements};
use tipring_runner::Services;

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
        if self.needs_llm() {
            let loaded = services.engines.warm(Engine::Llm).await;
            let said = |error| format!("generated lines use their fixed text: {error}");
            services.alarm_on_error(LLM_ALARM, loaded.map_err(said));
        }
        Ok(())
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

/// What the engines were last readied for. A change to anything else, such as the directory, leaves them alone.
#[derive(Default)]
pub(super) struct WarmState {
    /// Held here, so that a call which hands over to one finds it read.
    flows: Vec<Arc<Flow>>,
    /// All else that goes into speech and vectors.
    other_inputs: Value,
    needs_sound_index: bool,
    is_healthy: bool,
    /// Dropping it stops the work, so no two rounds do the same.
    prerendering: JoinSet<bool>,
}

impl WarmState {
    fn is_current(&mut self, flows: &[Arc<Flow>], words: &Value) -> bool {
        self.is_healthy &= !matches!(self.prerendering.try_join_next(), Some(Ok(false) | Err(_)));
        let same = (self.flows.iter().map(Arc::as_ptr)).eq(flows.iter().map(Arc::as_ptr));
        self.is_healthy && same && self.other_inputs == *words
    }
}

/// Whether a model is at fault, and another try may find it mended.
pub(super) fn has_model_alarm(services: &Services) -> bool {
    let alarms = services.alarms.borrow();
    alarms
        .iter()
        .any(|alarm| [FLOWS_ALARM, LLM_ALARM].contains(&alarm.key.as_str()))
}

/// Readies every routed flow. With a model at fault, calls go on with what is left.
pub(super) async fn warm_routed_flows(orders: &DaemonContext) -> anyhow::Result<()> {
    let mut readied = orders.warm_state.lock().await;
    let (services, library) = (orders.services.borrow().clone(), orders.flow_cache.clone());
    let (site, by_sound) = (services.settings.site.clone(), readied.needs_sound_index);
    let read = services.store.run(move |store| {
        let routes = store
            .lines()?
            .into_iter()
            .chain(super::sip::numbered_routes(store));
        let mut flows = Vec::new();
        for line in routes {
            if store.routed_flow(&line)?.is_some() {
                flows.push(library.flow_for(store, &line)?.0);
            }
        }
        site.directory.prepare(by_sound);
        tipring_site::NumberingPlan::of(site.country);
        let other_inputs = json!([site, site.greetings, store.knowledge_revision()?]);
        anyhow::Ok((flow_cache::with_related(store, flows), other_inputs))
    });
    let ready = async {
        let (flows, other_inputs) = read.await?;
        if readied.is_current(&flows, &other_inputs) {
            return Ok(());
        }
        let (wanted, held) = (services.clone(), flows.clone());
        let wants = services
            .store
            .run(move |_| FlowNeeds::of(&wanted, held))
            .await;
        if !wants.needs_llm() {
            services.clear_alarm(LLM_ALARM);
        }
        let warmed = wants.warm(&services).await;
        *readied = WarmState {
            flows,
            other_inputs,
            needs_sound_index: wants.0.iter().any(|(_, needs)| needs.directory),
            is_healthy: true,
            prerendering: JoinSet::new(),
        };
        readied
            .prerendering
            .spawn(wants.prerender(services.clone()));
        warmed
    };
    let ready = ready.await;
    services.alarm_on_error(FLOWS_ALARM, ready.as_ref().map(drop));
    readied.is_healthy &= !has_model_alarm(&services);
    ready
}
