//! What every call at a site shares.

use std::sync::Arc;
use std::time::Duration;

use jiff::ZonedDateTime;

use super::{Alarms, EngineSlots, Settings, Wakeups};
use tipring_connect::Connect;
use tipring_engines::{Engine, EngineError, Engines, JobOptions, Priority};
use tipring_flow::FlowRequirements;
use tipring_language::{Voice, speakable};
use tipring_models::ModelCache;
use tipring_store::Store;

/// The site's data, settings and engines. A clone is cheap.
#[derive(Clone)]
pub struct Services {
    pub store: Store,
    pub settings: Arc<Settings>,
    pub engines: Engines,
    pub connect: Connect,
    pub engine_slots: EngineSlots,
    pub live_state: super::LiveState,
    pub alarms: Alarms,
    pub wakeups: Arc<Wakeups>,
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
            alarms: Alarms::default(),
        })
    }

    /// The same engines on a throwaway copy of the data. Unless `live`, it reaches only this machine.
    pub fn for_rehearsal(&self, live: bool) -> anyhow::Result<Services> {
        let store = self.store.throwaway_copy()?;
        let connect = Connect::new(store.clone());
        Ok(Services {
            store,
            wakeups: Arc::default(),
            alarms: Alarms::default(),
            connect: if live {
                connect
            } else {
                connect.loopback_only()
            },
            ..self.clone()
        })
    }

    /// The time at the site, as far as it is known.
    pub fn now(&self) -> ZonedDateTime {
        self.store.time(&self.settings.site)
    }

    /// The time at the site, unless it is only a guess.
    pub fn trusted_now(&self) -> Option<ZonedDateTime> {
        self.store.trusted_time(&self.settings.site)
    }

    /// An office that does not know the time is never closed.
    pub fn is_open(&self) -> bool {
        self.trusted_now()
            .is_none_or(|now| self.settings.site.is_open(&now))
    }

    /// A whole line as a caller would hear it.
    pub async fn synthesise(&self, text: &str) -> Result<Vec<i16>, EngineError> {
        self.synthesise_in(text, &Voice::default()).await
    }

    /// As [`Services::speech`], in any voice and language.
    pub async fn synthesise_in(&self, text: &str, voice: &Voice) -> Result<Vec<i16>, EngineError> {
        self.render(text, voice, Priority::Live).await
    }

    /// As [`Services::synthesise_in`], giving way to any call.
    pub async fn preview(&self, text: &str, voice: &Voice) -> Result<Vec<i16>, EngineError> {
        self.render(text, voice, Priority::Background).await
    }

    async fn render(
        &self,
        text: &str,
        voice: &Voice,
        priority: Priority,
    ) -> Result<Vec<i16>, EngineError> {
        let engines = self.engines.with_voice(voice.clone());
        engines.warm(Engine::Voice).await?;
        let options = JobOptions {
            turn: 0,
            priority,
            timeout: Duration::from_secs(60),
        };
        let mut samples = Vec::new();
        for piece in speakable::pieces_in(voice.language, text, &self.settings.site.lexicon) {
            samples.extend_from_slice(&engines.speak(options, &piece).await?);
        }
        Ok(samples)
    }

    /// Loads the voices that a flow speaks with.
    pub async fn warm_voices(&self, needs: &FlowRequirements) -> Result<(), EngineError> {
        let models = &self.settings.models;
        for voice in &needs.voices {
            let language = voice.language;
            let is_chosen = voice.name.is_some()
                || models.voices.contains_key(&language)
                || models.voice.is_some();
            if !language.is_english() && !is_chosen {
                tracing::warn!(
                    "`{language}` has no voice, so the English one speaks it, and is hard to understand; name a Piper voice for it in the setting `models.voices`"
                );
            }
            self.engines
                .with_voice(voice.clone())
                .warm(Engine::Voice)
                .await?;
        }
        Ok(())
    }

    /// Loads the engines that a flow needs for listening and deciding.
    pub async fn warm_recognition(&self, needs: &FlowRequirements) -> Result<(), EngineError> {
        if needs.directory {
            let directory = self.settings.site.directory.clone();
            self.store.run(move |_| directory.prepare(true)).await;
        }
        for voice in &needs.voices {
            let engines = self.engines.in_language(voice.language);
            if needs.speech_recognition {
                engines.warm(Engine::Hearing).await?;
            }
            if !needs.menus.is_empty() || needs.knowledge {
                engines.warm(Engine::Embedder).await?;
            }
        }
        Ok(())
    }

    /// Embeds a flow's intents and any new knowledge, and renders its fixed speech, giving way to any call.
    pub async fn prerender(&self, needs: &FlowRequirements) -> anyhow::Result<()> {
        for menu in &needs.menus {
            for voice in &needs.voices {
                self.engines
                    .in_language(voice.language)
                    .prepare(menu)
                    .await?;
            }
        }
        for (voice, piece) in &needs.fixed_speech {
            self.engines
                .with_voice(voice.clone())
                .render_ahead(piece)
                .await?;
        }
        for voice in &needs.voices {
            self.in_language(voice.language).embed_knowledge().await?;
        }
        Ok(())
    }
}
