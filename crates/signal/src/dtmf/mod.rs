//! The DTMF generator and receiver (ITU-T Q.23). The receiver meets the AT&T column of Q.24.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use goertzel_nostd::Parameters;
use realfft::num_complex::Complex32;

use super::math::{argmax, hann, power, quantise, sine, slide};
use super::{Block, FRAME_SAMPLES, RATE_HZ, level, samples_in};

/// Four rows, then four columns.
const TONES_HZ: [f32; 8] = [697., 770., 852., 941., 1209., 1336., 1477., 1633.];
const KEYS: &[u8; 16] = b"123A456B789C*0#D";
/// The high tone is sent 2 dB louder, since a line weakens it more.
const SENT_DBM0: [f32; 2] = [-10.0, -8.0];

/// The analysis window, which moves by [`HOP`]. One window lies wholly within any 40 ms tone.
const WINDOW: usize = samples_in(35);
const HOP: usize = samples_in(5);
/// The frequency tolerance. Q.24 accepts 1.5 % and refuses 3.5 %.
const MAX_OFFSET: f32 = 0.024;
/// Q.24 accepts -25 dBm0 and refuses -55; the Mitel test wants 35 dB of range.
const MIN_DBM0: f32 = -42.0;
/// High tone minus low. Q.24 accepts -8 to +4 dB.
const TWIST_DB: RangeInclusive<f32> = -9.5..=5.5;
/// The share of the window's power that two steady tones must hold. This rejects speech (talk-off), and any tone
/// under 29 ms.
const MIN_PURITY: f32 = 0.83;
/// The most power that a sine between the two tones may have, as a share of theirs.
const MAX_HARMONIC_SHARE: f32 = 0.015;
/// A held key is absent while either tone is this far down.
const FADE_DB: f32 = 12.0;
/// Hops of absence that end a press: a dropout of 26 ms is bridged and a pause of 40 ms is not.
const RELEASE_HOPS: u32 = 6;

/// The audio that dials `keys`: 100 ms on and 100 ms off each, and 1 s of silence for a comma.
/// Any other character is skipped.
pub fn dial(keys: &str) -> Vec<i16> {
    let mut samples = Vec::new();
    for key in keys.bytes().map(|key| key.to_ascii_uppercase()) {
        if let Some(index) = KEYS.iter().position(|&known| known == key) {
            let [low, high] = tones_of(index).map(|tone| TONES_HZ[tone]);
            let press = |n| quantise(sine(low, SENT_DBM0[0], n) + sine(high, SENT_DBM0[1], n));
            samples.extend((0..samples_in(100)).map(press));
            samples.extend([0; samples_in(100)]);
        } else if key == b',' {
            samples.extend([0; samples_in(1000)]);
        }
    }
    samples
}

/// A key's row and column, as indices into [`TONES_HZ`].
fn tones_of(key: usize) -> [usize; 2] {
    [key / 4, 4 + key % 4]
}

/// What the receiver found in one frame.
#[derive(Default)]
pub(super) struct KeyState {
    /// A press that has just been recognised.
    pub key: Option<char>,
    /// A recognised press that is still held.
    pub held: Option<char>,
    /// The frame looks like a key, though it may be too early to say.
    pub likely: bool,
}

/// One sine that was found in the signal.
#[derive(Clone, Copy)]
struct Sine {
    hz: f32,
    power: f32,
}

struct Press {
    key: usize,
    tones: [Sine; 2],
    absent_hops: u32,
}

/// Finds key presses. A cheap Goertzel filter bank names a candidate, whose two frequencies are then measured:
/// filters alone cannot both accept 1.5 % at 1633 Hz and refuse 3.5 % at 697 Hz.
pub(super) struct Receiver {
    bank: [Parameters; 8],
    window: Vec<f32>,
    history: [f32; WINDOW + HOP],
    previous_powers: [f32; 8],
    press: Option<Press>,
}

impl Default for Receiver {
    fn default() -> Self {
        Self {
            bank: TONES_HZ.map(|hz| Parameters::new(hz, RATE_HZ, FRAME_SAMPLES)),
            window: hann(WINDOW - HOP),
            history: [0.0; WINDOW + HOP],
            previous_powers: [0.0; 8],
            press: None,
        }
    }
}

