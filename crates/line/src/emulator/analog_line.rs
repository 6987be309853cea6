//! The emulated telephone line: its clock, its ringing, and the sound on it.

use std::collections::VecDeque;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::exchange::Exchange;
use super::options::ModemOptions;
use super::samples;
use tipring_signal::{CallerId, Frame, level};

/// An exchange takes a longer time on hook for the end of the call, and a shorter one for a flash.
const MAX_FLASH_MS: u64 = 1250;

pub struct AnalogLine {
    pub exchange: Exchange,
    /// All that the host has put on the line.
    pub heard: Vec<i16>,
    /// All that the far end has put on the line.
    pub spoken: Vec<i16>,
    pub to_speak: VecDeque<i16>,
    /// Who is ringing, and since when.
    pub ringing: Option<(CallerId, u64)>,
    pub off_hook: bool,
    pub hook_moved_at: u64,
    pub flashes: usize,
    /// The hook went down, and may yet turn out to be flashing.
    may_be_flash: bool,
    shortest_flash_samples: u64,
    noise: Xoshiro256PlusPlus,
}

impl AnalogLine {
    pub fn new(options: &ModemOptions) -> Self {
        Self {
            exchange: Exchange::new(options),
            heard: Vec::new(),
            spoken: Vec::new(),
            to_speak: VecDeque::new(),
            ringing: None,
            off_hook: false,
            hook_moved_at: 0,
            flashes: 0,
            may_be_flash: false,
            shortest_flash_samples: samples(options.shortest_flash_ms),
            noise: Xoshiro256PlusPlus::seed_from_u64(0),
        }
    }

    pub fn now(&self) -> u64 {
        self.heard.len() as u64
    }

    pub fn set_hook(&mut self, off_hook: bool) {
        if off_hook == self.off_hook {
            return;
        }
        let held_samples = self.now().saturating_sub(self.hook_moved_at);
        (self.off_hook, self.hook_moved_at) = (off_hook, self.now());
        if std::mem::replace(&mut self.may_be_flash, !off_hook) {
            self.flash(held_samples);
        } else if off_hook {
            self.exchange.off_hook(self.ringing.take().is_some());
        }
    }

    /// Goes on hook for good, so that tests need not wait to tell it from a flash.
    pub fn release(&mut self) {
        self.set_hook(false);
        if std::mem::take(&mut self.may_be_flash) {
            self.exchange.on_hook();
        }
    }

    /// Whether the exchange sees a call, which it still does during a flash.
    pub fn is_held(&self) -> bool {
        self.off_hook || self.may_be_flash
    }

    pub fn flash(&mut self, length_samples: u64) {
        self.flashes += 1;
        self.hook_moved_at = self.now();
        if length_samples >= self.shortest_flash_samples {
            self.exchange.flash();
        }
    }

    /// Puts the host's next frame on the line, and gives what the modem hears meanwhile.
    pub fn step(&mut self, from_host: &Frame, options: &ModemOptions) -> Frame {
        if self.may_be_flash && self.now() > self.hook_moved_at + samples(MAX_FLASH_MS) {
            self.release();
        }
        let start = self.heard.len();
        self.heard.extend(from_host);
        let tone = self.exchange.step(from_host);
        // Uniform noise has an RMS of its peak over the root of 3.
        let noise_peak = options.noise_dbm0.map_or(0.0, level::rms) * 3f32.sqrt();
        std::array::from_fn(|i| {
            let far_end = self
                .to_speak
                .pop_front()
                .unwrap_or(0)
                .saturating_add(tone[i]);
            self.spoken.push(far_end);
            let echo = options.echo.and_then(|echo| {
                let source = (start + i).checked_sub(samples(echo.delay_ms) as usize)?;
                Some(f32::from(self.heard[source]) * 10f32.powf(-echo.loss_db / 20.0))
            });
            let noise = self.noise.random_range(-1.0..1.0f32) * noise_peak;
            (f32::from(far_end) + echo.unwrap_or(0.0) + noise).round() as i16
        })
    }
}
