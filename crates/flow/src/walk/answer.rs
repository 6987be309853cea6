//! Takes the caller's answer to a question: accepts it, reads it back, or asks again.
//! The `answer` verb is in `knowledge.rs`.

use tipring_language::knowledge::{KnowledgeAnswers, KnowledgeSearch};
use tipring_language::{AnswerKind, Completeness, ParsedAnswer, fold};

use super::ask::{AskFor, Asking, HeardValue};
use super::query::{Purpose, caller_var};
use super::{BackgroundEffect, CallerAnswer, CallerPresence, NodeResult, ReplySource, State, Walk};
use crate::node::{Exit, Verb};
use crate::phrases::Phrase;
use crate::vars::MASK;

/// Words that keep a yes from confirming anything.
pub(super) const HEDGES: &[&str] = &[
    "but", "almost", "nearly", "except", "actually", "instead", "close", "though", "better",
    "rather",
];

impl Walk {
    /// Takes the caller's answer, and says how finished it sounds, for endpointing.
    pub fn handle_answer(&mut self, answer: &CallerAnswer) -> Completeness {
        self.track_answer(answer);
        self.keypad.note_answer(answer);
        if let Some(completeness) = self.try_command(answer) {
            return completeness;
        }
        self.begin_turn();
        self.dialogue.set_ran_out_of_retries(false);
        match answer {
            CallerAnswer::Silence => self.presence.note_silence(),
            _ => self.presence = CallerPresence::Heard,
        }
        match (answer, &self.state) {
            (_, State::Asking(asking)) if asking.collect.secret => self.dialogue.note_keys(None),
            (_, State::Asking(asking)) if asking.read_back.is_some() => {}
            (CallerAnswer::Keys(keys), State::Asking(_) | State::SearchingDirectory(_)) => {
                self.dialogue.note_keys(Some(keys.replace('#', "")))
            }
            _ => self.dialogue.note_keys(None),
        }
        let mut completeness = Completeness::Whole;
        match (self.state.clone(), answer) {
            (State::Asking(asking), CallerAnswer::Words(heard))
                if self.is_side_question(&asking, &heard.text) =>
            {
                let purpose = Purpose::SideQuestion(asking, answer.clone());
                self.search_knowledge(KnowledgeSearch::new(&heard.text), purpose);
                completeness = self.completeness_of(heard);
            }
            (State::Asking(asking), _) => self.attempt(|walk| {
                walk.read_answer(*asking, answer)
                    .map(|it| completeness = it)
            }),
            (State::SearchingDirectory(search), _) => self.attempt(|walk| {
                completeness = walk.handle_directory_answer(*search, answer)?;
                Ok(())
            }),
            (State::Screening { tries }, _) => {
                self.handle_screening_answer(tries, answer);
                completeness = answer.words().map_or(completeness, |_| Completeness::Open);
            }
            _ => {}
        }
        completeness
    }

    /// Whether the latest answer did not fit, and the flow has gone on without one.
    pub fn ran_out_of_retries(&self) -> bool {
        self.dialogue.ran_out_of_retries()
    }

    /// Whether the caller asks something in place of answering, and `answer_anytime` lets them.
    fn is_side_question(&mut self, asking: &Asking, words: &str) -> bool {
        let is_allowed = self.flow().answer_anytime && !self.cursor.role().is_hidden();
        is_allowed && !asking.collect.secret && self.analyse(words).is_question
    }

    /// Answers the caller's own question, and asks again.
    pub(super) fn answer_side_question(
        &mut self,
        asking: Asking,
        answer: &CallerAnswer,
        found: KnowledgeAnswers,
    ) -> NodeResult {
        self.set_last_words(answer.words());
        self.speak_passages(found, false);
        self.ask(asking, ReplySource::Fixed)
    }

