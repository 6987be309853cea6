//! Finds bursts of steady sines, and measures the time, frequencies and level of each for the tone detector.

use std::ops::RangeInclusive;

use crate::math::{Fft, argmax, hann, power, slide, take_peak};
use crate::{Block, FRAME_MS, FRAME_SAMPLES, RATE_HZ, level, samples_in};

/// The window that finds a burst's edges. Its bins are 25 Hz wide.
const SHORT_WINDOW: usize = samples_in(40);
/// 275 to 700 Hz, where every dial, busy and ringing tone lies.
const LOW_BINS: RangeInclusive<usize> = 11..=28;
/// The window that measures a burst's frequencies.
const LONG_WINDOW: usize = samples_in(400);
const LONG_FFT: usize = 4096;
/// A burst's end is seen only once the short window has passed it, so its last samples are this old.
const EDGE: usize = samples_in(50);
const MIN_DBM0: f32 = -45.0;
const MIN_BURST_MS: u64 = 70;
/// A burst that goes on is measured again after this many frames.
const MEASURE_FRAMES: u64 = 5;
/// The share of the power that the sines must hold: a voice's pitch wanders too much for it.
const MIN_PURITY: f32 = 0.9;

/// A stretch of one to three steady sines.
#[derive(Clone)]
pub struct Burst {
    pub start_ms: u64,
    pub end_ms: u64,
    /// Lowest first.
    pub hz: Vec<f32>,
    pub dbm0: f32,
    /// False while it still sounds.
    pub ended: bool,
}

/// A stretch of frames whose power stays in one narrow band.
struct Run {
    /// The strongest bin, or 0 for all of [`LOW_BINS`].
    band: usize,
    first_frame: u64,
    /// The powers of the first and of the latest short windows, which locate the edges.
    opening: Vec<f32>,
    closing: [f32; 8],
    /// The latest measurement.
    measured: Option<Burst>,
    /// Set once a measurement has failed: the run's start is then not the burst's.
    impure: bool,
    /// Whether any frame of it was too loud to be our own echo.
    above_echo: bool,
}

pub struct BurstFinder {
    history: Vec<f32>,
    window: Vec<f32>,
    short_fft: Fft,
    long_fft: Fft,
    frames: u64,
    run: Option<Run>,
}

impl BurstFinder {
    pub fn new() -> Self {
        Self {
            history: vec![0.0; LONG_WINDOW + EDGE],
            window: hann(SHORT_WINDOW),
            short_fft: Fft::new(SHORT_WINDOW),
            long_fft: Fft::new(LONG_FFT),
            frames: 0,
            run: None,
        }
    }

    pub fn now_ms(&self) -> u64 {
        self.frames * FRAME_MS
    }

