//! What follows an answer: it is accepted, read back, or asked for again.

use super::ask::{Aim, Asking, Held};
use super::query::{Purpose, typed};
use super::{CallerAnswer, CallerPresence, Done, Question, ReplySource, State, Walk};
use crate::node::{Exit, Verb};
use crate::phrases::Phrase;
use crate::template::TemplateError;
use crate::vars::{MASK, Taint, Var};
use crate::verbs::Collect;
use tipring_language::knowledge::{KnowledgeAnswers, KnowledgeSearch};
use tipring_language::{Completeness, Kind, ParsedAnswer, fold, is_question};

pub(super) const HEDGES: &[&str] = &[
    "but", "almost", "nearly", "except", "actually", "instead", "close", "though", "better",
    "rather",
];

impl Walk {
    /// Takes the caller's answer, and says how finished it sounds.
    pub fn handle_answer(&mut self, answer: &CallerAnswer) -> Completeness {
        self.note_remark(answer);
        if let Some(ending) = self.obey(answer) {
            return ending;
        }
        self.listened();
        self.missed = false;
        match answer {
            CallerAnswer::Silence => self.heard_nothing(),
            _ => self.company = CallerPresence::Heard,
        }
        self.last_keys = match (answer, &self.state) {
            (_, State::Asking(asking)) if asking.collect.secret => None,
            (_, State::Asking(asking)) if asking.held.is_some() => self.last_keys.take(),
            (CallerAnswer::Keys(keys), State::Asking(_) | State::Seeking(_)) => {
                Some(keys.replace('#', ""))
            }
            _ => None,
        };
        let mut ending = Completeness::Whole;
        let asking = match self.state.clone() {
            State::Asking(asking) => asking,
            State::Seeking(seeking) => {
                self.attempt(|walk| {
                    walk.handle_directory_answer(*seeking, answer)
                        .map(|found| ending = found)
                });
                return ending;
            }
            State::Screening { tries } => {
                self.screened(tries, answer);
                return answer.words().map_or(ending, |_| Completeness::Open);
            }
            _ => return ending,
        };
        let open_to_asides =
            self.flow.answer_anytime && !asking.collect.secret && !self.flow.is_hidden(self.node);
        if let CallerAnswer::Words(heard) = answer
            && open_to_asides
            && is_question(&self.language().to_english(&heard.text))
        {
            self.search(
                KnowledgeSearch::new(&heard.text),
                Purpose::Aside(asking, answer.clone()),
            );
            return self.expect(Kind::Text).read(heard).completeness;
        }
        self.attempt(|walk| {
            walk.weigh_answer(*asking, answer)
                .map(|found| ending = found)
        });
        ending
    }

    /// Answers a question of the caller's, and asks again.
    pub(super) fn answer_aside(
        &mut self,
        asking: Asking,
        answer: &CallerAnswer,
        found: KnowledgeAnswers,
    ) -> Done {
        self.note_words(answer.words());
        self.note_answers(&found);
        self.speak_answers(found, false);
        self.put(&asking, ReplySource::Fixed)?;
        self.listen(asking);
        Ok(())
    }

    pub(super) fn weigh_answer(
        &mut self,
        asking: Asking,
        answer: &CallerAnswer,
    ) -> Result<Completeness, TemplateError> {
        let reading = asking.current().read(answer);
        let ending = reading.completeness;
        let Some(held) = asking.held.clone() else {
            return self.weigh(asking, answer, reading).map(|()| ending);
        };
        let correctable = matches!(answer, CallerAnswer::Words(_)) && asking.is_correctable();
        let again = correctable.then(|| asking.question.read(answer));
        // "No, it's 555" has only begun.
        let ending = match &again {
            Some(again)
                if again.completeness == Completeness::Open && ending != Completeness::Whole =>
            {
                Completeness::Open
            }
            _ => ending,
        };
        let again = again.filter(|again| again.value.is_some());
        // "Yes, but it ends in 24" and "almost right" confirm nothing.
        let words = fold(&answer.words().unwrap_or_default());
        let hedged = words.split(|c: char| !c.is_alphanumeric()).any(|word| {
            HEDGES.contains(&word) || (again.is_none() && word.contains(char::is_numeric))
        });
        match (reading.value.as_deref(), again) {
            (_, Some(again)) if again.value.as_ref() != Some(&held.value) => {
                let ending = again.completeness;
                return self
                    .weigh(
                        Asking {
                            held: None,
                            ..asking
                        },
                        answer,
                        again,
                    )
                    .map(|()| ending);
            }
            (None, Some(_)) if !hedged => self.accept(&asking, held)?,
            (Some("yes"), _) if !hedged => self.accept(&asking, held)?,
            (Some(said), _) => {
                if said == "no" {
                    self.note_read_back(&asking.collect, &held.value, false);
                }
                self.retry(
                    Asking {
                        held: None,
                        ..asking
                    },
                    Phrase::TryAgain,
                )?
            }
            (None, _) => self.retry(asking, apology(answer))?,
        }
        Ok(ending)
    }

