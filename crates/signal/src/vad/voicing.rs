//! Classifies a frame as voiced if it has a pitch or formants, and is neither a tone nor mains hum.

use std::ops::RangeInclusive;

use crate::math::{Fft, dot, hann, max_of, slide, take_peak};
use crate::{Block, RATE_HZ, samples_in};

const SPAN: usize = samples_in(30);
/// Pitch periods in samples, from 400 Hz down to 65 Hz. A higher voice repeats at a multiple.
const PERIODS: RangeInclusive<usize> = 20..=123;
const MAINS_PERIODS: [f32; 2] = [RATE_HZ as f32 / 50.0, RATE_HZ as f32 / 60.0];
/// A monotone voice can match the mains for one cycle, but drifts within this many.
const MAX_CYCLES: usize = 3;
const HISTORY: usize = SPAN + MAX_CYCLES * MAINS_PERIODS[0] as usize + 1;
/// The normalised autocorrelation at the pitch period. Pink noise stays under it.
const MIN_CORRELATION: f32 = 0.55;
/// Hum repeats after a whole mains cycle as exactly as after its shortest period.
const HUM_CORRELATION: f32 = 0.98;
const FFT: usize = 256;
/// 400 to 660 Hz. A call-progress tone has at least half of its power here, and none above.
const PROGRESS_BINS: RangeInclusive<usize> = 13..=21;
/// 300 to 3400 Hz.
const BAND_BINS: RangeInclusive<usize> = 10..=108;
/// A creaky or reverberant voice shows no clear pitch. Its spectrum's mean is still this many times its median,
/// where for white or pink noise it is about twice.
const FORMANT_RISE: f32 = 3.0;
/// The bins that one sine covers, to each side.
const LOBE: usize = 3;
/// A peak counts if it has this share of the strongest, and this many times the spectrum's median.
const PEAK_SHARE: f32 = 0.0004;
const PEAK_RISE: f32 = 16.0;

/// What a frame sounds like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SoundClass {
    Voice,
    /// One or two sines: a tone, or a hummed or very close vowel.
    Pure,
    Other,
}

pub struct Voicing {
    history: [f32; HISTORY],
    window: Vec<f32>,
    fft: Fft,
}

impl Voicing {
    pub fn new() -> Self {
        Self {
            history: [0.0; HISTORY],
            window: hann(SPAN),
            fft: Fft::new(FFT),
        }
    }

    /// Classifies the latest window, of a sound that has lasted `loud_frames`.
    pub fn push(&mut self, block: &Block, loud_frames: u32) -> SoundClass {
        slide(&mut self.history, block);
        if loud_frames == 0 {
            return SoundClass::Other;
        }
        let bins = self.fft.powers(self.span(0), &self.window);
        if is_tone(&bins) {
            SoundClass::Pure
        } else if self.is_voice(&bins, loud_frames as usize * block.len()) {
            SoundClass::Voice
        } else {
            SoundClass::Other
        }
    }

    /// The span that ended `lag` samples ago.
    fn span(&self, lag: usize) -> &[f32] {
        &self.history[HISTORY - SPAN - lag..][..SPAN]
    }

    /// `age` is how many samples the sound has lasted.
    fn is_voice(&self, bins: &[f32], age: usize) -> bool {
        let now = self.span(0);
        let energy = dot(now, now);
        let correlation = |then: &[f32]| dot(now, then) / (energy * dot(then, then) + 1.0).sqrt();
        let best = PERIODS
            .map(|lag| correlation(self.span(lag)))
            .fold(0.0, f32::max);
        let hums = MAINS_PERIODS.iter().any(|&period| {
            let cycles = age.saturating_sub(SPAN + SPAN / 3) / period as usize;
            let period = period * cycles.clamp(1, MAX_CYCLES) as f32;
            let (near, far) = (self.span(period as usize), self.span(period as usize + 1));
            let between = |n: usize| near[n] + period.fract() * (far[n] - near[n]);
            correlation(&std::array::from_fn::<_, SPAN, _>(between))
                > HUM_CORRELATION * best.max(MIN_CORRELATION)
        });
        (best > MIN_CORRELATION || has_formants(bins)) && !hums
    }
}

/// Keys and call-progress tones have a pitch too, but at most two peaks at this resolution.
fn is_tone(bins: &[f32]) -> bool {
    let threshold = (PEAK_SHARE * max_of(bins)).max(PEAK_RISE * median(bins));
    let total: f32 = bins.iter().sum();
    let mut rest = bins.to_vec();
    let [first, second] = [(); 2].map(|()| take_peak(&mut rest, LOBE).0);
    let placed = match first {
        _ if bins[*PROGRESS_BINS.start()..].iter().sum::<f32>() < 0.2 * total => false,
        _ if first > *PROGRESS_BINS.end() => true,
        _ => bins[second] < threshold || second <= PROGRESS_BINS.end() + 1,
    };
    placed && max_of(&rest) < threshold && rest.iter().sum::<f32>() < 0.2 * total
}

/// Whether the power is gathered in resonances, which no mere slope of the spectrum explains.
fn has_formants(bins: &[f32]) -> bool {
    [0, 2].into_iter().all(|slope| {
        let tilted: Vec<f32> = BAND_BINS
            .map(|bin| bins[bin] * (bin as f32).powi(slope))
            .collect();
        tilted.iter().sum::<f32>() / tilted.len() as f32 > FORMANT_RISE * median(&tilted)
    })
}

fn median(values: &[f32]) -> f32 {
    *values
        .to_vec()
        .select_nth_unstable_by(values.len() / 2, f32::total_cmp)
        .1
}
