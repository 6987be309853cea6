//! One call as a state machine: [`Call::handle`] an event, then [`Call::poll`] until it gives nothing.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod answer_detection;
mod dialler;
mod effects;
mod endpointing;
mod hang_up;
mod io;
mod keys;
mod plan;
mod playback;
mod record;
mod recording;
mod speculation;
mod speech;
mod steps;
mod turn;
mod utterance;
mod voicemail;

pub use answer_detection::AnswerDetector;
use dialler::Dialler;
use hang_up::Disconnect;
use io::ActionQueue;
pub use io::{CallAction, CallEvent, CallJob, JobId, JobOutput, MessagePart, Urgency};
use keys::KeyBuffer;
use plan::Plan;
use playback::Playback;
pub use record::{CallOutcome, CallRecord, StageTimes, Turn};
use recording::CallRecording;
use speech::Speech;
use steps::StepState;
use tipring_flow::{BackgroundEffect, CallerRequest, Question, Secrets, Step, Walk};
use tipring_signal::{Country, Detectors, FRAME_MS, FRAME_SAMPLES, FrameAnalysis, Tone};
use turn::TurnTaking;
use utterance::Utterance;

const LONGEST_CALL_MS: u64 = 3_600_000;

/// What a call must know of its line.
#[derive(Clone, Debug, Default)]
pub struct Wire {
    pub country: Country,
    /// The line transfers by its own signalling, and needs no flash.
    pub can_refer: bool,
    /// What must happen before the flow begins, on a call that we place.
    pub outbound: Option<OutboundStart>,
}

/// How far the line has got with a call that we place.
#[derive(Clone, Debug)]
pub enum OutboundStart {
    /// It has just gone off hook, and this number is to be dialled.
    Dial(String),
    /// It has been answered, but perhaps only by a gateway.
    Connected,
}

/// One call, from the greeting to the hang-up.
pub struct Call {
    line: Wire,
    now_ms: u64,
    detectors: Detectors,
    utterance: Utterance,
    keys: KeyBuffer,
    playback: Playback,
    plan: Plan,
    /// The state of the plan's front item.
    step_state: StepState,
    turns: TurnTaking,
    record: CallRecord,
    out: ActionQueue,
    /// Waiting for the turn to be sure.
    pending_effects: Vec<BackgroundEffect>,
    recording: CallRecording,
    /// The last question was for a secret, which the caller may not have finished.
    secret_pending: bool,
    /// The secrets that the whole record has been searched for.
    masked_secrets: Secrets,
    message_count: u32,
    /// Dial tone until then is left over from a failed transfer.
    stale_dial_tone_until_ms: u64,
    disconnect: Option<Disconnect>,
    diverted: Option<Diversion>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Diversion {
    Fax,
    GivingUp,
}

impl Call {
    pub fn new(walk: Walk, line: Wire) -> Call {
        let mut call = Call {
            now_ms: 0,
            detectors: Detectors::new(line.country),
            utterance: Utterance::default(),
            keys: KeyBuffer::default(),
            playback: Playback::default(),
            plan: Plan::new(walk),
            step_state: match &line.outbound {
                Some(OutboundStart::Dial(number)) => {
                    StepState::Dialling(Dialler::dial(number, line.country))
                }
                Some(OutboundStart::Connected) => {
                    StepState::Dialling(Dialler::connected(line.country))
                }
                None => StepState::Idle,
            },
            turns: TurnTaking::default(),
            record: CallRecord {
                turns: vec![Turn::default()],
                ..CallRecord::default()
            },
            out: ActionQueue::default(),
            line,
            pending_effects: Vec::new(),
            recording: CallRecording::default(),
            secret_pending: false,
            masked_secrets: Secrets::default(),
            message_count: 0,
            stale_dial_tone_until_ms: 0,
            disconnect: None,
            diverted: None,
        };
        call.run_plan();
        call
    }

