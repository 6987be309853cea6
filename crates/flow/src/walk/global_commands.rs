//! What a caller can say or key at any prompt: "repeat", "operator" or 0, an urgent matter, or an emergency.
//! The flow's own use of the same words or key comes first.

use tipring_language::{AnswerKind, Completeness, GlobalCommand, Recognition, fold};
use tipring_site::{OPERATOR, SearchResult};

use super::ask::{AskFor, Asking};
use super::{BackgroundEffect, CallerAnswer, CallerPresence, ReplySource, State, Step, Walk};
use crate::condition::{Comparison, Condition};
use crate::converse::is_generic_intent;
use crate::hidden::NodeRole;
use crate::node::Verb;
use crate::phrases::emergency_instruction;
use crate::verbs::Collect;

#[derive(Clone, PartialEq)]
pub(super) enum CallerCommand {
    Repeat,
    Operator,
    Urgent,
    /// A life is in danger. It holds the site's phrase that matched.
    Emergency(String),
    /// The keypad menu's keys for an emergency and for a message.
    EmergencyKey,
    Message,
}

fn spoken_command(text: &str) -> Option<CallerCommand> {
    GlobalCommand::read(text).map(|command| match command {
        GlobalCommand::Repeat => CallerCommand::Repeat,
        GlobalCommand::Operator => CallerCommand::Operator,
    })
}

fn said_like(phrase: &str) -> String {
    format!("said something like \"{phrase}\"")
}

impl Walk {
    /// Whether any command but "repeat" counts here. The other end of a call that tipring placed may be a menu,
    /// which speaks of operators and emergencies, and so may a greeting that staff record.
    pub fn allows_global_commands(&self) -> bool {
        let verb = self.cursor.authored_node().map(|node| &node.verb);
        !self.context.outbound && !matches!(verb, Some(Verb::Staff(_)))
    }

    /// Whether the words would be taken as a command, and not as an answer.
    pub fn is_global_command(&self, heard: &Recognition) -> bool {
        self.command_in_words(heard).is_some()
    }

    /// Whether a voicemail is only "repeat" or "operator", so that there is none to keep.
    pub fn is_only_global_command(&self, transcript: &str) -> bool {
        self.allows_global_commands() && spoken_command(transcript).is_some()
    }

    /// Takes the 0 of a caller who had not begun their voicemail.
    pub fn handle_zero_before_voicemail(&mut self) {
        self.run_command(CallerCommand::Operator);
    }

    /// Runs any command in an answer, and then says how finished the answer sounds.
    pub(super) fn try_command(&mut self, answer: &CallerAnswer) -> Option<Completeness> {
        let (command, mut completeness) = match answer {
            CallerAnswer::Keys(keys) if let Some(command) = self.command_in_keys(keys) => {
                (command, Completeness::Whole)
            }
            CallerAnswer::Keys(keys)
                if keys.trim_end_matches('#') == "0" && self.is_zero_operator() =>
            {
                (CallerCommand::Operator, Completeness::Whole)
            }
            CallerAnswer::Words(heard) => {
                (self.command_in_words(heard)?, self.completeness_of(heard))
            }
            _ => return None,
        };
        match command {
            CallerCommand::Repeat => self.request.drop_latest(),
            CallerCommand::Emergency(_) => completeness = completeness.min(Completeness::Likely),
            _ => {}
        }
        self.run_command(command).then_some(completeness)
    }

    /// False if the caller's words are still to be taken as an answer.
    pub(super) fn run_command(&mut self, command: CallerCommand) -> bool {
        self.begin_turn();
        self.presence = CallerPresence::Heard;
        match command {
            CallerCommand::Repeat => self.repeat_reply(usize::MAX),
            CallerCommand::Operator => self.attempt(Walk::transfer_to_operator),
            CallerCommand::Urgent => self.attempt(Walk::transfer_to_on_call),
            CallerCommand::Message => self.divert_to_message(),
            CallerCommand::EmergencyKey => self.handle_emergency_key(),
            CallerCommand::Emergency(phrase) => {
                let is_first = self.give_emergency_instruction(&said_like(&phrase));
                if is_first || matches!(self.state, State::Screening { .. }) {
                    self.repeat_reply(1);
                } else if self.has_on_call() {
                    self.attempt(Walk::transfer_to_on_call);
                } else {
                    // A caller who has heard the instruction and stays on the line means the words as an answer.
                    return false;
                }
            }
        }
        true
    }

