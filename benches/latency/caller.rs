//! A caller who plays clips and times the replies, by the sound on the line alone.

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use tipring_evaluation::Clip;
use tipring_signal::{FRAME_SAMPLES, RATE_HZ, level};

use crate::lines::CallerEnd;

const AUDIBLE_DBM0: f32 = -45.0;
const QUIET_AFTER_REPLY_MS: u64 = 700;
/// The rest of an interrupted clip may get a reply of its own.
const QUIET_AFTER_CUT_OFF_MS: u64 = 5_000;
const MISS_MS: u64 = 8_000;
const LONGEST_REPLY_MS: u64 = 30_000;
pub const SAMPLES_PER_MS: u64 = RATE_HZ as u64 / 1000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Reply,
    /// It began before the caller had finished.
    CutOff,
    Miss,
}

#[derive(Serialize, Deserialize)]
pub struct Turn {
    pub clip: String,
    /// When the clip began, from the greeting's first sound.
    pub at_ms: u64,
    pub outcome: Outcome,
    /// Negative for a cut-off.
    pub latency_ms: Option<f64>,
    /// What tipring's call log holds for this clip: the words heard, the reply and its stages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logged: Vec<tipring_call::Turn>,
}

pub struct Caller<'a> {
    line: &'a mut dyn CallerEnd,
    greeted_at: u64,
}

impl<'a> Caller<'a> {
    /// Listens to the greeting, which comes after the position `rang_at`.
    pub fn greeted(line: &'a mut dyn CallerEnd, rang_at: u64) -> anyhow::Result<Self> {
        let mut caller = Caller {
            line,
            greeted_at: 0,
        };
        let onset = caller.first_sound(rang_at, rang_at + LONGEST_REPLY_MS * SAMPLES_PER_MS)?;
        caller.greeted_at = onset.context("there was no greeting")?;
        caller.await_quiet(caller.greeted_at, QUIET_AFTER_REPLY_MS)?;
        Ok(caller)
    }

    pub fn take_turn(&mut self, clip: &Clip) -> anyhow::Result<Turn> {
        let start = self.line.say(clip)?;
        let (timed_from, end) = (
            start + clip.speech.end as u64,
            start + clip.samples.len() as u64,
        );
        let onset = self.first_sound(start, timed_from + MISS_MS * SAMPLES_PER_MS)?;
        let outcome = match onset {
            None => Outcome::Miss,
            Some(onset) if onset < timed_from => {
                self.await_quiet(end, QUIET_AFTER_CUT_OFF_MS)?;
                Outcome::CutOff
            }
            Some(onset) => {
                self.await_quiet(onset.max(end), QUIET_AFTER_REPLY_MS)?;
                Outcome::Reply
            }
        };
        Ok(Turn {
            clip: clip.name.clone(),
            at_ms: (start - self.greeted_at) / SAMPLES_PER_MS,
            outcome,
            latency_ms: onset
                .map(|onset| (onset as f64 - timed_from as f64) / SAMPLES_PER_MS as f64),
            logged: Vec::new(),
        })
    }

    /// The first loud sample of the first audible frame that starts between two positions.
    fn first_sound(&mut self, from: u64, until: u64) -> anyhow::Result<Option<u64>> {
        for at in (from..until).step_by(FRAME_SAMPLES) {
            let frame = self.line.hear(at)?;
            if level::dbm0(&frame) > AUDIBLE_DBM0 {
                let is_loud = |&sample: &i16| f32::from(sample).abs() > level::rms(AUDIBLE_DBM0);
                return Ok(Some(
                    at + frame.iter().position(is_loud).unwrap_or(0) as u64,
                ));
            }
        }
        Ok(None)
    }

    fn await_quiet(&mut self, from: u64, quiet_ms: u64) -> anyhow::Result<()> {
        let mut since = from;
        while let Some(sound) = self.first_sound(since, since + quiet_ms * SAMPLES_PER_MS)? {
            since = sound + FRAME_SAMPLES as u64;
            if since > from + LONGEST_REPLY_MS * SAMPLES_PER_MS {
                bail!("a reply never ended");
            }
        }
        Ok(())
    }
}
