//! DSP primitives that the detectors share: dot products, windows, FFTs and a high-pass filter.

use std::f32::consts::TAU;
use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::{RATE_HZ, level};

/// Below the telephone band there is only hum, rumble and a device's offset.
pub const HIGH_PASS_HZ: f32 = 180.0;

/// The sum of products, in independent lanes so that it compiles to vector instructions.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let length = a.len().min(b.len());
    let (a, a_rest) = a[..length].as_chunks::<8>();
    let (b, b_rest) = b[..length].as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// The element-wise product.
pub fn multiply(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// The mean square; zero for no samples.
pub fn power(samples: &[f32]) -> f32 {
    dot(samples, samples) / samples.len().max(1) as f32
}

/// The greatest of some powers.
pub fn max_of(powers: &[f32]) -> f32 {
    powers.iter().copied().fold(0.0, f32::max)
}

/// The index of the greatest value.
pub fn argmax(values: &[f32]) -> usize {
    (0..values.len())
        .max_by(|&a, &b| values[a].total_cmp(&values[b]))
        .unwrap_or(0)
}

/// Clears the strongest bin and `lobe` bins to each side. Gives its index and their power.
pub fn take_peak(bins: &mut [f32], lobe: usize) -> (usize, f32) {
    let peak = argmax(bins);
    let around = peak.saturating_sub(lobe)..bins.len().min(peak + lobe + 1);
    (peak, bins[around].iter_mut().map(std::mem::take).sum())
}

/// Drops the oldest samples of `history` to make room for `new` at its end.
pub fn slide<T: Copy>(history: &mut [T], new: &[T]) {
    history.copy_within(new.len().., 0);
    let kept = history.len() - new.len();
    history[kept..].copy_from_slice(new);
}

/// A Hann window.
pub fn hann(length: usize) -> Vec<f32> {
    (0..length)
        .map(|n| 0.5 - 0.5 * (TAU * (n as f32 + 0.5) / length as f32).cos())
        .collect()
}

/// Sample `n` of a sine.
pub fn sine(hz: f32, dbm0: f32, n: usize) -> f32 {
    let turns = (f64::from(hz) * n as f64 / f64::from(RATE_HZ)).fract();
    level::rms(dbm0) * 2f32.sqrt() * (TAU * turns as f32).sin()
}

/// The nearest 16-bit sample, clipped.
pub fn quantise(sample: f32) -> i16 {
    sample.round() as i16
}

/// Fourier transforms of one size.
pub struct Fft {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
}

impl Fft {
    pub fn new(size: usize) -> Self {
        let mut planner = RealFftPlanner::new();
        Self {
            forward: planner.plan_fft_forward(size),
            inverse: planner.plan_fft_inverse(size),
        }
    }

    /// The spectrum of `samples`, which are padded with zeros.
    pub fn forward(&self, samples: &[f32]) -> Vec<Complex32> {
        let mut input = self.forward.make_input_vec();
        input[..samples.len()].copy_from_slice(samples);
        let mut bins = self.forward.make_output_vec();
        (self.forward.process(&mut input, &mut bins)).expect("the plan made both buffers");
        bins
    }

    /// The samples whose spectrum is `bins`.
    pub fn inverse(&self, mut bins: Vec<Complex32>) -> Vec<f32> {
        let mut samples = self.inverse.make_output_vec();
        let scale = 1.0 / samples.len() as f32;
        bins.iter_mut().for_each(|bin| *bin *= scale);
        for end in [0, bins.len() - 1] {
            bins[end].im = 0.0;
        }
        (self.inverse.process(&mut bins, &mut samples)).expect("a real signal's whole spectrum");
        samples
    }

    /// The power in each bin of the windowed samples.
    pub fn powers(&self, samples: &[f32], window: &[f32]) -> Vec<f32> {
        let bins = self.forward(&multiply(samples, window));
        bins.iter().map(Complex32::norm_sqr).collect()
    }
}

/// A second-order Butterworth high-pass filter.
pub struct HighPass {
    gain: f32,
    feedback: [f32; 2],
    state: [f32; 2],
}

impl HighPass {
    pub fn new(corner_hz: f32) -> Self {
        let (sin, cos) = (TAU * corner_hz / RATE_HZ as f32).sin_cos();
        let damping = sin / 2f32.sqrt();
        Self {
            gain: (1.0 + cos) / 2.0 / (1.0 + damping),
            feedback: [-2.0 * cos, 1.0 - damping].map(|a| a / (1.0 + damping)),
            state: [0.0; 2],
        }
    }

    pub fn next(&mut self, sample: f32) -> f32 {
        let input = self.gain * sample;
        // The offset keeps the state out of the denormal range, where arithmetic is slow.
        let output = input + self.state[0] + 1e-9;
        self.state = [
            self.state[1] - 2.0 * input - self.feedback[0] * output,
            input - self.feedback[1] * output,
        ];
        output
    }
}
