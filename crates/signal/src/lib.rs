//! Telephone signal processing, with no I/O or clock: G.711, resampling, DTMF, call-progress tones, caller ID, echo
//! cancellation and VAD. [`Detectors`] runs them on a call, and `docs/signals.md` gives their limits.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

pub mod caller_id;
mod countries;
mod country;
mod detectors;
pub mod dtmf;
mod echo;
pub mod g711;
pub mod level;
mod math;
pub mod measure;
pub mod resample;
#[cfg(test)]
pub(crate) mod testing;
pub mod tones;
mod vad;
pub mod wav;

pub use caller_id::CallerId;
pub use countries::Country;
pub use detectors::{Decoded, Detectors, FrameAnalysis, decode};
pub use tones::{HeardTone, Tone};

/// The telephone network's sample rate.
pub const RATE_HZ: u32 = 8000;
/// The samples in one [`Frame`].
pub const FRAME_SAMPLES: usize = 80;
/// The length of one [`Frame`].
pub const FRAME_MS: u64 = 10;
/// The unit in which lines deliver audio and detectors read it.
pub type Frame = [i16; FRAME_SAMPLES];

/// A frame on the same 16-bit scale, for arithmetic.
type Block = [f32; FRAME_SAMPLES];

/// The number of samples in a stretch of time.
const fn samples_in(ms: u64) -> usize {
    (ms * RATE_HZ as u64 / 1000) as usize
}
