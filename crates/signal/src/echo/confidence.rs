//! Tracks whether the echo path in use has converged or diverged. A device's buffering can change its delay.

use super::EVIDENCE_DB;

/// The share of the path's gain that may leak: once it has converged, and before that.
const TRUSTED_LEAK: f32 = 0.003;
const DOUBTED_LEAK: f32 = 2.0;
/// Each prompt must bring this many frames of predicted echo, in which a stale path would fail.
const TRIAL_FRAMES: u32 = 5;
/// Evidence decays by this in each frame, so that chance gains in double-talk do not add up.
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
    /// Takes a frame's ERLE, and whether the path predicted any echo in it.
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

    /// Call when we stop speaking: the next prompt tests the path again.
    pub fn pause(&mut self) {
        self.benefit_db = 0.0;
        self.tried_frames = 0;
    }

    /// Call when the path has been refitted, so that its past errors no longer count.
    pub fn clear_harm(&mut self) {
        self.harm_db = 0.0;
    }

    /// Whether the path is clearly worse than none.
    pub fn has_diverged(&self) -> bool {
        self.harm_db > 2.0 * EVIDENCE_DB
    }

    /// The share of the path's gain that may leak through as residual echo.
    pub fn leak_share(&self) -> f32 {
        if self.converged && self.tried_frames == TRIAL_FRAMES {
            TRUSTED_LEAK
        } else {
            DOUBTED_LEAK
        }
    }
}
