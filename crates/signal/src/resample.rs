//! Sample-rate conversion with a polyphase windowed-sinc filter.
//!
//! A block (FFT) resampler would hold back a whole period of the two rates, which is 20 ms
//! between 22.05 and 8 kHz. This one holds back 3 ms and takes input of any length.

use std::f32::consts::PI;

use super::math::dot;

/// Half the filter's length, in samples at the lower rate.
const HALF_WIDTH: usize = 24;
/// The -6 dB point as a share of the lower Nyquist rate: at 8 kHz, flat to 3400 Hz.
const CUTOFF: f32 = 0.96;
/// Rates with no large common divisor round the position to one of this many phases.
const MAX_PHASES: u64 = 512;

/// Converts a whole signal. The result starts at the same instant and lasts as long.
///
/// # Panics
/// If a rate is zero.
pub fn convert(samples: &[f32], from_hz: u32, to_hz: u32) -> Vec<f32> {
    if from_hz == to_hz {
        return samples.to_vec();
    }
    let length = (samples.len() as u64 * u64::from(to_hz)).div_ceil(from_hz.into()) as usize;
    let mut stream = Resampler::new(from_hz, to_hz);
    let mut out = Vec::with_capacity(length);
    stream.push(samples, &mut out);
    stream.push(&vec![0.0; stream.taps / 2], &mut out);
    out.truncate(length);
    out
}

/// Converts a signal that arrives in pieces.
pub struct Resampler {
    /// One row of `taps` weights for each phase. Empty when the rates are equal.
    kernel: Vec<f32>,
    taps: usize,
    phases: u64,
    /// Time runs in ticks, of which both sample periods are whole numbers.
    input_ticks: u64,
    output_ticks: u64,
    /// Where in `pending` the next output's filter starts.
    at_tick: u64,
    pending: Vec<f32>,
}

impl Resampler {
    /// A resampler between two rates.
    ///
    /// # Panics
    /// If a rate is zero.
    pub fn new(from_hz: u32, to_hz: u32) -> Self {
        assert!(from_hz > 0 && to_hz > 0, "a sample rate of zero");
        let common = greatest_common_divisor(from_hz, to_hz);
        let input_ticks = u64::from(to_hz / common);
        let phases = input_ticks.min(MAX_PHASES);
        let stretch = (from_hz as f32 / to_hz as f32).max(1.0);
        let half_width = ((HALF_WIDTH as f32 * stretch) as usize).next_multiple_of(4);
        let mut kernel = Vec::new();
        if from_hz != to_hz {
            for phase in 0..phases {
                let centre = (half_width - 1) as f32 + phase as f32 / phases as f32;
                let weights = (0..2 * half_width).map(|tap| tap as f32 - centre);
                kernel.extend(weights.map(|at| weight(at, half_width as f32, CUTOFF / stretch)));
            }
        }
        Self {
            kernel,
            taps: 2 * half_width,
            phases,
            input_ticks,
            output_ticks: u64::from(from_hz / common),
            at_tick: 0,
            pending: vec![0.0; half_width - 1],
        }
    }

    /// Appends to `out` every sample that `input` completes.
    pub fn push(&mut self, input: &[f32], out: &mut Vec<f32>) {
        if self.kernel.is_empty() {
            return out.extend_from_slice(input);
        }
        self.pending.extend_from_slice(input);
        let mut start = 0;
        while let Some(span) = self.pending.get(start..start + self.taps) {
            let phase = (self.at_tick * self.phases / self.input_ticks) as usize;
            out.push(dot(span, &self.kernel[phase * self.taps..]));
            self.at_tick += self.output_ticks;
            start += (self.at_tick / self.input_ticks) as usize;
            self.at_tick %= self.input_ticks;
        }
        self.pending.drain(..start);
    }
}

/// A sinc under a Blackman window, `at` input samples from its centre.
fn weight(at: f32, half_width: f32, cutoff: f32) -> f32 {
    let sinc = if at == 0.0 {
        cutoff
    } else {
        (PI * cutoff * at).sin() / (PI * at)
    };
    let cos = (PI * at / half_width).cos();
    sinc * (0.34 + 0.5 * cos + 0.16 * cos * cos)
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second_of(hz: f64, rate_hz: u32) -> Vec<f32> {
        let step = std::f64::consts::TAU * hz / f64::from(rate_hz);
        (0..rate_hz)
            .map(|n| (step * f64::from(n)).sin() as f32)
            .collect()
    }

    #[test]
    fn the_telephone_band_keeps_its_level_and_timing() {
        for other_hz in [8000, 11025, 16000, 22050, 44100, 44101, 48000] {
            for (from_hz, to_hz) in [(8000, other_hz), (other_hz, 8000)] {
                for hz in [300.0, 1000.0, 3400.0] {
                    let got = convert(&second_of(hz, from_hz), from_hz, to_hz);
                    let wanted = second_of(hz, to_hz);
                    assert_eq!(got.len(), wanted.len());
                    for n in 200..got.len() - 200 {
                        let error = (got[n] - wanted[n]).abs();
                        assert!(error < 0.01, "{hz} Hz, {from_hz} to {to_hz}: {error}");
                    }
                }
            }
        }
    }

    #[test]
    fn what_would_alias_into_the_band_is_70_db_down() {
        for hz in [4600.0, 6000.0, 10000.0] {
            let got = convert(&second_of(hz, 22050), 22050, 8000);
            assert!(got[100..7900].iter().all(|s| s.abs() < 0.0003), "{hz} Hz");
        }
    }

    #[test]
    fn a_stream_gives_the_same_samples_at_most_4_ms_late() {
        let input = second_of(440.0, 44100);
        let (mut stream, mut out) = (Resampler::new(44100, 8000), Vec::new());
        for piece in input.chunks(37) {
            stream.push(piece, &mut out);
        }
        assert!(out.len() >= 8000 - 32);
        assert_eq!(out, convert(&input, 44100, 8000)[..out.len()]);
    }

    #[test]
    fn nothing_gives_nothing() {
        assert!(convert(&[], 8000, 16000).is_empty());
    }
}
