//! Starts the reply to an answer. A reply to speech is provisional: it is rolled back if the caller
//! goes on speaking, and its effects wait until it is committed.

use std::mem::replace;

use super::plan::Plan;
use super::record::{Checkpoint, StageTimes, Turn};
use super::speculation::PreparedReply;
use super::{Call, CallState, endpointing};
use tipring_flow::{CallerAnswer, MASK, Step};
use tipring_language::{AnswerKind, Completeness};

/// Voiced frames which show that the caller has gone on.
const RESUMED_SPEECH_FRAMES: u32 = 6;
/// Each voiced frame short of that puts the commit off by this long.
const COMMIT_DELAY_PER_FRAME_MS: u64 = 30;
const MAX_CUT_OFFS: u32 = 8;
/// A call with no good answer for this long is ended.
const NO_ANSWER_LIMIT_MS: u64 = 90_000;

/// The way back to a question whose answer may not have been finished.
pub(super) struct Rollback {
    /// Holds only the question.
    plan: Plan,
    checkpoint: Checkpoint,
    commit_at_ms: u64,
    /// The commit waits until then if the reply is still being spoken.
    same_turn_until_ms: u64,
}

/// The times and counts that outlast a change of state.
#[derive(Default)]
pub(super) struct TurnTiming {
    /// How often a reply had begun and was rolled back, since the last commit.
    pub cut_offs: u32,
    /// How often a prompt has been paused for nothing, since words last answered one.
    pub false_barge_ins: u32,
    /// The time of the caller's last sound, until the reply to it begins to play.
    unanswered_since_ms: Option<u64>,
    /// When the caller last gave a good answer, or was last kept waiting.
    pub last_progress_ms: u64,
}

impl Call {
    pub(super) fn reply_provisionally(&mut self, reply: PreparedReply, endpoint_ms: u64) {
        let age_ms = self.utterance.pause_ms;
        let is_free = self
            .plan
            .question()
            .is_some_and(|it| it.expect.kind == AnswerKind::Text);
        let is_open = is_free && reply.completeness != Completeness::Whole;
        let same_turn_ms = if is_open {
            endpointing::SAME_TURN_MS
        } else {
            0
        };
        // A recording does not give the value that was asked for.
        if !is_free && !reply.plan.follows_no_match() {
            self.unbroken_speech_ms = 0;
        }
        self.room.note_caller(self.utterance.peak_dbm0());
        if self.plan.speech().is_some() {
            self.timing.false_barge_ins = 0;
        }
        self.leave_question();
        let mut plan = Plan::new(self.plan.walk.clone());
        plan.items.append(&mut self.plan.items);
        self.state = CallState::Provisional(Box::new(Rollback {
            plan,
            checkpoint: self.record.checkpoint(),
            commit_at_ms: self.now_ms + endpointing::COMMIT_MS.saturating_sub(age_ms),
            same_turn_until_ms: self.now_ms + same_turn_ms.saturating_sub(age_ms),
        }));
        let heard = reply.heard.clone();
        self.adopt_reply(reply, Some(age_ms), endpoint_ms);
        self.store_utterance_audio(heard.as_deref());
        if self.utterance.is_too_long() {
            self.commit();
        }
    }

    /// Replies to an answer that is plainly finished: keys, silence or typed text. It ended `age_ms` ago.
    pub(super) fn answer_now(&mut self, answer: CallerAnswer, age_ms: u64) {
        let reply = self.prepare_reply(&answer, 0);
        if matches!(answer, CallerAnswer::Keys(_)) {
            self.unbroken_speech_ms = 0;
        }
        self.leave_question();
        let next_question = reply.plan.question();
        if reply.plan.is_retry() || next_question.is_some_and(|next| next.ignores_type_ahead) {
            self.keys.waiting.clear();
        }
        let age_ms = reply.heard.as_ref().map(|_| age_ms);
        self.adopt_reply(reply, age_ms, age_ms.unwrap_or(0));
        self.give_up_if_stuck();
    }

    /// Skips what is left of the prompt, so that the plan holds only the question.
    fn leave_question(&mut self) {
        self.masking.secret_pending = self.plan.asks_secret();
        while self.plan.items.len() > 1 {
            self.skip_item();
        }
        self.begin_item();
        if let CallState::Hearing { barged_in, .. } = &mut self.state {
            *barged_in = false;
        }
    }