    fn command_in_keys(&self, keys: &str) -> Option<CallerCommand> {
        self.question()?.keypad_menu?.command(keys)
    }

    /// A key cannot tell danger to life from an urgent matter, so it gets what the site does for both.
    fn handle_emergency_key(&mut self) {
        self.track_urgency();
        if !self.site().emergency_phrases.0.is_empty() {
            self.give_emergency_instruction("pressed the key for an emergency");
        }
        if self.has_on_call() {
            self.attempt(Walk::transfer_to_on_call);
        } else if self.converse_transfer().is_some() {
            self.attempt(Walk::transfer_to_operator);
        } else {
            self.divert_to_message();
        }
    }

    fn command_in_words(&self, heard: &Recognition) -> Option<CallerCommand> {
        let text = heard.text.as_str();
        let command = match spoken_command(text) {
            _ if let Some(phrase) = self.emergency_phrase(text) => CallerCommand::Emergency(phrase),
            Some(CallerCommand::Repeat) => CallerCommand::Repeat,
            _ if !self.allows_global_commands() => return None,
            _ if matches!(self.state, State::Screening { .. }) => return None,
            Some(command) => command,
            None if self.site().urgent_phrases.0.is_claimed(text) && self.has_on_call() => {
                CallerCommand::Urgent
            }
            None => return None,
        };
        let is_for_flow = match &self.state {
            State::Asking(asking) => self.is_answer_to(asking, &command, heard),
            State::SearchingDirectory(_) => {
                command == CallerCommand::Operator && self.is_listed(text)
            }
            State::Screening { .. } => false,
            _ => true,
        };
        (!is_for_flow).then_some(command)
    }

    /// The command that is all of a voicemail. One that tells of danger is kept as well as acted on.
    pub(super) fn command_instead_of_voicemail(&self, transcript: &str) -> Option<CallerCommand> {
        let is_urgent = self.site().urgent_phrases.0.said_alone(transcript)
            && self.emergency_phrase(transcript).is_none()
            && self.has_on_call()
            && self.cursor.detour().is_none();
        let command = spoken_command(transcript).or(is_urgent.then_some(CallerCommand::Urgent));
        command.filter(|_| self.allows_global_commands())
    }

    /// Whether a lone 0 asks for the operator, because the question has no use for it.
    fn is_zero_operator(&self) -> bool {
        let Some(question) = self.question().filter(|_| self.allows_global_commands()) else {
            return false;
        };
        let collect = match &self.state {
            _ if question.zero_is_operator => return true,
            State::Asking(asking) if let Some(collect) = asking.unanswered_collect() => collect,
            state => return matches!(state, State::Screening { .. }),
        };
        if self.cursor.role() == NodeRole::ConverseTurn {
            return !self.converse_handles_operator();
        }
        let zero = CallerAnswer::Keys("0".to_owned());
        let is_value = question.keys && question.read(&zero).value.is_some();
        let is_open =
            collect.is_free_text() && !question.has_length_or_end_key() && !collect.secret;
        !is_value || is_open && !self.has_edge_for(collect, "0")
    }

    /// A conversation has its own way with a caller who wants a person, unless only the site has an operator.
    fn converse_handles_operator(&self) -> bool {
        self.converse_transfer().is_some() || !self.has_operator()
    }

    /// Whether a branch after the question has an edge for this value.
    fn has_edge_for(&self, collect: &Collect, value: &str) -> bool {
        let (names, mut vars) = ([collect.into.0.as_str(), "call.words"], self.vars.clone());
        for name in names {
            vars.set_from_caller(name, value);
        }
        let tests_answer = |condition: &&Condition| match condition {
            Condition::Compare { var, test } if !matches!(test, Comparison::IsSet) => {
                var.reads().iter().any(|it| names.contains(&it.as_str()))
            }
            _ => false,
        };
        let ahead = self.look_ahead(&collect.into.0);
        let mut tests = ahead.conditions().filter(tests_answer);
        tests.any(|condition| matches!(condition.holds(&vars, Some(None)), Ok(true)))
    }

