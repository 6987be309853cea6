//! How far the path in use can be relied on. A device's queue, and with it the delay, may change.

use super::EVIDENCE_DB;

/// Shares of the path's gain that may get through: while it is relied on, and otherwise.
const TRUSTED_LEAK: f32 = 0.003;
const DOUBTED_LEAK: f32 = 2.0;
/// Each prompt must bring this many frames of predicted echo, in which a stale path would fail.
const TRIAL_FRAMES: u32 = 5;
/// Evidence fades by this in each frame, so that chance in double talk does not add up.
const DECAY_DB: f32 = 0.5;

#[derive(Default)]
pub struct Confidence {
    /// The evidence that the path is better than none, and that it is worse.
    benefit_db: f32,
    harm_db: f32,
    converged: bool,
    tried_frames: u32,
}

impl Confidence {
    /// Takes how much quieter the path made a frame, and whether it predicted any echo there.
    pub fn push(&mut self, benefit_db: f32, predicted: bool) {
        self.tried_frames = TRIAL_FRAMES.min(self.tried_frames + u32::from(predicted));
        self.benefit_db = (self.benefit_db + benefit_db - DECAY_DB).clamp(0.0, EVIDENCE_DB);
        self.harm_db = (self.harm_db - benefit_db - DECAY_DB).max(0.0);
        if self.benefit_db >= EVIDENCE_DB {
            self.converged = true;
        } else if self.harm_db > EVIDENCE_DB / 4.0 {
            self.converged = false;
        }
    }

    /// We have stopped speaking.
    pub fn pause(&mut self) {
        self.benefit_db = 0.0;
        self.tried_frames = 0;
    }

    /// The path has been refined, so its past harm no longer counts.
    pub fn clear_harm(&mut self) {
        self.harm_db = 0.0;
    }

    /// Whether the path is clearly worse than none.
    pub fn has_diverged(&self) -> bool {
        self.harm_db > 2.0 * EVIDENCE_DB
    }

    /// The share of the path's gain that must be expected to get through.
    pub fn leak_share(&self) -> f32 {
        if self.converged && self.tried_frames == TRIAL_FRAMES {
            TRUSTED_LEAK
        } else {
            DOUBTED_LEAK
        }
    }
}
