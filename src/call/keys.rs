//! Keys on their way to a question, from the audio and from the line's own reports.

use std::collections::VecDeque;

/// A line may report a key at any time during its tone, or a little before or after.
const SAME_PRESS_MS: u64 = 400;
const MAX_WAITING: usize = 64;

#[derive(Default)]
pub(super) struct Keys {
    /// Pressed, and not yet taken by a question.
    pub waiting: VecDeque<char>,
    /// Taken by the present question.
    pub entry: String,
    pub last_ms: u64,
    /// Presses that only one source has told of.
    unpaired: Vec<Press>,
}

struct Press {
    key: char,
    in_band: bool,
    until_ms: u64,
}

impl Keys {
    /// Whether this is a new press, and not the other source's report of one already counted.
    pub fn is_new(&mut self, key: char, in_band: bool, now_ms: u64) -> bool {
        self.unpaired.retain(|press| press.until_ms >= now_ms);
        match self
            .unpaired
            .iter()
            .position(|press| press.key == key && press.in_band != in_band)
        {
            Some(index) => drop(self.unpaired.remove(index)),
            None if self.unpaired.len() == MAX_WAITING => {}
            None => {
                self.unpaired.push(Press {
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
    pub fn held(&mut self, now_ms: u64) {
        if let Some(press) = self
            .unpaired
            .last_mut()
            .filter(|press| press.in_band && press.until_ms >= now_ms)
        {
            press.until_ms = now_ms + SAME_PRESS_MS;
        }
    }

    pub fn push(&mut self, key: char, now_ms: u64) {
        if self.waiting.len() + self.entry.len() < MAX_WAITING {
            self.waiting.push_back(key);
            self.last_ms = now_ms;
        }
    }
}
