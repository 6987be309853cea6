//! The grounding check, which stops generated speech from saying what its sources do not support.
//!
//! A brief's sources are compiled into a graph of permitted wordings, and an utterance must be a path
//! through it. There are three kinds of path: `courtesy`, the site's own statements (`author_text`),
//! and the caller's words (`reported_speech`). The same graph constrains the model's decoding word
//! by word, so that it seldom writes what would be refused.

mod author_text;
mod caller_facts;
mod courtesy;
mod instructions;
mod paraphrase;
mod quotation;
mod reported_speech;
mod sources;
#[cfg(test)]
mod tests;
mod tokens;
mod word_graph;

use std::collections::BTreeSet;

use super::Brief;
use super::speakable::{self, CLAUSE_MARKS};
use caller_facts::CallerFacts;
use sources::Sources;
use tokens::{CONTRACTIONS, Token};
use word_graph::{NodeId, WordGraph};

/// Why a generated clause may not be spoken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the generated line's sources do not support it, from its word {position} (\"{word}\")")]
pub struct Ungrounded {
    word: String,
    /// Counted from 1, in words as they are spoken.
    position: usize,
}

/// Everything that may be said for one brief.
pub struct AllowedWords {
    graph: WordGraph,
    /// Written forms that are not spoken as they are spelled ("$40", "we're"), with their words.
    written: Vec<(String, Vec<Token>)>,
    servable: bool,
}

impl Brief {
    /// Whether `clause` may be spoken after `said`, the earlier clauses of this utterance.
    pub fn check(&self, said: &str, clause: &str) -> Result<(), Ungrounded> {
        AllowedWords::new(self).check(&format!("{said}{clause}"))
    }
}

impl AllowedWords {
    /// Compiles a brief's sources.
    pub fn new(brief: &Brief) -> AllowedWords {
        let sources = Sources::of(brief);
        let mut graph = WordGraph::new();
        let site = author_text::add(&mut graph, &sources);
        if sources.concerns_caller || site.notes {
            reported_speech::add(&mut graph, &sources.reported, site.notes);
        }
        let caller = CallerFacts::of(&sources.caller);
        courtesy::add(&mut graph, &sources, &site, &caller, &brief.actions);
        graph.finish();

        let texts = [
            &brief.facts,
            &brief.examples,
            &brief.directions,
            &brief.caller_words,
        ];
        let texts = texts.into_iter().flatten().chain([&brief.instruction]);
        let chunks = texts.flat_map(|text| text.split_whitespace().take(sources::MAX_WORDS));
        let chunks = chunks.map(tokens::bare).chain(CONTRACTIONS.split(' '));
        let unusual = chunks
            .filter(|chunk| !chunk.is_empty())
            .collect::<BTreeSet<_>>();
        let written = unusual
            .into_iter()
            .map(|chunk| (chunk.to_owned(), tokens::read(chunk)));
        AllowedWords {
            graph,
            written: written.filter(|(_, words)| !words.is_empty()).collect(),
            servable: !site.unservable,
        }
    }

    /// False when the instruction asks for something to be told that no source holds.
    pub fn servable(&self) -> bool {
        self.servable
    }

    /// Checks an utterance, or the start of one.
    pub fn check(&self, text: &str) -> Result<(), Ungrounded> {
        self.walk(text).map(drop)
    }

    /// Whether an utterance that passes the check may end here.
    pub fn may_end(&self, text: &str) -> bool {
        self.walk(text).is_ok_and(|at| at.contains(&WordGraph::END))
    }

    /// The written words and the marks that may come next, in lower case or as a source has them.
    pub fn next(&self, text: &str) -> BTreeSet<&str> {
        let at = self.walk(text).unwrap_or_default();
        let mut next: BTreeSet<_> = self.graph.words_from(&at).collect();
        let fitting = self.written.iter().filter(|(written, words)| {
            if !next.contains(words[0].text.as_str()) {
                return false;
            }
            let step = |at: Vec<NodeId>, word: &Token| self.graph.step(&at, &word.text);
            let after = words.iter().fold(at.clone(), step);
            // "Where it is" cannot be shortened to "where it's".
            let shortens = speakable::listed(CONTRACTIONS, written) && !written.ends_with("n't");
            !after.is_empty() && (!shortens || self.graph.step(&after, ".").is_empty())
        });
        let fitting: Vec<_> = fitting.map(|(written, _)| written.as_str()).collect();
        next.extend(fitting);
        if text.ends_with(CLAUSE_MARKS) {
            next.retain(|word| !word.starts_with(CLAUSE_MARKS));
        }
        next
    }

    /// Text passes word by word, or else as it will be spoken. Unfinished text lacks the context for the second.
    fn walk(&self, text: &str) -> Result<Vec<NodeId>, Ungrounded> {
        self.walk_words(text).or_else(|error| {
            self.walk_words(&speakable::written_out(text))
                .or(Err(error))
        })
    }

    fn walk_words(&self, text: &str) -> Result<Vec<NodeId>, Ungrounded> {
        let mut at = self.graph.start();
        let mut position = 0;
        for word in tokens::read_prefix(text) {
            if word.text == tokens::MAYBE_STOP {
                at.extend(self.graph.step(&at, "."));
                continue;
            }
            position += usize::from(!word.is_mark());
            at = self.graph.step(&at, &word.text);
            if at.is_empty() {
                let word = word.text;
                return Err(Ungrounded { word, position });
            }
        }
        Ok(at)
    }
}
