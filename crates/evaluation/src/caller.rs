//! A caller in simulated time, who goes by the sound on the line as a person does.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use tipring_call::{CallRecord, Turn};
use tipring_flow::Flow;
use tipring_runner::{PlayedSound, SimulatedCall, SimulationOptions};
use tipring_signal::{FRAME_MS, FRAME_SAMPLES};

use crate::clip::{SAMPLES_PER_MS, draw};
use crate::{Clip, Evaluator, Line};

/// From the end of a prompt to the start of the answer's clip.
const USUAL_WAIT_MS: u64 = 500;
/// How long a caller waits for a reply to be over, or for a chance to speak.
const PATIENCE_MS: u64 = 15_000;
/// More than the background's loop has.
const STARTING_FRAMES: usize = 100_000;

pub(crate) struct Caller<'a> {
    pub call: SimulatedCall,
    line: &'a Line,
    /// Where in the line's background the call began.
    position: usize,
    is_answered: bool,
}

/// All that was heard in these turns.
pub fn heard<'a>(turns: impl IntoIterator<Item = &'a Turn>) -> String {
    let heard = turns.into_iter().filter_map(|turn| turn.heard.as_deref());
    Vec::from_iter(heard).join(" ")
}

pub(crate) fn ms(samples: u64) -> u64 {
    samples / SAMPLES_PER_MS as u64
}

impl Evaluator {
    /// A call whose greeting is starting. `seed` chooses the stretch of the background that it gets.
    pub async fn caller<'a>(&self, flow: &Arc<Flow>, line: &'a Line, seed: &Clip) -> Caller<'a> {
        let position = draw(&seed.name, STARTING_FRAMES) * FRAME_SAMPLES;
        let (options, background) = (SimulationOptions::default(), line.background_loop(position));
        let (services, setup) = (self.services.clone(), self.call_setup(flow));
        Caller {
            call: SimulatedCall::connect(services, setup, options, background).await,
            line,
            position,
            is_answered: false,
        }
    }
}

impl Caller<'_> {
    /// Waits for the prompt to stop, says the clip, and hears the reply. Gives the samples that held speech.
    pub async fn answer(&mut self, clip: &Clip) -> Result<Range<u64>> {
        self.await_quiet(USUAL_WAIT_MS).await;
        self.take_turn(clip).await
    }

    /// As [`Caller::answer`], without the first wait.
    pub async fn take_turn(&mut self, clip: &Clip) -> Result<Range<u64>> {
        let turns_before = self.call.record().turns.len();
        let speech = self.say(clip).await?;
        let has_replied = |call: &SimulatedCall| {
            let is_whole_reply = |sound: &PlayedSound| {
                sound.from_sample >= speech.end
                    && !sound.was_cut
                    && sound.to_sample < call.now_sample()
            };
            // Other voices may keep the call from ever listening afresh.
            call.listening_turn() > Some(turns_before) || call.played().iter().any(is_whole_reply)
        };
        self.is_answered = self.wait_until(has_replied).await;
        Ok(speech)
    }

    /// Speaks at once. Gives the samples of the call that held speech.
    pub async fn say(&mut self, clip: &Clip) -> Result<Range<u64>> {
        let start = self.call.now_sample();
        let sound = self.line.deliver(clip, self.position + start as usize)?;
        self.call.speak(&sound).await;
        Ok(start + clip.speech.start as u64..start + clip.speech.end as u64)
    }

    /// Waits until the call has been silent for this long, whether it has finished or was cut.
    pub async fn await_quiet(&mut self, quiet_ms: u64) {
        let is_quiet = |call: &SimulatedCall| {
            let since = call.played().last().map_or(0, |sound| sound.to_sample);
            ms(call.now_sample()) >= ms(since) + quiet_ms
        };
        self.wait_until(is_quiet).await;
    }

    /// False if the caller's patience ran out.
    async fn wait_until(&mut self, is_done: impl Fn(&SimulatedCall) -> bool) -> bool {
        for _ in 0..PATIENCE_MS / FRAME_MS {
            if self.call.is_over() || is_done(&self.call) {
                return true;
            }
            self.call.pass_time(FRAME_MS).await;
        }
        false
    }

    /// The call's sounds that began at or after this sample, and were heard.
    pub fn sounds_from(&self, sample: u64) -> impl Iterator<Item = &PlayedSound> {
        let sounds = self.call.played().iter();
        sounds.filter(move |it| it.from_sample >= sample && it.to_sample > it.from_sample)
    }

    /// Sound that is recognised only at the hang-up counts if the caller was still waiting for a reply.
    pub async fn hang_up(self) -> CallRecord {
        let turns = self.call.record().turns.len();
        let mut record = self.call.hang_up().await;
        if self.is_answered {
            record.turns.truncate(turns);
        }
        record
    }
}