impl Receiver {
    pub fn push(&mut self, block: &Block) -> KeyState {
        slide(&mut self.history, block);
        let total = power(block);
        let audible = level::of_power(total) > MIN_DBM0;
        let powers = match audible {
            true => self.bank.map(|filter| sine_power(filter, block)),
            false => [0.0; 8],
        };
        let previous = std::mem::replace(&mut self.previous_powers, powers);
        let both: [f32; 8] = std::array::from_fn(|tone| powers[tone] + previous[tone]);
        let candidate = 4 * argmax(&both[..4]) + argmax(&both[4..]);
        // The frame before this one lies wholly inside both windows.
        let middle = &self.history[self.history.len() - 2 * FRAME_SAMPLES..][..FRAME_SAMPLES];
        let promising = resembles(candidate, &previous, 0.5 * power(middle));

        let mut key = None;
        for start in [0, HOP] {
            let span = &self.history[start..start + WINDOW];
            self.press
                .take_if(|press| press.is_over(&span[WINDOW - FRAME_SAMPLES..]));
            let is_new = |press: &Press| press.key != candidate;
            if promising
                && self.press.as_ref().is_none_or(is_new)
                && let Some(press) = self.measure(candidate, span)
            {
                self.press = Some(press);
                key = Some(char::from(KEYS[candidate]));
            }
        }
        KeyState {
            key,
            held: self.press.as_ref().map(|press| char::from(KEYS[press.key])),
            likely: resembles(candidate, &powers, 0.7 * total),
        }
    }

    fn measure(&self, key: usize, span: &[f32]) -> Option<Press> {
        let [low, high] = tones_of(key).map(|tone| self.sine_near(TONES_HZ[tone], span));
        let (low, high) = (low?, high?);
        let twist_db = 10.0 * (high.power / low.power).log10();
        let valid = TWIST_DB.contains(&twist_db)
            && level::of_power(low.power.min(high.power)) >= MIN_DBM0
            && low.power + high.power >= MIN_PURITY * power(span)
            && !has_harmonic_between(low, high, span);
        valid.then_some(Press {
            key,
            tones: [low, high],
            absent_hops: 0,
        })
    }

    /// The sine near `nominal_hz`, located by how far its phase turns in one hop.
    fn sine_near(&self, nominal_hz: f32, span: &[f32]) -> Option<Sine> {
        let filter = Parameters::new(nominal_hz, RATE_HZ, self.window.len());
        let [early, late] = [span, &span[HOP..]].map(|samples| {
            let windowed = samples.iter().zip(&self.window).map(|(s, w)| s * w);
            let (re, im) = filter.start().add_samples(windowed).finish();
            Complex32::new(re, im)
        });
        let radians_per_hz = TAU * HOP as f32 / RATE_HZ as f32;
        let turn = late * early.conj() * Complex32::cis(-nominal_hz * radians_per_hz);
        let offset_hz = turn.arg() / radians_per_hz;
        (offset_hz.abs() <= MAX_OFFSET * nominal_hz).then(|| {
            let hz = nominal_hz + offset_hz;
            let power = sine_power(Parameters::new(hz, RATE_HZ, span.len()), span);
            Sine { hz, power }
        })
    }
}

impl Press {
    /// Follows the press through one more hop, given the latest 10 ms.
    fn is_over(&mut self, latest: &[f32]) -> bool {
        let present = self.tones.iter().all(|tone| {
            let now = sine_power(Parameters::new(tone.hz, RATE_HZ, latest.len()), latest);
            level::of_power(now) > level::of_power(tone.power) - FADE_DB
        });
        self.absent_hops = if present { 0 } else { self.absent_hops + 1 };
        self.absent_hops >= RELEASE_HOPS
    }
}

/// Two harmonics of a voice can fall on a key's tones, but then others lie evenly between them.
fn has_harmonic_between(low: Sine, high: Sine, span: &[f32]) -> bool {
    [1.0 / 3.0, 0.5, 2.0 / 3.0].iter().any(|share| {
        let filter = Parameters::new(low.hz + share * (high.hz - low.hz), RATE_HZ, span.len());
        sine_power(filter, span) > MAX_HARMONIC_SHARE * (low.power + high.power)
    })
}

/// Whether both of a key's filters respond, with more than `least_power` between them.
fn resembles(key: usize, powers: &[f32; 8], least_power: f32) -> bool {
    let [low, high] = tones_of(key).map(|tone| powers[tone]);
    low + high > least_power && low.min(high) > 0.04 * low.max(high)
}

/// The mean square of the sine that `filter` picks out.
fn sine_power(filter: Parameters, samples: &[f32]) -> f32 {
    2.0 * filter.mag_squared(samples.iter()) / (samples.len() as f32).powi(2)
}

#[cfg(test)]
mod tests;
