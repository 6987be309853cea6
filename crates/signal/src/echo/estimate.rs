//! Estimates the echo path's delay and taps from the last second of audio, by weighted least squares.
//!
//! An adaptive filter (NLMS) needs seconds of speech and a double-talk detector. Least squares needs about a tenth
//! of a second, and double-talk only has to be weighted down.

use realfft::num_complex::Complex32;

use super::{EchoPath, SAME_DELAY, SPAN_FRAMES, TAPS};
use crate::math::{Fft, argmax, dot, multiply, power};
use crate::{FRAME_SAMPLES, RATE_HZ, level};

/// The samples of each direction that are kept, and the size of every transform.
pub const HISTORY: usize = 128 * FRAME_SAMPLES;
/// Heard samples before this one may echo what is no longer kept.
const FIRST_USABLE: usize = SPAN_FRAMES * FRAME_SAMPLES;
/// Taps ahead of the strongest, for a path that builds up slowly.
pub const LEAD_TAPS: usize = 64;
/// One over the strongest tap's expected variance. It holds the response still where the audio has no energy.
const REGULARISATION: f32 = 200.0;
const ITERATIONS: usize = 8;
/// The assumed noise in a frame is at least this, plus G.711's quantisation noise.
const MIN_NOISE_DBM0: f32 = -62.0;
const QUANTISATION_SHARE: f32 = 3e-4;

pub struct PathEstimator {
    fft: Fft,
    /// The prior on each tap's size, relative to the strongest. Expecting a short response smooths the estimate
    /// across frequencies.
    envelope: [f32; TAPS],
}

impl PathEstimator {
    pub fn new() -> Self {
        Self {
            fft: Fft::new(HISTORY),
            envelope: std::array::from_fn(|tap| {
                0.1 + (-(tap.abs_diff(LEAD_TAPS) as f32) / 30.0).exp()
            }),
        }
    }

    /// The path that best explains `heard` by `played`.
    pub fn fit(&self, played: &[f32], heard: &[f32], known: Option<&EchoPath>) -> EchoPath {
        let source = self.fft.forward(played);
        let residual = match known {
            Some(path) => self.residual(heard, &source, path),
            None => heard.to_vec(),
        };
        let weights = weights(heard, &residual);
        let peak = self.delay(&source, heard, &weights);
        let delay = peak.saturating_sub(LEAD_TAPS);
        let (mut path, residual) = match known {
            Some(path) if path.delay.abs_diff(delay) <= SAME_DELAY => (path.clone(), residual),
            _ => (EchoPath::silent(delay), heard.to_vec()),
        };
        self.refine(&mut path, played, &source, &residual, &weights);
        path.gain = self.gain(&path);
        path
    }

    fn residual(&self, heard: &[f32], source: &[Complex32], path: &EchoPath) -> Vec<f32> {
        let echo = self.echo(source, path.delay, &path.taps);
        heard.iter().zip(echo).map(|(h, e)| h - e).collect()
    }

    /// The lag of the strongest reflection, by GCC-PHAT. With plain correlation, the harmonics of a voice would
    /// give a peak at every pitch period.
    fn delay(&self, source: &[Complex32], heard: &[f32], weights: &[f32]) -> usize {
        let mut levelled = weighted(heard, weights);
        // Both signals stop at the same instant, which would look like a reflection at lag zero.
        for (age, sample) in levelled.iter_mut().rev().take(FRAME_SAMPLES).enumerate() {
            *sample *= age as f32 / FRAME_SAMPLES as f32;
        }
        let mut cross = self.fft.forward(&levelled);
        for (bin, (cross, source)) in cross.iter_mut().zip(source).enumerate() {
            let product = *cross * source.conj();
            let scale = f32::from(in_band(bin)) / (product.norm_sqr().sqrt() + 1e-6);
            *cross = product * scale;
        }
        let lags = self.fft.inverse(cross);
        let strengths = lags[..FIRST_USABLE - TAPS].iter().map(|c| c.abs());
        argmax(&Vec::from_iter(strengths))
    }

