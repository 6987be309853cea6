//! What comes before the flow for a caller who is blocked, or unknown.

use super::{CallerAnswer, Question, ReplySource, State, Step, Walk};
use crate::phrases::Phrase;
use crate::vars::{Taint, Var};
use tipring_language::Kind;
use tipring_site::Admission;

const TRIES: u32 = 3;
/// Holds `blocked`, or `failed` until the caller has `passed`.
const SCREEN: &str = "call.screen";

impl Walk {
    pub(super) fn screen(&mut self) {
        let context = self.context.clone();
        let caller = context.caller_number.as_deref();
        if context.outbound || context.rang_back_from.is_some() {
            return;
        }
        match context.site.admission(caller) {
            Admission::Admitted => {}
            Admission::Blocked => {
                self.vars.set(SCREEN, Var::new("blocked", Taint::default()));
                self.end(Some(caller.map_or(Phrase::NoWithheld, |_| Phrase::Blocked)));
            }
            Admission::Screened => {
                self.vars.set(SCREEN, Var::new("failed", Taint::default()));
                self.ask_for_one(0);
            }
        }
    }

    /// Whether the call ended before its flow began.
    pub(super) fn was_turned_away(vars: &crate::Vars) -> bool {
        vars.get(SCREEN)
            .is_some_and(|screen| screen.value != "passed")
    }

    /// Speech is heard only in case it tells of an emergency.
    pub(super) fn screen_question(&self) -> Question {
        let mut question = self.plain_question(Kind::Text);
        question.speech = self.flow.uses_speech_recognition();
        question.expect.max_length = Some(1);
        question
    }

    fn ask_for_one(&mut self, tries: u32) {
        self.phrase(Phrase::PressOne, ReplySource::Fixed);
        self.wait(
            Step::Listen(self.screen_question()),
            State::Screening { tries },
        );
    }

    pub(super) fn screened(&mut self, tries: u32, answer: &CallerAnswer) {
        match answer {
            CallerAnswer::Keys(keys) if keys == "1" => self.pass_screen(),
            _ if tries + 1 < TRIES => self.ask_for_one(tries + 1),
            _ => self.end(Some(Phrase::Goodbye)),
        }
    }

    pub(super) fn pass_screen(&mut self) {
        self.vars.set(SCREEN, Var::new("passed", Taint::default()));
        self.state = State::Walking;
    }
}
