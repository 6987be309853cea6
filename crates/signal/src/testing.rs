//! Seeded test signals (noise, vowels, babble, echo) and a simulated line, for the detectors' tests.

use std::f32::consts::{PI, TAU};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::math::{dot, power, quantise, sine};
use super::{Country, Detectors, FRAME_SAMPLES, Frame, FrameAnalysis, g711, level, samples_in};

pub fn silence(ms: u64) -> Vec<f32> {
    vec![0.0; samples_in(ms)]
}

pub fn floats(samples: &[i16]) -> Vec<f32> {
    samples.iter().copied().map(f32::from).collect()
}

/// Sines that sound together, as (Hz, dBm0).
pub fn sines(parts: &[(f32, f32)], ms: u64) -> Vec<f32> {
    let sample = |n| parts.iter().map(|&(hz, dbm0)| sine(hz, dbm0, n)).sum();
    (0..samples_in(ms)).map(sample).collect()
}

pub fn at_level(samples: &[f32], dbm0: f32) -> Vec<f32> {
    let gain = level::rms(dbm0) / power(samples).sqrt();
    samples.iter().map(|sample| sample * gain).collect()
}

pub fn white_noise(dbm0: f32, ms: u64, seed: u64) -> Vec<f32> {
    let mut rng = StdRng::seed_from_u64(seed);
    let mut sample = |_| (0..4).map(|_| rng.random_range(-1.0..1.0f32)).sum();
    let noise: Vec<f32> = (0..samples_in(ms)).map(&mut sample).collect();
    at_level(&noise, dbm0)
}

/// White noise through one-pole filters two octaves apart, which add up to 3 dB an octave.
pub fn pink_noise(dbm0: f32, ms: u64, seed: u64) -> Vec<f32> {
    let mut poles = [40.0, 160.0, 640.0, 2560.0f32].map(|hz| (hz, (-TAU * hz / 8000.0).exp(), 0.0));
    let pink = |white: f32| {
        let outputs = poles.iter_mut().map(|(hz, decay, state)| {
            *state = *decay * *state + (1.0 - *decay) * white;
            *state / hz.sqrt()
        });
        outputs.sum()
    };
    let noise: Vec<f32> = white_noise(0.0, ms, seed).into_iter().map(pink).collect();
    at_level(&noise, dbm0)
}

/// A syllable: pulses of gliding pitch through three formants.
pub fn vowel(dbm0: f32, ms: u64, seed: u64) -> Vec<f32> {
    let mut rng = StdRng::seed_from_u64(seed);
    let (pitch_hz, glide) = (rng.random_range(90.0..240.0), rng.random_range(0.1..0.3));
    let mut phase = 0.0f32;
    let mut samples = white_noise(-110.0, ms, seed);
    let length = samples.len() as f32;
    for (n, sample) in samples.iter_mut().enumerate() {
        phase += pitch_hz * (1.0 - glide * n as f32 / length) / 8000.0;
        *sample += phase.floor() * 4.0;
        phase = phase.fract();
    }
    for formant_hz in [400.0..800.0f32, 1000.0..1900.0, 2300.0..3000.0] {
        let pull = 2.0 * 0.95 * (TAU * rng.random_range(formant_hz) / 8000.0).cos();
        let mut past = [0.0; 2];
        for sample in &mut samples {
            *sample += pull * past[0] - 0.95 * 0.95 * past[1];
            past = [*sample, past[0]];
        }
    }
    for (n, sample) in samples.iter_mut().enumerate() {
        *sample *= (PI * n as f32 / length).sin().sqrt();
    }
    at_level(&samples, dbm0)
}

/// Syllables of varied length and level, with hisses and short gaps between them.
pub fn babble(dbm0: f32, ms: u64, seed: u64) -> Vec<f32> {
    let mut rng = StdRng::seed_from_u64(seed);
    let mut samples = Vec::new();
    while samples.len() < samples_in(ms) {
        let dbm0 = dbm0 + rng.random_range(-4.0..3.0);
        samples.extend(vowel(dbm0, rng.random_range(120..280), rng.random()));
        samples.extend(white_noise(
            dbm0 - 15.0,
            rng.random_range(10..70),
            rng.random(),
        ));
        samples.extend(silence(rng.random_range(0..60)));
    }
    samples.truncate(samples_in(ms));
    samples
}

/// The sum of two signals, as long as the longer.
pub fn mix(a: &[f32], b: &[f32]) -> Vec<f32> {
    let at = |samples: &[f32], n: usize| samples.get(n).copied().unwrap_or(0.0);
    (0..a.len().max(b.len()))
        .map(|n| at(a, n) + at(b, n))
        .collect()
}

/// The echo from a hybrid that rings for some milliseconds, as those of G.168 do.
pub fn echo(played: &[f32], loss_db: f32, delay_ms: u64, seed: u64) -> Vec<f32> {
    let mut taps = white_noise(0.0, 12, seed);
    for (age, tap) in taps.iter_mut().rev().enumerate() {
        *tap *= (-(age as f32) / 12.0).exp();
    }
    let padded = [&silence(12 + delay_ms), played].concat();
    let echo: Vec<f32> = padded.windows(taps.len()).map(|w| dot(w, &taps)).collect();
    let gain = (dot(played, played) / dot(&echo, &echo)).sqrt() * 10f32.powf(-loss_db / 20.0);
    echo.iter().map(|sample| sample * gain).collect()
}

/// The signal as a line delivers it: over -60 dBm0 of noise, and rounded to mu-law.
pub fn line(samples: &[f32]) -> Vec<i16> {
    let noise = white_noise(-60.0, samples.len() as u64 / 8 + 100, 0);
    let round = |&sample: &f32| g711::mulaw_decode(g711::mulaw_encode(quantise(sample)));
    mix(samples, &noise).iter().map(round).collect()
}

/// Runs the detectors on each frame of a call.
pub fn listen(country: Country, heard: &[f32], played: &[f32]) -> Vec<FrameAnalysis> {
    let mut detectors = Detectors::new(country);
    let mut played = played.iter().copied().map(quantise);
    let push = |heard: &Frame| {
        let played = [(); FRAME_SAMPLES].map(|()| played.next().unwrap_or(0));
        detectors.push(heard, &played)
    };
    line(heard).as_chunks().0.iter().map(push).collect()
}

/// The same, while we are silent.
pub fn hear(heard: &[f32]) -> Vec<FrameAnalysis> {
    listen(Country::Us, heard, &[])
}

pub fn keys(sounds: &[FrameAnalysis]) -> String {
    sounds.iter().filter_map(|sound| sound.key).collect()
}
