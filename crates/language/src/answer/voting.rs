//! N-best voting: picks one value from several transcripts of the same answer.
//!
//! The recogniser drops and doubles digits when it loses its place, and where it does so depends on
//! its prompt. So transcripts made with different prompts seldom agree on a wrong value, and one
//! that fits the question outweighs one that does not.

use super::digits;
use crate::AnswerKind::*;
use crate::{Completeness, Expect, Recognition, words};

/// No further transcript could overturn this much confidence.
const SETTLED_CONFIDENCE: f32 = 0.85;
/// A vote's weight at zero confidence, since low confidence is often only about how to write the figures.
const MIN_VOTE: f32 = 0.2;
/// The factor on a vote for no value, or for an odd or unfinished one.
const POOR_FIT_FACTOR: f32 = 0.3;
/// The factor on votes for other values, as they lower the winner's confidence.
const DISSENT_FACTOR: f32 = 0.5;
/// A transcript with no figure and this much confidence means that the caller said something else.
const CLEAR_WORDS: f32 = 0.6;

/// The transcripts of one answer so far, each a vote for a value.
pub struct NBestVote<'a> {
    question: &'a Expect,
    votes: Vec<Vote>,
}

struct Vote {
    heard: Recognition,
    value: Option<String>,
    confidence: f32,
    weight: f32,
}

impl NBestVote<'_> {
    pub fn new(question: &Expect, first: Recognition) -> NBestVote<'_> {
        let mut voting = NBestVote {
            question,
            votes: Vec::new(),
        };
        voting.add(first);
        voting
    }

    pub fn add(&mut self, heard: Recognition) {
        let (found, confidence) = self.question.value_with_confidence(&heard).unzip();
        let confidence = confidence.unwrap_or(heard.confidence);
        let fits = found
            .as_ref()
            .is_some_and(|found| !found.guessed && found.completeness < Completeness::Open);
        let weight = MIN_VOTE + (1.0 - MIN_VOTE) * confidence;
        self.votes.push(Vote {
            heard,
            value: found.map(|found| found.value),
            confidence,
            weight: if fits {
                weight
            } else {
                POOR_FIT_FACTOR * weight
            },
        });
    }

    /// Whether another transcript would be wasted.
    pub fn is_settled(&self) -> bool {
        match self.leader() {
            Some((_, confidence)) => confidence >= SETTLED_CONFIDENCE,
            None => self.votes.iter().any(|vote| {
                vote.confidence >= CLEAR_WORDS
                    && !digits::holds_any(&words::split(&vote.heard.text))
            }),
        }
    }

    /// Whether the transcripts differ enough to be worth encoding the sound again.
    pub fn is_split(&self) -> bool {
        let differ = |pair: &[Vote]| pair[0].value != pair[1].value;
        let is_sure = self.leader().is_some_and(|(vote, confidence)| {
            confidence
                >= self
                    .question
                    .confidence_needed(vote.value.as_deref().unwrap_or_default())
        });
        !is_sure && self.votes.windows(2).any(differ)
    }

    /// The best transcript of the winning value, with the confidence of the whole vote.
    pub fn winner(&self) -> Recognition {
        match self.leader() {
            Some((vote, confidence)) => Recognition {
                confidence,
                ..vote.heard.clone()
            },
            None => self.votes[0].heard.clone(),
        }
    }

    fn leader(&self) -> Option<(&Vote, f32)> {
        let backers = |value| self.votes.iter().filter(move |vote| &vote.value == value);
        let support = |value| backers(value).map(|vote| vote.weight).sum::<f32>();
        let candidates = self.votes.iter().filter(|vote| vote.value.is_some());
        let best = candidates.max_by(|a, b| {
            let by_value = support(&a.value).total_cmp(&support(&b.value));
            by_value.then(a.weight.total_cmp(&b.weight))
        })?;
        // A letter, a word or a lone digit is misheard alike under every prompt, so agreement proves nothing.
        let agreement_counts = matches!(self.question.kind, Digits | Phone | Date)
            && best.value.as_ref().is_some_and(|value| value.len() > 1)
            && backers(&best.value).count() > 1;
        let alone = backers(&best.value).map(|vote| vote.confidence);
        let confidence = if agreement_counts {
            let doubts = backers(&best.value).map(|vote| 1.0 - vote.weight);
            1.0 - doubts.product::<f32>()
        } else {
            alone.fold(0.0, f32::max)
        };
        let own = support(&best.value);
        let against = self.votes.iter().map(|vote| vote.weight).sum::<f32>() - own;
        let share = own / (own + DISSENT_FACTOR * against);
        Some((best, (confidence * share).min(Recognition::MAX_CONFIDENCE)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AnswerKind;

    /// The value and whether it is sure, then whether the vote is settled and whether it is split.
    fn outcome(kind: AnswerKind, votes: &[(&str, f32)]) -> (String, bool, bool, bool) {
        let question = Expect {
            kind,
            ..Expect::default()
        };
        let mut votes = votes.iter().map(|(text, confidence)| Recognition {
            confidence: *confidence,
            ..Recognition::typed(text)
        });
        let mut voting = NBestVote::new(&question, votes.next().unwrap());
        votes.for_each(|heard| voting.add(heard));
        let reading = question.read(&voting.winner());
        let value = reading.value.unwrap_or_default();
        (value, reading.sure, voting.is_settled(), voting.is_split())
    }

    #[test]
    fn a_number_of_a_usual_length_beats_a_surer_one_with_a_doubled_digit() {
        let votes = [("555 01443", 0.9), ("555-0143", 0.4), ("5550143", 0.4)];
        assert_eq!(
            outcome(Phone, &votes),
            ("5550143".into(), true, false, false)
        );
    }

    #[test]
    fn two_good_values_leave_doubt() {
        let votes = [("555 0143", 0.7), ("555 0148", 0.6)];
        assert_eq!(
            outcome(Phone, &votes),
            ("5550143".into(), false, false, true)
        );
    }

    #[test]
    fn agreement_settles_figures_but_not_letters_or_an_odd_value() {
        assert!(outcome(Digits, &[("4, 0, 7", 0.6), ("407", 0.6)]).2);
        assert!(!outcome(Spelling, &[("F-A-M", 0.6); 3]).1);
        assert!(!outcome(Phone, &[("555 01443", 1.0); 9]).1);
    }

    #[test]
    fn other_words_need_no_second_opinion() {
        assert!(outcome(Phone, &[("Can you repeat that?", 0.8)]).2);
        assert!(!outcome(Phone, &[("555 014", 0.8)]).2);
    }
}