    pub fn handle(&mut self, event: CallEvent) {
        if self.is_over() {
            return;
        }
        match event {
            CallEvent::Audio {
                at_sample,
                heard,
                played,
                taken_samples,
            } => {
                self.advance_clock(at_sample);
                self.playback.top_up(taken_samples, &mut self.out);
                self.detectors
                    .expect_ringing(matches!(self.step_state, StepState::Dialling(_)));
                let sound = self.detectors.push(&heard, &played);
                let secret = self.secret_pending
                    || self.plan.question().is_some_and(|question| question.secret);
                let played =
                    Some(&played).filter(|_| !matches!(self.step_state, StepState::Pressing));
                // A copy of a secret is known only once it has been recognised.
                self.recording.is_held =
                    self.utterance.has_words() && !self.plan.walk.secrets().is_empty();
                self.recording
                    .push(&sound, played, secret, self.now_ms, &mut self.out);
                self.handle_sound(&sound);
            }
            CallEvent::TimePassed { at_sample } => self.advance_clock(at_sample),
            CallEvent::Key(key) => self.handle_key(key, false),
            CallEvent::Typed(text) => self.handle_typed(text),
            CallEvent::Flashed { ok } => {
                if let StepState::Dialling(flash) = &mut self.step_state {
                    flash.flashed(ok, self.now_ms);
                }
            }
            CallEvent::Referred(result) => self.transferred(result),
            CallEvent::Ended { by_caller } => self.handle_hang_up(if by_caller {
                CallOutcome::CallerHungUp
            } else {
                CallOutcome::Hangup
            }),
            CallEvent::Done {
                job,
                took_ms,
                result,
            } => self.handle_job_done(job, took_ms, result),
        }
        self.update_turn();
        self.run_plan();
    }

    pub fn poll(&mut self) -> Option<CallAction> {
        self.out.poll()
    }

    pub fn record(&self) -> &CallRecord {
        &self.record
    }

    /// What staff must see if the call ends now, or as it has ended.
    pub fn request(&self) -> Option<CallerRequest> {
        let request = self.plan.walk.request();
        request.filter(|it| it.has_voicemail || self.record.outcome != CallOutcome::Transfer)
    }

    /// The flow's work for when the call is over.
    pub fn after_call(&self) -> Option<Walk> {
        self.plan.walk.after_call(
            &self.record.vars,
            &self.record.ending.to_string(),
            self.record.transcript(),
        )
    }

    /// Whether the line should now be hung up.
    pub fn is_over(&self) -> bool {
        self.record.outcome != CallOutcome::Unfinished
    }

