//! Locales: the word tables for languages other than English. `docs/languages.md` says how to add one.
//!
//! Words that are matched are folded and have no apostrophes. Phrases are separated by commas.

mod french;
mod german;
mod spanish;

use super::Language;
use crate::words::{self, Word};

/// How the numbers under a hundred are built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Counting {
    /// "Treinta y dos".
    TensFirst,
    /// Tens first, and also "soixante-douze" and "quatre-vingts".
    Vigesimal,
    /// "Zweiunddreißig".
    UnitsFirst,
}

pub(super) struct Locale {
    /// The short answers that the recogniser scores, yes first and no second.
    pub yes_no: &'static [&'static str],
    pub digits: [&'static str; 10],
    /// The recogniser's prompt for a yes or no.
    pub question: &'static str,
    /// Lines of `English: phrases`. The longest phrase that matches is taken.
    pub translations: &'static str,
    /// Words for yes that are something else in the middle of a clause.
    pub weak_yes: &'static str,

    /// `part=value` for each part of a number's name. A value after `x` multiplies what is before it.
    pub numerals: &'static str,
    /// Joins the parts of a number.
    pub and: &'static str,
    pub counting: Counting,
    /// Words for 1 that are also articles.
    pub articles: &'static str,
    /// `word=value` for the ordinals that are no cardinal with one of `ordinal_endings`.
    pub ordinals: &'static str,
    pub ordinal_endings: &'static str,

    /// As they are written.
    pub months: [&'static str; 12],
    /// From Monday.
    pub weekdays: [&'static str; 7],

    /// What comes before a name.
    pub introductions: &'static str,
    /// What a caller starts with that says nothing of their purpose.
    pub pleasantries: &'static str,
    /// Openings of a clause that rule out the rest of it.
    pub refusals: &'static str,
    /// Words at which a refusal ends, with or without a comma.
    pub resumptions: &'static str,
    /// Separated by spaces.
    pub stop_words: &'static str,

    /// A day of the month as it is said, given the word before it.
    pub day: fn(usize, &str) -> String,
    /// Stands between the day, the month and the year.
    pub of: &'static str,
    /// An hour as it is said, with or without minutes to follow.
    pub hour: fn(u8) -> String,
    /// Written after a time, and already part of `hour`.
    pub oclock: &'static str,
    /// Stands in a range.
    pub to: &'static str,
    /// The stop in an address.
    pub dot: &'static str,
    /// `written=spoken`, separated by commas.
    pub abbreviations: &'static str,
}

#[rustfmt::skip]
pub(super) const MONTHS: [&str; 12] = ["January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"];
#[rustfmt::skip]
pub(super) const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

fn locale(code: &str) -> Option<&'static Locale> {
    match code {
        "es" => Some(&spanish::SPANISH),
        "fr" => Some(&french::FRENCH),
        "de" => Some(&german::GERMAN),
        _ => None,
    }
}

/// The months, and the days from Monday, in the language of a code. English serves any that has no table.
pub fn calendar_names(code: &str) -> ([&'static str; 12], [&'static str; 7]) {
    locale(code).map_or((MONTHS, WEEKDAYS), |locale| {
        (locale.months, locale.weekdays)
    })
}

impl Language {
    pub(super) fn locale(self) -> Option<&'static Locale> {
        locale(self.code())
    }

    /// Whether its words for yes and no, numbers, dates and times are understood.
    pub fn has_answers(self) -> bool {
        self.is_english() || self.locale().is_some()
    }
}

impl Locale {
    /// The length in words of the longest phrase in `translations` that `words` starts with, and its English.
    pub fn translate(&self, words: &[Word]) -> Option<(usize, &'static str)> {
        let lines = self
            .translations
            .lines()
            .filter_map(|line| line.split_once(':'));
        lines
            .filter(|(_, phrases)| {
                words
                    .first()
                    .is_some_and(|word| phrases.contains(&word.text))
            })
            .filter_map(|(english, phrases)| Some((words::starts_with(words, phrases)?, english)))
            .max_by_key(|(length, _)| *length)
    }

    /// What a caller asks for, and each thing that they rule out.
    pub fn split_negated(&self, said: &[Word]) -> (Vec<Word>, Vec<Vec<Word>>) {
        let (mut wanted, mut denied) = (Vec::new(), Vec::new());
        let mut rest = said;
        while !rest.is_empty() {
            let resumes = |at: usize| words::starts_with(&rest[at..], self.resumptions);
            let skipped = resumes(0).filter(|_| !denied.is_empty()).unwrap_or(0);
            let end = (skipped.max(1)..rest.len())
                .find(|at| rest[*at].starts_clause() || resumes(*at).is_some());
            let (clause, after) = rest.split_at(end.unwrap_or(rest.len()));
            let clause = &clause[skipped..];
            let opening = words::after_leading(clause, self.pleasantries);
            match words::starts_with(opening, self.refusals) {
                Some(length) if length < opening.len() => denied.push(opening[length..].to_vec()),
                _ if wanted.is_empty() => wanted.extend_from_slice(opening),
                _ => wanted.extend_from_slice(clause),
            }
            rest = after;
        }
        if wanted.is_empty() && denied.is_empty() {
            wanted = said.to_vec();
        }
        (wanted, denied)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_can_match_and_has_one_translation() {
        for code in ["es", "fr", "de"] {
            let locale = Language::new(code).unwrap().locale().unwrap();
            let mut seen = std::collections::HashSet::new();
            for line in locale.translations.lines() {
                let (_, phrases) = line.split_once(':').expect(line);
                for phrase in phrases.split(',').map(str::trim) {
                    assert!(seen.insert(phrase), "{code}: {phrase}");
                }
            }
            let lists = [locale.introductions, locale.pleasantries, locale.refusals];
            for phrase in seen.into_iter().chain(lists) {
                let is_folded = |c: char| c.is_ascii_lowercase() || " ,".contains(c);
                assert!(phrase.chars().all(is_folded), "{code}: {phrase}");
            }
        }
    }

    #[test]
    fn what_is_ruled_out_is_set_apart() {
        for (code, text, parts) in [
            (
                "es",
                "Hola, no quiero cancelar sino cambiar la cita",
                "cambiar la cita|cancelar",
            ),
            (
                "es",
                "Buenos días, no funciona mi tarjeta",
                "no funciona mi tarjeta",
            ),
            ("fr", "Pas les ventes, le support.", "le support|les ventes"),
            ("fr", "Je ne veux pas annuler.", "|annuler"),
            (
                "de",
                "Nicht den Verkauf, sondern die Buchhaltung",
                "die Buchhaltung|den Verkauf",
            ),
            ("de", "Guten Tag", "Guten Tag"),
        ] {
            let locale = Language::new(code).unwrap().locale().unwrap();
            let (wanted, denied) = locale.split_negated(&words::split(text));
            let all: Vec<_> = [wanted]
                .iter()
                .chain(&denied)
                .map(|part| words::written(part))
                .collect();
            assert_eq!(all.join("|"), parts);
        }
    }
}
