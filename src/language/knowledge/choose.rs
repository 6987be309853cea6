//! Which passages answer a question, if any does.
//!
//! The weights and the floor were set on the `vet` and `garage` sites of `evaluation/knowledge`.

use indexmap::IndexSet;

use super::terms::{telling, terms};
use super::{Passage, Query, Vectors, facts};

/// The least score that is an answer.
const FLOOR: f32 = 0.54;
/// A further passage is given only if it scores this close to the best.
const COMPANY: f32 = 0.15;
/// The weight of how well the passage accounts for the caller's least matched word.
const WEAKEST_WORD: f32 = 0.25;
/// Stands for that when the question has no telling word, as in "where are you?".
const NO_WORD: f32 = 0.6;
/// How many passages beyond those wanted have their words compared.
const RIVALS: usize = 3;
const MOST_WORDS: usize = 80;

/// A question's vectors, made from [`Query::texts`].
pub struct Asked {
    pub whole: Vectors,
    keywords: Vectors,
    words: Vec<Vectors>,
}

impl Asked {
    /// Takes a vector for each of [`Query::texts`].
    pub fn new(vectors: &[Vec<f32>]) -> Asked {
        let mut each = vectors.chunks(1).map(Vectors::new);
        Asked {
            whole: each.next().unwrap_or_default(),
            keywords: each.next().unwrap_or_default(),
            words: each.collect(),
        }
    }
}

impl Query {
    /// The texts to embed: the question, its keywords together, and each word of its subject.
    pub fn texts(&self) -> Vec<String> {
        let keywords = Some(self.keywords().join(" ")).filter(|words| !words.is_empty());
        let mut texts = vec![
            self.text.clone(),
            keywords.unwrap_or_else(|| self.text.clone()),
        ];
        texts.extend(
            self.keywords()
                .into_iter()
                .filter(|word| !facts::names_kind(word)),
        );
        texts
    }
}

impl Passage {
    /// The words to embed one by one, for [`Candidate::compare_words`].
    pub fn vocabulary(&self) -> Vec<String> {
        let words = telling(&self.searchable())
            .into_iter()
            .map(|word| word.text);
        words
            .collect::<IndexSet<_>>()
            .into_iter()
            .take(MOST_WORDS)
            .collect()
    }
}

/// A passage that the search found, with its score so far.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub passage: Passage,
    score: f32,
}

impl Candidate {
    /// Scores a passage, given the vectors of its keys.
    pub fn new(query: &Query, asked: &Asked, passage: Passage, keys: &Vectors) -> Candidate {
        let text = passage.searchable();
        let own = terms(&text);
        let shared = query.terms.iter().filter(|term| own.contains(term)).count();
        let (asked_days, own_days) = (facts::days(&query.text), facts::days(&text));
        let other_days = asked_days != 0 && own_days != 0 && asked_days & own_days == 0;
        let foreseen = passage.questions.iter().any(|own| query.is_same_as(own));
        let doubt = 0.25 * f32::from(other_days)
            + 0.6 * f32::from(facts::lacks(&passage.written(), &query.text))
            + 0.15 * f32::from(facts::is_personal(&query.text));
        let score = 0.7 * keys.nearness(&asked.whole)
            + 0.3 * keys.nearness(&asked.keywords)
            + 0.1 * shared as f32 / query.terms.len().max(1) as f32
            - if foreseen { 0.0 } else { doubt };
        Candidate { passage, score }
    }

    /// Completes the score, given the vectors of [`Passage::vocabulary`]. A question on the right
    /// subject is still not covered if it turns on a word, like "grooming", that is near none of these.
    pub fn compare_words(&mut self, asked: &Asked, vocabulary: &Vectors) {
        let matches = asked.words.iter().map(|word| vocabulary.nearness(word));
        self.score += WEAKEST_WORD * matches.reduce(f32::min).unwrap_or(NO_WORD);
    }
}

fn rank(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
}

/// Keeps the candidates that comparing words could still make one of `count` answers.
pub fn shortlist(candidates: &mut Vec<Candidate>, count: usize) {
    rank(candidates);
    let best = candidates.first().map_or(0.0, |best| best.score);
    candidates.retain(|other| other.score + WEAKEST_WORD >= FLOOR.max(best));
    candidates.truncate(count.saturating_add(RIVALS));
}

/// The words to speak from up to `count` candidates, best first. None if the question is not covered.
pub fn choose(query: &Query, mut candidates: Vec<Candidate>, count: usize) -> Vec<String> {
    rank(&mut candidates);
    let floor = candidates
        .first()
        .map_or(FLOOR, |best| FLOOR.max(best.score - COMPANY));
    let answers = candidates.iter().take_while(|found| found.score >= floor);
    let spoken: IndexSet<String> = answers.map(|found| found.passage.spoken(query)).collect();
    spoken.into_iter().take(count).collect()
}
