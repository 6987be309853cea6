//! The caller's end of each kind of line. Positions count samples, in real time.

use std::net::SocketAddr;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::ensure;
use clap::ValueEnum;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use tipring_emulators::{EmulatedModem, ModemControls, ModemOptions};
use tipring_signal::{FRAME_MS, FRAME_SAMPLES, Frame, RATE_HZ, level};

use crate::phone::Phone;

const NOISE_DBM0: f32 = -60.0;
const FRAME: Duration = Duration::from_millis(FRAME_MS);
const PACKET_SAMPLES: usize = 160;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Modem,
    Sip,
}

pub trait CallerEnd {
    /// Starts to play these samples, and gives the position of the first.
    fn say(&mut self, samples: &[i16]) -> u64;
    /// Waits for the frame at this position to reach the caller. Fails once the call is over.
    fn hear(&mut self, position: u64) -> anyhow::Result<Frame>;
}

pub fn open_modem() -> std::io::Result<EmulatedModem> {
    EmulatedModem::open(ModemOptions {
        noise_dbm0: Some(NOISE_DBM0),
        ..ModemOptions::default()
    })
}

impl CallerEnd for EmulatedModem {
    fn say(&mut self, samples: &[i16]) -> u64 {
        EmulatedModem::say(self, samples)
    }

    fn hear(&mut self, position: u64) -> anyhow::Result<Frame> {
        loop {
            ensure!(self.off_hook(), "it hung up");
            if let Some(frame) = self.heard_at(position) {
                return Ok(frame);
            }
            sleep(FRAME);
        }
    }
}

/// A phone that sends each packet when its sound is over, and plays each one as it arrives.
pub struct SipCall {
    pub phone: Phone,
    began: Instant,
    noise: StdRng,
    heard: Vec<i16>,
    packets_heard: usize,
}

impl SipCall {
    pub fn place(address: SocketAddr) -> SipCall {
        SipCall {
            began: Instant::now(),
            phone: Phone::calling("200", address),
            noise: StdRng::seed_from_u64(0),
            heard: Vec::new(),
            packets_heard: 0,
        }
    }

    fn position(&self, time: Instant) -> usize {
        ((time - self.began).as_secs_f64() * f64::from(RATE_HZ)) as usize
    }

    /// Queues whole packets, with the modem's noise.
    fn send(&mut self, samples: &[i16]) {
        let peak = (level::rms(NOISE_DBM0) * 3f32.sqrt()) as i16;
        let mut samples = samples.to_vec();
        samples.resize(samples.len().next_multiple_of(PACKET_SAMPLES), 0);
        for sample in &mut samples {
            *sample = sample.saturating_add(self.noise.random_range(-peak..=peak));
        }
        self.phone.audio.say(&samples);
    }
}

impl CallerEnd for SipCall {
    fn say(&mut self, samples: &[i16]) -> u64 {
        // The next packet's sound begins as this one leaves.
        self.send(&[0]);
        while !self.phone.audio.is_idle() {
            sleep(Duration::from_micros(200));
        }
        let start = self.position(Instant::now());
        self.send(samples);
        start as u64
    }

    fn hear(&mut self, position: u64) -> anyhow::Result<Frame> {
        let position = position as usize;
        while self.position(Instant::now()) < position + FRAME_SAMPLES {
            if self.phone.audio.is_idle() {
                self.send(&[0]);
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
