//! Tells the request tracker what the caller says and what the flow does about it.

use std::collections::HashSet;

use tipring_language::{AnswerKind, DialogAct, Recognition, lone_number, words_beside};
use tipring_site::ON_CALL;

use super::ask::{AskFor, Asking};
use super::look_ahead::LookAhead;
use super::request_tracker::{FRAMING_WORDS, FlowResponse, Need, SettlePoint};
use super::{BackgroundEffect, CallerAnswer, Question, Step, Walk};
use crate::caller_request::CallerRequest;
use crate::hidden::NodeRole;
use crate::node::{Exit, Verb};
use crate::secrets::Secrets;
use crate::vars::MASK;
use crate::verbs::Collect;

impl Walk {
    /// What staff must see if the caller leaves now.
    pub fn request(&self) -> Option<CallerRequest> {
        if self.context.outbound || !self.is_admitted && !self.request.is_urgent() {
            return None;
        }
        let is_filled = |text: &String| !text.trim().is_empty();
        let given = |name| self.vars.public_text(name).filter(is_filled);
        let callback = given("callback").filter(|it| it.contains(|c: char| c.is_ascii_digit()));
        let details = CallerRequest {
            name: given("name"),
            callback_confirmed: callback.is_some() && callback == self.context.caller_number,
            callback,
            caller_declined: given("call.same_number").is_some_and(|it| it == "no"),
            transcript_rules: self.transcript_rules(),
            expect: self.expect(AnswerKind::Name),
            ..CallerRequest::default()
        };
        self.request.for_staff(details, self.secrets())
    }

    /// Whether the call would count as missed if the caller left now.
    pub fn is_missed(&self) -> bool {
        !self.context.outbound && self.is_admitted && self.request.is_missed()
    }

    pub fn secrets(&self) -> &Secrets {
        self.dialogue.secrets()
    }

    /// Keeps the audio of the answer that has just been taken, for staff to listen to.
    pub fn attach_audio(&mut self, samples: &[i16]) {
        self.request.attach_audio(samples);
    }

    /// The caller left before they heard any of the reply to their last words.
    pub fn forget_reply(&mut self) {
        self.request.forget_reply();
    }

    /// Takes words that answer no question, such as those over a greeting.
    pub fn note_unprompted_words(&mut self, words: &str) {
        if words != MASK {
            self.add_remark(&CallerAnswer::Words(Recognition::typed(words)), None);
        }
    }

    /// Takes the words that a caller hung up on. Nothing comes of them but the request, and any alert to staff.
    pub fn handle_last_words(&mut self, answer: &CallerAnswer) -> Vec<BackgroundEffect> {
        match self.question() {
            Some(question) if question.speech => _ = self.handle_answer(answer),
            _ => {
                self.track_answer(answer);
                self.check_for_emergency(answer.words().unwrap_or_default());
            }
        }
        let alerts = std::iter::from_fn(|| self.step()).filter_map(|traced| match traced.step {
            Step::Background(alert @ BackgroundEffect::Alert(_)) => Some(alert),
            _ => None,
        });
        let alerts = alerts.collect();
        self.request.forget_reply();
        alerts
    }

    /// Notes an answer before it is read, so that it is kept even if it is not understood.
    pub(super) fn track_answer(&mut self, answer: &CallerAnswer) {
        self.request.expect_no_audio();
        match self.question() {
            Some(question) if question.secret => self.track_secret_answer(answer, &question),
            question => self.add_remark(answer, question),
        }
    }

