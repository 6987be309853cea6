//! Gathers the audio of what the caller is saying, and measures its speech and its pauses.

use std::ops::Range;

use super::pieces::Pieces;
use super::room::{CallerSound, Gate};
use tipring_signal::{FRAME_MS, FRAME_SAMPLES, FrameAnalysis, level};

/// Kept from before the first sound, where a weak consonant may lie.
const LEAD_SAMPLES: usize = 1_600;
/// Fewer voiced frames than this are a click or a breath.
const WORD_FRAMES: u32 = 2;
/// More voiced frames than an "okay" has.
const PHRASE_FRAMES: u32 = 60;
/// A sound with no voice is forgotten after this pause.
const NOISE_PAUSE_MS: u64 = 200;
/// Unvoiced sound this long after the last voice is noise, not the end of a word.
const CONSONANT_MS: u64 = 450;
const LONGEST_ANSWER_MS: u64 = 29_000;

/// Sound this far above what came before the words, and loud enough to hear, may be their weak end.
const FAINT_TAIL_DB: f32 = 6.0;
const AUDIBLE_DBM0: f32 = -48.0;
const SETTLED_MS: u64 = 50;
/// Kept to each side of the caller's sound, when the room's is cut out.
const EDGE_MS: u64 = 80;
/// Even in a room that seems quiet, a whole stretch this far below the rest is somebody else's.
const FAR_BELOW_DB: f32 = 18.0;

/// Counts of the frames that had any speech sound, and of those that were voiced.
#[derive(Clone, Copy, Default)]
pub(super) struct FrameCounts {
    pub sound: u32,
    pub voiced: u32,
}

#[derive(Default)]
pub(super) struct Utterance {
    samples: Vec<i16>,
    /// The level of each frame of `samples`, as [`CallerSound::dbm0`].
    levels_dbm0: Vec<f32>,
    /// The room's sound at the latest frame.
    gate: Option<Gate>,
    pub pieces: Pieces,
    pub all: FrameCounts,
    /// Since the last [`Utterance::snapshot`].
    pub since_snapshot: FrameCounts,
    snapshot_samples: usize,
    /// Since the caller's last sound.
    pub pause_ms: u64,
    pub unvoiced_ms: u64,
    /// The level before the first sound, and the time since the line was last well above it.
    noise_floor_dbm0: f32,
    settled_ms: u64,
}

impl Utterance {
    pub fn push(&mut self, frame: &FrameAnalysis, sound: CallerSound, gate: Option<Gate>) {
        self.gate = gate;
        // What began before the room was known may turn out to be the room's.
        if gate.is_some_and(|gate| self.has_words() && self.peak_dbm0() <= gate.dbm0) {
            self.clear();
        }
        self.levels_dbm0.push(sound.dbm0);
        if sound.speech && self.all.sound == 0 {
            let mut levels = Vec::from_iter(self.samples.chunks(FRAME_SAMPLES).map(level::dbm0));
            levels.sort_by(f32::total_cmp);
            self.noise_floor_dbm0 = *levels.get(levels.len() / 2).unwrap_or(&AUDIBLE_DBM0);
        }
        self.settled_ms += FRAME_MS;
        if level::dbm0(&frame.clean) > AUDIBLE_DBM0.max(self.noise_floor_dbm0 + FAINT_TAIL_DB) {
            self.settled_ms = 0;
        }
        // A key's tone may be part of a secret, and is no use to the recogniser.
        self.samples.extend(if frame.key_down {
            [0; FRAME_SAMPLES]
        } else {
            frame.clean
        });
        self.unvoiced_ms += FRAME_MS;
        if sound.voiced {
            self.unvoiced_ms = 0;
        }
        if sound.speech && !(self.has_words() && self.unvoiced_ms > CONSONANT_MS) {
            self.pause_ms = 0;
            for frames in [&mut self.all, &mut self.since_snapshot] {
                frames.sound += 1;
                frames.voiced += u32::from(sound.voiced);
            }
        } else {
            self.pause_ms += FRAME_MS;
        }
        if !self.has_words() && (self.pause_ms >= NOISE_PAUSE_MS || self.all.sound == 0) {
            self.clear();
        } else if !self.has_words() && self.unvoiced_ms > CONSONANT_MS {
            self.keep_last(2 * LEAD_SAMPLES);
        }
    }

    pub fn has_words(&self) -> bool {
        self.all.voiced >= WORD_FRAMES
    }

    /// Whether a weak sound, too faint to count as speech, is still going on after the words.
    pub fn has_faint_tail(&self) -> bool {
        self.gate.is_none() && self.settled_ms < SETTLED_MS && self.pause_ms < CONSONANT_MS
    }

