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

/// On one word, neither recogniser alone rules an answer out, and the large one's scores count for this much.
const MIN_SHARE: f32 = 0.02;
const LARGE_EXPONENT: f32 = 0.7;
/// The large recogniser disputes an answer to which it gives less than this share.
const DISPUTING_SHARE: f32 = 0.1;
const CLEAR_OTHER_WORD: f32 = 0.5;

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
            // The line itself loses what parts some letters, so both mishear them alike.
            Some(it) if matches!(self.kind, AnswerKind::Spelling | AnswerKind::Email) => it.fits,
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

    /// As [`Expect::combine`], for one word. The small recogniser's scores say whether it is an answer at all, and
    /// both say which. The large one's scores are only shares, and its transcript of a lone word is often wrong.
    pub fn combine_word(&self, mut large: Recognition, small: Recognition) -> Recognition {
        let shares = std::mem::take(&mut large.scores);
        let value = |answer: &str| self.find(answer).map(|it| it.value);
        let total = |scores: &[(String, f32)], wanted: &Option<String>| -> f32 {
            let same = scores.iter().filter(|(answer, _)| value(answer) == *wanted);
            same.map(|(_, score)| score).sum()
        };
        let scored: f32 = small.scores.iter().map(|(_, score)| score).sum();
        if scored < super::SCORE_FLOOR || shares.is_empty() {
            let is_clear = large.confidence >= CLEAR_WORDS && self.opinion(&large).is_some();
            return if is_clear {
                self.combine(large, small)
            } else {
                small
            };
        }
        let Some(own) = self.opinion(&small) else {
            return small;
        };
        let own = Some(own.value);
        // Clear words that are no answer may be a command, such as a request for a person.
        let is_other_word =
            self.find(&small.text).is_none() && small.confidence >= CLEAR_OTHER_WORD;
        if is_other_word || shares.iter().all(|(answer, _)| value(answer) != own) {
            return small;
        }
        let mut weights: Vec<(&String, Option<String>, f32)> = Vec::new();
        for (answer, _) in &shares {
            let value = value(answer);
            if weights.iter().all(|(_, other, _)| *other != value) {
                let [small, large] = [
                    total(&small.scores, &value) / scored,
                    total(&shares, &value),
                ];
                weights.push((
                    answer,
                    value,
                    (small + MIN_SHARE) * (large + MIN_SHARE / 10.0).powf(LARGE_EXPONENT),
                ));
            }
        }
        let all: f32 = weights.iter().map(|it| it.2).sum();
        let Some((answer, best, weight)) = weights.into_iter().max_by(|a, b| a.2.total_cmp(&b.2))
        else {
            return small;
        };
        let is_disputed = best != own || total(&shares, &best) < DISPUTING_SHARE;
        let most = if is_disputed {
            DISPUTED
        } else {
            Recognition::MAX_CONFIDENCE
        };
        let confidence = (scored * weight / all).min(most);
        Recognition {
            text: words::capitalised(answer) + ".",
            scores: vec![(answer.clone(), confidence)],
            confidence,
            ..small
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

#[cfg(test)]
mod tests {
    use super::*;

    fn heard(text: &str, confidence: f32, scores: &[(&str, f32)]) -> Recognition {
        Recognition {
            confidence,
            scores: scores.iter().map(|it| (it.0.to_owned(), it.1)).collect(),
            ..Recognition::typed(text)
        }
    }

    fn read(question: &Expect, heard: Recognition) -> (String, bool) {
        let parsed = question.read(&heard);
        (parsed.value.unwrap_or_default(), parsed.sure)
    }

    #[test]
    fn agreement_makes_a_number_sure_and_a_dispute_does_not() {
        let phone = Expect {
            kind: AnswerKind::Phone,
            ..Expect::default()
        };
        let with = |small| {
            read(
                &phone,
                phone.combine(heard("555 0143", 0.5, &[]), heard(small, 0.5, &[])),
            )
        };
        assert_eq!(with("555-0143"), ("5550143".into(), true));
        assert_eq!(with("555-0148"), ("5550143".into(), false));
    }

    #[test]
    fn a_disputed_word_is_not_sure_and_an_unscored_choice_is_not_replaced() {
        let yes_no = Expect {
            kind: AnswerKind::YesNo,
            ..Expect::default()
        };
        let with = |yes: f32| {
            let large = heard("Mm.", 0.4, &[("yes", yes), ("no", 1.0 - yes)]);
            read(
                &yes_no,
                yes_no.combine_word(large, heard("Yes.", 0.3, &[("yes", 0.3)])),
            )
        };
        assert_eq!(with(0.9), ("yes".into(), true));
        assert!(!with(0.01).1);

        let menu = Expect {
            choices: vec!["2".into(), "sales".into()],
            ..Expect::default()
        };
        let large = heard("Two.", 0.4, &[("sales", 1.0)]);
        assert_eq!(
            read(
                &menu,
                menu.combine_word(large, heard("2", 0.7, &[("2", 0.7)]))
            )
            .0,
            "2"
        );
    }
}
