//! Tells the caller from other voices and music in their room, by level: the caller is much nearer the phone.
//!
//! Quiet speech is the room's only if it goes on through our prompts, as a quiet caller's does not.

use std::collections::VecDeque;

use tipring_signal::{FRAME_MS, FrameAnalysis, level};

/// Levels are averaged over this many frames, which is about a vowel.
const SMOOTHING_FRAMES: usize = 5;
/// The sound is judged in blocks of this many frames, which speech seldom leaves empty.
const BLOCK_FRAMES: u32 = 40;
/// A faint voice shows a pitch only now and then.
const VOICED_FRAMES: u32 = 2;
const HISTORY_BLOCKS: usize = 150;
/// The room is judged on this many of the latest blocks that are free of the caller.
const RECENT_BLOCKS: usize = 10;
/// The loudest vowel of a caller at the usual level of -20 dBm0.
const USUAL_PEAK_DBM0: f32 = -14.0;
const FAINTEST_CALLER_DBM0: f32 = -37.0;
/// A voice that peaks this far below the caller's is somebody else's.
const BELOW_CALLER_DB: f32 = 10.0;
/// The room's next peak may be this much louder than its last.
const MARGIN_DB: f32 = 4.0;
/// A quieter turn lowers the caller's level by this much at most, as it may have been the room's.
const MAX_DROP_DB: f32 = 4.0;
/// The weak end of a word is lost in the room's sound, and the louder the room, the more of it.
const MASKED_MS_PER_DB: f32 = 12.0;
const INAUDIBLE_DB: f32 = 32.0;

/// The sound of the room, and what it hides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Gate {
    /// Only the caller is louder than this.
    pub dbm0: f32,
    /// The caller's sound may go on for this long below it.
    pub hangover_ms: u64,
}

/// One frame, with the room's sound no longer counted as speech.
#[derive(Clone, Copy)]
pub(super) struct CallerSound {
    pub speech: bool,
    pub voiced: bool,
    /// Smoothed, and very low for anything but speech.
    pub dbm0: f32,
}

#[derive(Clone, Copy)]
struct Block {
    frames: u32,
    voiced: u32,
    prompted: u32,
    peak_dbm0: f32,
}

impl Block {
    const EMPTY: Block = Block {
        frames: 0,
        voiced: 0,
        prompted: 0,
        peak_dbm0: f32::MIN,
    };

    fn has_voice(&self) -> bool {
        self.voiced >= VOICED_FRAMES
    }
}

pub(super) struct Room {
    amplitudes: [f32; SMOOTHING_FRAMES],
    block: Block,
    /// Newest first.
    history: VecDeque<Block>,
    /// The peak of the caller's turns.
    caller_dbm0: Option<f32>,
    gate: Option<Gate>,
    below_gate_ms: u64,
}

impl Room {
    pub fn new() -> Room {
        Room {
            amplitudes: [0.0; SMOOTHING_FRAMES],
            block: Block::EMPTY,
            history: VecDeque::new(),
            caller_dbm0: None,
            gate: None,
            below_gate_ms: u64::MAX,
        }
    }

    /// `None` unless there are other voices, or music.
    pub fn gate(&self) -> Option<Gate> {
        self.gate
    }

    /// Whether speech with this peak is too faint to be surely the caller's.
    pub fn is_faint(&self, peak_dbm0: f32) -> bool {
        peak_dbm0 < self.caller_dbm0.unwrap_or(USUAL_PEAK_DBM0) - BELOW_CALLER_DB
    }

    /// Takes the peak of words that were taken as the caller's.
    pub fn note_caller(&mut self, peak_dbm0: f32) {
        let least = self.caller_dbm0.map_or(f32::MIN, |it| it - MAX_DROP_DB);
        // One shout must not shut out the caller's ordinary voice.
        let most = self
            .caller_dbm0
            .unwrap_or(USUAL_PEAK_DBM0)
            .max(USUAL_PEAK_DBM0)
            + MAX_DROP_DB;
        self.caller_dbm0 = Some(peak_dbm0.clamp(least, most));
    }

