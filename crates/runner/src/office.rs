//! What every call at a site shares.

use std::sync::Arc;
use std::time::Duration;

use jiff::ZonedDateTime;

use super::{Alarms, Bells, Seats, Settings};
use tipring_connect::Connect;
use tipring_engines::{Engine, EngineError, Engines, Priority, Ticket};
use tipring_flow::Needs;
use tipring_language::{Voice, speakable};
use tipring_models::Cache;
use tipring_store::Store;

/// The site's data, settings and engines. A clone is cheap.
#[derive(Clone)]
pub struct Office {
    pub store: Store,
    pub settings: Arc<Settings>,
    pub engines: Engines,
    pub connect: Connect,
    pub seats: Seats,
    pub board: super::Board,
    pub alarms: Alarms,
    pub bells: Arc<Bells>,
}

impl Office {
    /// Starts no worker until one is needed.
    pub fn new(store: Store) -> anyhow::Result<Office> {
        let settings = Arc::new(Settings::load(&store)?);
        let engines = Engines::new(&Cache::locate()?, &settings.models);
        Ok(Office {
            connect: Connect::new(store.clone()),
            store,
            settings,
            engines,
            seats: Seats::default(),
            board: Default::default(),
            bells: Arc::default(),
            alarms: Alarms::default(),
        })
    }

    /// The same engines on a throwaway copy of the data. Unless `live`, it reaches only this machine.
    pub fn for_rehearsal(&self, live: bool) -> anyhow::Result<Office> {
        let store = self.store.throwaway_copy()?;
        let connect = Connect::new(store.clone());
        Ok(Office {
            store,
            bells: Arc::default(),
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
    pub async fn speech(&self, text: &str) -> Result<Vec<i16>, EngineError> {
        self.speech_in(text, &Voice::default()).await
    }

    /// As [`Office::speech`], in any voice and language.
    pub async fn speech_in(&self, text: &str, voice: &Voice) -> Result<Vec<i16>, EngineError> {
        self.render(text, voice, Priority::Live).await
    }

    /// As [`Office::speech_in`], giving way to any call.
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
        let ticket = Ticket {
            turn: 0,
            priority,
            limit: Duration::from_secs(60),
        };
        let mut samples = Vec::new();
        for piece in speakable::pieces_in(voice.language, text, &self.settings.site.lexicon) {
            samples.extend_from_slice(&engines.speak(ticket, &piece).await?);
        }
        Ok(samples)
    }

    /// Loads the voices that a flow speaks with.
    pub async fn warm_voices(&self, needs: &Needs) -> Result<(), EngineError> {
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
    pub async fn warm_understanding(&self, needs: &Needs) -> Result<(), EngineError> {
        if needs.directory {
            let directory = self.settings.site.directory.clone();
            self.store.run(move |_| directory.prepare(true)).await;
        }
        for voice in &needs.voices {
            let engines = self.engines.in_language(voice.language);
            if needs.hearing {
                engines.warm(Engine::Hearing).await?;
            }
            if !needs.menus.is_empty() || needs.knowledge {
                engines.warm(Engine::Embedder).await?;
            }
        }
        Ok(())
    }

    /// Embeds a flow's intents and any new knowledge, and renders its fixed speech, giving way to any call.
    pub async fn work_ahead(&self, needs: &Needs) -> anyhow::Result<()> {
        for menu in &needs.menus {
            for voice in &needs.voices {
                self.engines
                    .in_language(voice.language)
                    .prepare(menu)
                    .await?;
            }
        }
        for (voice, piece) in &needs.pieces {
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
