//! Carries out the plan's effects, and keeps the caller company meanwhile.

use super::Call;
use super::io::{CallAction, CallJob, JobHandle, JobOutput, Urgency};
use super::speech::Speech;
use super::steps::StepState;
use tipring_flow::effect::EffectResult;
use tipring_flow::{BackgroundEffect, Effect, Step};
use tipring_signal::dtmf;

/// The silence after which a waiting caller is first spoken to, and then again.
const FIRST_FILLER_MS: u64 = 1_200;
const NEXT_FILLER_MS: u64 = 7_000;
/// Sound that has left the queue may still be on its way down the line, and back.
const PRESS_TAIL_SAMPLES: usize = 3_200;

pub(super) struct RunningEffect {
    pub job: Option<JobHandle>,
    reply: Option<EffectResult>,
    has_had_filler: bool,
    quiet_since_ms: u64,
}

impl RunningEffect {
    pub fn done(&mut self, result: Result<JobOutput, String>) {
        self.job = None;
        self.reply = Some(match result {
            Ok(JobOutput::Reply(reply)) => reply,
            failed => EffectResult {
                error: failed.err(),
                ..EffectResult::default()
            },
        });
    }
}

impl Call {
    pub(super) fn act(&mut self) -> bool {
        self.begin_item();
        // Filler can be taken back, so it need not wait for the turn to be sure.
        let speaking = self.disconnect.is_none() && !self.play_front();
        let Some(Step::Act { effect, filler }) = self.plan.front() else {
            return false;
        };
        let StepState::Acting(acting) = &mut self.step_state else {
            if self.turns.is_committed() {
                let job = Some(self.out.start(CallJob::Act(effect.clone()), Urgency::Now));
                self.step_state = StepState::Acting(RunningEffect {
                    job,
                    reply: None,
                    has_had_filler: filler.is_some(),
                    quiet_since_ms: self.now_ms,
                });
            }
            return false;
        };
        self.utterance.clear();
        if speaking {
            acting.quiet_since_ms = self.now_ms;
            return false;
        }
        // Staff are not asked about a caller who has gone.
        let moot = self.disconnect.is_some() && matches!(**effect, Effect::Approve { .. });
        if let Some(reply) = acting.reply.take().or(moot.then(EffectResult::default)) {
            self.record.log_action(effect.describe(&reply));
            self.plan.walk.handle_effect_result(reply);
            self.resume_walk();
            return true;
        }
        if self.now_ms
            >= acting.quiet_since_ms
                + if acting.has_had_filler {
                    NEXT_FILLER_MS
                } else {
                    FIRST_FILLER_MS
                }
        {
            let line = self
                .plan
                .walk
                .hold_phrase(!std::mem::replace(&mut acting.has_had_filler, true));
            self.plan.items[0].speech = Some(Speech::new(&line, &self.plan.walk.site().lexicon));
        }
        false
    }

    /// The flow does not wait for a deed, so it is put by until the turn is sure.
    pub(super) fn queue_effect(&mut self) -> bool {
        self.begin_item();
        if let Some(Step::Background(deed)) =
            self.plan.items.pop_front().map(|item| item.traced.step)
        {
            self.pending_effects.push(deed);
        }
        true
    }

    pub(super) fn run_pending_effects(&mut self) {
        for deed in self.pending_effects.drain(..) {
            match deed {
                BackgroundEffect::Recording(running)
                    if std::mem::replace(&mut self.recording.is_running, running) != running =>
                {
                    self.record.log_action(format!(
                        "recording {}",
                        if running { "started" } else { "paused" }
                    ));
                }
                BackgroundEffect::Recording(_) => {}
                deed => self.out.push(CallAction::Do(deed)),
            }
        }
    }

    pub(super) fn press(&mut self) -> bool {
        self.begin_item();
        match (&self.step_state, self.plan.front()) {
            (StepState::Pressing, _) if self.playback.is_idle() => {
                self.skip_item();
                return true;
            }
            (StepState::Idle, Some(Step::Press { keys, shown })) => {
                self.playback.play(
                    &[dtmf::dial(keys), vec![0; PRESS_TAIL_SAMPLES]].concat(),
                    &mut self.out,
                );
                self.record.log_action(format!("pressed {shown}"));
                self.utterance.clear();
                self.step_state = StepState::Pressing;
            }
            _ => {}
        }
        false
    }
}
