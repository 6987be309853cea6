//! What goes into a call, and what comes out.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use tipring_flow::effect::Reply;
use tipring_flow::{Clip, Deed, Effect, Envelope, Exit, Finding, Query, Transfer};
use tipring_language::{Clause, Heard, Listen, Prompt, Voice};
use tipring_signal::Frame;

/// Something that happened. A call's only clock is `at_sample`.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every event is audio")]
pub enum Event {
    /// `played` is the echo reference, and `taken_samples` counts what has left the line's queue.
    Audio {
        at_sample: u64,
        heard: Frame,
        played: Frame,
        taken_samples: u64,
    },
    /// The line has come so far while a transfer had its sound.
    Waited {
        at_sample: u64,
    },
    /// A key that the line reports out of band.
    Key(char),
    /// Text that counts as recognised speech.
    Typed(String),
    Flashed {
        ok: bool,
    },
    /// The result of [`Action::Refer`].
    Referred(Result<(), Exit>),
    /// The call cannot go on: the caller has left, or else the line or the daemon has.
    Ended {
        by_caller: bool,
    },
    Done {
        job: JobId,
        took_ms: u64,
        result: Result<Output, String>,
    },
}

/// Something to do.
#[derive(Debug)]
pub enum Action {
    Play(Vec<i16>),
    Flush,
    Flash,
    /// Asks the line to transfer the call by its own signalling.
    Refer(Transfer),
    Start {
        id: JobId,
        turn: u32,
        urgency: Urgency,
        job: Job,
    },
    Cancel(JobId),
    Do(Deed),
    /// Adds to the call's recording.
    Keep(Vec<i16>),
    /// The record holds something new, and nothing in it can be taken back.
    Log,
}

/// Names a job within its call.
pub type JobId = u64;

/// Who is waiting for a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// The caller.
    Now,
    /// The caller, unless they go on speaking.
    Guess,
    Nobody,
}

/// Work that takes time.
#[derive(Debug)]
pub enum Job {
    Hear { samples: Vec<i16>, listen: Listen },
    Consult(Query),
    Act(Box<Effect>),
    Speak(String, Voice),
    Fetch(Clip, Voice),
    Prefill(Prompt),
    Generate { prompt: Prompt, said: String },
    SaveMessage(MessagePart),
}

/// What a job came to.
#[derive(Debug)]
pub enum Output {
    Heard(Heard),
    Finding(Finding),
    Reply(Reply),
    Speech(Arc<[i16]>),
    Clause(Clause),
    Done,
}

/// A stretch of a message. Saving it again replaces it.
#[derive(Clone, Debug)]
pub struct MessagePart {
    /// Which of the call's messages.
    pub message: u32,
    pub part: u32,
    pub envelope: Envelope,
    pub samples: Vec<i16>,
    pub transcript: String,
}

/// A job that has been started. Dropping this cancels it.
#[derive(Debug)]
pub(super) struct Pending(Arc<JobId>);

impl Pending {
    /// Stands for a job that turned out not to be needed.
    pub fn none() -> Pending {
        Pending(Arc::new(0))
    }

    pub fn is(pending: &Option<Pending>, job: JobId) -> bool {
        pending.as_ref().is_some_and(|pending| *pending.0 == job)
    }
}

/// The actions not yet polled, and the jobs under way.
#[derive(Default)]
pub(super) struct Outbound {
    actions: VecDeque<Action>,
    running: Vec<(JobId, Weak<JobId>)>,
    started: JobId,
    pub turn: u32,
}

impl Outbound {
    pub fn push(&mut self, action: Action) {
        self.actions.push_back(action);
    }

    pub fn start(&mut self, job: Job, urgency: Urgency) -> Pending {
        self.started += 1;
        let pending = Arc::new(self.started);
        self.running.push((self.started, Arc::downgrade(&pending)));
        self.push(Action::Start {
            id: self.started,
            turn: self.turn,
            urgency,
            job,
        });
        Pending(pending)
    }

    pub fn finished(&mut self, job: JobId) {
        self.running.retain(|(id, _)| *id != job);
    }

    pub fn poll(&mut self) -> Option<Action> {
        self.actions.pop_front().or_else(|| {
            let dropped = self
                .running
                .iter()
                .position(|(_, pending)| pending.strong_count() == 0)?;
            Some(Action::Cancel(self.running.swap_remove(dropped).0))
        })
    }
}
