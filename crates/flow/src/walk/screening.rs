//! Call screening before the flow: turns away a blocked caller, and asks an unknown one to press 1.

use tipring_language::AnswerKind;
use tipring_site::Admission;

use super::{CallerAnswer, Question, State, Step, Walk};
use crate::phrases::Phrase;

const MAX_TRIES: u32 = 3;

impl Walk {
    pub(super) fn screen_caller(&mut self) {
        let caller = self.context.caller_number.as_deref();
        let refusal = caller.map_or(Phrase::NoWithheld, |_| Phrase::Blocked);
        match self.site().admission(caller) {
            Admission::Admitted => return,
            Admission::Blocked => {
                self.vars.set_plain("call.screen", "blocked");
                self.end(Some(refusal));
            }
            Admission::Screened => {
                self.vars.set_plain("call.screen", "failed");
                self.ask_to_press_one(0);
            }
        }
        self.is_admitted = false;
    }

    /// Speech is heard only in case it tells of an emergency.
    pub(super) fn screening_question(&self) -> Question {
        let mut question = self.default_question(AnswerKind::Text);
        question.speech = self.flow().uses_speech_recognition();
        question.expect.max_length = Some(1);
        question
    }

    fn ask_to_press_one(&mut self, tries: u32) {
        self.say_phrase(Phrase::PressOne);
        let question = self.screening_question();
        self.wait(Step::Listen(question), State::Screening { tries });
    }

    pub(super) fn handle_screening_answer(&mut self, tries: u32, answer: &CallerAnswer) {
        match answer {
            CallerAnswer::Keys(keys) if keys == "1" => self.pass_screening(),
            _ if tries + 1 < MAX_TRIES => self.ask_to_press_one(tries + 1),
            _ => self.end(Some(Phrase::Goodbye)),
        }
    }

    pub(super) fn pass_screening(&mut self) {
        self.vars.set_plain("call.screen", "passed");
        (self.is_admitted, self.state) = (true, State::Walking);
    }
}
