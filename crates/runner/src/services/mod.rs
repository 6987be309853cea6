//! What all calls and commands at a site share: the store, settings, engines, alarms and live state.

mod alarms;
mod emergency;
mod engines;
mod extract;
mod inbox;
mod knowledge;
mod notices;
mod transcriber;

use std::sync::Arc;

use jiff::ZonedDateTime;
use tokio::sync::{Notify, watch};

use super::{EngineSlots, LiveState, Settings};
pub use alarms::{Alarm, EMERGENCY};
pub use engines::HEARING_ALARM;
use tipring_connect::Connect;
use tipring_engines::Engines;
use tipring_language::Language;
use tipring_models::ModelCache;
use tipring_store::Store;
pub use transcriber::Transcriber;

/// The site's data, settings and engines. A clone is cheap.
#[derive(Clone)]
pub struct Services {
    pub store: Store,
    pub settings: Arc<Settings>,
    pub engines: Engines,
    pub connect: Connect,
    pub engine_slots: EngineSlots,
    pub live_state: LiveState,
    /// The active alarms, oldest first.
    pub alarms: watch::Sender<Vec<Alarm>>,
    pub wakeups: Arc<Wakeups>,
}

/// How calls wake the daemon's background tasks.
#[derive(Default)]
pub struct Wakeups {
    /// A call has ended, and may have left a message.
    pub messages: Notify,
    /// A message may have parts to transcribe.
    pub transcripts: Notify,
    /// A notice may be due to be rung.
    pub rings: Notify,
    /// Staff have changed the site by phone.
    pub site: Notify,
}

impl Services {
    /// Starts no worker until one is needed.
    pub fn new(store: Store) -> anyhow::Result<Services> {
        let settings = Arc::new(Settings::load(&store)?);
        let engines = Engines::new(&ModelCache::locate()?, &settings.models);
        Ok(Services {
            connect: Connect::new(store.clone()),
            store,
            settings,
            engines,
            engine_slots: EngineSlots::default(),
            live_state: Default::default(),
            wakeups: Arc::default(),
            alarms: watch::Sender::default(),
        })
    }

    /// The same engines on a throwaway copy of the data. Unless `live`, it reaches only this machine.
    pub fn for_rehearsal(&self, live: bool) -> anyhow::Result<Services> {
        let store = self.store.throwaway_copy()?;
        let connect = Connect::new(store.clone());
        Ok(Services {
            store,
            live_state: LiveState::default(),
            wakeups: Arc::default(),
            alarms: watch::Sender::default(),
            connect: match live {
                true => connect,
                false => connect.loopback_only("script the reply, or use --live"),
            },
            ..self.clone()
        })
    }

    /// The same services, with the engines for another language.
    pub fn in_language(&self, language: Language) -> Services {
        Services {
            engines: self.engines.in_language(language),
            ..self.clone()
        }
    }

    /// The time at the site, as far as it is known.
    pub fn now(&self) -> ZonedDateTime {
        self.store.time(&self.settings.site)
    }

    /// The time at the site, unless it is only a guess.
    pub fn trusted_now(&self) -> Option<ZonedDateTime> {
        self.store.trusted_time(&self.settings.site)
    }

    /// A site whose clock is not trusted is never closed.
    pub fn is_open(&self) -> bool {
        self.trusted_now()
            .is_none_or(|now| self.settings.site.is_open(&now))
    }
}
