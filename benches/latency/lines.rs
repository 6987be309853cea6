//! The caller's end of each kind of line. Positions count samples, in real time.

use std::net::SocketAddr;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use tipring_emulators::{EmulatedModem, ModemControls, ModemOptions};
use tipring_evaluation::{Clip, Line};
use tipring_signal::{FRAME_MS, FRAME_SAMPLES, Frame, RATE_HZ};

use crate::phone::Phone;

const FRAME: Duration = Duration::from_millis(FRAME_MS);
const PACKET_SAMPLES: usize = 160;
/// Background that is queued ahead, so that it does not stop while the benchmark is busy.
const AHEAD_SAMPLES: usize = 10 * PACKET_SAMPLES;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Modem,
    Sip,
}

pub trait CallerEnd {
    /// Starts to play this clip, and gives the position of its first sample.
    fn say(&mut self, clip: &Clip) -> Result<u64>;
    /// Waits for the frame at this position to reach the caller. Fails once the call is over.
    fn hear(&mut self, position: u64) -> Result<Frame>;
}

/// The sound that the caller sends, piece after piece.
struct Outgoing<'a> {
    line: &'a Line,
    sent: usize,
}

impl Outgoing<'_> {
    fn background(&mut self, length: usize) -> Vec<i16> {
        let sound = self.line.background(self.sent, length);
        self.sent += length;
        sound
    }

    /// In whole packets.
    fn speech(&mut self, clip: &Clip) -> Result<Vec<i16>> {
        let mut sound = self.line.deliver(clip, self.sent)?;
        self.sent += sound.len();
        sound.extend(self.background(sound.len().next_multiple_of(PACKET_SAMPLES) - sound.len()));
        Ok(sound)
    }
}

/// The caller's sound brings its own noise.
pub fn open_modem() -> std::io::Result<EmulatedModem> {
    EmulatedModem::open(ModemOptions {
        noise_dbm0: None,
        ..ModemOptions::default()
    })
}

pub struct ModemCall<'a> {
    modem: &'a EmulatedModem,
    outgoing: Outgoing<'a>,
}

impl<'a> ModemCall<'a> {
    pub fn new(modem: &'a EmulatedModem, line: &'a Line) -> Self {
        let outgoing = Outgoing { line, sent: 0 };
        ModemCall { modem, outgoing }
    }

    pub fn queue_background(&mut self) {
        let queued = self.modem.say(&[]).saturating_sub(self.modem.now_sample());
        let length = AHEAD_SAMPLES.saturating_sub(queued as usize);
        self.modem.say(&self.outgoing.background(length));
    }
}

impl CallerEnd for ModemCall<'_> {
    fn say(&mut self, clip: &Clip) -> Result<u64> {
        self.queue_background();
        Ok(self.modem.say(&self.outgoing.speech(clip)?))
    }

    fn hear(&mut self, position: u64) -> Result<Frame> {
        loop {
            ensure!(self.modem.off_hook(), "it hung up");
            self.queue_background();
            if let Some(frame) = self.modem.heard_at(position) {
                return Ok(frame);
            }
            sleep(FRAME);
        }
    }
}

/// A phone that sends each packet when its sound is over, and plays each one as it arrives.
pub struct SipCall<'a> {
    pub phone: Phone,
    began: Instant,
    outgoing: Outgoing<'a>,
    heard: Vec<i16>,
    packets_heard: usize,
}

impl<'a> SipCall<'a> {
    pub fn place(address: SocketAddr, line: &'a Line) -> Self {
        SipCall {
            began: Instant::now(),
            phone: Phone::calling("200", address),
            outgoing: Outgoing { line, sent: 0 },
            heard: Vec::new(),
            packets_heard: 0,
        }
    }

    fn position(&self, time: Instant) -> usize {
        ((time - self.began).as_secs_f64() * f64::from(RATE_HZ)) as usize
    }

    fn queue_background(&mut self) {
        self.phone
            .audio
            .say(&self.outgoing.background(AHEAD_SAMPLES));
    }
}

impl CallerEnd for SipCall<'_> {
    fn say(&mut self, clip: &Clip) -> Result<u64> {
        self.queue_background();
        let sound = self.outgoing.speech(clip)?;
        // The next packet's sound begins as the last of the background leaves.
        while !self.phone.audio.is_idle() {
            sleep(Duration::from_micros(200));
        }
        let start = self.position(Instant::now());
        self.phone.audio.say(&sound);
        Ok(start as u64)
    }

    fn hear(&mut self, position: u64) -> Result<Frame> {
        let position = position as usize;
        while self.position(Instant::now()) < position + FRAME_SAMPLES {
            if self.phone.audio.is_idle() {
                self.queue_background();
            }
            sleep(FRAME / 2);
        }
        for packet in &self.phone.audio.state().heard[self.packets_heard..] {
            self.heard.resize(self.position(packet.at), 0);
            self.heard.extend(packet.samples());
            self.packets_heard += 1;
        }
        // tipring sends packets in silence too.
        ensure!(position < self.heard.len() + RATE_HZ as usize, "it hung up");
        Ok(std::array::from_fn(|index| {
            self.heard.get(position + index).copied().unwrap_or(0)
        }))
    }
}
