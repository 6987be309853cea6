//! The plan's effects: those that the flow waits for, with hold phrases meanwhile; background effects; and sending DTMF.

use super::io::{CallAction, CallJob, JobHandle, JobOutput, Urgency};
use super::{Call, CallState};
use tipring_flow::effect::EffectResult;
use tipring_flow::{BackgroundEffect, Effect, Step};
use tipring_signal::dtmf;

/// The silence after which a waiting caller first hears a hold phrase, and then another.
const FIRST_FILLER_MS: u64 = 1_200;
const NEXT_FILLER_MS: u64 = 7_000;
/// Sound that has left the queue may still be on its way down the line, and back.
const PRESS_TAIL_SAMPLES: usize = 3_200;

/// An effect that has been started, and that the flow waits for.
pub(super) struct RunningEffect {
    pub job: Option<JobHandle>,
    result: Option<EffectResult>,
    has_had_filler: bool,
    quiet_since_ms: u64,
}

impl RunningEffect {
    pub fn done(&mut self, result: Result<JobOutput, String>) {
        self.job = None;
        self.result = Some(match result {
            Ok(JobOutput::Effect(result)) => result,
            failed => EffectResult {
                error: failed.err(),
                ..EffectResult::default()
            },
        });
    }
}

impl Call {
    pub(super) fn run_effect(&mut self) -> bool {
        self.begin_item();
        // A filler phrase can be rolled back, so it need not wait for the turn to be committed.
        let speaking = self.disconnect.is_none() && !self.play_front();
        let Some(Step::Act { effect, filler }) = self.plan.front() else {
            return false;
        };
        let CallState::RunningEffect(running) = &mut self.state else {
            if self.state.is_committed() {
                let job = Some(
                    self.out
                        .start(CallJob::Effect(effect.clone()), Urgency::Now),
                );
                self.state = CallState::RunningEffect(RunningEffect {
                    job,
                    result: None,
                    has_had_filler: filler.is_some(),
                    quiet_since_ms: self.now_ms,
                });
            }
            return false;
        };
        self.utterance.clear();
        if speaking {
            running.quiet_since_ms = self.now_ms;
            return false;
        }
        // Staff are not asked about a caller who has gone.
        let is_moot = self.disconnect.is_some() && matches!(**effect, Effect::Approve { .. });
        if let Some(result) = running
            .result
            .take()
            .or(is_moot.then(EffectResult::default))
        {
            self.record.log_action(effect.describe(&result));
            self.plan.walk.handle_effect_result(result);
            self.resume_walk();
            return true;
        }
        let is_first = !running.has_had_filler;
        let wait_ms = if is_first {
            FIRST_FILLER_MS
        } else {
            NEXT_FILLER_MS
        };
        if self.now_ms >= running.quiet_since_ms + wait_ms {
            running.has_had_filler = true;
            self.plan.interject(&self.plan.walk.hold_phrase(is_first));
        }
        false
    }

    /// The flow does not wait for a background effect, so it is queued until the turn is committed.
    pub(super) fn queue_effect(&mut self) -> bool {
        self.begin_item();
        if let Some(Step::Background(effect)) =
            self.plan.items.pop_front().map(|item| item.traced.step)
        {
            self.pending_effects.push(effect);
        }
        true
    }

    pub(super) fn run_pending_effects(&mut self) {
        for effect in self.pending_effects.drain(..) {
            match effect {
                BackgroundEffect::Recording(is_on) if is_on == self.recording.is_running => {}
                BackgroundEffect::Recording(is_on) => {
                    self.recording.is_running = is_on;
                    let change = if is_on { "started" } else { "paused" };
                    self.record.log_action(format!("recording {change}"));
                }
                effect => self.out.push(CallAction::Background(effect)),
            }
        }
    }

    pub(super) fn press(&mut self) -> bool {
        self.begin_item();
        match (&self.state, self.plan.front()) {
            (CallState::SendingKeys, _) if self.playback.is_idle() => {
                self.skip_item();
                self.state = CallState::Idle;
                return true;
            }
            (state, Some(Step::Press { keys, shown })) if state.is_in_dialogue() => {
                let tones = [dtmf::dial(keys), vec![0; PRESS_TAIL_SAMPLES]].concat();
                self.playback.play(&tones, &mut self.out);
                self.record.log_action(format!("pressed {shown}"));
                self.utterance.clear();
                self.state = CallState::SendingKeys;
            }
            _ => {}
        }
        false
    }
}
