//! A knowledge search: splits a turn into questions, and completes follow-ups from the question before.

use super::question::{self, PLEASANTRIES};
use super::stemming::{AUXILIARIES, QUESTION_WORDS, content_words};
use super::{KnowledgeQuery, fact_kinds};
use crate::words::{self, Word, Words};

const MAX_QUESTIONS: usize = 3;
/// Questions that want no answer from the knowledge.
const ASIDES: &str = "how are you, doing, today, can you help, could you help, me, can i ask, may i ask, you, a question, \
    something, can you tell, could you tell, do you know, is that right, is that correct, is that okay, is that possible";
const PREPOSITIONS: &str = "on at in for with without during after before";
const PRONOUNS: &str = "it that they them those one";

/// A request to search the knowledge.
#[derive(Clone, Debug, Default)]
pub struct KnowledgeSearch {
    pub said: String,
    /// The caller's previous question, which a follow-up such as "and on Saturday?" refers to.
    pub before: String,
    /// The most passages for each question.
    pub count: usize,
    /// Leaves out passages that may be irrelevant.
    pub only_sure: bool,
}

/// What was found for an [`KnowledgeSearch`].
#[derive(Clone, Debug, Default)]
pub struct KnowledgeAnswers {
    /// The words to speak, in order.
    pub passages: Vec<String>,
    /// One of the questions is not covered.
    pub missed: bool,
    /// One of the passages may be irrelevant.
    pub doubtful: bool,
}

impl KnowledgeSearch {
    /// For the best passage, with nothing asked before.
    pub fn new(said: &str) -> KnowledgeSearch {
        KnowledgeSearch {
            said: said.to_owned(),
            count: 1,
            ..KnowledgeSearch::default()
        }
    }

    /// Each question that was asked, in order.
    pub fn queries(&self) -> Vec<KnowledgeQuery> {
        let all = question::last_words(&self.said);
        let mut queries: Vec<KnowledgeQuery> = Vec::new();
        let earlier = KnowledgeQuery::new(&self.before);
        for part in parts(&all) {
            let before = queries.last().unwrap_or(&earlier);
            let whole = Some(before)
                .filter(|before| !before.text.is_empty())
                .and_then(|before| completed(part, before));
            queries.push(match whole {
                Some(whole) => KnowledgeQuery::guessed(&whole),
                None => KnowledgeQuery::new(&words::written(part)),
            });
        }
        queries.retain(|query| !query.text.is_empty());
        queries
    }
}

/// Splits before each new question. What leads up to a question stays with it.
fn parts(all: &[Word]) -> Vec<&[Word]> {
    let is_real = |part: &[Word]| {
        !words::after_leading(part, &format!("{PLEASANTRIES}, {ASIDES}")).is_empty()
    };
    let mut parts = Vec::new();
    let mut start = 0;
    for at in 1..all.len() {
        let (part, rest) = (&all[start..at], &all[at..]);
        let opening = words::after_leading(rest, PLEASANTRIES);
        let parted = rest[0].is("and also")
            || rest[0].gap.contains(['?', '.', '!'])
            || rest[0].starts_clause() && rest[0].is(QUESTION_WORDS);
        if parted
            && opening.len() > 2
            && question::opens_question(opening)
            && question::asks(part)
            && is_real(part)
        {
            parts.push(part);
            start = at;
        }
    }
    if parts.is_empty() || is_real(&all[start..]) {
        parts.push(&all[start..]);
    }
    parts.truncate(MAX_QUESTIONS);
    parts
}

/// The whole question, if these words are only the part that differs from the one before.
fn completed(part: &[Word], before: &KnowledgeQuery) -> Option<String> {
    let core = words::after_leading(part, PLEASANTRIES);
    let is_day =
        |word: &Word| fact_kinds::days(&word.text) != 0 || word.is("today tomorrow tonight");
    let joined = part[..part.len() - core.len()].has("and");
    let is_fragment = (1..=4).contains(&core.len())
        && !(core.iter()).any(|word| {
            word.is(AUXILIARIES) || word.is(QUESTION_WORDS) || word.is("i im id we you")
        })
        && (joined
            || core
                .iter()
                .all(|word| is_day(word) || word.is(PREPOSITIONS)));
    let fragment = match words::starts_with(core, "what about, how about") {
        Some(length) if length < core.len() => &core[length..],
        _ if is_fragment => core,
        _ => return with_subject(core, before),
    };
    let mut frame = before.words.clone();
    if fragment.iter().any(is_day) {
        frame.retain(|word| !is_day(word));
        while frame
            .pop_if(|word| word.is(PREPOSITIONS) || word.is("the a"))
            .is_some()
        {}
    } else if fragment[0].is(PREPOSITIONS) {
        let same = frame.iter().rposition(|word| word.text == fragment[0].text);
        frame.truncate(same.unwrap_or(frame.len()));
    } else if fact_kinds::asks_price(&before.text) {
        frame = words::split("How much is");
    } else {
        frame.clear();
    }
    Some(format!(
        "{} {}",
        words::written(&frame),
        words::written(fragment)
    ))
}

/// "How much is it?" or "how much?", with the subject of the question before.
fn with_subject(core: &[Word], before: &KnowledgeQuery) -> Option<String> {
    let subject = before.subject().join(" ");
    let own = content_words(&words::written(core));
    let own = own
        .iter()
        .filter(|word| !fact_kinds::names_kind(&word.text))
        .count();
    let is_empty_it = words::contains(
        core,
        "it possible, it ok, it okay, it true, time is it, it to, it for",
    );
    if subject.is_empty() || own > 1 || is_empty_it || !question::asks(core) && core.len() > 2 {
        return None;
    }
    match core.index_of(PRONOUNS) {
        // In "my tap drips, can you fix it?" the subject is the caller's own.
        Some(at) if !core[1..].iter().any(Word::starts_clause) => Some(format!(
            "{} {subject} {}",
            words::written(&core[..at]),
            words::written(&core[at + 1..])
        )),
        None if words::starts_with(core, "how much, how long, what time, when, where")
            == Some(core.len()) =>
        {
            Some(format!("{} is {subject}", words::written(core)))
        }
        _ => None,
    }
}
