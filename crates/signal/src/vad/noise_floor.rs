//! Tracks the noise floor for the VAD.

use crate::level;
use crate::math::slide;

/// The floor's first and lowest value, so nothing quieter is taken for speech.
const QUIET_DBM0: f32 = -62.0;
/// Noise varies by this much around its mean, when averaged over [`SMOOTHING`] frames.
const NOISE_SPREAD_DB: f32 = 2.5;
const SMOOTHING: usize = 3;
/// Steady sound with no voice near it is noise after this many frames. It has to be quick:
/// a mobile's noise gate opens just before the caller's first word.
const NOISE_FRAMES: usize = 8;
/// Nobody holds a sound steady for this long, so it is noise even if it has a pitch.
const DRONE_FRAMES: usize = 80;
/// Nobody speaks for this long without a gap, so the quietest moment in it is noise, steady or not.
const BREATH_FRAMES: usize = 400;

pub struct NoiseFloor {
    powers: [f32; SMOOTHING],
    /// Smoothed levels, oldest first.
    levels_dbm0: [f32; BREATH_FRAMES],
    dbm0: f32,
}

impl NoiseFloor {
    pub fn new() -> Self {
        Self {
            powers: [0.0; SMOOTHING],
            levels_dbm0: [QUIET_DBM0; BREATH_FRAMES],
            dbm0: QUIET_DBM0,
        }
    }

    pub fn dbm0(&self) -> f32 {
        self.dbm0
    }

    /// `in_word` says that a steady sound now may well be part of a word.
    pub fn push(&mut self, power: f32, in_word: bool) {
        slide(&mut self.powers, &[power]);
        let now = level::of_power(self.powers.iter().sum::<f32>() / SMOOTHING as f32);
        slide(&mut self.levels_dbm0, &[now]);

        let steady = self.steady_dbm0(if in_word { DRONE_FRAMES } else { NOISE_FRAMES });
        let quietest = self.levels_dbm0.iter().copied().fold(now, f32::min);
        self.dbm0 = steady
            .unwrap_or(self.dbm0)
            .min(now + NOISE_SPREAD_DB)
            .max(quietest)
            .max(QUIET_DBM0);
    }

    /// The mean level of the latest frames, if they all lie near it.
    fn steady_dbm0(&self, frames: usize) -> Option<f32> {
        let latest = &self.levels_dbm0[BREATH_FRAMES - frames..];
        let mean = latest.iter().sum::<f32>() / frames as f32;
        let near = |dbm0: &f32| (dbm0 - mean).abs() <= NOISE_SPREAD_DB;
        latest.iter().all(near).then_some(mean)
    }
}
