//! Finds the stored words that answer a caller's question.

use super::Services;
use tipring_engines::JobOptions;
use tipring_language::knowledge::{
    Candidate, KnowledgeAnswers, KnowledgeQuery, KnowledgeSearch, Passage, QueryVectors, Vectors,
    choose, shortlist,
};
use tipring_language::{Language, speakable};

/// How many passages each of the two searches puts forward.
const CANDIDATES: usize = 6;
/// Each batch waits for the disk once.
const BATCH_PASSAGES: u32 = 64;
/// A job this small soon gives the cores back.
const KEYS_PER_JOB: usize = 8;
/// How many of a flow's passages have their words embedded and their opening rendered ahead.
const PRERENDERED_PASSAGES: u32 = 200;

impl Services {
    /// Stored words to speak from the knowledge of the named flows.
    pub async fn search_knowledge(
        &self,
        t: JobOptions,
        flows: &[String],
        inquiry: &KnowledgeSearch,
    ) -> anyhow::Result<KnowledgeAnswers> {
        let mut answers = KnowledgeAnswers::default();
        let mut given = Vec::new();
        for query in inquiry.queries() {
            let mut chosen = self.candidates(t, flows, &query, inquiry.count).await?;
            chosen.retain(|found| found.is_sure() || !inquiry.only_sure);
            answers.missed |= chosen.is_empty();
            answers.doubtful |= chosen.first().is_some_and(|best| !best.is_sure());
            for Candidate { passage, .. } in chosen {
                if !given.contains(&passage) {
                    answers.passages.push(passage.spoken(&query));
                    given.push(passage);
                }
            }
        }
        // With two questions, a bare "yes" might be taken for the answer to the other.
        if given.len() + usize::from(answers.missed) > 1 {
            answers.passages = given.iter().map(Passage::standing_alone).collect();
        }
        Ok(answers)
    }

    /// Up to `count` passages that answer one question, best first.
    async fn candidates(
        &self,
        t: JobOptions,
        flows: &[String],
        query: &KnowledgeQuery,
        count: usize,
    ) -> anyhow::Result<Vec<Candidate>> {
        let asked = QueryVectors::new(&self.engines.embed(t, query.texts()).await?);
        let mut candidates = Vec::new();
        for flow in flows {
            let (flow, words, embedder, near) = (
                flow.clone(),
                query.search_words(),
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
                candidates.push(Candidate::new(query, &asked, stored.passage, &vectors));
            }
        }
        shortlist(&asked, &mut candidates, count);
        for candidate in candidates.iter_mut().filter(|found| found.lacks_words()) {
            let words = self
                .engines
                .vectors(t, &candidate.passage.vocabulary())
                .await?;
            candidate.compare_words(&asked, &Vectors::new(&words));
        }
        Ok(choose(candidates, count))
    }

    /// Embeds every saved passage in its language that has no vectors yet, giving way to any call.
    pub async fn embed_knowledge(&self) -> anyhow::Result<()> {
        self.embed_passages(None).await
    }

    /// Does all that a flow's first question in its language would have to, and nothing for any other flow.
    pub async fn prepare_knowledge(&self, flow: &str) -> anyhow::Result<()> {
        self.embed_passages(Some(flow)).await?;
        let (flow, language, embedder) = (
            flow.to_owned(),
            self.engines.language(),
            self.engines.embedder(),
        );
        let shelved = self
            .store
            .run(move |store| store.preload_vectors(&flow, language, &embedder));
        Ok(shelved.await?)
    }

    async fn embed_passages(&self, flow: Option<&str>) -> anyhow::Result<()> {
        loop {
            let flow = flow.map(str::to_owned);
            let (embedder, mut done) = (self.engines.embedder(), Vec::new());
            let (name, language) = (embedder.clone(), self.engines.language());
            for (id, passage) in self
                .store
                .run(move |store| {
                    store.passages_to_embed(flow.as_deref(), language, &name, BATCH_PASSAGES)
                })
                .await?
            {
                done.push((
                    id,
                    self.embed_passage(JobOptions::BACKGROUND, &passage).await?,
                ));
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
    pub async fn prerender_knowledge(&self, flow: &str) -> anyhow::Result<()> {
        self.prepare_knowledge(flow).await?;
        let flow = flow.to_owned();
        let passages = self
            .store
            .run(move |store| store.knowledge(&flow, PRERENDERED_PASSAGES))
            .await?;
        for passage in &passages {
            self.engines
                .vectors(JobOptions::BACKGROUND, &passage.vocabulary())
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
        t: JobOptions,
        passage: &Passage,
    ) -> anyhow::Result<Vectors> {
        let mut vectors = Vec::new();
        for keys in passage.keys().chunks(KEYS_PER_JOB) {
            vectors.extend(self.engines.embed(t, keys.to_vec()).await?);
        }
        Ok(Vectors::new(&vectors))
    }
}
