//! The spectra of 8 kHz audio, and the cheap measures of them that are taken before any model runs.

use std::f32::consts::TAU;
use std::sync::Arc;

use anyhow::Result;
use realfft::{RealFftPlanner, RealToComplex};
use tipring_signal::FRAME_SAMPLES;

/// Whisper's 25 ms window. Its bins lie 40 Hz apart at any rate, so nothing need be resampled.
const WINDOW: usize = 200;
const BINS: usize = WINDOW / 2 + 1;
/// A frame's power at about -58 dBm0.
const AUDIBLE: f32 = 3e-3;

/// The power in each bin of one 10 ms frame.
pub type Spectrum = [f32; BINS];

/// Turns samples into spectra.
pub struct Analyser {
    fft: Arc<dyn RealToComplex<f32>>,
    window: Vec<f32>,
}

impl Analyser {
    pub fn new() -> Analyser {
        // Hann, doubled to make up for half as many samples as at 16 kHz.
        let window = (0..WINDOW).map(|n| (1.0 - (TAU * n as f32 / WINDOW as f32).cos()) / 32768.0);
        Analyser {
            fft: RealFftPlanner::new().plan_fft_forward(WINDOW),
            window: window.collect(),
        }
    }

    /// One spectrum for each 10 ms.
    pub fn spectra(&self, samples: &[i16]) -> Result<Vec<Spectrum>> {
        let (mut input, mut output) = (self.fft.make_input_vec(), self.fft.make_output_vec());
        let mut scratch = self.fft.make_scratch_vec();
        let spectrum = |centre: usize| {
            for (n, (slot, weight)) in input.iter_mut().zip(&self.window).enumerate() {
                let sample = (centre + n)
                    .checked_sub(WINDOW / 2)
                    .and_then(|at| samples.get(at));
                *slot = sample.map_or(0.0, |sample| f32::from(*sample) * weight);
            }
            self.fft
                .process_with_scratch(&mut input, &mut output, &mut scratch)?;
            Ok(std::array::from_fn(|bin| output[bin].norm_sqr()))
        };
        (0..samples.len())
            .step_by(FRAME_SAMPLES)
            .map(spectrum)
            .collect()
    }
}

/// The power of each frame from 200 Hz up, which leaves out hum.
fn levels(spectra: &[Spectrum]) -> Vec<f32> {
    spectra
        .iter()
        .map(|power| power[5..].iter().sum())
        .collect()
}

/// Which frames are as loud as the speaker's vowels.
pub fn loud_frames(spectra: &[Spectrum]) -> Vec<bool> {
    const BELOW_LOUD: f32 = 10.0;
    let levels = levels(spectra);
    let mut sorted = levels.clone();
    sorted.sort_by(f32::total_cmp);
    let share = |percent: usize| sorted.get(sorted.len() * percent / 100).unwrap_or(&0.0);
    let threshold = (share(95) / BELOW_LOUD).max(share(10) * BELOW_LOUD);
    levels.iter().map(|level| *level > threshold).collect()
}

/// Rough measures of the speech that some sound holds.
#[derive(Clone, Copy)]
pub struct SpeechStats {
    /// The frames that are within 30 dB of the loudest and clear of the noise.
    pub frames: usize,
    /// The strong peaks of power in the vowels' band. Weak syllables go uncounted.
    pub syllables: usize,
    /// How far its last 300 ms lie below its loud parts.
    pub fade_db: f32,
}

impl SpeechStats {
    pub fn of(spectra: &[Spectrum]) -> SpeechStats {
        let levels = levels(spectra);
        let mut sorted = levels.clone();
        sorted.sort_by(f32::total_cmp);
        let noise = sorted.get(sorted.len() / 10).unwrap_or(&0.0);
        let loudest = sorted.last().unwrap_or(&0.0);
        let threshold = (loudest / 1000.0).max((noise * 4.0).min(loudest / 30.0));
        let speech = &sorted[sorted.partition_point(|level| *level < threshold)..];
        let end = levels.iter().rposition(|level| *level >= threshold);
        SpeechStats {
            frames: speech.len(),
            syllables: syllables(spectra),
            fade_db: end.map_or(0.0, |end| {
                fade_db(&levels[..=end], speech[speech.len() * 9 / 10])
            }),
        }
    }

