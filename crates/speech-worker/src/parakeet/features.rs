//! Parakeet's input from 8 kHz audio: log-mel frames, with each band normalised over the clip.

use std::f32::consts::TAU;
use std::sync::Arc;

use anyhow::Result;
use realfft::{RealFftPlanner, RealToComplex};

use crate::mel::MelBank;

pub const BANDS: usize = 128;
/// In samples at 16 kHz.
const WINDOW: usize = 400;
const HOP: usize = 160;
const FFT: usize = 512;
const PRE_EMPHASIS: f32 = 0.97;
const POWER_FLOOR: f32 = 1.0 / (1 << 24) as f32;

pub struct FeatureExtractor {
    fft: Arc<dyn RealToComplex<f32>>,
    window: Vec<f32>,
    bank: MelBank,
}

impl FeatureExtractor {
    pub fn new() -> FeatureExtractor {
        let hann = |n| 0.5 - 0.5 * (TAU * n as f32 / (WINDOW - 1) as f32).cos();
        FeatureExtractor {
            fft: RealFftPlanner::new().plan_fft_forward(FFT),
            window: (0..WINDOW).map(hann).collect(),
            bank: MelBank::new(BANDS, FFT / 2 + 1),
        }
    }

    /// [`BANDS`] values for each 10 ms.
    pub fn extract(&self, samples: &[i16]) -> Result<Vec<f32>> {
        let mut signal = vec![0.0; WINDOW / 2];
        let mut previous = 0.0;
        let emphasise = |sample| sample - PRE_EMPHASIS * std::mem::replace(&mut previous, sample);
        signal.extend(upsample(samples).map(emphasise));
        signal.extend([0.0; WINDOW / 2]);

        let (mut input, mut output) = (self.fft.make_input_vec(), self.fft.make_output_vec());
        let mut mel = Vec::new();
        for span in signal
            .windows(WINDOW)
            .step_by(HOP)
            .take(2 * samples.len() / HOP)
        {
            input.clear();
            input.extend(span.iter().zip(&self.window).map(|(a, b)| a * b));
            input.resize(FFT, 0.0);
            self.fft.process(&mut input, &mut output)?;
            let power = Vec::from_iter(output.iter().map(|bin| bin.norm_sqr()));
            mel.extend(self.bank.apply(&power).map(|it| (it + POWER_FLOOR).ln()));
        }
        standardise(&mut mel);
        Ok(mel)
    }
}

/// Doubles the rate by cubic interpolation. That leaves a weak image of the speech above 4 kHz, which the model
/// prefers: with a steep filter, those bands hold only rounding noise, and normalising them makes it loud.
fn upsample(samples: &[i16]) -> impl Iterator<Item = f32> {
    let at = |n: usize| samples.get(n).map_or(0.0, |it| f32::from(*it) / 32768.0);
    (0..samples.len()).flat_map(move |n| {
        let outer = at(n.wrapping_sub(1)) + at(n + 2);
        [at(n), (9.0 * (at(n) + at(n + 1)) - outer) / 16.0]
    })
}

/// Gives each band a mean of 0 and a deviation of 1.
fn standardise(mel: &mut [f32]) {
    let frames = mel.as_chunks_mut::<BANDS>().0;
    let count = frames.len() as f32;
    for band in 0..BANDS {
        let values = || frames.iter().map(|frame| frame[band]);
        let mean = values().sum::<f32>() / count;
        let squares: f32 = values().map(|value| (value - mean).powi(2)).sum();
        let deviation = (squares / (count - 1.0).max(1.0)).sqrt() + 1e-5;
        for frame in frames.iter_mut() {
            frame[band] = (frame[band] - mean) / deviation;
        }
    }
}
