//! Speculation: at each pause, recognises the words so far and tries them on a copy of the walk,
//! so that the reply is ready by the time that the turn is known to be over.

use super::io::{CallJob, JobHandle, JobId, JobOutput, Urgency};
use super::plan::Plan;
use super::{Call, CallState, endpointing};
use tipring_flow::{CallerAnswer, MASK, Step};
use tipring_language::{AnswerKind, Completeness, Recognition, RecognitionOptions, fold};

/// Below these, a quick first pass is followed by a second.
const MIN_YES_NO_SCORE: f32 = 0.4;
const MIN_CONFIDENCE: f32 = 0.5;
/// A listener's noises, which ask for nothing.
const BACKCHANNELS: &[&str] = &[
    "mm", "mmm", "hm", "hmm", "mhm", "mmhmm", "uh", "huh", "um", "ah", "oh", "ok", "okay", "right",
    "yeah", "yep", "sure",
];

/// How far the work on the words before the present pause has got.
#[derive(Default)]
pub(super) enum Speculation {
    /// The caller has not paused for long enough.
    #[default]
    NotStarted,
    /// `is_quick` is set for a first pass on words with hardly any silence after them.
    Recognising {
        job: JobHandle,
        is_quick: bool,
    },
    /// A quick pass was not clear, so a second with these options follows when the pause is longer.
    Unclear(Box<RecognitionOptions>),
    /// Noise, a backchannel, or words over a prompt that do not answer it.
    Ignored,
    /// Words over a prompt that asks nothing.
    Aside(String),
    Reply(Box<PreparedReply>),
}

/// What the flow would do if the caller's words so far were their whole answer.
pub(super) struct PreparedReply {
    pub plan: Plan,
    /// The words or keys, masked for the log.
    pub heard: Option<String>,
    pub completeness: Completeness,
    pub hear_ms: u64,
}

impl PreparedReply {
    /// Whether the words are a question, or surely mean one of a menu's intents.
    pub fn asks_or_chooses(&self) -> bool {
        self.plan.has_sure_intent || self.heard.as_ref().is_some_and(|it| it.ends_with('?'))
    }
}

impl Call {
    /// Starts recognition, if the pause is long enough for this kind of question.
    pub(super) fn start_first_pass(&mut self, pause_ms: u64) {
        let question = self.open_question();
        if pause_ms < endpointing::recognition_pause_ms(question)
            || self.utterance.pieces.is_waiting()
        {
            return;
        }
        let is_quick = pause_ms < endpointing::SECOND_PASS_MS
            && question.is_some_and(endpointing::has_quick_first_pass);
        self.start_recognition(self.recognition_options(), is_quick);
    }

    fn recognition_options(&self) -> RecognitionOptions {
        self.open_question().map_or_else(
            || RecognitionOptions::freely(self.plan.walk.language()),
            |asked| asked.expect.recognition_options(),
        )
    }

    /// Starts on the next piece of a long turn while the caller speaks. A value is heard whole, to be weighed whole.
    pub(super) fn hear_next_piece(&mut self) {
        let is_unheard = matches!(
            self.state,
            CallState::Hearing {
                speculation: Speculation::NotStarted,
                ..
            }
        );
        let is_text = self
            .open_question()
            .is_none_or(|it| it.expect.kind == AnswerKind::Text);
        if is_unheard
            && is_text
            && self.utterance.is_voiced()
            && let Some((samples, end)) = self.utterance.next_piece()
        {
            let options = self.recognition_options();
            let job = self
                .out
                .start(CallJob::Hear { samples, options }, Urgency::Speculative);
            self.utterance.pieces.started(job, end);
        }
    }

    pub(super) fn start_recognition(&mut self, options: RecognitionOptions, is_quick: bool) {
        let samples = self.utterance.snapshot();
        let job = CallJob::Hear { samples, options };
        let job = self.out.start(job, Urgency::Speculative);
        self.state
            .set_speculation(Speculation::Recognising { job, is_quick });
    }

