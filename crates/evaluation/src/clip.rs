//! Something that a caller says, at the usual level of speech, with its words and the place of its speech.

use std::fmt;
use std::ops::Range;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use tipring_signal::{FRAME_SAMPLES, RATE_HZ, level};

/// The usual level of active speech on a line.
pub const SPEECH_DBM0: f32 = -20.0;
pub(crate) const SAMPLES_PER_MS: usize = RATE_HZ as usize / 1000;
/// A shorter sound is a click.
const SPEECH_FRAMES: usize = 3;
/// Kept on each side of the speech when clips are joined, since a weak consonant may lie there.
const MARGIN_SAMPLES: usize = 150 * SAMPLES_PER_MS;

#[derive(Clone, Default)]
pub struct Clip {
    pub name: String,
    pub text: String,
    pub samples: Vec<i16>,
    /// From the first sound of speech to the last.
    pub speech: Range<usize>,
}

impl Clip {
    /// Brings the frames within 20 dB of the loudest to [`SPEECH_DBM0`].
    pub fn new(name: &str, text: &str, samples: &[i16]) -> Result<Clip> {
        let frames = samples.chunks_exact(FRAME_SAMPLES);
        let peak = frames.clone().map(level::dbm0).fold(f32::MIN, f32::max);
        ensure!(peak > level::dbm0(&[]), "{name} holds no sound");
        let active = frames.filter(|frame| level::dbm0(frame) > peak - 20.0);
        let active: Vec<i16> = active.flatten().copied().collect();
        let samples = amplified(samples, SPEECH_DBM0 - level::dbm0(&active));
        Ok(Clip {
            name: name.to_owned(),
            text: text.to_owned(),
            speech: find_speech(&samples).unwrap_or(0..samples.len()),
            samples,
        })
    }

    /// One after another. Each pause, from speech to speech, is drawn from `pauses_ms` by the clips' names.
    pub fn join(clips: &[Clip], pauses_ms: Range<usize>) -> Clip {
        let each = |part: fn(&Clip) -> &str| Vec::from_iter(clips.iter().map(part));
        let mut whole = Clip {
            name: each(|clip| &clip.name).join(" + "),
            text: each(|clip| &clip.text).join(" "),
            ..Clip::default()
        };
        for (index, clip) in clips.iter().enumerate() {
            let drawn = draw(&format!("{} {index}", whole.name), pauses_ms.len());
            let start = match index {
                0 => MARGIN_SAMPLES,
                _ => whole.speech.end + (pauses_ms.start + drawn) * SAMPLES_PER_MS,
            };
            let lead = clip.speech.start.min(MARGIN_SAMPLES);
            let end = clip.samples.len().min(clip.speech.end + MARGIN_SAMPLES);
            whole.samples.resize(start - lead, 0);
            whole
                .samples
                .extend(&clip.samples[clip.speech.start - lead..end]);
            whole.speech = MARGIN_SAMPLES..start + clip.speech.len();
        }
        whole
    }

    /// As [`Clip::join`], with only the time to draw breath.
    pub fn without_a_stop(clips: &[Clip]) -> Clip {
        Clip::join(clips, 150..300)
    }
}

impl fmt::Display for Clip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: \"{}\"", self.name, self.text)
    }
}

/// A number under `limit` that is always the same for one seed.
pub(crate) fn draw(seed: &str, limit: usize) -> usize {
    let hash = Sha256::digest(seed);
    u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) as usize % limit.max(1)
}

pub(crate) fn amplified(samples: &[i16], gain_db: f32) -> Vec<i16> {
    let gain = 10f32.powf(gain_db / 20.0);
    let scale = |&sample: &i16| (f32::from(sample) * gain).round() as i16;
    samples.iter().map(scale).collect()
}

/// Speech is within 30 dB of the clip's peak and 10 dB over its noise, or else within 15 dB of the peak.
/// tipring's own detector is not used, since it is part of what is measured.
fn find_speech(samples: &[i16]) -> Option<Range<usize>> {
    let frames = samples.chunks_exact(FRAME_SAMPLES);
    let levels: Vec<f32> = frames.map(level::dbm0).collect();
    let mut ranked = levels.clone();
    ranked.sort_by(f32::total_cmp);
    let (peak, noise) = (*ranked.last()?, ranked[ranked.len() / 10]);
    let floor = (noise + 10.0).clamp(peak - 30.0, peak - 15.0);
    let is_speech = |run: &[f32]| run.iter().all(|&level| level > floor);
    let first = levels.windows(SPEECH_FRAMES).position(is_speech)?;
    let last = levels.windows(SPEECH_FRAMES).rposition(is_speech)?;
    Some(first * FRAME_SAMPLES..(last + SPEECH_FRAMES) * FRAME_SAMPLES)
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Half a second of a buzz, with a second of silence on each side.
    pub fn buzz() -> Clip {
        let sound = Vec::from_iter((0..4_000).map(|at| (at % 40 - 20) * 9));
        Clip::new(
            "buzz",
            "a",
            &[&[0; 8_000], &sound[..], &[0; 8_000]].concat(),
        )
        .unwrap()
    }

    #[test]
    fn the_level_is_that_of_the_speech_and_not_of_its_silence() {
        let clip = buzz();
        assert_eq!(clip.speech, 8_000..12_000);
        assert!((level::dbm0(&clip.samples[clip.speech]) - SPEECH_DBM0).abs() < 0.1);
        assert!(Clip::new("silence", "", &[0; 800]).is_err());
    }

    #[test]
    fn a_pause_is_counted_from_speech_to_speech() {
        let whole = Clip::join(&[buzz(), buzz()], 600..601);
        assert_eq!(whole.speech.len(), 4_000 + 4_800 + 4_000);
        assert_eq!(find_speech(&whole.samples), Some(whole.speech));
        assert_eq!(whole.text, "a a");
    }
}