    /// The number of the present turn, if the call has finished speaking and waits for the caller to begin.
    pub fn listening_turn(&self) -> Option<usize> {
        let waiting = match &self.step_state {
            StepState::Listening { .. } => self.turns.is_settled() && self.keys.entry.is_empty(),
            StepState::Recording(recorder) => {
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

    fn advance_clock(&mut self, at_sample: u64) {
        self.now_ms = self
            .now_ms
            .max((at_sample / FRAME_SAMPLES as u64 + 1) * FRAME_MS);
    }

    fn handle_sound(&mut self, sound: &FrameAnalysis) {
        self.utterance.push(sound);
        if let Some(key) = sound.key {
            self.handle_key(key, true);
        }
        if sound.key_down {
            self.keys.extend_press(self.now_ms);
        }
        if let StepState::Recording(recorder) = &mut self.step_state
            && recorder.tick(&mut self.utterance)
        {
            self.plan.items[0].speech = Some(Speech::new(
                &self.plan.walk.time_limit_warning(),
                &self.plan.walk.site().lexicon,
            ));
        }
        if let StepState::Dialling(flash) = &mut self.step_state {
            flash.hear(sound);
        }
        // Dial tone is recognised once, but may come to matter only later.
        let lasting = self.detectors.hears_dial_tone().then_some(Tone::Dial);
        match (
            &mut self.step_state,
            sound.tone.map(|heard| heard.tone).or(lasting),
        ) {
            (StepState::Dialling(flash), Some(tone)) => {
                flash.tone(tone, self.now_ms, &mut self.playback, &mut self.out)
            }
            (
                StepState::Idle | StepState::Listening { .. } | StepState::Recording(_),
                Some(Tone::Fax),
            ) => self.divert_flow(Diversion::Fax, Walk::handle_fax),
            (_, Some(Tone::Dial)) if self.now_ms < self.stale_dial_tone_until_ms => {}
            (_, Some(Tone::Busy | Tone::Congestion | Tone::Dial)) => {
                self.handle_hang_up(CallOutcome::CallerHungUp)
            }
            _ => {}
        }
        if self.now_ms >= LONGEST_CALL_MS
            && matches!(self.plan.front(), Some(Step::Say(_) | Step::Listen(_)))
        {
            self.give_up("the call reached the limit of an hour");
        }
    }

    fn handle_key(&mut self, key: char, in_band: bool) {
        if !self.keys.is_new(key, in_band, self.now_ms) {
            return;
        }
        match &mut self.step_state {
            StepState::Recording(recorder) if key == '#' => recorder.close(&mut self.utterance),
            StepState::Recording(recorder)
                if key == '0'
                    && recorder.is_waiting_for_words()
                    && !self.utterance.has_words()
                    && self.plan.walk.allows_global_commands() =>
            {
                self.begin_turn(Some(key.into()), Some(0), StageTimes::default());
                self.plan.walk.handle_zero_before_voicemail();
                self.resume_walk();
            }
            StepState::Recording(_)
            | StepState::Dialling(_)
            | StepState::Referring
            | StepState::Pressing
            | StepState::Acting(_) => {}
            _ if self
                .plan
                .question()
                .is_some_and(|question| !question.keys && !question.accepts_first_key(key)) => {}
            _ => {
                self.discard_utterance();
                // The 0 at the end of a number that was too long asks for nobody.
                let is_first = self.keys.entry.is_empty() && self.keys.waiting.is_empty();
                let is_deliberate = |question: &Question| {
                    question.ignores_type_ahead
                        || (question.zero_is_operator && key == '0' && is_first)
                };
                let deliberate = self.plan.question().is_some_and(is_deliberate);
                self.keys.push(key, deliberate, self.now_ms);
            }
        }
    }

    fn handle_job_done(&mut self, job: JobId, took_ms: u64, result: Result<JobOutput, String>) {
        self.out.finished(job);
        match &mut self.step_state {
            StepState::Recording(recorder) if recorder.awaits(job) => {
                recorder.done(result, self.plan.walk.secrets())
            }
            StepState::Dialling(flash) if flash.awaits(job) => flash.done(result),
            StepState::Acting(acting) if io::JobHandle::is(&acting.job, job) => acting.done(result),
            _ if self
                .disconnect
                .as_ref()
                .is_some_and(|it| io::JobHandle::is(&it.job, job)) =>
            {
                self.last_words_recognized(result)
            }
            _ if self.plan.awaits(job) => self.plan.done(took_ms, result),
            _ => self.speculation_job_done(job, took_ms, result),
        }
    }

    fn give_up(&mut self, cause: &str) {
        self.divert_flow(Diversion::GivingUp, |walk| walk.give_up(cause));
    }

    /// Leaves the flow's own course. Each reason is acted on once.
    fn divert_flow(&mut self, reason: Diversion, turn_aside: impl FnOnce(&mut Walk)) {
        if self.diverted < Some(reason) {
            self.diverted = Some(reason);
            self.discard_utterance();
            self.playback.stop(&mut self.out);
            let mut walk = self.plan.walk.clone();
            turn_aside(&mut walk);
            (self.plan, self.step_state) = (Plan::new(walk), StepState::Idle);
        }
    }

    fn log(&mut self) {
        self.record.duration_ms = self.now_ms;
        let secrets = self.plan.walk.secrets();
        if !secrets.is_empty() {
            self.record.mask(secrets, *secrets != self.masked_secrets);
            self.masked_secrets = secrets.clone();
        }
        self.out.push(CallAction::Log);
    }
}

#[cfg(test)]
mod tests;
