//! Turns a flow's texts and the built-in phrases into [`SpokenText`], and queues it.

use tipring_language::Language;
use tipring_language::speakable::MAX_UTTERANCE_CHARS;

use super::{CallerPresence, NodeResult, ReplySource, SpokenText, Step, Walk, Wording};
use crate::phrases::Phrase;
use crate::template::{Rendered, Template, TemplateError, Text};
use crate::verbs::Say;

impl Walk {
    /// The language that the call is in.
    pub fn language(&self) -> Language {
        Language::new(&self.language).unwrap_or_default()
    }

    /// What to say to a caller who is kept waiting, for the first time or a later one.
    pub fn hold_phrase(&self, is_first: bool) -> SpokenText {
        match is_first {
            true => self.spoken_phrase(Phrase::OneMoment, &[]),
            false => self.spoken_phrase(Phrase::StillWaiting, &[]),
        }
    }

    /// The warning that a voicemail is about to be cut off.
    pub fn time_limit_warning(&self) -> SpokenText {
        self.spoken_phrase(Phrase::MessageEnding, &[])
    }

    pub(super) fn render(&self, text: &Text) -> NodeResult<Rendered> {
        text.pick(&self.language).render(&self.vars)
    }

    pub(super) fn render_optional(
        &self,
        template: &Option<Template>,
    ) -> NodeResult<Option<Rendered>> {
        let rendered = template.as_ref().map(|it| it.render(&self.vars));
        rendered.transpose()
    }

    /// A secret is masked before it can reach the voice, a model or the log.
    pub(super) fn render_for_speech(&self, text: &Text) -> NodeResult<String> {
        let words = one_line(&self.render(text)?.masked());
        match words.chars().nth(MAX_UTTERANCE_CHARS) {
            Some(_) => Err(TemplateError::new(format_args!(
                "the line is over the limit of {MAX_UTTERANCE_CHARS} characters"
            ))),
            None => Ok(words),
        }
    }

    /// Fixed words. `language` is their own, which is not the call's if they lack a translation.
    pub(super) fn spoken(&self, words: &str, language: &str) -> SpokenText {
        SpokenText {
            wording: Wording::Fixed(one_line(words)),
            voice: self.flow().voice_for(language),
            source: ReplySource::Fixed,
            interruptible: self.flow().barge_in,
            until_heard: false,
            clip: None,
        }
    }

    pub(super) fn spoken_phrase(&self, phrase: Phrase, values: &[&str]) -> SpokenText {
        let words = phrase.with(&self.language, values);
        self.spoken(&words, phrase.language(&self.language))
    }

    fn spoken_text(&self, text: &Text) -> NodeResult<SpokenText> {
        let words = self.render_for_speech(text)?;
        Ok(self.spoken(&words, text.language(&self.language)))
    }

    /// What a `say`, or a filler, comes to.
    pub(super) fn spoken_say(&self, say: &Say) -> NodeResult<SpokenText> {
        let fixed = say.text.as_ref().or(say.otherwise.as_ref());
        let mut spoken = match fixed.or(say.examples.first()) {
            Some(text) => self.spoken_text(text)?,
            None => self.spoken_phrase(Phrase::Acknowledge, &[]),
        };
        if let Some(instruction) = &say.generate {
            spoken = self.generated(self.brief_for_say(instruction, say)?, spoken);
        }
        if let Some(name) = &say.greeting {
            spoken =
                self.with_staff_greeting(spoken, &self.flow().greeting_key(name, &self.language));
        }
        spoken.interruptible &= say.interruptible.unwrap_or(true);
        spoken.until_heard = say.until_heard;
        Ok(spoken)
    }

    pub(super) fn speak(&mut self, text: SpokenText) {
        self.queue_speech(text, false);
    }

    fn queue_speech(&mut self, text: SpokenText, is_apology: bool) {
        if self.presence != CallerPresence::Nobody {
            self.dialogue.note_said(&text, is_apology);
            self.steps.push(Step::Say(text), &self.vars);
        }
    }

    pub(super) fn say_text(&mut self, text: &Text, source: ReplySource) -> NodeResult {
        let spoken = self.spoken_text(text)?;
        self.speak(SpokenText { source, ..spoken });
        Ok(())
    }

    pub(super) fn say_words(&mut self, words: &str) {
        self.speak(self.spoken(words, &self.language));
    }

    pub(super) fn say_phrase(&mut self, phrase: Phrase) {
        self.say_phrase_with(phrase, &[], ReplySource::Fixed);
    }

    /// Says a phrase as part of asking again.
    pub(super) fn reprompt(&mut self, phrase: Phrase) {
        self.say_phrase_with(phrase, &[], ReplySource::Retry);
    }

    pub(super) fn say_phrase_with(&mut self, phrase: Phrase, values: &[&str], source: ReplySource) {
        use Phrase::*;
        let is_apology = matches!(phrase, NoInput | NoMatch | BadKeys | SayAgain | TryAgain);
        let spoken = self.spoken_phrase(phrase, values);
        self.queue_speech(SpokenText { source, ..spoken }, is_apology);
    }
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
