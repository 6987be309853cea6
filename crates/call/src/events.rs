//! Takes each event into the call: audio with its tones, DTMF keys, typed text, and finished jobs.

use super::io::{CallEvent, JobHandle, JobId, JobOutput};
use super::record::{CallOutcome, StageTimes};
use super::{Call, CallState, Diversion};
use tipring_flow::{CallerAnswer, Walk};
use tipring_language::Recognition;
use tipring_signal::{FRAME_MS, FRAME_SAMPLES, Frame, FrameAnalysis, Tone};

impl Call {
    /// Whether it began on a full box, and does not know of any room since. A reply that was prepared
    /// before [`CallEvent::SpeechRestored`] makes this true again.
    pub fn awaits_speech(&self) -> bool {
        self.plan.walk.awaits_speech()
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
                self.handle_audio(&heard, &played);
            }
            CallEvent::TimePassed { at_sample } => self.advance_clock(at_sample),
            CallEvent::Key(key) => self.handle_key(key, false),
            CallEvent::Typed(text) => self.handle_typed(text),
            CallEvent::Flashed { ok } => {
                if let Some(dialler) = self.state.dialler() {
                    dialler.flashed(ok, self.now_ms);
                }
            }
            CallEvent::Referred(result) => self.transferred(result),
            CallEvent::SpeechRestored => self.plan.walk.restore_speech(),
            CallEvent::Ended { by_caller: true } => self.handle_hang_up(CallOutcome::CallerHungUp),
            CallEvent::Ended { by_caller: false } => self.handle_hang_up(CallOutcome::Hangup),
            CallEvent::Done {
                job,
                took_ms,
                result,
            } => self.handle_job_done(job, took_ms, result),
        }
        self.update_turn();
        self.run_plan();
    }

    fn advance_clock(&mut self, at_sample: u64) {
        let frame_end_ms = (at_sample / FRAME_SAMPLES as u64 + 1) * FRAME_MS;
        self.now_ms = self.now_ms.max(frame_end_ms);
    }

    fn handle_audio(&mut self, heard: &Frame, played: &Frame) {
        let is_dialling = self.state.dialler().is_some();
        self.detectors.expect_ringing(is_dialling);
        let sound = self.detectors.push(heard, played);
        self.add_to_recording(&sound, played);
        // A message with a television in it is better than one that is lost.
        if matches!(self.state, CallState::Voicemail(_)) {
            self.room.forget_if_in_doubt();
        }
        let callers = self.room.push(&sound, !self.playback.is_idle());
        self.utterance.push(&sound, callers, self.room.gate());
        if let Some(key) = sound.key {
            self.handle_key(key, true);
        }
        if sound.key_down {
            self.keys.extend_press(self.now_ms);
        }
        if let CallState::Voicemail(recorder) = &mut self.state
            && recorder.tick(&mut self.utterance)
        {
            self.plan.interject(&self.plan.walk.time_limit_warning());
        }
        if let Some(dialler) = self.state.dialler() {
            dialler.hear(&sound);
        }
        // Dial tone is recognised once, but may come to matter only later.
        let lasting = self.detectors.hears_dial_tone().then_some(Tone::Dial);
        if let Some(tone) = sound.tone.map(|heard| heard.tone).or(lasting) {
            self.handle_tone(tone);
        }
        self.enforce_limits();
    }

    fn add_to_recording(&mut self, sound: &FrameAnalysis, played: &Frame) {
        let is_secret = self.masking.secret_pending || self.plan.asks_secret();
        let played = Some(played).filter(|_| !matches!(self.state, CallState::SendingKeys));
        let recording = &mut self.recording;
        // A copy of a secret is known only once it has been recognised.
        recording.is_held = self.utterance.has_words() && !self.plan.walk.secrets().is_empty();
        recording.push(sound, played, is_secret, self.now_ms, &mut self.out);
    }

    fn handle_tone(&mut self, tone: Tone) {
        if let Some(dialler) = self.state.dialler() {
            return dialler.tone(tone, self.now_ms, &mut self.playback, &mut self.out);
        }
        match tone {
            Tone::Fax
                if self.state.is_in_dialogue() || matches!(self.state, CallState::Voicemail(_)) =>
            {
                self.divert_flow(Diversion::Fax, Walk::handle_fax)
            }
            Tone::Dial if self.now_ms < self.stale_dial_tone_until_ms => {}
            Tone::Busy | Tone::Congestion | Tone::Dial => {
                self.handle_hang_up(CallOutcome::CallerHungUp)
            }
            _ => {}
        }
    }

    fn handle_key(&mut self, key: char, in_band: bool) {
        if !self.keys.is_new(key, in_band, self.now_ms) {
            return;
        }
        self.unbroken_speech_ms = 0;
        let question = self.plan.question();
        match &mut self.state {
            CallState::Voicemail(recorder) if key == '#' => recorder.close(&mut self.utterance),
            CallState::Voicemail(recorder)
                if key == '0'
                    && recorder.is_waiting_for_words()
                    && !self.utterance.has_words()
                    && self.plan.walk.allows_global_commands() =>
            {
                self.begin_turn(Some(key.into()), Some(0), StageTimes::default());
                self.plan.walk.handle_zero_before_voicemail();
                self.resume_walk();
            }
            state if !state.is_in_dialogue() => {}
            _ if question.is_some_and(|asked| !asked.keys && !asked.accepts_first_key(key)) => {}
            _ => {
                self.discard_utterance();
                // The 0 at the end of a number that was too long does not ask for the operator.
                let is_first = self.keys.entry.is_empty() && self.keys.waiting.is_empty();
                let ignores_burst = self.plan.question().is_some_and(|asked| {
                    asked.ignores_type_ahead || (asked.zero_is_operator && key == '0' && is_first)
                });
                self.keys.push(key, ignores_burst, self.now_ms);
            }
        }
    }

    fn handle_typed(&mut self, text: String) {
        self.discard_utterance();
        if let CallState::Voicemail(recorder) = &mut self.state {
            recorder.typed(self.plan.walk.secrets().masked(&text));
        } else if self.open_question().is_some() {
            self.answer_now(CallerAnswer::Words(Recognition::typed(&text)), 0);
        }
    }

    fn handle_job_done(&mut self, job: JobId, took_ms: u64, result: Result<JobOutput, String>) {
        self.out.finished(job);
        let is_last_words = self.last_words_job().is_some_and(|it| it.id() == job);
        match &mut self.state {
            CallState::Voicemail(recorder) if recorder.awaits(job) => recorder.done(result),
            CallState::Flashing(dialler) if dialler.awaits(job) => dialler.done(result),
            CallState::RunningEffect(effect) if JobHandle::is(&effect.job, job) => {
                effect.done(result)
            }
            _ if is_last_words => self.last_words_recognised(result),
            _ if self.plan.awaits(job) => self.plan.done(took_ms, result),
            _ => self.speculation_job_done(job, took_ms, result),
        }
    }
}
