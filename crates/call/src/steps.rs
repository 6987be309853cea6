//! Carries out the plan's steps in order: speaking, listening, voicemail, transfers and hanging up.

use std::mem::take;

use super::dialler::Dialler;
use super::io::{CallAction, Urgency};
use super::record::{CallOutcome, StageTimes};
use super::speech::{LogText, NextPiece, Speech};
use super::voicemail::{VoicemailRecorder, beep};
use super::{Call, CallState, endpointing};
use tipring_flow::verbs::Mode;
use tipring_flow::{BackgroundEffect, CallerAnswer, Exit, Step};

/// A PBX's dial tone may outlast the flash that takes the caller back, and is soon recognised.
const STALE_DIAL_TONE_MS: u64 = 2_000;
const MAX_FAULTS: usize = 100;

impl Call {
    pub(super) fn run_plan(&mut self) {
        while !self.is_over() && self.advance() {
            if self.state.is_committed() {
                self.run_pending_effects();
            }
        }
        let room = MAX_FAULTS.saturating_sub(self.record.faults.len());
        let faults = self.plan.faults.drain(..).take(room);
        self.record.faults.extend(faults);
        if !self.is_over() {
            self.plan.start_next_job(Urgency::Now, &mut self.out);
        }
    }

    /// True when the front item is finished, so that there may be more to do.
    fn advance(&mut self) -> bool {
        match self.plan.front() {
            _ if matches!(self.state, CallState::Dialling(_)) => self.dial_out(),
            _ if self.last_words_job().is_some() => false,
            None | Some(Step::Query(_)) => false,
            // What comes straight after the caller's last words is done even if they have gone.
            Some(Step::Background(_)) => self.queue_effect(),
            Some(Step::Act { .. }) => self.run_effect(),
            Some(Step::Record { .. }) if matches!(self.state, CallState::Voicemail(_)) => {
                self.record_message()
            }
            Some(_) if let Some(disconnect) = &self.disconnect => {
                self.finish(disconnect.ending);
                false
            }
            Some(Step::Say(_)) => self.speak(),
            Some(Step::Listen(_)) => self.listen(),
            // The steps below cannot be rolled back.
            Some(_) if !self.state.is_committed() => false,
            Some(Step::Record(details)) => {
                self.message_count += 1;
                let rules = self.plan.walk.transcript_rules();
                let recorder = VoicemailRecorder::new(self.message_count, details.clone(), rules);
                self.state = CallState::Voicemail(recorder);
                self.begin_item();
                self.keys.waiting.clear();
                if !self.utterance.is_under_way() {
                    self.utterance.clear();
                    self.playback.play(&beep(), &mut self.out);
                }
                self.log();
                false
            }
            Some(Step::Transfer(_)) => self.transfer(),
            Some(Step::Press { .. }) => self.press(),
            Some(Step::HangUp) => {
                self.begin_item();
                self.finish(CallOutcome::Hangup);
                false
            }
        }
    }

    /// Notes that the call has reached the front item.
    pub(super) fn begin_item(&mut self) {
        if let Some(item) = self.plan.items.front_mut().filter(|item| !item.begun) {
            item.begun = true;
            self.record.path.append(&mut item.traced.trace.entered);
            self.record.links.append(&mut item.traced.trace.links);
            self.plan.faults.append(&mut item.traced.trace.faults);
            if let Some(matched) = item.traced.trace.matched {
                self.record.current_turn().unmatched = !matched;
            }
            self.record.vars = item.traced.vars.clone();
        }
    }

    /// Drops the front item, and stops its speech.
    pub(super) fn skip_item(&mut self) {
        self.begin_item();
        self.playback.stop(&mut self.out);
        self.plan.pop();
    }

    fn speak(&mut self) -> bool {
        self.begin_item();
        let typed_ahead = self.plan.question().is_some_and(|question| {
            let mut keys = self.keys.waiting.iter();
            keys.any(|key| question.accepts_first_key(*key))
        });
        let Some(speech) = self.plan.speech() else {
            return false;
        };
        if typed_ahead && speech.interruptible && !speech.until_heard {
            self.skip_item();
            return true;
        }
        let is_paused = matches!(self.state, CallState::Hearing { barged_in, .. } if barged_in);
        let finished = !is_paused && self.play_front();
        if finished {
            self.plan.pop();
        }
        finished
    }

    /// Plays the front item's speech as it becomes ready. True when none is left.
    pub(super) fn play_front(&mut self) -> bool {
        while self.playback.is_idle() {
            let front = self.plan.items.front_mut();
            let speech = front.and_then(|item| item.speech.as_mut());
            match speech.map_or(NextPiece::Finished, Speech::next) {
                NextPiece::Play(audio, entry) => {
                    self.playback.play(&audio, &mut self.out);
                    entry.into_iter().for_each(|entry| self.log_said(entry));
                }
                NextPiece::Wait => return false,
                NextPiece::Finished => return true,
            }
        }
        false
    }

