//! The choices for an emulated voice modem: its chipset and quirks, its line, and the PBX behind it.

use tipring_line::emulator::RING_PERIOD_MS;
use tipring_signal::Country;

/// What to emulate. The default is a faultless Conexant modem on a quiet PBX extension.
#[derive(Clone, Debug)]
pub struct ModemOptions {
    /// Whose commands and codecs the modem has.
    pub chipset: Chipset,
    /// Its departures from the standard.
    pub quirks: Vec<Quirk>,
    /// White noise on the line.
    pub noise_dbm0: Option<f32>,
    /// The host's own audio coming back to it.
    pub echo: Option<LineEcho>,
    /// The time between rings.
    pub ring_period_ms: u64,
    /// How the line shows that the caller has gone.
    pub hang_up: HangUpSignal,
    /// What a flash and a number lead to.
    pub pbx: Pbx,
    /// The exchange does not notice a flash that is shorter than this.
    pub shortest_flash_ms: u64,
    /// Whose tones the exchange plays.
    pub country: Country,
}

impl Default for ModemOptions {
    fn default() -> Self {
        Self {
            chipset: Chipset::Conexant,
            quirks: Vec::new(),
            noise_dbm0: Some(-60.0),
            echo: None,
            ring_period_ms: RING_PERIOD_MS,
            hang_up: HangUpSignal::LoopBreak,
            pbx: Pbx::Rings,
            shortest_flash_ms: 0,
            country: Country::default(),
        }
    }
}

impl ModemOptions {
    pub(super) fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }
}

/// How much of the host's audio comes back, and how late.
#[derive(Clone, Copy, Debug)]
pub struct LineEcho {
    /// The echo return loss.
    pub loss_db: f32,
    /// The delay on the line, beside that of the modem's buffers.
    pub delay_ms: u64,
}

/// A family of modems. All refuse to say whether they can stream, and to stream 16-bit samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chipset {
    /// A Conexant CX93001.
    Conexant,
    /// A USRobotics 5637.
    UsRobotics,
    /// A nameless V.253 modem that has only 8-bit linear audio.
    Generic,
}

/// A way in which real modems are reported to misbehave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    /// It starts off hook and streaming, as after a crash of the host.
    LeftStreaming,
    /// It obeys a stop code only after three DLEs.
    ThreeDles,
    /// It reports a lifted handset just after going off hook.
    FalseHandset,
    /// It refuses `+VTS` in every form.
    NoVts,
    /// It refuses to flash in a dial string.
    NoDialFlash,
    /// It refuses `+VTR`.
    HalfDuplex,
    /// It has no voice mode at all.
    DataOnly,
    /// It gives caller ID only after `AT!4886=00`, like the Dell RD02-D400.
    CallerIdLocked,
    /// It gives the caller ID before the first ring, as in Britain.
    CallerIdFirst,
    /// It reports both bursts of a double ring.
    DoubleRing,
    /// It reports no ring.
    NoRing,
    /// It repeats a key while it is held, between a start mark and an end mark.
    RepeatedKeys,
    /// It says `OK` to its first `+VLS=1`, and stays on hook.
    MissedPickUp,
}

/// How the line signals that the caller has hung up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HangUpSignal {
    /// The modem reports a break in the loop current.
    LoopBreak,
    /// Busy tone, which the modem does not report.
    BusyTone,
    /// Dial tone, which the modem does not report.
    DialTone,
    /// None.
    Silence,
}

/// What lies behind the line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pbx {
    /// A PBX whose extensions ring for ever.
    #[default]
    Rings,
    /// A PBX whose extensions answer after one ring. `say` then speaks for the extension.
    Answers,
    /// A PBX whose extensions are busy.
    Busy,
    /// A plain line: a flash does nothing.
    Absent,
}