    /// Forgets what has talked over the prompts, unless the caller is known to be louder: it may have been them.
    pub fn forget_if_in_doubt(&mut self) {
        if self.caller_dbm0.is_none() {
            self.history.clear();
            self.gate = None;
        }
    }

    pub fn push(&mut self, sound: &FrameAnalysis, is_prompting: bool) -> CallerSound {
        self.amplitudes.rotate_left(1);
        self.amplitudes[0] = level::rms(level::dbm0(&sound.clean));
        let power = self.amplitudes.iter().map(|it| it * it).sum::<f32>() / SMOOTHING_FRAMES as f32;
        let dbm0 = if sound.speech {
            level::of_power(power)
        } else {
            f32::MIN
        };

        let block = &mut self.block;
        block.frames += 1;
        block.voiced += u32::from(sound.voiced);
        block.prompted += u32::from(is_prompting);
        block.peak_dbm0 = block.peak_dbm0.max(dbm0);
        if block.frames == BLOCK_FRAMES {
            self.history.truncate(HISTORY_BLOCKS);
            self.history
                .push_front(std::mem::replace(block, Block::EMPTY));
            self.gate = self.find_gate();
        }

        let is_above = self.gate.is_none_or(|gate| dbm0 > gate.dbm0);
        self.below_gate_ms = if is_above {
            0
        } else {
            self.below_gate_ms.saturating_add(FRAME_MS)
        };
        CallerSound {
            speech: sound.speech
                && self
                    .gate
                    .is_none_or(|gate| self.below_gate_ms <= gate.hangover_ms),
            voiced: sound.voiced && is_above,
            dbm0,
        }
    }

    fn find_gate(&self) -> Option<Gate> {
        let caller_dbm0 = self.caller_dbm0.unwrap_or(USUAL_PEAK_DBM0);
        let ceiling_dbm0 = caller_dbm0 - BELOW_CALLER_DB;

        // A block beside the caller's may hold the weak edge of their words.
        let is_loud = |at| {
            self.history
                .get(at)
                .is_some_and(|it: &Block| it.peak_dbm0 > ceiling_dbm0)
        };
        let is_free = |at: &usize| !(at.saturating_sub(1)..=at + 1).any(is_loud);
        let free = || {
            (0..self.history.len())
                .filter(is_free)
                .map(|at| &self.history[at])
        };
        let prompted = free().filter(|block| 2 * block.prompted > BLOCK_FRAMES);
        let prompted = Vec::from_iter(prompted.take(RECENT_BLOCKS));
        let talked_over = prompted.iter().filter(|block| block.has_voice()).count();
        // A quiet caller may say a few words over the greeting, but does not fill it.
        let may_be_caller = |block: &&Block| block.peak_dbm0 > FAINTEST_CALLER_DBM0;
        let is_in_doubt = self.caller_dbm0.is_none() && prompted.iter().any(may_be_caller);
        let share_percent = if is_in_doubt { 60 } else { 20 };
        if talked_over == 0 || 100 * talked_over < share_percent * prompted.len() {
            return None;
        }
        let recent = Vec::from_iter(free().take(RECENT_BLOCKS));
        let voices = Vec::from_iter(recent.iter().filter(|block| block.has_voice()));
        let peak_dbm0 = voices
            .iter()
            .map(|it| it.peak_dbm0)
            .fold(f32::MIN, f32::max);
        let audible_db = (INAUDIBLE_DB - (caller_dbm0 - peak_dbm0)).max(0.0);
        (voices.len() >= 2).then(|| Gate {
            dbm0: (peak_dbm0 + MARGIN_DB).min(ceiling_dbm0 + 1.0),
            hangover_ms: (audible_db * MASKED_MS_PER_DB) as u64,
        })
    }
}
