//! A [`Question`] tells the call how to listen for one answer, spoken or keyed, and how to parse it.

use std::sync::Arc;

use tipring_language::{AnswerKind, Completeness, Expect, ParsedAnswer, Recognition};
use tipring_site::Directory;

use super::keypad::KeypadMenu;
use crate::condition::same_text;

/// The wait for more keys after those that can only be a wrong choice, so that a burst of them is one entry.
const OFF_MENU_WAIT_MS: u64 = 1_500;

/// What a question makes of one key, from the least use to the most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum KeyUse {
    None,
    BeginsAnswer,
    WholeAnswer,
}

/// How to listen for one answer.
#[derive(Clone, Debug, Default)]
pub struct Question {
    pub expect: Expect,
    /// In a read-back, what the caller may say again in place of a no.
    pub correction: Option<Box<Expect>>,
    pub speech: bool,
    pub keys: bool,
    pub secret: bool,
    /// Consent, or a read-back: a key typed ahead does not answer it.
    pub ignores_type_ahead: bool,
    /// No answer begins with 0, so that key asks for the operator at once.
    pub zero_is_operator: bool,
    pub timeout_ms: u64,
    pub end_silence_ms: Option<u64>,
    pub(super) starts_with: Option<char>,
    pub(super) ends_with: Option<char>,
    /// The values that the next branch tests for.
    pub(super) menu: Vec<String>,
    /// Keys can only choose an edge: nothing would use an entry that is not among `menu`.
    pub(super) is_only_menu: bool,
    /// The keys that were named since speech cannot be understood.
    pub(super) keypad_menu: Option<KeypadMenu>,
    /// Its extensions may be dialled.
    pub(super) directory: Option<Arc<Directory>>,
}

/// What the caller did about a question.
#[derive(Clone, Debug)]
pub enum CallerAnswer {
    Words(Recognition),
    Keys(String),
    Silence,
    /// The caller spoke, but the recogniser failed.
    RecognitionFailed,
}

impl CallerAnswer {
    pub(super) fn words(&self) -> Option<&str> {
        match self {
            CallerAnswer::Words(heard) => Some(&heard.text),
            _ => None,
        }
    }
}

impl Question {
    /// Listens for the directory's names and extensions as well.
    pub(super) fn expect_names(&mut self, directory: &Arc<Directory>) {
        self.expect.hints.extend_from_slice(directory.bias_words());
        self.zero_is_operator &= !directory.may_extend("0") && directory.extension("0").is_none();
        self.directory = Some(directory.clone());
    }

    pub(super) fn has_length_or_end_key(&self) -> bool {
        self.expect.length.or(self.expect.max_length).is_some() || self.ends_with.is_some()
    }

    /// Whether no answer can begin with 0. `is_menu` is set when only a branch reads the answer.
    pub(super) fn leaves_zero_free(&self, is_menu: bool) -> bool {
        let is_entry = |value: &String| {
            value.starts_with('0')
                || (value.len() > 1 && value.bytes().all(|key| key.is_ascii_digit()))
        };
        !self.keys
            || self.starts_with.is_some()
            || self.expect.kind == AnswerKind::YesNo
            || (self.expect.kind == AnswerKind::Text
                && is_menu
                && !self.has_length_or_end_key()
                && !self.secret
                && !self.offered().any(is_entry))
    }

    /// Whether this first key is part of an answer. A `#` left over from the entry before is not.
    pub fn accepts_first_key(&self, key: char) -> bool {
        (self.keys || self.keypad_menu.is_some() || (self.zero_is_operator && key == '0'))
            && (key != '#'
                || [self.starts_with, self.ends_with].contains(&Some('#'))
                || self.offers("#"))
    }

    /// Whether a keypad entry is complete, so that no further key need be waited for.
    pub fn is_entry_complete(&self, keys: &str) -> bool {
        match &self.directory {
            _ if self.zero_is_operator && keys == "0" => return true,
            _ if self.keypad_menu.is_some() && !self.keys => return true,
            _ if self.is_keypad_command(keys) => return !self.may_extend(keys),
            Some(directory) if directory.may_extend(keys) => return false,
            Some(directory) if directory.extension(keys).is_some() => return true,
            _ => {}
        }
        let Some(body) = self.strip_start_key(keys) else {
            return keys.ends_with('#');
        };
        if let Some(end_key) = self.ends_with {
            return body.ends_with(end_key);
        }
        let is_keys = |value: &String| value.chars().all(|c| "0123456789*#".contains(c));
        let is_key_menu = self.expect.length.is_none() && self.menu.iter().any(is_keys);
        let on_menu = self.expect.kind == AnswerKind::Text && is_key_menu && self.offers(body);
        let is_one_key_menu = self.is_only_menu
            && self.offers_digits()
            && self.directory.is_none()
            && !self
                .offered()
                .any(|value| value.len() > 1 && is_keys(value));
        !body.is_empty()
            && (body.ends_with('#')
                || (on_menu || is_one_key_menu) && !self.may_extend(body)
                || self.expect.read_keys(body).completeness == Completeness::Whole)
    }