    pub(super) fn speculation_job_done(
        &mut self,
        id: JobId,
        took_ms: u64,
        result: Result<JobOutput, String>,
    ) {
        if self.utterance.pieces.awaits(id) {
            return self.utterance.pieces.done(match result {
                Ok(JobOutput::Heard(heard)) => Some(heard),
                _ => None,
            });
        }
        let CallState::Hearing { speculation, .. } = &mut self.state else {
            return;
        };
        let is_quick = match speculation {
            Speculation::Reply(reply) if reply.plan.awaits(id) => {
                return reply.plan.done(took_ms, result);
            }
            Speculation::Recognising { job, is_quick } if job.id() == id => *is_quick,
            _ => return,
        };
        let result = result.map(|output| match output {
            JobOutput::Heard(rest) => JobOutput::Heard(self.utterance.pieces.with_rest(rest)),
            other => other,
        });
        let next = match result {
            Ok(JobOutput::Heard(heard))
                if is_quick && let Some(options) = self.second_pass(&heard) =>
            {
                Speculation::Unclear(options.into())
            }
            Ok(JobOutput::Heard(heard)) => self.interpret(heard, took_ms),
            failed => {
                self.plan.faults.extend(failed.err());
                match self.open_question() {
                    Some(_) => self.speculate(CallerAnswer::RecognitionFailed, took_ms),
                    None => Speculation::Ignored,
                }
            }
        };
        self.state.set_speculation(next);
    }

    /// How to recognise again after a quick pass: for a faint yes or no, a correction, or words that would be waited on anyway.
    fn second_pass(&self, heard: &Recognition) -> Option<RecognitionOptions> {
        let question = self.open_question().filter(|_| heard.confidence < 1.0)?;
        if let Some(correction) = &question.correction
            && heard.text.contains(char::is_numeric)
        {
            return Some(correction.recognition_options());
        }
        if question.expect.kind == AnswerKind::YesNo {
            let score: f32 = heard.scores.iter().map(|(_, score)| score).sum();
            return (score < MIN_YES_NO_SCORE).then(|| question.expect.recognition_options());
        }
        let reading = question.read(&CallerAnswer::Words(heard.clone()));
        let is_worth_it = match reading.completeness {
            Completeness::Whole | Completeness::Likely | Completeness::Opening => false,
            Completeness::Fair => heard.confidence < MIN_CONFIDENCE,
            _ => true,
        };
        is_worth_it.then(|| RecognitionOptions {
            thorough: true,
            ..question.expect.recognition_options()
        })
    }

    fn interpret(&self, heard: Recognition, hear_ms: u64) -> Speculation {
        let over_prompt = matches!(self.plan.front(), Some(Step::Say(_)));
        let is_backchannel = fold(&heard.text)
            .split(|c: char| !c.is_alphanumeric())
            .all(|word| word.is_empty() || BACKCHANNELS.contains(&word));
        match self.open_question().map(|question| &question.expect) {
            _ if heard.text.trim().is_empty() => Speculation::Ignored,
            _ if over_prompt
                && self.plan.may_be_cut_short()
                && self.plan.walk.is_global_command(&heard) =>
            {
                self.speculate(CallerAnswer::Words(heard), hear_ms)
            }
            // Any words would pass for free text, so faint ones over a prompt may well be the room's.
            expect
                if over_prompt
                    && expect
                        .is_none_or(|it| it.kind == AnswerKind::Text && it.choices.is_empty())
                    && self.room.is_faint(self.utterance.peak_dbm0()) =>
            {
                Speculation::Ignored
            }
            Some(expect)
                if over_prompt
                    && (expect.read(&heard).value.is_none()
                        || (is_backchannel && expect.kind != AnswerKind::YesNo)) =>
            {
                Speculation::Ignored
            }
            Some(_) => self.speculate(CallerAnswer::Words(heard), hear_ms),
            None if is_backchannel => Speculation::Ignored,
            None if self.masking.secret_pending => Speculation::Aside(MASK.to_owned()),
            None => Speculation::Aside(self.masked_for_log(&heard.text)),
        }
    }

    fn speculate(&self, answer: CallerAnswer, hear_ms: u64) -> Speculation {
        Speculation::Reply(Box::new(self.prepare_reply(&answer, hear_ms)))
    }

    pub(super) fn prepare_reply(&self, answer: &CallerAnswer, hear_ms: u64) -> PreparedReply {
        let mut walk = self.plan.walk.clone();
        let completeness = walk.handle_answer(answer);
        let heard = match answer {
            CallerAnswer::Words(heard) => Some(self.masked_for_log(&heard.text)),
            CallerAnswer::Keys(keys) => Some(self.masked_for_log(keys)),
            CallerAnswer::Silence | CallerAnswer::RecognitionFailed => None,
        };
        PreparedReply {
            plan: Plan::new(walk),
            heard,
            completeness,
            hear_ms,
        }
    }

    fn masked_for_log(&self, input: &str) -> String {
        match self.plan.asks_secret() {
            true => MASK.to_owned(),
            false => self.plan.walk.secrets().masked(input),
        }
    }
}
