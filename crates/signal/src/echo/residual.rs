//! An upper bound on the residual echo, valid from the first frame. Sound above the bound is the caller's.

use std::ops::Range;

use super::SPAN_FRAMES;
use crate::math::{Fft, dot, hann, max_of, slide, take_peak};
use crate::{Block, FRAME_SAMPLES, level};

const WINDOW: usize = 2 * FRAME_SAMPLES;
/// In bins of 50 Hz. A line may echo, and a filter cancel, one band far better than another.
const BANDS: [Range<usize>; 2] = [0..20, 20..81];
/// The power gain of the worst hybrid: a return loss of 6 dB.
const WORST_GAIN: f32 = 0.25;
/// Each gain is the lowest seen so far, and the next sound may leak this many times more.
const MARGIN: f32 = 16.0;
/// Near the worst gain the margin is only this, or no caller could be heard at all.
const MIN_MARGIN: f32 = 4.0;
/// Each gain rises by this factor in a frame that measures it, to follow a line that gets worse.
const CREEP: f32 = 1.02;
/// When we play less than this, what comes back is more the line's noise than its echo.
const MIN_PLAYED_DBM0: f32 = -42.0;

/// The caller only ever adds power. So at each lag, the lowest ratio of power heard to power played bounds the
/// echo, even during double-talk.
pub struct ResidualBound {
    fft: Fft,
    window: Vec<f32>,
    played: [f32; WINDOW],
    residual: [f32; WINDOW],
    bands: [Band; BANDS.len()],
}

#[derive(Clone, Copy)]
struct Band {
    /// Frame powers, oldest first.
    played: [f32; SPAN_FRAMES],
    residual: [f32; 5],
    /// One for each entry of `played`, except the newest two.
    gains: [f32; SPAN_FRAMES - 2],
}

impl ResidualBound {
    pub fn new() -> Self {
        let band = Band {
            played: [0.0; _],
            residual: [0.0; _],
            gains: [WORST_GAIN; _],
        };
        Self {
            fft: Fft::new(WINDOW),
            window: hann(WINDOW),
            played: [0.0; _],
            residual: [0.0; _],
            bands: [band; _],
        }
    }

    /// Goes back to the worst gain, when the echo path has changed.
    pub fn reset(&mut self) {
        for band in &mut self.bands {
            band.gains.fill(WORST_GAIN);
        }
    }

    /// Takes a played frame and the canceller's residual, and says whether the residual is too loud to be echo. The
    /// echo's gain is taken to be at least `min_gain`.
    pub fn exceeded(&mut self, played: &Block, residual: &Block, min_gain: f32) -> bool {
        slide(&mut self.played, played);
        slide(&mut self.residual, residual);
        let (played, residual) = (
            self.band_powers(&self.played),
            self.band_powers(&self.residual),
        );
        let mut limit = 0.0;

        for (index, band) in self.bands.iter_mut().enumerate() {
            band.learn(played[index], residual[index]);
            limit += band.limit(min_gain);
        }
        residual.iter().sum::<f32>() > limit
    }

    /// Whether the residual is only one harmonic of `source`, the audio that is echoing now. The canceller misses a
    /// harmonic when our voice reaches a pitch that it has not yet adapted to.
    pub fn is_harmonic_of(&self, source: &[f32], gain: f32) -> bool {
        let mut residual = self.fft.powers(&self.residual, &self.window);
        let (peak, power) = take_peak(&mut residual, 2);
        let source = self
            .fft
            .powers(&source[source.len() - WINDOW..], &self.window);
        residual.iter().sum::<f32>() < 0.2 * power && power < 4.0 * gain * source[peak]
    }

    fn band_powers(&self, samples: &[f32]) -> [f32; BANDS.len()] {
        let bins = self.fft.powers(samples, &self.window);
        let scale = 2.0 / (WINDOW as f32 * dot(&self.window, &self.window));
        BANDS.map(|band| scale * bins[band].iter().sum::<f32>())
    }
}

impl Band {
    fn learn(&mut self, played: f32, residual: f32) {
        slide(&mut self.played, &[played]);
        slide(&mut self.residual, &[residual]);
        let min_played = level::power_of(MIN_PLAYED_DBM0).max(0.25 * max_of(&self.played));
        let residual = max_of(&self.residual);
        for (gain, &played) in self.gains.iter_mut().zip(&self.played) {
            if played > min_played {
                *gain = (*gain * CREEP).min((residual + 1.0) / played);
            }
        }
    }

    fn limit(&self, min_gain: f32) -> f32 {
        let allowed = |gain: f32| (MARGIN * gain).min(MIN_MARGIN * gain.max(WORST_GAIN));
        let lags = self.gains.iter().zip(self.played.windows(3));
        let measured = lags.map(|(&gain, played)| allowed(gain) * max_of(played));
        let assumed = min_gain.min(allowed(max_of(&self.gains).max(WORST_GAIN)));
        measured.fold(assumed * max_of(&self.played), f32::max)
    }
}
