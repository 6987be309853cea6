//! Stores and retrieves each flow's knowledge passages, by a full-text index and by their embeddings.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rusqlite::{Row, Transaction};
use serde_json::json;

use super::{Store, StoreError, lock};
use tipring_language::Language;
use tipring_language::knowledge::{Passage, Vectors, multilingual};

/// The vectors of the knowledge in use, by its flow and language, so that a question does not read them all again.
#[derive(Default)]
pub(super) struct VectorCache(Mutex<HashMap<(String, Language), Arc<CachedVectors>>>);

impl VectorCache {
    pub fn copy(&self) -> VectorCache {
        VectorCache(Mutex::new(lock(&self.0).clone()))
    }
}

struct CachedVectors {
    knowledge: i64,
    embedder: String,
    passages: Vec<(i64, Vectors)>,
}

/// A passage that a search found.
#[derive(Clone, Debug)]
pub struct StoredPassage {
    pub passage: Passage,
    /// `None` until it has been embedded by the model in use.
    pub vectors: Option<Vectors>,
}

fn passage(row: &Row, column: usize) -> rusqlite::Result<Passage> {
    serde_json::from_value(row.get(column)?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into())
    })
}

/// Replaces a flow's passages, each under one of its `languages`. An unchanged passage keeps its vectors.
pub(super) fn replace(
    transaction: &Transaction,
    flow: &str,
    passages: &[Passage],
    languages: &[Language],
) -> rusqlite::Result<()> {
    let codes = multilingual::languages(passages, languages).into_iter();
    let wanted: Vec<(String, String)> = (passages.iter().zip(codes))
        .map(|(passage, language)| (json!(passage).to_string(), language.code().to_owned()))
        .collect();
    let sql = "SELECT json, language FROM passages
               WHERE knowledge = (SELECT id FROM knowledge WHERE flow = ?) ORDER BY id";
    let stored: Vec<(String, String)> = transaction
        .prepare(sql)?
        .query_map([flow], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    if stored == wanted {
        return Ok(());
    }
    let sql = "SELECT json, embedder, vectors FROM passages
                       WHERE knowledge = (SELECT id FROM knowledge WHERE flow = ?)";
    let embedded: HashMap<String, (String, Vec<u8>)> = transaction
        .prepare(sql)?
        .query_map([flow], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?
        .collect::<Result<_, _>>()?;
    transaction.execute("DELETE FROM knowledge WHERE flow = ?", [flow])?;
    transaction.execute("INSERT INTO knowledge (flow) VALUES (?)", [flow])?;
    let knowledge = transaction.last_insert_rowid();
    let mut add = transaction.prepare("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)")?;
    let mut index =
        transaction.prepare("INSERT INTO passage_words (rowid, words) VALUES (?, ?)")?;
    for (passage, (json, language)) in passages.iter().zip(wanted) {
        let (embedder, vectors) = embedded.get(&json).cloned().unwrap_or_default();
        let id = add.insert((knowledge, json, language, embedder, vectors))?;
        index.execute((id, passage.searchable()))?;
    }
    Ok(())
}

impl Store {
    /// Stores knowledge that has no flow, for an evaluation.
    pub fn save_knowledge(&self, name: &str, passages: &[Passage]) -> Result<(), StoreError> {
        self.settings
            .write(|transaction| replace(transaction, name, passages, &[Language::ENGLISH]))
    }

    /// The first `count` of a flow's English passages, in the author's order.
    pub fn knowledge(&self, flow: &str, count: u32) -> Result<Vec<Passage>, StoreError> {
        let sql = "SELECT json FROM passages
                   WHERE knowledge = (SELECT id FROM knowledge WHERE flow = ?) AND language = 'en'
                   ORDER BY id LIMIT ?";
        self.settings
            .rows(sql, (flow, count), |row| passage(row, 0))
    }

    /// Differs whenever any flow has been given new knowledge.
    pub fn knowledge_revision(&self) -> Result<i64, StoreError> {
        let sql = "SELECT ifnull(max(id), 0) FROM knowledge";
        Ok(self.settings.column(sql, [])?[0])
    }

    /// Up to `count` passages in a language, of one flow or of any, that `embedder` has not embedded.
    pub fn passages_to_embed(
        &self,
        flow: Option<&str>,
        language: Language,
        embedder: &str,
        count: u32,
    ) -> Result<Vec<(i64, Passage)>, StoreError> {
        // Two ranges use the index, which `!=` would not.
        let sql = "SELECT id, json FROM passages
                   WHERE (language = ?3 AND embedder < ?1 OR language = ?3 AND embedder > ?1)
                   AND (?4 IS NULL OR knowledge = (SELECT id FROM knowledge WHERE flow = ?4)) LIMIT ?2";
        self.settings
            .rows(sql, (embedder, count, language.code(), flow), |row| {
                Ok((row.get(0)?, passage(row, 1)?))
            })
    }

    /// Keeps passages' vectors. A passage that has since been replaced is passed over.
    pub fn save_vectors(&self, embedder: &str, all: &[(i64, Vectors)]) -> Result<(), StoreError> {
        self.settings.write(|transaction| {
            let sql = "UPDATE passages SET embedder = ?, vectors = ? WHERE id = ?";
            all.iter().try_for_each(|(id, vectors)| {
                transaction
                    .execute(sql, (embedder, vectors.bytes(), id))
                    .map(drop)
            })
        })
    }

    /// A flow's `count` passages that best match the words, and its `count` nearest to the vector.
    pub fn search_knowledge(
        &self,
        flow: &str,
        words: &[String],
        (language, embedder, vector): (Language, &str, &Vectors),
        count: usize,
    ) -> Result<Vec<StoredPassage>, StoreError> {
        let Some(cached) = self.cached_vectors(flow, language, embedder)? else {
            return Ok(Vec::new());
        };
        let mut near: Vec<(i64, f32)> = (cached.passages.iter())
            .map(|(id, vectors)| (*id, vectors.max_similarity(vector)))
            .collect();
        if near.len() > count {
            near.select_nth_unstable_by(count, |a, b| b.1.total_cmp(&a.1));
        }
        let mut ids: Vec<i64> = near.iter().take(count).map(|(id, _)| *id).collect();
        ids.extend(self.matching(cached.knowledge, words, count)?);
        let sql = "SELECT id, json, embedder = ?, vectors FROM passages
                   WHERE id IN (SELECT value FROM json_each(?)) AND language = ? ORDER BY id";
        self.settings
            .rows(sql, (embedder, json!(ids), language.code()), |row| {
                let (embedded, bytes): (bool, Vec<u8>) = (row.get(2)?, row.get(3)?);
                Ok(StoredPassage {
                    passage: passage(row, 1)?,
                    vectors: embedded.then(|| Vectors::from_bytes(bytes)),
                })
            })
    }

    fn matching(
        &self,
        knowledge: i64,
        words: &[String],
        count: usize,
    ) -> Result<Vec<i64>, StoreError> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        // In quotes, a caller's word is never an operator.
        let quoted = words
            .iter()
            .map(|word| format!("\"{}\"", word.replace(['"', '\0'], " ")));
        let pattern = quoted.collect::<Vec<_>>().join(" OR ");
        // One flow's passages are added together, so their ids are a range.
        let sql = "SELECT rowid FROM passage_words WHERE passage_words MATCH ?1
                   AND rowid >= (SELECT min(id) FROM passages WHERE knowledge = ?2)
                   AND rowid <= (SELECT max(id) FROM passages WHERE knowledge = ?2)
                   ORDER BY rank LIMIT ?3";
        self.settings
            .column(sql, (pattern, knowledge, count as i64))
    }

    /// Reads a flow's vectors into memory, so that its first question does not have to.
    pub fn preload_vectors(
        &self,
        flow: &str,
        language: Language,
        embedder: &str,
    ) -> Result<(), StoreError> {
        self.cached_vectors(flow, language, embedder).map(drop)
    }

    fn cached_vectors(
        &self,
        flow: &str,
        language: Language,
        embedder: &str,
    ) -> Result<Option<Arc<CachedVectors>>, StoreError> {
        let key = (flow.to_owned(), language);
        let cache = || lock(&self.vector_cache.0);
        let sql = "SELECT id FROM knowledge WHERE flow = ?";
        let Some(knowledge) = self.settings.value(sql, [flow])? else {
            cache().remove(&key);
            return Ok(None);
        };
        let kept = cache().get(&key).cloned();
        if let Some(kept) =
            kept.filter(|kept| kept.knowledge == knowledge && kept.embedder == embedder)
        {
            return Ok(Some(kept));
        }
        let sql =
            "SELECT id, embedder = ?, vectors FROM passages WHERE knowledge = ? AND language = ?";
        let rows = self
            .settings
            .rows(sql, (embedder, knowledge, language.code()), |row| {
                let (id, embedded, bytes): (i64, bool, Vec<u8>) =
                    (row.get(0)?, row.get(1)?, row.get(2)?);
                Ok(embedded.then(|| (id, Vectors::from_bytes(bytes))))
            })?;
        let is_whole = rows.iter().all(Option::is_some);
        let cached = Arc::new(CachedVectors {
            knowledge,
            embedder: embedder.to_owned(),
            passages: rows.into_iter().flatten().collect(),
        });
        if is_whole {
            cache().insert(key, cached.clone());
        }
        Ok(Some(cached))
    }
}
