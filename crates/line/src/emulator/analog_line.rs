//! The emulated telephone line: its clock, its hook state, its ringing and its audio.

use std::collections::VecDeque;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use tipring_signal::{CallerId, FRAME_SAMPLES, Frame, RATE_HZ, level};

pub fn samples(ms: u64) -> u64 {
    ms * u64::from(RATE_HZ) / 1000
}

pub struct AnalogLine {
    /// All that the host has put on the line.
    pub heard: Vec<i16>,
    /// All that the far end has put on the line.
    pub spoken: Vec<i16>,
    pub to_speak: VecDeque<i16>,
    /// Who is ringing, and since when.
    pub ringing: Option<(CallerId, u64)>,
    pub off_hook: bool,
    /// Whether the exchange sees a call, which it still does during a flash.
    pub is_held: bool,
    pub noise_dbm0: Option<f32>,
    noise: Xoshiro256PlusPlus,
}

impl Default for AnalogLine {
    fn default() -> Self {
        Self {
            heard: Vec::new(),
            spoken: Vec::new(),
            to_speak: VecDeque::new(),
            ringing: None,
            off_hook: false,
            is_held: false,
            noise_dbm0: Some(-60.0),
            noise: Xoshiro256PlusPlus::seed_from_u64(0),
        }
    }
}

impl AnalogLine {
    pub fn now(&self) -> u64 {
        self.heard.len() as u64
    }

    pub fn pick_up(&mut self) {
        self.ringing.take_if(|_| !self.is_held);
        (self.off_hook, self.is_held) = (true, true);
    }

    /// Goes on hook for good, which the exchange cannot take for a flash.
    pub fn release(&mut self) {
        (self.off_hook, self.is_held) = (false, false);
    }

    /// Puts the host's next frame on the line, and gives what the modem hears meanwhile.
    pub fn step(&mut self, from_host: &Frame) -> [f32; FRAME_SAMPLES] {
        self.heard.extend(from_host);
        // Uniform noise has an RMS of its peak over the root of 3.
        let noise_peak = self.noise_dbm0.map_or(0.0, level::rms) * 3f32.sqrt();
        std::array::from_fn(|_| {
            let far_end = self.to_speak.pop_front().unwrap_or(0);
            self.spoken.push(far_end);
            f32::from(far_end) + self.noise.random_range(-1.0..1.0f32) * noise_peak
        })
    }
}
