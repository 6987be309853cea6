//! The echo canceller: subtracts our own voice from the line's audio, and tells the caller from residual echo.
//!
//! An echo path is fitted to the recent past, and is adopted only once it has also predicted newer audio. Until
//! then, and so always on a line without echo, nothing is subtracted.

mod confidence;
mod double_talk;
mod drift;
mod estimate;
mod residual;

use super::math::{dot, power, slide};
use super::{Block, FRAME_SAMPLES, level, samples_in};
use confidence::Confidence;
use double_talk::DoubleTalk;
use estimate::{HISTORY, LEAD_TAPS, PathEstimator};
use residual::ResidualBound;

/// How long after a frame was played its echo may last: 320 ms of delay, and the taps.
pub const SPAN_FRAMES: usize = 36;
/// G.168's hybrids ring for at most 16 ms; a sound card's filters add to that.
const TAPS: usize = samples_in(40);
/// Fits whose delays differ by no more than this many samples found the same path.
const SAME_DELAY: usize = 40;
/// Nothing under this level is worth cancelling.
const QUIET_DBM0: f32 = -56.0;
/// A residual under this share of what was heard is close to G.711's quantisation noise.
const CANCELLED_SHARE: f32 = 0.002;
/// Poorly cancelled frames between fits. The wait grows while fits bring nothing.
const MIN_WAIT_FRAMES: u32 = 6;
const MAX_WAIT_FRAMES: u32 = 100;
/// The ERLE advantage that decides between two paths, in decibels summed over frames.
const EVIDENCE_DB: f32 = 24.0;
/// The most that one frame adds to that sum, so that no single coincidence decides.
const MAX_FRAME_DB: f32 = 8.0;

/// The line's impulse response to what we play.
#[derive(Clone)]
struct EchoPath {
    /// Samples before the first tap.
    delay: usize,
    taps: Vec<f32>,
    /// The greatest power gain at any frequency.
    gain: f32,
}

impl EchoPath {
    fn silent(delay: usize) -> Self {
        Self {
            delay,
            taps: vec![0.0; TAPS],
            gain: 0.0,
        }
    }

    /// `heard` without this path's echo of `played`, which ends at the same instant.
    fn cancel(&self, heard: &Block, played: &[f32]) -> Block {
        let reversed: [f32; TAPS] = std::array::from_fn(|tap| self.taps[TAPS - 1 - tap]);
        let first = played.len() - FRAME_SAMPLES - self.delay - (TAPS - 1);
        std::array::from_fn(|n| heard[n] - dot(&reversed, &played[first + n..]))
    }
}

/// One frame after the canceller.
pub struct Cancelled {
    /// The frame without the predicted echo.
    pub residual: Block,
    /// Whether the residual is too loud to be echo, or has a spectrum that no echo could have.
    pub above_echo: bool,
}

/// The echo canceller of one call.
pub struct Canceller {
    played: Vec<f32>,
    heard: Vec<f32>,
    silent_frames: usize,
    estimator: PathEstimator,
    bound: ResidualBound,
    double_talk: DoubleTalk,
    path: Option<EchoPath>,
    confidence: Confidence,
    /// The latest fit, and the evidence that it is better than `path`.
    candidate: Option<(EchoPath, f32)>,
    wait_frames: u32,
    waited_frames: u32,
}

impl Canceller {
    pub fn new() -> Self {
        Self {
            played: vec![0.0; HISTORY],
            heard: vec![0.0; HISTORY],
            silent_frames: SPAN_FRAMES,
            estimator: PathEstimator::new(),
            bound: ResidualBound::new(),
            double_talk: DoubleTalk::new(),
            path: None,
            confidence: Confidence::default(),
            candidate: None,
            wait_frames: MIN_WAIT_FRAMES,
            waited_frames: 0,
        }
    }

