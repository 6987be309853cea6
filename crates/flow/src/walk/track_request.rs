//! Keeps the call's request up to date as the caller speaks and the flow responds.

use std::collections::HashSet;
use std::sync::Arc;

use super::ask::{Aim, Asking};
use super::branch::Ahead;
use super::query::Purpose;
use super::{BackgroundEffect, CallerAnswer, Question, State, Step, Walk};
use crate::caller_request::{CallerRequest, FlowResponse, Need, Remark, SettlePoint};
use crate::condition::Condition;
use crate::effect::Method;
use crate::node::{Exit, Node, Verb};
use crate::secrets::Secrets;
use crate::vars::{MASK, Taint, Var, text_of};
use crate::verbs::{self, Collect};
use tipring_language::knowledge::KnowledgeAnswers;
use tipring_language::{DialogAct, Kind, Recognition, is_question, lone_number, words_beside};
use tipring_site::ON_CALL;

/// An answer with more words than these beside its value says something else too.
const FRAMING_WORDS: usize = 4;

impl Walk {
    /// What staff must see if the caller leaves now.
    pub fn request(&self) -> Option<CallerRequest> {
        if self.context.outbound || Walk::was_turned_away(&self.vars) && !self.request.is_urgent {
            return None;
        }
        let given = |name| {
            let var = self.vars.get(name).filter(|var| !var.taint.secret)?;
            Some(text_of(&var.value)).filter(|text| !text.trim().is_empty())
        };
        let callback = given("callback").filter(|it| it.contains(|c: char| c.is_ascii_digit()));
        let details = CallerRequest {
            // A flow may keep whom the caller asked for under that name.
            name: given("name").filter(|name| Some(name) != self.request.recipient.as_ref()),
            callback_confirmed: callback.is_some() && callback == self.context.caller_number,
            callback,
            caller_declined: given("call.same_number").is_some_and(|it| it == "no"),
            expect: self.expect(Kind::Name),
            ..CallerRequest::default()
        };
        self.request.for_staff(details, &self.secrets)
    }

    /// Whether a caller who left now would have rung in vain.
    pub fn is_missed(&self) -> bool {
        !self.context.outbound && !Walk::was_turned_away(&self.vars) && self.request.is_missed()
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Gives the answer that has just been taken its sound.
    pub fn attach_audio(&mut self, samples: &[i16]) {
        if std::mem::take(&mut self.awaits_sound) {
            self.request.add_samples(samples);
        }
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
            Some(question) if question.speech => drop(self.handle_answer(answer)),
            _ => {
                self.note_remark(answer);
                self.heed_message(&answer.words().unwrap_or_default());
            }
        }
        let alerts = std::iter::from_fn(|| self.step()).filter_map(|stride| match stride.step {
            Step::Background(alert @ BackgroundEffect::Alert(_)) => Some(alert),
            _ => None,
        });
        let alerts = alerts.collect();
        self.request.forget_reply();
        alerts
    }

    /// Notes an answer before it is weighed, so that it is kept even if it is not understood.
    pub(super) fn note_remark(&mut self, answer: &CallerAnswer) {
        self.awaits_sound = false;
        let question = self.question();
        if let Some(question) = question.as_ref().filter(|question| question.secret) {
            let value = question
                .read(answer)
                .value
                .filter(|_| question.expect.kind != Kind::YesNo);
            // The words cannot be kept, but staff can hear that the caller wanted something.
            let is_plea = |words: String| words_beside(&words, "") > FRAMING_WORDS;
            if value.is_none()
                && self.allows_global_commands()
                && answer.words().is_some_and(is_plea)
            {
                self.request.note_wants_staff(None);
            }
            // A try that did not fit is mostly the secret, and a date is not stored as it is said.
            let tried = match answer {
                CallerAnswer::Keys(keys) => lone_number(keys),
                _ => answer.words().and_then(|words| match question.expect.kind {
                    Kind::Date | Kind::Time if value.is_some() => Some(words),
                    _ => lone_number(&words),
                }),
            };
            return value
                .into_iter()
                .chain(tried)
                .for_each(|secret| self.learn_secret(secret));
        }
        self.add_remark(answer, question);
    }