    /// Whether a word may be just beginning.
    pub fn may_have_words(&self) -> bool {
        self.has_words() || (1..=30).contains(&self.all.sound)
    }

    /// Whether the caller is in the middle of something, or has said more than an "okay".
    pub fn is_under_way(&self) -> bool {
        self.has_words() && (self.pause_ms < NOISE_PAUSE_MS / 2 || self.all.voiced >= PHRASE_FRAMES)
    }

    pub fn length_ms(&self) -> u64 {
        (self.samples.len() / FRAME_SAMPLES) as u64 * FRAME_MS
    }

    /// Whether it must be taken as an answer now, pause or no pause.
    pub fn is_too_long(&self) -> bool {
        self.length_ms() >= LONGEST_ANSWER_MS
    }

    pub fn is_voiced(&self) -> bool {
        self.unvoiced_ms == 0
    }

    pub fn samples(&self) -> &[i16] {
        &self.samples
    }

    pub fn peak_dbm0(&self) -> f32 {
        self.levels_dbm0.iter().copied().fold(f32::MIN, f32::max)
    }

    fn median_dbm0(&self) -> f32 {
        let mut levels = self.levels_dbm0.clone();
        levels.retain(|it| *it > f32::MIN);
        levels.sort_by(f32::total_cmp);
        *levels.get(levels.len() / 2).unwrap_or(&f32::MIN)
    }

    /// Drops the audio that the pieces have covered, and keeps the rest.
    pub fn drop_pieces(&mut self) {
        self.keep_last(self.samples.len() - self.pieces.heard_frames * FRAME_SAMPLES);
    }

    /// The audio so far that no piece has covered, for recognition.
    pub fn snapshot(&mut self) -> Vec<i16> {
        self.since_snapshot = FrameCounts::default();
        self.snapshot_samples = self.samples.len();
        self.without_room(self.pieces.heard_frames..self.levels_dbm0.len())
    }

    /// The audio of the next piece that is due, and the frame at which it ends.
    pub fn next_piece(&self) -> Option<(Vec<i16>, usize)> {
        let floor_dbm0 = self.gate.map_or(f32::MIN, |gate| gate.dbm0);
        let levels = self
            .levels_dbm0
            .iter()
            .map(|it| if *it > floor_dbm0 { *it } else { f32::MIN });
        let frames = self.pieces.next(&Vec::from_iter(levels))?;
        Some((self.without_room(frames.clone()), frames.end))
    }

    /// These frames, less the stretches that hold only the room's sound, whose words would pass for the caller's.
    fn without_room(&self, frames: Range<usize>) -> Vec<i16> {
        let gate = self.gate.unwrap_or(Gate {
            dbm0: self.median_dbm0() - FAR_BELOW_DB,
            hangover_ms: CONSONANT_MS,
        });
        let reach = ((gate.hangover_ms + EDGE_MS) / FRAME_MS) as usize;
        let is_kept = |at: &usize| {
            let near = &self.levels_dbm0[at.saturating_sub(reach)..];
            near.iter()
                .take(reach + reach.min(*at))
                .any(|dbm0| *dbm0 > gate.dbm0)
        };
        let all = self.samples.as_chunks::<FRAME_SAMPLES>().0;
        frames.filter(is_kept).flat_map(|at| all[at]).collect()
    }

    /// Drops the audio of the last snapshot, and keeps any since.
    pub fn drop_snapshot(&mut self) {
        self.keep_last(self.samples.len().saturating_sub(self.snapshot_samples));
        self.all = self.since_snapshot;
    }

    /// Gives the sound without the pause after it, and begins afresh.
    pub fn take(&mut self) -> Vec<i16> {
        let pause_samples = (self.pause_ms / FRAME_MS) as usize * FRAME_SAMPLES;
        let dropped = pause_samples.saturating_sub(2 * LEAD_SAMPLES);
        let length = self.samples.len().saturating_sub(dropped);
        let taken = self.samples.drain(..length).collect();
        self.clear();
        taken
    }

    pub fn clear(&mut self) {
        self.keep_last(LEAD_SAMPLES);
        self.levels_dbm0.fill(f32::MIN);
        (self.all, self.since_snapshot) = Default::default();
    }

    fn keep_last(&mut self, samples: usize) {
        self.samples
            .drain(..self.samples.len().saturating_sub(samples));
        let dropped = self.levels_dbm0.len() - self.samples.len() / FRAME_SAMPLES;
        self.levels_dbm0.drain(..dropped);
        (self.snapshot_samples, self.pieces) = Default::default();
    }
}
