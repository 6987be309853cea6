//! What a caller can do at any prompt, unless the flow has its own use for the key or the words.

use std::sync::Arc;

use super::{
    BackgroundEffect, CallerAnswer, CallerPresence, Done, Question, ReplySource, SpokenText, State,
    Step, Walk,
};
use crate::condition::{Comparison, Condition};
use crate::converse::is_built_in;
use crate::node::{Exit, Node, Verb};
use crate::phrases::Phrase;
use crate::template::Template;
use crate::vars::{Taint, Var};
use crate::verbs::{Collect, Mode, Transfer};
use crate::yaml::Shorthand;
use tipring_language::{Completeness, GlobalCommand, Kind, Recognition};
use tipring_site::{ON_CALL, OPERATOR, SearchResult, Site};

#[derive(Clone, PartialEq)]
enum Order {
    Given(GlobalCommand),
    Urgent,
    /// With the site's phrase.
    LifeThreatening(String),
}

/// What a caller is told who says that a life is in danger, after the language that it is in.
pub(crate) fn emergency_instruction<'a>(site: &Site, language: &'a str) -> (&'a str, String) {
    if let Some(own) = site
        .emergency_instruction
        .as_ref()
        .filter(|own| !own.trim().is_empty())
    {
        return (language, own.clone());
    }
    let number = site.country.emergency_number();
    let phrase = number.map_or(Phrase::CallEmergencyServices, |_| Phrase::CallNumber);
    (
        phrase.language(language),
        phrase.with(language, number.as_slice()),
    )
}

impl Walk {
    /// Whether the words would be obeyed, and not taken as an answer.
    pub fn is_global_command(&self, heard: &Recognition) -> bool {
        self.order_in_words(heard).is_some()
    }

    /// Carries out any order in an answer, and then says how finished it sounds.
    pub(super) fn obey(&mut self, answer: &CallerAnswer) -> Option<Completeness> {
        let (order, ending) = match answer {
            CallerAnswer::Keys(keys)
                if keys.trim_end_matches('#') == "0" && self.is_zero_free() =>
            {
                (Order::Given(GlobalCommand::Operator), Completeness::Whole)
            }
            CallerAnswer::Words(heard) => (
                self.order_in_words(heard)?,
                self.expect(Kind::Text).read(heard).completeness,
            ),
            _ => return None,
        };
        self.listened();
        self.company = CallerPresence::Heard;
        let is_second_warning = self.instructed;
        match &order {
            Order::Given(GlobalCommand::Repeat) => {
                self.request.drop_latest();
                self.say_again(usize::MAX)
            }
            Order::Given(GlobalCommand::Operator) => self.attempt(Walk::put_to_operator),
            Order::Urgent => self.attempt(Walk::put_to_on_call),
            Order::LifeThreatening(phrase) => {
                self.instruct(phrase);
                match self.state {
                    _ if !is_second_warning => self.say_again(1),
                    State::Screening { .. } => self.say_again(1),
                    // A caller who has heard the instruction and stays on the line means the words as an answer.
                    _ if self.on_call().is_none() => return None,
                    _ => self.attempt(Walk::put_to_on_call),
                }
                return Some(ending.min(Completeness::Likely));
            }
        }
        Some(ending)
    }

    fn order_in_words(&self, heard: &Recognition) -> Option<Order> {
        let (site, text) = (self.site(), heard.text.as_str());
        let inbound = self.allows_global_commands();
        let danger = site.emergency_phrases.0.stated(text).filter(|_| inbound);
        let order = match GlobalCommand::read(text) {
            _ if let Some(phrase) = danger => Order::LifeThreatening(phrase),
            Some(GlobalCommand::Repeat) => Order::Given(GlobalCommand::Repeat),
            _ if !inbound || matches!(self.state, State::Screening { .. }) => return None,
            Some(command) => Order::Given(command),
            None if site.urgent_phrases.0.is_claimed(text) && self.on_call().is_some() => {
                Order::Urgent
            }
            None => return None,
        };
        (!self.is_flows_own(&order, heard)).then_some(order)
    }