    fn add_remark(&mut self, answer: &CallerAnswer, question: Option<Question>) {
        if !self.allows_global_commands() {
            return;
        }
        // "Who would you like?" asks for no name of the caller's.
        let is_for_detail = question
            .as_ref()
            .is_some_and(|it| matches!(it.expect.kind, Kind::Name | Kind::Phone | Kind::Digits));
        let (words, need) = match answer {
            CallerAnswer::Silence => return,
            CallerAnswer::Keys(keys) => (keys.replace('#', ""), Need::Choice),
            // Staff can still listen to it.
            CallerAnswer::RecognitionFailed => (String::new(), Need::Statement),
            CallerAnswer::Words(heard) => {
                let is_closed = question.filter(|question| question.expect.kind == Kind::YesNo);
                let is_yes_or_no = is_closed
                    .is_some_and(|question| question.read(answer).value.is_some())
                    && words_beside(&heard.text, "") <= FRAMING_WORDS;
                let need = if is_yes_or_no {
                    Need::Choice
                } else {
                    self.need_in(&heard.text)
                };
                (heard.text.clone(), need)
            }
        };
        // Sound with no transcript cannot be searched for a secret.
        self.awaits_sound = !words.is_empty() || self.secrets.is_empty();
        self.request.add(Remark {
            asked: if is_for_detail {
                self.last_line.clone()
            } else {
                String::new()
            },
            shown: (need > Need::Choice).then(|| words.clone()),
            words,
            need,
            ..Remark::default()
        });
    }

    fn need_in(&mut self, words: &str) -> Need {
        let said = self.language().to_english(words);
        match DialogAct::of(words) {
            _ if self.plain_yes_no(&said).is_some() => Need::Choice,
            Some(DialogAct::Emergency) => {
                self.note_claimed_emergency(words);
                Need::Action
            }
            Some(DialogAct::Person | DialogAct::Message | DialogAct::Errand) => Need::Action,
            None | Some(DialogAct::Agrees | DialogAct::Topic)
                if DialogAct::asks_for_action(&said) =>
            {
                Need::Action
            }
            Some(DialogAct::Topic) => Need::Topic,
            Some(DialogAct::Greeting) if DialogAct::introduces(words) => Need::Detail,
            Some(DialogAct::Goodbye) => {
                self.request.note_helped();
                Need::Nothing
            }
            None | Some(DialogAct::Agrees) if !is_question(&said) => Need::Statement,
            None | Some(DialogAct::Agrees) if DialogAct::may_ask_for_something(&said) => {
                Need::QuestionOrAction
            }
            None | Some(DialogAct::Agrees) => Need::Question,
            Some(_) => Need::Nothing,
        }
    }

    pub(super) fn note_voicemail(&mut self, transcript: &str) {
        if self.allows_global_commands() {
            if DialogAct::of(transcript) == Some(DialogAct::Emergency) {
                self.note_claimed_emergency(transcript);
            }
            self.request.add_voicemail(transcript);
        }
    }

    /// The site's phrases know an emergency from an emergency contact.
    fn note_claimed_emergency(&mut self, words: &str) {
        if self.site().urgent_phrases.0.is_claimed(words) {
            self.note_urgency();
        }
    }

    pub(super) fn note_urgency(&mut self) {
        self.request
            .note_wants_staff(self.on_call().map(|_| ON_CALL.to_owned()));
        self.request.is_urgent = true;
    }

