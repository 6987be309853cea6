//! The flow interpreter: a [`Walk`] goes from node to node, and tells the call what to do next.
//!
//! It changes nothing outside itself, so a clone can try out an answer that the caller may not have
//! finished (speculation). `run_verb.rs` leads to the code of each verb.

mod answer;
mod ask;
mod assign;
mod background;
mod branch;
mod caller_words;
mod context;
mod cursor;
mod dialogue;
mod directory;
mod effects;
mod generate;
mod global_commands;
mod keypad;
mod knowledge;
mod late_transcript;
mod links;
mod look_ahead;
mod query;
mod question;
mod request_tracker;
mod run_verb;
mod screening;
mod speak;
mod staff_menu;
mod step;
mod trace;
mod track_request;
mod transfer;
mod voicemail;

use std::fmt;
use std::sync::Arc;

use tipring_site::Site;

use crate::document::Flow;
use crate::node::Exit;
use crate::phrases::Phrase;
use crate::template::TemplateError;
use crate::vars::Vars;
pub use context::CallContext;
use cursor::{Cursor, Next};
use dialogue::Dialogue;
pub(crate) use keypad::usual_menu_lines;
pub use late_transcript::{MessageUrgency, TranscriptRules};
pub use question::{CallerAnswer, Question};
use request_tracker::{FlowResponse, RequestTracker};
pub use step::*;
use trace::StepQueue;
pub use trace::{Trace, TracedStep};

/// A node fails when one of its templates does.
type NodeResult<T = ()> = Result<T, TemplateError>;

/// One call's way through a flow.
#[derive(Clone)]
pub struct Walk {
    context: Arc<CallContext>,
    cursor: Cursor,
    state: State,
    /// Only the walk reads or sets variables. Each step carries a snapshot, which reads with secrets masked.
    vars: Vars,
    language: String,
    dialogue: Dialogue,
    steering: generate::Steering,
    presence: CallerPresence,
    keypad: keypad::KeypadMode,
    /// The caller is not blocked, and has passed any screening.
    is_admitted: bool,
    request: RequestTracker,
    staff: staff_menu::StaffSession,
    steps: StepQueue,
}

/// What the walk is waiting for.
#[derive(Clone)]
enum State {
    /// Nothing: it can run the next node.
    Walking,
    Asking(Box<ask::Asking>),
    SearchingDirectory(Box<directory::DirectorySearch>),
    Screening {
        tries: u32,
    },
    AwaitingQuery(query::Purpose),
    AwaitingEffect,
    Recording {
        tries: u32,
        kind: VoicemailKind,
    },
    Transferring,
    Ended,
}

/// Why a voicemail is being taken.
#[derive(Clone, Copy, PartialEq)]
enum VoicemailKind {
    /// The node asks for a recording.
    Requested,
    /// The call ends after it.
    InsteadOfTransfer,
}

/// Whether anybody is on the line.
#[derive(Clone, Copy, PartialEq)]
enum CallerPresence {
    /// A walk in the background.
    Nobody,
    Unknown,
    Presumed,
    Heard,
}

impl CallerPresence {
    fn note_silence(&mut self) {
        if *self == CallerPresence::Presumed {
            *self = CallerPresence::Unknown;
        }
    }
}

impl fmt::Debug for Walk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (node, flow) = (self.cursor.node_id(), &self.flow().name);
        write!(f, "a walk at `{node}` in `{flow}`")
    }
}

impl Walk {
    pub fn new(flow: Arc<Flow>, context: CallContext) -> Walk {
        let mut walk = Walk {
            cursor: Cursor::new(flow.clone()),
            state: State::Walking,
            vars: context.initial_vars(&flow.language),
            language: flow.language.clone(),
            dialogue: Dialogue::default(),
            steering: Default::default(),
            presence: match context.caller_present {
                true => CallerPresence::Presumed,
                false => CallerPresence::Unknown,
            },
            keypad: keypad::KeypadMode::new(context.keypad_only),
            is_admitted: true,
            request: RequestTracker::default(),
            staff: Default::default(),
            steps: StepQueue::default(),
            context: Arc::new(context),
        };
        walk.begin_flow(flow);
        if let Some(extension) = walk.context.rang_back_from.clone() {
            walk.request.note_wants_staff(Some(extension));
            walk.cursor.drop_side_actions();
            walk.say_phrase(Phrase::NobodyFree);
            walk.take_voicemail_instead();
        } else if !walk.context.outbound {
            walk.screen_caller();
        }
        walk
    }

    pub fn site(&self) -> &Site {
        &self.context.site
    }

    /// The next step, or `None` while the walk waits for the result of the last.
    pub fn step(&mut self) -> Option<TracedStep> {
        while self.steps.is_empty() && matches!(self.state, State::Walking) {
            match self.cursor.advance() {
                Next::EnterNode => self.enter_node(),
                Next::RunVerb => self.attempt(|walk| walk.run_verb(&walk.cursor.current().verb)),
                Next::End => self.end(None),
            }
        }
        self.steps.pop()
    }

    /// Ends the call politely, wherever the flow is.
    pub fn give_up(&mut self, cause: &str) {
        self.drop_pending_work();
        self.fault(cause);
        self.end(Some(Phrase::Goodbye));
    }

    /// Takes the flow's route for a fax machine.
    pub fn handle_fax(&mut self) {
        self.drop_pending_work();
        self.presence = CallerPresence::Heard;
        match &self.flow().clone().fax {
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

    fn flow(&self) -> &Arc<Flow> {
        self.cursor.flow()
    }

    fn analyse(&mut self, words: &str) -> Arc<caller_words::CallerWords> {
        self.dialogue.analyse(words, self.language())
    }

    fn drop_pending_work(&mut self) {
        self.steps.drop_queued();
        self.cursor.drop_side_actions();
    }

    /// Runs a part of a node, and takes the node's `failed` exit, or the fallback, if that part fails.
    fn attempt(&mut self, part: impl FnOnce(&mut Walk) -> NodeResult) {
        if let Err(error) = part(self) {
            self.fault(error);
            let node = self.cursor.current();
            let has_exit = node.exits.iter().any(|(exit, _)| *exit == Exit::Failed);
            match has_exit || self.cursor.is_in_side_action() {
                true => self.leave(Exit::Failed),
                false => self.fall_back(Phrase::InternalError),
            }
        }
    }

    fn end(&mut self, farewell: Option<Phrase>) {
        self.track_end();
        if let Some(phrase) = farewell {
            self.say_phrase(phrase);
        }
        self.wait(Step::HangUp, State::Ended);
    }

    /// Queues a step whose result the walk needs before it can go on.
    fn wait(&mut self, step: Step, state: State) {
        if matches!(step, Step::Listen(_) | Step::Record(_)) {
            self.dialogue.end_reply();
        }
        self.steps.push(step, &self.vars);
        self.state = state;
    }

    fn push_background(&mut self, effect: BackgroundEffect) {
        self.steps.push(Step::Background(effect), &self.vars);
    }

    fn fault(&mut self, cause: impl fmt::Display) {
        if !self.cursor.is_in_side_action() {
            self.request.respond(FlowResponse::Failed);
        }
        self.steps.note_fault(match self.cursor.node_id() {
            "" => format!("after the call: {cause}"),
            id => format!("node `{id}`: {cause}"),
        });
    }

    /// The caller has had a chance to speak, so the flow is not in an endless loop.
    fn begin_turn(&mut self) {
        self.steps.begin_turn();
        self.cursor.reset_visits();
    }
}
