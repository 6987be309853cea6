//! Work on the engines outside any call's turn: synthesising a whole text, warming up, and prerendering.

use std::time::Duration;

use super::Services;
use tipring_engines::{Engine, EngineError, JobOptions, Priority};
use tipring_flow::FlowRequirements;
use tipring_language::{Voice, speakable};

/// The large recogniser would not load.
pub const HEARING_ALARM: &str = "hearing";

impl Services {
    /// A whole text as a caller would hear it.
    pub async fn synthesise(&self, text: &str) -> Result<Vec<i16>, EngineError> {
        self.synthesise_in(text, &Voice::default()).await
    }

    /// As [`Services::synthesise`], in any voice and language.
    pub async fn synthesise_in(&self, text: &str, voice: &Voice) -> Result<Vec<i16>, EngineError> {
        self.render(text, voice, Priority::Live).await
    }

    /// As [`Services::synthesise_in`], at background priority.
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
            let engines = self.engines.with_voice(voice.clone());
            engines.warm(Engine::Voice).await?;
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
        let languages = needs.voices.iter().map(|voice| voice.language);
        if needs.speech_recognition
            && let Err(error) = self.engines.warm_large_hearing(languages).await
        {
            let text = format_args!("calls are heard by the small recogniser: {error}");
            self.raise_alarm(HEARING_ALARM, text);
        }
        Ok(())
    }

    /// Embeds a flow's intents and any new knowledge, and renders its fixed speech, at background priority.
    pub async fn prerender(&self, needs: &FlowRequirements) -> anyhow::Result<()> {
        for menu in &needs.menus {
            for voice in &needs.voices {
                let engines = self.engines.in_language(voice.language);
                engines.prepare(menu).await?;
            }
        }
        for (voice, piece) in &needs.fixed_speech {
            let engines = self.engines.with_voice(voice.clone());
            engines.render_ahead(piece).await?;
        }
        for voice in &needs.voices {
            self.in_language(voice.language).embed_knowledge().await?;
        }
        Ok(())
    }
}
