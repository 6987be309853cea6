//! Speech recognition with Parakeet TDT: transcribes a segment, and hears again any stretch of it that got no words.

mod features;
mod model;
mod score;
mod search;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use tipring_language::{Language, Recognition, RecognitionOptions, with_figures};
use tipring_signal::FRAME_SAMPLES;

use crate::favoured::FavouredWords;
use crate::recogniser::Segment;
use crate::spectrum;
use crate::tokens::Token;
use features::FeatureExtractor;
use model::{EncodedFrame, Model, SUBSAMPLING};
use search::Search;

/// The model is slower to write a full stop than whisper, on whose scale the thresholds are.
const STOP_ODDS: f32 = 2.0;
/// So many loud frames with no token among them are speech that was passed over.
const SKIPPED_FRAMES: usize = 50;
/// A token stands for the sound this far to each side of it.
const TOKEN_REACH_FRAMES: usize = 30;

pub struct Parakeet {
    model: Model,
    features: FeatureExtractor,
    banned: HashMap<Language, Vec<Token>>,
}

impl Parakeet {
    pub fn load(path: &Path, threads: usize) -> Result<Parakeet> {
        Ok(Parakeet {
            model: Model::load(path, threads)?,
            features: FeatureExtractor::new(),
            banned: HashMap::new(),
        })
    }

    pub fn hear(&mut self, segment: &Segment) -> Result<Recognition> {
        let (whole, token_frames) = self.transcribe(segment, 0..segment.spectra.len())?;
        let Some(skipped) = skipped_speech(&spectrum::loud_frames(segment.spectra), &token_frames)
        else {
            return Ok(whole);
        };
        // Heard by itself, a stretch is normalised to its own level, and has no earlier sentence to hide behind.
        let mut middle = self.transcribe(segment, skipped.clone())?.0;
        if middle.text.is_empty() && !segment.listen.marks_gaps {
            return Ok(whole);
        } else if middle.text.is_empty() {
            middle.text = Recognition::GAP.to_owned();
        }
        let mut beside =
            |frames: Range<usize>| match token_frames.iter().any(|at| frames.contains(at)) {
                true => self.hear(&segment.part(frames)),
                false => Ok(Recognition::default()),
            };
        let (before, after) = (
            beside(0..skipped.start)?,
            beside(skipped.end..segment.spectra.len())?,
        );
        Ok(before.followed_by(middle).followed_by(after))
    }

    /// The transcript of one word, with each expected answer's share of their likelihood as its score.
    pub fn hear_word(&mut self, segment: &Segment) -> Result<Recognition> {
        let encoded = self.encode(segment)?;
        Ok(Recognition {
            scores: score::answers(&mut self.model, &encoded, &segment.listen.answers)?,
            ..self.decode(&encoded, segment.listen)?.0
        })
    }

    /// The words in some of the segment's frames, and the frame of each token among those.
    fn transcribe(
        &mut self,
        segment: &Segment,
        frames: Range<usize>,
    ) -> Result<(Recognition, Vec<usize>)> {
        let encoded = self.encode(&segment.part(frames))?;
        self.decode(&encoded, segment.listen)
    }

    fn encode(&mut self, segment: &Segment) -> Result<Vec<EncodedFrame>> {
        if segment.samples.len() < SUBSAMPLING * FRAME_SAMPLES {
            return Ok(Vec::new());
        }
        self.model
            .encode(self.features.extract(segment.samples)?, segment.cancelled)
    }

    fn decode(
        &mut self,
        encoded: &[EncodedFrame],
        listen: &RecognitionOptions,
    ) -> Result<(Recognition, Vec<usize>)> {
        let banned = self.banned.entry(listen.language);
        let search = Search {
            banned: banned.or_insert_with(|| foreign_tokens(&self.model.tokens, listen.language)),
            favoured: FavouredWords::new(&listen.favoured),
            weighs_rivals: listen.question.is_some(),
        };
        let best = search.best(&mut self.model, encoded)?;
        let text = best
            .text
            .trim_start_matches(|c: char| !c.is_alphanumeric() && !"$£€¿¡".contains(c));
        if text.is_empty() {
            return Ok(Default::default());
        }
        let heard = Recognition {
            text: with_figures(text.trim_end(), listen.language),
            confidence: best.confidence.min(Recognition::MAX_CONFIDENCE),
            finished: STOP_ODDS * best.stop / (1.0 + (STOP_ODDS - 1.0) * best.stop),
            scores: Vec::new(),
        };
        Ok((
            heard,
            best.token_frames
                .iter()
                .map(|at| at * SUBSAMPLING)
                .collect(),
        ))
    }
}

/// The model cannot be told the language, and guesses wrongly from one word. So other scripts are ruled out.
fn foreign_tokens(tokens: &[String], language: Language) -> Vec<Token> {
    let is_own = |c: char| match language.code() {
        _ if c.is_ascii() || !c.is_alphabetic() => true,
        "en" => false,
        "el" => matches!(c, '\u{370}'..='\u{3ff}'),
        "bg" | "ru" | "uk" => matches!(c, '\u{400}'..='\u{4ff}'),
        _ => c < '\u{370}',
    };
    let is_foreign = |token: &str| token.starts_with('<') || !token.chars().all(is_own);
    let foreign = (0..).zip(tokens).filter(|(_, token)| is_foreign(token));
    foreign.map(|(token, _)| token).collect()
}

/// The first stretch between tokens, or beside them, that holds a good deal of speech. `None` if there are no tokens.
fn skipped_speech(is_loud: &[bool], token_frames: &[usize]) -> Option<Range<usize>> {
    let starts = [0]
        .into_iter()
        .chain(token_frames.iter().map(|at| at + TOKEN_REACH_FRAMES));
    let ends = token_frames
        .iter()
        .map(|at| at.saturating_sub(TOKEN_REACH_FRAMES));
    let mut gaps = starts
        .zip(ends.chain([is_loud.len()]))
        .map(|(start, end)| start..end);
    let loud_frames = |gap: &Range<usize>| {
        is_loud
            .get(gap.clone())
            .into_iter()
            .flatten()
            .filter(|it| **it)
            .count()
    };
    gaps.find(|gap| !token_frames.is_empty() && loud_frames(gap) >= SKIPPED_FRAMES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loud_sound_far_from_any_token_is_skipped_speech_and_a_pause_is_not() {
        let sound = |middle| [[true; 100], [middle; 100], [middle; 100], [true; 100]].concat();
        let tokens = [10, 50, 90, 310, 350, 390];
        assert_eq!(skipped_speech(&sound(true), &tokens), Some(120..280));
        assert_eq!(skipped_speech(&sound(false), &tokens), None);
        assert_eq!(skipped_speech(&sound(true), &[]), None);
    }
}
