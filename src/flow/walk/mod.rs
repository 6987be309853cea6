//! The walk from node to node. It changes nothing outside itself, so a clone can try out an
//! answer that the caller may not have finished.

mod ask;
mod branch;
mod speak;
mod step;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use jiff::ZonedDateTime;

use super::document::Flow;
use super::node::{Exit, Link, Verb};
use super::phrases::Phrase;
use super::template::TemplateError;
use super::vars::{Taint, Var, Vars};
use super::verbs::{self, Assignments};
use crate::site::Site;
use ask::Asking;
pub use step::{Answer, Line, Question, Source, Step, Stride, Transfer, Wording};

/// How often, with no word from the caller, a node may run that speaks or acts, and one that does not.
const MAX_ACTS: u32 = 25;
const MAX_VISITS: u32 = 2_000;
const MAX_ALL_VISITS: u32 = 100_000;

/// What is known of a call when it begins.
#[derive(Clone, Debug)]
pub struct Occasion {
    pub site: Arc<Site>,
    pub call_id: String,
    pub caller_number: Option<String>,
    pub caller_name: Option<String>,
    /// In the site's time zone.
    pub began: ZonedDateTime,
    pub can_transfer: bool,
    /// The number that the caller dialled, if the line says.
    pub dialled: Option<String>,
    /// The engines are full, so speech will not be understood.
    pub keypad_only: bool,
}

/// The variables that are the same on every call to a site.
pub(super) fn site_vars(site: &Site) -> Vars {
    let mut vars = Vars::default();
    vars.set("site.name", Var::new(site.name.clone(), Taint::default()));
    vars
}

impl Occasion {
    fn vars(&self) -> Vars {
        let mut vars = site_vars(&self.site);
        vars.set(
            "caller.number",
            Var::new(self.caller_number.clone(), Taint::CALLER),
        );
        vars.set(
            "caller.name",
            Var::new(self.caller_name.clone(), Taint::CALLER),
        );
        vars.set(
            "call.dialled",
            Var::new(self.dialled.clone(), Taint::CALLER),
        );
        vars.set(
            "call.keypad_only",
            Var::new(self.keypad_only, Taint::default()),
        );
        let given = [
            ("call.id", self.call_id.clone()),
            ("call.date", self.began.date().to_string()),
            ("call.time", self.began.strftime("%H:%M").to_string()),
            ("call.weekday", self.began.strftime("%A").to_string()),
        ];
        given
            .into_iter()
            .for_each(|(name, value)| vars.set(name, Var::new(value, Taint::default())));
        vars
    }
}

/// One call's way through a flow.
#[derive(Clone)]
pub struct Walk {
    flow: Arc<Flow>,
    occasion: Arc<Occasion>,
    vars: Vars,
    language: String,
    node: usize,
    state: State,
    ready: VecDeque<Stride>,
    entered: Vec<String>,
    links: Vec<(String, String)>,
    faults: Vec<String>,
    /// What the caller has said, apart from secrets.
    words: Arc<Vec<String>>,
    /// The latest answer, if it was speech that may be shown to a model.
    last_words: Option<String>,
    actions: BTreeSet<&'static str>,
    /// Since the caller was last listened to.
    visits: HashMap<usize, u32>,
    all_visits: u32,
    /// The fallback has been tried since the caller's last good answer.
    fell_back: bool,
}

#[derive(Clone)]
enum State {
    Entering,
    Asking(Box<Asking>),
    Judging,
    /// `instead` is set when the message stands in for a transfer.
    Recording {
        tries: u32,
        instead: bool,
    },
    Transferring,
    Ended,
}

impl Walk {
    pub fn new(flow: Arc<Flow>, occasion: Occasion) -> Walk {
        let mut walk = Walk {
            vars: occasion.vars(),
            language: flow.language.clone(),
            node: flow.entries().first().copied().unwrap_or_default(),
            state: State::Entering,
            flow: flow.clone(),
            occasion: Arc::new(occasion),
            ready: VecDeque::new(),
            entered: Vec::new(),
            links: Vec::new(),
            faults: Vec::new(),
            words: Arc::default(),
            last_words: None,
            actions: BTreeSet::new(),
            visits: HashMap::new(),
            all_visits: 0,
            fell_back: false,
        };
        if let Err(error) = walk.assign(&flow.vars) {
            walk.faults.push(format!("vars: {error}"));
        }
        walk
    }