    fn track_secret_answer(&mut self, answer: &CallerAnswer, question: &Question) {
        let kind = question.expect.kind;
        let value = question
            .read(answer)
            .value
            .filter(|_| kind != AnswerKind::YesNo);
        // The words cannot be kept, but staff can hear that the caller wanted something.
        let is_sentence = |words| words_beside(words, "") > FRAMING_WORDS;
        if value.is_none()
            && self.allows_global_commands()
            && answer.words().is_some_and(is_sentence)
        {
            self.request.note_wants_staff(None);
        }
        // A try that did not fit is mostly the secret, and a date is not stored as it is said.
        let as_said = match answer {
            CallerAnswer::Keys(keys) => lone_number(keys),
            _ => answer.words().and_then(|words| match kind {
                AnswerKind::Date | AnswerKind::Time if value.is_some() => Some(words.to_owned()),
                _ => lone_number(words),
            }),
        };
        for secret in value.into_iter().chain(as_said) {
            self.dialogue.add_secret(secret);
            let secrets = self.dialogue.secrets();
            secrets.protect_earlier_answers(&mut self.vars);
        }
    }

    fn add_remark(&mut self, answer: &CallerAnswer, question: Option<Question>) {
        if !self.allows_global_commands() {
            return;
        }
        let kind = question.as_ref().map(|question| question.expect.kind);
        let (words, need) = match answer {
            CallerAnswer::Silence => return,
            CallerAnswer::Keys(keys) => (keys.replace('#', ""), Need::Choice),
            // Staff can still listen to it.
            CallerAnswer::RecognitionFailed => (String::new(), Need::Statement),
            CallerAnswer::Words(heard)
                if kind == Some(AnswerKind::YesNo)
                    && question.iter().any(|it| it.read(answer).value.is_some())
                    && words_beside(&heard.text, "") <= FRAMING_WORDS =>
            {
                (heard.text.clone(), Need::Choice)
            }
            CallerAnswer::Words(heard) => (heard.text.clone(), self.need_in(&heard.text)),
        };
        let prompt = match kind {
            Some(AnswerKind::Name | AnswerKind::Phone | AnswerKind::Digits) => {
                self.dialogue.last_said()
            }
            // "Who would you like?" asks for no name of the caller's.
            _ => "",
        };
        self.request.add_remark(prompt, words, need, true);
    }

    fn need_in(&mut self, text: &str) -> Need {
        use DialogAct::*;
        let words = self.analyse(text);
        match words.dialog_act {
            _ if words.yes_no.is_some() => Need::Choice,
            Some(Emergency) => {
                self.track_claimed_emergency(text);
                Need::Action
            }
            Some(Person | Message | Errand) => Need::Action,
            None | Some(Agrees | Topic) if DialogAct::asks_for_action(&words.english) => {
                Need::Action
            }
            Some(Topic) => Need::Topic,
            Some(Greeting) if DialogAct::introduces(text) => Need::Detail,
            Some(Goodbye) => {
                self.request.note_helped();
                Need::Nothing
            }
            None | Some(Agrees) if !words.is_question => Need::Statement,
            None | Some(Agrees) if DialogAct::may_ask_for_something(&words.english) => {
                Need::QuestionOrAction
            }
            None | Some(Agrees) => Need::Question,
            Some(_) => Need::Nothing,
        }
    }

    pub(super) fn track_voicemail(&mut self, transcript: &str) {
        if self.allows_global_commands() {
            let urgency = self.transcript_rules().urgency(self.site(), transcript);
            if urgency.is_some() {
                self.track_urgency();
            }
            self.request.add_voicemail(transcript);
        }
    }

    /// The site's phrases know an emergency from an emergency contact.
    fn track_claimed_emergency(&mut self, words: &str) {
        if self.site().urgent_phrases.0.is_claimed(words) {
            self.track_urgency();
        }
    }

    pub(super) fn track_urgency(&mut self) {
        let recipient = self.has_on_call().then(|| ON_CALL.to_owned());
        self.request.note_urgent(recipient);
    }

    /// Notes the value that was read from the last answer, which may yet be read back.
    pub(super) fn track_value(&mut self, asking: &Asking, value: &str) {
        let collect = &asking.collect;
        let is_detail = asking.ask_for == AskFor::Variable && !asking.is_routing;
        if is_detail && !collect.secret && collect.kind != AnswerKind::YesNo {
            let is_staff =
                collect.kind == AnswerKind::Name && self.site().directory.find(value).is_some();
            self.request.note_value(collect, value, is_staff);
        }
    }

