//! Settles an answer between the two recognisers. They seldom make the same mistake, so agreement is strong evidence.

use super::digits;
use crate::{AnswerKind, Completeness, Expect, Recognition, words};

/// A value with this much confidence needs no second opinion. The wrong one of a yes and a no is seldom scored so high.
const SETTLED: f32 = 0.9;
const SETTLED_YES_NO: f32 = 0.4;
/// Words with no value and this much confidence mean that the caller said something else.
const CLEAR_WORDS: f32 = 0.8;
/// What a value is worth at no confidence; and the factors for one that fits badly, and for the small recogniser's.
const MIN_WEIGHT: f32 = 0.2;
const POOR_FIT_FACTOR: f32 = 0.3;
const SMALL_FACTOR: f32 = 0.6;
/// The most confidence in a value that the other recogniser disputes. It is below what any kind is trusted at.
const DISPUTED: f32 = 0.05;

/// What one recogniser made of an answer.
struct Opinion {
    value: String,
    confidence: f32,
    fits: bool,
}

impl Opinion {
    fn weight(&self) -> f32 {
        (MIN_WEIGHT + self.confidence) * if self.fits { 1.0 } else { POOR_FIT_FACTOR }
    }
}

impl Expect {
    /// Whether a second opinion would be wasted.
    pub fn is_settled_by(&self, heard: &Recognition) -> bool {
        let said = words::split(&heard.text);
        match self.opinion(heard) {
            Some(it) if self.kind == AnswerKind::YesNo => {
                it.fits && it.confidence >= SETTLED_YES_NO
            }
            Some(it) => it.fits && it.confidence >= SETTLED,
            None => {
                self.language.is_english()
                    && said.len() > 1
                    && heard.confidence >= CLEAR_WORDS
                    && !digits::holds_any(&said)
            }
        }
    }

    /// The better of the two recognisers' transcripts, with the confidence that both give it.
    pub fn combine(&self, large: Recognition, small: Recognition) -> Recognition {
        match (self.opinion(&large), self.opinion(&small)) {
            (Some(one), Some(other)) if one.value == other.value => {
                let confidence = 1.0 - (1.0 - one.confidence) * (1.0 - other.confidence) / 2.0;
                let surer = if one.fits || !other.fits {
                    large
                } else {
                    small
                };
                Recognition {
                    confidence: confidence.min(Recognition::MAX_CONFIDENCE),
                    ..surer
                }
            }
            (Some(one), Some(other)) => {
                let (weight, small_weight) = (one.weight(), other.weight() * SMALL_FACTOR);
                let winner = if weight >= small_weight { large } else { small };
                let is_clear = weight.min(small_weight) < weight.max(small_weight) / 5.0;
                if is_clear {
                    winner
                } else {
                    capped(winner, DISPUTED)
                }
            }
            (None, Some(other))
                if large.confidence < CLEAR_WORDS || other.confidence > SETTLED_YES_NO =>
            {
                small
            }
            (None, None) if large.text.is_empty() => small,
            _ => large,
        }
    }

    fn opinion(&self, heard: &Recognition) -> Option<Opinion> {
        let (found, confidence) = self.value_with_confidence(heard)?;
        Some(Opinion {
            fits: !found.guessed && found.completeness < Completeness::Open,
            value: found.value,
            confidence,
        })
    }
}

/// The same transcript, with no confidence or score above `most`.
fn capped(mut heard: Recognition, most: f32) -> Recognition {
    heard.confidence = heard.confidence.min(most);
    let total: f32 = heard.scores.iter().map(|(_, score)| score).sum();
    for (_, score) in &mut heard.scores {
        *score *= (most / total).min(1.0);
    }
    heard
}