    /// The question that is waiting for its answer.
    pub(super) fn question(&self) -> Option<Question> {
        match &self.state {
            State::Asking(asking) => Some(asking.current()),
            State::Seeking(seeking) => Some(self.name_question(seeking)),
            State::Screening { .. } => Some(self.screen_question()),
            _ => None,
        }
    }

    fn is_zero_free(&self) -> bool {
        let Some(question) = self.question().filter(|_| self.allows_global_commands()) else {
            return false;
        };
        let State::Asking(asking) = &self.state else {
            return question.zero_is_operator || !matches!(self.state, State::Seeking(_));
        };
        let is_value = question.keys
            && question
                .read(&CallerAnswer::Keys("0".to_owned()))
                .value
                .is_some();
        let is_sized = question
            .expect
            .length
            .or(question.expect.max_length)
            .is_some()
            || question.ends_with.is_some();
        match asking.collect() {
            _ if question.zero_is_operator => true,
            _ if asking.is_read_back() => false,
            None => false,
            Some(collect) if self.is_conversing(collect) => self.prefers_sites_operator(),
            Some(_) if !is_value => true,
            Some(collect) => {
                collect.kind == Kind::Text
                    && !is_sized
                    && !collect.secret
                    && collect.choices.is_empty()
                    && !self.branches_on(collect, "0")
            }
        }
    }

    /// Whether a branch after the question has an edge for this value.
    fn branches_on(&self, collect: &Collect, value: &str) -> bool {
        let mut vars = self.vars.clone();
        for name in [collect.into.0.as_str(), "call.words"] {
            vars.set(name, Var::new(value, Taint::CALLER));
        }
        let tests_answer = |condition: &&Condition| {
            let is_answer = |name: &String| *name == collect.into.0 || name == "call.words";
            matches!(condition, Condition::Compare { var, test } if !matches!(test, Comparison::IsSet) && var.reads().iter().any(is_answer))
        };
        let ahead = self.look_ahead(&collect.into.0);
        let mut tests = ahead
            .nodes
            .iter()
            .flat_map(|node| node.verb.conditions())
            .filter(tests_answer);
        tests.any(|condition| matches!(condition.holds(&vars, Some(None)), Ok(true)))
    }

    fn is_flows_own(&self, order: &Order, heard: &Recognition) -> bool {
        let site = self.site();
        let is_listed = || {
            let found = site.directory.search(
                &site.directory.parse_request(&heard.text),
                &Default::default(),
                false,
            );
            *order == Order::Given(GlobalCommand::Operator)
                && matches!(found, SearchResult::Sure(_))
        };
        let asking = match &self.state {
            State::Asking(asking) => asking,
            State::Seeking(_) => return is_listed(),
            State::Screening { .. } => return false,
            _ => return true,
        };
        let Some(collect) = asking.collect().filter(|_| !asking.is_read_back()) else {
            return asking.is_for_presence() && *order == Order::Given(GlobalCommand::Operator);
        };
        let ahead = self.look_ahead(&collect.into.0);
        let is_about = |text: &str| match order {
            Order::Given(command) => command.is_mentioned(text),
            Order::Urgent => site.urgent_phrases.0.is_mentioned(None, text),
            Order::LifeThreatening(phrase) => {
                site.emergency_phrases.0.is_mentioned(Some(phrase), text)
            }
        };
        let intents = ahead
            .nodes
            .iter()
            .flat_map(|node| node.verb.intents())
            .filter(|intent| !is_built_in(intent));
        let examples =
            intents.flat_map(|intent| intent.examples.into_iter().chain([intent.question]));
        let mut written = examples.chain(
            collect
                .choices
                .iter()
                .chain(&ahead.equals)
                .chain(&ahead.contains)
                .cloned(),
        );
        if written.any(|text| is_about(&text)) {
            return true;
        }
        let is_free = collect.kind == Kind::Text && collect.choices.is_empty();
        let value = asking.current().expect.read(heard).value;
        match order {
            Order::LifeThreatening(_) => collect.secret && is_free,
            _ if is_free && (collect.secret || self.branches_on(collect, &heard.text)) => true,
            // "Yes, it's urgent" answers a yes or no.
            Order::Urgent => !is_free && collect.kind != Kind::Name && value.is_some(),
            Order::Given(_) if !collect.choices.is_empty() => value.is_some(),
            // A lone word that was nearly a yes or a no is more likely to be one.
            Order::Given(GlobalCommand::Repeat) => {
                collect.kind == Kind::YesNo && !heard.scores.is_empty() && value.is_some()
            }
            Order::Given(GlobalCommand::Operator) => {
                // "Are you a customer or an agent?"
                let word = tipring_language::fold(&heard.text);
                let is_offered =
                    is_free && word != OPERATOR && self.last_line.to_lowercase().contains(&word);
                is_offered
                    || (ahead.directory && is_listed())
                    || (self.is_conversing(collect) && !self.prefers_sites_operator())
            }
        }
    }

