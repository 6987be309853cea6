//! Feeds audio to the line a little at a time, so that barge-in can stop it at once.

use std::collections::VecDeque;

use super::io::{ActionQueue, CallAction};

/// 400 ms: enough to ride out a stall of the call's task.
const AHEAD_SAMPLES: u64 = 3_200;

#[derive(Default)]
pub(super) struct Playback {
    waiting: VecDeque<i16>,
    sent_samples: u64,
    taken_samples: u64,
    /// What was sent before this point has been flushed.
    flushed_samples: u64,
}

impl Playback {
    pub fn play(&mut self, samples: &[i16], out: &mut ActionQueue) {
        self.waiting.extend(samples);
        self.top_up(self.taken_samples, out);
    }

    /// Sends more audio, given the line's count of the samples that have left its queue.
    pub fn top_up(&mut self, samples: u64, out: &mut ActionQueue) {
        self.taken_samples = samples;
        let room = AHEAD_SAMPLES.saturating_sub(self.sent_samples.saturating_sub(samples));
        let length = self.waiting.len().min(room as usize);
        if length > 0 {
            self.sent_samples += length as u64;
            out.push(CallAction::Play(self.waiting.drain(..length).collect()));
        }
    }

    pub fn stop(&mut self, out: &mut ActionQueue) {
        if !self.is_idle() {
            self.waiting.clear();
            self.flushed_samples = self.sent_samples;
            out.push(CallAction::Flush);
        }
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.taken_samples.max(self.flushed_samples) >= self.sent_samples
    }
}
