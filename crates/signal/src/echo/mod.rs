//! Removes our own voice from what the line gives back, and says how much of it may be left.
//!
//! A path is fitted to the recent past, and is used only once it has also predicted audio that it
//! was not fitted to. Until then, and so always on a line without echo, nothing is subtracted.

mod fit;
mod leak;
mod likeness;
mod slip;
mod trust;

use super::math::{dot, power, slide};
use super::{Block, FRAME_SAMPLES, level, samples_in};
use fit::{Fitter, HISTORY, LEAD};
use leak::Leak;
use likeness::Likeness;
use trust::Trust;

/// How long after a frame was played its echo may last: 320 ms of delay, and the taps.
pub const SPAN_FRAMES: usize = 36;
/// G.168's hybrids ring for at most 16 ms; a sound card's filters add to that.
const TAPS: usize = samples_in(40);
/// Fits whose delays differ by no more than this many samples found the same path.
const SAME_DELAY: usize = 40;
/// Nothing under this level is worth cancelling.
const QUIET_DBM0: f32 = -56.0;
/// A remainder under this share of what was heard is close to G.711's own rounding.
const CANCELLED_SHARE: f32 = 0.002;
/// Poorly cancelled frames between fits. The wait grows while fits bring nothing.
const SHORTEST_WAIT: u32 = 6;
const LONGEST_WAIT: u32 = 100;
/// The advantage that decides between two paths, in decibels summed over frames.
const PROOF_DB: f32 = 24.0;
/// The most that one frame adds to it, so that no single coincidence is proof.
const MOST_FRAME_DB: f32 = 8.0;

/// The line's response to what we play.
#[derive(Clone)]
struct Path {
    /// Samples before the first tap.
    delay: usize,
    taps: Vec<f32>,
    /// The greatest power gain at any frequency.
    gain: f32,
}

impl Path {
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
    pub left: Block,
    /// Whether that is louder than any echo still in it could be, or unlike any.
    pub above_echo: bool,
}

/// The echo canceller of one call.
pub struct Canceller {
    played: Vec<f32>,
    heard: Vec<f32>,
    silent_frames: usize,
    fitter: Fitter,
    leak: Leak,
    likeness: Likeness,
    path: Option<Path>,
    trust: Trust,
    /// The latest fit, and the evidence that it is better than `path`.
    rival: Option<(Path, f32)>,
    wait: u32,
    waited: u32,
}

impl Canceller {
    pub fn new() -> Self {
        Self {
            played: vec![0.0; HISTORY],
            heard: vec![0.0; HISTORY],
            silent_frames: SPAN_FRAMES,
            fitter: Fitter::new(),
            leak: Leak::new(),
            likeness: Likeness::new(),
            path: None,
            trust: Trust::default(),
            rival: None,
            wait: SHORTEST_WAIT,
            waited: 0,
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
            self.trust.pause();
            self.wait = SHORTEST_WAIT;
            return None;
        }
        slide(&mut self.played, played);
        slide(&mut self.heard, heard);
        let cancel = |path: &Path| path.cancel(heard, &self.played);
        let left = self.path.as_ref().map_or(*heard, cancel);
        let (heard_power, left_power) = (power(heard), power(&left));

        let predicted: Block = std::array::from_fn(|n| heard[n] - left[n]);
        let benefit_db = advantage_db(heard_power, left_power);
        self.trust
            .push(benefit_db, power(&predicted) > level::power_of(QUIET_DBM0));
        if self.trust.is_lost() {
            self.adopt(None);
            // What was heard so far came by the old path, and would mislead the next fit.
            self.played.fill(0.0);
            self.heard.fill(0.0);
        }
        self.likeness.push(played, heard);
        let above_echo = (self.is_above_echo(played, &left) && !slip::explains(&left, &predicted))
            || self.likeness.is_foreign();

        self.check_rival(heard, left_power);
        if left_power > level::power_of(QUIET_DBM0).max(CANCELLED_SHARE * heard_power) {
            self.fit_when_due();
        }
        Some(Cancelled { left, above_echo })
    }

    fn is_above_echo(&mut self, played: &Block, left: &Block) -> bool {
        let Some(path) = &self.path else {
            return self.leak.exceeded(played, left, 0.0);
        };
        let source = &self.played[..HISTORY - path.delay - LEAD];
        self.leak
            .exceeded(played, left, self.trust.leak_share() * path.gain)
            && !self.leak.is_harmonic_of(source, path.gain)
    }

    fn check_rival(&mut self, heard: &Block, left_power: f32) {
        if let Some((rival, lead_db)) = &mut self.rival {
            *lead_db += advantage_db(left_power, power(&rival.cancel(heard, &self.played)));
        }
        // Two voices at one pitch can pass for an echo briefly, so a first path needs more proof.
        let proof_db = if self.path.is_some() {
            PROOF_DB
        } else {
            2.0 * PROOF_DB
        };
        if let Some((rival, _)) = self.rival.take_if(|(_, lead_db)| *lead_db >= proof_db) {
            self.adopt(Some(rival));
        }
    }

    fn adopt(&mut self, path: Option<Path>) {
        let delay = path.as_ref().map(|path| path.delay);
        if (self.path.as_ref()).is_some_and(|old| Some(old.delay) != delay) {
            self.leak.forget();
            self.trust = Trust::default();
        }
        self.path = path;
        self.trust.forgive();
        self.wait = SHORTEST_WAIT;
    }

    fn fit_when_due(&mut self) {
        self.waited += 1;
        if self.waited >= self.wait {
            let path = (self.fitter).fit(&self.played, &self.heard, self.path.as_ref());
            let agreed = self
                .rival
                .take()
                .filter(|(last, _)| last.delay.abs_diff(path.delay) <= SAME_DELAY);
            self.rival = Some((path, agreed.map_or(0.0, |(_, lead_db)| lead_db.max(0.0))));
            self.waited = 0;
            self.wait = (self.wait + self.wait / 6).min(LONGEST_WAIT);
        }
    }
}

/// How far `after` is below `before`, as evidence from one frame.
fn advantage_db(before: f32, after: f32) -> f32 {
    let quiet = level::power_of(QUIET_DBM0);
    (10.0 * ((before + quiet) / (after + quiet)).log10()).clamp(-MOST_FRAME_DB, MOST_FRAME_DB)
}

#[cfg(test)]
mod tests;
