//! Which passages answer a question, if any does.

use super::terms::terms;
use super::{Passage, Query, facts};

/// The least score that is an answer.
const FLOOR: f32 = 0.55;
/// A further passage is given only if it scores this close to the best.
const COMPANY: f32 = 0.15;

/// A passage that the search found.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub passage: Passage,
    /// The cosine between the question and the passage's nearest key.
    pub nearness: f32,
}

impl Candidate {
    fn score(&self, query: &Query) -> f32 {
        let text = self.passage.searchable();
        let own = terms(&text);
        let shared = query.terms.iter().filter(|term| own.contains(term)).count();
        let coverage = shared as f32 / query.terms.len().max(1) as f32;
        let (asked_days, own_days) = (facts::days(&query.text), facts::days(&text));
        let other_days = asked_days != 0 && own_days != 0 && asked_days & own_days == 0;
        let lacks = facts::lacks(&self.passage.written(), &query.text);
        self.nearness + 0.35 * coverage - 0.15 * f32::from(other_days) - 0.4 * f32::from(lacks)
    }
}

/// The words to speak from up to `count` candidates, best first. None if the question is not covered.
pub fn choose(query: &Query, candidates: &[Candidate], count: usize) -> Vec<String> {
    let mut scored: Vec<(f32, &Candidate)> =
        candidates.iter().map(|c| (c.score(query), c)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let floor = scored
        .first()
        .map_or(FLOOR, |(best, _)| FLOOR.max(best - COMPANY));
    let answers = scored.iter().take_while(|(score, _)| *score >= floor);
    let spoken: indexmap::IndexSet<String> =
        answers.map(|(_, c)| c.passage.spoken(query)).collect();
    spoken.into_iter().take(count).collect()
}