    /// The flow begins once somebody has answered. A menu is listened to from its first word.
    fn dial_out(&mut self) -> bool {
        let result = match self.disconnect {
            Some(_) => Some(Err(Exit::Failed)),
            None => self.poll_dialler(),
        };
        let listens_first = matches!(self.plan.front(), Some(Step::Listen(_)));
        match result {
            None if listens_first && self.state.dialler().is_some_and(|it| it.is_answered()) => {}
            None => return false,
            Some(Ok(())) => self.utterance.clear(),
            Some(Err(exit)) => {
                let fault = format!("the call ended in `{}`", exit.name());
                self.record.faults.push(fault);
                self.finish(CallOutcome::NotAnswered);
            }
        }
        self.state = CallState::Idle;
        true
    }

    fn poll_dialler(&mut self) -> Option<Result<(), Exit>> {
        let (dialler, out) = (self.state.dialler()?, &mut self.out);
        dialler.poll(self.now_ms, &mut self.utterance, &mut self.playback, out)
    }

    fn log_said(&mut self, entry: LogText) {
        let latency_ms = self.reply_began();
        let turn = self.record.current_turn();
        if turn.said.is_empty() {
            turn.latency_ms = latency_ms;
            turn.stages = StageTimes {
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
        let Some(no_input_at_ms) = self.plan.no_input_at_ms else {
            let timeout_ms = endpointing::no_input_timeout_ms(question);
            self.plan.no_input_at_ms = Some(self.now_ms + timeout_ms);
            self.masking.secret_pending = false;
            if self.state.is_committed() {
                self.log();
            }
            return true;
        };
        let mut whole = false;
        while !whole && let Some(key) = self.keys.waiting.pop_front() {
            if !self.keys.entry.is_empty() || question.accepts_first_key(key) {
                self.keys.entry.push(key);
                whole = question.is_entry_complete(&self.keys.entry);
            }
        }
        let short_wait_ms = question.short_key_wait_ms(&self.keys.entry);
        let wait_ms = (short_wait_ms.filter(|_| question.end_silence_ms.is_none()))
            .unwrap_or_else(|| endpointing::next_key_timeout_ms(question));
        let entry_ends_ms = self.keys.last_ms + wait_ms;
        if whole || (!self.keys.entry.is_empty() && self.now_ms >= entry_ends_ms) {
            let keys = self.keys.finish_entry();
            self.answer_now(CallerAnswer::Keys(keys), self.now_ms - self.keys.last_ms);
        } else if self.now_ms >= no_input_at_ms
            && self.keys.entry.is_empty()
            && !self.utterance.may_have_words()
            && matches!(self.state, CallState::Idle)
        {
            self.answer_now(CallerAnswer::Silence, 0);
        } else {
            return false;
        }
        true
    }

    fn record_message(&mut self) -> bool {
        self.play_front();
        let CallState::Voicemail(recorder) = &mut self.state else {
            return false;
        };
        let Some(stored) = recorder.poll(&mut self.out) else {
            return false;
        };
        let is_cough = stored == Ok(None) && recorder.has_only_noise();
        self.plan.faults.append(&mut recorder.faults);
        let transcript = stored.clone().ok().flatten();
        let is_command = |words: &String| self.plan.walk.is_only_global_command(words);
        if is_cough || self.disconnect.is_none() && transcript.as_ref().is_some_and(is_command) {
            self.pending_effects
                .push(BackgroundEffect::Discard(self.message_count));
        }
        if transcript.is_some() || self.disconnect.is_none() {
            let pause_ms = transcript.as_ref().map_or(0, |_| self.utterance.pause_ms);
            let age_ms = transcript.as_ref().map(|_| pause_ms);
            self.begin_turn(transcript, age_ms, StageTimes::after_pause(pause_ms));
        }
        self.plan.walk.handle_recording(stored);
        self.resume_walk();
        // The transcript belongs in the log even if the call goes no further.
        if let (Some(item), Some(_)) = (self.plan.items.front(), &self.disconnect) {
            self.record.vars = item.traced.vars.clone();
        }
        true
    }

    fn transfer(&mut self) -> bool {
        self.begin_item();
        let Some(Step::Transfer(transfer)) = self.plan.front() else {
            return false;
        };
        match self.state {
            CallState::Flashing(_) => {
                let result = self.poll_dialler();
                return result.map(|result| self.transferred(result)).is_some();
            }
            CallState::Referring => {}
            _ if self.line.can_refer => {
                self.out.push(CallAction::Refer(transfer.clone()));
                self.state = CallState::Referring;
            }
            _ => {
                let lexicon = &self.plan.walk.site().lexicon;
                let dialler = Dialler::flash(transfer, self.line.country, lexicon, &mut self.out);
                self.state = CallState::Flashing(dialler);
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
                self.finish(CallOutcome::Transfer);
            }
            Err(exit) => {
                let fault = format!("the transfer to {} ended in `{}`", transfer.to, exit.name());
                self.plan.faults.push(fault);
                self.detectors.forget_tones();
                self.stale_dial_tone_until_ms = self.now_ms + STALE_DIAL_TONE_MS;
                self.utterance.clear();
                self.plan.walk.handle_failed_transfer(exit);
                self.resume_walk();
            }
        }
    }

    /// Goes on after the walk has been told how the front item went.
    pub(super) fn resume_walk(&mut self) {
        self.timing.last_progress_ms = self.now_ms;
        self.state = CallState::Idle;
        self.skip_item();
        self.plan.extend();
    }
}
