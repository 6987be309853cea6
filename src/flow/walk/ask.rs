//! The dialogue of one `collect`: asking, asking again, and reading back.

use serde_json::Value;

use super::{Answer, Question, Source, State, Step, Walk};
use crate::flow::condition::same;
use crate::flow::node::{Exit, Verb};
use crate::flow::phrases::Phrase;
use crate::flow::template::TemplateError;
use crate::flow::vars::{Taint, Var};
use crate::flow::verbs::{Collect, Input};
use crate::language::{Ending, Expect, Heard, Kind, Reading};

const TIMEOUT_MS: u64 = 5_000;
const RETRIES: u32 = 2;

#[derive(Clone)]
pub(super) struct Asking {
    question: Question,
    failures: u32,
    /// The value that is being read back.
    held: Option<Held>,
}

#[derive(Clone)]
struct Held {
    value: String,
    words: Option<String>,
}

impl Asking {
    /// What is listened for now: the node's answer, or a yes or no about it.
    fn current(&self) -> Question {
        match self.held {
            None => self.question.clone(),
            Some(_) => Question {
                expect: Expect {
                    kind: Kind::YesNo,
                    ..Expect::default()
                },
                keys: true,
                end_silence_ms: None,
                starts_with: None,
                ends_with: None,
                menu: Vec::new(),
                ..self.question
            },
        }
    }
}

impl Walk {
    pub(super) fn ask(&mut self, collect: &Collect) -> Result<(), TemplateError> {
        let ahead = self.look_ahead(&collect.into.0);
        let expect = Expect {
            kind: collect.kind,
            choices: collect.choices.clone(),
            length: collect.length,
            max_length: collect.max_length,
            hints: ahead
                .equals
                .iter()
                .chain(&ahead.contains)
                .filter(|word| word.contains(char::is_alphabetic))
                .cloned()
                .collect(),
            today: self.occasion.began.date(),
            prefer: collect.prefer,
            calling_code: self.site().calling_code,
        };
        let question = Question {
            speech: collect.input != Input::Keys,
            keys: collect.input != Input::Speech && expect.accepts_keys(),
            secret: collect.secret,
            timeout_ms: collect
                .timeout
                .or(self.flow.timeout)
                .map_or(TIMEOUT_MS, |span| span.ms),
            end_silence_ms: collect
                .end_silence
                .or(self.flow.end_silence)
                .map(|span| span.ms),
            starts_with: collect.starts_with.map(|key| key.0),
            ends_with: collect.ends_with.map(|key| key.0),
            menu: ahead.equals,
            expect,
        };
        collect
            .prompt
            .iter()
            .try_for_each(|prompt| self.text(prompt, Source::Fixed))?;
        self.listen(Asking {
            question,
            failures: 0,
            held: None,
        });
        Ok(())
    }

    /// Takes the caller's answer, and says how finished it sounds.
    pub fn answer(&mut self, answer: &Answer) -> Ending {
        let flow = self.flow.clone();
        let (State::Asking(asking), Verb::Collect(collect)) =
            (self.state.clone(), &flow.nodes[self.node].verb)
        else {
            return Ending::Whole;
        };
        let asking = *asking;
        self.listened();
        let question = asking.current();
        let reading = match answer {
            Answer::Words(heard) => read(&question, heard),
            Answer::Keys(keys) => Reading {
                value: question.read_keys(keys),
                sure: true,
                ending: Ending::Whole,
            },
            Answer::Silence | Answer::Unheard => Reading {
                value: None,
                sure: true,
                ending: Ending::Unclear,
            },
        };
        let mut ending = reading.ending;
        self.attempt(|walk| match asking.held.clone() {
            None => walk.weigh(collect, asking, answer, reading),
            Some(held) => {
                // "No, it's 555 0124" holds a new answer, and so does the number said again.
                let again = match answer {
                    Answer::Words(heard) if collect.kind != Kind::Text => {
                        Some(read(&asking.question, heard))
                    }
                    _ => None,
                };
                let usable = |again: &Reading| {
                    again.value.is_some() && !matches!(collect.kind, Kind::Name | Kind::Spelling)
                };
                match (reading.value.as_deref(), again.filter(usable)) {
                    (Some("yes"), _) => walk.store(collect, held),
                    (_, Some(again)) if again.value.as_ref() != Some(&held.value) => {
                        ending = again.ending;
                        return walk.weigh(
                            collect,
                            Asking {
                                held: None,
                                ..asking
                            },
                            answer,
                            again,
                        );
                    }
                    (None, Some(_)) => walk.store(collect, held),
                    (Some(_), _) => {
                        return walk.retry(
                            collect,
                            Asking {
                                held: None,
                                ..asking
                            },
                            Phrase::TryAgain,
                        );
                    }
                    (None, None) => return walk.retry(collect, asking, apology(answer)),
                }
                Ok(())
            }
        });
        ending
    }

