//! How far the path in use can be relied on. A device's queue, and with it the delay, may change.

use super::PROOF_DB;

/// Shares of the path's gain that may get through: while it is relied on, and otherwise.
const TRUSTED_LEAK: f32 = 0.003;
const DOUBTED_LEAK: f32 = 2.0;
/// Each prompt must bring this many frames of predicted echo, in which a stale path would fail.
const TRIAL_FRAMES: u32 = 5;
/// Evidence fades by this in each frame, so that chance in double talk does not add up.
const FADE_DB: f32 = 0.5;

#[derive(Default)]
pub struct Trust {
    /// The evidence that the path is better than none, and that it is worse.
    merit_db: f32,
    harm_db: f32,
    proven: bool,
    tried_frames: u32,
}

impl Trust {
    /// Takes how much quieter the path made a frame, and whether it predicted any echo there.
    pub fn push(&mut self, benefit_db: f32, predicted: bool) {
        self.tried_frames = TRIAL_FRAMES.min(self.tried_frames + u32::from(predicted));
        self.merit_db = (self.merit_db + benefit_db - FADE_DB).clamp(0.0, PROOF_DB);
        self.harm_db = (self.harm_db - benefit_db - FADE_DB).max(0.0);
        if self.merit_db >= PROOF_DB {
            self.proven = true;
        } else if self.harm_db > PROOF_DB / 4.0 {
            self.proven = false;
        }
    }

    /// We have stopped speaking.
    pub fn pause(&mut self) {
        self.merit_db = 0.0;
        self.tried_frames = 0;
    }

    /// The path has been refined, so its past harm no longer counts.
    pub fn forgive(&mut self) {
        self.harm_db = 0.0;
    }

    /// Whether the path is clearly worse than none.
    pub fn is_lost(&self) -> bool {
        self.harm_db > 2.0 * PROOF_DB
    }

    /// The share of the path's gain that must be expected to get through.
    pub fn leak_share(&self) -> f32 {
        if self.proven && self.tried_frames == TRIAL_FRAMES {
            TRUSTED_LEAK
        } else {
            DOUBTED_LEAK
        }
    }
}
