//! The rules for each kind of answer, in one table: how it is recognised, parsed, keyed and read back.

use super::{
    Parsed, availability, date, digits, email, name, number, pronoun, spelling, time, yes_no,
};
use crate::AnswerKind::*;
use crate::words::{self, Word};
use crate::{AnswerKind, Expect, Language};

// Recogniser prompts that each write digits in another way.
const LISTED: &str = "7, 3, 0, 9, 5, 2.";
const DASHED: &str = "7-3-0-9-5-2. Okay.";
const GROUPED: &str = "Call 730-9524 or 816-204-7731. What is your number?";
const NAMED: &str = "Zero. One. Two. Three. Four. Five. Six. Seven. Eight. Nine. Which number?";

pub(super) struct KindRules {
    /// What the recogniser takes the answer to follow, best first. Digits before digits make them likelier than
    /// their sound-alikes. Each prompt writes the answer in its own way, so that they do not all fail at one place.
    pub prompts: &'static [&'static str],
    /// Finds the value in the words, which are in English by now.
    pub parse: fn(&[Word], &Expect) -> Option<Parsed>,
    /// Whether words with no value are the start of one. `None` if this kind is never given in parts.
    pub is_started: Option<fn(&[Word]) -> bool>,
    /// The confidence below which the value is read back.
    pub min_confidence: f32,
    pub read_back: fn(&str, &Expect) -> String,
    /// `None` if the keypad cannot give this kind.
    pub from_keys: Option<fn(&str, &Expect) -> Option<Parsed>>,
    pub max_keys: Option<usize>,
}

impl Expect {
    pub(super) fn rules(&self) -> KindRules {
        let longest = self.length.or(self.max_length);
        let is_english = self.language.is_english();
        let english = |prompts: &'static [&'static str]| if is_english { prompts } else { &[] };
        let default = KindRules {
            prompts: &[],
            parse: |_, _| None,
            is_started: Some(digits::holds_any),
            min_confidence: 0.4,
            read_back: |value, _| value.to_owned(),
            from_keys: None,
            max_keys: longest,
        };
        match self.kind {
            // Free text is kept as it was said, so it is not parsed.
            Text => KindRules {
                is_started: None,
                min_confidence: 0.1,
                from_keys: Some(digits::sized),
                ..default
            },
            // Its prompt is the locale's own question.
            YesNo => KindRules {
                parse: |said, _| yes_no::read(said),
                is_started: None,
                min_confidence: super::SCORE_FLOOR,
                from_keys: Some(|keys, _| yes_no::from_keys(keys)),
                max_keys: Some(1),
                ..default
            },
            Digits => KindRules {
                prompts: match longest {
                    _ if !is_english => &[LISTED, ""],
                    Some(1) => &[LISTED, NAMED],
                    _ => &[LISTED, DASHED, ""],
                },
                parse: |said, expect| digits::read(said, &|found| digits::sized(found, expect)),
                min_confidence: 0.55,
                read_back: |value, _| digits::in_groups(value),
                from_keys: Some(|keys, expect| digits::sized(&digits::only(keys), expect)),
                ..default
            },
            Phone => KindRules {
                prompts: match is_english {
                    true => &[LISTED, DASHED, "", GROUPED],
                    false => &[LISTED, ""],
                },
                parse: digits::read_phone,
                min_confidence: 0.6,
                read_back: |value, _| digits::in_groups(value),
                from_keys: Some(|keys, expect| digits::phone(&digits::only(keys), expect)),
                max_keys: longest.or(Some(digits::MAX_PHONE_DIGITS)),
                ..default
            },
            Number => KindRules {
                prompts: english(&["", "The number is"]),
                parse: |said, _| last_attempt(&pronoun::resolved(said), number::read),
                from_keys: Some(number::from_keys),
                ..default
            },
            Date => KindRules {
                prompts: english(&[
                    "The date is",
                    "4, 18, 83. March 2nd, 1950. And the next date?",
                    "",
                ]),
                parse: |said, expect| date::read(&offered(said), expect),
                is_started: Some(date::is_started),
                read_back: date::in_words,
                from_keys: Some(|keys, expect| date::from_keys(&digits::only(keys), expect)),
                max_keys: Some(8),
                ..default
            },
            Time => KindRules {
                prompts: english(&["", "The time is"]),
                parse: |said, expect| time::read(&offered(said), expect.now),
                read_back: time::in_words,
                from_keys: Some(|keys, _| time::from_keys(&digits::only(keys))),
                max_keys: Some(4),
                ..default
            },
            Name => KindRules {
                parse: |said, expect| last_attempt(said, |said| name::read(said, &expect.hints)),
                is_started: None,
                ..default
            },
            Spelling => KindRules {
                prompts: english(&[
                    "It is spelled K-O-W-A-L-S-K-Y. And the next?",
                    "K as in king, O as in Oscar, double N. Alpha, tango, zulu. And the next?",
                    "",
                ]),
                parse: spelling::read,
                is_started: Some(|_| true),
                min_confidence: 0.9,
                read_back: |value, _| spelling::letter_by_letter(value),
                ..default
            },
            Email => KindRules {
                prompts: english(&["", "My email address is"]),
                parse: |said, _| email::read(said),
                is_started: Some(|_| true),
                min_confidence: 0.8,
                read_back: |value, _| email::in_words(value),
                ..default
            },
        }
    }
}

impl AnswerKind {
    /// Whether a caller can give such an answer by voice in a language.
    pub fn is_spoken_in(self, language: Language) -> bool {
        match self {
            Spelling | Email => language.is_english(),
            YesNo | Date | Time => language.has_answers(),
            Text | Name | Digits | Phone | Number => true,
        }
    }
}

/// The value in the last of the caller's attempts that holds one.
fn last_attempt(said: &[Word], parse: impl Fn(&[Word]) -> Option<Parsed>) -> Option<Parsed> {
    words::attempts(said).iter().rev().find_map(|it| parse(it))
}

fn offered(said: &[Word]) -> Vec<Word> {
    availability::offered(&pronoun::resolved(said))
}
