//! Tells the caller's sound from the line's noise, frame by frame and with no hangover.

use super::math::{dot, power, slide};
use super::{Block, level, samples_in};

const PITCH_SPAN: usize = samples_in(30);
const LONGEST_PERIOD: usize = 115;
const SHORTEST_PERIOD: usize = 20;

/// What one frame holds.
#[derive(Default)]
pub struct Activity {
    pub speech: bool,
    pub voiced: bool,
}

pub struct Detector {
    history: [f32; PITCH_SPAN + LONGEST_PERIOD],
    levels_dbm0: [f32; 80],
    floor_dbm0: f32,
    peak_dbm0: f32,
    loud_frames: u32,
}

impl Detector {
    pub fn new() -> Self {
        Self {
            history: [0.0; PITCH_SPAN + LONGEST_PERIOD],
            levels_dbm0: [-60.0; 80],
            floor_dbm0: -60.0,
            peak_dbm0: -60.0,
            loud_frames: 0,
        }
    }

    /// `masked` says that the frame is known to be something other than speech.
    pub fn push(&mut self, block: &Block, masked: bool) -> Activity {
        slide(&mut self.history, block);
        let dbm0 = level::of_power(power(block));
        slide(&mut self.levels_dbm0, &[dbm0]);
        let low = self.levels_dbm0.iter().copied().fold(0.0, f32::min);
        let high = self.levels_dbm0.iter().copied().fold(low, f32::max);
        if low < self.floor_dbm0 || high - low < 8.0 {
            self.floor_dbm0 = low.max(-64.0);
        }
        self.peak_dbm0 -= 0.03;
        if !masked {
            self.peak_dbm0 = self.peak_dbm0.max(dbm0);
        }
        let loud = !masked && dbm0 > (self.floor_dbm0 + 10.0).max(self.peak_dbm0 - 30.0);
        self.loud_frames = if loud {
            self.loud_frames.saturating_add(1)
        } else {
            0
        };
        let speech = self.loud_frames >= 2;
        Activity {
            speech,
            voiced: speech && self.periodicity() > 0.6,
        }
    }

    fn periodicity(&self) -> f32 {
        let now = &self.history[LONGEST_PERIOD..];
        let likeness = (SHORTEST_PERIOD..=LONGEST_PERIOD).map(|lag| {
            let then = &self.history[LONGEST_PERIOD - lag..][..PITCH_SPAN];
            dot(now, then) / (dot(now, now) * dot(then, then) + 1.0).sqrt()
        });
        likeness.fold(0.0, f32::max)
    }
}
