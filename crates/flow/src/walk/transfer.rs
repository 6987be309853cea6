//! Transfers: the `transfer` verb, and those that a caller asks for, to the operator or to whoever is on call.

use tipring_language::AnswerKind;
use tipring_site::{DialError, ON_CALL, OPERATOR, dialable};

use super::ask::AskFor;
use super::cursor::Detour;
use super::request_tracker::FlowResponse;
use super::{BackgroundEffect, CallerPresence, NodeResult, State, Step, TransferRequest, Walk};
use crate::node::{Exit, Node, Verb};
use crate::phrases::Phrase;
use crate::template::{Rendered, Template};
use crate::vars::Taint;
use crate::verbs::{Mode, Transfer};
use crate::yaml::Shorthand;

impl Walk {
    pub(super) fn transfer(&mut self, transfer: &Transfer) -> NodeResult {
        if self.presence == CallerPresence::Heard {
            self.request.note_wants_staff(self.recipient()?);
        }
        match self.destination(&transfer.to.render(&self.vars)?) {
            Ok(_) if !self.context.can_transfer => self.fault("this line cannot transfer"),
            // Staff should not be rung by a dead line or a dialling machine.
            Ok(_) if self.presence == CallerPresence::Unknown => {
                let prompt = Phrase::AreYouThere.as_text(&[]);
                return self.ask_built_in(AskFor::Presence, AnswerKind::Text, prompt);
            }
            Ok(to) => {
                let request = TransferRequest {
                    to,
                    mode: transfer.mode,
                    announcement: self.announcement(),
                    voice: self.flow().voice_for(&self.flow().language),
                };
                self.wait(Step::Transfer(request), State::Transferring);
                return Ok(());
            }
            Err(error) => self.fault(error),
        }
        self.handle_failed_transfer(Exit::Failed);
        Ok(())
    }

    /// It is for staff, so it is in the flow's language and not the caller's.
    fn announcement(&self) -> String {
        let names = ["name", "caller.name"].map(|name| self.vars.get(name));
        let name = names.into_iter().flatten().find(|var| !var.taint.secret);
        match name.and_then(|var| var.value.as_str()) {
            Some(name) => Phrase::Announce.with(&self.flow().language, &[name]),
            None => Phrase::AnnounceUnknown.with(&self.flow().language, &[]),
        }
    }

    /// Takes the exit, or else the fallback, or else a voicemail.
    pub fn handle_failed_transfer(&mut self, exit: Exit) {
        self.request.respond(FlowResponse::Failed);
        if self.cursor.current().link(exit).is_some() {
            return self.leave(exit);
        }
        // An urgent caller must not be left to wait for the morning.
        if self.cursor.detour() == Some(Detour::Urgent) {
            self.push_background(BackgroundEffect::Alert(format!(
                "has an urgent matter, and the transfer to whoever is on call ended in `{}`",
                exit.name()
            )));
        }
        self.say_phrase(Phrase::CannotTransfer);
        match self.cursor.fallback() {
            Some(_) => self.leave(exit),
            None => self.take_voicemail_instead(),
        }
    }

    /// The keys for a number, if the dialling rules allow it. They trust a number that the author wrote,
    /// or offered as a choice.
    pub(super) fn check_dialling(&self, number: &Rendered) -> Result<String, DialError> {
        if number.taint.secret {
            return Err(DialError::Secret);
        }
        let keys = dialable(&number.text())?;
        let is_written = (number.parts.iter()).all(|part| part.taint == Taint::default());
        let mut choices = self.flow().verbs().flat_map(|verb| match verb {
            Verb::Collect(collect) => &collect.choices[..],
            _ => &[],
        });
        let is_trusted = is_written || choices.any(|it| dialable(it).as_ref() == Ok(&keys));
        self.site().check_dialling(&keys, is_trusted)
    }

    /// The keys for a number, or for a name in the directory.
    fn destination(&self, to: &Rendered) -> Result<String, DialError> {
        match self.check_dialling(to) {
            Err(DialError::NotANumber) if to.text().contains(char::is_alphabetic) => {
                let person = self.site().directory.find(&to.text());
                let phone = person.ok_or(DialError::Nobody)?.phone();
                phone.map(str::to_owned).ok_or(DialError::NoPhone)
            }
            keys => keys,
        }
    }

    pub(super) fn has_on_call(&self) -> bool {
        self.site().directory.find(ON_CALL).is_some()
    }

    pub(super) fn transfer_to_on_call(&mut self) -> NodeResult {
        // A voicemail for whoever is on call must not wait in the flow's general one.
        self.cursor.allow_fallback(false);
        self.track_urgency();
        self.begin_detour(Detour::Urgent, Template::fixed(ON_CALL))
    }

    pub(super) fn has_operator(&self) -> bool {
        let open = self.vars.get("site.open");
        open.is_none_or(|it| it.value != false) && self.site().directory.find(OPERATOR).is_some()
    }

    /// The `transfer` of the `converse` node that the walk is in.
    pub(super) fn converse_transfer(&self) -> Option<&Template> {
        match &self.cursor.authored_node()?.verb {
            Verb::Converse(converse) => converse.transfer.as_ref(),
            _ => None,
        }
    }

    /// The flow's fallback serves a caller who wants a person only if it takes a message.
    pub(super) fn message_fallback(&self) -> Option<usize> {
        let flow = self.flow();
        let fallback = flow.fallback.as_ref().and_then(|link| flow.index_of(link));
        fallback.filter(|&node| {
            flow.id(node) != self.cursor.node_id()
                && matches!(flow.nodes[node].verb, Verb::Message(_))
        })
    }

    pub(super) fn transfer_to_operator(&mut self) -> NodeResult {
        if let State::Screening { .. } = self.state {
            self.pass_screening();
        }
        self.request.note_wants_staff(None);
        let may_fall_back = self.message_fallback().is_some();
        self.cursor.allow_fallback(may_fall_back);
        let operator = self.has_operator().then(|| Template::fixed(OPERATOR));
        if let Some(to) = self.converse_transfer().cloned().or(operator) {
            return self.begin_detour(Detour::Operator, to);
        }
        self.say_phrase(Phrase::NobodyAvailable);
        match self.state {
            State::Recording { kind, .. } => {
                self.say_phrase(kind.invitation());
                self.record_again();
            }
            _ if may_fall_back => self.fall_back(Phrase::Goodbye),
            _ => self.take_voicemail_instead(),
        }
        Ok(())
    }

    fn begin_detour(&mut self, detour: Detour, to: Template) -> NodeResult {
        let (mode, notice) = match detour {
            Detour::Operator => (Mode::Blind, Phrase::PuttingThrough),
            Detour::Urgent => (Mode::Warm, Phrase::ToOnCall),
        };
        let transfer = Transfer { to, mode };
        let node = Node {
            verb: Verb::Transfer(Shorthand(transfer.clone())),
            exits: Vec::new(),
            also: Vec::new(),
        };
        self.cursor.begin_detour(detour, node);
        self.state = State::Walking;
        if self.context.can_transfer && self.destination(&transfer.to.render(&self.vars)?).is_ok() {
            self.say_phrase(notice);
        }
        self.transfer(&transfer)
    }
}