    /// The wait for another key, if it is shorter than for an entry.
    pub fn short_key_wait_ms(&self, keys: &str) -> Option<u64> {
        let is_under_menu = self.keypad_menu.is_some() && !self.is_for_keys() && keys.len() == 1;
        ((self.is_only_menu || is_under_menu) && !self.may_extend(keys)).then_some(OFF_MENU_WAIT_MS)
    }

    fn is_keypad_command(&self, keys: &str) -> bool {
        let menu = self.keypad_menu.filter(|menu| !menu.is_beside_entry);
        let command = menu.and_then(|menu| menu.command(keys));
        command.is_some() && !keys.ends_with('#')
    }

    /// Whether more keys could make these into an answer that the question or the directory names.
    fn may_extend(&self, keys: &str) -> bool {
        let is_longer = |value: &String| value.len() > keys.len() && value.starts_with(keys);
        let has_letters = self.expect.kind == AnswerKind::Spelling && !matches!(keys, "0" | "1");
        self.offered().any(is_longer)
            || (self.directory.iter()).any(|it| has_letters || it.may_extend(keys))
    }

    pub(super) fn use_of_key(&self, key: char) -> KeyUse {
        match key.to_string().as_str() {
            "1" | "2" if self.expect.kind == AnswerKind::YesNo => KeyUse::WholeAnswer,
            key if self.names(key) => KeyUse::WholeAnswer,
            key if self.may_extend(key) => KeyUse::BeginsAnswer,
            _ => KeyUse::None,
        }
    }

    /// Whether the question, the next branch or the directory names these keys.
    fn names(&self, keys: &str) -> bool {
        self.offers(keys) || (self.directory.iter()).any(|it| it.extension(keys).is_some())
    }

    /// Whether keys are worth giving to a question that is meant for speech.
    pub(super) fn has_use_for(&self, keys: &str) -> bool {
        let keys = keys.strip_suffix('#').unwrap_or(keys);
        self.keys && (self.names(keys) || keys.len() > 1 && !self.is_only_menu)
    }

    /// Whether it is a menu of keys. A 0 or a `*` beside spoken answers does not make one.
    pub(super) fn offers_digits(&self) -> bool {
        let is_digits = |value: &String| value.parse::<u64>().is_ok_and(|number| number > 0);
        (self.expect.kind == AnswerKind::Text || self.is_only_menu) && self.offered().any(is_digits)
    }

    /// Whether keys give the answer that is wanted. Free text takes them, but asks for words.
    pub(super) fn is_for_keys(&self) -> bool {
        let is_entry = self.secret || self.has_length_or_end_key() || self.starts_with.is_some();
        self.keys && (self.expect.kind != AnswerKind::Text || is_entry || self.offers_digits())
    }

    pub fn read(&self, answer: &CallerAnswer) -> ParsedAnswer {
        let (value, completeness) = match answer {
            CallerAnswer::Words(heard) => return self.read_words(heard),
            CallerAnswer::Keys(keys) => (self.read_keys(keys), Completeness::Whole),
            _ => (None, Completeness::Unclear),
        };
        ParsedAnswer {
            value,
            sure: true,
            completeness,
        }
    }

    fn read_words(&self, heard: &Recognition) -> ParsedAnswer {
        let mut parsed = self.expect.read(heard);
        let is_on_menu = |value| self.menu.iter().any(|item| same_text(item, value));
        parsed.completeness = match &parsed.value {
            Some(value) if self.expect.kind == AnswerKind::Text && is_on_menu(value) => {
                Completeness::Whole
            }
            Some(_) => parsed.completeness,
            // An answer that does not fit may yet turn into one that does.
            None => parsed.completeness.max(Completeness::Unclear),
        };
        parsed
    }

    /// The value of a finished keypad entry.
    fn read_keys(&self, keys: &str) -> Option<String> {
        let body = self.strip_start_key(keys)?;
        let body = match self.ends_with {
            Some(end_key) => body.strip_suffix(end_key)?,
            None if matches!(body, "*" | "#") && self.offers(body) => return Some(body.to_owned()),
            None => body.strip_suffix('#').unwrap_or(body),
        };
        let value = self.expect.read_keys(body).value;
        value.filter(|_| !body.is_empty())
    }

    fn strip_start_key<'a>(&self, keys: &'a str) -> Option<&'a str> {
        self.starts_with
            .map_or(Some(keys), |start| keys.strip_prefix(start))
    }

    pub(super) fn offers(&self, keys: &str) -> bool {
        self.offered().any(|value| value == keys)
    }

    /// The answers that the question or the next branch names.
    fn offered(&self) -> impl Iterator<Item = &String> {
        self.menu.iter().chain(&self.expect.choices)
    }
}
