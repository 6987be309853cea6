//! The verbs that need somebody on the line.

use super::ask::Aim;
use super::{
    BackgroundEffect, CallerPresence, Done, ReplySource, State, Step, TransferRequest,
    VoicemailDetails, Walk,
};
use crate::caller_request::FlowResponse;
use crate::node::{Exit, Verb};
use crate::phrases::Phrase;
use crate::template::{Rendered, TemplateError};
use crate::vars::{Taint, Var, text_of};
use crate::verbs::{self, Detail, Recording};
use tipring_language::Kind;
use tipring_site::{DialError, dialable};

impl Walk {
    pub(super) fn run_with_caller(&mut self, verb: &Verb) -> Done {
        match verb {
            Verb::Collect(collect) => self.collect(collect)?,
            Verb::Directory(find) => self.start_directory_search(find)?,
            Verb::Answer(answer) => self.answer_from_knowledge(answer)?,
            Verb::Converse(converse) => {
                converse
                    .persona
                    .iter()
                    .try_for_each(|persona| self.steer(persona))?;
                self.move_to(
                    self.flow
                        .first_hidden_node(self.node)
                        .expect("a parsed flow has every conversation written out"),
                );
            }
            Verb::StaffAction(errand) => self.run_errand(*errand)?,
            Verb::Staff(_) if let Some(first) = self.flow.first_hidden_node(self.node) => {
                self.request.note_helped();
                self.move_to(first)
            }
            Verb::Message(message) => {
                let is_chosen = !self.missed && !message.has_asked;
                self.request.offer_voicemail(self.recipient()?, is_chosen);
                if let Some(first) = self.flow.first_hidden_node(self.node) {
                    self.move_to(first);
                    return Ok(());
                }
                match &message.prompt {
                    Some(prompt) => self.text(prompt, ReplySource::Fixed)?,
                    None => self.phrase(Phrase::LeaveMessage, ReplySource::Fixed),
                }
                self.record(0, false)?;
            }
            Verb::Transfer(transfer) => self.transfer(transfer)?,
            Verb::Record(record) => match &record.consent {
                Some(question) => self.ask_own(Aim::Consent, Kind::YesNo, question.clone())?,
                None => self.set_recording(record.action == Recording::Start, Exit::Next),
            },
            Verb::Press(keys) => {
                let keys = keys.render(&self.vars)?;
                let pressed = verbs::pressed_keys(&keys.text()).map_err(TemplateError::new)?;
                self.push(Step::Press {
                    keys: pressed,
                    shown: keys.masked(),
                });
                self.leave(Exit::Next);
            }
            _ => unreachable!("the other verbs need no caller"),
        }
        Ok(())
    }

    pub(super) fn set_recording(&mut self, on: bool, exit: Exit) {
        self.push(Step::Background(BackgroundEffect::Recording(on)));
        self.leave(exit);
    }

    /// Takes the transcript of a message once it is safely stored. `Ok(None)` is a caller who said nothing.
    pub fn handle_recording(&mut self, stored: Result<Option<String>, String>) {
        let State::Recording { tries, instead } = self.state else {
            return;
        };
        self.listened();
        match stored {
            Ok(Some(transcript)) if self.obey_in_message(&transcript) => {}
            Ok(Some(transcript)) => {
                self.note_voicemail(&transcript);
                if let Verb::Message(message) = &self.current().verb
                    && let Some(into) = message.into.as_ref().filter(|_| !instead)
                {
                    self.keep(
                        into,
                        Var::new(
                            transcript.strip_suffix('.').unwrap_or(&transcript),
                            Taint::CALLER,
                        ),
                    );
                }
                self.heed_message(&transcript);
                self.note_words(Some(transcript));
                self.actions.insert("message");
                (self.fell_back, self.company) = (false, CallerPresence::Heard);
                if instead {
                    self.phrase(Phrase::MessageTaken, ReplySource::Fixed);
                }
                self.leave(Exit::Next);
            }
            Ok(None) if tries == 0 => {
                self.heard_nothing();
                self.phrase(Phrase::NoInput, ReplySource::Retry);
                self.invite_message(instead, ReplySource::Retry);
                self.attempt(|walk| walk.record(1, instead));
            }
            Ok(None) => self.leave(Exit::Failed),
            Err(error) => {
                self.fault(error);
                self.phrase(Phrase::MessageLost, ReplySource::Fixed);
                self.leave(Exit::Failed);
            }
        }
    }

    pub(super) fn heard_nothing(&mut self) {
        if self.company == CallerPresence::Presumed {
            self.company = CallerPresence::Unknown;
        }
    }

