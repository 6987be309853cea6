//! A double-talk detector that compares spectra, and so works before the echo's level is known.
//!
//! A line only scales each frequency that we played. So energy where we played nothing, at any lag, is near-end
//! speech: two voices seldom share their harmonics.

use std::collections::VecDeque;

use super::SPAN_FRAMES;
use crate::math::{Fft, dot, hann, slide};
use crate::{Block, level, samples_in};

/// Long enough to resolve the harmonics of a voice.
const WINDOW: usize = samples_in(40);
/// The power gain of the worst hybrid, at its worst frequency.
const WORST_GAIN: f32 = 2.0;
/// A smaller unexplained share may be a second reflection, or the line's distortion.
const NEAR_END_SHARE: f32 = 0.1;
/// Less than this may be the line's noise.
const MIN_DBM0: f32 = -42.0;

pub struct DoubleTalk {
    fft: Fft,
    window: Vec<f32>,
    played: [f32; WINDOW],
    heard: [f32; WINDOW],
    /// The spectrum of what was played at each lag, oldest first.
    spectra: VecDeque<Vec<f32>>,
}

impl DoubleTalk {
    pub fn new() -> Self {
        Self {
            fft: Fft::new(WINDOW),
            window: hann(WINDOW),
            played: [0.0; _],
            heard: [0.0; _],
            spectra: vec![vec![0.0; WINDOW / 2 + 1]; SPAN_FRAMES].into(),
        }
    }

    /// Takes a played frame, and the heard one before cancellation: a stale path would add echo of its own.
    pub fn push(&mut self, played: &Block, heard: &Block) {
        slide(&mut self.played, played);
        slide(&mut self.heard, heard);
        self.spectra.pop_front();
        self.spectra
            .push_back(self.fft.powers(&self.played, &self.window));
    }

    /// Whether no echo, at any lag, could account for what was heard.
    pub fn is_near_end(&self) -> bool {
        let heard = self.fft.powers(&self.heard, &self.window);
        let scale = WINDOW as f32 * dot(&self.window, &self.window) / 2.0;
        let threshold =
            (NEAR_END_SHARE * heard.iter().sum::<f32>()).max(scale * level::power_of(MIN_DBM0));
        // An echo's delay lies between two frames.
        let mut lags = self.spectra.iter().zip(self.spectra.iter().skip(1));
        lags.all(|(earlier, later)| {
            let played = earlier.iter().zip(later).map(|(a, b)| a.max(*b));
            let excess = |(heard, played): (&f32, f32)| (heard - WORST_GAIN * played).max(0.0);
            heard.iter().zip(played).map(excess).sum::<f32>() > threshold
        })
    }
}
