//! Retrieval in languages other than English, which ranks by embeddings without the English rules.

use super::question::last_words;
use super::stemming::content_words;
use super::{Passage, Vectors};
use crate::words;
use crate::{AnswerKind, Expect, Language};

/// The lowest score that is an answer. It was tuned on a Spanish and a French site.
const MIN_SCORE: f32 = 0.57;
/// A further passage is given only if it scores this close to the best.
const RUNNER_UP_MARGIN: f32 = 0.1;
/// Keywords less like a passage than this are about something else, however the question is put.
const MIN_KEYWORD_SIMILARITY: f32 = 0.3;
/// Words that start with so many of the same letters are taken for forms of one.
const STEM_LETTERS: usize = 5;

/// Detects each passage's language, among a flow's. One with no sign takes that of the one before.
pub fn languages(passages: &[Passage], among: &[Language]) -> Vec<Language> {
    let mut language = among.first().copied().unwrap_or_default();
    // A language with no stop words would always be outvoted.
    if among.len() < 2 || !language.has_answers() {
        return vec![language; passages.len()];
    }
    let judge = |passage: &Passage| {
        let text = passage.written();
        let said = words::split(&text);
        let signs = |language: &Language| match language.locale() {
            Some(locale) => said
                .iter()
                .filter(|word| word.is(locale.stop_words))
                .count(),
            None if language.is_english() => said.len().saturating_sub(content_words(&text).len()),
            None => 0,
        };
        let rivals = among.iter().copied().chain([language]);
        language = rivals.max_by_key(signs).unwrap_or(language);
        language
    };
    passages.iter().map(judge).collect()
}

/// A caller's question.
pub struct MultilingualQuery {
    language: Language,
    text: String,
    /// The words to look up in a full-text index.
    pub keywords: Vec<String>,
}

fn plain(text: &str) -> Vec<String> {
    words::texts(&words::split(text))
}

fn share(keywords: &[String], text: &str) -> f32 {
    let stem = |word: &String| word.chars().take(STEM_LETTERS).collect::<String>();
    let own: Vec<String> = plain(text).iter().map(stem).collect();
    let shared = keywords.iter().filter(|word| own.contains(&stem(word)));
    shared.count() as f32 / keywords.len().max(1) as f32
}

impl MultilingualQuery {
    /// `None` if there are no words.
    pub fn new(language: Language, said: &str) -> Option<MultilingualQuery> {
        let (locale, all) = (language.locale(), &last_words(said));
        let core = words::after_leading(all, locale.map_or("", |locale| locale.pleasantries));
        let small = locale.map_or("", |locale| locale.stop_words);
        let keywords = core.iter().filter(|word| !word.is(small));
        (!core.is_empty()).then(|| MultilingualQuery {
            language,
            text: format!("{}?", words::written(core)),
            keywords: keywords.map(|word| word.text.clone()).collect(),
        })
    }

    /// The texts to embed: the question, and its keywords together.
    pub fn texts(&self) -> Vec<String> {
        let keywords = Some(self.keywords.join(" ")).filter(|words| !words.is_empty());
        vec![
            self.text.clone(),
            keywords.unwrap_or_else(|| self.text.clone()),
        ]
    }

    /// The words to speak from up to `count` passages, best first. `asked` is from [`MultilingualQuery::texts`].
    pub fn choose(
        &self,
        asked: &[Vectors; 2],
        found: &[(Passage, Vectors)],
        count: usize,
    ) -> Vec<String> {
        let score = |(passage, keys): &(Passage, Vectors)| {
            let (whole, subject) = (
                keys.max_similarity(&asked[0]),
                keys.max_similarity(&asked[1]),
            );
            let shared = share(&self.keywords, &passage.written());
            let score = 0.7 * whole + 0.3 * subject + 0.1 * shared
                - 0.5 * (MIN_KEYWORD_SIMILARITY - subject).max(0.0);
            (score, self.spoken(passage))
        };
        let mut scored: Vec<(f32, String)> = found.iter().map(score).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let floor = scored
            .first()
            .map_or(MIN_SCORE, |best| MIN_SCORE.max(best.0 - RUNNER_UP_MARGIN));
        let answers = scored.into_iter().take_while(|(score, _)| *score >= floor);
        answers.map(|(_, words)| words).take(count).collect()
    }

    /// The words to speak. An answer that depends on its question is given with that question.
    fn spoken(&self, passage: &Passage) -> String {
        let Passage {
            heading,
            questions,
            words,
        } = passage;
        let is_foreseen = questions.iter().any(|own| plain(own) == plain(&self.text));
        let yes_no = Expect {
            language: self.language,
            ..Expect::default()
        };
        let opening = words
            .split([',', '.', ';', ':', '!'])
            .next()
            .unwrap_or_default();
        let leans = |question: &&String| {
            let subject = MultilingualQuery::new(self.language, question).map(|own| own.keywords);
            !self.language.has_answers()
                || yes_no.read_as(AnswerKind::YesNo, opening).is_some()
                || share(&subject.unwrap_or_default(), words) < 1.0
        };
        let body = match questions.first().filter(|_| !is_foreseen).filter(leans) {
            Some(question) => format!("{}? {words}", question.trim_end_matches(['?', '.', ' '])),
            None => words.clone(),
        };
        if heading.is_empty() {
            body
        } else {
            format!("{heading}: {body}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_passage_of_a_flow_in_two_languages_is_given_its_own() {
        let texts = [
            "We are open on Monday.",
            "Abrimos los lunes.",
            "Limpieza: $80",
            "Parking is free.",
        ];
        let passages = texts.map(|words| Passage::pair(&[], words));
        let found = languages(&passages, &[Language::ENGLISH, Language::SPANISH]);
        let codes: Vec<&str> = found.iter().map(Language::code).collect();
        assert_eq!(codes, ["en", "es", "es", "en"]);
    }
}
