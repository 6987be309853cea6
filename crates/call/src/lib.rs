//! One call as a state machine: [`Call::handle`] an event, then [`Call::poll`] until it gives nothing.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod act;
mod guess;
mod io;
mod keys;
mod pace;
mod parting;
mod perform;
mod pick_up;
mod plan;
mod record;
mod recorder;
mod speaker;
mod speech;
mod tape;
mod transfer;
mod turn;
mod utterance;

use io::Outbound;
pub use io::{Action, Event, Job, JobId, MessagePart, Output, Urgency};
use keys::Keys;
use parting::Parting;
use perform::Doing;
pub use pick_up::PickUp;
use plan::Plan;
pub use record::{Outcome, Record, Stages, Turn};
use speaker::Speaker;
use speech::Speech;
use tape::Tape;
use tipring_flow::{CallerRequest, Deed, Question, Secrets, Step, Vars, Walk};
use tipring_signal::{Country, Ear, FRAME_MS, FRAME_SAMPLES, Sound, Tone};
use transfer::Flash;
use turn::Turns;
use utterance::Utterance;

const LONGEST_CALL_MS: u64 = 3_600_000;

/// What a call must know of its line.
#[derive(Clone, Debug, Default)]
pub struct Wire {
    pub country: Country,
    /// The line transfers by its own signalling, and needs no flash.
    pub refer: bool,
    /// What must happen before the flow begins, on a call that we place.
    pub reaching: Option<Reaching>,
}

/// How far the line has got with a call that we place.
#[derive(Clone, Debug)]
pub enum Reaching {
    /// It has just gone off hook, and this number is to be dialled.
    Dial(String),
    /// It has been answered, but perhaps only by a gateway.
    Connected,
}

/// One call, from the greeting to the hang-up.
pub struct Call {
    wire: Wire,
    now_ms: u64,
    ear: Ear,
    utterance: Utterance,
    keys: Keys,
    speaker: Speaker,
    plan: Plan,
    /// The state of the plan's front item.
    doing: Doing,
    turns: Turns,
    record: Record,
    out: Outbound,
    /// The variables that the call has reached, secrets and all.
    vars: Vars,
    /// Waiting for the turn to be sure.
    deeds: Vec<Deed>,
    tape: Tape,
    /// The last question was for a secret, which the caller may not have finished.
    hushed: bool,
    /// The secrets that the whole record has been searched for.
    masked: Secrets,
    messages: u32,
    /// Dial tone until then is left over from a failed transfer.
    stale_dial_tone_until_ms: u64,
    parting: Option<Parting>,
    diverted: Option<Diversion>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Diversion {
    Fax,
    GivingUp,
}

impl Call {
    pub fn new(walk: Walk, wire: Wire) -> Call {
        let mut call = Call {
            now_ms: 0,
            ear: Ear::new(wire.country),
            utterance: Utterance::default(),
            keys: Keys::default(),
            speaker: Speaker::default(),
            plan: Plan::new(walk),
            doing: match &wire.reaching {
                Some(Reaching::Dial(number)) => Doing::Flashing(Flash::dial(number, wire.country)),
                Some(Reaching::Connected) => Doing::Flashing(Flash::connected(wire.country)),
                None => Doing::Nothing,
            },
            turns: Turns::default(),
            record: Record {
                turns: vec![Turn::default()],
                ..Record::default()
            },
            out: Outbound::default(),
            wire,
            vars: Vars::default(),
            deeds: Vec::new(),
            tape: Tape::default(),
            hushed: false,
            masked: Secrets::default(),
            messages: 0,
            stale_dial_tone_until_ms: 0,
            parting: None,
            diverted: None,
        };
        call.perform();
        call
    }

