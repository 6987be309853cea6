//! Parses an answer as its question expects. `docs/answers.md` lists what each kind accepts.
//!
//! To add a kind of answer, such as date or email:
//! 1. Add a variant to [`AnswerKind`] in `expect.rs`. Its name is what flows write.
//! 2. Write its parser in a new file here. `email.rs` is a short example.
//! 3. Give it the arms that the compiler asks for, in `kinds.rs` and `extract/slot_label.rs`. It does not ask for
//!    a pattern in `extract/spans.rs` with its arm in `extract/typed_slots.rs`, without which `extract` finds none.
//! 4. Add it to `tests.rs` and `docs/answers.md`, and run `tipring flow schema > docs/flow.schema.json`.

pub(super) mod availability;
pub(super) mod bound;
mod choice;
mod completeness;
mod date;
mod digits;
mod email;
mod figures;
mod kinds;
mod name;
mod number;
pub(super) mod occurrences;
mod party_size;
mod pronoun;
mod recognition_hints;
mod second_opinion;
pub(super) mod spelling;
mod spoken_numbers;
#[cfg(test)]
mod tests;
mod time;
mod translate;
mod voting;
mod yes_no;

use super::{AnswerKind, Completeness, Expect, ParsedAnswer, Recognition};
use crate::AnswerKind::*;
use crate::words::{self, Word};
pub use figures::with_figures;
pub use voting::NBestVote;

/// The least probability at which a scored answer stands in for a transcript that is no answer.
const SCORE_FLOOR: f32 = 0.06;

/// A value found in a caller's words.
#[derive(Clone, Debug, PartialEq)]
struct Parsed {
    value: String,
    completeness: Completeness,
    /// The words allow another value too, however well they were heard.
    guessed: bool,
    /// It is not in the transcript, but scored well.
    scored: bool,
}

impl Parsed {
    fn new(value: impl Into<String>, completeness: Completeness) -> Parsed {
        Parsed {
            value: value.into(),
            completeness,
            guessed: false,
            scored: false,
        }
    }

    fn guessed_if(mut self, guessed: bool) -> Parsed {
        self.guessed |= guessed;
        self
    }

    /// For a value that more words or keys could extend, as "twenty" may become "twenty one".
    fn may_grow_if(mut self, may_grow: bool) -> Parsed {
        if may_grow {
            self.completeness = Completeness::Unclear;
        }
        self
    }
}

impl Expect {
    /// Reads what was heard as an answer to this question.
    pub fn read(&self, heard: &Recognition) -> ParsedAnswer {
        let words = translate::words(self.language, &heard.text);
        let phrasing = completeness::of_phrase(heard, &words);
        let Some((found, confidence)) = self.value_with_confidence(heard) else {
            return ParsedAnswer {
                value: None,
                sure: false,
                completeness: phrasing.max(self.completeness_without_value(&words)),
            };
        };
        let is_free_text = self.kind == Text && self.choices.is_empty();
        let needed = if found.guessed {
            1.0
        } else {
            self.confidence_needed(&found.value)
        };
        // A spelled "A" is no article, and a dictated "for" no preposition.
        let ends_in_value = match self.kind {
            Spelling | Name => words.last().is_some_and(|word| word.text.len() == 1),
            _ => false,
        };
        let completeness =
            if is_free_text || (found.completeness == Completeness::Likely && self.kind == Text) {
                phrasing
            } else if found.scored {
                // The transcript may be right, and the first word of something longer.
                found.completeness.max(phrasing.min(Completeness::Likely))
            } else if completeness::stops_midway(&heard.text, &words) && !ends_in_value {
                Completeness::Open
            } else {
                found.completeness
            };
        let sure = is_free_text || confidence >= needed;
        ParsedAnswer {
            value: Some(found.value),
            sure,
            // Half a number is often misheard as a whole one, but seldom with confidence.
            completeness: match completeness {
                Completeness::Likely if !sure => Completeness::Fair,
                completeness => completeness,
            },
        }
    }

    /// The value of typed text, parsed as another kind of answer.
    pub(crate) fn read_as(&self, kind: AnswerKind, text: &str) -> Option<String> {
        let mut expect = self.clone();
        expect.kind = kind;
        expect.read(&Recognition::typed(text)).value
    }

    /// The value in the transcript or else among the scores, with the confidence in it.
    fn value_with_confidence(&self, heard: &Recognition) -> Option<(Parsed, f32)> {
        Some(match (self.find(&heard.text), self.best_scored(heard)) {
            (Some(found), Some((scored, score))) if scored.value == found.value => {
                (found, heard.confidence.max(score))
            }
            // Words that are not among the scored answers may be any others, misheard.
            (Some(found), None) if self.kind == YesNo => {
                let needed = match &translate::words(self.language, &heard.text)[..] {
                    [_] => 0.6,
                    words if yes_no::is_plain(words) => 0.0,
                    _ => 0.2,
                };
                let is_doubtful = heard.confidence < needed;
                (found.guessed_if(is_doubtful), heard.confidence)
            }
            (Some(found), _) => (found, heard.confidence),
            (None, Some((mut found, score))) => {
                (found.scored, found.guessed) = (true, false);
                (found, score)
            }
            (None, None) => return None,
        })
    }

