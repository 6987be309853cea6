//! Turns a flow's texts into lines to say.

use std::borrow::Cow;

use super::{Line, Source, State, Step, Walk, Wording};
use crate::flow::document::UNKNOWN;
use crate::flow::node::{Exit, Verb};
use crate::flow::phrases::Phrase;
use crate::flow::template::{Rendered, TemplateError, Text};
use crate::flow::vars::{Taint, Var};
use crate::flow::verbs::Say;
use crate::language::{Brief, Prompt};

impl Walk {
    pub(super) fn render(&self, text: &Text) -> Result<Rendered, TemplateError> {
        text.pick(&self.language).render(&self.vars)
    }

    /// A secret is masked before it can reach the voice, a model or the log.
    pub(super) fn words_of(&self, text: &Text) -> Result<String, TemplateError> {
        Ok(self
            .render(text)?
            .masked()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "))
    }

    pub(super) fn text(&mut self, text: &Text, source: Source) -> Result<(), TemplateError> {
        self.words_of(text).map(|words| self.fixed(words, source))
    }

    pub(super) fn phrase(&mut self, phrase: Phrase, source: Source) {
        self.fixed(phrase.text().to_owned(), source);
    }

    pub(super) fn fixed(&mut self, words: String, source: Source) {
        let interruptible = self.flow.barge_in;
        self.push(Step::Say(Line {
            wording: Wording::Fixed(words),
            source,
            interruptible,
            until_heard: false,
        }));
    }

    pub(super) fn say(&mut self, say: &Say) -> Result<(), TemplateError> {
        let fixed = say
            .text
            .as_ref()
            .or(say.otherwise.as_ref())
            .or(say.examples.first());
        let fixed = fixed.map_or_else(
            || Ok(Phrase::Acknowledge.text().to_owned()),
            |text| self.words_of(text),
        )?;
        let (wording, source) = match &say.generate {
            None => (Wording::Fixed(fixed), Source::Fixed),
            Some(instruction) => {
                let brief = Box::new(self.brief(instruction, say)?);
                (
                    Wording::Generated {
                        brief,
                        otherwise: fixed,
                    },
                    Source::Generated,
                )
            }
        };
        let interruptible = self.flow.barge_in && say.interruptible.unwrap_or(true);
        self.push(Step::Say(Line {
            wording,
            source,
            interruptible,
            until_heard: say.until_heard,
        }));
        Ok(())
    }

    fn brief(&self, instruction: &Text, say: &Say) -> Result<Brief, TemplateError> {
        let mut brief = Brief {
            instruction: self.words_of(instruction)?,
            examples: say
                .examples
                .iter()
                .map(|example| self.words_of(example))
                .collect::<Result<_, _>>()?,
            caller_words: self.words.to_vec(),
            actions: self
                .actions
                .iter()
                .map(|action| (*action).to_owned())
                .collect(),
            ..Brief::default()
        };
        for text in say.texts() {
            let rendered = self.render(text)?;
            brief.facts.push(rendered.join(|part| {
                Cow::from(if part.taint == Taint::default() {
                    &part.text
                } else {
                    " "
                })
            }));
            for part in rendered
                .parts
                .into_iter()
                .filter(|part| part.taint == Taint::CALLER)
            {
                if !brief.caller_words.contains(&part.text) {
                    brief.caller_words.insert(0, part.text);
                }
            }
        }
        Ok(brief)
    }

    /// The start of the prompt that the answer now awaited is likely to lead to, for the model to read ahead.
    pub fn likely_prompt(&self) -> Option<Prompt> {
        let (State::Asking(_), Verb::Collect(collect)) =
            (&self.state, &self.flow.nodes[self.node].verb)
        else {
            return None;
        };
        let mut walk = self.clone();
        walk.ready.clear();
        walk.vars.set(
            &collect.into.0,
            Var::new(
                UNKNOWN,
                Taint {
                    secret: collect.secret,
                    caller: true,
                },
            ),
        );
        walk.note_words(None);
        walk.leave(Exit::Next);
        let mut brief =
            std::iter::from_fn(|| walk.step()).find_map(|stride| match stride.step {
                Step::Say(Line {
                    wording: Wording::Generated { brief, .. },
                    ..
                }) => Some(brief),
                _ => None,
            })?;
        brief.instruction.truncate(
            brief
                .instruction
                .find(UNKNOWN)
                .unwrap_or(brief.instruction.len()),
        );
        brief.caller_words.retain(|words| words != UNKNOWN);
        Some(brief.prompt())
    }
}
