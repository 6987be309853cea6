//! Builds the recogniser's options for a question: prompts, short answers to score, and words to favour.

use super::spoken_numbers::UNITS;
use crate::AnswerKind::*;
use crate::words::capitalised;
use crate::{Expect, Language, RecognitionOptions};

/// Keeps a job small when the hints are a whole directory.
const MAX_PHRASES: usize = 2000;

/// A language's short answers, and the question that prompts a yes or no.
struct PromptWords {
    yes_no: &'static [&'static str],
    units: &'static [&'static str],
    question: &'static str,
}

impl PromptWords {
    fn of(language: Language) -> Option<PromptWords> {
        let english = PromptWords {
            yes_no: &["yes", "no", "yeah", "yep", "nope"],
            units: &UNITS,
            question: "Is that right?",
        };
        let own = language.locale().map(|locale| PromptWords {
            yes_no: locale.yes_no,
            units: &locale.digits,
            question: locale.question,
        });
        own.or(language.is_english().then_some(english))
    }

    /// "Yes. No. Yes. No."
    fn leading(&self) -> String {
        let [yes, no] = [0, 1].map(|at| capitalised(self.yes_no[at]));
        format!("{yes}. {no}. {yes}. {no}.")
    }
}

impl Expect {
    /// The recogniser's options for an answer to this question.
    pub fn recognition_options(&self) -> RecognitionOptions {
        let cues = PromptWords::of(self.language);
        let cues = cues.as_ref();
        let mut answers: Vec<String> = match (self.kind, cues) {
            (YesNo, Some(cues)) => cues.yes_no.iter().map(|word| (*word).to_owned()).collect(),
            (Digits | Number, _) => {
                let numerals = (0..10).map(|digit| digit.to_string());
                let units = cues.into_iter().flat_map(|cues| &cues.units[..10]);
                units
                    .map(|word| (*word).to_owned())
                    .chain(numerals)
                    .collect()
            }
            _ => Vec::new(),
        };
        answers.extend(self.choices.iter().take(MAX_PHRASES).cloned());
        let yes_no = cues.filter(|_| self.kind == YesNo);
        let prompts = self.rules().prompts.iter().copied();
        let mut contexts = prompts
            .chain(yes_no.map(|it| it.question))
            .map(str::to_owned);
        let is_closed = match self.kind {
            Text => !self.choices.is_empty(),
            kind => kind != Name,
        };
        RecognitionOptions {
            language: self.language,
            marks_gaps: false,
            context: contexts.next().unwrap_or_default(),
            other_contexts: contexts.collect(),
            thorough: self.kind == Text && self.choices.is_empty() && self.is_only_kept,
            leading_context: yes_no.map(PromptWords::leading),
            answers,
            favoured: self
                .choices
                .iter()
                .chain(&self.hints)
                .take(MAX_PHRASES)
                .cloned()
                .collect(),
            question: is_closed.then(|| {
                Box::new(Expect {
                    hints: Vec::new(),
                    ..self.clone()
                })
            }),
        }
    }
}
