//! The walk from node to node. It changes nothing outside itself, so a clone can try out an
//! answer that the caller may not have finished.

mod answer;
mod ask;
mod assign;
mod background;
mod branch;
mod context;
mod directory;
mod effects;
mod global_commands;
mod knowledge;
mod links;
mod query;
mod question;
mod screening;
mod speak;
mod staff_menu;
mod step;
mod trace;
mod track_request;
mod transfer;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use super::caller_request::{FlowResponse, RequestTracker};
use super::document::Flow;
use super::node::{Exit, Node, Verb};
use super::phrases::Phrase;
use super::secrets::Secrets;
use super::template::TemplateError;
use super::vars::Vars;
use ask::Asking;
pub use context::CallContext;
pub(super) use context::site_vars;
pub(super) use global_commands::emergency_instruction;
pub use question::{CallerAnswer, Question};
pub use step::{
    BackgroundEffect, Clip, Effect, Query, QueryResult, ReplySource, SpokenText, StaffTask, Step,
    TransferRequest, VoicemailDetails, Wording,
};
use tipring_language::Transcript;
use tipring_site::Site;
pub use trace::{Trace, TracedStep};

/// How often, with no word from the caller, a node may run that speaks or acts, and one that does not.
const MAX_ACTS: u32 = 25;
const MAX_VISITS: u32 = 2_000;
const MAX_ALL_VISITS: u32 = 100_000;

/// A node of some flow.
type Place = (Arc<Flow>, usize);
type Done = Result<(), TemplateError>;

/// One call's way through a flow.
#[derive(Clone)]
pub struct Walk {
    flow: Arc<Flow>,
    context: Arc<CallContext>,
    vars: Vars,
    language: String,
    node: usize,
    /// The node has been entered, and its own side actions are queued.
    arrived: bool,
    /// Actions to run before the node's own verb, and the one now running.
    sides: VecDeque<Arc<Node>>,
    side: Option<Arc<Node>>,
    /// A transfer that the caller has asked for, which runs in place of the node.
    detour: Option<Arc<Node>>,
    state: State,
    ready: VecDeque<TracedStep>,
    entered: Vec<String>,
    links: Vec<(String, String)>,
    faults: Vec<String>,
    matched: Option<bool>,
    /// The caller's latest words have had their answer, whatever they are put to next.
    is_answered: bool,
    /// The latest question that was put to the knowledge, made whole.
    last_asked: String,
    /// What has been said, apart from secrets.
    dialogue: Arc<Transcript>,
    last_line: String,
    /// The lines since the caller was last listened to, and those before that, without apologies.
    spoken: Vec<SpokenText>,
    repeatable: Arc<[SpokenText]>,
    /// The caller has been given the emergency instruction.
    instructed: bool,
    /// The latest answer, if it was keys that are no secret.
    last_keys: Option<String>,
    /// The latest answer, if it was speech that may be shown to a model.
    last_words: Option<String>,
    /// Variables that were found in the caller's words, and not asked for.
    unconfirmed: BTreeSet<String>,
    directions: Vec<String>,
    actions: BTreeSet<&'static str>,
    /// Flows whose intents and knowledge count here too.
    included: Vec<Arc<Flow>>,
    last_question: usize,
    /// The latest flow begun that has `after_call` work, which a hand-over does not cancel.
    closing: Option<Arc<Flow>>,
    /// The question to go back to when an included flow has run its course.
    host: Option<Place>,
    /// Since the caller was last listened to, by flow and node.
    visits: HashMap<(String, usize), u32>,
    all_visits: u32,
    /// The latest answer used up its question's tries.
    missed: bool,
    /// The fallback has been tried since the caller's last good answer.
    fell_back: bool,
    company: CallerPresence,
    session: staff_menu::Session,
    request: RequestTracker,
    /// The request has words whose sound the call may give it.
    awaits_sound: bool,
    /// The branches that the caller has been offered.
    menus: Vec<Arc<Node>>,
    secrets: Secrets,
}

#[derive(Clone)]
enum State {
    Walking,
    Asking(Box<Asking>),
    Seeking(Box<directory::DirectorySearch>),
    Screening {
        tries: u32,
    },
    Consulting(query::Purpose),
    Acting,
    /// `instead` is set when the message is not the flow's own, but stands in for a transfer.
    Recording {
        tries: u32,
        instead: bool,
    },
    Transferring,
    Ended,
}

/// What is known of whoever is on the line.
#[derive(Clone, Copy, PartialEq)]
enum CallerPresence {
    /// A walk in the background.
    Nobody,
    Unknown,
    Presumed,
    Heard,
}

