//! Scores from whisper's token probabilities: a transcript's confidence, the end of the turn, and each expected
//! answer.

use anyhow::Result;
use tipring_language::{Recognition, fold};

use super::decode::Transcript;
use super::model::{Model, Step};
use crate::tokens::normalise;

/// A path less likely than this is not followed.
const MIN_PATH: f32 = 0.003;
/// The most decoder steps spent on scoring.
const MAX_STEPS: usize = 12;
/// A fade of this much is neutral, and each decibel more adds this to the log-odds of the end of the turn.
const USUAL_FADE_DB: f32 = 12.0;
const NATS_PER_FADE_DB: f32 = 0.3;
const DIGIT_WORDS: [&str; 10] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine",
];

/// A token's letters and digits, with a digit's name as the digit.
fn canonical(model: &Model, token: i32) -> Vec<u8> {
    let key = normalise(model.bytes(token));
    (b'0'..)
        .zip(DIGIT_WORDS)
        .find(|(_, word)| word.as_bytes() == key)
        .map_or(key, |(digit, _)| vec![digit])
}

/// The probability of the transcript at its weakest point. Other ways to write the same thing
/// (" 41", " 4", " Four") count for it, and punctuation counts for nothing.
pub fn confidence(model: &Model, transcript: &Transcript) -> f32 {
    let meanings: Vec<Vec<u8>> = transcript
        .tokens
        .iter()
        .map(|(token, _)| canonical(model, *token))
        .collect();
    let steps = transcript.tokens.iter().map(|(_, step)| step);
    let agreements = steps.enumerate().map(|(at, step)| {
        let rest = meanings[at..].concat();
        let mut against = if rest.is_empty() { 0.0 } else { step.end };
        let mut agreeing = 0.0;
        for (token, p) in &step.tokens {
            let meaning = canonical(model, *token);
            match (meaning.is_empty(), rest.starts_with(&meaning)) {
                (true, _) if !meanings[at].is_empty() => {}
                (_, true) => agreeing += p,
                (_, false) => against += p,
            }
        }
        agreeing / (agreeing + against).max(f32::MIN_POSITIVE)
    });
    agreements.fold(Recognition::MAX_CONFIDENCE, f32::min)
}

/// The probability that a sentence ends after the transcript's last word, and that the caller has finished.
///
/// A voice fades at the end of a turn, and holds up when more is coming. The model's full stops mark only
/// sentences.
pub fn finished(model: &Model, transcript: &Transcript, fade_db: f32) -> f32 {
    let marks = transcript
        .tokens
        .iter()
        .rev()
        .take_while(|(token, _)| normalise(model.bytes(*token)).is_empty());
    let step = marks.last().map_or(&transcript.after, |(_, step)| step);
    let closes = |token: i32| matches!(model.bytes(token), b"." | b"?" | b"!" | b".\"" | b"?\"");
    let stops = step.tokens.iter().filter(|(token, _)| closes(*token));
    let stop: f32 = stops.map(|(_, p)| p).sum();
    let weighed = stop * ((fade_db - USUAL_FADE_DB).clamp(-6.0, 4.0) * NATS_PER_FADE_DB).exp();
    weighed / (weighed + (1.0 - stop).max(0.0))
}

/// The probability that the speech starts with each answer, over all its spellings. It rewinds the decoder.
pub fn answers(model: &mut Model, first: &Step, answers: &[String]) -> Result<Vec<(String, f32)>> {
    let keys: Vec<Vec<u8>> = answers
        .iter()
        .map(|answer| normalise(fold(answer).as_bytes()))
        .collect();
    let mut search = Search {
        keys: &keys,
        scores: vec![0.0; keys.len()],
        steps_left: MAX_STEPS,
    };
    search.follow(model, first, &[], 0, 1.0)?;
    Ok(answers
        .iter()
        .cloned()
        .zip(search.scores)
        .filter(|(_, score)| *score > 0.0)
        .collect())
}

/// A depth-first walk of the tokens that spell the answers.
struct Search<'a> {
    keys: &'a [Vec<u8>],
    scores: Vec<f32>,
    steps_left: usize,
}

impl Search<'_> {
    fn follow(
        &mut self,
        model: &mut Model,
        step: &Step,
        so_far: &[u8],
        index: usize,
        reach: f32,
    ) -> Result<()> {
        for (token, p) in step
            .tokens
            .iter()
            .take_while(|(_, p)| reach * p >= MIN_PATH)
        {
            // The answers are folded, so that "sí" is found as "si".
            let bytes = model.bytes(*token);
            let folded = str::from_utf8(bytes)
                .ok()
                .filter(|text| !text.is_ascii())
                .map(fold);
            let text = [
                so_far,
                &normalise(folded.as_ref().map_or(bytes, String::as_bytes)),
            ]
            .concat();
            if text.len() == so_far.len() {
                continue;
            }
            if let Some(answer) = self.keys.iter().position(|key| *key == text) {
                self.scores[answer] += reach * p;
            } else if self.steps_left > 0
                && reach * p >= 10.0 * MIN_PATH
                && self.keys.iter().any(|key| key.starts_with(&text))
            {
                self.steps_left -= 1;
                let next = model.step(*token, index)?;
                self.follow(model, &next, &text, index + 1, reach * p)?;
            }
        }
        Ok(())
    }
}
