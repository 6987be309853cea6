//! Ranks retrieved passages, and decides whether any of them answers the question.
//!
//! A score is the log of the odds that the passage answers. Its weights are a logistic regression
//! on every site in `evaluation/knowledge` but `preschool`.

use indexmap::IndexSet;

use super::stemming::content_words;
use super::term_overlap::Overlap;
use super::{KnowledgeQuery, Passage, Vectors, fact_kinds};

/// The lowest score that is an answer. It is under even odds, since a true but irrelevant passage
/// does less harm than an answer withheld.
const MIN_SCORE: f32 = -1.4;
/// The lowest score that is very seldom irrelevant: with every key term matched, and without.
const SURE_SCORE: [f32; 2] = [0.9, 2.5];
/// A further passage is given only if it scores this close to the best.
const RUNNER_UP_MARGIN: f32 = 3.0;
/// How many passages beyond those wanted have their words compared.
const EXTRA_CANDIDATES: usize = 3;
/// So many of the nearest passages decide whether a word is common.
const NEIGHBOURS: usize = 6;
const MAX_WORDS: usize = 80;

/// A question's embeddings, made from [`KnowledgeQuery::texts`].
pub struct QueryVectors {
    pub whole: Vectors,
    key_terms: Vec<Vectors>,
}

impl QueryVectors {
    /// Takes a vector for each of [`KnowledgeQuery::texts`].
    pub fn new(vectors: &[Vec<f32>]) -> QueryVectors {
        let mut each = vectors.chunks(1).map(Vectors::new);
        QueryVectors {
            whole: each.next().unwrap_or_default(),
            key_terms: each.collect(),
        }
    }
}

impl KnowledgeQuery {
    /// The texts to embed: the question, and each of its key terms.
    pub fn texts(&self) -> Vec<String> {
        let key_terms = self.key_terms().into_iter().map(|at| &self.words[at].text);
        [&self.text].into_iter().chain(key_terms).cloned().collect()
    }
}

impl Passage {
    /// The words to embed one by one, for [`Candidate::compare_words`].
    pub fn vocabulary(&self) -> Vec<String> {
        let words = content_words(&self.searchable())
            .into_iter()
            .map(|word| word.text);
        words
            .collect::<IndexSet<_>>()
            .into_iter()
            .take(MAX_WORDS)
            .collect()
    }
}

/// A passage that the search found, with its score so far.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub passage: Passage,
    similarity: f32,
    missing: Vec<usize>,
    score: f32,
}

impl Candidate {
    /// Scores a passage, given the vectors of its keys.
    pub fn new(
        query: &KnowledgeQuery,
        asked: &QueryVectors,
        passage: Passage,
        keys: &Vectors,
    ) -> Candidate {
        let (overlap, similarity) = (
            Overlap::new(query, &passage),
            keys.max_similarity(&asked.whole),
        );
        let doubts = [
            (6.9, fact_kinds::lacks(&passage.written(), &query.text)),
            (5.0, overlap.contrasts),
            (5.2, fact_kinds::needs_a_person(&query.text)),
            (1.3, overlap.narrower),
            (0.7, overlap.narrowed),
            (0.7, fact_kinds::other_days(&passage.written(), &query.text)),
        ];
        let doubt: f32 = doubts
            .iter()
            .map(|(weight, holds)| weight * f32::from(*holds))
            .sum();
        let foreseen = passage.questions.iter().any(|own| query.is_same_as(own));
        let score = 8.1 * similarity + overlap.share - 2.4 - if foreseen { 0.0 } else { doubt };
        Candidate {
            passage,
            similarity,
            missing: overlap.missing,
            score,
        }
    }

    /// Whether it scores high enough to be very seldom irrelevant.
    pub fn is_sure(&self) -> bool {
        self.score >= SURE_SCORE[usize::from(self.lacks_words())]
    }

    /// Whether [`Candidate::compare_words`] has anything to do.
    pub fn lacks_words(&self) -> bool {
        !self.missing.is_empty()
    }

    /// Completes the score, given the vectors of [`Passage::vocabulary`]. A missing term costs more
    /// the more the question depends on it, and the further it is from all of these.
    pub fn compare_words(&mut self, asked: &QueryVectors, vocabulary: &Vectors) {
        for word in self
            .missing
            .iter()
            .filter_map(|at| asked.key_terms.get(*at))
        {
            self.score -= 5.1
                * asked.whole.max_similarity(word).max(0.1)
                * (1.0 - vocabulary.max_similarity(word));
        }
    }
}

fn rank(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
}

/// Rescores the candidates against each other, and keeps those that could be one of `count` answers.
pub fn shortlist(asked: &QueryVectors, candidates: &mut Vec<Candidate>, count: usize) {
    candidates.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
    let similarity = |place: usize| candidates.get(place).map_or(0.0, |found| found.similarity);
    // A question that is near many passages shares only their general topic. The clamp keeps the size
    // of the knowledge from deciding.
    let (nearest, crowd) = (similarity(0), similarity(2).clamp(0.25, 0.45));
    // A term that only one passage holds says more than "room" does at a hotel.
    let holds = |found: &Candidate, at: &usize| !found.missing.contains(at);
    let is_rare = |at: &usize| {
        candidates
            .iter()
            .take(NEIGHBOURS)
            .filter(|found| holds(found, at))
            .count()
            <= 1
    };
    let rare: Vec<usize> = (0..asked.key_terms.len()).filter(is_rare).collect();
    for found in candidates.iter_mut() {
        let alone = rare.iter().filter(|at| holds(found, at)).count();
        found.score += 3.3 * alone as f32 / asked.key_terms.len().max(1) as f32
            - 8.0 * (nearest - found.similarity)
            - 5.0 * crowd;
    }
    rank(candidates);
    candidates.retain(|found| found.score >= MIN_SCORE);
    candidates.truncate(count.saturating_add(EXTRA_CANDIDATES));
}

/// Up to `count` candidates, best first. None if the question is not covered.
pub fn choose(mut candidates: Vec<Candidate>, count: usize) -> Vec<Candidate> {
    rank(&mut candidates);
    let floor = candidates.first().map_or(MIN_SCORE, |best| {
        MIN_SCORE.max(best.score - RUNNER_UP_MARGIN)
    });
    candidates.retain(|found| found.score >= floor);
    candidates.truncate(count);
    candidates
}
