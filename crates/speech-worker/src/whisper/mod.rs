//! Speech recognition with whisper: trims the audio context to the speech, transcribes, and tries again when in
//! doubt.

mod decode;
mod logit_bias;
mod model;
mod score;

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use tipring_language::{NBestVote, Recognition, RecognitionOptions};

use logit_bias::LogitBias;
use model::Model;

use crate::recogniser::Segment;
use crate::spectrum::SpeechStats;
use crate::tokens::normalise;

/// The silence that the encoder is given after the sound, in positions of 20 ms.
const PADDING: usize = 64;
/// More padding means fewer dropped and doubled digits, and such answers end with a longer pause.
const EXACT_PADDING: usize = 160;
/// The padding for a second pass, when the transcripts' vote is split.
const WIDE_PADDING: usize = 384;
/// Free speech with less confidence than this, and short enough to gain, is transcribed again with this padding.
const LOW_CONFIDENCE: f32 = 0.5;
const SHORT_SPEECH_FRAMES: usize = 800;
const THOROUGH_PADDING: usize = 640;
/// Lengths are rounded up to this, since each change of length has a cost.
const POSITION_STEP: usize = 32;
/// The contexts that are tried again on that padding.
const WIDE_CONTEXTS: usize = 2;
/// When the answers' scores total in this range, a pass with the leading context and this padding decides.
const AMBIGUOUS: Range<f32> = 0.015..0.3;
const LEADING_PADDING: usize = 192;
/// What a leading context adds to the answers' scores in all, even for another word.
const LEADING_GAIN: f32 = 0.4;
/// The audio is not words if its end-of-text or its no-speech probability is above these.
const MAX_END_PROBABILITY: f32 = 0.6;
const MAX_NO_SPEECH: f32 = 0.92;
const MAX_NO_SPEECH_FOR_ANSWERS: f32 = 0.95;
/// One noisy word can have nearly the no-speech probability of noise. Above this, it must score this well.
const HIGH_NO_SPEECH: f32 = 0.85;
const CLEAR_WORD: f32 = 0.2;

pub struct Whisper {
    model: Model,
}

impl Whisper {
    /// Loads any whisper model in GGML format.
    pub fn load(path: &Path, threads: usize) -> Result<Whisper> {
        Ok(Whisper {
            model: Model::load(path, threads)?,
        })
    }

    /// Frees the scratch memory of a long transcription.
    pub fn shrink(&mut self) -> Result<()> {
        self.model.shrink()
    }

    pub fn hear(&mut self, segment: &Segment) -> Result<Recognition> {
        let (speech, listen) = (SpeechStats::of(segment.spectra), segment.listen);
        let padding = if listen.thorough || (listen.exact().is_some() && !speech.is_one_word()) {
            EXACT_PADDING
        } else {
            PADDING
        };
        let no_speech = self.encode(segment, padding)?;
        let first = self.transcribe(segment, speech, no_speech, &listen.context)?;
        let total: f32 = first.scores.iter().map(|(_, score)| score).sum();
        if let Some(leading) = listen
            .leading_context
            .as_ref()
            .filter(|_| AMBIGUOUS.contains(&total))
        {
            let no_speech = self.encode(segment, LEADING_PADDING)?;
            let led = self.transcribe(segment, speech, no_speech, leading)?.scores;
            let total: f32 = led.iter().map(|(_, score)| score).sum();
            let kept = 1.0 - LEADING_GAIN / total;
            let scores = led
                .into_iter()
                .map(|(answer, score)| (answer, score * kept));
            return Ok(Recognition {
                scores: scores.filter(|(_, score)| *score > 0.0).collect(),
                ..first
            });
        }
        if first.text.is_empty() {
            return Ok(first);
        }
        if let Some(question) = listen.exact() {
            return self.vote(segment, speech, no_speech, NBestVote::new(question, first));
        }
        if listen.thorough
            && first.confidence < LOW_CONFIDENCE
            && segment.spectra.len() < SHORT_SPEECH_FRAMES
        {
            let no_speech = self.encode(segment, THOROUGH_PADDING)?;
            let second = self.transcribe(segment, speech, no_speech, &listen.context)?;
            // A transcript that ran away, or was lost, has no confidence at all.
            if second.confidence > 0.0 {
                return Ok(second);
            }
        }
        Ok(first)
    }

