//! Carries out the plan, one item after another.

use std::mem::take;

use super::act::Acting;
use super::io::{Action, Urgency};
use super::record::{Outcome, Stages};
use super::recorder::{Recorder, beep};
use super::speech::{Entry, Next, Speech};
use super::transfer::Flash;
use super::{Call, pace};
use tipring_flow::verbs::Mode;
use tipring_flow::{Answer, Deed, Exit, Step};

/// A PBX's dial tone may outlast the flash that takes the caller back, and is soon recognised.
const STALE_DIAL_TONE_MS: u64 = 2_000;
const MAX_FAULTS: usize = 100;

/// How far the plan's front item has got.
pub(super) enum Doing {
    Nothing,
    Listening { until_ms: u64 },
    Recording(Recorder),
    Flashing(Flash),
    Referring,
    Acting(Acting),
    Pressing,
}

impl Call {
    pub(super) fn perform(&mut self) {
        while !self.is_over() && self.advance() {
            if self.turns.is_committed() {
                self.do_deeds();
            }
        }
        let room = MAX_FAULTS.saturating_sub(self.record.faults.len());
        self.record
            .faults
            .extend(self.plan.faults.drain(..).take(room));
        if !self.is_over() {
            self.plan.prepare(Urgency::Now, &mut self.out);
        }
    }

    /// True when the front item is finished, so that there may be more to do.
    fn advance(&mut self) -> bool {
        match self.plan.front() {
            _ if self.wire.reaching.is_some() => self.dial_out(),
            _ if self.parting.as_ref().is_some_and(|it| it.job.is_some()) => false,
            None | Some(Step::Consult(_)) => false,
            // What comes straight after the caller's last words is done even if they have gone.
            Some(Step::Do(_)) => self.put_by(),
            Some(Step::Act { .. }) => self.act(),
            Some(Step::Record { .. }) if matches!(self.doing, Doing::Recording(_)) => {
                self.record_message()
            }
            Some(_) if let Some(parting) = &self.parting => {
                self.finish(parting.ending);
                false
            }
            Some(Step::Say(_)) => self.speak(),
            Some(Step::Listen(_)) => self.listen(),
            // What follows cannot be taken back.
            Some(_) if !self.turns.is_committed() => false,
            Some(Step::Record(envelope)) => {
                self.messages += 1;
                self.doing = Doing::Recording(Recorder::new(self.messages, envelope.clone()));
                self.begin_item();
                self.keys.waiting.clear();
                if !self.utterance.is_under_way() {
                    self.utterance.forget();
                    self.speaker.play(&beep(), &mut self.out);
                }
                self.log();
                false
            }
            Some(Step::Transfer(_)) => self.transfer(),
            Some(Step::Press { .. }) => self.press(),
            Some(Step::HangUp) => {
                self.begin_item();
                self.finish(Outcome::Hangup);
                false
            }
        }
    }

    /// Notes that the call has reached the front item.
    pub(super) fn begin_item(&mut self) {
        if let Some(item) = self.plan.items.front_mut().filter(|item| !item.begun) {
            item.begun = true;
            self.record.path.append(&mut item.stride.entered);
            self.record.links.append(&mut item.stride.links);
            self.plan.faults.append(&mut item.stride.faults);
            if let Some(matched) = item.stride.matched {
                self.record.turn().unmatched = !matched;
            }
            self.record.vars = item.stride.vars.shown();
            self.vars = item.stride.vars.clone();
        }
    }

    /// Passes the front item, and stops it if it is a line.
    pub(super) fn skip_item(&mut self) {
        self.begin_item();
        self.speaker.stop(&mut self.out);
        self.plan.pop();
        self.doing = Doing::Nothing;
    }

    fn speak(&mut self) -> bool {
        self.begin_item();
        let typed_ahead = self.plan.question().is_some_and(|question| {
            self.keys
                .waiting
                .iter()
                .any(|key| question.opens_with(*key))
        });
        let Some(speech) = self.plan.speech() else {
            return false;
        };
        if typed_ahead && speech.interruptible && !speech.until_heard {
            self.skip_item();
            return true;
        }
        let finished = !self.turns.is_yielding() && self.play_front();
        if finished {
            self.plan.pop();
        }
        finished
    }

    /// Plays the front item's speech as it becomes ready. True when none is left.
    pub(super) fn play_front(&mut self) -> bool {
        while self.speaker.is_idle() {
            match self
                .plan
                .items
                .front_mut()
                .and_then(|item| item.speech.as_mut())
                .map_or(Next::Finished, Speech::next)
            {
                Next::Play(audio, entry) => {
                    self.speaker.play(&audio, &mut self.out);
                    entry.into_iter().for_each(|entry| self.note_said(entry));
                }
                Next::Wait => return false,
                Next::Finished => return true,
            }
        }
        false
    }

    /// The flow begins once somebody has answered. A menu is listened to from its first word.
    fn dial_out(&mut self) -> bool {
        let Doing::Flashing(dialling) = &mut self.doing else {
            return false;
        };
        let result = match self.parting {
            Some(_) => Some(Err(Exit::Failed)),
            None => dialling.work(
                self.now_ms,
                &mut self.utterance,
                &mut self.speaker,
                &mut self.out,
            ),
        };
        let listens_first = matches!(
            self.plan.items.front().map(|item| &item.stride.step),
            Some(Step::Listen(_))
        );
        match result {
            None if listens_first && dialling.is_answered() => {}
            None => return false,
            Some(Ok(())) => self.utterance.forget(),
            Some(Err(exit)) => {
                self.record
                    .faults
                    .push(format!("the call ended in `{}`", exit.name()));
                self.finish(Outcome::NotAnswered);
            }
        }
        (self.wire.reaching, self.doing) = (None, Doing::Nothing);
        true
    }

