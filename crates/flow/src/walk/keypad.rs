//! Carries a call on by keys while speech cannot be understood: the box is full, or recognition has failed.
//! A question that keys can answer names them. Any other gives way to a menu.

use tipring_language::speakable::is_abbreviation;
use tipring_language::{AnswerKind, Expect};

use super::ask::{AskFor, Asking};
use super::global_commands::CallerCommand;
use super::question::KeyUse;
use super::{CallerAnswer, NodeResult, Question, ReplySource, Walk};
use crate::hidden::NodeRole;
use crate::node::Exit;
use crate::phrases::Phrase;
use crate::template::Text;

/// Each takes the first of its keys that the flow has no use for.
const EMERGENCY_KEYS: &str = "987654321";
const MESSAGE_KEYS: &str = "123456789";
/// A caller who speaks to the menu this often may have no keypad, so a message is taken.
const MAX_SPOKEN_TRIES: u32 = 2;

/// Why a call has only the keypad, and what its caller has been told of that.
#[derive(Clone, Default)]
pub(super) struct KeypadMode {
    is_box_full: bool,
    /// Until words are next recognised.
    has_failed: bool,
    is_announced: bool,
    last_menu: Option<KeypadMenu>,
}

impl KeypadMode {
    pub fn new(is_box_full: bool) -> KeypadMode {
        KeypadMode {
            is_box_full,
            ..KeypadMode::default()
        }
    }

    pub fn is_on(&self) -> bool {
        self.is_box_full || self.has_failed
    }

    pub fn note_answer(&mut self, answer: &CallerAnswer) {
        match answer {
            CallerAnswer::Words(_) => (self.has_failed, self.is_announced) = (false, false),
            CallerAnswer::RecognitionFailed => self.has_failed |= !self.is_box_full,
            CallerAnswer::Keys(_) | CallerAnswer::Silence => {}
        }
    }

    pub fn note_announced(&mut self) {
        self.is_announced = true;
    }
}

/// The keys that the menu has named. It has none for a job if the flow has a use for them all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct KeypadMenu {
    emergency: Option<char>,
    message: Option<char>,
    has_operator: bool,
    /// Its keys may begin an entry too, so each counts only if no other follows it.
    pub is_beside_entry: bool,
}

impl KeypadMenu {
    pub fn command(&self, keys: &str) -> Option<CallerCommand> {
        let ended = keys.strip_suffix('#').filter(|_| !self.is_beside_entry);
        match ended.unwrap_or(keys).parse().ok()? {
            key if Some(key) == self.emergency => Some(CallerCommand::EmergencyKey),
            key if Some(key) == self.message => Some(CallerCommand::Message),
            '0' if self.has_operator => Some(CallerCommand::Operator),
            _ => None,
        }
    }
}

/// The menu's lines with their likeliest keys, to render ahead: a full box has no time to spare for them.
pub(crate) fn usual_menu_lines() -> impl Iterator<Item = (Phrase, &'static str)> {
    let lines = |phrase, keys: &'static str| (0..3).map(move |at| (phrase, &keys[at..=at]));
    lines(Phrase::EmergencyKey, EMERGENCY_KEYS).chain(lines(Phrase::MessageKey, MESSAGE_KEYS))
}

/// What a prompt says before it asks, such as a greeting. Its last sentence is taken to ask, however it ends.
fn preamble(prompt: &str) -> &str {
    let statements = &prompt[..prompt.find(['?', '¿']).unwrap_or(prompt.len())];
    let mut ends = statements.rmatch_indices(' ').map(|(at, _)| &prompt[..at]);
    let is_whole = |words: &&str| {
        words.ends_with('!') || (words.strip_suffix('.')).is_some_and(|it| !is_abbreviation(it))
    };
    ends.find(is_whole).unwrap_or_default()
}

/// The line that says how to key an answer. A menu of the flow's own needs none.
fn key_instruction(question: &Question) -> Option<Phrase> {
    match question.expect.kind {
        AnswerKind::YesNo => Some(Phrase::YesOrNoKeys),
        AnswerKind::Date if is_month_first(&question.expect) => Some(Phrase::KeyMonthAndDay),
        AnswerKind::Date => Some(Phrase::KeyDayAndMonth),
        AnswerKind::Time => Some(Phrase::KeyTime),
        _ if question.offers_digits() => None,
        _ if question.expect.length.is_some() || question.ends_with == Some('*') => {
            Some(Phrase::KeyEntry)
        }
        _ => Some(Phrase::KeyEntryAndHash),
    }
}

