//! Call-progress tones (dial, busy, ringback and so on): their kinds, their synthesis and their detector.

mod bursts;
mod detector;
mod plans;

use serde::{Deserialize, Serialize};

use super::math::{quantise, sine};
use super::{Country, samples_in};
pub(super) use detector::Detector;
pub use detector::busy_detection_ms;
pub use plans::COUNTRIES;

/// The level of a synthesised tone's strongest part.
const SENT_DBM0: f32 = -16.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    /// The exchange waits for a number. Steady or stuttered.
    Dial,
    /// The other end is engaged, or has hung up.
    Busy,
    /// The network cannot put the call through (reorder).
    Congestion,
    /// The other end is ringing.
    Ringback,
    /// A fax machine is calling (CNG).
    Fax,
    /// The three rising notes before a network announcement (SIT).
    Special,
}

/// A tone that has just been recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeardTone {
    pub tone: Tone,
    /// The time since its first burst began, for trimming it from a recording.
    pub began_ms_ago: u64,
}

/// A tone as `country` sends it, from the start of its cadence.
pub fn synthesise(tone: Tone, country: Country, length_ms: u64) -> Vec<i16> {
    let length = samples_in(length_ms);
    let mut samples = Vec::with_capacity(length);
    let mut steps = plans::plan(tone, country).iter().cycle();
    while samples.len() < length
        && let Some(step) = steps.next()
    {
        let sample = |n| {
            let parts = step.sines.iter();
            quantise(parts.map(|&(hz, db)| sine(hz, SENT_DBM0 + db, n)).sum())
        };
        let on = samples_in(step.on_ms);
        samples.extend((samples.len()..samples.len() + on).map(sample));
        samples.resize(samples.len() + samples_in(step.off_ms), 0);
    }
    samples.truncate(length);
    samples
}

#[cfg(test)]
mod tests;
