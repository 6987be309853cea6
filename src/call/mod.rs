//! One call as a state machine: [`Call::handle`] an event, then [`Call::poll`] until it gives nothing.

mod io;
mod keys;
mod pace;
mod perform;
mod plan;
mod record;
mod recorder;
mod speaker;
mod speech;
mod transfer;
mod turn;
mod utterance;

use crate::flow::{Step, Walk};
use crate::signal::{Country, Ear, FRAME_MS, FRAME_SAMPLES, Sound, Tone};
use io::Outbound;
pub use io::{Action, Event, Job, JobId, MessagePart, Output, Urgency};
use keys::Keys;
use perform::Doing;
use plan::Plan;
pub use record::{Outcome, Record, Stages, Turn};
use speaker::Speaker;
use turn::Turns;
use utterance::Utterance;

const LONGEST_CALL_MS: u64 = 3_600_000;

/// What a call must know of its line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wire {
    pub country: Country,
    /// The line transfers by its own signalling, and needs no flash.
    pub refer: bool,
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
    messages: u32,
    /// Tones until then are left over from a failed transfer.
    deaf_to_tones_until_ms: u64,
    /// The caller is no longer there, and the call ends so once its work is stored.
    lost: Option<Outcome>,
    giving_up: bool,
}

impl Call {
    pub fn new(walk: Walk, wire: Wire) -> Call {
        let mut call = Call {
            wire,
            now_ms: 0,
            ear: Ear::new(wire.country),
            utterance: Utterance::default(),
            keys: Keys::default(),
            speaker: Speaker::default(),
            plan: Plan::new(walk),
            doing: Doing::Nothing,
            turns: Turns::default(),
            record: Record {
                turns: vec![Turn::default()],
                ..Record::default()
            },
            out: Outbound::default(),
            messages: 0,
            deaf_to_tones_until_ms: 0,
            lost: None,
            giving_up: false,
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
                self.now_ms = (at_sample / FRAME_SAMPLES as u64 + 1) * FRAME_MS;
                self.speaker.taken(taken_samples, &mut self.out);
                let sound = self.ear.push(&heard, &played);
                self.sound(&sound);
            }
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
            self.speaker.play(&recorder::beep(), &mut self.out);
        }
        match (&mut self.doing, sound.tone.as_ref().map(|heard| heard.tone)) {
            (Doing::Flashing(flash), Some(tone)) => {
                flash.tone(tone, &mut self.speaker, &mut self.out)
            }
            (_, Some(Tone::Busy | Tone::Congestion | Tone::Dial))
                if self.now_ms >= self.deaf_to_tones_until_ms =>
            {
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
            Doing::Recording(_) | Doing::Flashing(_) | Doing::Referring => {}
            _ if self.plan.question().is_some_and(|question| !question.keys) => {}
            _ => {
                self.drop_speech();
                self.keys.push(key, self.now_ms);
            }
        }
    }

    fn done(&mut self, job: JobId, took_ms: u64, result: Result<Output, String>) {
        self.out.finished(job);
        match &mut self.doing {
            Doing::Recording(recorder) if recorder.awaits(job) => recorder.done(result),
            Doing::Flashing(flash) if flash.awaits(job) => flash.done(result),
            _ if self.plan.awaits(job) => self.plan.done(took_ms, result),
            _ => self.guess_done(job, took_ms, result),
        }
    }

    fn lose_caller(&mut self, outcome: Outcome) {
        self.lost.get_or_insert(outcome);
        if let Doing::Recording(recorder) = &mut self.doing {
            recorder.close(&mut self.utterance);
        }
        self.drop_speech();
        self.speaker.stop(&mut self.out);
    }

    fn give_up(&mut self, cause: &str) {
        if !std::mem::replace(&mut self.giving_up, true) {
            self.drop_speech();
            self.speaker.stop(&mut self.out);
            let mut walk = self.plan.walk.clone();
            walk.give_up(cause);
            (self.plan, self.doing) = (Plan::new(walk), Doing::Nothing);
        }
    }

    fn finish(&mut self, outcome: Outcome) {
        self.record.outcome = outcome;
        self.log();
    }

    fn log(&mut self) {
        self.record.duration_ms = self.now_ms;
        self.out.push(Action::Log);
    }
}

#[cfg(test)]
mod tests;