    /// Goes on after a transfer that did not happen. With nowhere to go, it takes a message.
    pub fn handle_failed_transfer(&mut self, exit: Exit) {
        self.request.respond(FlowResponse::Failed);
        if self.current().link(exit).is_some() {
            return self.leave(exit);
        }
        self.note_failed_detour(exit);
        self.phrase(Phrase::CannotTransfer, ReplySource::Fixed);
        if self.flow.fallback.is_some() && !self.fell_back {
            self.leave(exit)
        } else {
            self.take_message_instead()
        }
    }

    /// A message `instead` of a transfer follows no questions, and the caller may show no number.
    pub(super) fn invite_message(&mut self, instead: bool, source: ReplySource) {
        let phrase = if instead {
            Phrase::LeaveDetails
        } else {
            Phrase::LeaveMessage
        };
        self.phrase(phrase, source);
    }

    pub(super) fn take_message_instead(&mut self) {
        self.invite_message(true, ReplySource::Fixed);
        self.attempt(|walk| walk.record(0, true));
    }

    pub(super) fn record_again(&mut self) {
        if let State::Recording { tries, instead } = self.state {
            self.attempt(|walk| walk.record(tries, instead));
        }
    }

    /// Whom the present message or transfer is for.
    fn recipient(&self) -> Result<Option<String>, TemplateError> {
        let node = self.current();
        let recipient = match &node.verb {
            Verb::Message(message) => message.recipient.as_ref(),
            Verb::Transfer(transfer) => Some(&transfer.to),
            _ => None,
        };
        let recipient = recipient
            .map(|template| template.render(&self.vars))
            .transpose()?
            .map(|text| text.masked());
        Ok(self.context.rang_back_from.clone().or(recipient))
    }

    pub(super) fn record(&mut self, tries: u32, instead: bool) -> Done {
        let (node, recipient) = (self.current(), self.recipient()?);
        let given = |detail, name| {
            let asked =
                matches!(&node.verb, Verb::Message(message) if message.ask.contains(&detail));
            self.vars
                .get(name)
                .filter(|var| asked && !var.taint.secret)
                .map(|var| text_of(&var.value))
        };
        let envelope = VoicemailDetails {
            recipient,
            name: given(Detail::Name, "name"),
            callback: given(Detail::Number, "callback"),
            is_draft: matches!(node.verb, Verb::StaffAction(_)),
        };
        self.wait(Step::Record(envelope), State::Recording { tries, instead });
        Ok(())
    }

    /// The keys for a number that is the author's own, or one of the choices that the author offered.
    pub(super) fn permit(&self, number: &Rendered) -> Result<String, DialError> {
        if number.taint.secret {
            return Err(DialError::Secret);
        }
        let keys = dialable(&number.text())?;
        let offered = |verb: &Verb| matches!(verb, Verb::Collect(collect) if collect.choices.iter().any(|choice| dialable(choice).as_ref() == Ok(&keys)));
        self.site().check_dialling(
            &keys,
            number
                .parts
                .iter()
                .all(|part| part.taint == Taint::default())
                || self.flow.verbs().any(offered),
        )
    }

    /// The keys for a number, or for whom the directory gives for a name.
    pub(super) fn destination(&self, to: &Rendered) -> Result<String, DialError> {
        match self.permit(to) {
            Err(DialError::NotANumber) if to.text().contains(char::is_alphabetic) => {
                let person = self
                    .site()
                    .directory
                    .find(&to.text())
                    .ok_or(DialError::Nobody)?;
                person.phone().map(str::to_owned).ok_or(DialError::NoPhone)
            }
            keys => keys,
        }
    }

    pub(super) fn transfer(&mut self, transfer: &verbs::Transfer) -> Done {
        if self.company == CallerPresence::Heard {
            self.request.note_wants_staff(self.recipient()?);
        }
        match self.destination(&transfer.to.render(&self.vars)?) {
            Ok(_) if !self.context.can_transfer => self.fault("this line cannot transfer"),
            // Staff should not be rung by a dead line or a dialling machine.
            Ok(_) if self.company == CallerPresence::Unknown => {
                return self.ask_own(Aim::Presence, Kind::Text, Phrase::AreYouThere.as_text(&[]));
            }
            Ok(to) => {
                let name = ["name", "caller.name"]
                    .into_iter()
                    .filter_map(|name| self.vars.get(name))
                    .find(|var| !var.taint.secret);
                let announcement = match name.and_then(|var| var.value.as_str()) {
                    Some(name) => Phrase::Announce.with(&self.flow.language, &[name]),
                    None => Phrase::AnnounceUnknown.with(&self.flow.language, &[]),
                };
                self.wait(
                    Step::Transfer(TransferRequest {
                        to,
                        mode: transfer.mode,
                        announcement,
                        voice: self.flow.voice_for(&self.flow.language),
                    }),
                    State::Transferring,
                );
                return Ok(());
            }
            Err(error) => self.fault(error),
        }
        self.handle_failed_transfer(Exit::Failed);
        Ok(())
    }
}
