//! Finds the stored words that answer a caller's question.

use super::Office;
use crate::engines::Ticket;
use crate::language::knowledge::{Asked, Candidate, Passage, Query, Vectors, choose, shortlist};
use crate::language::{Language, speakable};

/// How many passages each of the two searches puts forward.
const CANDIDATES: usize = 6;
/// Each batch waits for the disk once.
const BATCH: u32 = 64;
/// A job this small soon gives the cores back.
const KEYS_PER_JOB: usize = 8;
/// How many of a flow's passages have their words embedded and their opening rendered ahead.
const READIED: u32 = 200;

impl Office {
    /// Stored words to speak from the knowledge of the named flows, best first. Empty when the
    /// question is not covered.
    pub async fn find(
        &self,
        t: Ticket,
        flows: &[String],
        query: &str,
        count: usize,
    ) -> anyhow::Result<Vec<String>> {
        let query = Query::new(query);
        if query.text.is_empty() {
            return Ok(Vec::new());
        }
        let asked = Asked::new(&self.engines.embed(t, query.texts()).await?);
        let mut candidates = Vec::new();
        for flow in flows {
            let (flow, words, embedder, near) = (
                flow.clone(),
                query.keywords(),
                self.engines.embedder(),
                asked.whole.clone(),
            );
            let wanted = CANDIDATES.max(count);
            let found = self.store.run(move |store| {
                store.search_knowledge(&flow, &words, (Language::ENGLISH, &embedder, &near), wanted)
            });
            for stored in found.await? {
                let vectors = match stored.vectors {
                    Some(vectors) => vectors,
                    // The flow has just been saved, and the work ahead has not yet come to this.
                    None => self.embed_passage(t, &stored.passage).await?,
                };
                candidates.push(Candidate::new(&query, &asked, stored.passage, &vectors));
            }
        }
        shortlist(&mut candidates, count);
        for candidate in &mut candidates {
            let words = self
                .engines
                .vectors(t, &candidate.passage.vocabulary())
                .await?;
            candidate.compare_words(&asked, &Vectors::new(&words));
        }
        Ok(choose(&query, candidates, count))
    }

    /// Embeds every saved passage in its language that has no vectors yet, giving way to any call.
    pub async fn embed_knowledge(&self) -> anyhow::Result<()> {
        loop {
            let (embedder, mut done) = (self.engines.embedder(), Vec::new());
            let (name, language) = (embedder.clone(), self.engines.language());
            for (id, passage) in self
                .store
                .run(move |store| store.unembedded(language, &name, BATCH))
                .await?
            {
                done.push((id, self.embed_passage(Ticket::BACKGROUND, &passage).await?));
            }
            if done.is_empty() {
                return Ok(());
            }
            self.store
                .run(move |store| store.save_vectors(&embedder, &done))
                .await?;
        }
    }

    /// Embeds a flow's words and renders how each of its answers opens. The rest is made while that plays.
    pub async fn render_knowledge(&self, flow: &str) -> anyhow::Result<()> {
        let flow = flow.to_owned();
        let passages = self
            .store
            .run(move |store| store.knowledge(&flow, READIED))
            .await?;
        for passage in &passages {
            self.engines
                .vectors(Ticket::BACKGROUND, &passage.vocabulary())
                .await?;
        }
        for passage in passages {
            for words in passage.wordings() {
                if let Some(opening) =
                    speakable::pieces(&words, &self.settings.site.lexicon).first()
                {
                    self.engines.render_ahead(opening).await?;
                }
            }
        }
        Ok(())
    }

    pub(super) async fn embed_passage(
        &self,
        t: Ticket,
        passage: &Passage,
    ) -> anyhow::Result<Vectors> {
        let mut vectors = Vec::new();
        for keys in passage.keys().chunks(KEYS_PER_JOB) {
            vectors.extend(self.engines.embed(t, keys.to_vec()).await?);
        }
        Ok(Vectors::new(&vectors))
    }
}
