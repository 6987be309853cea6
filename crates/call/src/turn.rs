//! Turn-taking. At each pause the words so far are recognised and a reply is made ready. The reply
//! starts once the pause is long enough for those words, and is taken back if the caller goes on.

use super::io::Urgency;
use super::plan::{Plan, PlanItem};
use super::record::{Checkpoint, StageTimes, Turn};
use super::speculation::{PreparedReply, Speculation};
use super::steps::StepState;
use super::{Call, endpointing};
use tipring_flow::{CallerAnswer, MASK, Question, Step, Walk};
use tipring_language::{Completeness, Recognition};

/// Voiced frames that make a line give way, and that show a caller to be going on.
const BARGE_IN_FRAMES: u32 = 8;
const RESUMED_SPEECH_FRAMES: u32 = 6;
/// New sound, in frames, that outdates a guess: a little voice, or a consonant's worth of hiss.
const STALE_VOICED_FRAMES: u32 = 2;
const STALE_SOUND_FRAMES: u32 = 6;
/// The pause after which words that answer nothing are let go.
const ASIDE_PAUSE_MS: u64 = 500;
const LONGEST_ANSWER_MS: u64 = 29_000;
const MAX_CUT_OFFS: u32 = 8;
/// A call with no good answer for this long is ended.
const NO_ANSWER_LIMIT_MS: u64 = 90_000;
#[derive(Default)]
pub(super) struct TurnTaking {
    pub guess: Option<Speculation>,
    undo: Option<Undo>,
    /// A line has stopped for the caller.
    yielding: bool,
    cut_offs: u32,
    last_sound_ms: Option<u64>,
    /// When the caller last gave a good answer, or was last kept waiting.
    pub last_progress_ms: u64,
}

/// The way back to a question whose answer may not have been finished.
struct Undo {
    walk: Walk,
    listen: PlanItem,
    bookmark: Checkpoint,
    until_ms: u64,
}

impl TurnTaking {
    /// Nothing that the call has begun can be taken back.
    pub fn is_committed(&self) -> bool {
        self.undo.is_none()
    }

    pub fn is_settled(&self) -> bool {
        self.undo.is_none() && self.guess.is_none()
    }

    pub fn is_yielding(&self) -> bool {
        self.yielding
    }

    /// Gives the latency, the first time that it is called in a turn.
    pub fn reply_began(&mut self, now_ms: u64) -> Option<u64> {
        let last_sound_ms = self.last_sound_ms.take()?;
        if let Some(undo) = &mut self.undo {
            undo.until_ms = undo.until_ms.max(now_ms + endpointing::OVERLAP_MS);
        }
        Some(now_ms - last_sound_ms)
    }
}

impl Call {
    pub(super) fn update_turn(&mut self) {
        if self.is_over()
            || self.disconnect.is_some()
            || !matches!(
                self.step_state,
                StepState::Idle | StepState::Listening { .. }
            )
        {
            return;
        }
        if let Some(undo) = &self.turns.undo {
            // A reply that is not ready yet can still be dropped at no cost.
            let preparing = self.turns.last_sound_ms.is_some()
                && matches!(self.plan.front(), Some(Step::Say(_) | Step::Query(_)));
            if self.utterance.since_snapshot.voiced >= RESUMED_SPEECH_FRAMES
                && self.turns.cut_offs < MAX_CUT_OFFS
            {
                self.roll_back();
            } else if !preparing
                && self.now_ms
                    >= undo.until_ms
                        + u64::from(
                            self.utterance
                                .since_snapshot
                                .voiced
                                .min(RESUMED_SPEECH_FRAMES),
                        ) * 30
            {
                self.commit();
            }
            return;
        }
        if !self.utterance.has_words() {
            (self.turns.guess, self.turns.yielding) = (None, false);
            return;
        }
        let overlong = self.utterance.length_ms() >= LONGEST_ANSWER_MS;
        if !self.accepts_speech() {
            // Words that run on past the line's end are kept for what follows it.
            if self.utterance.pause_ms >= ASIDE_PAUSE_MS || overlong {
                self.discard_utterance();
            }
            return;
        }
        self.barge_in();
        let fresh = self.utterance.since_snapshot;
        if !overlong && (fresh.voiced >= STALE_VOICED_FRAMES || fresh.sound >= STALE_SOUND_FRAMES) {
            self.turns.guess = None;
        }
        self.follow_speculation(if overlong {
            u64::MAX
        } else {
            self.utterance.pause_ms
        });
    }

