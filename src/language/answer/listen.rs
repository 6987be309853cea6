//! What the recogniser is told about each kind of answer.

use super::figures::UNITS;
use crate::language::{Expect, Kind, Listen};

/// Keeps a job small when the hints are a whole directory.
const MOST_PHRASES: usize = 2000;

impl Expect {
    /// How to listen for an answer to this question.
    pub fn listen(&self) -> Listen {
        let mut answers: Vec<String> = match self.kind {
            Kind::YesNo => ["yes", "yeah", "yep", "no", "nope"]
                .map(String::from)
                .into(),
            Kind::Digits | Kind::Number => {
                let numerals = (0..10).map(|digit| digit.to_string());
                UNITS[..10]
                    .iter()
                    .map(|word| (*word).to_owned())
                    .chain(numerals)
                    .collect()
            }
            _ => Vec::new(),
        };
        answers.extend(self.choices.iter().take(MOST_PHRASES).cloned());
        // A question before a yes, or digits before digits, makes them likelier than their sound-alikes.
        let context = match self.kind {
            Kind::YesNo => "Is that right?",
            Kind::Digits | Kind::Phone => "7, 3, 0, 9, 5, 2.",
            Kind::Date => "The date is",
            _ => "",
        };
        Listen {
            untrimmed: false,
            context: context.to_owned(),
            leading_context: (self.kind == Kind::YesNo).then(|| "Yes. No. Yes. No.".to_owned()),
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
