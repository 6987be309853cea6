//! One call as a state machine: [`Call::handle`] an event, then [`Call::poll`] until it gives nothing.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod answer_detection;
mod dialler;
mod effects;
mod endpointing;
mod events;
mod hang_up;
mod io;
mod keys;
mod limits;
mod pieces;
mod plan;
mod playback;
mod record;
mod recording;
mod reply;
mod room;
mod speculation;
mod speech;
mod steps;
mod turn;
mod utterance;
mod voicemail;

pub use answer_detection::AnswerDetector;
use dialler::Dialler;
use effects::RunningEffect;
use hang_up::Disconnect;
use io::ActionQueue;
pub use io::{CallAction, CallEvent, CallJob, JobId, JobOutput, MessagePart, Urgency};
use keys::KeyBuffer;
use plan::Plan;
use playback::Playback;
pub use record::{CallOutcome, CallRecord, StageTimes, Turn};
use recording::CallRecording;
use reply::{Rollback, TurnTiming};
use room::Room;
use speculation::Speculation;
use tipring_flow::{BackgroundEffect, CallerRequest, Secrets, Walk};
use tipring_signal::{Country, Detectors};
use utterance::Utterance;
use voicemail::VoicemailRecorder;

/// What a call must know of its line.
#[derive(Clone, Copy, Debug, Default)]
pub struct LineCapabilities {
    pub country: Country,
    /// The line transfers by its own signalling, and needs no flash.
    pub can_refer: bool,
}

/// How far the line has got with a call that we place.
#[derive(Clone, Debug)]
pub enum OutboundStart {
    /// It has just gone off hook, and this number is to be dialled.
    Dial(String),
    /// It has been answered, but perhaps only by a gateway.
    Connected,
}

/// What a call is doing. Speech moves it between `Idle`, `Hearing` and `Provisional`; keys and silence are
/// answered in `Idle`. Each of the others dials out or carries out one step of the plan, and ignores barge-in.
enum CallState {
    /// A call that we place has not been answered yet.
    Dialling(Dialler),
    /// Playing a prompt or waiting for an answer, with no speech from the caller to act on.
    Idle,
    /// The caller is speaking, or has paused.
    Hearing {
        /// The prompt has been paused for the caller.
        barged_in: bool,
        speculation: Speculation,
    },
    /// The reply has begun, but is rolled back if the caller goes on. Effects wait.
    Provisional(Box<Rollback>),
    Voicemail(VoicemailRecorder),
    /// Waiting for the result of an effect, such as a request or an approval.
    RunningEffect(RunningEffect),
    /// Playing the DTMF of a `press` node.
    SendingKeys,
    /// Transferring by hook flash.
    Flashing(Dialler),
    /// Waiting for the line to transfer by its own signalling.
    Referring,
}

impl CallState {
    fn is_in_dialogue(&self) -> bool {
        matches!(
            self,
            Self::Idle | Self::Hearing { .. } | Self::Provisional(_)
        )
    }

    /// Whether all that the call has begun is final.
    fn is_committed(&self) -> bool {
        !matches!(self, Self::Provisional(_))
    }

    fn dialler(&mut self) -> Option<&mut Dialler> {
        match self {
            Self::Dialling(dialler) | Self::Flashing(dialler) => Some(dialler),
            _ => None,
        }
    }

    fn set_speculation(&mut self, next: Speculation) {
        if let Self::Hearing { speculation, .. } = self {
            *speculation = next;
        }
    }
}

/// One call, from the greeting to the hang-up.
pub struct Call {
    state: CallState,
    plan: Plan,
    line: LineCapabilities,
    now_ms: u64,
    detectors: Detectors,
    room: Room,
    utterance: Utterance,
    keys: KeyBuffer,
    playback: Playback,
    timing: TurnTiming,
    record: CallRecord,
    out: ActionQueue,
    /// Held back until the turn is committed.
    pending_effects: Vec<BackgroundEffect>,
    recording: CallRecording,
    masking: Masking,
    message_count: u32,
    /// How long the caller has spoken without stopping to listen.
    unbroken_speech_ms: u64,
    /// Dial tone until then is left over from a failed transfer.
    stale_dial_tone_until_ms: u64,
    /// Set once the caller has gone. A voicemail or an effect under way is still finished.
    disconnect: Option<Disconnect>,
    diverted: Option<Diversion>,
}