    /// None while nothing that we played can still be echoing.
    pub fn push(&mut self, heard: &Block, played: &Block) -> Option<Cancelled> {
        let played_power = power(played);
        if played_power > level::power_of(QUIET_DBM0) {
            self.silent_frames = 0;
        } else if self.silent_frames < SPAN_FRAMES {
            self.silent_frames += 1;
        } else {
            // The histories end in a span of silence, so the next prompt can follow on directly.
            self.confidence.pause();
            self.wait_frames = MIN_WAIT_FRAMES;
            return None;
        }
        slide(&mut self.played, played);
        slide(&mut self.heard, heard);
        let cancel = |path: &EchoPath| path.cancel(heard, &self.played);
        let residual = self.path.as_ref().map_or(*heard, cancel);
        let (heard_power, residual_power) = (power(heard), power(&residual));

        let predicted: Block = std::array::from_fn(|n| heard[n] - residual[n]);
        let benefit_db = erle_db(heard_power, residual_power);
        self.confidence
            .push(benefit_db, power(&predicted) > level::power_of(QUIET_DBM0));
        if self.confidence.has_diverged() {
            self.adopt(None);
            // What was heard so far came by the old path, and would mislead the next fit.
            self.played.fill(0.0);
            self.heard.fill(0.0);
        }
        self.double_talk.push(played, heard);
        let above_echo = (self.is_above_echo(played, &residual)
            && !drift::explains(&residual, &predicted))
            || self.double_talk.is_near_end();

        self.check_candidate(heard, residual_power);
        if residual_power > level::power_of(QUIET_DBM0).max(CANCELLED_SHARE * heard_power) {
            self.fit_when_due();
        }
        Some(Cancelled {
            residual,
            above_echo,
        })
    }

    fn is_above_echo(&mut self, played: &Block, residual: &Block) -> bool {
        let Some(path) = &self.path else {
            return self.bound.exceeded(played, residual, 0.0);
        };
        let source = &self.played[..HISTORY - path.delay - LEAD_TAPS];
        self.bound
            .exceeded(played, residual, self.confidence.leak_share() * path.gain)
            && !self.bound.is_harmonic_of(source, path.gain)
    }

    fn check_candidate(&mut self, heard: &Block, residual_power: f32) {
        if let Some((candidate, lead_db)) = &mut self.candidate {
            let remaining = power(&candidate.cancel(heard, &self.played));
            *lead_db += erle_db(residual_power, remaining);
        }
        // Two voices at one pitch can briefly look like an echo, so a first path needs more evidence.
        let needed_db = if self.path.is_some() {
            EVIDENCE_DB
        } else {
            2.0 * EVIDENCE_DB
        };
        if let Some((candidate, _)) = self.candidate.take_if(|(_, lead_db)| *lead_db >= needed_db) {
            self.adopt(Some(candidate));
        }
    }

    fn adopt(&mut self, path: Option<EchoPath>) {
        let delay = path.as_ref().map(|path| path.delay);
        if (self.path.as_ref()).is_some_and(|old| Some(old.delay) != delay) {
            self.bound.reset();
            self.confidence = Confidence::default();
        }
        self.path = path;
        self.confidence.clear_harm();
        self.wait_frames = MIN_WAIT_FRAMES;
    }

    fn fit_when_due(&mut self) {
        self.waited_frames += 1;
        if self.waited_frames >= self.wait_frames {
            let path = (self.estimator).fit(&self.played, &self.heard, self.path.as_ref());
            let agreed = self
                .candidate
                .take()
                .filter(|(last, _)| last.delay.abs_diff(path.delay) <= SAME_DELAY);
            self.candidate = Some((path, agreed.map_or(0.0, |(_, lead_db)| lead_db.max(0.0))));
            self.waited_frames = 0;
            self.wait_frames = (self.wait_frames + self.wait_frames / 6).min(MAX_WAIT_FRAMES);
        }
    }
}

/// One frame's ERLE (echo return loss enhancement): how far `after` is below `before`, clamped.
fn erle_db(before: f32, after: f32) -> f32 {
    let quiet = level::power_of(QUIET_DBM0);
    (10.0 * ((before + quiet) / (after + quiet)).log10()).clamp(-MAX_FRAME_DB, MAX_FRAME_DB)
}

#[cfg(test)]
mod tests;