    /// Says the last lines again, and waits as before.
    fn say_again(&mut self, most_lines: usize) {
        let lines = self.repeatable.clone();
        for line in &lines[lines.len().saturating_sub(most_lines)..] {
            self.speak(SpokenText {
                source: if line.source == ReplySource::Retry {
                    ReplySource::Fixed
                } else {
                    line.source
                },
                ..line.clone()
            });
        }
        match (self.question(), &self.state) {
            (Some(question), state) => self.wait(Step::Listen(question), state.clone()),
            (None, _) => self.record_again(),
        }
    }

    fn instruct(&mut self, phrase: &str) {
        self.note_urgency();
        if !std::mem::replace(&mut self.instructed, true) {
            let what = format!(
                "said something like \"{phrase}\", and was given the emergency instruction"
            );
            self.push(Step::Background(BackgroundEffect::Alert(what)));
        }
        let (language, words) = emergency_instruction(self.site(), &self.language);
        let line = self.fixed_line(&words, language);
        self.speak(SpokenText {
            interruptible: false,
            ..line
        });
    }

    pub(super) fn on_call(&self) -> Option<&str> {
        self.site().directory.find(ON_CALL).map(|_| ON_CALL)
    }

    fn put_to_on_call(&mut self) -> Done {
        // A message for whoever is on call must not wait in the flow's general one.
        self.fell_back = true;
        self.note_urgency();
        self.detour_to(Template::fixed(ON_CALL), Mode::Warm, Phrase::ToOnCall)
    }

    fn has_operator(&self) -> bool {
        let is_open = self
            .vars
            .get("site.open")
            .is_none_or(|open| open.value != false);
        is_open && self.site().directory.find(OPERATOR).is_some()
    }

    /// A conversation has its own way with a caller who wants a person.
    pub(super) fn is_conversing(&self, collect: &Collect) -> bool {
        self.flow.is_hidden(self.node) && collect.into.0 == "call.words"
    }

    fn prefers_sites_operator(&self) -> bool {
        matches!(self.owner(), Some(Verb::Converse(converse)) if converse.transfer.is_none())
            && self.has_operator()
    }

    fn put_to_operator(&mut self) -> Done {
        if let State::Screening { .. } = self.state {
            self.pass_screen();
        }
        self.request.note_wants_staff(None);
        let flow = self.flow.clone();
        let fallback = flow.fallback.as_ref().and_then(|link| flow.index_of(link));
        self.fell_back = !fallback.is_some_and(|node| {
            flow.id(node) != flow.id(self.node) && matches!(flow.nodes[node].verb, Verb::Message(_))
        });
        let sites = self.has_operator().then(|| Template::fixed(OPERATOR));
        let own = match self.owner() {
            Some(Verb::Converse(converse)) => converse.transfer.clone(),
            _ => None,
        };
        if let Some(to) = own.or(sites) {
            return self.detour_to(to, Mode::Blind, Phrase::PuttingThrough);
        }
        self.phrase(Phrase::NobodyAvailable, ReplySource::Fixed);
        match self.state {
            State::Recording { instead, .. } => {
                self.invite_message(instead, ReplySource::Fixed);
                self.record_again();
            }
            _ if self.fell_back => self.take_message_instead(),
            _ => self.fall_back(Phrase::Goodbye),
        }
        Ok(())
    }

