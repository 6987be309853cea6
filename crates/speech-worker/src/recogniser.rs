//! The one way in to speech recognition: cuts audio into segments, and gives each to Parakeet, to whisper, or to both.

use std::ops::Range;

use anyhow::{Result, bail};
use tipring_language::{Recognition, RecognitionOptions};
use tipring_signal::FRAME_SAMPLES;

use crate::parakeet::Parakeet;
use crate::spectrum::{self, Analyser, Spectrum, SpeechStats};
use crate::whisper::Whisper;

/// Longer audio is transcribed in segments, cut at quiet points.
const MAX_SEGMENT_FRAMES: usize = 2000;
/// A lone word of free text is put to whisper too below this confidence, and taken from it above this.
const DOUBTFUL_WORD: f32 = 0.5;

/// The models that a job may use.
pub struct Recogniser<'a> {
    pub parakeet: Option<&'a mut Parakeet>,
    pub whisper: Option<&'a mut Whisper>,
    pub analyser: &'a Analyser,
}

/// One stretch of audio that fits an encoder.
#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub samples: &'a [i16],
    pub spectra: &'a [Spectrum],
    pub listen: &'a RecognitionOptions,
    pub cancelled: &'a dyn Fn() -> bool,
}

impl<'a> Segment<'a> {
    pub fn part(&self, frames: Range<usize>) -> Segment<'a> {
        let sample = |frame: usize| self.samples.len().min(frame * FRAME_SAMPLES);
        Segment {
            samples: &self.samples[sample(frames.start)..sample(frames.end)],
            spectra: &self.spectra[frames],
            ..*self
        }
    }
}

impl Recogniser<'_> {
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
            let spectra = &self.analyser.spectra(window)?;
            let frames = match window.len() < samples.len() {
                true => spectrum::quiet_point(spectra),
                false => spectra.len(),
            };
            let segment = Segment {
                samples: window,
                spectra,
                listen,
                cancelled,
            }
            .part(0..frames);
            samples = &samples[segment.samples.len()..];
            if spectrum::may_be_speech(segment.spectra) {
                whole = whole.followed_by(self.hear_segment(&segment)?);
            }
        }
        Ok(whole)
    }

    fn hear_segment(&mut self, segment: &Segment) -> Result<Recognition> {
        let (parakeet, whisper) = match (&mut self.parakeet, &mut self.whisper) {
            (Some(parakeet), Some(whisper)) => (parakeet, whisper),
            (Some(parakeet), None) => return parakeet.hear(segment),
            (None, Some(whisper)) => return whisper.hear(segment),
            (None, None) => bail!("no speech recogniser is loaded"),
        };
        let (listen, is_one_word) = (
            segment.listen,
            SpeechStats::of(segment.spectra).is_one_word(),
        );
        let Some(question) = &listen.question else {
            let large = parakeet.hear(segment)?;
            if is_one_word && large.confidence < DOUBTFUL_WORD {
                let small = whisper.hear(segment)?;
                return Ok(if small.confidence > DOUBTFUL_WORD {
                    small
                } else {
                    large
                });
            }
            return Ok(large);
        };
        // whisper is quicker on one word, and can score it against the answers.
        let is_scored = is_one_word && !listen.answers.is_empty();
        let first = if is_scored {
            whisper.hear(segment)?
        } else {
            parakeet.hear(segment)?
        };
        Ok(match is_scored {
            _ if question.is_settled_by(&first) => first,
            true => question.combine_word(parakeet.hear_word(segment)?, first),
            false => question.combine(first, whisper.hear(segment)?),
        })
    }
}
