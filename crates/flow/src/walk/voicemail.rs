//! The `message` verb, and the voicemail that is taken in place of a transfer that failed.

use super::{
    CallerPresence, NodeResult, ReplySource, State, Step, VoicemailDetails, VoicemailKind, Walk,
};
use crate::node::{Exit, Verb};
use crate::phrases::Phrase;
use crate::vars::{Taint, Var};
use crate::verbs::{Detail, Message};

impl VoicemailKind {
    /// One in place of a transfer follows no questions, and the caller may show no number.
    pub(super) fn invitation(self) -> Phrase {
        match self {
            VoicemailKind::Requested => Phrase::LeaveMessage,
            VoicemailKind::InsteadOfTransfer => Phrase::LeaveDetails,
        }
    }
}

impl Walk {
    pub(super) fn take_message(&mut self, message: &Message) -> NodeResult {
        let is_chosen = !self.dialogue.ran_out_of_retries() && !message.has_asked;
        self.request.offer_voicemail(self.recipient()?, is_chosen);
        if message.asks_first() && !self.keypad.is_on() {
            return self.enter_hidden_nodes();
        }
        if message.asks_first() && message.ask.contains(&Detail::Number) {
            // As the questions would have, since the number is stored as confirmed.
            self.vars.unset("callback");
        }
        // What could not be asked for is wanted in the message.
        let lacks_details =
            self.keypad.is_on() && (!message.ask.is_empty() || self.cursor.role().is_hidden());
        match &message.prompt {
            Some(prompt) => {
                self.say_text(prompt, ReplySource::Fixed)?;
                if lacks_details {
                    self.say_phrase(Phrase::IncludeDetails);
                }
            }
            None if lacks_details => self.say_phrase(Phrase::LeaveDetails),
            None => self.say_phrase(Phrase::LeaveMessage),
        }
        self.record(0, VoicemailKind::Requested)
    }

    pub(super) fn take_voicemail_instead(&mut self) {
        self.say_phrase(Phrase::LeaveDetails);
        self.attempt(|walk| walk.record(0, VoicemailKind::InsteadOfTransfer));
    }

    pub(super) fn record_again(&mut self) {
        if let State::Recording { tries, kind } = self.state {
            self.attempt(|walk| walk.record(tries, kind));
        }
    }

    pub(super) fn record(&mut self, tries: u32, kind: VoicemailKind) -> NodeResult {
        let node = self.cursor.current();
        let given = |detail, name| match &node.verb {
            Verb::Message(message) if message.ask.contains(&detail) => self.vars.public_text(name),
            _ => None,
        };
        let details = VoicemailDetails {
            recipient: self.recipient()?,
            name: given(Detail::Name, "name"),
            callback: given(Detail::Number, "callback"),
            is_draft: matches!(node.verb, Verb::StaffAction(_)),
        };
        self.wait(Step::Record(details), State::Recording { tries, kind });
        Ok(())
    }

    /// Takes the transcript of a voicemail once it is safely stored. `Ok(None)` is a caller who said nothing.
    pub fn handle_recording(&mut self, stored: Result<Option<String>, String>) {
        let State::Recording { tries, kind } = self.state else {
            return;
        };
        self.begin_turn();
        match stored {
            Ok(Some(transcript)) => match self.command_instead_of_voicemail(&transcript) {
                Some(command) => _ = self.run_command(command),
                None => self.accept_voicemail(&transcript, kind),
            },
            Ok(None) if tries == 0 => {
                self.presence.note_silence();
                self.reprompt(Phrase::NoInput);
                self.reprompt(kind.invitation());
                self.attempt(|walk| walk.record(1, kind));
            }
            Ok(None) => self.leave(Exit::Failed),
            Err(error) => {
                self.fault(error);
                self.say_phrase(Phrase::MessageLost);
                self.leave(Exit::Failed);
            }
        }
    }

    fn accept_voicemail(&mut self, transcript: &str, kind: VoicemailKind) {
        self.presence = CallerPresence::Heard;
        self.track_voicemail(transcript);
        if let Verb::Message(message) = &self.cursor.current().verb
            && let (Some(into), VoicemailKind::Requested) = (&message.into, kind)
        {
            let words = transcript.strip_suffix('.').unwrap_or(transcript);
            self.set_var(&into.0, Var::new(words, Taint::CALLER));
        }
        self.check_for_emergency(transcript);
        self.set_last_words(Some(transcript));
        self.steering.note_done("message");
        self.cursor.allow_fallback(true);
        if kind == VoicemailKind::InsteadOfTransfer {
            self.say_phrase(Phrase::MessageTaken);
        }
        self.leave(Exit::Next);
    }

    /// Whom the present message or transfer is for.
    pub(super) fn recipient(&self) -> NodeResult<Option<String>> {
        let rendered = match &self.cursor.current().verb {
            Verb::Message(message) => self.render_optional(&message.recipient)?,
            Verb::Transfer(transfer) => Some(transfer.to.render(&self.vars)?),
            _ => None,
        };
        let written = rendered.map(|text| text.masked());
        Ok(self.context.rang_back_from.clone().or(written))
    }
}
