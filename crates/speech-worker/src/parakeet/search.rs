//! Decodes the token-and-duration transducer. The search is greedy, and widens to a small beam only where a
//! favoured word or a rival reading is worth following: a wider one makes no fewer errors.

use std::rc::Rc;

use anyhow::Result;

use super::model::{EncodedFrame, Model, Prediction};
use crate::favoured::FavouredWords;
use crate::tokens::{Token, normalise, probabilities};

const BEAM: usize = 4;
/// In nats: how far a hypothesis may fall behind the best, and how far a token that gains no bias may.
const BEAM_WIDTH: f32 = 5.0;
const RIVAL_WIDTH: f32 = 2.5;
/// The bias on a favoured word, for each letter and in all. It is taken back if the word turns out to be another.
const BIAS_PER_LETTER: f32 = 0.7;
const MAX_BIAS: f32 = 4.0;
/// The tokens of a step that are considered.
const CANDIDATES: usize = 24;
/// More tokens than this on one frame are a loop.
const MAX_TOKENS_PER_FRAME: usize = 10;

pub struct Search<'a> {
    /// Tokens that the language cannot have.
    pub banned: &'a [Token],
    pub favoured: FavouredWords,
    /// Follows near rivals too, so that a dropped or doubled word lowers the confidence.
    pub weighs_rivals: bool,
}

/// One reading of the frames so far.
#[derive(Clone)]
pub struct Hypothesis {
    pub text: String,
    /// The frame at which each token was emitted.
    pub token_frames: Vec<usize>,
    /// The probability of its most doubtful token.
    pub confidence: f32,
    /// The greatest probability of a full stop or a question mark since its last word.
    pub stop: f32,
    frame: usize,
    log_probability: f32,
    /// Earned by the words before the last.
    bias: f32,
    /// The bias that the last word holds for now.
    pending_bias: f32,
    prediction: Rc<Prediction>,
    /// A token that `prediction` does not yet include. Most hypotheses are dropped before it is needed.
    unpredicted: Option<Token>,
}

impl Hypothesis {
    fn score(&self) -> f32 {
        self.log_probability + self.bias + self.pending_bias
    }
}

