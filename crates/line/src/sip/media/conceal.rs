//! Packet loss concealment: repeats the last pitch period with a fade, after G.711 Appendix I.

use std::collections::VecDeque;

/// Periods from 200 Hz down to 66 Hz. A higher voice repeats at a multiple of its own.
const PERIODS: std::ops::RangeInclusive<usize> = 40..=120;
/// The stretch that is matched against the past to find the period.
const MATCH_SAMPLES: usize = 160;
const HISTORY_SAMPLES: usize = MATCH_SAMPLES + *PERIODS.end();
/// A repeat keeps its level for 20 ms, so that one lost packet does not split a key's tone.
const LEVEL_SAMPLES: usize = 160;
/// A repeat is silent after 60 ms, before it turns into a buzz.
const SILENT_SAMPLES: usize = 480;
/// Real audio fades back in over 4 ms, which avoids a click.
const BLEND_SAMPLES: usize = 32;

pub struct Concealer {
    history: VecDeque<i16>,
    period: Vec<i16>,
    /// How much of the present loss has been filled.
    filled: usize,
}

impl Default for Concealer {
    fn default() -> Self {
        Concealer {
            history: vec![0; HISTORY_SAMPLES].into(),
            period: Vec::new(),
            filled: 0,
        }
    }
}

impl Concealer {
    /// Takes in real audio, and smooths its start if it ends a loss.
    pub fn heard(&mut self, samples: &mut [i16]) {
        if self.filled > 0 {
            for (at, sample) in samples.iter_mut().take(BLEND_SAMPLES).enumerate() {
                let real = (at + 1) as f32 / BLEND_SAMPLES as f32;
                *sample = (f32::from(*sample) * real + self.next() * (1.0 - real)) as i16;
            }
            self.filled = 0;
        }
        self.remember(samples);
    }

    /// Stands in for `count` samples that did not come.
    pub fn fill(&mut self, count: usize) -> Vec<i16> {
        if self.filled == 0 {
            self.period = last_period(self.history.make_contiguous()).to_vec();
        }
        let samples: Vec<i16> = (0..count).map(|_| self.next() as i16).collect();
        self.remember(&samples);
        samples
    }

    fn next(&mut self) -> f32 {
        let left = SILENT_SAMPLES.saturating_sub(self.filled) as f32;
        let gain = (left / (SILENT_SAMPLES - LEVEL_SAMPLES) as f32).min(1.0);
        let sample = self.period[self.filled % self.period.len()];
        self.filled += 1;
        f32::from(sample) * gain
    }

    fn remember(&mut self, samples: &[i16]) {
        self.history.extend(samples);
        self.history.drain(..samples.len());
    }
}

fn last_period(history: &[i16]) -> &[i16] {
    let dot = |a: &[i16], b: &[i16]| -> f32 {
        let products = a.iter().zip(b).map(|(&a, &b)| f32::from(a) * f32::from(b));
        products.sum()
    };
    let start = history.len() - MATCH_SAMPLES;
    let correlation = |period: usize| {
        let earlier = &history[start - period..][..MATCH_SAMPLES];
        dot(&history[start..], earlier) / (dot(earlier, earlier) + 1.0).sqrt()
    };
    let scored = PERIODS.map(|period| (correlation(period), period));
    let best = scored.max_by(|a, b| a.0.total_cmp(&b.0));
    &history[history.len() - best.map_or(*PERIODS.end(), |(_, period)| period)..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use tipring_signal::level::dbm0;

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn a_lost_packet_of_a_vowel_is_restored_and_a_long_loss_falls_silent(
            pitch_hz in 80.0..300.0f32,
            heard in 300..900usize,
        ) {
            let vowel = |at: usize| {
                let phase = std::f32::consts::TAU * pitch_hz * at as f32 / 8000.0;
                (4000.0 * phase.sin() + 2000.0 * (2.0 * phase).sin()) as i16
            };
            let mut concealer = Concealer::default();
            concealer.heard(&mut (0..heard).map(vowel).collect::<Vec<_>>());
            let filled = concealer.fill(160);
            let error: Vec<i16> = filled.iter().zip(heard..).map(|(&s, at)| s - vowel(at)).collect();
            prop_assert!(dbm0(&error) < dbm0(&filled) - 12.0);
            prop_assert!(concealer.fill(800)[320..].iter().all(|&sample| sample == 0));
        }
    }
}
