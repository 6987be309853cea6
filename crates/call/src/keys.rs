//! Buffers DTMF keys for the next question, and counts once a key that is both heard in band and reported by the line.

use std::collections::VecDeque;

/// A line may report a key at any time during its tone, or a little before or after.
const SAME_PRESS_MS: u64 = 400;
/// Keys closer together than this are one burst, pressed without listening.
const BURST_MS: u64 = 700;
const MAX_WAITING: usize = 64;

#[derive(Default)]
pub(super) struct KeyBuffer {
    /// Pressed, and not yet taken by a question.
    pub waiting: VecDeque<char>,
    /// Taken by the present question.
    pub entry: String,
    pub last_ms: u64,
    /// The last entry ended by its length, and the caller may still close it with `#`.
    may_end_with_hash: bool,
    /// Presses that only one of the two sources has reported.
    unpaired: Vec<KeyPress>,
}

struct KeyPress {
    key: char,
    in_band: bool,
    until_ms: u64,
}

impl KeyBuffer {
    /// Whether this is a new press, and not the other source's report of one already counted.
    pub fn is_new(&mut self, key: char, in_band: bool, now_ms: u64) -> bool {
        self.unpaired.retain(|press| press.until_ms >= now_ms);
        let is_twin = |press: &KeyPress| press.key == key && press.in_band != in_band;
        match self.unpaired.iter().position(is_twin) {
            Some(index) => drop(self.unpaired.remove(index)),
            None if self.unpaired.len() == MAX_WAITING => {}
            None => {
                self.unpaired.push(KeyPress {
                    key,
                    in_band,
                    until_ms: now_ms + SAME_PRESS_MS,
                });
                return true;
            }
        }
        false
    }

    /// The latest key's tone is still sounding.
    pub fn extend_press(&mut self, now_ms: u64) {
        let latest = self.unpaired.last_mut();
        if let Some(press) = latest.filter(|press| press.in_band && press.until_ms >= now_ms) {
            press.until_ms = now_ms + SAME_PRESS_MS;
        }
    }

    /// With `ignores_burst`, a key that closely follows another is dropped.
    pub fn push(&mut self, key: char, ignores_burst: bool, now_ms: u64) {
        let runs_on = self.last_ms > 0 && now_ms < self.last_ms + BURST_MS;
        let closes = std::mem::take(&mut self.may_end_with_hash) && key == '#';
        if !(runs_on && (ignores_burst || closes))
            && self.waiting.len() + self.entry.len() < MAX_WAITING
        {
            self.waiting.push_back(key);
        }
        self.last_ms = now_ms;
    }

    pub fn finish_entry(&mut self) -> String {
        self.may_end_with_hash = self.entry.len() > 1 && !self.entry.ends_with('#');
        std::mem::take(&mut self.entry)
    }
}
