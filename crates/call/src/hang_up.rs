//! The end of a call whose caller has gone: their last words are heard, and the outcome is named.

use super::Call;
use super::io::{CallJob, JobHandle, JobOutput, Urgency};
use super::record::{CallOutcome, StageTimes};
use super::steps::StepState;
use tipring_flow::{CallerAnswer, Effect, Step};
use tipring_language::RecognitionOptions;

/// Fewer voiced frames than this may be the receiver going down.
const LAST_WORD_FRAMES: u32 = 12;

/// A call with nobody on it, which ends once its work is stored.
pub(super) struct Disconnect {
    /// Who ended it.
    pub ending: CallOutcome,
    /// The caller gave up waiting for a person.
    is_abandoned: bool,
    /// Hears `last_words`.
    pub job: Option<JobHandle>,
    last_words: Vec<i16>,
}

impl Call {
    pub(super) fn handle_hang_up(&mut self, ending: CallOutcome) {
        if self.disconnect.is_some() {
            return;
        }
        if self.record.current_turn().said.is_empty()
            && matches!(self.plan.front(), Some(Step::Say(_) | Step::Query(_)))
        {
            self.plan.walk.forget_reply();
        }
        if let StepState::Recording(recorder) = &mut self.step_state {
            recorder.close(&mut self.utterance);
        }
        self.commit();
        let (mut job, mut last_words) = (None, Vec::new());
        if let Some(listen) = self.last_words_listen() {
            last_words = self.utterance.take();
            let samples = last_words.clone();
            job = Some(
                self.out
                    .start(CallJob::Hear { samples, listen }, Urgency::Now),
            );
        }
        let is_holding = match self.plan.last() {
            Some(Step::Transfer(_)) => true,
            Some(Step::Act { effect, .. }) => matches!(**effect, Effect::Approve { .. }),
            _ => false,
        };
        self.disconnect = Some(Disconnect {
            ending,
            is_abandoned: is_holding && ending == CallOutcome::CallerHungUp,
            job,
            last_words,
        });
        self.discard_utterance();
        self.playback.stop(&mut self.out);
    }

    /// `None` unless the caller has said something that no turn has taken, and that may be kept.
    fn last_words_listen(&self) -> Option<RecognitionOptions> {
        let has_words = self.utterance.all.voiced >= LAST_WORD_FRAMES
            && matches!(
                self.step_state,
                StepState::Idle | StepState::Listening { .. }
            )
            && self.plan.walk.allows_global_commands()
            && !self.secret_pending;
        match self.plan.last().filter(|_| has_words)? {
            Step::Listen(question) if question.speech && !question.secret => {
                Some(RecognitionOptions {
                    thorough: true,
                    ..question.expect.recognition_options()
                })
            }
            Step::Record(_) => Some(RecognitionOptions::freely(self.plan.walk.language())),
            _ => None,
        }
    }

    pub(super) fn last_words_recognized(&mut self, result: Result<JobOutput, String>) {
        let Some(parting) = &mut self.disconnect else {
            return;
        };
        parting.job = None;
        let samples = std::mem::take(&mut parting.last_words);
        let answer = match result {
            Ok(JobOutput::Heard(heard)) if heard.text.trim().is_empty() => return,
            Ok(JobOutput::Heard(heard)) => {
                let words = self.plan.walk.secrets().masked(&heard.text);
                if words != heard.text {
                    self.recording.mute_last(samples.len());
                }
                self.begin_turn(Some(words), None, StageTimes::default());
                CallerAnswer::Words(heard)
            }
            failed => {
                self.plan.faults.extend(failed.err());
                CallerAnswer::RecognitionFailed
            }
        };
        self.pending_effects
            .extend(self.plan.walk.handle_last_words(&answer));
        self.plan.walk.attach_audio(&samples);
        self.run_pending_effects();
    }

    /// Ends the call, which is logged as missed or abandoned if the caller rang in vain.
    pub(super) fn finish(&mut self, ending: CallOutcome) {
        let is_abandoned = self.disconnect.as_ref().is_some_and(|it| it.is_abandoned);
        self.record.ending = ending;
        self.record.outcome = match ending {
            CallOutcome::Hangup | CallOutcome::CallerHungUp if !self.plan.walk.is_missed() => {
                ending
            }
            CallOutcome::CallerHungUp if is_abandoned => CallOutcome::Abandoned,
            CallOutcome::Hangup | CallOutcome::CallerHungUp => CallOutcome::Missed,
            _ => ending,
        };
        if let (true, Some(Step::Transfer(transfer))) = (is_abandoned, self.plan.last()) {
            self.record.to = Some(transfer.to.clone());
        }
        self.recording.finish(&mut self.out);
        self.log();
    }
}
