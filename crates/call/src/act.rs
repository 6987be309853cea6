//! Carries out the plan's effects, and keeps the caller company meanwhile.

use super::Call;
use super::io::{Action, Job, Output, Pending, Urgency};
use super::perform::Doing;
use super::speech::Speech;
use tipring_flow::effect::Reply;
use tipring_flow::{Deed, Effect, Step};
use tipring_signal::dtmf;

/// The silence after which a waiting caller is first spoken to, and then again.
const FIRST_FILLER_MS: u64 = 1_200;
const NEXT_FILLER_MS: u64 = 7_000;
/// Sound that has left the queue may still be on its way down the line, and back.
const PRESS_TAIL: usize = 3_200;

pub(super) struct Acting {
    pub job: Option<Pending>,
    reply: Option<Reply>,
    spoken_to: bool,
    quiet_since_ms: u64,
}

impl Acting {
    pub fn done(&mut self, result: Result<Output, String>) {
        self.job = None;
        self.reply = Some(match result {
            Ok(Output::Reply(reply)) => reply,
            failed => Reply {
                error: failed.err(),
                ..Reply::default()
            },
        });
    }
}

impl Call {
    pub(super) fn act(&mut self) -> bool {
        self.begin_item();
        // Filler can be taken back, so it need not wait for the turn to be sure.
        let speaking = self.parting.is_none() && !self.play_front();
        let Some(Step::Act { effect, filler }) = self.plan.front() else {
            return false;
        };
        let Doing::Acting(acting) = &mut self.doing else {
            if self.turns.is_committed() {
                let job = Some(self.out.start(Job::Act(effect.clone()), Urgency::Now));
                self.doing = Doing::Acting(Acting {
                    job,
                    reply: None,
                    spoken_to: filler.is_some(),
                    quiet_since_ms: self.now_ms,
                });
            }
            return false;
        };
        self.utterance.forget();
        if speaking {
            acting.quiet_since_ms = self.now_ms;
            return false;
        }
        // Staff are not asked about a caller who has gone.
        let moot = self.parting.is_some() && matches!(**effect, Effect::Approve { .. });
        if let Some(reply) = acting.reply.take().or(moot.then(Reply::default)) {
            self.record.note_action(effect.describe(&reply));
            self.plan.walk.acted(reply);
            self.resume_walk();
            return true;
        }
        if self.now_ms
            >= acting.quiet_since_ms
                + if acting.spoken_to {
                    NEXT_FILLER_MS
                } else {
                    FIRST_FILLER_MS
                }
        {
            let line = self
                .plan
                .walk
                .waiting_line(!std::mem::replace(&mut acting.spoken_to, true));
            self.plan.items[0].speech = Some(Speech::new(&line, &self.plan.walk.site().lexicon));
        }
        false
    }

    /// The flow does not wait for a deed, so it is put by until the turn is sure.
    pub(super) fn put_by(&mut self) -> bool {
        self.begin_item();
        if let Some(Step::Do(deed)) = self.plan.items.pop_front().map(|item| item.stride.step) {
            self.deeds.push(deed);
        }
        true
    }

    pub(super) fn do_deeds(&mut self) {
        for deed in self.deeds.drain(..) {
            match deed {
                Deed::Recording(running)
                    if std::mem::replace(&mut self.tape.running, running) != running =>
                {
                    self.record.note_action(format!(
                        "recording {}",
                        if running { "started" } else { "paused" }
                    ));
                }
                Deed::Recording(_) => {}
                deed => self.out.push(Action::Do(deed)),
            }
        }
    }

    pub(super) fn press(&mut self) -> bool {
        self.begin_item();
        match (&self.doing, self.plan.front()) {
            (Doing::Pressing, _) if self.speaker.is_idle() => {
                self.skip_item();
                return true;
            }
            (Doing::Nothing, Some(Step::Press { keys, shown })) => {
                self.speaker.play(
                    &[dtmf::dial(keys), vec![0; PRESS_TAIL]].concat(),
                    &mut self.out,
                );
                self.record.note_action(format!("pressed {shown}"));
                self.utterance.forget();
                self.doing = Doing::Pressing;
            }
            _ => {}
        }
        false
    }
}