impl std::fmt::Debug for Walk {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "a walk at `{}` in `{}`",
            self.flow.id(self.node),
            self.flow.name
        )
    }
}

impl Walk {
    pub fn new(flow: Arc<Flow>, context: CallContext) -> Walk {
        let mut walk = Walk {
            vars: context.built_in_vars(),
            language: flow.language.clone(),
            company: if context.caller_present {
                CallerPresence::Presumed
            } else {
                CallerPresence::Unknown
            },
            flow: flow.clone(),
            context: Arc::new(context),
            node: 0,
            arrived: false,
            sides: VecDeque::new(),
            side: None,
            detour: None,
            state: State::Walking,
            ready: VecDeque::new(),
            entered: Vec::new(),
            links: Vec::new(),
            faults: Vec::new(),
            matched: None,
            is_answered: false,
            last_asked: String::new(),
            dialogue: Arc::default(),
            last_line: String::new(),
            spoken: Vec::new(),
            repeatable: Arc::default(),
            instructed: false,
            last_keys: None,
            last_words: None,
            unconfirmed: BTreeSet::new(),
            directions: Vec::new(),
            actions: BTreeSet::new(),
            included: Vec::new(),
            last_question: 0,
            closing: None,
            host: None,
            visits: HashMap::new(),
            all_visits: 0,
            missed: false,
            fell_back: false,
            session: Default::default(),
            request: RequestTracker::default(),
            awaits_sound: false,
            menus: Vec::new(),
            secrets: Secrets::default(),
        };
        walk.context.set_hours_vars(&mut walk.vars, &walk.language);
        for (name, var) in walk.context.clone().vars.iter() {
            walk.vars.set(name, var.clone());
        }
        walk.begin(flow);
        walk.screen();
        if let Some(extension) = walk.context.rang_back_from.clone() {
            walk.request.note_wants_staff(Some(extension));
            walk.sides.clear();
            walk.phrase(Phrase::NobodyFree, ReplySource::Fixed);
            walk.take_message_instead();
        }
        walk
    }

    pub fn site(&self) -> &Site {
        &self.context.site
    }

    /// The next step, or `None` while the walk waits for the result of the last.
    pub fn step(&mut self) -> Option<TracedStep> {
        while self.ready.is_empty() && matches!(self.state, State::Walking) {
            self.attempt(Walk::advance);
        }
        self.ready.pop_front()
    }

    /// Whether the latest answer did not fit, and the flow has gone on without one.
    pub fn ran_out_of_retries(&self) -> bool {
        self.missed
    }

    /// Ends the call politely, wherever the flow is.
    pub fn give_up(&mut self, cause: &str) {
        self.drop_plans();
        self.fault(cause);
        self.end(Some(Phrase::Goodbye));
    }

    /// Takes the flow's route for a fax machine.
    pub fn handle_fax(&mut self) {
        self.drop_plans();
        self.company = CallerPresence::Heard;
        match self.flow.clone().fax.as_ref() {
            Some(link) => self.go_to(link),
            None => {
                self.fault("a fax machine called, and the flow has no `fax` route");
                self.end(None);
            }
        }
        // Its tones may have passed for words.
        self.request = RequestTracker::default();
        self.request.note_helped();
    }

    fn drop_plans(&mut self) {
        (self.ready, self.sides, self.side) = Default::default();
    }

    /// Starts on a flow. Variables that are already set keep their values.
    fn begin(&mut self, flow: Arc<Flow>) {
        self.switch_to(flow.clone());
        if flow.after_call.is_some() {
            self.closing = Some(flow.clone());
        }
        self.sides
            .extend(flow.also.iter().map(|side| side.value.clone()));
        flow.start.iter().for_each(|start| self.go_to(start));
    }

    fn switch_to(&mut self, flow: Arc<Flow>) {
        self.vars.unset_under("flow.");
        for (name, data) in &flow.vars.0 {
            match data.evaluate(&self.vars) {
                Ok(var) if self.vars.get(&name.0).is_none() => self.vars.set(&name.0, var),
                Ok(_) => {}
                Err(error) => self.faults.push(format!("vars: {error}")),
            }
        }
        (self.flow, self.fell_back) = (flow, false);
    }

    /// The side action that is running, or else the node.
    fn current(&self) -> Arc<Node> {
        (self.side.as_ref().or(self.detour.as_ref()))
            .cloned()
            .unwrap_or_else(|| self.flow.nodes[self.node].value.clone())
    }

    /// Runs a part of a node. A template that fails is a failure of its node.
    fn attempt(&mut self, part: impl FnOnce(&mut Walk) -> Done) {
        if let Err(error) = part(self) {
            self.fault(error);
            match self.side.is_some()
                || self
                    .current()
                    .exits
                    .iter()
                    .any(|(exit, _)| *exit == Exit::Failed)
            {
                true => self.leave(Exit::Failed),
                false => self.fall_back(Phrase::Broken),
            }
        }
    }

