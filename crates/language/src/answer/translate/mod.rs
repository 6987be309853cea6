//! Word-for-word translation into English, so that the English answer parsers serve other languages.

mod calendar;
mod numerals;
#[cfg(test)]
mod tests;

use crate::locale::{Locale, MONTHS, WEEKDAYS};
use crate::words::{self, Word};
use crate::{AnswerKind, Language, fold};

/// Replaces a word that has no translation, so that it cannot pass for an English one.
const UNKNOWN: &str = "xx";
/// What makes a figure an ordinal, as in "1er" and "1º".
const FIGURE_ENDINGS: &str = "er re e eme o ro";

impl Language {
    /// Translates the known words of text in this language, for rules that know only English.
    pub fn to_english(self, text: &str) -> String {
        if self.is_english() {
            return text.to_owned();
        }
        let asks = text.contains(['?', '？', '؟']);
        words::written(&words(self, text)) + if asks { "?" } else { "" }
    }
}

/// The words to parse for a kind of answer. `None` if that kind cannot be spoken in the language.
pub fn for_kind(language: Language, kind: AnswerKind, text: &str) -> Option<Vec<Word>> {
    let said = || words(language, text);
    Some(match kind {
        _ if language.is_english() => said(),
        AnswerKind::Name => name(language, text),
        AnswerKind::Number => with_english_marks(said()),
        _ if !kind.is_spoken_in(language) => return None,
        AnswerKind::Time => {
            // In English, "45 of" would count minutes to an hour.
            let mut said = said();
            said.retain(|word| !word.is("of"));
            calendar::with_times(&said)
        }
        AnswerKind::Date => calendar::with_day(calendar::with_times(&said())),
        _ => said(),
    })
}

/// The words of `text` in English. Figures are the same in every language.
pub fn words(language: Language, text: &str) -> Vec<Word> {
    let said = words::split(text);
    if language.is_english() {
        return said;
    }
    // Each translated phrase, with the index of its first word.
    let (mut translations, mut at) = (Vec::new(), 0);
    while let Some(word) = said.get(at) {
        let known = language
            .locale()
            .and_then(|locale| to_english(locale, &said, at));
        let (length, translation) = match known {
            _ if word.is_figure() => (1, word.text.clone()),
            Some(found) => found,
            None => (1, UNKNOWN.to_owned()),
        };
        translations.push((at, translation));
        at += length;
    }
    let is_figure = |translation: &str| translation.starts_with(|c: char| c.is_ascii_digit());
    let figures = translations
        .iter()
        .filter(|(_, translation)| is_figure(translation))
        .count();
    let articles = language.locale().map_or("", |locale| locale.articles);
    let mut english = String::new();
    for (index, (at, translation)) in translations.iter().enumerate() {
        let (word, next) = (&said[*at], translations.get(index + 1));
        // In "una mesa para cuatro" the number is four.
        let is_article = figures > 1
            && translation == "1"
            && word.is(articles)
            && next.is_some_and(|(_, next)| next == UNKNOWN);
        let needs_space = word.gap.is_empty() && translation != "th";
        english += if needs_space { " " } else { &word.gap };
        english += if is_article { "a" } else { translation };
    }
    words::split(english.trim_start())
}

/// The number of words in the phrase at `at`, and its translation.
fn to_english(locale: &Locale, said: &[Word], at: usize) -> Option<(usize, String)> {
    let (word, rest) = (&said[at], &said[at..]);
    // The stop in "p. m." ends no clause.
    let ends = |pair: &[Word]| {
        pair[1].starts_clause() && (pair[0].text.len() > 1 || !pair[1].gap.starts_with('.'))
    };
    let clause = &rest[..rest
        .windows(2)
        .position(ends)
        .map_or(rest.len(), |end| end + 1)];
    let previous = said[..at].last().filter(|_| !word.starts_clause());
    if previous.is_some_and(Word::is_figure) {
        let ending = (word.gap.is_empty() && word.is(FIGURE_ENDINGS)).then_some("th");
        if let Some(translation) = ending.or_else(|| numerals::scale(locale, word)) {
            return Some((1, translation.to_owned()));
        }
    }
    let is_pleasantry = |word: &Word| {
        words::after_leading(std::slice::from_ref(word), locale.pleasantries).is_empty()
    };
    // With its accent, "sí" is never "if".
    let is_inside = previous.is_some_and(|word| !is_pleasantry(word)) && clause.len() > 1;
    if word.is(locale.weak_yes) && word.raw.is_ascii() && is_inside {
        return None;
    }
    let named = |names: &[&str], english: &[&'static str]| {
        let index = names.iter().position(|name| fold(name) == word.text)?;
        Some((1, english[index]))
    };
    let phrase = (locale.translate(clause))
        .or_else(|| named(&locale.months, &MONTHS))
        .or_else(|| named(&locale.weekdays, &WEEKDAYS));
    let phrase = phrase.map(|(length, translation)| (length, translation.to_lowercase()));
    let number = numerals::read(locale, clause);
    number
        .into_iter()
        .chain(phrase)
        .max_by_key(|(length, _)| *length)
}

/// The words that may be a name: those after "me llamo", and before any "gracias".
fn name(language: Language, text: &str) -> Vec<Word> {
    let said = words::split(text);
    let Some(locale) = language.locale() else {
        return said;
    };
    let rest = words::after_leading(&said, locale.introductions);
    let means = |at: usize, translations: &[&str]| {
        (locale.translate(&rest[at..]))
            .is_some_and(|(_, translation)| translations.contains(&translation))
    };
    let declines = |at| means(at, &["no", "not", "maybe", "how", "speak to", "let me see"]);
    let end = (0..rest.len()).find(|at| declines(*at) || means(*at, &["please", "thanks", "and"]));
    match end {
        // "Je ne sais pas" is nobody.
        Some(end) if declines(end) && !rest[end].starts_clause() => Vec::new(),
        _ => rest[..end.unwrap_or(rest.len())].to_vec(),
    }
}

/// Languages differ on which of the stop and the comma is decimal, so the digits around it decide.
fn with_english_marks(mut words: Vec<Word>) -> Vec<Word> {
    for at in 1..words.len() {
        if words[at].is_figure() && matches!(words[at].gap.as_str(), "." | ",") {
            let parts_thousands = words[at].text.len() == 3 && words[at - 1].text != "0";
            words[at].gap = if parts_thousands { "," } else { "." }.to_owned();
        }
    }
    words
}
