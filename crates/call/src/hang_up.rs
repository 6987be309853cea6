//! The end of a call: recognises what the caller said just before hanging up, and decides the outcome.

use super::io::{CallJob, JobHandle, JobOutput, Urgency};
use super::record::{CallOutcome, StageTimes};
use super::{Call, CallState};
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
    /// The recognition of the caller's last words, with their audio.
    last_words: Option<(JobHandle, Vec<i16>)>,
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
        if let CallState::Voicemail(recorder) = &mut self.state {
            recorder.close(&mut self.utterance);
        }
        self.commit();
        let last_words = self.last_words_options().map(|options| {
            let audio = self.utterance.take();
            let samples = audio.clone();
            let job = CallJob::Hear { samples, options };
            (self.out.start(job, Urgency::Now), audio)
        });
        let is_holding = match self.plan.last() {
            Some(Step::Transfer(_)) => true,
            Some(Step::Act { effect, .. }) => matches!(**effect, Effect::Approve { .. }),
            _ => false,
        };
        self.disconnect = Some(Disconnect {
            ending,
            is_abandoned: is_holding && ending == CallOutcome::CallerHungUp,
            last_words,
        });
        self.discard_utterance();
        self.playback.stop(&mut self.out);
    }

    /// `None` unless the caller has said something that no turn has taken, and that may be kept.
    fn last_words_options(&self) -> Option<RecognitionOptions> {
        let has_words = self.utterance.all.voiced >= LAST_WORD_FRAMES
            && self.state.is_in_dialogue()
            && self.plan.walk.allows_global_commands()
            && !self.masking.secret_pending;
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

    pub(super) fn last_words_job(&self) -> Option<&JobHandle> {
        Some(&self.disconnect.as_ref()?.last_words.as_ref()?.0)
    }

    pub(super) fn last_words_recognised(&mut self, result: Result<JobOutput, String>) {
        let Some((_, samples)) = self.disconnect.as_mut().and_then(|it| it.last_words.take())
        else {
            return;
        };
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

    /// Ends the call. If the caller got nothing from it, it is logged as missed or abandoned.
    pub(super) fn finish(&mut self, ending: CallOutcome) {
        let is_abandoned = self.disconnect.as_ref().is_some_and(|it| it.is_abandoned);
        self.record.ending = ending;
        self.record.outcome = match ending {
            _ if !self.plan.walk.is_missed() => ending,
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