fn is_month_first(expect: &Expect) -> bool {
    let last_of_december = expect.read_keys("1231");
    last_of_december.value.is_some()
}

impl Walk {
    /// Whether the call is still without its place on a full box.
    pub fn awaits_speech(&self) -> bool {
        self.keypad.is_box_full
    }

    /// The box has room again. Keys that have been named still work until the next question.
    pub fn restore_speech(&mut self) {
        self.keypad.is_box_full = false;
        self.vars.set_plain("call.keypad_only", false);
    }

    /// Whether the question would have listened for speech. The far end of a call that tipring placed may be
    /// a machine, and is offered no menu.
    pub(super) fn needs_keypad(&self, asking: &Asking) -> bool {
        self.keypad.is_on()
            && asking.question.speech
            && asking.ask_for != AskFor::Presence
            && self.allows_global_commands()
    }

    /// Whether the question only prepares a message or a transfer, which the call is already on its way to.
    pub(super) fn is_detail(&self, asking: &Asking) -> bool {
        asking.collect.gathers || self.cursor.role() == NodeRole::Hidden
    }

    /// Tells the caller that speech has stopped or started working, unless they know.
    pub(super) fn announce_keypad_mode(&mut self, source: ReplySource) {
        let is_on = self.keypad.is_on();
        if std::mem::replace(&mut self.keypad.is_announced, is_on) != is_on {
            let phrase = match is_on {
                true => Phrase::RecognitionFailed,
                false => Phrase::SpeechRestored,
            };
            self.say_phrase_with(phrase, &[], source);
        }
    }

    pub(super) fn ask_by_keypad(&mut self, mut asking: Asking, source: ReplySource) -> NodeResult {
        let question = asking.current_question();
        let is_choice_of_two = matches!(asking.ask_for, AskFor::WhichIntent(_));
        if !question.is_for_keys() && !is_choice_of_two {
            return self.replace_with_menu(asking, source);
        }
        self.announce_keypad_mode(source);
        self.say_question(&asking, source)?;
        let instruction = match is_choice_of_two {
            true => Some(Phrase::PlaceKeys),
            false => key_instruction(&question),
        };
        if let Some(phrase) = instruction {
            self.say_phrase_with(phrase, &[], source);
        }
        if asking.read_back.is_none() && !self.is_detail(&asking) {
            let menu = self.menu_for(&question);
            // A slow first digit would pass for a key of the menu, so an entry has it only once the caller is stuck.
            let is_stuck = asking.spoken_tries + asking.failures > 0;
            let is_one_key = || question.is_entry_complete("9");
            if !menu.is_beside_entry || (is_stuck && !is_one_key()) {
                if is_stuck || self.keypad.last_menu != Some(menu) {
                    self.offer_menu(&question, source);
                }
                asking.question.keypad_menu = Some(menu);
            }
        }
        self.listen(asking);
        Ok(())
    }

    fn replace_with_menu(&mut self, mut asking: Asking, source: ReplySource) -> NodeResult {
        // A detail for a message or a transfer is not worth holding them up for.
        if asking.collect.gathers {
            self.leave(Exit::NoInput);
            return Ok(());
        }
        let is_first = asking.question.keypad_menu.is_none();
        if is_first && asking.spoken_tries == 0 && asking.failures == 0 {
            asking.is_withheld = true;
            if let Some(prompt) = &asking.collect.prompt {
                self.say_preamble(prompt)?;
            }
        }
        self.announce_keypad_mode(source);
        asking.question.keypad_menu = Some(self.offer_menu(&asking.question, source));
        if is_first && !self.keypad.is_box_full && !asking.is_withheld {
            self.say_phrase_with(Phrase::OrSpeakAgain, &[], source);
        }
        self.listen(asking);
        Ok(())
    }

    pub(super) fn say_preamble(&mut self, prompt: &Text) -> NodeResult {
        let words = self.render_for_speech(prompt)?;
        let words = preamble(&words);
        if !words.is_empty() {
            self.speak(self.spoken(words, prompt.language(&self.language)));
        }
        Ok(())
    }