    /// Whether this is no more than one word.
    pub fn is_one_word(self) -> bool {
        self.frames < 80 && self.syllables <= 2
    }
}

fn fade_db(levels: &[f32], loud: f32) -> f32 {
    const FRAMES: usize = 30;
    /// A stop's silence would count for more on a quiet line than on a noisy one.
    const DEEPEST_DB: f32 = 40.0;
    let last = &levels[levels.len().saturating_sub(FRAMES)..];
    let drops = last
        .iter()
        .map(|level| (10.0 * (loud / level).log10()).min(DEEPEST_DB));
    drops.sum::<f32>() / last.len() as f32
}

fn syllables(spectra: &[Spectrum]) -> usize {
    /// A peak rises and falls by this factor in power.
    const SWELL: f32 = 3.0;
    let vowels: Vec<f32> = spectra
        .iter()
        .map(|power| power[8..50].iter().sum())
        .collect();
    let smooth: Vec<f32> = vowels.windows(5).map(|span| span.iter().sum()).collect();
    let threshold = smooth.iter().copied().fold(0.0, f32::max) / 15.0;
    let (mut count, mut rising, mut extreme) = (0, false, 0.0);
    for level in smooth {
        if rising == (level > extreme) {
            extreme = level;
        } else if rising && level * SWELL < extreme {
            (rising, extreme) = (false, level);
        } else if !rising && level > extreme * SWELL && level > threshold {
            (count, rising, extreme) = (count + 1, true, level);
        }
    }
    count
}

/// Whether the sound could be a voice: loud enough, longer than a click, and neither hiss nor pure tones.
pub fn may_be_speech(spectra: &[Spectrum]) -> bool {
    let levels = levels(spectra);
    let threshold = (levels.iter().copied().fold(0.0, f32::max) / 100.0).max(AUDIBLE);
    let loud: Vec<&Spectrum> = spectra
        .iter()
        .zip(levels)
        .filter(|(_, level)| *level >= threshold)
        .map(|(power, _)| power)
        .collect();
    let tonal = loud
        .iter()
        .filter(|power| share_of_peaks(power, 2) > 0.995)
        .count();
    let shaped = loud
        .iter()
        .filter(|power| share_of_peaks(power, 4) > 0.65)
        .count();
    shaped >= 5 && tonal * 10 < loud.len() * 7
}

/// The share of a frame's power that its strongest peaks hold.
fn share_of_peaks(power: &Spectrum, peaks: usize) -> f32 {
    let mut rest = *power;
    rest[..5].fill(0.0);
    let total: f32 = rest.iter().sum();
    for _ in 0..peaks {
        let peak = (0..BINS)
            .max_by(|a, b| rest[*a].total_cmp(&rest[*b]))
            .unwrap_or(0);
        rest[peak.saturating_sub(2)..(peak + 3).min(BINS)].fill(0.0);
    }
    1.0 - rest.iter().sum::<f32>() / total
}

/// The middle of the quietest fifth of a second in the later half of the frames.
pub fn quiet_point(spectra: &[Spectrum]) -> usize {
    const SPAN: usize = 20;
    let half = spectra.len() / 2;
    let levels = levels(&spectra[half..]);
    let sums = levels.windows(SPAN).map(|span| span.iter().sum::<f32>());
    sums.enumerate()
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(spectra.len(), |(at, _)| half + at + SPAN / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_voice_that_dies_away_has_a_fade_however_long_the_silence_after_it() {
        let fade_db = |loss_db: f32, silent_samples: usize| {
            let sound = (0..8_000).map(|n| {
                let lost_db = loss_db * (n - 4_800).max(0) as f32 / 3_200.0;
                (8_000.0 * 10f32.powf(-lost_db / 20.0) * (n as f32 * 0.5).sin()) as i16
            });
            let samples = [vec![0; 1_600], sound.collect(), vec![0; silent_samples]].concat();
            SpeechStats::of(&Analyser::new().spectra(&samples).unwrap()).fade_db
        };
        for silent_samples in [320, 4_000] {
            assert!(fade_db(0.0, silent_samples) < 3.0);
            assert!((14.0..19.0).contains(&fade_db(25.0, silent_samples)));
        }
    }
}