    fn accepts_speech(&mut self) -> bool {
        let keypad_only = self.plan.is_asking() && self.open_question().is_none();
        let leaving = self.diverted.is_some();
        // Words that run on into a message are part of it. A sentence that has ended is heard for the request.
        let is_sentence_over =
            self.utterance.pause_ms >= ASIDE_PAUSE_MS && self.utterance.is_under_way();
        let before_message =
            matches!(self.plan.last(), Some(Step::Record { .. })) && !is_sentence_over;
        match self.plan.speech() {
            Some(speech) => speech.interruptible && !keypad_only && !before_message && !leaving,
            None => self.open_question().is_some() && self.keys.entry.is_empty(),
        }
    }

    /// The question that speech would now answer.
    pub(super) fn open_question(&self) -> Option<&Question> {
        self.plan
            .question()
            .filter(|question| question.speech && self.plan.is_asking())
    }

    fn barge_in(&mut self) {
        if !self.turns.yielding
            && self.utterance.all.voiced >= BARGE_IN_FRAMES
            && let Some(speech) = self.plan.speech().filter(|speech| speech.can_pause())
        {
            self.turns.yielding = true;
            if !self.playback.is_idle() {
                speech.repeat_piece();
                self.playback.stop(&mut self.out);
            }
        }
    }

    fn follow_speculation(&mut self, pause_ms: u64) {
        match self.turns.guess.take() {
            None if pause_ms >= endpointing::recognition_pause_ms(self.open_question()) => {
                self.start_first_pass(pause_ms)
            }
            Some(Speculation::Unclear(listen)) if pause_ms >= endpointing::SECOND_PASS_MS => {
                self.start_recognition(*listen, false)
            }
            Some(Speculation::Nothing) if pause_ms >= ASIDE_PAUSE_MS => self.discard_utterance(),
            Some(Speculation::Aside(words)) if pause_ms >= ASIDE_PAUSE_MS => {
                self.plan.walk.note_unprompted_words(&words);
                self.store_utterance_audio(Some(&words));
                self.discard_utterance();
                self.begin_turn(
                    Some(words),
                    Some(self.utterance.pause_ms),
                    StageTimes::default(),
                );
                match self.plan.speech() {
                    Some(speech) if speech.until_heard => speech.restart(),
                    Some(_) => self.skip_item(),
                    None => {}
                }
            }
            Some(Speculation::PreparedReply(mut reply)) => {
                let asked = reply
                    .heard
                    .as_ref()
                    .is_some_and(|words| words.ends_with('?'));
                let pointed = asked || reply.plan.compared_intents;
                let needed_ms = |question| {
                    endpointing::endpoint_pause_ms(
                        question,
                        reply.ending,
                        pointed,
                        self.turns.cut_offs,
                    )
                };
                match self.plan.question().map(needed_ms) {
                    Some(needed_ms)
                        if pause_ms >= needed_ms
                            && (pause_ms == u64::MAX || !self.utterance.has_faint_tail()) =>
                    {
                        self.reply(*reply, needed_ms)
                    }
                    _ => {
                        // Half a sentence is seldom the whole turn, so the cores are left free for the rest.
                        let worth_it = reply.ending <= Completeness::Fair || pause_ms >= 300;
                        if worth_it || matches!(reply.plan.front(), Some(Step::Query(_))) {
                            reply
                                .plan
                                .start_next_job(Urgency::Speculative, &mut self.out);
                        }
                        self.turns.guess = Some(Speculation::PreparedReply(reply));
                    }
                }
            }
            waiting => self.turns.guess = waiting,
        }
    }

    /// Starts a reply that can still be taken back.
    fn reply(&mut self, reply: PreparedReply, pause_ms: u64) {
        let (walk, listen) = self.leave_question();
        let until_ms = self.now_ms + endpointing::COMMIT_MS.saturating_sub(self.utterance.pause_ms);
        self.turns.undo = listen.map(|listen| Undo {
            walk,
            listen,
            bookmark: self.record.checkpoint(),
            until_ms,
        });
        let heard = reply.heard.clone();
        self.adopt_reply(reply, Some(self.utterance.pause_ms), pause_ms);
        self.store_utterance_audio(heard.as_deref());
        if self.utterance.length_ms() >= LONGEST_ANSWER_MS {
            self.commit();
        }
    }

