//! What the caller's words so far would come to, before it is known whether there are more.

use super::io::{Job, JobId, Output, Pending, Urgency};
use super::plan::Plan;
use super::{Call, pace};
use tipring_flow::{Answer, MASK, Step};
use tipring_language::{Ending, Heard, Kind, Listen, fold};

/// Below these, a hasty yes or no, and hasty words, are heard again.
const CLEAR_SCORE: f32 = 0.4;
const CLEAR_WORDS: f32 = 0.5;
/// Noises of a listener, which ask for nothing.
const MURMURS: &[&str] = &[
    "mm", "mmm", "hm", "hmm", "mhm", "mmhmm", "uh", "huh", "um", "ah", "oh", "ok", "okay", "right",
    "yeah", "yep", "sure",
];

pub(super) enum Guess {
    /// `hasty` is set for words that are heard with hardly any silence after them.
    Hearing {
        job: Option<Pending>,
        hasty: bool,
    },
    /// A hasty hearing was not clear, so it is repeated in this way when the pause is longer.
    Doubtful(Box<Listen>),
    /// Noise, or a murmur over a line.
    Nothing,
    /// Words over a line that asks nothing.
    Aside(String),
    Reply(Box<Reply>),
}

pub(super) struct Reply {
    pub plan: Plan,
    pub heard: Option<String>,
    pub ending: Ending,
    pub hear_ms: u64,
}

impl Call {
    pub(super) fn first_look(&mut self, pause_ms: u64) {
        let question = self.question_asked();
        let listen = question.map_or_else(
            || Listen::freely(self.plan.walk.language()),
            |asked| asked.expect.listen(),
        );
        let hasty = pause_ms < pace::SECOND_LOOK_MS && question.is_some_and(pace::is_heard_hastily);
        self.start_hearing(listen, hasty);
    }

    pub(super) fn start_hearing(&mut self, listen: Listen, hasty: bool) {
        let job = Job::Hear {
            listen,
            samples: self.utterance.snapshot(),
        };
        self.turns.guess = Some(Guess::Hearing {
            job: Some(self.out.start(job, Urgency::Guess)),
            hasty,
        });
    }

    pub(super) fn guess_done(&mut self, job: JobId, took_ms: u64, result: Result<Output, String>) {
        match &mut self.turns.guess {
            Some(Guess::Reply(reply)) if reply.plan.awaits(job) => reply.plan.done(took_ms, result),
            Some(Guess::Hearing {
                job: pending,
                hasty,
            }) if Pending::is(pending, job) => {
                let hasty = *hasty;
                self.turns.guess = Some(match result {
                    Ok(Output::Heard(heard))
                        if hasty && let Some(listen) = self.second_look(&heard) =>
                    {
                        Guess::Doubtful(listen.into())
                    }
                    Ok(Output::Heard(heard)) => self.interpret(heard, took_ms),
                    failed => {
                        self.plan.faults.extend(failed.err());
                        match self.question_asked() {
                            Some(_) => {
                                Guess::Reply(Box::new(self.try_answer(&Answer::Unheard, took_ms)))
                            }
                            None => Guess::Nothing,
                        }
                    }
                });
            }
            _ => {}
        }
    }

    /// How to hear again what was heard hastily: a faint yes or no, a correction, or words that would be waited on anyway.
    fn second_look(&self, heard: &Heard) -> Option<Listen> {
        let question = self.question_asked().filter(|_| heard.confidence < 1.0)?;
        if let Some(correction) = &question.correction
            && heard.text.contains(char::is_numeric)
        {
            return Some(correction.listen());
        }
        if question.expect.kind == Kind::YesNo {
            let score: f32 = heard.scores.iter().map(|(_, score)| score).sum();
            return (score < CLEAR_SCORE).then(|| question.expect.listen());
        }
        let is_worth_it = match question.read(&Answer::Words(heard.clone())).ending {
            Ending::Whole | Ending::Likely => false,
            Ending::Fair => heard.confidence < CLEAR_WORDS,
            _ => true,
        };
        is_worth_it.then(|| Listen {
            thorough: true,
            ..question.expect.listen()
        })
    }

    fn interpret(&self, heard: Heard, hear_ms: u64) -> Guess {
        let over_line = matches!(self.plan.front(), Some(Step::Say(_)));
        let murmur = fold(&heard.text)
            .split(|c: char| !c.is_alphanumeric())
            .all(|word| word.is_empty() || MURMURS.contains(&word));
        match self.question_asked().map(|question| &question.expect) {
            _ if heard.text.trim().is_empty() => Guess::Nothing,
            _ if over_line && self.plan.may_be_cut_short() && self.plan.walk.is_order(&heard) => {
                Guess::Reply(Box::new(self.try_answer(&Answer::Words(heard), hear_ms)))
            }
            Some(expect)
                if over_line
                    && (expect.read(&heard).value.is_none()
                        || (murmur && expect.kind != Kind::YesNo)) =>
            {
                Guess::Nothing
            }
            Some(_) => Guess::Reply(Box::new(self.try_answer(&Answer::Words(heard), hear_ms))),
            None if murmur => Guess::Nothing,
            None if self.hushed => Guess::Aside(MASK.to_owned()),
            None => Guess::Aside(self.shown(heard.text)),
        }
    }

    pub(super) fn try_answer(&self, answer: &Answer, hear_ms: u64) -> Reply {
        let mut walk = self.plan.walk.clone();
        let ending = walk.answer(answer);
        let heard = match answer {
            Answer::Words(heard) => Some(self.shown(heard.text.clone())),
            Answer::Keys(keys) => Some(self.shown(keys.clone())),
            Answer::Silence | Answer::Unheard => None,
        };
        Reply {
            plan: Plan::new(walk),
            heard,
            ending,
            hear_ms,
        }
    }

    fn shown(&self, input: String) -> String {
        if self.plan.question().is_some_and(|question| question.secret) {
            MASK.to_owned()
        } else {
            self.plan.walk.secrets().masked(&input)
        }
    }
}