    fn advance(&mut self) -> Done {
        self.side = self.sides.pop_front();
        match self.side {
            None if self.node == background::NOWHERE => self.end(None),
            None if !self.arrived => self.arrive(&self.current()),
            _ => return self.run(&self.current().verb),
        }
        Ok(())
    }

    fn arrive(&mut self, node: &Node) {
        let visits = self
            .visits
            .entry((self.flow.name.clone(), self.node))
            .or_default();
        (*visits, self.all_visits) = (*visits + 1, self.all_visits + 1);
        let most = if node.verbs().all(Verb::is_silent) {
            MAX_VISITS
        } else {
            MAX_ACTS
        };
        if *visits > most || self.all_visits > MAX_ALL_VISITS {
            self.fault("the flow loops here without listening, so it was stopped");
            return self.end(Some(Phrase::Broken));
        }
        if !self.flow.is_hidden(self.node) {
            self.entered.push(self.flow.id(self.node).to_owned());
        }
        if let Some((exit, link)) = node.link(Exit::Parallel) {
            self.note_link(exit.name().to_owned(), link);
            let mut parallel = self.in_background();
            parallel.go_to(link);
            self.push(Step::Background(BackgroundEffect::Run(Box::new(parallel))));
        }
        self.sides
            .extend(node.also.iter().map(|side| side.value.clone()));
        self.arrived = true;
    }

    fn run(&mut self, verb: &Verb) -> Done {
        match verb {
            Verb::GoTo => {}
            Verb::Say(say) => {
                self.say(say)?;
                self.note_said();
            }
            Verb::Set(values) => self.assign(values)?,
            Verb::Append(values) => self.append(values)?,
            Verb::Increment(values) => self.increment(values)?,
            Verb::Delete(names) => names
                .0
                .iter()
                .for_each(|name| self.keep(name, Default::default())),
            Verb::Language(language) => {
                self.language.clone_from(language);
                self.context.set_hours_vars(&mut self.vars, language);
            }
            Verb::Steer(text) => self.steer(text)?,
            Verb::Branch(_) => return self.branch(None),
            Verb::Lookup(lookup) => return self.look_up(lookup),
            Verb::Extract(fields) => return self.extract(fields),
            Verb::Run(_) | Verb::Handover(_) | Verb::Include(_) => return self.fetch_flow(verb),
            Verb::Tool(tool) | Verb::Mcp(tool) if !tool.fill.is_empty() => {
                return self.extract(&tool.fill);
            }
            Verb::Hangup(hangup) => {
                hangup
                    .say
                    .iter()
                    .try_for_each(|line| self.text(line, ReplySource::Fixed))?;
                self.end(None);
                return Ok(());
            }
            acting if acting.is_external_action() || matches!(acting, Verb::Approve(_)) => {
                return self.act(acting, Vec::new());
            }
            _ if self.company == CallerPresence::Nobody => {
                self.fault(format_args!(
                    "`{}` needs a caller, and this runs in the background",
                    verb.name()
                ));
                self.end(None);
                return Ok(());
            }
            _ => return self.run_with_caller(verb),
        }
        self.leave(Exit::Next);
        Ok(())
    }

    fn end(&mut self, farewell: Option<Phrase>) {
        self.note_end();
        farewell
            .into_iter()
            .for_each(|phrase| self.phrase(phrase, ReplySource::Fixed));
        self.wait(Step::HangUp, State::Ended);
    }

    fn wait(&mut self, step: Step, state: State) {
        if matches!(step, Step::Listen(_) | Step::Record { .. }) && !self.spoken.is_empty() {
            self.repeatable = std::mem::take(&mut self.spoken).into();
        }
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
        let matched = self.matched.take();
        let trace = Trace {
            entered,
            links,
            faults,
            matched,
        };
        let vars = self.vars.snapshot();
        self.ready.push_back(TracedStep { step, trace, vars });
    }

    fn fault(&mut self, cause: impl std::fmt::Display) {
        if self.side.is_none() {
            self.request.respond(FlowResponse::Failed);
        }
        self.faults.push(match self.flow.id(self.node) {
            "" => format!("after the call: {cause}"),
            id => format!("node `{id}`: {cause}"),
        });
    }

    fn note_match(&mut self, matched: bool) {
        self.matched = Some(matched || self.is_answered);
    }

    fn listened(&mut self) {
        self.is_answered = false;
        self.visits.clear();
        self.all_visits = 0;
    }
}