    fn weigh(
        &mut self,
        collect: &Collect,
        asking: Asking,
        answer: &Answer,
        reading: Reading,
    ) -> Result<(), TemplateError> {
        // A secret cannot be read back, so a doubtful one is asked for again.
        let Some(value) = reading.value.filter(|_| reading.sure || !collect.secret) else {
            return self.retry(collect, asking, apology(answer));
        };
        let words = match answer {
            Answer::Words(heard) if !collect.secret => Some(heard.text.clone()),
            _ => None,
        };
        if collect.confirm.unwrap_or(!reading.sure) {
            let read_back = Phrase::ReadBack
                .text()
                .replace("{}", &asking.question.expect.read_back(&value));
            let source = if collect.confirm.is_some() {
                Source::Fixed
            } else {
                Source::Retry
            };
            self.fixed(read_back, source);
            if !asking.question.speech {
                self.phrase(Phrase::YesOrNoKeys, source);
            }
            self.listen(Asking {
                held: Some(Held { value, words }),
                ..asking
            });
        } else {
            self.store(collect, Held { value, words });
        }
        Ok(())
    }

    fn store(&mut self, collect: &Collect, held: Held) {
        let number = held
            .value
            .parse()
            .ok()
            .filter(|_| collect.kind == Kind::Number);
        let value = number.map_or(Value::String(held.value), Value::Number);
        // A choice is stored in the author's spelling, but the caller still chose it.
        self.vars.set(
            &collect.into.0,
            Var::new(
                value,
                Taint {
                    secret: collect.secret,
                    caller: true,
                },
            ),
        );
        self.note_words(held.words);
        self.fell_back = false;
        self.leave(Exit::Next);
    }

    fn retry(
        &mut self,
        collect: &Collect,
        mut asking: Asking,
        apology: Phrase,
    ) -> Result<(), TemplateError> {
        asking.failures += 1;
        let deaf = matches!(apology, Phrase::Deaf);
        if asking.failures > collect.retries.or(self.flow.retries).unwrap_or(RETRIES)
            || (deaf && !asking.current().keys && asking.failures > 1)
        {
            // An answer left from an earlier visit would pass for this one.
            self.vars.unset(&collect.into.0);
            self.note_words(None);
            self.leave(if matches!(apology, Phrase::NoInput) {
                Exit::NoInput
            } else {
                Exit::NoMatch
            });
            return Ok(());
        }
        let Question {
            speech,
            keys,
            expect,
            ..
        } = asking.current();
        self.phrase(
            if deaf && !keys {
                Phrase::NoMatch
            } else {
                apology
            },
            Source::Retry,
        );
        match (&asking.held, &collect.prompt) {
            (Some(held), _) => {
                self.fixed(
                    Phrase::ReadBack
                        .text()
                        .replace("{}", &asking.question.expect.read_back(&held.value)),
                    Source::Retry,
                );
            }
            (None, Some(prompt)) => self.text(prompt, Source::Retry)?,
            (None, None) if matches!(apology, Phrase::TryAgain | Phrase::Deaf) => {}
            (None, None) => self.phrase(Phrase::SayAgain, Source::Retry),
        }
        let help = match expect.kind {
            Kind::YesNo if keys && (deaf || !speech) => Some(Phrase::YesOrNoKeys),
            Kind::Name if matches!(apology, Phrase::TryAgain) => Some(Phrase::OfferSpelling),
            _ if asking.failures < 2 || deaf || !speech => None,
            Kind::YesNo if keys => Some(Phrase::YesOrNo),
            Kind::Digits | Kind::Phone | Kind::Number if keys => Some(Phrase::OfferKeys),
            Kind::Name | Kind::Email => Some(Phrase::OfferSpelling),
            _ => None,
        };
        help.into_iter()
            .for_each(|phrase| self.phrase(phrase, Source::Retry));
        self.listen(asking);
        Ok(())
    }

    fn listen(&mut self, asking: Asking) {
        self.wait(
            Step::Listen(asking.current()),
            State::Asking(Box::new(asking)),
        );
    }
}

fn read(question: &Question, heard: &Heard) -> Reading {
    let mut reading = question.expect.read(heard);
    match &reading.value {
        Some(value)
            if question.expect.kind == Kind::Text
                && question.menu.iter().any(|item| same(item, value)) =>
        {
            reading.ending = Ending::Whole;
        }
        Some(_) => {}
        // An answer that does not fit may yet turn into one that does.
        None => reading.ending = reading.ending.max(Ending::Unclear),
    }
    reading
}

fn apology(answer: &Answer) -> Phrase {
    match answer {
        Answer::Words(_) => Phrase::NoMatch,
        Answer::Keys(_) => Phrase::BadKeys,
        Answer::Silence => Phrase::NoInput,
        Answer::Unheard => Phrase::Deaf,
    }
}
