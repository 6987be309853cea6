//! Readies the engines for the flows that answer.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::{Orders, library};
use tipring_engines::Engine;
use tipring_flow::{Flow, Needs};
use tipring_runner::Office;

const FLOWS: &str = "flows";
const LLM: &str = "language model";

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
        if self.wants_llm() {
            let loaded = office.engines.warm(Engine::Llm).await;
            let said = |error| format!("generated lines use their fixed text: {error}");
            office.alarm_unless(LLM, loaded.map_err(said));
        }
        Ok(())
    }

    fn wants_llm(&self) -> bool {
        self.0.iter().any(|(_, needs)| needs.llm)
    }

    /// False if any of it could not be done.
    pub async fn work_ahead(self, office: Office) -> bool {
        let mut is_done = true;
        for (flow, needs) in self.0 {
            let work = async {
                office.work_ahead(&needs).await?;
                office.render_knowledge(&flow.name).await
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
pub(super) struct Readied {
    /// Held here, so that a call which hands over to one finds it read.
    flows: Vec<Arc<Flow>>,
    /// All else that goes into speech and vectors.
    words: Value,
    by_sound: bool,
    is_sound: bool,
    /// Dropping it stops the work, so no two rounds do the same.
    ahead: JoinSet<bool>,
}

impl Readied {
    fn serves(&mut self, flows: &[Arc<Flow>], words: &Value) -> bool {
        self.is_sound &= !matches!(self.ahead.try_join_next(), Some(Ok(false) | Err(_)));
        let same = (self.flows.iter().map(Arc::as_ptr)).eq(flows.iter().map(Arc::as_ptr));
        self.is_sound && same && self.words == *words
    }
}

/// Whether a model is at fault, and another try may find it mended.
pub(super) fn is_wanting(office: &Office) -> bool {
    let alarms = office.alarms.borrow();
    alarms
        .iter()
        .any(|alarm| [FLOWS, LLM].contains(&alarm.key.as_str()))
}

/// Readies every routed flow. With a model at fault, calls go on with what is left.
pub(super) async fn routed(orders: &Orders) -> anyhow::Result<()> {
    let mut readied = orders.readied.lock().await;
    let (office, library) = (orders.office.borrow().clone(), orders.library.clone());
    let (site, by_sound) = (office.settings.site.clone(), readied.by_sound);
    let read = office.store.run(move |store| {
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
        site.directory.prepare(by_sound);
        tipring_site::Numbering::of(site.country);
        let words = json!([site, site.greetings, store.knowledge_edition()?]);
        anyhow::Ok((library::with_related(store, flows), words))
    });
    let ready = async {
        let (flows, words) = read.await?;
        if readied.serves(&flows, &words) {
            return Ok(());
        }
        let (wanted, held) = (office.clone(), flows.clone());
        let wants = office.store.run(move |_| Wants::of(&wanted, held)).await;
        if !wants.wants_llm() {
            office.all_clear(LLM);
        }
        let warmed = wants.warm(&office).await;
        *readied = Readied {
            flows,
            words,
            by_sound: wants.0.iter().any(|(_, needs)| needs.directory),
            is_sound: true,
            ahead: JoinSet::new(),
        };
        readied.ahead.spawn(wants.work_ahead(office.clone()));
        warmed
    };
    let ready = ready.await;
    office.alarm_unless(FLOWS, ready.as_ref().map(drop));
    readied.is_sound &= !is_wanting(&office);
    ready
}
