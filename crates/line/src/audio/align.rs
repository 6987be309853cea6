//! Aligns a sound card's played samples with its recorded ones, as the echo reference, through drift and overruns.

use std::collections::VecDeque;

use super::PERIOD_SAMPLES;

/// The backlog is judged by its lowest point in this many heard samples: 250 ms.
const WINDOW_SAMPLES: usize = 2000;

/// Played samples that wait for a heard one.
///
/// A device buffers a sample for a period or more before playing it. So as long as the backlog falls to a period
/// now and then, the reference never lags its echo.
#[derive(Debug, Default)]
pub struct Aligner {
    backlog: VecDeque<i16>,
    lowest: Option<usize>,
    window_samples: usize,
    /// Whether the backlog from the start of the streams has been trimmed.
    pub is_settled: bool,
}

impl Aligner {
    pub fn played(&mut self, sample: i16) {
        self.backlog.push_back(sample);
    }

    /// The reference for the next heard sample.
    pub fn heard(&mut self) -> i16 {
        let reference = self.backlog.pop_front().unwrap_or(0);
        let lowest = self
            .lowest
            .map_or(self.backlog.len(), |n| n.min(self.backlog.len()));
        self.lowest = Some(lowest);
        self.window_samples += 1;
        if self.window_samples == WINDOW_SAMPLES {
            // Each trim shifts the echo's delay, so it is made seldom and in full.
            if lowest > PERIOD_SAMPLES {
                self.backlog.drain(..lowest);
            }
            (self.lowest, self.window_samples) = (None, 0);
            self.is_settled = true;
        }
        reference
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs both clocks by periods, losing capture for a second if asked. Gives the largest backlog
    /// in the last minute, and how often the pairing shifted.
    fn run(minutes: u64, drift_ppm: f64, overrun: bool) -> (usize, usize) {
        let mut aligner = Aligner::default();
        let periods = minutes * 60 * 8000 / PERIOD_SAMPLES as u64;
        let (mut played, mut largest, mut shifts, mut last) = (0u64, 0, 0, 0i16);
        for period in 1..=periods {
            while (played as f64) < period as f64 * (1.0 + drift_ppm / 1e6) * PERIOD_SAMPLES as f64
            {
                for _ in 0..PERIOD_SAMPLES {
                    played += 1;
                    aligner.played(played as i16);
                }
            }
            if overrun && (100..150).contains(&period) {
                continue;
            }
            let before = last;
            last = (0..PERIOD_SAMPLES).fold(0, |_, _| aligner.heard());
            shifts += usize::from(last.wrapping_sub(before) != PERIOD_SAMPLES as i16);
            if period > periods - periods / minutes {
                largest = largest.max(aligner.backlog.len());
            }
        }
        (largest, shifts)
    }

    #[test]
    fn an_hour_of_drift_either_way_builds_up_no_delay() {
        for drift_ppm in [-200.0, 200.0] {
            let (largest, shifts) = run(60, drift_ppm, false);
            assert!(largest <= 2 * PERIOD_SAMPLES, "{largest}");
            let periods_drifted = 3600 * 8000 / 5000 / PERIOD_SAMPLES;
            assert!(shifts <= 2 * periods_drifted, "{shifts}");
        }
    }

    #[test]
    fn an_overrun_is_made_good_and_equal_clocks_never_shift() {
        assert_eq!(run(2, 0.0, true), (0, 1));
        assert_eq!(run(2, 0.0, false), (0, 0));
    }
}
