//! Speech recognition: whisper on no more context than the speech needs.

mod decode;
mod logit_bias;
mod model;
mod score;
mod spectrum;

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use tipring_language::{NBestVote, Recognition, RecognitionOptions};
use tipring_signal::FRAME_SAMPLES;

use logit_bias::LogitBias;
use model::Model;
use spectrum::{Analyser, Spectrum, SpeechStats};

/// Longer sound is heard in parts, cut at quiet points.
const MAX_SEGMENT_FRAMES: usize = 2000;

/// The silence that the encoder is given after the sound, in positions of 20 ms.
const PADDING: usize = 64;
/// More padding means fewer dropped and doubled digits, and such answers end with a longer pause.
const EXACT_PADDING: usize = 160;
/// The padding for a second look.
const WIDE_PADDING: usize = 384;
/// Free speech with less confidence than this, and short enough to gain, is heard again with this padding.
const LOW_CONFIDENCE: f32 = 0.5;
const SHORT_SPEECH_FRAMES: usize = 800;
const THOROUGH_PADDING: usize = 640;
const FULL_PADDING: usize = 1500;
/// Lengths are rounded up to this, since each change of length has a cost.
const POSITION_STEP: usize = 32;
/// The contexts that are tried again on that padding.
const WIDE_CONTEXTS: usize = 2;
/// A word whose answers score in this range is settled by a look with the leading context and this padding.
const AMBIGUOUS: Range<f32> = 0.015..0.3;
const LEADING_PADDING: usize = 192;
/// What a leading context adds to the answers' scores in all, even for another word.
const LEADING_GAIN: f32 = 0.4;
/// With more probability than these, by the model's two ways of saying so, the sound is not words.
const MAX_END_PROBABILITY: f32 = 0.6;
const MAX_NO_SPEECH: f32 = 0.92;
const MAX_NO_SPEECH_FOR_ANSWERS: f32 = 0.95;
/// One noisy word can look nearly as silent as noise does. Above this, it must be recognised this clearly.
const HIGH_NO_SPEECH: f32 = 0.85;
const CLEAR_WORD: f32 = 0.2;

/// A whisper model, ready to hear.
pub struct Whisper {
    model: Model,
    analyser: Analyser,
}

/// One stretch of sound that fits the encoder.
struct Segment<'a> {
    samples: &'a [i16],
    spectra: &'a [Spectrum],
    listen: &'a RecognitionOptions,
    cancelled: &'a dyn Fn() -> bool,
}

impl Whisper {
    /// Loads any whisper model in GGML format.
    pub fn load(path: &Path, threads: usize) -> Result<Whisper> {
        Ok(Whisper {
            model: Model::load(path, threads)?,
            analyser: Analyser::new(),
        })
    }