    /// Adds transcripts to the first until their vote is decided. Those that share its encoding are cheap.
    fn vote(
        &mut self,
        segment: &Segment,
        speech: SpeechStats,
        no_speech: f32,
        mut vote: NBestVote,
    ) -> Result<Recognition> {
        let RecognitionOptions {
            context,
            other_contexts,
            ..
        } = segment.listen;
        for context in other_contexts {
            if !vote.is_settled() {
                vote.add(self.transcribe(segment, speech, no_speech, context)?);
            }
        }
        if vote.is_split() {
            let no_speech = self.encode(segment, WIDE_PADDING)?;
            for context in [context]
                .into_iter()
                .chain(other_contexts)
                .take(WIDE_CONTEXTS)
            {
                if vote.is_split() {
                    vote.add(self.transcribe(segment, speech, no_speech, context)?);
                }
            }
        }
        Ok(vote.winner())
    }

    /// Runs the encoder, and gives the probability that the sound holds no speech.
    fn encode(&mut self, segment: &Segment, padding: usize) -> Result<f32> {
        ensure!(!(segment.cancelled)(), "cancelled");
        let positions = (segment.spectra.len() / 2 + padding).next_multiple_of(POSITION_STEP);
        self.model
            .encode(segment.samples, segment.spectra, positions)?;
        self.model.no_speech()
    }

    /// Decodes the encoded audio, with `context` as the prompt.
    fn transcribe(
        &mut self,
        segment: &Segment,
        speech: SpeechStats,
        no_speech: f32,
        context: &str,
    ) -> Result<Recognition> {
        let (model, listen) = (&mut self.model, segment.listen);
        // Expected answers get a higher limit, which a word cut short needs. Their scores are checked below.
        let max_no_speech = if listen.answers.is_empty() {
            MAX_NO_SPEECH
        } else {
            MAX_NO_SPEECH_FOR_ANSWERS
        };
        if no_speech > max_no_speech {
            return Ok(Recognition::default());
        }
        let first = model.begin(context, listen.language)?;
        if decode::end_probability(model, &first) > MAX_END_PROBABILITY {
            return Ok(Recognition::default());
        }
        let favoured = LogitBias::new(&listen.favoured);
        let transcript =
            decode::transcribe(model, first.clone(), speech, &favoured, segment.cancelled)?;
        let bytes: Vec<u8> = transcript
            .tokens
            .iter()
            .flat_map(|(token, _)| model.bytes(*token))
            .copied()
            .collect();
        let text = String::from_utf8_lossy(&bytes).replace('"', "");
        let text = text
            .trim_start_matches(|c: char| !c.is_alphanumeric() && c != '$')
            .trim_end()
            .to_owned();
        let said = normalise(text.as_bytes());
        let is_invented = transcript.overran || decode::is_too_long(&said, speech.frames + 20);
        let confidence = if is_invented {
            0.0
        } else {
            score::confidence(model, &transcript)
        };
        let finished = score::finished(model, &transcript, speech.fade_db);
        // An answer's score says only how the speech starts, so it must not stand for a longer one.
        let words = text.split_whitespace().count();
        let may_be_all = |answer: &&String| {
            let is_short = speech.is_one_word() && !said.starts_with(&normalise(answer.as_bytes()));
            is_short || answer.split_whitespace().count() >= words
        };
        let answers: Vec<String> = listen.answers.iter().filter(may_be_all).cloned().collect();
        let scores = score::answers(model, &first, &answers)?;
        let best_score = scores.iter().map(|(_, score)| *score).fold(0.0, f32::max);
        let clarity = if context.is_empty() {
            confidence
        } else if listen.leading_context.is_some() {
            // "Yes" and "yeah" share one answer's probability.
            scores.iter().map(|(_, score)| score).sum()
        } else {
            best_score
        };
        if no_speech > HIGH_NO_SPEECH && clarity < CLEAR_WORD {
            return Ok(Recognition::default());
        }
        Ok(Recognition {
            text,
            confidence,
            finished,
            scores,
        })
    }
}