    pub fn handle(&mut self, event: Event) {
        if self.is_over() {
            return;
        }
        match event {
            Event::Audio {
                at_sample,
                heard,
                played,
                taken_samples,
            } => {
                self.set_clock(at_sample);
                self.speaker.taken(taken_samples, &mut self.out);
                self.ear
                    .expect_ringing(matches!(self.doing, Doing::Flashing(_)));
                let sound = self.ear.push(&heard, &played);
                let secret =
                    self.hushed || self.plan.question().is_some_and(|question| question.secret);
                let played = Some(&played).filter(|_| !matches!(self.doing, Doing::Pressing));
                // A copy of a secret is known only once it has been recognised.
                self.tape.is_held =
                    self.utterance.has_words() && !self.plan.walk.secrets().is_empty();
                self.tape
                    .push(&sound, played, secret, self.now_ms, &mut self.out);
                self.sound(&sound);
            }
            Event::Waited { at_sample } => self.set_clock(at_sample),
            Event::Key(key) => self.key(key, false),
            Event::Typed(text) => self.typed(text),
            Event::Flashed { ok } => {
                if let Doing::Flashing(flash) = &mut self.doing {
                    flash.flashed(ok, self.now_ms);
                }
            }
            Event::Referred(result) => self.transferred(result),
            Event::Ended { by_caller } => self.lose_caller(if by_caller {
                Outcome::CallerHungUp
            } else {
                Outcome::Hangup
            }),
            Event::Done {
                job,
                took_ms,
                result,
            } => self.done(job, took_ms, result),
        }
        self.take_turns();
        self.perform();
    }