    /// Recognises 8 kHz sound of any length. It fails once `cancelled` is true.
    pub fn hear(
        &mut self,
        mut samples: &[i16],
        listen: &RecognitionOptions,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Recognition> {
        let mut whole = Recognition::default();
        while !samples.is_empty() {
            let window = &samples[..samples.len().min(MAX_SEGMENT_FRAMES * FRAME_SAMPLES)];
            let spectra = self.analyser.spectra(window)?;
            let frames = if window.len() < samples.len() {
                spectrum::quiet_point(&spectra)
            } else {
                spectra.len()
            };
            let (taken, rest) = samples.split_at(window.len().min(frames * FRAME_SAMPLES));
            samples = rest;
            let heard = self.hear_segment(&Segment {
                samples: taken,
                spectra: &spectra[..frames],
                listen,
                cancelled,
            })?;
            if whole.text.is_empty() {
                whole = heard;
            } else if !heard.text.is_empty() {
                whole = Recognition {
                    text: format!("{} {}", whole.text, heard.text),
                    confidence: whole.confidence.min(heard.confidence),
                    finished: heard.finished,
                    scores: Vec::new(),
                };
            }
        }
        Ok(whole)
    }

    /// Gives back the memory that a long hearing needed.
    pub fn shrink(&mut self) -> Result<()> {
        self.model.shrink()
    }

    fn hear_segment(&mut self, part: &Segment) -> Result<Recognition> {
        if !spectrum::may_be_speech(part.spectra) {
            return Ok(Recognition::default());
        }
        let speech = SpeechStats::of(part.spectra);
        let padding = if part.listen.untrimmed {
            FULL_PADDING
        } else if part.listen.thorough || (part.listen.exact.is_some() && !speech.is_one_word()) {
            EXACT_PADDING
        } else {
            PADDING
        };
        let silent = self.encode(part, padding)?;
        let first = self.transcribe(part, speech, silent, &part.listen.context)?;
        let total: f32 = first.scores.iter().map(|(_, score)| score).sum();
        if let Some(leading) = part
            .listen
            .leading_context
            .as_ref()
            .filter(|_| AMBIGUOUS.contains(&total))
        {
            let silent = self.encode(part, LEADING_PADDING)?;
            let led = self.transcribe(part, speech, silent, leading)?.scores;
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
        if let Some(question) = &part.listen.exact {
            return self.vote(part, speech, silent, NBestVote::new(question, first));
        }
        if part.listen.thorough
            && first.confidence < LOW_CONFIDENCE
            && part.spectra.len() < SHORT_SPEECH_FRAMES
        {
            let silent = self.encode(part, THOROUGH_PADDING)?;
            let second = self.transcribe(part, speech, silent, &part.listen.context)?;
            // A transcript that ran away, or was lost, has no confidence at all.
            if second.confidence > 0.0 {
                return Ok(second);
            }
        }
        Ok(first)
    }

    /// Adds transcripts to the first until they settle the answer. Those that share its encoding are cheap.
    fn vote(
        &mut self,
        part: &Segment,
        speech: SpeechStats,
        silent: f32,
        mut ballot: NBestVote,
    ) -> Result<Recognition> {
        let RecognitionOptions {
            context,
            other_contexts,
            ..
        } = part.listen;
        for context in other_contexts {
            if !ballot.is_settled() {
                ballot.add(self.transcribe(part, speech, silent, context)?);
            }
        }
        if ballot.is_split() {
            let silent = self.encode(part, WIDE_PADDING)?;
            for context in [context]
                .into_iter()
                .chain(other_contexts)
                .take(WIDE_CONTEXTS)
            {
                if ballot.is_split() {
                    ballot.add(self.transcribe(part, speech, silent, context)?);
                }
            }
        }
        Ok(ballot.winner())
    }

    /// Runs the encoder, and gives the probability that the sound holds no speech.
    fn encode(&mut self, part: &Segment, padding: usize) -> Result<f32> {
        ensure!(!(part.cancelled)(), "cancelled");
        let positions = (part.spectra.len() / 2 + padding).next_multiple_of(POSITION_STEP);
        self.model
            .encode(part.samples, part.spectra, &self.analyser, positions)?;
        self.model.no_speech()
    }

    /// What the encoded sound says after `context`.
    fn transcribe(
        &mut self,
        part: &Segment,
        speech: SpeechStats,
        silent: f32,
        context: &str,
    ) -> Result<Recognition> {
        let model = &mut self.model;
        // Expected answers can still prove themselves below, as a word cut short must.
        let most_silent = if part.listen.answers.is_empty() {
            MAX_NO_SPEECH
        } else {
            MAX_NO_SPEECH_FOR_ANSWERS
        };
        if silent > most_silent {
            return Ok(Recognition::default());
        }
        let first = model.begin(context, part.listen.language)?;
        if decode::end_probability(model, &first) > MAX_END_PROBABILITY {
            return Ok(Recognition::default());
        }
        let favoured = LogitBias::new(&part.listen.favoured);
        let transcript =
            decode::transcribe(model, first.clone(), speech, &favoured, part.cancelled)?;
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
        let said = decode::normalise(text.as_bytes());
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
            let is_short =
                speech.is_one_word() && !said.starts_with(&decode::normalise(answer.as_bytes()));
            is_short || answer.split_whitespace().count() >= words
        };
        let answers: Vec<String> = part
            .listen
            .answers
            .iter()
            .filter(may_be_all)
            .cloned()
            .collect();
        let scores = score::answers(model, &first, &answers)?;
        let best_score = scores.iter().map(|(_, score)| *score).fold(0.0, f32::max);
        let clarity = if context.is_empty() {
            confidence
        } else if part.listen.leading_context.is_some() {
            // "Yes" and "yeah" share one answer's probability.
            scores.iter().map(|(_, score)| score).sum()
        } else {
            best_score
        };
        if silent > HIGH_NO_SPEECH && clarity < CLEAR_WORD {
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