    pub(super) fn read_answer(
        &mut self,
        mut asking: Asking,
        answer: &CallerAnswer,
    ) -> NodeResult<Completeness> {
        let parsed = asking.current_question().read(answer);
        let mut completeness = parsed.completeness;
        if self.handle_at_menu(&asking, answer)? {
            return Ok(completeness);
        }
        let Some(heard) = asking.read_back.clone() else {
            self.accept_or_confirm(asking, answer, parsed)?;
            return Ok(completeness);
        };
        let may_correct = answer.words().is_some() && asking.is_correctable();
        let restated = may_correct.then(|| asking.question.read(answer));
        // "No, it's 555" has only begun.
        let has_begun = (restated.iter()).any(|it| it.completeness == Completeness::Open);
        if has_begun && completeness != Completeness::Whole {
            completeness = Completeness::Open;
        }
        let restated = restated.filter(|it| it.value.is_some());
        // "Yes, but it ends in 24" and "almost right" confirm nothing.
        let words = fold(answer.words().unwrap_or_default());
        let is_hedged = words.split(|c: char| !c.is_alphanumeric()).any(|word| {
            HEDGES.contains(&word) || (restated.is_none() && word.contains(char::is_numeric))
        });
        match (parsed.value.as_deref(), restated) {
            (_, Some(correction)) if correction.value.as_ref() != Some(&heard.value) => {
                (completeness, asking.read_back) = (correction.completeness, None);
                self.accept_or_confirm(asking, answer, correction)?
            }
            (None, Some(_)) | (Some("yes"), _) if !is_hedged => self.accept(&asking, heard)?,
            (Some(said), _) => {
                if said == "no" {
                    self.request.deny_detail(&asking.collect);
                }
                asking.read_back = None;
                self.retry(asking, Phrase::TryAgain)?
            }
            (None, _) => self.retry(asking, answer.apology())?,
        }
        Ok(completeness)
    }

    fn accept_or_confirm(
        &mut self,
        mut asking: Asking,
        answer: &CallerAnswer,
        parsed: ParsedAnswer,
    ) -> NodeResult {
        let (secret, confirm) = (asking.collect.secret, asking.collect.confirm);
        // A secret cannot be read back, and "I heard no, is that right?" has no clear answer.
        let cannot_confirm =
            confirm.is_none() && (secret || asking.collect.kind == AnswerKind::YesNo);
        let Some(value) = parsed.value.filter(|_| parsed.sure || !cannot_confirm) else {
            return self.retry(asking, answer.apology());
        };
        self.track_value(&asking, &value);
        let is_secret = secret || self.secrets().masked(&value) == MASK;
        let words = answer.words().filter(|_| !secret).map(str::to_owned);
        let heard = HeardValue { value, words };
        // A copy of a secret is not spoken unasked.
        if !confirm.unwrap_or(!parsed.sure && !is_secret) {
            return self.accept(&asking, heard);
        }
        asking.read_back = Some(heard);
        let source = confirm.map_or(ReplySource::Retry, |_| ReplySource::Fixed);
        self.say_question(&asking, source)?;
        if !asking.question.speech || self.keypad.is_on() {
            self.say_phrase_with(Phrase::YesOrNoKeys, &[], source);
        }
        self.listen(asking);
        Ok(())
    }

    fn accept(&mut self, asking: &Asking, HeardValue { value, words }: HeardValue) -> NodeResult {
        self.cursor.allow_fallback(true);
        match (asking.ask_for, &self.cursor.current().verb) {
            (AskFor::WhichIntent(pair), _) => {
                self.handle_intent_choice(pair, &value, words.as_deref())?
            }
            (AskFor::Presence, Verb::Transfer(transfer)) => self.transfer(transfer)?,
            (AskFor::Consent, _) => self.handle_consent(value == "yes"),
            _ => {
                if asking.read_back.is_some() {
                    self.request.confirm_detail(&asking.collect, &value);
                }
                self.set_last_words(words.as_deref());
                let mut var = caller_var(value, asking.collect.kind);
                var.taint.secret = asking.collect.secret;
                self.set_var(&asking.collect.into.0, self.secrets().protect(var));
                self.leave(Exit::Next);
            }
        }
        Ok(())
    }

    fn handle_consent(&mut self, is_given: bool) {
        self.push_background(BackgroundEffect::Recording(is_given));
        self.leave(if is_given { Exit::Next } else { Exit::Refused });
    }

