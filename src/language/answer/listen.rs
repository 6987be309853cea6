//! What the recogniser is told about each kind of answer.

use super::figures::UNITS;
use crate::language::{Expect, Kind, Language, Listen};

/// Keeps a job small when the hints are a whole directory.
const MOST_PHRASES: usize = 2000;

/// A language's short answers, and what leads up to a yes or no.
struct Cues {
    yes_no: &'static [&'static str],
    units: &'static [&'static str],
    question: &'static str,
}

impl Cues {
    fn of(language: Language) -> Option<Cues> {
        let english = Cues {
            yes_no: &["yes", "no", "yeah", "yep", "nope"],
            units: &UNITS,
            question: "Is that right?",
        };
        let own = language.tongue().map(|tongue| Cues {
            yes_no: tongue.yes_no,
            units: &tongue.digits,
            question: tongue.question,
        });
        own.or(language.is_english().then_some(english))
    }

    /// "Yes. No. Yes. No."
    fn leading(&self) -> String {
        let [yes, no] = [0, 1].map(|at| {
            let (first, rest) = self.yes_no[at].split_at(1);
            first.to_uppercase() + rest
        });
        format!("{yes}. {no}. {yes}. {no}.")
    }
}

impl Expect {
    /// How to listen for an answer to this question.
    pub fn listen(&self) -> Listen {
        let cues = Cues::of(self.language);
        let cues = cues.as_ref();
        let mut answers: Vec<String> = match (self.kind, cues) {
            (Kind::YesNo, Some(cues)) => {
                cues.yes_no.iter().map(|word| (*word).to_owned()).collect()
            }
            (Kind::Digits | Kind::Number, _) => {
                let numerals = (0..10).map(|digit| digit.to_string());
                let units = cues.into_iter().flat_map(|cues| &cues.units[..10]);
                units
                    .map(|word| (*word).to_owned())
                    .chain(numerals)
                    .collect()
            }
            _ => Vec::new(),
        };
        answers.extend(self.choices.iter().take(MOST_PHRASES).cloned());
        // A question before a yes, or digits before digits, makes them likelier than their sound-alikes.
        let context = match (self.kind, cues) {
            (Kind::YesNo, Some(cues)) => cues.question,
            (Kind::Digits | Kind::Phone, _) => "7, 3, 0, 9, 5, 2.",
            (Kind::Date, _) if self.language.is_english() => "The date is",
            _ => "",
        };
        Listen {
            language: self.language,
            untrimmed: false,
            context: context.to_owned(),
            leading_context: cues.filter(|_| self.kind == Kind::YesNo).map(Cues::leading),
            answers,
            favoured: self
                .choices
                .iter()
                .chain(&self.hints)
                .take(MOST_PHRASES)
                .cloned()
                .collect(),
            exact: !matches!(self.kind, Kind::Text | Kind::YesNo | Kind::Name),
        }
    }
}