    /// Reads keys as an answer to this question. It is `Whole` when no further key can belong.
    pub fn read_keys(&self, keys: &str) -> ParsedAnswer {
        let rules = self.rules();
        let from_keys = rules.from_keys.filter(|_| !keys.is_empty());
        let found = from_keys.and_then(|parse| self.among_choices(parse(keys, self)?));
        let choices_are_keys = matches!(self.kind, Text | Digits | Number);
        let leads_to_no_choice = choices_are_keys
            && !self.choices.is_empty()
            && !self
                .choices
                .iter()
                .any(|choice| choice.len() > keys.len() && choice.starts_with(keys));
        let is_full = rules.max_keys.is_some_and(|most| keys.len() >= most);
        let completeness = match &found {
            _ if leads_to_no_choice || is_full => Completeness::Whole,
            Some(found) => found.completeness,
            None => Completeness::Open,
        };
        ParsedAnswer {
            sure: found.is_some(),
            value: found.map(|found| found.value),
            completeness,
        }
    }

    /// A stored value as it is said after "I heard".
    pub fn read_back(&self, value: &str) -> String {
        (self.rules().read_back)(value, self)
    }

    /// As [`Expect::read_back`], with any part of a name that the caller spelled in `said` spelled too.
    pub fn read_back_as_given(&self, value: &str, said: Option<&str>) -> String {
        match (self.kind, said) {
            (Name, Some(said)) => name::as_given(value, &words::split(said)),
            _ => self.read_back(value),
        }
    }

    /// Whether the keypad can give an answer of this kind.
    pub fn accepts_keys(&self) -> bool {
        let is_keys = |choice: &String| choice.chars().all(|c| "0123456789*#".contains(c));
        match self.kind {
            Text => self.choices.is_empty() || self.choices.iter().any(is_keys),
            _ => self.rules().from_keys.is_some(),
        }
    }

    fn find(&self, text: &str) -> Option<Parsed> {
        if matches!(self.kind, Text | Name) && !self.choices.is_empty() {
            return choice::read(&words::split(text), &self.choices);
        }
        self.among_choices(self.parse(text)?)
    }

    fn parse(&self, text: &str) -> Option<Parsed> {
        if self.kind == Text {
            let text = text.trim().trim_end_matches('.').trim_end();
            return (!text.is_empty()).then(|| Parsed::new(text, Completeness::Likely));
        }
        (self.rules().parse)(&translate::for_kind(self.language, self.kind, text)?, self)
    }

    /// The value in the author's spelling, if it is allowed.
    fn among_choices(&self, found: Parsed) -> Option<Parsed> {
        if self.choices.is_empty() {
            return Some(found);
        }
        let same = |choice: &&String| {
            **choice == found.value || self.parse(choice).is_some_and(|c| c.value == found.value)
        };
        let choice = self.choices.iter().find(same)?;
        let may_grow = self
            .choices
            .iter()
            .any(|other| other != choice && other.starts_with(choice));
        let completeness = match self.kind {
            _ if may_grow => Completeness::Unclear,
            Digits | Phone | Spelling => Completeness::Whole,
            _ => found.completeness,
        };
        Some(Parsed {
            value: choice.clone(),
            completeness,
            ..found
        })
    }

    /// The value with the most probability over all the scored answers that mean it.
    fn best_scored(&self, heard: &Recognition) -> Option<(Parsed, f32)> {
        let mut totals: Vec<(Parsed, f32)> = Vec::new();
        for (answer, score) in &heard.scores {
            let Some(found) = self.find(answer) else {
                continue;
            };
            match totals
                .iter_mut()
                .find(|(other, _)| other.value == found.value)
            {
                Some((_, total)) => *total += score,
                None => totals.push((found, *score)),
            }
        }
        let best = totals.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
        best.filter(|(_, score)| *score >= SCORE_FLOOR)
    }

    /// The confidence below which a value is read back.
    fn confidence_needed(&self, value: &str) -> f32 {
        let mut known = self.choices.iter().chain(&self.hints);
        match self.kind {
            // A lone first name has many spellings to share its probability, and a known name has other evidence.
            Name if known.any(|it| it == value) || !value.contains(' ') => 0.1,
            _ => self.rules().min_confidence,
        }
    }

    /// Words that hold no value may be the start of one.
    fn completeness_without_value(&self, words: &[Word]) -> Completeness {
        match self.rules().is_started {
            None => Completeness::Likely,
            Some(is_started) if is_started(words) => Completeness::Open,
            Some(_) => Completeness::Unclear,
        }
    }
}
