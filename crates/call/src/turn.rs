//! Turn-taking while the caller speaks: barge-in, and deciding at each pause whether the turn is over.

use std::mem::take;

use super::io::Urgency;
use super::record::StageTimes;
use super::speculation::{PreparedReply, Speculation};
use super::{Call, CallState, endpointing};
use tipring_flow::{Question, Step};
use tipring_language::Completeness;

/// Voiced frames that stop a prompt.
const BARGE_IN_FRAMES: u32 = 8;
/// After this many barge-ins that came to nothing, prompts play through until words really answer one.
const MAX_FALSE_BARGE_INS: u32 = 2;
/// New frames that make a speculation stale: a little voice, or a consonant's worth of hiss.
const STALE_VOICED_FRAMES: u32 = 2;
const STALE_SOUND_FRAMES: u32 = 6;
/// The pause after which words that answer nothing are dropped.
const ASIDE_PAUSE_MS: u64 = 500;
/// The pause after which a reply is synthesised even for words that sound unfinished.
const UNFINISHED_PAUSE_MS: u64 = 300;

impl Call {
    /// Moves between `Idle`, `Hearing` and `Provisional`. Runs after each event.
    pub(super) fn update_turn(&mut self) {
        match self.state {
            _ if self.is_over() || self.disconnect.is_some() => {}
            CallState::Provisional(_) => self.commit_or_roll_back(),
            CallState::Idle | CallState::Hearing { .. } => self.follow_caller(),
            _ => {}
        }
    }

    fn follow_caller(&mut self) {
        if self.utterance.pieces.is_noise() {
            self.count_false_barge_in();
            self.utterance.drop_pieces();
            self.state = CallState::Idle;
        }
        if !self.utterance.has_words() {
            self.state = CallState::Idle;
            return;
        }
        let is_too_long = self.utterance.is_too_long();
        if !self.accepts_speech() {
            // Words that run on past the prompt's end are kept for the step after it.
            if self.utterance.pause_ms >= ASIDE_PAUSE_MS || is_too_long {
                self.discard_utterance();
            }
            return;
        }
        if matches!(self.state, CallState::Idle) {
            self.state = CallState::Hearing {
                barged_in: false,
                speculation: Speculation::NotStarted,
            };
        }
        self.barge_in();
        self.hear_next_piece();
        if is_too_long {
            return self.advance_speculation(u64::MAX);
        }
        let new = self.utterance.since_snapshot;
        if new.voiced >= STALE_VOICED_FRAMES || new.sound >= STALE_SOUND_FRAMES {
            self.state.set_speculation(Speculation::NotStarted);
        }
        self.advance_speculation(self.utterance.pause_ms);
    }

    fn accepts_speech(&mut self) -> bool {
        let keypad_only = self.plan.is_asking() && self.open_question().is_none();
        let diverted = self.diverted.is_some();
        // Words that run on into a voicemail are part of it. A finished sentence is recognised, for the caller's request.
        let is_sentence_over =
            self.utterance.pause_ms >= ASIDE_PAUSE_MS && self.utterance.is_under_way();
        let before_message =
            matches!(self.plan.last(), Some(Step::Record { .. })) && !is_sentence_over;
        match self.plan.speech() {
            Some(speech) => speech.interruptible && !keypad_only && !before_message && !diverted,
            None => self.open_question().is_some() && self.keys.entry.is_empty(),
        }
    }

    /// The question that speech would now answer.
    pub(super) fn open_question(&self) -> Option<&Question> {
        let question = self.plan.question();
        question.filter(|question| question.speech && self.plan.is_asking())
    }

    /// Pauses the prompt. It goes on from the start of its piece if the words come to nothing.
    fn barge_in(&mut self) {
        if let CallState::Hearing { barged_in, .. } = &mut self.state
            && !*barged_in
            && self.utterance.all.voiced >= BARGE_IN_FRAMES
            && !self.room.is_faint(self.utterance.peak_dbm0())
            && self.timing.false_barge_ins < MAX_FALSE_BARGE_INS
            && let Some(speech) = self.plan.speech()
        {
            *barged_in = true;
            if !self.playback.is_idle() {
                speech.repeat_piece();
                self.playback.stop(&mut self.out);
            }
        }
    }

    /// Takes the speculation's next step, if the pause is long enough for it.
    fn advance_speculation(&mut self, pause_ms: u64) {
        let CallState::Hearing { speculation, .. } = &mut self.state else {
            return;
        };
        match take(speculation) {
            Speculation::NotStarted => self.start_first_pass(pause_ms),
            Speculation::Unclear(options) if pause_ms >= endpointing::SECOND_PASS_MS => {
                self.start_recognition(*options, false)
            }
            Speculation::Ignored if pause_ms >= ASIDE_PAUSE_MS => {
                self.count_false_barge_in();
                self.discard_utterance()
            }
            Speculation::Aside(words) if pause_ms >= ASIDE_PAUSE_MS => self.take_aside(words),
            Speculation::Reply(reply) => self.reply_at_endpoint(reply, pause_ms),
            waiting => *speculation = waiting,
        }
    }

    fn count_false_barge_in(&mut self) {
        let has_barged_in = matches!(
            self.state,
            CallState::Hearing {
                barged_in: true,
                ..
            }
        );
        self.timing.false_barge_ins += u32::from(has_barged_in);
    }

    /// Logs words that answer no question, and skips or restarts the prompt that they interrupted.
    fn take_aside(&mut self, words: String) {
        self.plan.walk.note_unprompted_words(&words);
        self.store_utterance_audio(Some(&words));
        self.discard_utterance();
        let age_ms = Some(self.utterance.pause_ms);
        self.begin_turn(Some(words), age_ms, StageTimes::default());
        match self.plan.speech() {
            Some(speech) if speech.until_heard => speech.restart(),
            Some(_) => self.skip_item(),
            None => {}
        }
    }

    /// Starts the reply if the pause ends the turn, and otherwise goes on making it ready.
    fn reply_at_endpoint(&mut self, mut reply: Box<PreparedReply>, pause_ms: u64) {
        if let Some(question) = self.plan.question() {
            let (asks, cut_offs) = (reply.asks_or_chooses(), self.timing.cut_offs);
            let needed_ms =
                endpointing::endpoint_pause_ms(question, reply.completeness, asks, cut_offs);
            if pause_ms >= needed_ms && (pause_ms == u64::MAX || !self.utterance.has_faint_tail()) {
                return self.reply_provisionally(*reply, needed_ms);
            }
        }
        // Half a sentence is seldom the whole turn, so the cores are left free for the rest.
        let is_likely = reply.completeness <= Completeness::Fair || pause_ms >= UNFINISHED_PAUSE_MS;
        let plan = &mut reply.plan;
        if is_likely || matches!(plan.front(), Some(Step::Query(_))) {
            plan.start_next_job(Urgency::Speculative, &mut self.out);
        }
        self.state.set_speculation(Speculation::Reply(reply));
    }

    /// Commits the last turn, and drops any words since.
    pub(super) fn discard_utterance(&mut self) {
        self.commit();
        self.utterance.clear();
        if self.state.is_in_dialogue() {
            self.state = CallState::Idle;
        }
    }
}