    /// Notes the value that was read from the last answer, which may yet be read back.
    pub(super) fn note_value(&mut self, asking: &Asking, value: &str) {
        let Collect {
            into, kind, secret, ..
        } = &*asking.collect;
        if *secret || asking.aim != Aim::Variable || asking.is_routing || *kind == Kind::YesNo {
            return;
        }
        self.request.respond(FlowResponse::None);
        let own_field = self.hold_detail(&asking.collect, value);
        // "It's for Ann Lee" passes for a name, so staff must see the words.
        let is_staff =
            own_field && *kind == Kind::Name && self.site().directory.find(value).is_some();
        let Some(remark) = self.request.latest() else {
            return;
        };
        let is_bare = words_beside(&remark.words, value) <= FRAMING_WORDS && !is_staff;
        let is_sentence = words_beside(&remark.words, "") > FRAMING_WORDS;
        if *kind == Kind::Text && remark.need == Need::Nothing || remark.need == Need::Action {
            return;
        }
        let is_free = *kind == Kind::Text && asking.collect.choices.is_empty();
        remark.need = if is_free && is_sentence {
            Need::Reason
        } else {
            Need::Detail
        };
        let label = into.0.trim_start_matches("contact.").replace('_', " ");
        remark.shown = (!own_field || !is_bare).then(|| match own_field || is_sentence {
            true => remark.words.clone(),
            false => format!("({label}: {value})"),
        });
    }

    /// Keeps a name or a number that is still to be confirmed. False if the question is for neither.
    pub(super) fn hold_detail(&mut self, collect: &Collect, value: &str) -> bool {
        let field = match (collect.into.0.as_str(), collect.kind) {
            ("name", Kind::Name) => &mut self.request.heard_name,
            ("callback", Kind::Phone) => &mut self.request.heard_number,
            _ => return false,
        };
        *field = Some(value.to_owned());
        true
    }

    /// Takes the caller's yes or no to the read-back of a value.
    pub(super) fn note_read_back(&mut self, collect: &Collect, value: &str, is_right: bool) {
        match (collect.into.0.as_str(), is_right) {
            ("callback", true) => self.request.confirmed_number = Some(value.to_owned()),
            (_, true) => {}
            (into, false) => {
                self.request.deny_detail();
                self.request.heard_name.take_if(|_| into == "name");
                self.request.heard_number.take_if(|_| into == "callback");
            }
        }
    }

    /// A line of the flow's own has been planned.
    pub(super) fn note_said(&mut self) {
        // A conversation's own lines only keep it going.
        if self.flow.is_hidden(self.node) {
            return;
        }
        self.request.respond(FlowResponse::Spoke);
        // What was fetched is being told, unless it is a step towards something else.
        if self.request.has_looked_up && !self.may_act() {
            self.request.meet(Need::Reason);
        }
    }

    /// An action of the flow's has succeeded. One that is done on the side is seldom what the caller rang for.
    pub(super) fn note_action(&mut self, verb: &Verb) {
        match self.side {
            Some(_) => {}
            None if self.changes_something(verb) => self.request.meet(Need::Action),
            None => self.request.has_looked_up = true,
        }
    }

    pub(super) fn note_end(&mut self) {
        let after = self
            .closing
            .as_ref()
            .and_then(|flow| flow.after_call.as_ref());
        if after.is_some_and(|after| !after.also.is_empty()) && !self.missed {
            self.request.meet(Need::Reason);
        }
        self.request.settle(SettlePoint::End);
    }

    /// An answer to only a part of a question leaves it open.
    pub(super) fn note_answers(&mut self, found: &KnowledgeAnswers) {
        if !found.passages.is_empty() && !found.missed {
            self.request.answer_question(!found.doubtful);
            if !matches!(self.state, State::Consulting(Purpose::Aside(..))) {
                self.request.meet_details();
            }
        }
    }

    pub(super) fn note_exit(&mut self, exit: Exit) {
        let has_failed = match (exit, &self.current().verb) {
            (Exit::NotFound, Verb::Answer(answer)) => !answer.only_sure,
            (Exit::NotFound, Verb::Directory(find)) => find.prompt.is_some(),
            (Exit::NoInput | Exit::NoMatch | Exit::Failed | Exit::Busy | Exit::NoAnswer, _) => true,
            _ => false,
        };
        if has_failed {
            self.request.respond(FlowResponse::Failed);
        }
    }

