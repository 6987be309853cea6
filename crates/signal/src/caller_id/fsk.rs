//! The FSK demodulator for caller ID: Bell 202 and V.23 at 1200 bit/s, whose tones both centre on 1700 Hz.

use std::f32::consts::TAU;

use realfft::num_complex::Complex32;

use super::{CallerIdMessage, message};
use crate::math::{HighPass, slide};
use crate::{FRAME_SAMPLES, Frame, RATE_HZ, level};

const CENTRE_HZ: f32 = 1700.0;
const BIT_SAMPLES: f32 = RATE_HZ as f32 / 1200.0;
/// Passes the two tones once they are shifted down, and stops their mirror images.
const LOW_PASS: [f32; 9] = [-0.02, 0.0, 0.11, 0.25, 0.32, 0.25, 0.11, 0.0, -0.02];
const MIN_DBM0: f32 = -50.0;

/// A byte that is partly received.
struct PartialByte {
    /// Samples until the middle of the next bit.
    samples_to_bit: f32,
    /// The start bit, eight data bits and the stop bit, lowest bit first.
    bits: u16,
    count: u32,
}

pub struct Demodulator {
    /// Keeps out hum and the ringing voltage.
    high_pass: HighPass,
    /// A frame holds a whole number of the centre frequency's periods.
    oscillator: [Complex32; FRAME_SAMPLES],
    shifted: [Complex32; LOW_PASS.len()],
    previous: Complex32,
    /// The latest changes of phase: positive for a space, negative for a mark.
    phase_steps: [f32; 4],
    was_mark: bool,
    partial: Option<PartialByte>,
    bytes: Vec<u8>,
}

impl Default for Demodulator {
    fn default() -> Self {
        let step = -TAU * CENTRE_HZ / RATE_HZ as f32;
        Self {
            high_pass: HighPass::new(500.0),
            oscillator: std::array::from_fn(|n| Complex32::cis(step * n as f32)),
            shifted: Default::default(),
            previous: Complex32::ZERO,
            phase_steps: [0.0; 4],
            was_mark: false,
            partial: None,
            bytes: Vec::new(),
        }
    }
}

impl Demodulator {
    pub fn push(&mut self, frame: &Frame) -> Option<CallerIdMessage> {
        if level::dbm0(frame) < MIN_DBM0 && self.partial.is_none() {
            self.bytes.clear();
            return None;
        }
        let mut found = None;
        for (n, &sample) in frame.iter().enumerate() {
            let mark = self.is_mark(sample, n);
            if let Some(byte) = self.assemble(mark) {
                if self.bytes.len() == message::MAX_BYTES {
                    self.bytes.remove(0);
                }
                self.bytes.push(byte);
                found = found.or_else(|| message::parse_suffix(&self.bytes));
            }
        }
        found
    }

    fn is_mark(&mut self, sample: i16, n: usize) -> bool {
        let shifted = self.oscillator[n] * self.high_pass.next(sample.into());
        slide(&mut self.shifted, &[shifted]);
        let now: Complex32 = self.shifted.iter().zip(LOW_PASS).map(|(s, w)| s * w).sum();
        // Only the phase is used, so that a line which weakens one tone does not favour the other.
        slide(&mut self.phase_steps, &[(now * self.previous.conj()).arg()]);
        self.previous = now;
        self.phase_steps.iter().sum::<f32>() < 0.0
    }

    /// Frames bits as a UART does, timing each byte from the edge of its start bit.
    fn assemble(&mut self, mark: bool) -> Option<u8> {
        let falling = std::mem::replace(&mut self.was_mark, mark) && !mark;
        let Some(partial) = &mut self.partial else {
            self.partial = falling.then_some(PartialByte {
                samples_to_bit: BIT_SAMPLES / 2.0 - 0.5,
                bits: 0,
                count: 0,
            });
            return None;
        };
        partial.samples_to_bit -= 1.0;
        if partial.samples_to_bit > 0.5 {
            return None;
        }
        partial.samples_to_bit += BIT_SAMPLES;
        partial.bits |= u16::from(mark) << partial.count;
        partial.count += 1;
        let false_start = partial.count == 1 && mark;
        let done = self.partial.take_if(|c| false_start || c.count == 10)?;
        // The stop bit is not checked: some exchanges cut the last one, and the checksum decides.
        (!false_start).then_some((done.bits >> 1) as u8)
    }
}