    fn is_listed(&self, text: &str) -> bool {
        let directory = &self.site().directory;
        let found = directory.search(&directory.parse_request(text), &Default::default(), false);
        matches!(found, SearchResult::Sure(_))
    }

    /// Whether words that sound like a command are really an answer to the question.
    fn is_answer_to(&self, asking: &Asking, command: &CallerCommand, heard: &Recognition) -> bool {
        let Some(collect) = asking.unanswered_collect() else {
            return asking.ask_for == AskFor::Presence && *command == CallerCommand::Operator;
        };
        let (site, ahead) = (self.site(), self.look_ahead(&collect.into.0));
        let mentions_command = |text: &String| match command {
            CallerCommand::Repeat => GlobalCommand::Repeat.is_mentioned(text),
            CallerCommand::Operator => GlobalCommand::Operator.is_mentioned(text),
            CallerCommand::Urgent => site.urgent_phrases.0.is_mentioned(None, text),
            CallerCommand::Emergency(phrase) => {
                site.emergency_phrases.0.is_mentioned(Some(phrase), text)
            }
            CallerCommand::EmergencyKey | CallerCommand::Message => false,
        };
        let intents = ahead.branches.iter().flat_map(|node| node.verb.intents());
        let intents = intents.filter(|intent| !is_generic_intent(intent));
        let mut examples = intents.flat_map(|it| it.examples.into_iter().chain([it.question]));
        let values = [&collect.choices, &ahead.equals, &ahead.contains];
        if examples.any(|text| mentions_command(&text))
            || values.into_iter().flatten().any(mentions_command)
        {
            return true;
        }
        let is_free = collect.is_free_text();
        let has_value = || asking.question.expect.read(heard).value.is_some();
        match command {
            CallerCommand::EmergencyKey | CallerCommand::Message => false,
            CallerCommand::Emergency(_) => collect.secret && is_free,
            _ if is_free && (collect.secret || self.has_edge_for(collect, &heard.text)) => true,
            // "Yes, it's urgent" answers a yes or no.
            CallerCommand::Urgent => !is_free && collect.kind != AnswerKind::Name && has_value(),
            _ if !collect.choices.is_empty() => has_value(),
            // A lone word that was nearly a yes or a no is more likely to be one.
            CallerCommand::Repeat => {
                collect.kind == AnswerKind::YesNo && !heard.scores.is_empty() && has_value()
            }
            CallerCommand::Operator => {
                // "Are you a customer or an agent?"
                let (word, prompt) = (fold(&heard.text), self.dialogue.last_said().to_lowercase());
                (is_free && word != OPERATOR && prompt.contains(&word))
                    || (ahead.searches_directory && self.is_listed(&heard.text))
                    || (self.cursor.role() == NodeRole::ConverseTurn
                        && self.converse_handles_operator())
            }
        }
    }

    /// Says the end of the last reply again, and waits as before.
    fn repeat_reply(&mut self, max_texts: usize) {
        let reply = self.dialogue.last_reply();
        let skipped = reply.len().saturating_sub(max_texts);
        for mut text in reply.iter().skip(skipped).cloned() {
            if text.source == ReplySource::Retry {
                text.source = ReplySource::Fixed;
            }
            self.speak(text);
        }
        match self.question() {
            Some(question) => self.wait(Step::Listen(question), self.state.clone()),
            None => self.record_again(),
        }
    }

    fn emergency_phrase(&self, text: &str) -> Option<String> {
        let phrase = self.site().emergency_phrases.0.stated(text);
        phrase.filter(|_| self.allows_global_commands())
    }

    /// For words that answer no question, such as a voicemail.
    pub(super) fn check_for_emergency(&mut self, text: &str) {
        if let Some(phrase) = self.emergency_phrase(text) {
            self.give_emergency_instruction(&said_like(&phrase));
        }
    }

    /// True the first time, when staff are alerted too, and told `what` the caller did.
    fn give_emergency_instruction(&mut self, what: &str) -> bool {
        self.track_urgency();
        let is_first = self.dialogue.note_emergency_instruction();
        if is_first {
            self.push_background(BackgroundEffect::Alert(format!(
                "{what}, and was given the emergency instruction"
            )));
        }
        let (language, words) = emergency_instruction(self.site(), &self.language);
        let mut instruction = self.spoken(&words, language);
        instruction.interruptible = false;
        self.speak(instruction);
        is_first
    }
}