    pub fn poll(&mut self) -> Option<Action> {
        self.out.poll()
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    /// What staff must see if the call ends now, or as it has ended.
    pub fn request(&self) -> Option<CallerRequest> {
        let request = self.plan.walk.request();
        request.filter(|it| it.has_voicemail || self.record.outcome != Outcome::Transfer)
    }

    /// The flow's work for when the call is over.
    pub fn after_call(&self) -> Option<Walk> {
        self.plan.walk.after_call(
            &self.vars,
            &self.record.ending.to_string(),
            self.record.transcript(),
        )
    }

    /// Whether the line should now be hung up.
    pub fn is_over(&self) -> bool {
        self.record.outcome != Outcome::Unfinished
    }

    /// The number of the present turn, if the call has finished speaking and waits for the caller to begin.
    pub fn listening(&self) -> Option<usize> {
        let waiting = match &self.doing {
            Doing::Listening { .. } => self.turns.is_settled() && self.keys.entry.is_empty(),
            Doing::Recording(recorder) => recorder.is_waiting_for_words() && self.speaker.is_idle(),
            _ => false,
        };
        (waiting && !self.utterance.has_words()).then_some(self.record.turns.len())
    }

    /// Whether the question now asked can be answered on the keypad.
    pub fn takes_keys(&self) -> bool {
        self.plan.question().is_some_and(|question| question.keys)
    }

    fn set_clock(&mut self, at_sample: u64) {
        self.now_ms = self
            .now_ms
            .max((at_sample / FRAME_SAMPLES as u64 + 1) * FRAME_MS);
    }

    fn sound(&mut self, sound: &Sound) {
        self.utterance.push(sound);
        if let Some(key) = sound.key {
            self.key(key, true);
        }
        if sound.keying {
            self.keys.held(self.now_ms);
        }
        if let Doing::Recording(recorder) = &mut self.doing
            && recorder.tick(&mut self.utterance)
        {
            self.plan.items[0].speech = Some(Speech::new(
                &self.plan.walk.warning_line(),
                &self.plan.walk.site().lexicon,
            ));
        }
        if let Doing::Flashing(flash) = &mut self.doing {
            flash.hear(sound);
        }
        // Dial tone is recognised once, but may come to matter only later.
        let lasting = self.ear.hears_dial_tone().then_some(Tone::Dial);
        match (
            &mut self.doing,
            sound.tone.map(|heard| heard.tone).or(lasting),
        ) {
            (Doing::Flashing(flash), Some(tone)) => {
                flash.tone(tone, self.now_ms, &mut self.speaker, &mut self.out)
            }
            (Doing::Nothing | Doing::Listening { .. } | Doing::Recording(_), Some(Tone::Fax)) => {
                self.divert(Diversion::Fax, Walk::fax)
            }
            (_, Some(Tone::Dial)) if self.now_ms < self.stale_dial_tone_until_ms => {}
            (_, Some(Tone::Busy | Tone::Congestion | Tone::Dial)) => {
                self.lose_caller(Outcome::CallerHungUp)
            }
            _ => {}
        }
        if self.now_ms >= LONGEST_CALL_MS
            && matches!(self.plan.front(), Some(Step::Say(_) | Step::Listen(_)))
        {
            self.give_up("the call reached the limit of an hour");
        }
    }

    fn key(&mut self, key: char, in_band: bool) {
        if !self.keys.is_new(key, in_band, self.now_ms) {
            return;
        }
        match &mut self.doing {
            Doing::Recording(recorder) if key == '#' => recorder.close(&mut self.utterance),
            Doing::Recording(recorder)
                if key == '0'
                    && recorder.is_waiting_for_words()
                    && !self.utterance.has_words()
                    && self.plan.walk.takes_orders() =>
            {
                self.begin_turn(Some(key.into()), Some(0), Stages::default());
                self.plan.walk.zero_for_message();
                self.resume_walk();
            }
            Doing::Recording(_)
            | Doing::Flashing(_)
            | Doing::Referring
            | Doing::Pressing
            | Doing::Acting(_) => {}
            _ if self
                .plan
                .question()
                .is_some_and(|question| !question.keys && !question.opens_with(key)) => {}
            _ => {
                self.drop_speech();
                // The 0 at the end of a number that was too long asks for nobody.
                let is_first = self.keys.entry.is_empty() && self.keys.waiting.is_empty();
                let is_deliberate = |question: &Question| {
                    question.deliberate || (question.zero && key == '0' && is_first)
                };
                let deliberate = self.plan.question().is_some_and(is_deliberate);
                self.keys.push(key, deliberate, self.now_ms);
            }
        }
    }

    fn done(&mut self, job: JobId, took_ms: u64, result: Result<Output, String>) {
        self.out.finished(job);
        match &mut self.doing {
            Doing::Recording(recorder) if recorder.awaits(job) => {
                recorder.done(result, self.plan.walk.secrets())
            }
            Doing::Flashing(flash) if flash.awaits(job) => flash.done(result),
            Doing::Acting(acting) if io::Pending::is(&acting.job, job) => acting.done(result),
            _ if self
                .parting
                .as_ref()
                .is_some_and(|it| io::Pending::is(&it.job, job)) =>
            {
                self.heard_last_words(result)
            }
            _ if self.plan.awaits(job) => self.plan.done(took_ms, result),
            _ => self.guess_done(job, took_ms, result),
        }
    }

    fn give_up(&mut self, cause: &str) {
        self.divert(Diversion::GivingUp, |walk| walk.give_up(cause));
    }

    /// Leaves the flow's own course. Each reason is acted on once.
    fn divert(&mut self, reason: Diversion, turn_aside: impl FnOnce(&mut Walk)) {
        if self.diverted < Some(reason) {
            self.diverted = Some(reason);
            self.drop_speech();
            self.speaker.stop(&mut self.out);
            let mut walk = self.plan.walk.clone();
            turn_aside(&mut walk);
            (self.plan, self.doing) = (Plan::new(walk), Doing::Nothing);
        }
    }

    fn log(&mut self) {
        self.record.duration_ms = self.now_ms;
        let secrets = self.plan.walk.secrets();
        if !secrets.is_empty() {
            self.record.mask(secrets, *secrets != self.masked);
            self.masked = secrets.clone();
        }
        self.out.push(Action::Log);
    }
}

#[cfg(test)]
mod tests;