    fn adopt_reply(&mut self, mut reply: PreparedReply, age_ms: Option<u64>, pause_ms: u64) {
        if reply.heard.is_some() && !reply.plan.follows_no_match() {
            self.timing.last_progress_ms = self.now_ms;
        }
        reply.plan.faults.splice(..0, self.plan.faults.drain(..));
        self.plan = reply.plan;
        let mut stages = StageTimes::after_pause(pause_ms);
        stages.hear_ms = reply.hear_ms;
        self.begin_turn(reply.heard, age_ms, stages);
    }

    /// Adds a turn to the record. `age_ms` is the time since the caller's last sound.
    pub(super) fn begin_turn(
        &mut self,
        heard: Option<String>,
        age_ms: Option<u64>,
        stages: StageTimes,
    ) {
        self.timing.unanswered_since_ms = age_ms.map(|age_ms| self.now_ms.saturating_sub(age_ms));
        self.record.turns.push(Turn {
            at_ms: self.now_ms,
            cut_offs: self.timing.cut_offs,
            heard,
            stages,
            ..Turn::default()
        });
        self.out.turn += 1;
    }

    /// Attaches the utterance's audio to the caller's request or, if it holds a secret, mutes it in the recording.
    pub(super) fn store_utterance_audio(&mut self, heard: Option<&str>) {
        match heard.is_some_and(|words| words.contains(MASK)) {
            true => self.recording.mute_last(self.utterance.samples().len()),
            false => self.plan.walk.attach_audio(self.utterance.samples()),
        }
    }

    /// Notes that the reply is playing. Gives the latency, the first time that it is called in a turn.
    pub(super) fn reply_began(&mut self) -> Option<u64> {
        let last_sound_ms = self.timing.unanswered_since_ms.take()?;
        if let CallState::Provisional(rollback) = &mut self.state {
            let overlap_ends_ms = self.now_ms + endpointing::OVERLAP_MS;
            rollback.commit_at_ms = rollback.commit_at_ms.max(overlap_ends_ms);
        }
        Some(self.now_ms - last_sound_ms)
    }

    pub(super) fn commit_or_roll_back(&mut self) {
        let CallState::Provisional(rollback) = &self.state else {
            return;
        };
        let voiced = self.utterance.since_snapshot.voiced;
        let delay_ms = u64::from(voiced.min(RESUMED_SPEECH_FRAMES)) * COMMIT_DELAY_PER_FRAME_MS;
        // A reply that is not ready yet can still be dropped at no cost.
        let is_preparing = self.timing.unanswered_since_ms.is_some()
            && matches!(self.plan.front(), Some(Step::Say(_) | Step::Query(_)));
        let commit_at_ms = match self.plan.front() {
            Some(Step::Say(_)) => rollback.commit_at_ms.max(rollback.same_turn_until_ms),
            _ => rollback.commit_at_ms,
        };
        if voiced >= RESUMED_SPEECH_FRAMES && self.timing.cut_offs < MAX_CUT_OFFS {
            self.roll_back();
        } else if !is_preparing && self.now_ms >= commit_at_ms + delay_ms {
            self.commit();
        }
    }

    fn roll_back(&mut self) {
        if let CallState::Provisional(rollback) = replace(&mut self.state, CallState::Idle) {
            self.playback.stop(&mut self.out);
            self.record.roll_back_to(rollback.checkpoint);
            self.pending_effects.clear();
            self.timing.cut_offs += u32::from(self.timing.unanswered_since_ms.take().is_none());
            self.plan = rollback.plan;
        }
    }

    /// Makes a provisional reply final.
    pub(super) fn commit(&mut self) {
        if !self.state.is_committed() {
            self.state = CallState::Idle;
            self.utterance.drop_snapshot();
            self.timing.cut_offs = 0;
            self.run_pending_effects();
            self.log();
            self.give_up_if_stuck();
        }
    }

    fn give_up_if_stuck(&mut self) {
        let Some(question) = self.plan.question() else {
            return;
        };
        // An author who allows long silences is not overruled.
        let limit_ms = NO_ANSWER_LIMIT_MS.max(4 * question.timeout_ms);
        if self.now_ms - self.timing.last_progress_ms >= limit_ms
            && (self.plan.follows_no_match() || self.record.current_turn().heard.is_none())
        {
            self.give_up("the caller gave no answer that fitted for 90 s");
        }
    }
}