    /// The flow has run a `say`.
    pub(super) fn track_said(&mut self) {
        // A hidden node's lines only keep the call going.
        if !self.cursor.role().is_hidden() {
            self.request.respond(FlowResponse::Spoke);
            // What was fetched is being told, unless it is a step towards something else.
            if self.request.has_looked_up() && !self.may_yet_act() {
                self.request.meet(Need::Reason);
            }
        }
    }

    /// An action of the flow's has succeeded. A side action is seldom what the caller rang for.
    pub(super) fn track_action(&mut self, verb: &Verb) {
        match self.cursor.is_in_side_action() {
            true => {}
            false if self.changes_something(verb) => self.request.meet(Need::Action),
            false => self.request.note_lookup(),
        }
    }

    pub(super) fn track_end(&mut self) {
        let after = (self.cursor.after_call_flow()).and_then(|flow| flow.after_call.as_ref());
        if after.is_some_and(|after| !after.also.is_empty()) && !self.ran_out_of_retries() {
            self.request.meet(Need::Reason);
        }
        self.request.settle(SettlePoint::End);
    }

    pub(super) fn track_exit(&mut self, exit: Exit) {
        let has_failed = match (exit, &self.cursor.current().verb) {
            (Exit::NotFound, Verb::Answer(answer)) => !answer.only_sure,
            (Exit::NotFound, Verb::Directory(find)) => find.prompt.is_some(),
            (Exit::NoInput | Exit::NoMatch | Exit::Failed | Exit::Busy | Exit::NoAnswer, _) => true,
            _ => false,
        };
        if has_failed {
            self.request.respond(FlowResponse::Failed);
        }
    }

    /// A question of what the caller wants shows that the flow has finished with what they said before.
    /// True for such a question.
    pub(super) fn track_question(&mut self, collect: &Collect, ahead: &LookAhead) -> bool {
        let is_choice = collect.kind == AnswerKind::Text || !collect.choices.is_empty();
        let point = match self.cursor.role() {
            NodeRole::ConverseTurn => SettlePoint::Done,
            role if role.is_hidden() => return false,
            _ if collect.kind == AnswerKind::YesNo => {
                match ahead.branches.is_empty() || self.may_yet_act() {
                    true => return false,
                    false => SettlePoint::Done,
                }
            }
            _ if !is_choice || !ahead.is_menu() && !ahead.searches_knowledge => return false,
            _ if self.request.note_menu(&ahead.branches) && !ahead.searches_knowledge => {
                SettlePoint::NewMenu
            }
            _ => SettlePoint::Done,
        };
        self.request.settle(point);
        true
    }

    /// Whether the flow may yet change something for the caller before it is back at a menu.
    /// An SMS only repeats what the caller has been told.
    fn may_yet_act(&self) -> bool {
        let mut waiting = Vec::from_iter(self.cursor.node());
        let mut seen: HashSet<_> = waiting.iter().copied().collect();
        while let Some(index) = waiting.pop() {
            let node = &self.flow().nodes[index];
            if self.changes_something(&node.verb) && !matches!(node.verb, Verb::Sms(_)) {
                return true;
            }
            if !self.request.is_known_menu(&node.value) {
                let successors = self.flow().successors(index);
                waiting.extend(successors.filter(|next| seen.insert(*next)));
            }
        }
        false
    }

    fn changes_something(&self, verb: &Verb) -> bool {
        match verb {
            Verb::Request(request) => !request.is_read_only(),
            Verb::Tool(tool) => {
                (self.flow().definition(&tool.name)).is_none_or(|it| !it.request.is_read_only())
            }
            verb => verb.is_external_action(),
        }
    }
}
