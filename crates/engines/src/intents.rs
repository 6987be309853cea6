//! Intents: the embedder's vectors, put to the contest in `language`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{EngineError, Engines, JobOptions};
use tipring_language::intent::{IntentQuery, OTHER_PURPOSES};
use tipring_language::{Intent, IntentMatch, Language};

/// Each generation holds this many texts: about 6 MB.
const GENERATION_TEXTS: usize = 4096;
/// A job this small soon gives the cores back.
const TEXTS_PER_JOB: usize = 8;

type Vector = Arc<[f32]>;

/// The vectors of menus' texts. Callers' words are never kept.
#[derive(Default)]
pub(super) struct EmbeddingCache {
    english: Mutex<Generations>,
    multilingual: Mutex<Generations>,
}

/// What is used moves to `recent`; when that is full, what was left in `older` goes.
#[derive(Default)]
struct Generations {
    recent: HashMap<String, Vector>,
    older: HashMap<String, Vector>,
}

impl EmbeddingCache {
    fn lock(&self, language: Language) -> MutexGuard<'_, Generations> {
        let kept = if language.is_english() {
            &self.english
        } else {
            &self.multilingual
        };
        kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Generations {
    fn get(&mut self, text: &str) -> Option<Vector> {
        if let Some(vector) = self.older.remove(text) {
            self.put(text, vector);
        }
        self.recent.get(text).cloned()
    }

    fn put(&mut self, text: &str, vector: Vector) {
        if self.recent.len() >= GENERATION_TEXTS {
            self.older = std::mem::take(&mut self.recent);
        }
        self.recent.insert(text.to_owned(), vector);
    }
}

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

    /// Embeds an author's texts, or recalls them. They stay in memory, so they must not be a caller's.
    pub async fn vectors(
        &self,
        options: JobOptions,
        texts: &[String],
    ) -> Result<Vec<Vector>, EngineError> {
        let mut vectors = Vec::with_capacity(texts.len());
        for texts in texts.chunks(TEXTS_PER_JOB) {
            let kept: Option<Vec<Vector>> = texts
                .iter()
                .map(|text| self.embeddings.lock(self.voice.language).get(text))
                .collect();
            if let Some(kept) = kept {
                vectors.extend(kept);
                continue;
            }
            for (text, vector) in texts.iter().zip(self.embed(options, texts.to_vec()).await?) {
                let vector = Vector::from(vector);
                self.embeddings
                    .lock(self.voice.language)
                    .put(text, vector.clone());
                vectors.push(vector);
            }
        }
        Ok(vectors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_in_use_outlast_the_rest() {
        let mut kept = Generations::default();
        let vector = Vector::from([1.0]);
        kept.put("used", vector.clone());
        kept.put("unused", vector.clone());
        for number in 0..3 * GENERATION_TEXTS {
            kept.put(&number.to_string(), vector.clone());
            assert!(kept.get("used").is_some());
        }
        assert!(kept.get("unused").is_none());
        assert!(kept.recent.len() + kept.older.len() <= 2 * GENERATION_TEXTS);
    }
}