    /// Adds to `path` the taps that best explain `residual`, by preconditioned conjugate gradients.
    fn refine(
        &self,
        path: &mut EchoPath,
        played: &[f32],
        source: &[Complex32],
        residual: &[f32],
        weights: &[f32],
    ) {
        let whitener = self.whitener(played, &weights[path.delay..]);
        let mut gradient = self.correlate(source, path.delay, residual, weights);
        let taper = |taps: &[f32]| multiply(taps, &self.envelope);
        let mut direction = vec![0.0; TAPS];
        let mut previous = 1.0;
        for _ in 0..ITERATIONS {
            let white = taper(&self.convolve(&whitener, &taper(&gradient)));
            let progress = dot(&gradient, &white);
            if !progress.is_normal() {
                break;
            }
            for (direction, white) in direction.iter_mut().zip(white) {
                *direction = white + *direction * progress / previous;
            }
            previous = progress;
            let echo = self.echo(source, path.delay, &direction);
            let mut curvature = self.correlate(source, path.delay, &echo, weights);
            for tap in 0..TAPS {
                curvature[tap] += REGULARISATION * direction[tap] / self.envelope[tap].powi(2);
            }
            let step = progress / dot(&direction, &curvature);
            add_scaled(&mut path.taps, step, &direction);
            add_scaled(&mut gradient, -step, &curvature);
        }
    }

    /// The preconditioner: one over the played spectrum, smoothed to the resolution of the taps.
    fn whitener(&self, played: &[f32], weights: &[f32]) -> Vec<Complex32> {
        let mut whitener = self.fft.forward(&weighted(played, weights));
        for bins in whitener.chunks_mut(2 * HISTORY / TAPS) {
            let mean = bins.iter().map(Complex32::norm_sqr).sum::<f32>() / bins.len() as f32;
            bins.fill(Complex32::from(1.0 / (mean + REGULARISATION)));
        }
        whitener
    }

    /// The path's greatest power gain in the telephone band.
    fn gain(&self, path: &EchoPath) -> f32 {
        let response = self.fft.forward(&path.taps);
        let band = (0..response.len()).filter(|&bin| in_band(bin));
        band.map(|bin| response[bin].norm_sqr()).fold(0.0, f32::max)
    }

    fn echo(&self, source: &[Complex32], delay: usize, taps: &[f32]) -> Vec<f32> {
        let mut echo = self.convolve(source, taps);
        echo.rotate_right(delay);
        echo
    }

    fn convolve(&self, spectrum: &[Complex32], samples: &[f32]) -> Vec<f32> {
        let mut bins = self.fft.forward(samples);
        bins.iter_mut().zip(spectrum).for_each(|(a, b)| *a *= b);
        self.fft.inverse(bins)
    }

    /// The weighted correlation of `samples` with the source, at each tap's lag.
    fn correlate(
        &self,
        source: &[Complex32],
        delay: usize,
        samples: &[f32],
        weights: &[f32],
    ) -> Vec<f32> {
        let mut bins = self.fft.forward(&multiply(samples, weights));
        (bins.iter_mut().zip(source)).for_each(|(a, b)| *a *= b.conj());
        self.fft.inverse(bins)[delay..delay + TAPS].to_vec()
    }
}

/// Each sample's weight: one over the residual power in its frame.
fn weights(heard: &[f32], residual: &[f32]) -> Vec<f32> {
    let least = level::power_of(MIN_NOISE_DBM0);
    let mut weights = vec![0.0; HISTORY];
    for start in (FIRST_USABLE..HISTORY).step_by(FRAME_SAMPLES) {
        let frame = start..start + FRAME_SAMPLES;
        let rounding = QUANTISATION_SHARE * power(&heard[frame.clone()]);
        let unexplained = power(&residual[frame.clone()]);
        weights[frame].fill(1.0 / (unexplained + rounding + least));
    }
    weights
}

/// Scales each sample so that its power has its weight.
fn weighted(samples: &[f32], weights: &[f32]) -> Vec<f32> {
    let pairs = samples.iter().zip(weights);
    pairs.map(|(s, weight)| s * weight.sqrt()).collect()
}

fn in_band(bin: usize) -> bool {
    (300..3400).contains(&(bin * RATE_HZ as usize / HISTORY))
}

fn add_scaled(sum: &mut [f32], scale: f32, values: &[f32]) {
    (sum.iter_mut().zip(values)).for_each(|(sum, value)| *sum += scale * value);
}
