//! A call's inputs and outputs: events, actions, and the jobs that it asks to have run.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use tipring_flow::effect::EffectResult;
use tipring_flow::{
    BackgroundEffect, Clip, Effect, Exit, Query, QueryResult, TranscriptRules, TransferRequest,
    VoicemailDetails,
};
use tipring_language::{ChatPrompt, Clause, Recognition, RecognitionOptions, Voice};
use tipring_signal::Frame;

/// Something that happened. A call's only clock is `at_sample`.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every event is audio")]
pub enum CallEvent {
    /// `played` is the echo reference, and `taken_samples` counts what has left the line's queue.
    Audio {
        at_sample: u64,
        heard: Frame,
        played: Frame,
        taken_samples: u64,
    },
    /// The line's clock has advanced while a SIP transfer had its audio.
    TimePassed {
        at_sample: u64,
    },
    /// A key that the line reports out of band.
    Key(char),
    /// Text that counts as recognised speech.
    Typed(String),
    Flashed {
        ok: bool,
    },
    /// The result of [`CallAction::Refer`].
    Referred(Result<(), Exit>),
    /// A call that began on a full box has been given its place. Sent for as long as [`Call::awaits_speech`](super::Call::awaits_speech).
    SpeechRestored,
    /// The call cannot go on: the caller has left, or else the line or the daemon has.
    Ended {
        by_caller: bool,
    },
    Done {
        job: JobId,
        took_ms: u64,
        result: Result<JobOutput, String>,
    },
}

/// Something to do.
#[derive(Debug)]
pub enum CallAction {
    Play(Vec<i16>),
    Flush,
    Flash,
    /// Asks the line to transfer the call by its own signalling.
    Refer(TransferRequest),
    Start {
        id: JobId,
        turn: u32,
        urgency: Urgency,
        job: CallJob,
    },
    Cancel(JobId),
    Background(BackgroundEffect),
    /// Adds to the call's recording.
    SaveRecording(Vec<i16>),
    /// Asks for the record to be stored: it holds something new, and nothing in it can be rolled back.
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
    Speculative,
    Background,
}

/// Work that takes time.
#[derive(Debug)]
pub enum CallJob {
    Hear {
        samples: Vec<i16>,
        options: RecognitionOptions,
    },
    Query(Query),
    Effect(Box<Effect>),
    Speak(String, Voice),
    FetchClip(Clip, Voice),
    Prefill(ChatPrompt),
    Generate {
        prompt: ChatPrompt,
        said: String,
    },
    SaveMessage(MessagePart),
}

/// A job's result.
#[derive(Debug)]
pub enum JobOutput {
    Heard(Recognition),
    Query(QueryResult),
    Effect(EffectResult),
    Speech(Arc<[i16]>),
    Clause(Clause),
    Done,
}

/// A stretch of a voicemail. Saving it again replaces it.
#[derive(Clone, Debug)]
pub struct MessagePart {
    /// Which of the call's messages.
    pub message: u32,
    pub part: u32,
    pub details: VoicemailDetails,
    pub samples: Vec<i16>,
    pub transcript: String,
    /// Set until it has been recognised, so that this can be done after the call.
    pub pending: Option<TranscriptRules>,
    /// It holds so much voice that, with no words, it is marked as a gap.
    pub has_voice: bool,
}

/// A job that has been started. Dropping this cancels it.
#[derive(Debug)]
pub(super) struct JobHandle(Arc<JobId>);

impl JobHandle {
    /// Stands for a job that turned out not to be needed.
    pub fn none() -> JobHandle {
        JobHandle(Arc::new(0))
    }

    pub fn id(&self) -> JobId {
        *self.0
    }

    pub fn is(handle: &Option<JobHandle>, job: JobId) -> bool {
        handle.as_ref().is_some_and(|handle| handle.id() == job)
    }
}

/// The actions not yet polled, and the jobs under way.
#[derive(Default)]
pub(super) struct ActionQueue {
    actions: VecDeque<CallAction>,
    running: Vec<(JobId, Weak<JobId>)>,
    started: JobId,
    pub turn: u32,
}

impl ActionQueue {
    pub fn push(&mut self, action: CallAction) {
        self.actions.push_back(action);
    }

    pub fn start(&mut self, job: CallJob, urgency: Urgency) -> JobHandle {
        self.started += 1;
        let handle = Arc::new(self.started);
        self.running.push((self.started, Arc::downgrade(&handle)));
        self.push(CallAction::Start {
            id: self.started,
            turn: self.turn,
            urgency,
            job,
        });
        JobHandle(handle)
    }

    pub fn finished(&mut self, job: JobId) {
        self.running.retain(|(id, _)| *id != job);
    }

    pub fn poll(&mut self) -> Option<CallAction> {
        self.actions.pop_front().or_else(|| {
            let mut running = self.running.iter();
            let dropped = running.position(|(_, handle)| handle.strong_count() == 0)?;
            Some(CallAction::Cancel(self.running.swap_remove(dropped).0))
        })
    }
}
