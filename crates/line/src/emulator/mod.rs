//! The emulated voice modem that `demo` and `doctor` call: a Conexant on a pseudo-terminal, running
//! in real time, with a caller behind it. A position counts samples since the modem was opened.
//!
//! Other chipsets, faults, a PBX and the cellular modem are for tests, and are in `tipring-emulators`.

mod analog_line;
mod firmware;
mod pty;

use std::any::Any;
use std::io;
use std::path::Path;
use std::time::Duration;

use tipring_signal::CallerId;

pub use crate::modem::dle::{CAN, DLE, Token};
pub use crate::modem::profile::Codec;
pub use analog_line::samples;
pub use firmware::{CALLER_ID_AFTER_MS, Firmware, RING_PERIOD_MS, result_text, split_commands};
pub use pty::{PtyDevice, PtyHost, wait};

/// A voice modem to emulate: the plain [`Firmware`], or a test's wrapper around it.
pub trait VoiceModem: PtyDevice + Any {
    fn firmware(&mut self) -> &mut Firmware;
}

impl VoiceModem for Firmware {
    fn firmware(&mut self) -> &mut Firmware {
        self
    }
}

impl From<Firmware> for Box<dyn VoiceModem> {
    fn from(firmware: Firmware) -> Self {
        Box::new(firmware)
    }
}

/// A running emulator, and the controls of the caller behind it.
pub struct EmulatedModem(pub PtyHost<dyn VoiceModem>);

impl EmulatedModem {
    pub fn open(modem: impl Into<Box<dyn VoiceModem>>) -> io::Result<Self> {
        PtyHost::open(modem.into()).map(Self)
    }

    fn with<T>(&self, act: impl FnOnce(&mut Firmware) -> T) -> T {
        self.0.with(|modem| act(modem.firmware()))
    }

    /// The modem's serial port.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Whether a host has set the modem up, and it now waits for a call.
    pub fn ready(&self) -> bool {
        self.with(|f| f.settings.caller_id && !f.settings.voice_mode && !f.line.is_held)
    }

    /// Whether the host holds the line. A flash does not count as hanging up.
    pub fn off_hook(&self) -> bool {
        self.with(|f| f.line.is_held)
    }

    /// Whether audio is flowing.
    pub fn streaming(&self) -> bool {
        self.with(|f| f.stream.is_some())
    }

    /// The present position.
    pub fn now_sample(&self) -> u64 {
        self.with(|f| f.line.now())
    }

    /// Rings until the host answers or the caller hangs up.
    pub fn ring(&self, caller: CallerId) {
        self.with(|f| f.line.ringing = Some((caller, f.line.now())));
    }

    /// Queues the caller's audio, and gives the position of its first sample.
    pub fn say(&self, audio: &[i16]) -> u64 {
        self.with(|f| {
            let start = f.line.now() + f.line.to_speak.len() as u64;
            f.line.to_speak.extend(audio);
            start
        })
    }

    /// All that the host has played down the line, indexed by position.
    pub fn heard(&self) -> Vec<i16> {
        self.with(|f| f.line.heard.clone())
    }

    /// All that the far end has sent, without noise or echo, indexed by position.
    pub fn spoken(&self) -> Vec<i16> {
        self.with(|f| f.line.spoken.clone())
    }

    /// Blocks until `condition` holds. False if it does not within `limit`.
    pub fn wait(&self, mut condition: impl FnMut(&Self) -> bool, limit: Duration) -> bool {
        wait(|| condition(self), limit)
    }
}
