//! Detects a question in a caller's words, and strips it to its core for retrieval.

use super::fact_kinds;
use super::stemming::{AUXILIARIES, DENIED_AUXILIARIES, QUESTION_WORDS, content_words};
use crate::words::{self, Word, Words};

const SUBJECTS: &str = "i you we they he she it there this that these those the a an my your our any anyone \
    anybody someone somebody yall";
pub const PLEASANTRIES: &str = "hi, hello, hey, hi there, good morning, good afternoon, good evening, yes, yeah, no, okay, ok, \
    well, so, oh, and, but, also, sorry, excuse me, please, great, thanks, thank you, right, alright, actually, just, \
    quick question, one more thing, one more question, another question, i have a question, by the way";
/// Words that introduce a question without being one.
const FRAMES: &str = "i was wondering, i was just wondering, im wondering, i am wondering, im just wondering, i wonder, i wondered, \
    wondering, was wondering, i want to know, i wanted to know, i need to know, id like to know, i would like to know, \
    i just want to know, i just wanted to know, i wanted to ask, i want to ask, id like to ask, i would like to ask, \
    i wanted to check, i just wanted to check, i want to check, i want to find out, id like to find out, \
    calling to ask, calling to find out, calling to check, calling to see, trying to find out, im curious, \
    can you tell me, could you tell me, could you please tell me, can you please tell me, would you tell me, tell me, \
    can you let me know, could you let me know, do you know, do you happen to know, any idea, can i ask, may i ask, \
    can you remind me, is it true that, question about, information about, information on, i need your, whats the deal with";
/// Words that end a statement and make it a leading question.
const TAGS: &str =
    "right, correct, yes, yeah, no, is that right, is that correct, isnt that right, am i right";
/// What a caller wants done, not told, even when it is put as a question.
const REQUESTS: &str = "speak to, speak with, talk to, talk with, put me through, transfer me, connect me, call me back, \
    leave a message, take a message, leave a voicemail, repeat that, say that again, hear me";
/// Words whose presence changes no question.
const UNCOUNTED: &str = "a an the any on please guys um uh er";
/// Only so many of a turn's last words are read.
const MAX_WORDS: usize = 60;

/// Whether the words ask for information, with or without a question mark.
pub fn is_question(words: &str) -> bool {
    let all = words::split(words);
    let asked = sentences(&all)
        .any(|sentence| asks(sentence) || without_tag_question(sentence).len() < sentence.len());
    let marked = words.contains('?') && !words::after_leading(&all, PLEASANTRIES).is_empty();
    (asked || marked) && !words::contains(&all, REQUESTS)
}

fn sentences(all: &[Word]) -> impl DoubleEndedIterator<Item = &[Word]> {
    all.chunk_by(|before, next| {
        let stops = next.gap.contains(". ") && !crate::speakable::is_abbreviation(&before.raw);
        !stops && !next.gap.contains(['?', '!'])
    })
}

pub(super) fn asks(sentence: &[Word]) -> bool {
    let mut clauses = sentence.chunk_by(|_, next| !next.starts_clause() && !next.is("and but so"));
    words::contains(sentence, FRAMES)
        || words::contains(
            sentence,
            "how much is, how much does, how much do, what time do, what time is, what time are",
        )
        || clauses.any(|clause| opens_question(words::after_leading(clause, PLEASANTRIES)))
}

pub(super) fn opens_question(clause: &[Word]) -> bool {
    match clause {
        // "When I called yesterday" and "what I need is" ask nothing.
        [first, second, ..] if first.is(QUESTION_WORDS) => !second.is("i we im id"),
        [first, second, ..] if first.is("at on in until till from for") => {
            second.is("what which when")
        }
        // "Have a nice day" and "Will Smith" do not either.
        [first, second, ..] if first.is("have has had will may dont do am must") => {
            second.is("i you we they it there yall")
                || first.is("do dont will has") && second.is("the your my")
        }
        [first, second, ..] if first.is("is are does") => !second.is("not"),
        [first, second, ..] => {
            (first.is(AUXILIARIES) || first.is(DENIED_AUXILIARIES)) && second.is(SUBJECTS)
        }
        _ => false,
    }
}

/// A sentence without a closing ", right" or ", don't you".
fn without_tag_question(sentence: &[Word]) -> &[Word] {
    let Some(comma) = sentence
        .iter()
        .rposition(|word| word.gap.contains(','))
        .filter(|at| *at > 2)
    else {
        return sentence;
    };
    let is_tag = match &sentence[comma..] {
        [verb, subject] if subject.is("you it there they we i") => {
            verb.is(AUXILIARIES) || verb.is(DENIED_AUXILIARIES)
        }
        tag => words::starts_with(tag, TAGS) == Some(tag.len()),
    };
    if is_tag { &sentence[..comma] } else { sentence }
}

/// As much of a turn as is read.
pub fn last_words(said: &str) -> Vec<Word> {
    let mut all = words::split(said);
    all.drain(..all.len().saturating_sub(MAX_WORDS));
    all
}

/// A caller's question.
#[derive(Clone, Debug)]
pub struct KnowledgeQuery {
    /// The question without greetings, "I was wondering" or a closing ", right".
    pub text: String,
    pub(super) words: Vec<Word>,
    /// Some of its words were taken from an earlier question, and may not be what was meant.
    guessed: bool,
}

impl KnowledgeQuery {
    /// Reads a caller's words, which need not be put as a question.
    pub fn new(said: &str) -> KnowledgeQuery {
        let all = last_words(said);
        let mut core = without_tag_question(words::after_leading(&all, PLEASANTRIES));
        if let Some(end) = words::end_of(core, FRAMES).filter(|end| *end < core.len()) {
            core = words::after_leading(&core[end..], "if, whether, about, please");
        }
        // What leads up to a question counts only if the question refers to it: "how much is it?".
        if let Some(last) = sentences(core).next_back()
            && asks(last)
            && !last.has("it that this one them they he she him her")
            && !content_words(&words::written(last)).is_empty()
        {
            core = words::after_leading(last, PLEASANTRIES);
        }
        let text = words::written(core);
        KnowledgeQuery {
            text: if text.is_empty() {
                text
            } else {
                format!("{text}?")
            },
            words: core.to_vec(),
            guessed: false,
        }
    }

    pub(super) fn guessed(whole: &str) -> KnowledgeQuery {
        KnowledgeQuery {
            guessed: true,
            ..KnowledgeQuery::new(whole)
        }
    }

    /// The keywords that say what it is about, and not what kind of fact is wanted.
    pub(super) fn subject(&self) -> Vec<String> {
        let mut words = self.keywords();
        words.retain(|word| !fact_kinds::names_kind(word));
        words
    }

    /// The words that are not stop words.
    pub(super) fn keywords(&self) -> Vec<String> {
        words::texts(&content_words(&self.text))
    }

    /// Whether any answer to `other`, even a bare yes, is as true of this. Stop words count:
    /// "do you take insurance?" is not "do you offer insurance?".
    pub(super) fn is_same_as(&self, other: &str) -> bool {
        let form = |query: &KnowledgeQuery| -> Vec<String> {
            let kept = query.words.iter().filter(|word| !word.is(UNCOUNTED));
            // Only a plural is the same word: "opening" is not "open".
            kept.map(|word| word.text.trim_end_matches('s').to_owned())
                .collect()
        };
        !self.guessed && form(self) == form(&KnowledgeQuery::new(other))
    }
}