    /// Whether a question shows that the flow has finished with what the caller said before.
    pub(super) fn rest_at(&mut self, collect: &Collect, ahead: &Ahead) -> Option<SettlePoint> {
        if self.flow.is_hidden(self.node) {
            return self.is_conversing(collect).then_some(SettlePoint::Done);
        }
        if collect.kind == Kind::YesNo {
            return (!ahead.nodes.is_empty() && !self.may_act()).then_some(SettlePoint::Done);
        }
        if collect.kind != Kind::Text && collect.choices.is_empty()
            || !ahead.is_menu() && !ahead.answers
        {
            return None;
        }
        let is_known =
            |branch: &Arc<Node>| self.menus.iter().any(|known| Arc::ptr_eq(known, branch));
        let (known, new): (Vec<_>, Vec<_>) = ahead.nodes.iter().cloned().partition(is_known);
        self.menus.extend(new);
        Some(if known.is_empty() && !ahead.answers {
            SettlePoint::NewMenu
        } else {
            SettlePoint::Done
        })
    }

    /// Whether the flow may yet change something for this matter, before it is back at a menu.
    /// A text only repeats what the caller has been told.
    fn may_act(&self) -> bool {
        let (mut waiting, mut seen) = (vec![self.node], HashSet::from([self.node]));
        while let Some(index) = waiting.pop() {
            let Some((_, node)) = self.flow.nodes.get_index(index) else {
                continue;
            };
            if self.changes_something(&node.verb) && !matches!(node.verb, Verb::Sms(_)) {
                return true;
            }
            if !self.menus.iter().any(|menu| Arc::ptr_eq(menu, &node.value)) {
                waiting.extend(
                    self.flow
                        .successors(index)
                        .filter(|next| seen.insert(*next)),
                );
            }
        }
        false
    }

    fn changes_something(&self, verb: &Verb) -> bool {
        let only_reads =
            |request: &verbs::Request| request.read_only || request.method() == Method::Get;
        match verb {
            Verb::Request(request) => !only_reads(request),
            Verb::Tool(tool) => !self
                .flow
                .definition(&tool.name)
                .is_some_and(|it| only_reads(&it.request)),
            verb => verb.is_external_action(),
        }
    }

    /// Whether an edge goes by what the caller said or keyed.
    pub(super) fn heeds_caller(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Intent(_) => true,
            Condition::Compare { var, .. } => {
                var.render(&self.vars).is_ok_and(|value| value.taint.caller)
            }
            Condition::All(each) | Condition::Any(each) => {
                each.iter().any(|inner| self.heeds_caller(inner))
            }
            _ => false,
        }
    }

    /// Masks what the caller said of a secret before it was asked for.
    fn learn_secret(&mut self, secret: String) {
        self.secrets.add(secret);
        let turns = &mut Arc::make_mut(&mut self.dialogue).turns;
        self.secrets
            .mask_sequence(turns.iter_mut().map(|(_, words)| words));
        let names = Vec::from_iter(self.vars.names_under("").map(str::to_owned));
        for name in names {
            if let Some(var) = self
                .vars
                .get(&name)
                .filter(|var| var.taint.caller && var.value.is_string())
            {
                self.vars.set(&name, self.guarded(var.clone()));
            }
        }
    }

    /// An answer that repeats a secret is one too. In a sentence, only the copy is masked.
    pub(super) fn guarded(&self, var: Var) -> Var {
        let text = text_of(&var.value);
        match self.secrets.masked(&text) {
            masked if var.taint.secret || masked == text => var,
            masked if masked == MASK => Var::new(
                var.value,
                Taint {
                    secret: true,
                    ..var.taint
                },
            ),
            masked => Var::new(masked, var.taint),
        }
    }
}
