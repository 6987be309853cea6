//! A V.253 voice modem on a pseudo-terminal, running in real time, with a caller and a PBX
//! behind it. Positions count samples since it was opened. [`CellularModem`] is the same for
//! `cellular:`.

mod analog_line;
mod cellular;
mod commands;
mod exchange;
mod firmware;
mod options;
mod port;

use std::io;
use std::path::Path;
use std::time::Duration;

pub use cellular::CellularModem;
use firmware::Firmware;
pub use options::{Chipset, HangUpSignal, LineEcho, ModemOptions, Pbx, Quirk};
use port::PtyHost;
use tipring_signal::{CallerId, Frame, RATE_HZ, dtmf};

/// A line signals nothing this soon after its hook has moved.
const SIGNALS_AFTER_MS: u64 = 1000;
/// How long the modem hears a key before it reports it.
const KEY_REPORTED_MS: u64 = 40;

fn samples(ms: u64) -> u64 {
    ms * u64::from(RATE_HZ) / 1000
}

/// The emulator, and the controls of the caller behind it.
pub struct EmulatedModem(PtyHost<Firmware>);

impl EmulatedModem {
    /// Plugs in a new modem.
    pub fn open(options: ModemOptions) -> io::Result<EmulatedModem> {
        PtyHost::open(Firmware::new(options)).map(EmulatedModem)
    }

    fn with<T>(&self, act: impl FnOnce(&mut Firmware) -> T) -> T {
        self.0.with(act)
    }

    /// The modem's serial port.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Whether a host has set the modem up, and it now waits for a call.
    pub fn ready(&self) -> bool {
        self.with(|f| {
            f.settings.caller_id && !f.settings.voice_mode && !f.line.is_held() && !f.stuck
        })
    }

    /// Whether the host holds the line. A flash does not count as letting go.
    pub fn off_hook(&self) -> bool {
        self.with(|f| f.line.is_held())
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

    /// Has caller ID give this time, in place of this machine's.
    pub fn set_clock(&self, time: jiff::civil::DateTime) {
        self.with(|f| f.clock = Some(time));
    }

    /// Queues the caller's audio, and gives the position of its first sample.
    pub fn say(&self, audio: &[i16]) -> u64 {
        self.with(|f| {
            let start = f.line.now() + f.line.to_speak.len() as u64;
            f.line.to_speak.extend(audio);
            start
        })
    }

    /// Presses a key, which the modem both passes on as audio and reports. Gives its position.
    pub fn press(&self, key: char) -> u64 {
        let start = self.say(&dtmf::dial(&key.to_string()));
        self.with(|f| {
            let key = key as u8;
            let codes: &[u8] = if f.options.has(Quirk::RepeatedKeys) {
                &[b'/', key, key, key, b'~']
            } else {
                &[key]
            };
            f.codes.extend(
                codes
                    .iter()
                    .map(|&code| (start + samples(KEY_REPORTED_MS), code)),
            );
        });
        start
    }

    /// All that the host has played down the line, indexed by position.
    pub fn heard(&self) -> Vec<i16> {
        self.with(|f| f.line.heard.clone())
    }

    /// One frame of [`EmulatedModem::heard`], once the line has come that far.
    pub fn heard_at(&self, position: u64) -> Option<Frame> {
        self.with(|f| {
            f.line
                .heard
                .get(position as usize..)?
                .first_chunk()
                .copied()
        })
    }

    /// The far end's side, with the exchange's tones but no noise or echo, indexed by position.
    pub fn spoken(&self) -> Vec<i16> {
        self.with(|f| f.line.spoken.clone())
    }

    /// The caller stops ringing, or leaves the call with the sign that the options give.
    pub fn hang_up(&self) {
        let sign = self.with(|f| {
            f.line.ringing = None;
            f.line.to_speak.clear();
            let sign = f.line.is_held().then_some(f.options.hang_up)?;
            f.line.exchange.caller_left(sign);
            Some(sign)
        });
        if sign == Some(HangUpSignal::LoopBreak) {
            self.report(b'l');
        }
    }

    /// Someone in the office picks up a telephone on the same line.
    pub fn lift_handset(&self) {
        self.with(|f| f.line.ringing = None);
        self.report(b'P');
    }

    /// Sends a shielded code, such as `b` for busy tone, once the line has settled.
    pub fn report(&self, code: u8) {
        self.with(|f| {
            f.codes
                .push((f.line.hook_moved_at + samples(SIGNALS_AFTER_MS), code))
        });
    }

    /// The number to which the latest caller was handed, once the host has hung up.
    pub fn transferred_to(&self) -> Option<String> {
        self.with(|f| f.line.exchange.transferred_to.clone())
    }

    /// Every number that the host has dialled and then left, by a flash or by hanging up.
    pub fn dialled(&self) -> Vec<String> {
        self.with(|f| f.line.exchange.dialled.clone())
    }

    /// How often the host has flashed the hook.
    pub fn flashes(&self) -> usize {
        self.with(|f| f.line.flashes)
    }

    /// Every command line that the modem has run.
    pub fn commands(&self) -> Vec<String> {
        self.with(|f| f.commands.clone())
    }

    /// Makes the modem stop all it does, and heed nothing but a reset.
    pub fn stick(&self) {
        self.with(|f| (f.stuck, f.stream) = (true, None));
    }

    /// Makes the modem end its stream unasked, as its inactivity timer would.
    pub fn end_stream(&self) {
        self.with(|f| {
            f.stream
                .iter_mut()
                .for_each(|stream| stream.stopping = true)
        });
    }

    /// Makes the modem lose its settings without a word.
    pub fn restart(&self) {
        self.with(Firmware::reset);
    }

    /// Pulls the modem out: its port fails and its path disappears.
    pub fn unplug(&self) -> io::Result<()> {
        self.0.unplug()
    }

    /// Puts an unplugged modem back at the same path.
    pub fn replug(&self) -> io::Result<()> {
        self.0.replug()
    }

    /// Blocks until `condition` holds. False if it does not within `limit`.
    pub fn wait(&self, mut condition: impl FnMut(&EmulatedModem) -> bool, limit: Duration) -> bool {
        port::wait(|| condition(self), limit)
    }
}
