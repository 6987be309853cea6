//! Turn-taking. At each pause the words so far are recognised and a reply is made ready. The reply
//! starts once the pause is long enough for those words, and is taken back if the caller goes on.

use super::guess::{Guess, Reply};
use super::io::Urgency;
use super::perform::Doing;
use super::plan::{Item, Plan};
use super::record::{Bookmark, Stages, Turn};
use super::{Call, pace};
use tipring_flow::{Answer, MASK, Question, Step, Walk};
use tipring_language::{Ending, Heard};

/// Voiced frames that make a line give way, and that show a caller to be going on.
const BARGE_IN_FRAMES: u32 = 8;
const GOING_ON_FRAMES: u32 = 6;
/// New sound, in frames, that outdates a guess: a little voice, or a consonant's worth of hiss.
const OUTDATING_VOICED: u32 = 2;
const OUTDATING_SOUND: u32 = 6;
/// The pause after which words that answer nothing are let go.
const ASIDE_MS: u64 = 500;
const LONGEST_ANSWER_MS: u64 = 29_000;
const MAX_CUT_OFFS: u32 = 8;
/// A call with no good answer for this long is ended.
const FRUITLESS_MS: u64 = 90_000;
#[derive(Default)]
pub(super) struct Turns {
    pub guess: Option<Guess>,
    undo: Option<Undo>,
    /// A line has stopped for the caller.
    yielding: bool,
    cut_offs: u32,
    last_sound_ms: Option<u64>,
    /// When the caller last gave a good answer, or was last kept waiting.
    pub last_good_ms: u64,
}

/// The way back to a question whose answer may not have been finished.
struct Undo {
    walk: Walk,
    listen: Item,
    bookmark: Bookmark,
    until_ms: u64,
}

impl Turns {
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
            undo.until_ms = undo.until_ms.max(now_ms + pace::OVERLAP_MS);
        }
        Some(now_ms - last_sound_ms)
    }
}

