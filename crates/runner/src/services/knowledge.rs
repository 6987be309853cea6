//! Searches the flows' knowledge for passages that answer a caller's question, and embeds them ahead of time.

use super::Services;
use tipring_engines::JobOptions;
use tipring_language::knowledge::multilingual::MultilingualQuery;
use tipring_language::knowledge::{
    Candidate, KnowledgeAnswers, KnowledgeQuery, KnowledgeSearch, Passage, QueryVectors, Vectors,
    choose, shortlist,
};
use tipring_language::{Language, speakable};
use tipring_store::Store;

/// How many passages the keyword search and the vector search each put forward.
const CANDIDATES: usize = 6;
/// Each batch waits for the disk once.
const BATCH_PASSAGES: u32 = 64;
/// A job this small soon gives the cores back.
const KEYS_PER_JOB: usize = 8;
/// How many of a flow's passages have their words embedded and their opening rendered ahead.
const PRERENDERED_PASSAGES: u32 = 200;

impl Services {
    /// The answers to speak, from the English knowledge of the named flows.
    pub async fn search_knowledge(
        &self,
        options: JobOptions,
        flows: &[String],
        search: &KnowledgeSearch,
    ) -> anyhow::Result<KnowledgeAnswers> {
        let mut answers = KnowledgeAnswers::default();
        let mut given = Vec::new();
        for query in search.queries() {
            let mut chosen = self
                .candidates(options, flows, &query, search.count)
                .await?;
            chosen.retain(|found| found.is_sure() || !search.only_sure);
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
        options: JobOptions,
        flows: &[String],
        query: &KnowledgeQuery,
        count: usize,
    ) -> anyhow::Result<Vec<Candidate>> {
        let asked = QueryVectors::new(&self.engines.embed(options, query.texts()).await?);
        let terms = (Language::ENGLISH, query.search_words(), asked.whole.clone());
        let found = self.find_passages(options, flows, terms, count).await?;
        let candidate = |(passage, vectors)| Candidate::new(query, &asked, passage, &vectors);
        let mut candidates = Vec::from_iter(found.into_iter().map(candidate));
        shortlist(&asked, &mut candidates, count);
        for candidate in candidates.iter_mut().filter(|found| found.lacks_words()) {
            let words = candidate.passage.vocabulary();
            let words = self.engines.vectors(options, &words).await?;
            candidate.compare_words(&asked, &Vectors::new(&words));
        }
        Ok(choose(candidates, count))
    }

    /// Up to `count` answers from the named flows' passages in the engines' language, which is not English.
    pub async fn search_foreign_knowledge(
        &self,
        options: JobOptions,
        flows: &[String],
        said: &str,
        count: usize,
    ) -> anyhow::Result<Vec<String>> {
        let language = self.engines.language();
        let Some(question) = MultilingualQuery::new(language, said) else {
            return Ok(Vec::new());
        };
        let vectors = self.engines.embed(options, question.texts()).await?;
        let asked = [0, 1].map(|at| Vectors::new(&vectors[at..=at]));
        let terms = (language, question.keywords.clone(), asked[0].clone());
        let found = self.find_passages(options, flows, terms, count).await?;
        Ok(question.choose(&asked, &found, count))
    }

    /// The passages in a language that have the keywords or are near the vectors, each with its own vectors.
    async fn find_passages(
        &self,
        options: JobOptions,
        flows: &[String],
        (language, words, near): (Language, Vec<String>, Vectors),
        count: usize,
    ) -> anyhow::Result<Vec<(Passage, Vectors)>> {
        let (mut found, count) = (Vec::new(), CANDIDATES.max(count));
        for flow in flows {
            let flow = flow.clone();
            let (words, near, embedder) = (words.clone(), near.clone(), self.engines.embedder());
            let search = self.store.run(move |store| {
                store.search_knowledge(&flow, &words, (language, &embedder, &near), count)
            });
            for stored in search.await? {
                let vectors = match stored.vectors {
                    Some(vectors) => vectors,
                    // The flow has just been saved, and the warm-up has not yet come to this passage.
                    None => self.embed_passage(options, &stored.passage).await?,
                };
                found.push((stored.passage, vectors));
            }
        }
        Ok(found)
    }

    /// Embeds, at background priority, every saved passage in the engines' language that has no vectors yet.
    pub async fn embed_knowledge(&self) -> anyhow::Result<()> {
        self.embed_passages(None).await
    }

    /// Embeds and loads one flow's passages, so that its first question need not wait for that.
    pub async fn prepare_knowledge(&self, flow: &str) -> anyhow::Result<()> {
        self.embed_passages(Some(flow)).await?;
        let (language, embedder) = (self.engines.language(), self.engines.embedder());
        let flow = flow.to_owned();
        let preload = move |store: &Store| store.preload_vectors(&flow, language, &embedder);
        Ok(self.store.run(preload).await?)
    }

    async fn embed_passages(&self, flow: Option<&str>) -> anyhow::Result<()> {
        loop {
            let flow = flow.map(str::to_owned);
            let (embedder, mut done) = (self.engines.embedder(), Vec::new());
            let (name, language) = (embedder.clone(), self.engines.language());
            let batch = self.store.run(move |store| {
                store.passages_to_embed(flow.as_deref(), language, &name, BATCH_PASSAGES)
            });
            for (id, passage) in batch.await? {
                let vectors = self.embed_passage(JobOptions::BACKGROUND, &passage).await?;
                done.push((id, vectors));
            }
            if done.is_empty() {
                return Ok(());
            }
            let save = move |store: &Store| store.save_vectors(&embedder, &done);
            self.store.run(save).await?;
        }
    }

    /// Embeds a flow's words and renders how each of its answers opens. The rest is made while that plays.
    pub async fn prerender_knowledge(&self, flow: &str) -> anyhow::Result<()> {
        self.prepare_knowledge(flow).await?;
        let flow = flow.to_owned();
        let read = move |store: &Store| store.knowledge(&flow, PRERENDERED_PASSAGES);
        let passages = self.store.run(read).await?;
        for words in passages.iter().map(Passage::vocabulary) {
            self.engines.vectors(JobOptions::BACKGROUND, &words).await?;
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

    async fn embed_passage(
        &self,
        options: JobOptions,
        passage: &Passage,
    ) -> anyhow::Result<Vectors> {
        let mut vectors = Vec::new();
        for keys in passage.keys().chunks(KEYS_PER_JOB) {
            vectors.extend(self.engines.embed(options, keys.to_vec()).await?);
        }
        Ok(Vectors::new(&vectors))
    }
}