impl Search<'_> {
    pub fn best(&self, model: &mut Model, frames: &[EncodedFrame]) -> Result<Hypothesis> {
        let mut beam = vec![Hypothesis {
            text: String::new(),
            token_frames: Vec::new(),
            confidence: 1.0,
            stop: 0.0,
            frame: 0,
            log_probability: 0.0,
            bias: 0.0,
            pending_bias: 0.0,
            prediction: Rc::new(model.predict(None, model.blank())?),
            unpredicted: None,
        }];
        while let Some(earliest) = (0..beam.len())
            .filter(|at| beam[*at].frame < frames.len())
            .min_by_key(|at| (beam[*at].frame, beam[*at].text.len()))
        {
            let from = beam.swap_remove(earliest);
            for next in self.expand(model, from, frames)? {
                match beam
                    .iter_mut()
                    .find(|it| it.frame == next.frame && it.text == next.text)
                {
                    Some(same) => {
                        let total = log_sum(same.log_probability, next.log_probability);
                        if next.log_probability > same.log_probability {
                            *same = next;
                        }
                        same.log_probability = total;
                    }
                    None => beam.push(next),
                }
            }
            beam.sort_by(|a, b| b.score().total_cmp(&a.score()));
            let least = beam[0].score() - BEAM_WIDTH;
            beam.truncate(BEAM);
            beam.retain(|it| it.score() >= least);
        }
        Ok(self.choose(beam))
    }

    /// The best of the finished hypotheses. It is no surer than its words' share of them all.
    fn choose(&self, mut beam: Vec<Hypothesis>) -> Hypothesis {
        for hypothesis in &mut beam {
            hypothesis.pending_bias = self.word_bias(&hypothesis.text, true);
        }
        beam.sort_by(|a, b| b.score().total_cmp(&a.score()));
        let words = normalise(beam[0].text.as_bytes());
        let weight = |it: &Hypothesis| (it.score() - beam[0].score()).exp();
        let agreeing = beam
            .iter()
            .filter(|it| normalise(it.text.as_bytes()) == words);
        let share = agreeing.map(weight).sum::<f32>() / beam.iter().map(weight).sum::<f32>();
        let mut best = beam.swap_remove(0);
        best.confidence = best.confidence.min(share);
        best
    }

    /// The ways in which a hypothesis may go on. The likeliest is always among them.
    fn expand(
        &self,
        model: &mut Model,
        mut from: Hypothesis,
        frames: &[EncodedFrame],
    ) -> Result<Vec<Hypothesis>> {
        if let Some(token) = from.unpredicted.take() {
            from.prediction = Rc::new(model.predict(Some(&from.prediction), token)?);
        }
        let (mut logits, durations) = model.join(&frames[from.frame], &from.prediction)?;
        let likeliest = (0..durations.len()).max_by(|a, b| durations[*a].total_cmp(&durations[*b]));
        let duration = likeliest.unwrap_or(1);
        for token in self.banned {
            logits[*token as usize] = f32::NEG_INFINITY;
        }
        let mut candidates = probabilities(&logits);
        candidates.truncate(CANDIDATES);
        anyhow::ensure!(!candidates.is_empty(), "the model's weights are damaged");
        let text_of = |token: Token| model.tokens.get(token as usize).map_or("", String::as_str);
        let letters = Vec::from_iter(
            candidates
                .iter()
                .map(|(token, p)| (normalise(text_of(*token).as_bytes()), *p)),
        );
        if !from.text.ends_with(STOPS) {
            let stops = candidates
                .iter()
                .filter(|it| text_of(it.0).ends_with(STOPS));
            from.stop = from.stop.max(stops.map(|(_, p)| p).sum());
        }
        let on_frame = from
            .token_frames
            .iter()
            .rev()
            .take_while(|at| **at == from.frame);
        let is_stuck = on_frame.count() + 1 >= MAX_TOKENS_PER_FRAME;

        let mut ways = Vec::new();
        for (rank, &(token, p)) in candidates.iter().enumerate() {
            let (piece, is_word) = (text_of(token), !letters[rank].0.is_empty());
            let text = format!("{}{piece}", from.text);
            let is_new_word = !piece.is_empty() && !piece.starts_with(char::is_alphanumeric);
            let pending_bias = self.word_bias(&text, false);
            let gains = is_word && pending_bias > 0.0;
            let is_rival = self.weighs_rivals && (candidates[0].1 / p).ln() < RIVAL_WIDTH;
            if rank > 0 && !gains && !is_rival {
                continue;
            }
            let mut next = Hypothesis {
                text,
                pending_bias,
                log_probability: from.log_probability + p.ln(),
                frame: frames
                    .len()
                    .min(from.frame + duration.max(usize::from(piece.is_empty() || is_stuck))),
                ..from.clone()
            };
            if is_new_word {
                next.bias += self.word_bias(&from.text, true);
            }
            if is_word {
                next.stop = 0.0;
                next.confidence = next.confidence.min(agreement(&letters[rank].0, &letters));
            }
            if !piece.is_empty() {
                next.token_frames.push(from.frame);
                next.unpredicted = Some(token);
            }
            ways.push(next);
        }
        Ok(ways)
    }

    /// The bias on the last word of `text`: if it `is_whole` for being a favoured word, and else for beginning one.
    fn word_bias(&self, text: &str, is_whole: bool) -> f32 {
        if self.favoured.is_empty() {
            return 0.0;
        }
        let mut words = text.rsplit(|c: char| !c.is_alphanumeric() && c != '\'');
        let word = words.next().unwrap_or_default();
        let is_favoured = match is_whole {
            true => self.favoured.contains(word),
            false => self.favoured.has_prefix(word),
        };
        match is_favoured {
            true => (BIAS_PER_LETTER * word.chars().count() as f32).min(MAX_BIAS),
            false => 0.0,
        }
    }
}

const STOPS: [char; 3] = ['.', '?', '!'];

/// The share of a step's probability that spells `chosen`. Case, marks and the blank count neither way, and nor
/// does where a word is split into tokens.
fn agreement(chosen: &[u8], candidates: &[(Vec<u8>, f32)]) -> f32 {
    let words = || candidates.iter().filter(|(letters, _)| !letters.is_empty());
    let agreeing = words().filter(|(it, _)| it.starts_with(chosen) || chosen.starts_with(it));
    agreeing.map(|(_, p)| p).sum::<f32>() / words().map(|(_, p)| p).sum::<f32>()
}

fn log_sum(a: f32, b: f32) -> f32 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}