impl Call {
    pub(super) fn take_turns(&mut self) {
        if self.is_over()
            || self.parting.is_some()
            || !matches!(self.doing, Doing::Nothing | Doing::Listening { .. })
        {
            return;
        }
        if let Some(undo) = &self.turns.undo {
            // A reply that is not ready yet can still be dropped at no cost.
            let preparing = self.turns.last_sound_ms.is_some()
                && matches!(self.plan.front(), Some(Step::Say(_) | Step::Consult(_)));
            if self.utterance.fresh.voiced >= GOING_ON_FRAMES && self.turns.cut_offs < MAX_CUT_OFFS
            {
                self.take_back();
            } else if !preparing
                && self.now_ms
                    >= undo.until_ms
                        + u64::from(self.utterance.fresh.voiced.min(GOING_ON_FRAMES)) * 30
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
        if !self.is_open_to_speech() {
            // Words that run on past the line's end are kept for what follows it.
            if self.utterance.pause_ms >= ASIDE_MS || overlong {
                self.drop_speech();
            }
            return;
        }
        self.give_way();
        let fresh = self.utterance.fresh;
        if !overlong && (fresh.voiced >= OUTDATING_VOICED || fresh.sound >= OUTDATING_SOUND) {
            self.turns.guess = None;
        }
        self.follow_guess(if overlong {
            u64::MAX
        } else {
            self.utterance.pause_ms
        });
    }

    fn is_open_to_speech(&mut self) -> bool {
        let keypad_only = self.plan.is_asking() && self.question_asked().is_none();
        let leaving = self.diverted.is_some();
        // Words that run on into a message are part of it. A sentence that has ended is heard for the request.
        let is_sentence_over = self.utterance.pause_ms >= ASIDE_MS && self.utterance.is_under_way();
        let before_message =
            matches!(self.plan.last(), Some(Step::Record { .. })) && !is_sentence_over;
        match self.plan.speech() {
            Some(speech) => speech.interruptible && !keypad_only && !before_message && !leaving,
            None => self.question_asked().is_some() && self.keys.entry.is_empty(),
        }
    }

    /// The question that speech would now answer.
    pub(super) fn question_asked(&self) -> Option<&Question> {
        self.plan
            .question()
            .filter(|question| question.speech && self.plan.is_asking())
    }

    fn give_way(&mut self) {
        if !self.turns.yielding
            && self.utterance.all.voiced >= BARGE_IN_FRAMES
            && let Some(speech) = self.plan.speech().filter(|speech| speech.will_pause())
        {
            self.turns.yielding = true;
            if !self.speaker.is_idle() {
                speech.repeat_piece();
                self.speaker.stop(&mut self.out);
            }
        }
    }

    fn follow_guess(&mut self, pause_ms: u64) {
        match self.turns.guess.take() {
            None if pause_ms >= pace::guess_ms(self.question_asked()) => self.first_look(pause_ms),
            Some(Guess::Doubtful(listen)) if pause_ms >= pace::SECOND_LOOK_MS => {
                self.start_hearing(*listen, false)
            }
            Some(Guess::Nothing) if pause_ms >= ASIDE_MS => self.drop_speech(),
            Some(Guess::Aside(words)) if pause_ms >= ASIDE_MS => {
                self.plan.walk.overhear(&words);
                self.keep_sound(Some(&words));
                self.drop_speech();
                self.begin_turn(
                    Some(words),
                    Some(self.utterance.pause_ms),
                    Stages::default(),
                );
                match self.plan.speech() {
                    Some(speech) if speech.until_heard => speech.restart(),
                    Some(_) => self.skip_item(),
                    None => {}
                }
            }
            Some(Guess::Reply(mut reply)) => {
                let asked = reply
                    .heard
                    .as_ref()
                    .is_some_and(|words| words.ends_with('?'));
                let pointed = asked || reply.plan.weighed_intents;
                let needed_ms =
                    |question| pace::end_ms(question, reply.ending, pointed, self.turns.cut_offs);
                match self.plan.question().map(needed_ms) {
                    Some(needed_ms)
                        if pause_ms >= needed_ms
                            && (pause_ms == u64::MAX || !self.utterance.lingers()) =>
                    {
                        self.reply(*reply, needed_ms)
                    }
                    _ => {
                        // Half a sentence is seldom the whole turn, so the cores are left free for the rest.
                        let worth_it = reply.ending <= Ending::Fair || pause_ms >= 300;
                        if worth_it || matches!(reply.plan.front(), Some(Step::Consult(_))) {
                            reply.plan.prepare(Urgency::Guess, &mut self.out);
                        }
                        self.turns.guess = Some(Guess::Reply(reply));
                    }
                }
            }
            waiting => self.turns.guess = waiting,
        }
    }

    /// Starts a reply that can still be taken back.
    fn reply(&mut self, reply: Reply, pause_ms: u64) {
        let (walk, listen) = self.leave_question();
        let until_ms = self.now_ms + pace::SURE_MS.saturating_sub(self.utterance.pause_ms);
        self.turns.undo = listen.map(|listen| Undo {
            walk,
            listen,
            bookmark: self.record.bookmark(),
            until_ms,
        });
        let heard = reply.heard.clone();
        self.adopt(reply, Some(self.utterance.pause_ms), pause_ms);
        self.keep_sound(heard.as_deref());
        if self.utterance.length_ms() >= LONGEST_ANSWER_MS {
            self.commit();
        }
    }

    /// Gives the request the sound of the words that it has just taken, and the recording none of a secret.
    fn keep_sound(&mut self, heard: Option<&str>) {
        match heard.is_some_and(|words| words.contains(MASK)) {
            true => self.tape.mute_last(self.utterance.samples().len()),
            false => self.plan.walk.keep_sound(self.utterance.samples()),
        }
    }

    /// Replies to an answer that is plainly finished. It ended `age_ms` ago.
    pub(super) fn answer_now(&mut self, answer: Answer, age_ms: u64) {
        let reply = self.try_answer(&answer, 0);
        self.leave_question();
        if reply.plan.is_retry()
            || reply
                .plan
                .question()
                .is_some_and(|question| question.deliberate)
        {
            self.keys.waiting.clear();
        }
        let age_ms = reply.heard.as_ref().map(|_| age_ms);
        self.adopt(reply, age_ms, age_ms.unwrap_or(0));
        self.end_if_fruitless();
    }

    pub(super) fn typed(&mut self, text: String) {
        self.drop_speech();
        if let Doing::Recording(recorder) = &mut self.doing {
            recorder.typed(self.plan.walk.secrets().masked(&text));
        } else if self.question_asked().is_some() {
            self.answer_now(Answer::Words(Heard::typed(&text)), 0);
        }
    }

    fn leave_question(&mut self) -> (Walk, Option<Item>) {
        self.hushed = self.plan.question().is_some_and(|question| question.secret);
        while self.plan.items.len() > 1 {
            self.skip_item();
        }
        self.begin_item();
        self.doing = Doing::Nothing;
        self.turns.yielding = false;
        (self.plan.walk.clone(), self.plan.items.pop_front())
    }

    fn adopt(&mut self, mut reply: Reply, age_ms: Option<u64>, pause_ms: u64) {
        if reply.heard.is_some() && !reply.plan.follows_a_miss() {
            self.turns.last_good_ms = self.now_ms;
        }
        reply.plan.faults.splice(..0, self.plan.faults.drain(..));
        self.plan = reply.plan;
        self.begin_turn(
            reply.heard,
            age_ms,
            Stages {
                pause_ms,
                hear_ms: reply.hear_ms,
                ..Stages::default()
            },
        );
    }

    /// `age_ms` is the time since the caller's last sound.
    pub(super) fn begin_turn(
        &mut self,
        heard: Option<String>,
        age_ms: Option<u64>,
        stages: Stages,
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

    fn take_back(&mut self) {
        let Some(Undo {
            walk,
            listen,
            bookmark,
            ..
        }) = self.turns.undo.take()
        else {
            return;
        };
        self.speaker.stop(&mut self.out);
        self.record.return_to(bookmark);
        self.deeds.clear();
        self.turns.cut_offs += u32::from(self.turns.last_sound_ms.take().is_none());
        self.plan = Plan::new(walk);
        self.plan.items.push_back(listen);
        self.doing = Doing::Nothing;
    }

    pub(super) fn commit(&mut self) {
        if self.turns.undo.take().is_some() {
            self.utterance.forget_snapshot();
            self.turns.cut_offs = 0;
            self.do_deeds();
            self.log();
            self.end_if_fruitless();
        }
    }

    fn end_if_fruitless(&mut self) {
        // An author who allows long silences is not overruled.
        let limit_ms = self
            .plan
            .question()
            .map(|question| FRUITLESS_MS.max(4 * question.timeout_ms));
        if limit_ms.is_some_and(|limit_ms| self.now_ms - self.turns.last_good_ms >= limit_ms)
            && (self.plan.follows_a_miss() || self.record.turn().heard.is_none())
        {
            self.give_up("the caller gave no answer that fitted for 90 s");
        }
    }

    /// Settles the last turn, and lets go of any words since.
    pub(super) fn drop_speech(&mut self) {
        self.commit();
        self.utterance.forget();
        self.turns.guess = None;
        self.turns.yielding = false;
    }
}
