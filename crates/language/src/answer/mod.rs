//! Reading an answer as its question expects. `docs/answers.md` lists what each kind accepts.

pub(super) mod availability;
pub(super) mod bound;
mod choice;
mod completeness;
mod date;
mod digits;
mod email;
mod name;
mod number;
pub(super) mod occurrences;
mod party_size;
mod pronoun;
mod recognition_hints;
pub(super) mod spelling;
mod spoken_numbers;
#[cfg(test)]
mod tests;
mod time;
mod translate;
mod voting;
pub(super) mod words;
mod yes_no;

use super::{Completeness, Expect, Kind, ParsedAnswer, Recognition};
pub use voting::NBestVote;
use words::Word;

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
        let is_free_text = self.kind == Kind::Text && self.choices.is_empty();
        let needed = if found.guessed {
            1.0
        } else {
            self.confidence_needed(&found.value)
        };
        // A spelled "A" is no article, and a dictated "for" no preposition.
        let ends_in_value = match self.kind {
            Kind::Spelling | Kind::Name => words.last().is_some_and(|word| word.text.len() == 1),
            _ => false,
        };
        let ending = if is_free_text
            || (found.completeness == Completeness::Likely && self.kind == Kind::Text)
        {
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
            completeness: match ending {
                Completeness::Likely if !sure => Completeness::Fair,
                ending => ending,
            },
        }
    }

    /// The value in the transcript or else among the scores, with the confidence in it.
    fn value_with_confidence(&self, heard: &Recognition) -> Option<(Parsed, f32)> {
        let words = || translate::words(self.language, &heard.text);
        Some(match (self.find(&heard.text), self.best_scored(heard)) {
            (Some(found), Some((scored, score))) if scored.value == found.value => {
                (found, heard.confidence.max(score))
            }
            // Words that are not among the scored answers may be any others, misheard.
            (Some(found), None) if self.kind == Kind::YesNo => {
                let needed = match words().as_slice() {
                    [_] => 0.6,
                    words if yes_no::is_plain(words) => 0.0,
                    _ => 0.2,
                };
                (
                    found.guessed_if(heard.confidence < needed),
                    heard.confidence,
                )
            }
            (Some(found), _) => (found, heard.confidence),
            (None, Some((found, score))) => (
                Parsed {
                    scored: true,
                    guessed: false,
                    ..found
                },
                score,
            ),
            (None, None) => return None,
        })
    }

    /// Reads keys as an answer to this question. The ending is whole when no further key can belong.
    pub fn read_keys(&self, keys: &str) -> ParsedAnswer {
        let digits: String = keys.chars().filter(char::is_ascii_digit).collect();
        let longest = self.length.or(self.max_length);
        let found = match self.kind {
            _ if keys.is_empty() => None,
            Kind::YesNo => yes_no::from_keys(keys),
            Kind::Text => digits::sized(keys, self),
            Kind::Digits => digits::sized(&digits, self),
            Kind::Phone => digits::phone(&digits, self),
            Kind::Number => digits::sized(&digits, self).map(number::without_leading_zeros),
            Kind::Date => date::from_keys(&digits, self),
            Kind::Time => time::from_keys(&digits),
            Kind::Name | Kind::Spelling | Kind::Email => None,
        };
        let found = found.and_then(|found| self.among_choices(found));
        let most_keys = match self.kind {
            Kind::YesNo => Some(1),
            Kind::Phone => longest.or(Some(digits::MAX_PHONE_DIGITS)),
            Kind::Date => Some(8),
            Kind::Time => Some(4),
            _ => longest,
        };
        let choices_are_keys = matches!(self.kind, Kind::Text | Kind::Digits | Kind::Number);
        let leads_to_no_choice = choices_are_keys
            && !self.choices.is_empty()
            && !self
                .choices
                .iter()
                .any(|choice| choice.len() > keys.len() && choice.starts_with(keys));
        let completeness = if leads_to_no_choice || most_keys.is_some_and(|most| keys.len() >= most)
        {
            Completeness::Whole
        } else {
            found
                .as_ref()
                .map_or(Completeness::Open, |found| found.completeness)
        };
        ParsedAnswer {
            sure: found.is_some(),
            value: found.map(|found| found.value),
            completeness,
        }
    }

    /// A stored value as it is said after "I heard".
    pub fn read_back(&self, value: &str) -> String {
        match self.kind {
            Kind::Digits | Kind::Phone => digits::in_groups(value),
            // Speakable text has the words for these.
            Kind::Date | Kind::Time if self.language.locale().is_some() => value.to_owned(),
            Kind::Date => date::in_words(value, self.today),
            Kind::Time => time::in_words(value),
            Kind::Spelling => spelling::letter_by_letter(value),
            Kind::Email => email::in_words(value),
            Kind::Text | Kind::YesNo | Kind::Number | Kind::Name => value.to_owned(),
        }
    }

    /// As [`Expect::read_back`], with any part of a name that the caller spelled in `said` spelled too.
    pub fn read_back_as_given(&self, value: &str, said: Option<&str>) -> String {
        match (self.kind, said) {
            (Kind::Name, Some(said)) => name::as_given(value, &words::split(said)),
            _ => self.read_back(value),
        }
    }

    /// Whether the keypad can give an answer of this kind.
    pub fn accepts_keys(&self) -> bool {
        let is_keys = |choice: &String| choice.chars().all(|c| "0123456789*#".contains(c));
        match self.kind {
            Kind::Name | Kind::Spelling | Kind::Email => false,
            Kind::Text => self.choices.is_empty() || self.choices.iter().any(is_keys),
            _ => true,
        }
    }

    fn find(&self, text: &str) -> Option<Parsed> {
        if matches!(self.kind, Kind::Text | Kind::Name) && !self.choices.is_empty() {
            return choice::read(&words::split(text), &self.choices);
        }
        self.among_choices(self.parse(text)?)
    }

    fn parse(&self, text: &str) -> Option<Parsed> {
        let words = translate::for_kind(self.language, self.kind, text)?;
        let counted = || pronoun::resolved(&words);
        let corrected = |words: &[Word], read: &dyn Fn(&[Word]) -> Option<Parsed>| {
            words::attempts(words)
                .iter()
                .rev()
                .find_map(|attempt| read(attempt))
        };
        match self.kind {
            Kind::Text => {
                let text = text.trim().trim_end_matches('.').trim_end();
                (!text.is_empty()).then(|| Parsed::new(text, Completeness::Likely))
            }
            Kind::YesNo => yes_no::read(&words),
            Kind::Digits => digits::read(&counted(), &|digits| digits::sized(digits, self)),
            Kind::Phone => digits::read(&counted(), &|digits| digits::phone(digits, self))
                .or_else(|| digits::own_number(&words, self)),
            Kind::Number => corrected(&counted(), &number::read),
            Kind::Date => date::read(&availability::offered(&counted()), self),
            Kind::Time => time::read(&availability::offered(&counted()), self.now),
            Kind::Name => corrected(&words, &|attempt| name::read(attempt, &self.hints)),
            Kind::Spelling => spelling::read(&words, self),
            Kind::Email => email::read(&words),
        }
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
            Kind::Digits | Kind::Phone | Kind::Spelling => Completeness::Whole,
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
        let is_known = self
            .choices
            .iter()
            .chain(&self.hints)
            .any(|known| known == value);
        match self.kind {
            Kind::YesNo => SCORE_FLOOR,
            Kind::Text => 0.1,
            // A lone first name has many spellings to share its probability, and a known name has other evidence.
            Kind::Name if is_known || !value.contains(' ') => 0.1,
            Kind::Name => 0.4,
            Kind::Digits | Kind::Number | Kind::Date | Kind::Time => 0.4,
            Kind::Phone => 0.6,
            Kind::Spelling | Kind::Email => 0.8,
        }
    }

    /// Words that hold no value may be the start of one.
    fn completeness_without_value(&self, words: &[Word]) -> Completeness {
        let begun = match self.kind {
            Kind::Text | Kind::YesNo | Kind::Name => return Completeness::Likely,
            Kind::Digits | Kind::Phone | Kind::Number | Kind::Time => digits::holds_any(words),
            Kind::Date => {
                digits::holds_any(words) || words.iter().any(|word| date::month(word).is_some())
            }
            Kind::Spelling | Kind::Email => true,
        };
        if begun {
            Completeness::Open
        } else {
            Completeness::Unclear
        }
    }
}
