//! What the caller's words so far would come to, before it is known whether there are more.

use super::io::{CallJob, JobHandle, JobId, JobOutput, Urgency};
use super::plan::Plan;
use super::{Call, endpointing};
use tipring_flow::{CallerAnswer, MASK, Step};
use tipring_language::{Completeness, Kind, Recognition, RecognitionOptions, fold};

/// Below these, a hasty yes or no, and hasty words, are heard again.
const MIN_YES_NO_SCORE: f32 = 0.4;
const MIN_CONFIDENCE: f32 = 0.5;
/// Noises of a listener, which ask for nothing.
const BACKCHANNELS: &[&str] = &[
    "mm", "mmm", "hm", "hmm", "mhm", "mmhmm", "uh", "huh", "um", "ah", "oh", "ok", "okay", "right",
    "yeah", "yep", "sure",
];

pub(super) enum Speculation {
    /// `hasty` is set for words that are heard with hardly any silence after them.
    Recognizing {
        job: Option<JobHandle>,
        hasty: bool,
    },
    /// A hasty hearing was not clear, so it is repeated in this way when the pause is longer.
    Unclear(Box<RecognitionOptions>),
    /// Noise, or a murmur over a line.
    Nothing,
    /// Words over a line that asks nothing.
    Aside(String),
    PreparedReply(Box<PreparedReply>),
}

pub(super) struct PreparedReply {
    pub plan: Plan,
    pub heard: Option<String>,
    pub ending: Completeness,
    pub hear_ms: u64,
}

impl Call {
    pub(super) fn start_first_pass(&mut self, pause_ms: u64) {
        let question = self.open_question();
        let listen = question.map_or_else(
            || RecognitionOptions::freely(self.plan.walk.language()),
            |asked| asked.expect.recognition_options(),
        );
        let hasty = pause_ms < endpointing::SECOND_PASS_MS
            && question.is_some_and(endpointing::has_quick_first_pass);
        self.start_recognition(listen, hasty);
    }

    pub(super) fn start_recognition(&mut self, listen: RecognitionOptions, hasty: bool) {
        let job = CallJob::Hear {
            listen,
            samples: self.utterance.snapshot(),
        };
        self.turns.guess = Some(Speculation::Recognizing {
            job: Some(self.out.start(job, Urgency::Speculative)),
            hasty,
        });
    }

    pub(super) fn speculation_job_done(
        &mut self,
        job: JobId,
        took_ms: u64,
        result: Result<JobOutput, String>,
    ) {
        match &mut self.turns.guess {
            Some(Speculation::PreparedReply(reply)) if reply.plan.awaits(job) => {
                reply.plan.done(took_ms, result)
            }
            Some(Speculation::Recognizing {
                job: pending,
                hasty,
            }) if JobHandle::is(pending, job) => {
                let hasty = *hasty;
                self.turns.guess = Some(match result {
                    Ok(JobOutput::Heard(heard))
                        if hasty && let Some(listen) = self.second_pass(&heard) =>
                    {
                        Speculation::Unclear(listen.into())
                    }
                    Ok(JobOutput::Heard(heard)) => self.interpret(heard, took_ms),
                    failed => {
                        self.plan.faults.extend(failed.err());
                        match self.open_question() {
                            Some(_) => Speculation::PreparedReply(Box::new(
                                self.prepare_reply(&CallerAnswer::RecognitionFailed, took_ms),
                            )),
                            None => Speculation::Nothing,
                        }
                    }
                });
            }
            _ => {}
        }
    }

    /// How to hear again what was heard hastily: a faint yes or no, a correction, or words that would be waited on anyway.
    fn second_pass(&self, heard: &Recognition) -> Option<RecognitionOptions> {
        let question = self.open_question().filter(|_| heard.confidence < 1.0)?;
        if let Some(correction) = &question.correction
            && heard.text.contains(char::is_numeric)
        {
            return Some(correction.recognition_options());
        }
        if question.expect.kind == Kind::YesNo {
            let score: f32 = heard.scores.iter().map(|(_, score)| score).sum();
            return (score < MIN_YES_NO_SCORE).then(|| question.expect.recognition_options());
        }
        let is_worth_it = match question
            .read(&CallerAnswer::Words(heard.clone()))
            .completeness
        {
            Completeness::Whole | Completeness::Likely => false,
            Completeness::Fair => heard.confidence < MIN_CONFIDENCE,
            _ => true,
        };
        is_worth_it.then(|| RecognitionOptions {
            thorough: true,
            ..question.expect.recognition_options()
        })
    }

    fn interpret(&self, heard: Recognition, hear_ms: u64) -> Speculation {
        let over_line = matches!(self.plan.front(), Some(Step::Say(_)));
        let murmur = fold(&heard.text)
            .split(|c: char| !c.is_alphanumeric())
            .all(|word| word.is_empty() || BACKCHANNELS.contains(&word));
        match self.open_question().map(|question| &question.expect) {
            _ if heard.text.trim().is_empty() => Speculation::Nothing,
            _ if over_line
                && self.plan.may_be_cut_short()
                && self.plan.walk.is_global_command(&heard) =>
            {
                Speculation::PreparedReply(Box::new(
                    self.prepare_reply(&CallerAnswer::Words(heard), hear_ms),
                ))
            }
            Some(expect)
                if over_line
                    && (expect.read(&heard).value.is_none()
                        || (murmur && expect.kind != Kind::YesNo)) =>
            {
                Speculation::Nothing
            }
            Some(_) => Speculation::PreparedReply(Box::new(
                self.prepare_reply(&CallerAnswer::Words(heard), hear_ms),
            )),
            None if murmur => Speculation::Nothing,
            None if self.secret_pending => Speculation::Aside(MASK.to_owned()),
            None => Speculation::Aside(self.masked_for_log(heard.text)),
        }
    }

    pub(super) fn prepare_reply(&self, answer: &CallerAnswer, hear_ms: u64) -> PreparedReply {
        let mut walk = self.plan.walk.clone();
        let ending = walk.handle_answer(answer);
        let heard = match answer {
            CallerAnswer::Words(heard) => Some(self.masked_for_log(heard.text.clone())),
            CallerAnswer::Keys(keys) => Some(self.masked_for_log(keys.clone())),
            CallerAnswer::Silence | CallerAnswer::RecognitionFailed => None,
        };
        PreparedReply {
            plan: Plan::new(walk),
            heard,
            ending,
            hear_ms,
        }
    }

    fn masked_for_log(&self, input: String) -> String {
        if self.plan.question().is_some_and(|question| question.secret) {
            MASK.to_owned()
        } else {
            self.plan.walk.secrets().masked(&input)
        }
    }
}