    pub fn site(&self) -> &Site {
        &self.occasion.site
    }

    /// The next step, or `None` while the walk waits for the result of the last.
    pub fn step(&mut self) -> Option<Stride> {
        while self.ready.is_empty() && matches!(self.state, State::Entering) {
            self.attempt(Walk::enter);
        }
        self.ready.pop_front()
    }

    /// Takes the transcript of a message once it is safely stored. `Ok(None)` is a caller who said nothing.
    pub fn recorded(&mut self, stored: Result<Option<String>, String>) {
        let State::Recording { tries, instead } = self.state else {
            return;
        };
        self.listened();
        match stored {
            Ok(Some(transcript)) => {
                if let Verb::Message(message) = &self.flow.nodes[self.node].verb
                    && let Some(into) = &message.into
                {
                    self.vars
                        .set(&into.0, Var::new(transcript.clone(), Taint::CALLER));
                }
                self.note_words(Some(transcript));
                self.actions.insert("message");
                self.fell_back = false;
                if instead {
                    self.phrase(Phrase::MessageTaken, Source::Fixed);
                }
                self.leave(Exit::Next);
            }
            Ok(None) if tries == 0 => {
                self.phrase(Phrase::NoInput, Source::Retry);
                self.phrase(Phrase::LeaveMessage, Source::Retry);
                self.attempt(|walk| walk.record(1, instead));
            }
            Ok(None) => self.leave(Exit::Failed),
            Err(error) => {
                self.fault(error);
                self.phrase(Phrase::MessageLost, Source::Fixed);
                self.leave(Exit::Failed);
            }
        }
    }

    /// Goes on after a transfer that did not happen. With nowhere to go, it takes a message.
    pub fn not_transferred(&mut self, exit: Exit) {
        if self.flow.nodes[self.node].link(exit).is_some() {
            return self.leave(exit);
        }
        self.phrase(Phrase::CannotTransfer, Source::Fixed);
        if self.flow.fallback.is_some() {
            return self.leave(exit);
        }
        self.phrase(Phrase::LeaveMessage, Source::Fixed);
        self.attempt(|walk| walk.record(0, true));
    }

    /// Ends the call politely, wherever the flow is.
    pub fn give_up(&mut self, cause: &str) {
        self.ready.clear();
        self.fault(cause);
        self.end(Some(Phrase::Goodbye));
    }

    /// Runs a part of a node. A template that fails sends the call to the fallback.
    fn attempt(&mut self, part: impl FnOnce(&mut Walk) -> Result<(), TemplateError>) {
        if let Err(error) = part(self) {
            self.fault(error);
            self.fall_back(Phrase::Broken);
        }
    }

    fn enter(&mut self) -> Result<(), TemplateError> {
        let flow = self.flow.clone();
        let verb = &flow.nodes[self.node].verb;
        if self.is_looping(verb) {
            self.fault("the flow loops here without listening, so the call was ended");
            self.end(Some(Phrase::Broken));
            return Ok(());
        }
        self.entered.push(flow.id(self.node).to_owned());
        match verb {
            Verb::GoTo => self.leave(Exit::Next),
            Verb::Say(say) => {
                self.say(say)?;
                self.leave(Exit::Next);
            }
            Verb::Collect(collect) => self.ask(collect)?,
            Verb::Branch(_) => self.branch(None)?,
            Verb::Set(assignments) => {
                self.assign(assignments)?;
                self.leave(Exit::Next);
            }
            Verb::Message(message) => {
                match &message.prompt {
                    Some(prompt) => self.text(prompt, Source::Fixed)?,
                    None => self.phrase(Phrase::LeaveMessage, Source::Fixed),
                }
                self.record(0, false)?;
            }
            Verb::Transfer(transfer) => self.transfer(transfer)?,
            Verb::Hangup(hangup) => {
                hangup
                    .say
                    .iter()
                    .try_for_each(|line| self.text(line, Source::Fixed))?;
                self.end(None);
            }
        }
        Ok(())
    }

    fn is_looping(&mut self, verb: &Verb) -> bool {
        let visits = self.visits.entry(self.node).or_default();
        *visits += 1;
        self.all_visits += 1;
        let silent = matches!(verb, Verb::GoTo | Verb::Branch(_) | Verb::Set(_));
        *visits > if silent { MAX_VISITS } else { MAX_ACTS } || self.all_visits > MAX_ALL_VISITS
    }

    fn listened(&mut self) {
        self.visits.clear();
        self.all_visits = 0;
    }

