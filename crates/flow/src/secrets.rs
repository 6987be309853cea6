//! Masks copies of a call's secrets: in what the caller says, and in data from outside.

use std::sync::Arc;

use serde_json::Value;
use tipring_language::{find_occurrences, lone_number};

use crate::vars::{MASK, Var, Vars, text_of};

/// A secret of a digit or two is in every other number, and masking those would betray it.
const MIN_SECRET_CHARS: usize = 3;
const MAX_SECRETS: usize = 32;

/// What the caller has given to `secret` questions. A clone is cheap.
#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Secrets(Arc<Vec<String>>);

impl Secrets {
    pub(super) fn add(&mut self, secret: String) {
        let length = secret.chars().filter(|c| c.is_alphanumeric()).count();
        if length >= MIN_SECRET_CHARS && !self.0.contains(&secret) {
            let known = Arc::make_mut(&mut self.0);
            known.drain(..known.len().saturating_sub(MAX_SECRETS - 1));
            known.push(secret);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Masks a secret however it is said: in words or figures, whole or nearly so. The text keeps its number of lines.
    pub fn masked(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in self.0.iter() {
            for copy in find_occurrences(&text, secret).into_iter().rev() {
                let masks = vec![MASK; text[copy.clone()].split('\n').count()];
                text.replace_range(copy, &masks.join("\n"));
            }
        }
        text
    }

    /// For a text whose neighbours are not known, so that even a small piece of a secret is masked.
    pub fn masked_alone(&self, text: &str) -> String {
        let is_piece = |number: &String| {
            number.len() > 1 && self.0.iter().any(|secret| secret.contains(number))
        };
        let piece = Secrets(Vec::from_iter(lone_number(text).filter(is_piece)).into());
        piece.masked(&self.masked(text))
    }

    /// Masks texts that were said one after another, since a secret may run from one into the next.
    pub fn mask_sequence<'a>(&self, texts: impl Iterator<Item = &'a mut String>) {
        if self.is_empty() {
            return;
        }
        let texts = Vec::from_iter(texts);
        let lines = Vec::from_iter(texts.iter().map(|text| text.replace('\n', " ")));
        let masked = self.masked(&lines.join("\n"));
        for (text, line) in texts.into_iter().zip(masked.split('\n')) {
            line.clone_into(text);
        }
    }

    /// An answer that repeats a secret is one too. In a sentence, only the copy is masked.
    pub(crate) fn protect(&self, mut var: Var) -> Var {
        let text = text_of(&var.value);
        match self.masked(&text) {
            masked if var.taint.secret || masked == text => {}
            masked if masked == MASK => var.taint.secret = true,
            masked => var.value = masked.into(),
        }
        var
    }

    /// Protects what the caller said of a secret before it was asked for.
    pub(crate) fn protect_earlier_answers(&self, vars: &mut Vars) {
        for (name, var) in vars.clone().iter() {
            if !name.contains('.') && var.taint.caller && var.value.is_string() {
                vars.set(name, self.protect(var.clone()));
            }
        }
    }
}

/// Masks each secret variable in data from outside, which may echo what it was sent. Only an exact copy that
/// is not part of a longer number counts, since the looser matching of speech would corrupt other values.
pub(crate) fn mask_secret_vars(value: &mut Value, vars: &Vars) {
    for (_, var) in vars.iter().filter(|(_, var)| var.taint.secret) {
        let secret = text_of(&var.value);
        if secret.len() >= MIN_SECRET_CHARS && !var.value.is_boolean() {
            mask_exact(value, &secret);
        }
    }
}

fn mask_exact(value: &mut Value, secret: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mask_exact(item, secret)),
        Value::Object(map) => map.values_mut().for_each(|item| mask_exact(item, secret)),
        Value::Null | Value::Bool(_) => {}
        _ => {
            let text = text_of(value);
            let stands_alone = |(at, _): (usize, &str)| {
                !text[..at].ends_with(char::is_numeric)
                    && !text[at + secret.len()..].starts_with(char::is_numeric)
            };
            if text.match_indices(secret).any(stands_alone) {
                *value = text.replace(secret, MASK).into();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Secrets;

    fn masked(secret: &str, text: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add(secret.to_owned());
        secrets.masked(text)
    }

    #[test]
    fn a_copy_is_masked_however_it_is_said() {
        for (secret, text, wanted) in [
            ("480913", "480913", "****"),
            ("480913", "It was 480-913, I think", "It was ****, I think"),
            (
                "480913",
                "four eight oh, nine one three please",
                "**** please",
            ),
            ("480913", "forty eight zero nine thirteen", "****"),
            ("480913", "four eight zero dash nine one three", "****"),
            ("480913", "14809132", "****"),
            ("480913", "80913", "****"),
            ("480913", "4\n8\n0913\nhello", "****\n****\n****\nhello"),
            ("5521", "double five two one", "****"),
            ("5521", "55215521", "****"),
            ("5521", "I need 5521 for Tuesday", "I need **** for Tuesday"),
            ("Blue Heron", "I said blue heron.", "I said ****."),
            ("AB12", "it's A B one two", "it's ****"),
        ] {
            assert_eq!(masked(secret, text), wanted);
        }
    }

    #[test]
    fn other_numbers_and_words_are_left() {
        for (secret, text) in [
            ("0123", "Call me on 202-555-0123"),
            ("480913", "at 4:30 on the 9th, room 13"),
            ("12", "12 people"),
            ("Blue Heron", "the blue one"),
        ] {
            assert_eq!(masked(secret, text), text);
        }
    }
}