    /// Whether a burst has been confirmed and still sounds.
    pub fn is_active(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.measured.is_some())
    }

    /// Whether a burst may be under way, though it is too short yet to measure.
    pub fn has_begun(&self) -> bool {
        self.run.is_some()
    }

    /// Gives a burst when it ends, and a long one also from time to time while it lasts.
    pub fn push(&mut self, block: &Block, above_echo: bool) -> Option<Burst> {
        slide(&mut self.history, block);
        self.frames += 1;
        let seen = self.dominant_band();
        let goes_on = |run: &Run| seen.is_some_and(|(band, _)| band.abs_diff(run.band) <= 1);
        let over = self.run.take_if(|run| !goes_on(run));
        let ended = over.and_then(|run| self.finish(&run));
        let Some((band, power)) = seen else {
            return ended;
        };
        let mut run = self.run.take().unwrap_or_else(|| Run {
            band,
            first_frame: self.frames,
            opening: Vec::new(),
            closing: [0.0; 8],
            measured: None,
            impure: false,
            above_echo: false,
        });
        if run.opening.len() < run.closing.len() {
            run.opening.push(power);
        }
        run.above_echo |= above_echo;
        slide(&mut run.closing, &[power]);
        let lasting = self.follow(&mut run);
        self.run = Some(run);
        ended.or(lasting)
    }

    /// The band that holds nearly all of the last 40 ms, if one does, and its power.
    fn dominant_band(&self) -> Option<(usize, f32)> {
        let latest = &self.history[self.history.len() - SHORT_WINDOW..];
        if level::of_power(power(latest)) < MIN_DBM0 {
            return None;
        }
        let bins = self.short_fft.powers(latest, &self.window);
        let (band, within) = match argmax(&bins) {
            peak if LOW_BINS.contains(&peak) => (0, bins.get(LOW_BINS)?),
            peak if peak > *LOW_BINS.end() => (peak, bins.get(peak - 2..=peak + 2)?),
            _ => return None,
        };
        let within: f32 = within.iter().sum();
        (within > 0.8 * bins.iter().sum::<f32>()).then_some((band, within))
    }

    fn follow(&self, run: &mut Run) -> Option<Burst> {
        let age = self.frames - run.first_frame;
        if !run.above_echo || age * FRAME_MS < 450 || !age.is_multiple_of(MEASURE_FRAMES) {
            return None;
        }
        let start_ms = match &run.measured {
            Some(burst) => burst.start_ms,
            None if run.impure => self.now_ms() - (LONG_WINDOW / FRAME_SAMPLES) as u64 * FRAME_MS,
            None => run.start_ms(),
        };
        run.measured = self.measure(LONG_WINDOW, 0).map(|(hz, dbm0)| Burst {
            start_ms,
            end_ms: self.now_ms(),
            hz,
            dbm0,
            ended: false,
        });
        run.impure |= run.measured.is_none();
        run.measured.clone()
    }

    fn finish(&self, run: &Run) -> Option<Burst> {
        let faded = edge(run.closing.iter().rev()) as u64;
        let end_ms = centre_ms(self.frames - faded);
        let start_ms = run.measured.as_ref().map_or(run.start_ms(), |b| b.start_ms);
        let length_ms = end_ms.checked_sub(start_ms)?;
        if !run.above_echo || length_ms < MIN_BURST_MS {
            return None;
        }
        let ago = samples_in(self.now_ms() - end_ms).min(EDGE);
        let (hz, dbm0) = self.measure(samples_in(length_ms).min(LONG_WINDOW), ago)?;
        Some(Burst {
            start_ms,
            end_ms,
            hz,
            dbm0,
            ended: true,
        })
    }

    /// The frequencies and level of `length` samples that ended `ago`, if they are steady sines.
    fn measure(&self, length: usize, ago: usize) -> Option<(Vec<f32>, f32)> {
        let end = self.history.len() - ago;
        let samples = &self.history[end - length..end];
        let mut bins = self.long_fft.powers(samples, &hann(length));
        let total: f32 = bins.iter().sum();
        let lobe = (2 * LONG_FFT).div_ceil(length);
        let peaks = [(); 3].map(|()| take_peak(&mut bins, lobe));
        let parts = peaks.iter().filter(|(_, power)| *power > 0.05 * peaks[0].1);
        let held: f32 = parts.clone().map(|(_, power)| power).sum();
        let bin_hz = RATE_HZ as f32 / LONG_FFT as f32;
        let mut hz: Vec<f32> = parts.map(|&(bin, _)| bin as f32 * bin_hz).collect();
        hz.sort_by(f32::total_cmp);
        // A struck or plucked note is as pure as a tone, but dies away.
        let (early, late) = samples.split_at(length / 2);
        let steady = (0.5..2.0).contains(&(power(early) / power(late)));
        (steady && held > MIN_PURITY * total).then(|| (hz, level::of_power(power(samples))))
    }
}

impl Run {
    fn start_ms(&self) -> u64 {
        centre_ms(self.first_frame + edge(self.opening.iter()) as u64)
    }
}

/// How many short windows, from a run's edge inwards, lie mostly outside the burst.
fn edge<'a>(mut powers: impl Iterator<Item = &'a f32> + Clone) -> usize {
    let peak = powers.clone().fold(0.0, |peak, power| power.max(peak));
    powers.position(|&power| power > 0.3 * peak).unwrap_or(0)
}

/// The time at the middle of a frame's short window.
fn centre_ms(frame: u64) -> u64 {
    (frame * FRAME_MS).saturating_sub(20)
}
