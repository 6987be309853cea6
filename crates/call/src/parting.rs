//! The end of a call whose caller has gone: their last words are heard, and the outcome is named.

use super::Call;
use super::io::{Job, Output, Pending, Urgency};
use super::perform::Doing;
use super::record::{Outcome, Stages};
use tipring_flow::{Answer, Effect, Step};
use tipring_language::Listen;

/// Fewer voiced frames than this may be the receiver going down.
const LAST_WORD_FRAMES: u32 = 12;

/// A call with nobody on it, which ends once its work is stored.
pub(super) struct Parting {
    /// Who ended it.
    pub ending: Outcome,
    /// The caller gave up waiting for a person.
    is_abandoned: bool,
    /// Hears `last_words`.
    pub job: Option<Pending>,
    last_words: Vec<i16>,
}

impl Call {
    pub(super) fn lose_caller(&mut self, ending: Outcome) {
        if self.parting.is_some() {
            return;
        }
        if self.record.turn().said.is_empty()
            && matches!(self.plan.front(), Some(Step::Say(_) | Step::Consult(_)))
        {
            self.plan.walk.forget_reply();
        }
        if let Doing::Recording(recorder) = &mut self.doing {
            recorder.close(&mut self.utterance);
        }
        self.commit();
        let (mut job, mut last_words) = (None, Vec::new());
        if let Some(listen) = self.listening_for_last_words() {
            last_words = self.utterance.take();
            let samples = last_words.clone();
            job = Some(self.out.start(Job::Hear { samples, listen }, Urgency::Now));
        }
        let is_holding = match self.plan.last() {
            Some(Step::Transfer(_)) => true,
            Some(Step::Act { effect, .. }) => matches!(**effect, Effect::Approve { .. }),
            _ => false,
        };
        self.parting = Some(Parting {
            ending,
            is_abandoned: is_holding && ending == Outcome::CallerHungUp,
            job,
            last_words,
        });
        self.drop_speech();
        self.speaker.stop(&mut self.out);
    }

    /// `None` unless the caller has said something that no turn has taken, and that may be kept.
    fn listening_for_last_words(&self) -> Option<Listen> {
        let has_words = self.utterance.all.voiced >= LAST_WORD_FRAMES
            && matches!(self.doing, Doing::Nothing | Doing::Listening { .. })
            && self.plan.walk.takes_orders()
            && !self.hushed;
        match self.plan.last().filter(|_| has_words)? {
            Step::Listen(question) if question.speech && !question.secret => Some(Listen {
                thorough: true,
                ..question.expect.listen()
            }),
            Step::Record(_) => Some(Listen::freely(self.plan.walk.language())),
            _ => None,
        }
    }

    pub(super) fn heard_last_words(&mut self, result: Result<Output, String>) {
        let Some(parting) = &mut self.parting else {
            return;
        };
        parting.job = None;
        let samples = std::mem::take(&mut parting.last_words);
        let answer = match result {
            Ok(Output::Heard(heard)) if heard.text.trim().is_empty() => return,
            Ok(Output::Heard(heard)) => {
                let words = self.plan.walk.secrets().masked(&heard.text);
                if words != heard.text {
                    self.tape.mute_last(samples.len());
                }
                self.begin_turn(Some(words), None, Stages::default());
                Answer::Words(heard)
            }
            failed => {
                self.plan.faults.extend(failed.err());
                Answer::Unheard
            }
        };
        self.deeds.extend(self.plan.walk.hear_last_words(&answer));
        self.plan.walk.keep_sound(&samples);
        self.do_deeds();
    }

    /// Ends the call, which is logged as missed or abandoned if the caller rang in vain.
    pub(super) fn finish(&mut self, ending: Outcome) {
        let is_abandoned = self.parting.as_ref().is_some_and(|it| it.is_abandoned);
        self.record.ending = ending;
        self.record.outcome = match ending {
            Outcome::Hangup | Outcome::CallerHungUp if !self.plan.walk.is_missed() => ending,
            Outcome::CallerHungUp if is_abandoned => Outcome::Abandoned,
            Outcome::Hangup | Outcome::CallerHungUp => Outcome::Missed,
            _ => ending,
        };
        if let (true, Some(Step::Transfer(transfer))) = (is_abandoned, self.plan.last()) {
            self.record.to = Some(transfer.to.clone());
        }
        self.tape.finish(&mut self.out);
        self.log();
    }
}
