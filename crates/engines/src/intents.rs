//! Intent matching: embeds the caller's words and a menu's intents, caches the menu's vectors, and has `language`
//! choose.

use super::embedding_cache::Vector;
use super::{EngineError, Engines, JobOptions};
use tipring_language::intent::{IntentQuery, OTHER_PURPOSES};
use tipring_language::{Intent, IntentMatch};

/// A job this small soon gives the cores back.
const TEXTS_PER_JOB: usize = 8;

impl Engines {
    /// Which of the intents a caller's words express.
    pub async fn judge(
        &self,
        options: JobOptions,
        text: &str,
        intents: &[Intent],
    ) -> Result<IntentMatch, EngineError> {
        let Some(request) =
            IntentQuery::in_language(self.voice.language, text).filter(|_| !intents.is_empty())
        else {
            return Ok(IntentMatch::None);
        };
        let (menu, others) = self.menu(options, intents).await?;
        let own = self.embed(options, request.texts.clone()).await?;
        Ok(request.review(request.classify(&own, &menu, &others), intents))
    }

    /// Embeds a menu when the cores are free, so that no caller waits for it.
    pub async fn prepare(&self, intents: &[Intent]) -> Result<(), EngineError> {
        self.menu(JobOptions::BACKGROUND, intents).await.map(drop)
    }

    /// The vectors of each intent, and of the other purposes.
    async fn menu(
        &self,
        options: JobOptions,
        intents: &[Intent],
    ) -> Result<(Vec<Vec<Vector>>, Vec<Vector>), EngineError> {
        let mut menu = Vec::with_capacity(intents.len());
        for intent in intents {
            menu.push(self.vectors(options, &intent.texts()).await?);
        }
        Ok((
            menu,
            self.vectors(options, &OTHER_PURPOSES.map(String::from))
                .await?,
        ))
    }

    /// Embeds texts through the cache. They stay in memory, so they must not be a caller's.
    pub async fn vectors(
        &self,
        options: JobOptions,
        texts: &[String],
    ) -> Result<Vec<Vector>, EngineError> {
        let cache = || self.embeddings.lock(self.voice.language);
        let mut vectors = Vec::with_capacity(texts.len());
        for texts in texts.chunks(TEXTS_PER_JOB) {
            let kept: Option<Vec<Vector>> = texts.iter().map(|text| cache().get(text)).collect();
            if let Some(kept) = kept {
                vectors.extend(kept);
                continue;
            }
            for (text, vector) in texts.iter().zip(self.embed(options, texts.to_vec()).await?) {
                let vector = Vector::from(vector);
                cache().put(text, vector.clone());
                vectors.push(vector);
            }
        }
        Ok(vectors)
    }
}
