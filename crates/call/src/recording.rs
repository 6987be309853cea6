//! The call's one recording: both sides mixed, with every key and every secret answer muted.

use super::io::{ActionQueue, CallAction};
use tipring_signal::{Frame, FrameAnalysis, RATE_HZ};

/// A key is known only some way into its tone, so this much is held back to be muted.
const HELD_SAMPLES: usize = 800;
const PART_SAMPLES: usize = 5 * RATE_HZ as usize;
/// A key's tone fades, and a secret may run on after its answer has been taken.
const AFTER_KEY_MS: u64 = 60;
const AFTER_SECRET_MS: u64 = 1_500;

#[derive(Default)]
pub(super) struct CallRecording {
    pub is_running: bool,
    /// Nothing is saved for now, as what the caller is saying may yet have to be muted.
    pub is_held: bool,
    samples: Vec<i16>,
    caller_muted_until_ms: u64,
}

impl CallRecording {
    /// `played` is `None` while keys are being sent.
    pub fn push(
        &mut self,
        sound: &FrameAnalysis,
        played: Option<&Frame>,
        secret: bool,
        now_ms: u64,
        out: &mut ActionQueue,
    ) {
        if secret || sound.key_down {
            let until_ms = now_ms
                + match secret {
                    true => AFTER_SECRET_MS,
                    false => AFTER_KEY_MS,
                };
            if now_ms > self.caller_muted_until_ms {
                self.mute_last(0);
            }
            self.caller_muted_until_ms = self.caller_muted_until_ms.max(until_ms);
        }
        if !self.is_running {
            return;
        }
        let caller = i16::from(now_ms > self.caller_muted_until_ms && played.is_some());
        self.samples.extend((0..sound.clean.len()).map(|n| {
            (caller * sound.clean[n]).saturating_add(played.map_or(0, |played| played[n]))
        }));
        if !self.is_held && self.samples.len() >= PART_SAMPLES + HELD_SAMPLES {
            out.push(CallAction::SaveRecording(
                self.samples.drain(..PART_SAMPLES).collect(),
            ));
        }
    }

    /// Mutes so many samples, and the moment before them.
    pub fn mute_last(&mut self, samples: usize) {
        let from = self.samples.len().saturating_sub(samples + HELD_SAMPLES);
        self.samples[from..].fill(0);
    }

    pub fn finish(&mut self, out: &mut ActionQueue) {
        if !self.samples.is_empty() {
            out.push(CallAction::SaveRecording(std::mem::take(&mut self.samples)));
        }
    }
}
