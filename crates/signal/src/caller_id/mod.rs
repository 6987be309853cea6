//! Caller ID: the caller's number and name, and the decoder that reads them from on-hook audio.

mod fsk;
mod message;

use serde::{Deserialize, Serialize};

use super::{FRAME_MS, Frame, dtmf};
pub use message::{CallerIdMessage, CallerIdTime};

/// What networks and devices send in place of a number or a name.
const PLACEHOLDERS: [&str; 16] = [
    "p",
    "o",
    "anonymous",
    "blocked",
    "no caller id",
    "not available",
    "out of area",
    "private",
    "private caller",
    "private number",
    "restricted",
    "unavailable",
    "unknown",
    "unknown caller",
    "unknown name",
    "withheld",
];
/// Far more than any network sends; the rest of a field is dropped.
const MAX_FIELD_CHARS: usize = 64;
/// Keys further apart than this are not one message.
const KEY_GAP_MS: u64 = 500;

/// The caller as the network names them. The default is withheld or unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallerId {
    pub number: Option<String>,
    pub name: Option<String>,
}

impl CallerId {
    /// Cleans both fields: control characters go, and an empty field or a placeholder such as
    /// `P` or `anonymous` counts as withheld.
    pub fn new(number: &str, name: &str) -> Self {
        Self {
            number: clean_field(number),
            name: clean_field(name),
        }
    }
}

fn clean_field(text: &str) -> Option<String> {
    let printable = text.chars().filter(|c| !c.is_control());
    let text: String = printable.take(MAX_FIELD_CHARS).collect();
    let text = text.trim();
    let plain = text.to_lowercase().replace(['_', '-'], " ");
    (!text.is_empty() && !PLACEHOLDERS.contains(&plain.as_str())).then(|| text.into())
}

/// Reads caller ID from on-hook audio: Bell 202 or V.23 (SDMF and MDMF), or DTMF.
#[derive(Default)]
pub struct Decoder {
    fsk: fsk::Demodulator,
    dtmf: dtmf::Receiver,
    keys: String,
    since_key_ms: u64,
}

impl Decoder {
    /// Gives a valid message in the frame that completes it.
    pub fn push(&mut self, frame: &Frame) -> Option<CallerIdMessage> {
        let by_keys = self.push_keys(frame).map(CallerIdMessage::from);
        self.fsk.push(frame).or(by_keys)
    }

    fn push_keys(&mut self, frame: &Frame) -> Option<CallerId> {
        self.since_key_ms += FRAME_MS;
        let key = self.dtmf.push(&frame.map(f32::from)).key?;
        if std::mem::take(&mut self.since_key_ms) > KEY_GAP_MS || self.keys.len() > MAX_FIELD_CHARS
        {
            self.keys.clear();
        }
        if !matches!(key, 'C' | '#') {
            self.keys.push(key);
            return None;
        }
        message::from_keys(&std::mem::take(&mut self.keys))
    }
}

/// The first caller ID in a recording. Bare digits and `#` do not count here: with no hook state
/// to go by, they are more likely a caller's own keys.
pub(super) fn find(frames: &[Frame]) -> Option<CallerId> {
    let mut decoder = Decoder::default();
    frames.iter().find_map(|frame| {
        let bare = decoder.keys.starts_with(|key: char| key.is_ascii_digit());
        let by_keys = decoder.push_keys(frame).filter(|_| !bare);
        decoder.fsk.push(frame).map(|it| it.caller).or(by_keys)
    })
}

#[cfg(test)]
mod tests;