    fn menu_for(&self, question: &Question) -> KeypadMenu {
        let choose = |keys: &str, taken: Option<char>| {
            let keys = keys.chars().filter(|key| Some(*key) != taken);
            let best = keys.min_by_key(|key| question.use_of_key(*key));
            best.filter(|key| question.use_of_key(*key) != KeyUse::WholeAnswer)
        };
        let emergency = choose(EMERGENCY_KEYS, None);
        let message = choose(MESSAGE_KEYS, emergency);
        let is_zero_free = self.cursor.role() == NodeRole::ConverseTurn || !question.offers("0");
        let has_operator = is_zero_free
            && self.context.can_transfer
            && (self.converse_transfer().is_some() || self.has_operator());
        let is_choice = question.expect.kind == AnswerKind::YesNo || question.offers_digits();
        KeypadMenu {
            emergency,
            message,
            has_operator,
            is_beside_entry: question.is_for_keys() && !is_choice && question.directory.is_none(),
        }
    }

    /// Chooses the menu's keys for a question, and names them.
    pub(super) fn offer_menu(&mut self, question: &Question, source: ReplySource) -> KeypadMenu {
        let menu = self.menu_for(question);
        let lines = [
            (Phrase::EmergencyKey, menu.emergency),
            (Phrase::MessageKey, menu.message),
        ];
        for (phrase, key) in lines {
            if let Some(key) = key {
                self.say_phrase_with(phrase, &[&key.to_string()], source);
            }
        }
        if menu.has_operator {
            self.say_phrase_with(Phrase::OperatorKey, &[], source);
        }
        self.keypad.last_menu = Some(menu);
        menu
    }

    /// Takes what is no answer to a question that the menu stands in for. False if it is to be read as one.
    pub(super) fn handle_at_menu(
        &mut self,
        asking: &Asking,
        answer: &CallerAnswer,
    ) -> NodeResult<bool> {
        let question = asking.current_question();
        if question.is_for_keys() || asking.ask_for != AskFor::Variable {
            return Ok(false);
        }
        let mut asking = asking.clone();
        match answer {
            CallerAnswer::RecognitionFailed if self.needs_keypad(&asking) => {
                asking.spoken_tries += 1;
                if asking.spoken_tries < MAX_SPOKEN_TRIES {
                    self.keypad.is_announced = false;
                    self.ask(asking, ReplySource::Retry)?;
                } else {
                    self.divert_to_message();
                }
            }
            CallerAnswer::Keys(keys)
                if question.keypad_menu.is_some() && !question.has_use_for(keys) =>
            {
                self.retry(asking, Phrase::BadKeys)?
            }
            // Speech is back, and the caller has yet to hear the question.
            CallerAnswer::Silence | CallerAnswer::RecognitionFailed
                if asking.is_withheld && !self.keypad.is_on() =>
            {
                self.ask(asking, ReplySource::Fixed)?
            }
            CallerAnswer::Words(_) if asking.is_withheld && !asking.is_routing => {
                self.ask(asking, ReplySource::Fixed)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Leaves the question for the flow's own way of taking a message, if it has one.
    pub(super) fn divert_to_message(&mut self) {
        self.request.note_wants_staff(None);
        if self.cursor.role() == NodeRole::ConverseTurn {
            self.leave(Exit::NoMatch);
        } else if let Some(node) = self.message_fallback() {
            self.cursor.allow_fallback(false);
            self.move_to(node);
        } else {
            self.take_voicemail_instead();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::preamble;

    #[test]
    fn a_prompt_keeps_only_what_comes_before_its_question() {
        for (prompt, kept) in [
            (
                "Hello! This is Acme. How can I help?",
                "Hello! This is Acme.",
            ),
            ("Welcome. Sales, or support? Say either. Go on.", "Welcome."),
            ("Welcome. Tell me your name.", "Welcome."),
            ("Hola. ¿En qué puedo ayudarle?", "Hola."),
            ("This is Dr. Lee's office, how can I help?", ""),
            ("", ""),
        ] {
            assert_eq!(preamble(prompt), kept);
        }
    }
}
