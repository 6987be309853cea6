//! Finds the stored words that answer a question in a language other than English.

use super::Services;
use tipring_engines::JobOptions;
use tipring_language::Language;
use tipring_language::knowledge::Vectors;
use tipring_language::knowledge::multilingual::MultilingualQuery;

/// How many passages each of the two searches puts forward.
const CANDIDATES: usize = 6;

impl Services {
    /// The same office, embedding and searching knowledge in a language.
    pub fn in_language(&self, language: Language) -> Services {
        Services {
            engines: self.engines.in_language(language),
            ..self.clone()
        }
    }

    /// Up to `count` answers from the named flows' passages in this office's language.
    pub async fn search_foreign_knowledge(
        &self,
        t: JobOptions,
        flows: &[String],
        said: &str,
        count: usize,
    ) -> anyhow::Result<Vec<String>> {
        let language = self.engines.language();
        let Some(question) = MultilingualQuery::new(language, said) else {
            return Ok(Vec::new());
        };
        let vectors = self.engines.embed(t, question.texts()).await?;
        let asked = [0, 1].map(|at| Vectors::new(&vectors[at..=at]));
        let mut found = Vec::new();
        for flow in flows {
            let (flow, words) = (flow.clone(), question.keywords.clone());
            let (embedder, near) = (self.engines.embedder(), asked[0].clone());
            let search = self.store.run(move |store| {
                store.search_knowledge(
                    &flow,
                    &words,
                    (language, &embedder, &near),
                    CANDIDATES.max(count),
                )
            });
            for stored in search.await? {
                let vectors = match stored.vectors {
                    Some(vectors) => vectors,
                    None => self.embed_passage(t, &stored.passage).await?,
                };
                found.push((stored.passage, vectors));
            }
        }
        Ok(question.choose(&asked, &found, count))
    }
}