    /// Runs a transfer that is not in the flow, in place of the node.
    fn detour_to(&mut self, to: Template, mode: Mode, promise: Phrase) -> Done {
        let transfer = Transfer { to, mode };
        self.detour = Some(Arc::new(Node {
            verb: Verb::Transfer(Shorthand(transfer.clone())),
            exits: Vec::new(),
            also: Vec::new(),
        }));
        self.state = State::Walking;
        if self.context.can_transfer && self.destination(&transfer.to.render(&self.vars)?).is_ok() {
            self.phrase(promise, ReplySource::Fixed);
        }
        self.transfer(&transfer)
    }

    /// A caller whom nobody on call has taken is not left to wait for the morning.
    pub(super) fn note_failed_detour(&mut self, exit: Exit) {
        let is_urgent = |node: &Arc<Node>| matches!(&node.verb, Verb::Transfer(transfer) if transfer.mode == Mode::Warm);
        if self.detour.as_ref().is_some_and(is_urgent) {
            let what = format!(
                "has an urgent matter, and the transfer to whoever is on call ended in `{}`",
                exit.name()
            );
            self.push(Step::Background(BackgroundEffect::Alert(what)));
        }
    }

    /// Whether this is all that was said in place of a message, so that there is none to keep.
    pub fn is_only_global_command(&self, transcript: &str) -> bool {
        matches!(self.order_alone(transcript), Some(Order::Given(_)))
    }

    fn order_alone(&self, transcript: &str) -> Option<Order> {
        let site = self.site();
        let is_urgent = site.urgent_phrases.0.said_alone(transcript)
            && site.emergency_phrases.0.stated(transcript).is_none()
            && self.on_call().is_some()
            && self.detour.is_none();
        let order = GlobalCommand::read(transcript).map(Order::Given);
        order
            .or(is_urgent.then_some(Order::Urgent))
            .filter(|_| self.allows_global_commands())
    }

    /// True if the words were an order and no message. One that tells of danger is both kept and acted on.
    pub(super) fn obey_in_message(&mut self, transcript: &str) -> bool {
        self.company = CallerPresence::Heard;
        match self.order_alone(transcript) {
            Some(Order::Given(GlobalCommand::Repeat)) => self.say_again(usize::MAX),
            Some(Order::Given(GlobalCommand::Operator)) => self.attempt(Walk::put_to_operator),
            Some(_) => self.attempt(Walk::put_to_on_call),
            None => return false,
        }
        true
    }

    /// Takes the 0 of a caller who had not begun their message.
    pub fn handle_zero_before_voicemail(&mut self) {
        self.listened();
        self.obey_in_message(OPERATOR);
    }

    /// The author's node that the present one is, or is a hidden part of.
    fn owner(&self) -> Option<&Verb> {
        let node = self.flow.nodes.get(self.flow.id(self.node));
        node.map(|node| &node.verb)
    }

    /// Whether any order but a repeat counts here. The other end of a call that tipring placed may be a menu,
    /// which speaks of operators and emergencies, and so may a greeting that staff record.
    pub fn allows_global_commands(&self) -> bool {
        !self.context.outbound && !matches!(self.owner(), Some(Verb::Staff(_)))
    }

    pub(super) fn heed_message(&mut self, transcript: &str) {
        let site = self.context.site.clone();
        if let Some(phrase) = site
            .emergency_phrases
            .0
            .stated(transcript)
            .filter(|_| self.allows_global_commands())
        {
            self.instruct(&phrase);
        }
    }
}
