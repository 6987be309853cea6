//! Measures a line for `tipring line test`: its noise floor, its echo's loss and delay, and a voice's level.

use std::f32::consts::TAU;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use realfft::num_complex::Complex32;

use super::math::{Fft, HIGH_PASS_HZ, HighPass, argmax, power, quantise};
use super::{FRAME_SAMPLES, RATE_HZ, level, samples_in};

/// The level of the test signal, which is about that of our voice.
pub const TEST_SIGNAL_DBM0: f32 = -18.0;
const TEST_SAMPLES: usize = samples_in(1536);
/// The longest delay that is looked for.
pub const MAX_DELAY_MS: u64 = 800;
/// An echo's correlation peak is at least this many times the RMS over all lags. Noise reaches about 4.
const MIN_PEAK: f32 = 7.0;
/// A voice is active when it is this far above the noise, and no further than this below its peak.
const ABOVE_NOISE_DB: f32 = 10.0;
const BELOW_PEAK_DB: f32 = 25.0;
/// Less sound than this is a click, not a voice to measure.
const MIN_VOICE_FRAMES: usize = 30;

/// How much of our own audio comes back, and how late.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Echo {
    /// The echo return loss.
    pub loss_db: f32,
    /// The delay of the strongest reflection.
    pub delay_ms: u64,
}

/// White noise across the telephone band, for [`echo`].
pub fn test_signal() -> Vec<i16> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let bins = (0..=TEST_SAMPLES / 2).map(|bin| {
        let in_band = (300..3400).contains(&(bin * RATE_HZ as usize / TEST_SAMPLES));
        Complex32::from_polar(f32::from(in_band), rng.random_range(0.0..TAU))
    });
    let samples = Fft::new(TEST_SAMPLES).inverse(bins.collect());
    let gain = level::rms(TEST_SIGNAL_DBM0) / power(&samples).sqrt();
    samples.iter().map(|it| quantise(it * gain)).collect()
}

/// The noise floor of a line on which nobody speaks. A cough or a click does not change it.
pub fn noise_dbm0(heard: &[i16]) -> f32 {
    level::of_power(median_power(&filtered(heard)))
}

/// The active speech level, if there is a voice.
pub fn voice_dbm0(heard: &[i16], noise_dbm0: f32) -> Option<f32> {
    let mut powers = frame_powers(&filtered(heard));
    let peak = level::of_power(*powers.iter().nth_back(MIN_VOICE_FRAMES / 3)?);
    let least = level::power_of((noise_dbm0 + ABOVE_NOISE_DB).max(peak - BELOW_PEAK_DB));
    powers.retain(|&power| power > least);
    (powers.len() >= MIN_VOICE_FRAMES)
        .then(|| level::of_power(powers.iter().sum::<f32>() / powers.len() as f32))
}

/// Measures the echo of the [`test_signal`] in `played`. Both slices start together, and outlast the echo.
pub fn echo(heard: &[i16], played: &[i16], noise_dbm0: f32) -> Option<Echo> {
    let (heard, played) = (filtered(heard), filtered(played));
    let size = 2 * heard.len().max(played.len());
    let fft = Fft::new(size.next_power_of_two().max(2));
    let mut cross = fft.forward(&heard);
    (cross.iter_mut().zip(fft.forward(&played))).for_each(|(a, b)| *a *= b.conj());
    let lags = fft.inverse(cross);
    let lags = lags.get(..samples_in(MAX_DELAY_MS))?;
    let delay = argmax(&lags.iter().map(|it| it.abs()).collect::<Vec<_>>());
    if lags[delay].abs() <= MIN_PEAK * power(lags).sqrt() {
        return None;
    }
    let loud = level::rms(TEST_SIGNAL_DBM0 - 20.0);
    let start = played.iter().position(|sample| sample.abs() > loud)?;
    let during =
        |samples: &[f32], from: usize| samples.get(from..from + TEST_SAMPLES).map(median_power);
    let returned = during(&heard, start + delay)? - level::power_of(noise_dbm0);
    Some(Echo {
        loss_db: level::of_power(during(&played, start)?) - level::of_power(returned),
        delay_ms: (delay / samples_in(1)) as u64,
    })
}

fn filtered(samples: &[i16]) -> Vec<f32> {
    let mut filter = HighPass::new(HIGH_PASS_HZ);
    samples.iter().map(|&it| filter.next(it.into())).collect()
}

/// Quietest first.
fn frame_powers(samples: &[f32]) -> Vec<f32> {
    let mut powers: Vec<f32> = samples.chunks_exact(FRAME_SAMPLES).map(power).collect();
    powers.sort_by(f32::total_cmp);
    powers
}

fn median_power(samples: &[f32]) -> f32 {
    let powers = frame_powers(samples);
    powers.get(powers.len() / 2).copied().unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{self, floats, line, silence, vowel};

    #[test]
    fn a_ringing_hybrid_is_measured_and_a_line_without_one_has_no_echo() {
        let played = [vec![0; 300], test_signal(), vec![0; 8000]].concat();
        for (loss_db, delay_ms) in [(3.0, 0), (12.0, 75), (25.0, 200), (36.0, 600)] {
            let heard = line(&testing::echo(&floats(&played), loss_db, delay_ms, 1));
            let found = echo(&heard, &played, -60.0).unwrap();
            assert!((found.loss_db - loss_db).abs() < 1.0, "{found:?}");
            assert!(found.delay_ms.abs_diff(delay_ms) <= 4, "{found:?}");
        }
        assert_eq!(echo(&line(&silence(2600)), &played, -60.0), None);
        assert_eq!(echo(&[], &[], -60.0), None);
    }

    #[test]
    fn pauses_do_not_lower_a_voice_and_a_word_does_not_raise_the_noise() {
        let heard = line(&[silence(2000), vowel(-27.0, 600, 1), silence(2000)].concat());
        assert!((noise_dbm0(&heard) + 60.0).abs() < 1.0);
        assert!((voice_dbm0(&heard, -60.0).unwrap() + 27.0).abs() < 1.0);
        assert_eq!(voice_dbm0(&heard[..16_000], -60.0), None);
    }
}