    fn assign(&mut self, assignments: &Assignments) -> Result<(), TemplateError> {
        for (name, data) in &assignments.0 {
            self.vars.set(&name.0, data.evaluate(&self.vars)?);
        }
        Ok(())
    }

    fn record(&mut self, tries: u32, instead: bool) -> Result<(), TemplateError> {
        let recipient = match &self.flow.nodes[self.node].verb {
            Verb::Message(message) => message.recipient.as_ref(),
            Verb::Transfer(transfer) => Some(&transfer.to),
            _ => None,
        };
        let recipient = recipient
            .map(|template| template.render(&self.vars))
            .transpose()?
            .map(|text| text.masked());
        self.wait(
            Step::Record { recipient },
            State::Recording { tries, instead },
        );
        Ok(())
    }

    fn transfer(&mut self, transfer: &verbs::Transfer) -> Result<(), TemplateError> {
        let to = transfer.to.render(&self.vars)?;
        let authors = to.parts.iter().all(|part| part.taint == Taint::default());
        match self.site().permit(&to.text(), authors) {
            Ok(_) if to.taint.secret => self.fault("a secret is never dialled"),
            Ok(to) if self.occasion.can_transfer => {
                let name = ["name", "caller.name"]
                    .into_iter()
                    .filter_map(|name| self.vars.get(name))
                    .find(|var| !var.taint.secret);
                let announcement = match name.and_then(|var| var.value.as_str()) {
                    Some(name) => Phrase::Announce.text().replace("{}", name),
                    None => Phrase::AnnounceUnknown.text().to_owned(),
                };
                self.wait(
                    Step::Transfer(Transfer {
                        to,
                        mode: transfer.mode,
                        announcement,
                    }),
                    State::Transferring,
                );
                return Ok(());
            }
            Ok(_) => self.fault("this line cannot transfer"),
            Err(error) => self.fault(error),
        }
        self.not_transferred(Exit::Failed);
        Ok(())
    }

    fn leave(&mut self, exit: Exit) {
        let flow = self.flow.clone();
        match flow.nodes[self.node].link(exit) {
            _ if matches!(self.state, State::Recording { instead: true, .. }) => {
                self.end(Some(Phrase::Goodbye))
            }
            Some((taken, link)) => self.follow(taken.name().to_owned(), link),
            None => self.fall_back(Phrase::Goodbye),
        }
    }

    fn follow(&mut self, label: String, link: &Link) {
        self.links.push((self.flow.id(self.node).to_owned(), label));
        self.go_to(link);
    }

    fn go_to(&mut self, link: &Link) {
        self.node = self
            .flow
            .index_of(link)
            .expect("a parsed flow has no dangling link");
        self.state = State::Entering;
    }

    /// A fallback that leads back to itself would hold a silent line for ever, so it is tried once.
    fn fall_back(&mut self, farewell: Phrase) {
        let flow = self.flow.clone();
        let in_fallback = |link: &&Link| flow.index_of(link) == Some(self.node);
        match flow
            .fallback
            .as_ref()
            .filter(|link| !self.fell_back && !in_fallback(link))
        {
            Some(link) => {
                self.fell_back = true;
                self.go_to(link);
            }
            None => self.end(Some(farewell)),
        }
    }

    fn end(&mut self, farewell: Option<Phrase>) {
        farewell
            .into_iter()
            .for_each(|phrase| self.phrase(phrase, Source::Fixed));
        self.wait(Step::HangUp, State::Ended);
    }

    fn wait(&mut self, step: Step, state: State) {
        self.push(step);
        self.state = state;
    }

    fn push(&mut self, step: Step) {
        use std::mem::take;
        let (entered, links, faults) = (
            take(&mut self.entered),
            take(&mut self.links),
            take(&mut self.faults),
        );
        self.ready.push_back(Stride {
            step,
            entered,
            links,
            faults,
            vars: self.vars.clone(),
        });
    }

    fn fault(&mut self, cause: impl std::fmt::Display) {
        self.faults
            .push(format!("node `{}`: {cause}", self.flow.id(self.node)));
    }

    fn note_words(&mut self, words: Option<String>) {
        const KEPT: usize = 20;
        if let Some(words) = &words {
            let history = Arc::make_mut(&mut self.words);
            history.drain(..history.len().saturating_sub(KEPT - 1));
            history.push(words.clone());
        }
        self.last_words = words;
    }
}