    /// Gives the request the sound of the words that it has just taken, and the recording none of a secret.
    fn store_utterance_audio(&mut self, heard: Option<&str>) {
        match heard.is_some_and(|words| words.contains(MASK)) {
            true => self.recording.mute_last(self.utterance.samples().len()),
            false => self.plan.walk.attach_audio(self.utterance.samples()),
        }
    }

    /// Replies to an answer that is plainly finished. It ended `age_ms` ago.
    pub(super) fn answer_now(&mut self, answer: CallerAnswer, age_ms: u64) {
        let reply = self.prepare_reply(&answer, 0);
        self.leave_question();
        if reply.plan.is_retry()
            || reply
                .plan
                .question()
                .is_some_and(|question| question.ignores_type_ahead)
        {
            self.keys.waiting.clear();
        }
        let age_ms = reply.heard.as_ref().map(|_| age_ms);
        self.adopt_reply(reply, age_ms, age_ms.unwrap_or(0));
        self.give_up_if_stuck();
    }

    pub(super) fn handle_typed(&mut self, text: String) {
        self.discard_utterance();
        if let StepState::Recording(recorder) = &mut self.step_state {
            recorder.typed(self.plan.walk.secrets().masked(&text));
        } else if self.open_question().is_some() {
            self.answer_now(CallerAnswer::Words(Recognition::typed(&text)), 0);
        }
    }

    fn leave_question(&mut self) -> (Walk, Option<PlanItem>) {
        self.secret_pending = self.plan.question().is_some_and(|question| question.secret);
        while self.plan.items.len() > 1 {
            self.skip_item();
        }
        self.begin_item();
        self.step_state = StepState::Idle;
        self.turns.yielding = false;
        (self.plan.walk.clone(), self.plan.items.pop_front())
    }

    fn adopt_reply(&mut self, mut reply: PreparedReply, age_ms: Option<u64>, pause_ms: u64) {
        if reply.heard.is_some() && !reply.plan.follows_no_match() {
            self.turns.last_progress_ms = self.now_ms;
        }
        reply.plan.faults.splice(..0, self.plan.faults.drain(..));
        self.plan = reply.plan;
        self.begin_turn(
            reply.heard,
            age_ms,
            StageTimes {
                pause_ms,
                hear_ms: reply.hear_ms,
                ..StageTimes::default()
            },
        );
    }

    /// `age_ms` is the time since the caller's last sound.
    pub(super) fn begin_turn(
        &mut self,
        heard: Option<String>,
        age_ms: Option<u64>,
        stages: StageTimes,
    ) {
        self.turns.last_sound_ms = age_ms.map(|age_ms| self.now_ms.saturating_sub(age_ms));
        self.record.turns.push(Turn {
            at_ms: self.now_ms,
            cut_offs: self.turns.cut_offs,
            heard,
            stages,
            ..Turn::default()
        });
        self.out.turn += 1;
    }

    fn roll_back(&mut self) {
        let Some(Undo {
            walk,
            listen,
            bookmark,
            ..
        }) = self.turns.undo.take()
        else {
            return;
        };
        self.playback.stop(&mut self.out);
        self.record.roll_back_to(bookmark);
        self.pending_effects.clear();
        self.turns.cut_offs += u32::from(self.turns.last_sound_ms.take().is_none());
        self.plan = Plan::new(walk);
        self.plan.items.push_back(listen);
        self.step_state = StepState::Idle;
    }

    pub(super) fn commit(&mut self) {
        if self.turns.undo.take().is_some() {
            self.utterance.drop_snapshot();
            self.turns.cut_offs = 0;
            self.run_pending_effects();
            self.log();
            self.give_up_if_stuck();
        }
    }

    fn give_up_if_stuck(&mut self) {
        // An author who allows long silences is not overruled.
        let limit_ms = self
            .plan
            .question()
            .map(|question| NO_ANSWER_LIMIT_MS.max(4 * question.timeout_ms));
        if limit_ms.is_some_and(|limit_ms| self.now_ms - self.turns.last_progress_ms >= limit_ms)
            && (self.plan.follows_no_match() || self.record.current_turn().heard.is_none())
        {
            self.give_up("the caller gave no answer that fitted for 90 s");
        }
    }

    /// Settles the last turn, and lets go of any words since.
    pub(super) fn discard_utterance(&mut self) {
        self.commit();
        self.utterance.clear();
        self.turns.guess = None;
        self.turns.yielding = false;
    }
}
