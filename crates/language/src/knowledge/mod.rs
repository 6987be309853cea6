//! Knowledge retrieval: a site's passages, and which of them answers a question. See `docs/knowledge.md`.

mod chunking;
mod fact_kinds;
pub mod multilingual;
pub(super) mod question;
mod ranking;
mod search;
pub(super) mod sentences;
mod source;
mod spoken_answer;
mod statement;
pub(super) mod stemming;
mod table_rows;
mod term_overlap;
#[cfg(test)]
mod tests;
mod vectors;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

pub use chunking::{Block, passages};
pub use question::KnowledgeQuery;
pub use ranking::{Candidate, QueryVectors, choose, shortlist};
pub use search::{KnowledgeAnswers, KnowledgeSearch};
pub use source::Knowledge;
pub use vectors::Vectors;

/// The most sentences of one passage that are embedded.
const MAX_KEYS: usize = 24;

/// The unit of retrieval: a piece of knowledge that can be spoken alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passage {
    /// The headings that it stands under.
    pub heading: String,
    /// The questions that its author wrote it for.
    pub questions: Vec<String>,
    pub words: String,
}

impl Passage {
    /// An answer with the ways to ask for it.
    pub fn pair(questions: &[String], answer: &str) -> Passage {
        Passage {
            heading: String::new(),
            questions: questions
                .iter()
                .map(|text| sentences::single_line(text))
                .collect(),
            words: sentences::single_line(answer),
        }
    }

    /// The text for full-text search: the passage's own, and the usual questions about its kind of fact.
    pub fn searchable(&self) -> String {
        let written = self.written();
        format!(
            "{written} {}",
            fact_kinds::usual_questions(&written).join(" ")
        )
    }

    /// The texts to embed. A question is matched with the nearest.
    pub fn keys(&self) -> Vec<String> {
        let headed = |text: &str| match self.heading.is_empty() {
            true => text.to_owned(),
            false => format!("{}: {text}", self.heading),
        };
        let mut keys: IndexSet<String> = self.questions.iter().map(|text| headed(text)).collect();
        let whole = self
            .questions
            .first()
            .map(|first| format!("{first} {}", self.words));
        keys.insert(headed(whole.as_ref().unwrap_or(&self.words)));
        keys.extend(
            fact_kinds::usual_questions(&self.written())
                .iter()
                .map(|text| (*text).to_owned()),
        );
        let parts = sentences::split(&self.words).into_iter();
        for sentence in parts
            .filter(|part| stemming::terms(part).len() > 1)
            .take(MAX_KEYS)
        {
            keys.insert(sentence.to_owned());
            keys.insert(headed(sentence));
            // The subject of a table's row, or of a line in a price list.
            keys.extend(
                sentence
                    .split_once(": ")
                    .map(|(subject, _)| subject.to_owned()),
            );
        }
        keys.into_iter().collect()
    }

    fn written(&self) -> String {
        [&*self.heading, &self.questions.join(" "), &self.words].join(" ")
    }
}
