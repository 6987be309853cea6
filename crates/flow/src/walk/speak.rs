//! Turns a flow's texts into lines to say.

use std::borrow::Cow;

use super::{CallerPresence, Done, ReplySource, SpokenText, State, Step, Walk, Wording};
use crate::node::{Exit, Verb};
use crate::phrases::Phrase;
use crate::requirements::PLACEHOLDER;
use crate::template::{Rendered, RenderedPart, TemplateError, Text};
use crate::vars::{Taint, Var};
use crate::verbs::Say;
use tipring_language::speakable::MAX_UTTERANCE_CHARS;
use tipring_language::{Brief, ChatPrompt, Language};

/// Each direction is read by the model before each line, so only the latest are kept.
const MAX_DIRECTIONS: usize = 8;
const RECENT_TURNS: usize = 20;

fn is_sites(part: &RenderedPart) -> bool {
    !part.taint.caller && !part.taint.secret
}

impl Walk {
    /// The language that the call is in.
    pub fn language(&self) -> Language {
        Language::new(&self.language).unwrap_or_default()
    }

    pub(super) fn render(&self, text: &Text) -> Result<Rendered, TemplateError> {
        text.pick(&self.language).render(&self.vars)
    }

    /// A secret is masked before it can reach the voice, a model or the log.
    pub(super) fn words_of(&self, text: &Text) -> Result<String, TemplateError> {
        let words = one_line(&self.render(text)?.masked());
        match words.chars().nth(MAX_UTTERANCE_CHARS) {
            Some(_) => Err(TemplateError::new(format_args!(
                "the line is over the limit of {MAX_UTTERANCE_CHARS} characters"
            ))),
            None => Ok(words),
        }
    }

    pub(super) fn text(&mut self, text: &Text, source: ReplySource) -> Done {
        let line = self.plain_line(Wording::Fixed(self.words_of(text)?), source);
        self.speak(self.in_language(line, text.language(&self.language)));
        Ok(())
    }

    pub(super) fn phrase(&mut self, phrase: Phrase, source: ReplySource) {
        use Phrase::*;
        self.phrase_with(phrase, &[], source);
        // An apology is not what a caller wants to hear again.
        if matches!(phrase, NoInput | NoMatch | BadKeys | SayAgain | TryAgain) {
            self.spoken.pop();
        }
    }

    pub(super) fn phrase_with(&mut self, phrase: Phrase, values: &[&str], source: ReplySource) {
        self.speak(self.phrase_line(phrase, values, source));
    }

    pub(super) fn fixed(&mut self, words: String, source: ReplySource) {
        self.speak(self.plain_line(Wording::Fixed(one_line(&words)), source));
    }

    /// What to say to a caller who is kept waiting, for the first time or a later one.
    pub fn hold_phrase(&self, first: bool) -> SpokenText {
        let phrase = if first {
            Phrase::OneMoment
        } else {
            Phrase::StillWaiting
        };
        self.phrase_line(phrase, &[], ReplySource::Fixed)
    }

    /// The warning that a message is about to be cut off.
    pub fn time_limit_warning(&self) -> SpokenText {
        self.phrase_line(Phrase::MessageEnding, &[], ReplySource::Fixed)
    }

    pub(super) fn fixed_line(&self, words: &str, language: &str) -> SpokenText {
        self.in_language(
            self.plain_line(Wording::Fixed(one_line(words)), ReplySource::Fixed),
            language,
        )
    }

    pub(super) fn phrase_line(
        &self,
        phrase: Phrase,
        values: &[&str],
        source: ReplySource,
    ) -> SpokenText {
        let words = one_line(&phrase.with(&self.language, values));
        let line = self.plain_line(Wording::Fixed(words), source);
        self.in_language(line, phrase.language(&self.language))
    }

    /// Words that lack a translation are pronounced as the language that they are in.
    fn in_language(&self, line: SpokenText, language: &str) -> SpokenText {
        SpokenText {
            voice: self.flow.voice_for(language),
            ..line
        }
    }

    pub(super) fn plain_line(&self, wording: Wording, source: ReplySource) -> SpokenText {
        let (wording, source) = match wording {
            // The grounding check reads only English.
            Wording::Generated { otherwise, .. } if !self.language().is_english() => {
                (Wording::Fixed(otherwise), ReplySource::Otherwise)
            }
            wording => (wording, source),
        };
        SpokenText {
            wording,
            voice: self.flow.voice_for(&self.language),
            source,
            interruptible: self.flow.barge_in,
            until_heard: false,
            clip: None,
        }
    }

    pub(super) fn speak(&mut self, line: SpokenText) {
        if self.company != CallerPresence::Nobody {
            let (Wording::Fixed(words)
            | Wording::Generated {
                otherwise: words, ..
            }) = &line.wording;
            self.last_line.clone_from(words);
            self.spoken.push(line.clone());
            self.push(Step::Say(line));
        }
    }