/// What keeps secrets out of the log and the recording.
#[derive(Default)]
struct Masking {
    /// The last question was for a secret, which the caller may not have finished saying.
    secret_pending: bool,
    /// The secrets that the whole record has been searched for.
    masked: Secrets,
}

/// Why the call has left the flow's own path. A later variant overrides an earlier one.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Diversion {
    Fax,
    GivingUp,
}

impl Call {
    /// With `outbound`, the flow begins only once somebody has answered.
    pub fn new(walk: Walk, line: LineCapabilities, outbound: Option<OutboundStart>) -> Call {
        let dialler = outbound.map(|start| match start {
            OutboundStart::Dial(number) => Dialler::dial(&number, line.country),
            OutboundStart::Connected => Dialler::connected(line.country),
        });
        let mut call = Call {
            state: dialler.map_or(CallState::Idle, CallState::Dialling),
            plan: Plan::new(walk),
            line,
            now_ms: 0,
            detectors: Detectors::new(line.country),
            room: Room::new(),
            utterance: Utterance::default(),
            keys: KeyBuffer::default(),
            playback: Playback::default(),
            timing: TurnTiming::default(),
            record: CallRecord::default(),
            out: ActionQueue::default(),
            pending_effects: Vec::new(),
            recording: CallRecording::default(),
            masking: Masking::default(),
            message_count: 0,
            unbroken_speech_ms: 0,
            stale_dial_tone_until_ms: 0,
            disconnect: None,
            diverted: None,
        };
        call.record.turns.push(Turn::default());
        call.run_plan();
        call
    }

    pub fn poll(&mut self) -> Option<CallAction> {
        self.out.poll()
    }

    pub fn record(&self) -> &CallRecord {
        &self.record
    }

    /// What the caller wants, for staff to see if the call ends now, or now that it has ended.
    pub fn request(&self) -> Option<CallerRequest> {
        let request = self.plan.walk.request();
        request.filter(|it| it.has_voicemail || self.record.outcome != CallOutcome::Transfer)
    }

    /// The walk of the flow's after-call nodes, if it has any.
    pub fn after_call(&self) -> Option<Walk> {
        let (record, walk) = (&self.record, &self.plan.walk);
        walk.after_call(
            &record.vars,
            &record.ending.to_string(),
            record.transcript(),
        )
    }

    /// Whether the line should now be hung up.
    pub fn is_over(&self) -> bool {
        self.record.outcome != CallOutcome::Unfinished
    }

    /// The number of the present turn, if the call has finished speaking and waits for the caller to begin.
    pub fn listening_turn(&self) -> Option<usize> {
        let waiting = match &self.state {
            CallState::Idle => self.plan.no_input_at_ms.is_some() && self.keys.entry.is_empty(),
            CallState::Voicemail(recorder) => {
                recorder.is_waiting_for_words() && self.playback.is_idle()
            }
            _ => false,
        };
        (waiting && !self.utterance.has_words()).then_some(self.record.turns.len())
    }

    /// Whether the question now asked can be answered on the keypad.
    pub fn takes_keys(&self) -> bool {
        self.plan.question().is_some_and(|question| question.keys)
    }

    fn give_up(&mut self, cause: &str) {
        self.divert_flow(Diversion::GivingUp, |walk| walk.give_up(cause));
    }

    /// Takes the call off the flow's own path. Each reason is acted on once.
    fn divert_flow(&mut self, reason: Diversion, divert: impl FnOnce(&mut Walk)) {
        if self.diverted < Some(reason) {
            self.diverted = Some(reason);
            self.discard_utterance();
            self.playback.stop(&mut self.out);
            let mut walk = self.plan.walk.clone();
            divert(&mut walk);
            (self.plan, self.state) = (Plan::new(walk), CallState::Idle);
        }
    }

    fn log(&mut self) {
        self.record.duration_ms = self.now_ms;
        let secrets = self.plan.walk.secrets();
        if !secrets.is_empty() {
            self.record.mask(secrets, *secrets != self.masking.masked);
            self.masking.masked = secrets.clone();
        }
        self.out.push(CallAction::Log);
    }
}

#[cfg(test)]
mod tests;
