//! Readies the engines for the flows that answer.

use std::sync::Arc;

use super::{Orders, library};
use crate::engines::Engine;
use crate::flow::{Flow, Needs};
use crate::runner::Office;

const FLOWS: &str = "flows";
const LLM: &str = "language model";
/// The keys of the alarms that another try may clear.
pub(super) const ALARMS: [&str; 2] = [FLOWS, LLM];

/// Flows, each with what it needs.
pub(super) struct Wants(Vec<(Arc<Flow>, Needs)>);

impl Wants {
    pub fn of(office: &Office, flows: Vec<Arc<Flow>>) -> Wants {
        let with_needs = |flow: Arc<Flow>| (flow.clone(), flow.needs(&office.settings.site));
        Wants(flows.into_iter().map(with_needs).collect())
    }

    /// Loads the engines. Only the language model can be done without.
    pub async fn warm(&self, office: &Office) -> anyhow::Result<()> {
        for (_, needs) in &self.0 {
            office.warm_voices(needs).await?;
            office.warm_understanding(needs).await?;
        }
        let loaded = match self.0.iter().any(|(_, needs)| needs.llm) {
            true => office.engines.warm(Engine::Llm).await,
            false => Ok(()),
        };
        let said = |error| format!("generated lines use their fixed text: {error}");
        office.alarm_unless(LLM, loaded.map_err(said));
        Ok(())
    }

    pub async fn work_ahead(self, office: Office) {
        for (flow, needs) in self.0 {
            let work = async {
                office.work_ahead(&needs).await?;
                office.render_knowledge(&flow.name).await
            };
            if let Err(error) = work.await {
                tracing::warn!("cannot prepare flow `{}`: {error}", flow.name);
            }
        }
    }
}

/// Readies every routed flow. With a model at fault, calls go on with what is left.
pub(super) async fn routed(orders: &Orders) -> anyhow::Result<()> {
    let (office, library) = (orders.office.borrow().clone(), orders.library.clone());
    let wanted = office.clone();
    let wants = office.store.run(move |store| {
        let routes = store
            .lines()?
            .into_iter()
            .chain(super::sip::numbered_routes(store));
        let mut flows = Vec::new();
        for line in routes {
            if store.routed_flow(&line)?.is_some() {
                flows.push(library.routed(store, &line)?.0);
            }
        }
        anyhow::Ok(Wants::of(&wanted, library::with_related(store, flows)))
    });
    let ready = async {
        let wants = wants.await?;
        let warmed = wants.warm(&office).await;
        tokio::spawn(wants.work_ahead(office.clone()));
        warmed
    };
    let ready = ready.await;
    office.alarm_unless(FLOWS, ready.as_ref().map(drop));
    ready
}
