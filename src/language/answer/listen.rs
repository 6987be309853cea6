//! What the recogniser is told about each kind of answer.

use super::figures::UNITS;
use super::gloss::SPANISH_UNITS;
use crate::language::{Expect, Kind, Language, Listen};

/// Keeps a job small when the hints are a whole directory.
const MOST_PHRASES: usize = 2000;

/// A language's short answers, and what leads up to a yes or no.
struct Cues {
    yes_no: &'static [&'static str],
    units: [&'static str; 20],
    question: &'static str,
    leading: &'static str,
}

const ENGLISH: Cues = Cues {
    yes_no: &["yes", "yeah", "yep", "no", "nope"],
    units: UNITS,
    question: "Is that right?",
    leading: "Yes. No. Yes. No.",
};
const SPANISH: Cues = Cues {
    yes_no: &["sí", "no"],
    units: SPANISH_UNITS,
    question: "¿Es correcto?",
    leading: "Sí. No. Sí. No.",
};

impl Expect {
    /// How to listen for an answer to this question.
    pub fn listen(&self) -> Listen {
        let cues = match self.language {
            Language::ENGLISH => Some(&ENGLISH),
            Language::SPANISH => Some(&SPANISH),
            _ => None,
        };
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
            leading_context: cues
                .filter(|_| self.kind == Kind::YesNo)
                .map(|cues| cues.leading.to_owned()),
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