    pub(super) fn say(&mut self, say: &Say) -> Done {
        self.line(say).map(|line| self.speak(line))
    }

    pub(super) fn line(&self, say: &Say) -> Result<SpokenText, TemplateError> {
        let fixed = say
            .text
            .as_ref()
            .or(say.otherwise.as_ref())
            .or(say.examples.first());
        let language = fixed.map_or(Phrase::Acknowledge.language(&self.language), |text| {
            text.language(&self.language)
        });
        let fixed = fixed.map_or_else(
            || Ok(Phrase::Acknowledge.with(&self.language, &[])),
            |text| self.words_of(text),
        )?;
        let line = match &say.generate {
            None => self.plain_line(Wording::Fixed(fixed), ReplySource::Fixed),
            Some(instruction) => {
                let brief = Box::new(self.brief_for(instruction, say)?);
                self.plain_line(
                    Wording::Generated {
                        brief,
                        otherwise: fixed,
                    },
                    ReplySource::Generated,
                )
            }
        };
        let line = match &say.greeting {
            Some(name) => self.greet(line, &self.flow.greeting_key(name, &self.language)),
            None => line,
        };
        Ok(SpokenText {
            interruptible: line.interruptible && say.interruptible.unwrap_or(true),
            until_heard: say.until_heard,
            ..self.in_language(line, language)
        })
    }

    /// Has the model answer a question from stored words, which are also its fallback.
    pub(super) fn reword(&mut self, stored: &str, question: &str) {
        let brief = Brief {
            facts: vec![format!("{stored} Answer the caller:")],
            ..self.brief(format!("{stored} Answer the caller: {question}"))
        };
        self.speak(self.plain_line(
            Wording::Generated {
                brief: Box::new(brief),
                otherwise: one_line(stored),
            },
            ReplySource::Generated,
        ));
    }

    /// A caller's values are left out, so that they cannot pass for the site's own directions.
    pub(super) fn steer(&mut self, text: &Text) -> Done {
        let direction = one_line(
            &self
                .render(text)?
                .join(|part| Cow::from(if is_sites(part) { &part.text } else { "" })),
        );
        self.directions.retain(|known| *known != direction);
        self.directions
            .drain(..self.directions.len().saturating_sub(MAX_DIRECTIONS - 1));
        self.directions.push(direction);
        Ok(())
    }

    fn brief(&self, instruction: String) -> Brief {
        let recent = self.dialogue.turns.len().saturating_sub(RECENT_TURNS);
        Brief {
            instruction,
            directions: self.directions.clone(),
            caller_words: self.dialogue.turns[recent..]
                .iter()
                .map(|(_, words)| words.clone())
                .collect(),
            actions: self
                .actions
                .iter()
                .map(|action| (*action).to_owned())
                .collect(),
            ..Brief::default()
        }
    }

    fn brief_for(&self, instruction: &Text, say: &Say) -> Result<Brief, TemplateError> {
        let mut brief = self.brief(self.words_of(instruction)?);
        brief.examples = say
            .examples
            .iter()
            .map(|example| self.words_of(example))
            .collect::<Result<_, _>>()?;
        for text in say.texts() {
            let rendered = self.render(text)?;
            brief.facts.push(one_line(
                &rendered.join(|part| Cow::from(if is_sites(part) { &part.text } else { " " })),
            ));
            for part in rendered
                .parts
                .into_iter()
                .filter(|part| part.taint.caller && !part.taint.secret)
            {
                if !brief.caller_words.contains(&part.text) {
                    brief.caller_words.insert(0, part.text);
                }
            }
        }
        Ok(brief)
    }

    /// The start of the prompt that the answer now awaited is likely to lead to, for the model to read ahead.
    pub fn likely_prompt(&self) -> Option<ChatPrompt> {
        let node = self.current();
        let (State::Asking(_), Verb::Collect(collect)) = (&self.state, &node.verb) else {
            return None;
        };
        let mut walk = self.clone();
        walk.ready.clear();
        walk.vars.set(
            &collect.into.0,
            Var::new(
                PLACEHOLDER,
                Taint {
                    secret: collect.secret,
                    ..Taint::CALLER
                },
            ),
        );
        walk.last_words = None;
        walk.leave(Exit::Next);
        let mut brief =
            std::iter::from_fn(|| walk.step()).find_map(|stride| match &stride.step {
                Step::Say(line)
                | Step::Act {
                    filler: Some(line), ..
                } if let Wording::Generated { brief, .. } = &line.wording => Some(brief.clone()),
                _ => None,
            })?;
        brief.instruction.truncate(
            brief
                .instruction
                .find(PLACEHOLDER)
                .unwrap_or(brief.instruction.len()),
        );
        brief.caller_words.retain(|words| words != PLACEHOLDER);
        Some(brief.prompt())
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