    fn note_said(&mut self, entry: Entry) {
        let latency_ms = self.turns.reply_began(self.now_ms);
        let turn = self.record.turn();
        if turn.said.is_empty() {
            turn.latency_ms = latency_ms;
            turn.stages = Stages {
                pause_ms: turn.stages.pause_ms,
                hear_ms: turn.stages.hear_ms,
                ..take(&mut self.plan.stages)
            };
        } else if entry.new_line {
            turn.said.push('\n');
        }
        turn.said.push_str(&entry.text);
        turn.source = turn.source.max(entry.source);
    }

    fn listen(&mut self) -> bool {
        self.begin_item();
        let Some(question) = self.plan.question() else {
            return false;
        };
        let Doing::Listening { until_ms } = self.doing else {
            self.doing = Doing::Listening {
                until_ms: self.now_ms + pace::patience_ms(question),
            };
            self.hushed = false;
            if self.turns.is_committed() {
                self.log();
            }
            return true;
        };
        let mut whole = false;
        while !whole && let Some(key) = self.keys.waiting.pop_front() {
            if !self.keys.entry.is_empty() || question.opens_with(key) {
                self.keys.entry.push(key);
                whole = question.keys_are_whole(&self.keys.entry);
            }
        }
        let next_key_ms = question
            .end_silence_ms
            .unwrap_or(pace::NEXT_KEY_MS.max(question.timeout_ms.min(5_000)));
        if whole || (!self.keys.entry.is_empty() && self.now_ms >= self.keys.last_ms + next_key_ms)
        {
            let keys = self.keys.finish_entry();
            self.answer_now(Answer::Keys(keys), self.now_ms - self.keys.last_ms);
        } else if self.now_ms >= until_ms
            && self.keys.entry.is_empty()
            && !self.utterance.may_have_words()
            && self.turns.is_settled()
        {
            self.answer_now(Answer::Silence, 0);
        } else {
            return false;
        }
        true
    }

    fn record_message(&mut self) -> bool {
        self.play_front();
        let Doing::Recording(recorder) = &mut self.doing else {
            return false;
        };
        let Some(stored) = recorder.work(self.plan.walk.language(), &mut self.out) else {
            return false;
        };
        let is_cough = stored == Ok(None) && recorder.has_only_noise();
        self.plan.faults.append(&mut recorder.faults);
        let transcript = stored.clone().ok().flatten();
        let is_order = |words: &String| self.plan.walk.is_order_alone(words);
        if is_cough || self.parting.is_none() && transcript.as_ref().is_some_and(is_order) {
            self.deeds.push(Deed::Discard(self.messages));
        }
        if transcript.is_some() || self.parting.is_none() {
            let pause_ms = transcript.as_ref().map_or(0, |_| self.utterance.pause_ms);
            self.begin_turn(
                transcript.clone(),
                transcript.map(|_| pause_ms),
                Stages {
                    pause_ms,
                    ..Stages::default()
                },
            );
        }
        self.plan.walk.recorded(stored);
        self.resume_walk();
        // The transcript belongs in the log even if the call goes no further.
        if let Some(item) = self.plan.items.front().filter(|_| self.parting.is_some()) {
            self.record.vars = item.stride.vars.shown();
            self.vars = item.stride.vars.clone();
        }
        true
    }

    fn transfer(&mut self) -> bool {
        self.begin_item();
        let Some(Step::Transfer(transfer)) = self.plan.front() else {
            return false;
        };
        match &mut self.doing {
            Doing::Flashing(flash) => {
                let result = flash.work(
                    self.now_ms,
                    &mut self.utterance,
                    &mut self.speaker,
                    &mut self.out,
                );
                return result.map(|result| self.transferred(result)).is_some();
            }
            Doing::Referring => {}
            _ if self.wire.refer => {
                self.out.push(Action::Refer(transfer.clone()));
                self.doing = Doing::Referring;
            }
            _ => {
                self.doing = Doing::Flashing(Flash::begin(
                    transfer,
                    self.wire.country,
                    &self.plan.walk.site().lexicon,
                    &mut self.out,
                ))
            }
        }
        false
    }

    pub(super) fn transferred(&mut self, result: Result<(), Exit>) {
        let Some(Step::Transfer(transfer)) = self.plan.front() else {
            return;
        };
        match result {
            Ok(()) => {
                self.record.to = Some(transfer.to.clone());
                self.record.blind = transfer.mode == Mode::Blind;
                self.finish(Outcome::Transfer);
            }
            Err(exit) => {
                self.plan.faults.push(format!(
                    "the transfer to {} ended in `{}`",
                    transfer.to,
                    exit.name()
                ));
                self.ear.forget_tones();
                self.stale_dial_tone_until_ms = self.now_ms + STALE_DIAL_TONE_MS;
                self.utterance.forget();
                self.plan.walk.not_transferred(exit);
                self.resume_walk();
            }
        }
    }

    /// Goes on after the walk has been told how the front item went.
    pub(super) fn resume_walk(&mut self) {
        self.turns.last_good_ms = self.now_ms;
        self.skip_item();
        self.plan.extend();
    }
}