    fn weigh(&mut self, asking: Asking, answer: &CallerAnswer, reading: ParsedAnswer) -> Done {
        let Collect {
            secret,
            confirm,
            kind,
            ..
        } = *asking.collect;
        // A secret cannot be read back, and "I heard no, is that right?" has no clear answer.
        let doubtful = !reading.sure && confirm.is_none() && (secret || kind == Kind::YesNo);
        let Some(value) = reading.value.filter(|_| !doubtful) else {
            return self.retry(asking, apology(answer));
        };
        self.note_value(&asking, &value);
        let is_secret = secret || self.secrets.masked(&value) == MASK;
        let held = Held {
            value,
            words: answer.words().filter(|_| !secret),
        };
        // A copy of a secret is not spoken unasked.
        if !confirm.unwrap_or(!reading.sure && !is_secret) {
            return self.accept(&asking, held);
        }
        let asking = Asking {
            held: Some(held),
            ..asking
        };
        let source = if confirm.is_some() {
            ReplySource::Fixed
        } else {
            ReplySource::Retry
        };
        self.put(&asking, source)?;
        if !asking.question.speech {
            self.phrase(Phrase::YesOrNoKeys, source);
        }
        self.listen(asking);
        Ok(())
    }

    fn accept(&mut self, asking: &Asking, held: Held) -> Done {
        self.fell_back = false;
        match (asking.aim, &self.current().verb) {
            (Aim::Which(pair), _) => return self.chose(pair, &held.value, held.words),
            (Aim::Presence, Verb::Transfer(transfer)) => return self.transfer(transfer),
            (Aim::Consent, _) if held.value == "yes" => self.set_recording(true, Exit::Next),
            (Aim::Consent, _) => self.set_recording(false, Exit::Refused),
            _ => {
                let Collect {
                    into, kind, secret, ..
                } = &*asking.collect;
                if asking.is_read_back() {
                    self.note_read_back(&asking.collect, &held.value, true);
                }
                self.note_words(held.words);
                let taint = Taint {
                    secret: *secret,
                    ..Taint::CALLER
                };
                self.keep(
                    into,
                    self.guarded(Var::new(typed(held.value, *kind), taint)),
                );
                self.leave(Exit::Next);
            }
        }
        Ok(())
    }

    fn give_up_asking(&mut self, asking: &Asking, apology: Phrase) -> Done {
        self.missed = true;
        match (asking.aim, &self.current().verb) {
            (Aim::Which(_), _) => return self.branch(Some(None)),
            (Aim::Presence, Verb::Transfer(transfer)) if self.company == CallerPresence::Heard => {
                return self.transfer(transfer);
            }
            (Aim::Presence, _) => self.end(Some(Phrase::Goodbye)),
            (Aim::Consent, _) => self.set_recording(false, Exit::Refused),
            (Aim::Variable, _) => {
                // An answer left from an earlier visit would pass for this one.
                self.vars.unset(&asking.collect.into.0);
                self.note_words(None);
                self.leave(if apology == Phrase::NoInput {
                    Exit::NoInput
                } else {
                    Exit::NoMatch
                });
            }
        }
        Ok(())
    }

    fn retry(&mut self, mut asking: Asking, apology: Phrase) -> Done {
        asking.failures += 1;
        if asking.is_routing && apology == Phrase::NoMatch {
            self.request.pass_over_latest();
        }
        let Question {
            speech,
            keys,
            expect,
            ..
        } = asking.current();
        let deaf = apology == Phrase::Deaf;
        let retries = self.retries(asking.collect.retries);
        if asking.failures > retries || (deaf && !keys && asking.failures > 1) {
            return self.give_up_asking(&asking, apology);
        }
        self.phrase(
            if deaf && !keys {
                Phrase::NoMatch
            } else {
                apology
            },
            ReplySource::Retry,
        );
        if !self.put(&asking, ReplySource::Retry)?
            && !matches!(apology, Phrase::TryAgain | Phrase::Deaf)
        {
            self.phrase(Phrase::SayAgain, ReplySource::Retry);
        }
        let help = match expect.kind {
            Kind::YesNo if keys && (deaf || !speech) => Some(Phrase::YesOrNoKeys),
            Kind::Name if apology == Phrase::TryAgain => Some(Phrase::OfferSpelling),
            _ if asking.failures < 2 || deaf || !speech => None,
            Kind::YesNo if keys => Some(Phrase::YesOrNo),
            Kind::Digits | Kind::Phone | Kind::Number | Kind::Date | Kind::Time if keys => {
                Some(Phrase::OfferKeys)
            }
            Kind::Name | Kind::Email if apology != Phrase::NoInput => Some(Phrase::OfferSpelling),
            _ => None,
        };
        help.into_iter()
            .for_each(|phrase| self.phrase(phrase, ReplySource::Retry));
        self.listen(asking);
        Ok(())
    }
}

fn apology(answer: &CallerAnswer) -> Phrase {
    match answer {
        CallerAnswer::Words(_) => Phrase::NoMatch,
        CallerAnswer::Keys(_) => Phrase::BadKeys,
        CallerAnswer::Silence => Phrase::NoInput,
        CallerAnswer::RecognitionFailed => Phrase::Deaf,
    }
}
