//! The in-memory cache of the embeddings of flows' own texts. Callers' words are never cached.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tipring_language::Language;

/// Each generation holds this many texts: about 6 MB.
const GENERATION_TEXTS: usize = 4096;

pub type Vector = Arc<[f32]>;

#[derive(Default)]
pub struct EmbeddingCache {
    english: Mutex<Generations>,
    multilingual: Mutex<Generations>,
}

/// An approximate LRU: a hit moves to `recent`, and when that is full it replaces `older`.
#[derive(Default)]
pub struct Generations {
    recent: HashMap<String, Vector>,
    older: HashMap<String, Vector>,
}

impl EmbeddingCache {
    pub fn lock(&self, language: Language) -> MutexGuard<'_, Generations> {
        let kept = if language.is_english() {
            &self.english
        } else {
            &self.multilingual
        };
        kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Generations {
    pub fn get(&mut self, text: &str) -> Option<Vector> {
        if let Some(vector) = self.older.remove(text) {
            self.put(text, vector);
        }
        self.recent.get(text).cloned()
    }

    pub fn put(&mut self, text: &str, vector: Vector) {
        if self.recent.len() >= GENERATION_TEXTS {
            self.older = std::mem::take(&mut self.recent);
        }
        self.recent.insert(text.to_owned(), vector);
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