    fn give_up_asking(&mut self, asking: &Asking, apology: Phrase) -> NodeResult {
        self.dialogue.set_ran_out_of_retries(true);
        match (asking.ask_for, &self.cursor.current().verb) {
            (AskFor::WhichIntent(_), _) => self.branch(Some(None))?,
            (AskFor::Presence, Verb::Transfer(transfer))
                if self.presence == CallerPresence::Heard =>
            {
                self.transfer(transfer)?
            }
            (AskFor::Presence, _) => self.end(Some(Phrase::Goodbye)),
            (AskFor::Consent, _) => self.handle_consent(false),
            (AskFor::Variable, _) => {
                // An answer left from an earlier visit would pass for this one.
                self.vars.unset(&asking.collect.into.0);
                self.set_last_words(None);
                self.leave(match apology {
                    Phrase::NoInput => Exit::NoInput,
                    _ => Exit::NoMatch,
                });
            }
        }
        Ok(())
    }

    pub(super) fn retry(&mut self, mut asking: Asking, apology: Phrase) -> NodeResult {
        // Our own failure does not use up the caller's one chance to try the keypad.
        let is_free = apology == Phrase::RecognitionFailed
            && asking.spoken_tries == 0
            && self.needs_keypad(&asking);
        asking.spoken_tries += u32::from(is_free);
        asking.failures += u32::from(!is_free);
        if asking.is_routing && apology == Phrase::NoMatch {
            self.request.pass_over_latest();
        }
        let question = asking.current_question();
        let (keys, has_no_recogniser) = (question.keys, apology == Phrase::RecognitionFailed);
        let cannot_answer = has_no_recogniser && !keys;
        if asking.failures > self.max_retries(asking.collect.retries)
            || (cannot_answer && asking.failures > 1)
        {
            // A caller who only speaks may have no keypad, and has done nothing wrong.
            let is_flows_own = asking.ask_for == AskFor::Variable && !self.is_detail(&asking);
            if has_no_recogniser && is_flows_own && self.needs_keypad(&asking) {
                self.divert_to_message();
                return Ok(());
            }
            return self.give_up_asking(&asking, apology);
        }
        if self.needs_keypad(&asking) {
            if has_no_recogniser {
                self.keypad.note_announced();
            }
            self.reprompt(apology);
            return self.ask_by_keypad(asking, ReplySource::Retry);
        }
        asking.is_withheld = false;
        self.reprompt(if cannot_answer {
            Phrase::NoMatch
        } else {
            apology
        });
        self.say_question(&asking, ReplySource::Retry)?;
        let has_prompt = asking.read_back.is_some() || asking.collect.prompt.is_some();
        if !has_prompt && apology != Phrase::TryAgain && !has_no_recogniser {
            self.reprompt(Phrase::SayAgain);
        }
        let is_keypad_only = has_no_recogniser || !question.speech;
        match question.expect.kind {
            AnswerKind::YesNo if keys && is_keypad_only => self.reprompt(Phrase::YesOrNoKeys),
            AnswerKind::Name if apology == Phrase::TryAgain => self.reprompt(Phrase::OfferSpelling),
            _ if asking.failures < 2 || is_keypad_only => {}
            AnswerKind::YesNo if keys => self.reprompt(Phrase::YesOrNo),
            AnswerKind::Digits
            | AnswerKind::Phone
            | AnswerKind::Number
            | AnswerKind::Date
            | AnswerKind::Time
                if keys =>
            {
                self.reprompt(Phrase::OfferKeys)
            }
            AnswerKind::Name | AnswerKind::Email if apology != Phrase::NoInput => {
                self.reprompt(Phrase::OfferSpelling)
            }
            _ => {}
        }
        self.listen(asking);
        Ok(())
    }
}

impl CallerAnswer {
    /// What to say if it does not fit the question.
    fn apology(&self) -> Phrase {
        match self {
            CallerAnswer::Words(_) => Phrase::NoMatch,
            CallerAnswer::Keys(_) => Phrase::BadKeys,
            CallerAnswer::Silence => Phrase::NoInput,
            CallerAnswer::RecognitionFailed => Phrase::RecognitionFailed,
        }
    }
}
