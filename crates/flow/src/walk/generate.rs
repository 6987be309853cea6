//! Generated speech: builds the [`Brief`] from which the language model words a line.

use std::borrow::Cow;
use std::collections::BTreeSet;

use tipring_language::{Brief, ChatPrompt};

use super::speak::one_line;
use super::{NodeResult, ReplySource, SpokenText, State, Walk, Wording};
use crate::node::{Exit, Verb};
use crate::requirements::PLACEHOLDER;
use crate::template::{Rendered, Text};
use crate::vars::{Taint, Var};
use crate::verbs::Say;

/// Each direction is read by the model before each line, so only the latest are kept.
const MAX_DIRECTIONS: usize = 8;
const RECENT_TURNS: usize = 20;

/// What the model is told before every line.
#[derive(Clone, Default)]
pub(super) struct Steering {
    /// From `steer`, and a conversation's `persona`.
    directions: Vec<String>,
    /// The verbs that have succeeded, which a line may therefore claim.
    done: BTreeSet<&'static str>,
}

impl Steering {
    fn add_direction(&mut self, direction: String) {
        let directions = &mut self.directions;
        directions.retain(|known| *known != direction);
        directions.drain(..directions.len().saturating_sub(MAX_DIRECTIONS - 1));
        directions.push(direction);
    }

    pub fn drop_directions(&mut self) {
        self.directions.clear();
    }

    pub fn note_done(&mut self, verb: &'static str) {
        self.done.insert(verb);
    }
}

/// The text with `gap` in place of secrets and of the caller's values, which must not pass for the site's words.
fn site_words(rendered: &Rendered, gap: &'static str) -> String {
    one_line(&rendered.join(|part| {
        let is_site = !part.taint.caller && !part.taint.secret;
        Cow::from(if is_site { &part.text } else { gap })
    }))
}

impl Walk {
    pub(super) fn steer(&mut self, text: &Text) -> NodeResult {
        let direction = site_words(&self.render(text)?, "");
        self.steering.add_direction(direction);
        Ok(())
    }

    /// A generated line, with fixed words to fall back on.
    pub(super) fn generated(&self, brief: Brief, mut fixed: SpokenText) -> SpokenText {
        fixed.source = ReplySource::Otherwise;
        // The grounding check reads only English.
        if self.language().is_english() {
            let (brief, otherwise) = (Box::new(brief), fixed.wording.fixed_text().to_owned());
            fixed.wording = Wording::Generated { brief, otherwise };
            fixed.source = ReplySource::Generated;
        }
        fixed
    }

    /// The model's answer to a question from stored words, which are also its fallback.
    pub(super) fn reworded(&self, stored: &str, question: &str) -> SpokenText {
        let brief = Brief {
            facts: vec![format!("{stored} Answer the caller:")],
            ..self.brief(format!("{stored} Answer the caller: {question}"))
        };
        self.generated(brief, self.spoken(stored, &self.language))
    }

    fn brief(&self, instruction: String) -> Brief {
        let turns = &self.dialogue.transcript().turns;
        let recent = &turns[turns.len().saturating_sub(RECENT_TURNS)..];
        Brief {
            instruction,
            directions: self.steering.directions.clone(),
            caller_words: recent.iter().map(|(_, words)| words.clone()).collect(),
            actions: self.steering.done.iter().map(|it| it.to_string()).collect(),
            ..Brief::default()
        }
    }

    pub(super) fn brief_for_say(&self, instruction: &Text, say: &Say) -> NodeResult<Brief> {
        let mut brief = self.brief(self.render_for_speech(instruction)?);
        for example in &say.examples {
            brief.examples.push(self.render_for_speech(example)?);
        }
        for text in say.texts() {
            let rendered = self.render(text)?;
            brief.facts.push(site_words(&rendered, " "));
            for part in rendered.parts {
                if part.taint.caller
                    && !part.taint.secret
                    && !brief.caller_words.contains(&part.text)
                {
                    brief.caller_words.insert(0, part.text);
                }
            }
        }
        Ok(brief)
    }

    /// The start of the prompt that the awaited answer is likely to lead to, for the model to prefill.
    pub fn likely_prompt(&self) -> Option<ChatPrompt> {
        let node = self.cursor.current();
        let (State::Asking(_), Verb::Collect(collect)) = (&self.state, &node.verb) else {
            return None;
        };
        let mut walk = self.clone();
        let mut answer = Var::new(PLACEHOLDER, Taint::CALLER);
        answer.taint.secret = collect.secret;
        walk.steps.drop_queued();
        walk.vars.set(&collect.into.0, answer);
        walk.dialogue.note_words(None);
        walk.leave(Exit::Next);
        let mut brief = std::iter::from_fn(|| walk.step()).find_map(|traced| {
            match &traced.step.speech()?.wording {
                Wording::Generated { brief, .. } => Some(brief.clone()),
                Wording::Fixed(_) => None,
            }
        })?;
        if let Some(at) = brief.instruction.find(PLACEHOLDER) {
            brief.instruction.truncate(at);
        }
        brief.caller_words.retain(|words| words != PLACEHOLDER);
        Some(brief.prompt())
    }
}
