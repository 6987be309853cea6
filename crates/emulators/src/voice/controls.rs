//! What a test can do to an emulated voice modem, and ask of the PBX behind it.

use std::any::Any;
use std::io;

use tipring_line::emulator::{EmulatedModem, samples};
use tipring_signal::{Frame, dtmf};

use super::TestModem;
use super::options::{HangUpSignal, Quirk};

/// A line signals nothing this soon after its hook has moved.
const SIGNALS_AFTER_MS: u64 = 1000;
/// How long the modem hears a key before it reports it.
const KEY_REPORTED_MS: u64 = 40;

fn with<T>(modem: &EmulatedModem, act: impl FnOnce(&mut TestModem) -> T) -> T {
    modem.0.with(|modem| {
        let modem = (modem as &mut dyn Any).downcast_mut();
        act(modem.expect("the modem was opened with `ModemOptions`"))
    })
}

impl ModemControls for EmulatedModem {
    fn modem(&self) -> &EmulatedModem {
        self
    }
}

/// The controls of a modem that was opened with [`ModemOptions`](crate::ModemOptions).
pub trait ModemControls {
    fn modem(&self) -> &EmulatedModem;

    /// Has caller ID give this time, in place of this machine's.
    fn set_clock(&self, time: jiff::civil::DateTime) {
        with(self.modem(), |m| m.clock = Some(time));
    }

    /// Presses a key, which the modem both passes on as audio and reports. Gives its position.
    fn press(&self, key: char) -> u64 {
        let start = self.modem().say(&dtmf::dial(&key.to_string()));
        let (key, due) = (key as u8, start + samples(KEY_REPORTED_MS));
        with(self.modem(), |m| match m.options.has(Quirk::RepeatedKeys) {
            true => m
                .codes
                .extend([b'/', key, key, key, b'~'].map(|code| (due, code))),
            false => m.codes.push((due, key)),
        });
        start
    }

    /// One frame of [`EmulatedModem::heard`], once the line has come that far.
    fn heard_at(&self, position: u64) -> Option<Frame> {
        with(self.modem(), |m| {
            let heard = m.firmware.line.heard.get(position as usize..)?;
            heard.first_chunk().copied()
        })
    }

    /// The caller stops ringing, or leaves the call with the signal that the options give.
    fn hang_up(&self) {
        let signal = with(self.modem(), |m| {
            m.firmware.line.ringing = None;
            m.firmware.line.to_speak.clear();
            let signal = m.firmware.line.is_held.then_some(m.options.hang_up);
            signal.inspect(|&signal| m.exchange.caller_left(signal))
        });
        if signal == Some(HangUpSignal::LoopBreak) {
            self.report(b'l');
        }
    }

    /// Someone in the office picks up a telephone on the same line.
    fn lift_handset(&self) {
        with(self.modem(), |m| m.firmware.line.ringing = None);
        self.report(b'P');
    }

    /// Sends a shielded code, such as `b` for busy tone, once the line has settled.
    fn report(&self, code: u8) {
        let delay = samples(SIGNALS_AFTER_MS);
        with(self.modem(), |m| {
            m.codes.push((m.hook_moved_at + delay, code))
        });
    }

    /// The number to which the latest caller was transferred, once the host has hung up.
    fn transferred_to(&self) -> Option<String> {
        with(self.modem(), |m| m.exchange.transferred_to.clone())
    }

    /// Every number that the host has dialled and then left, by a flash or by hanging up.
    fn dialled(&self) -> Vec<String> {
        with(self.modem(), |m| m.exchange.dialled.clone())
    }

    /// How often the host has flashed the hook.
    fn flashes(&self) -> usize {
        with(self.modem(), |m| m.flashes)
    }

    /// Every command line that the modem has run.
    fn commands(&self) -> Vec<String> {
        with(self.modem(), |m| m.commands.clone())
    }

    /// Hangs the modem: it sends nothing, and ignores all but a reset.
    fn stick(&self) {
        with(self.modem(), |m| {
            (m.volatile.stuck, m.firmware.stream) = (true, None);
            (m.firmware.settings.no_echo, m.firmware.settings.caller_id) = (true, false);
        });
    }

    /// Makes the modem end its stream unasked, as its inactivity timer would.
    fn end_stream(&self) {
        with(self.modem(), |m| {
            (m.firmware.stream.iter_mut()).for_each(|stream| stream.stopping = true)
        });
    }

    /// Makes the modem silently lose its settings.
    fn restart(&self) {
        with(self.modem(), TestModem::reset);
    }

    /// Pulls the modem out: its port fails and its path disappears.
    fn unplug(&self) -> io::Result<()> {
        self.modem().0.unplug().inspect(|()| self.restart())
    }

    /// Puts an unplugged modem back at the same path.
    fn replug(&self) -> io::Result<()> {
        self.modem().0.replug()
    }
}
