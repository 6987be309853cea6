//! Scores a closed list of short answers by the transducer's own likelihood, summed over every alignment.
//!
//! On one word the model's free transcript is poor, but it tells the answers apart well.

use anyhow::Result;

use super::model::{DURATIONS, EncodedFrame, Model};
use crate::tokens::Token;

/// Each answer costs a few milliseconds.
const MAX_ANSWERS: usize = 16;

/// Each answer's share of their likelihood. Figures are left out, since the model writes numbers in words.
pub fn answers(
    model: &mut Model,
    frames: &[EncodedFrame],
    answers: &[String],
) -> Result<Vec<(String, f32)>> {
    let words = Vec::from_iter(answers.iter().filter(|it| !it.contains(char::is_numeric)));
    if words.len() > MAX_ANSWERS {
        return Ok(Vec::new());
    }
    let mut likelihoods = Vec::new();
    for word in words {
        let mut letters = word.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        let Some(tokens) = model.tokenise([' '].into_iter().chain(first).chain(letters)) else {
            return Ok(Vec::new());
        };
        likelihoods.push((word.clone(), likelihood(model, frames, &tokens)?));
    }
    let total: f64 = likelihoods.iter().map(|(_, it)| it).sum();
    let share = |(word, it): (String, f64)| (word, (it / total.max(f64::MIN_POSITIVE)) as f32);
    Ok(likelihoods.into_iter().map(share).collect())
}

/// The forward algorithm. After the last token, a full stop counts as a blank.
fn likelihood(model: &mut Model, frames: &[EncodedFrame], tokens: &[Token]) -> Result<f64> {
    let (blank, stop) = (model.blank(), model.tokenise(['.']).unwrap_or_default());
    let mut prediction = model.predict(None, blank)?;
    // The probability of being at each frame with the tokens so far.
    let mut reach = vec![0.0; frames.len() + DURATIONS];
    reach[0] = 1.0;
    for token in tokens.iter().map(Some).chain([None]) {
        let mut next = vec![0.0; reach.len()];
        for (at, frame) in frames.iter().enumerate() {
            let (logits, durations) = model.join(frame, &prediction)?;
            let (shares, here) = (softmax(&logits), reach[at]);
            let p = |token: &Token| f64::from(shares[*token as usize]);
            let waits = p(&blank) + stop.iter().filter(|_| token.is_none()).map(p).sum::<f64>();
            for (duration, share) in softmax(&durations).into_iter().enumerate() {
                next[at + duration] += here * f64::from(share) * token.map_or(0.0, p);
                reach[at + duration.max(1)] += here * f64::from(share) * waits;
            }
        }
        let Some(token) = token else { break };
        (reach, prediction) = (next, model.predict(Some(&prediction), *token)?);
    }
    Ok(reach[frames.len()..].iter().sum())
}

fn softmax(logits: &[f32]) -> Vec<f32> {
    let best = logits.iter().copied().fold(f32::MIN, f32::max);
    let mut shares = Vec::from_iter(logits.iter().map(|logit| (logit - best).exp()));
    let total: f32 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
    shares
}
