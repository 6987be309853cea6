//! Adds the author's text to the word graph: whole statements, and the phrases that it asks for.
//!
//! A statement keeps its words and their order, so that it cannot be reversed, cut short or
//! crossed with another.

use super::instructions::{self, InstructionPart};
use super::paraphrase::{self, PointOfView, pattern};
use super::sources::Sources;
use super::tokens::{self, Token};
use super::word_graph::{NodeId, Stage, WordGraph};
use crate::words::Words;

/// A longer instruction is not required in full, as its utterance would be too long to write.
const MAX_REQUIRED_WORDS: usize = 70;

/// Words that ask for a kind of fact, and words that give one.
const KINDS: [(&str, &str); 3] = [
    (
        "when hours time times open close closed",
        "open opens close closes closed hours",
    ),
    (
        "much price prices cost costs charge fee",
        "cost costs price fee dollars pounds euros free",
    ),
    (
        "where address located location",
        "address located street road avenue",
    ),
];

/// What the rest of the graph needs to know of the site.
#[derive(Default)]
pub(super) struct SiteFacts {
    /// The names that the site goes by, as patterns.
    pub names: Vec<String>,
    /// The names by which the author addresses the caller, as patterns.
    pub addressed: Vec<String>,
    /// Which of "thanks" and "sorry" the author has worded.
    pub courtesies: Vec<&'static str>,
    /// The utterance is to say that the caller's words were noted.
    pub notes: bool,
    /// The utterance is to answer a question to which no fact is relevant.
    pub cannot_answer: bool,
    /// The instruction asks for something to be told that the model has not been given.
    pub unservable: bool,
}

pub(super) fn add(graph: &mut WordGraph, sources: &Sources) -> SiteFacts {
    let mut site = SiteFacts::default();
    let texts: Vec<_> = sources
        .site
        .iter()
        .map(|text| instructions::read(text))
        .collect();
    let facts = texts.iter().flatten().filter_map(|(part, _)| match part {
        InstructionPart::Fact(fact) => Some(*fact),
        _ => None,
    });
    // Only the facts most relevant to a question may answer it: any other would mislead.
    let relevance = |fact: &[Token]| {
        sources
            .question()
            .map(|question| shared_words(fact, question))
    };
    let best = facts.clone().filter_map(relevance).max();
    let mut unanswered = best.is_some_and(|best| best > 0);
    site.cannot_answer = sources.question().is_some() && !unanswered;

    for (index, parts) in texts.iter().enumerate() {
        // A small model skips what it is told to say, unless the graph requires it.
        let binding = index == 0
            && sources.examples.is_empty()
            && sources.site[0].len() <= MAX_REQUIRED_WORDS;
        let mut previous: Option<NodeId> = None;
        for (part, always) in parts {
            let required = binding && *always;
            let last = previous.take();
            match part {
                InstructionPart::Fact(fact) => {
                    let wording = pattern(fact, PointOfView::Direct);
                    // "It is free" means something only after the sentence that it follows.
                    let leans = fact[0].is("it that this these those otherwise");
                    if let Some(last) = last.filter(|_| leans) {
                        let joined = graph.after(last, "(.|[,] and)");
                        previous = Some(graph.add_statement_at(joined, &wording));
                    } else if relevance(fact) == best
                        && !site.cannot_answer
                        && !(leans && best.is_some())
                    {
                        previous =
                            Some(graph.add_statement(&wording, std::mem::take(&mut unanswered)));
                    }
                }
                InstructionPart::Phrase(wording) => {
                    let worded = ["thanks", "sorry"]
                        .into_iter()
                        .filter(|word| required && wording.contains(word));
                    site.courtesies.extend(worded);
                    previous = Some(graph.add_statement(wording, required));
                }
                InstructionPart::Unworded => {
                    site.unservable |= index == 0
                        && !sources.supplemented
                        && !parts
                            .iter()
                            .any(|(part, _)| matches!(part, InstructionPart::Fact(_)))
                }
                InstructionPart::Noted => site.notes = true,
                InstructionPart::Goodbye if required => graph.require(Stage::Farewell),
                InstructionPart::Goodbye => {}
            }
        }
    }
    for example in sources
        .examples
        .iter()
        .flat_map(|line| tokens::sentences(line))
    {
        for statement in paraphrase::statements(example) {
            graph.add_statement(&pattern(statement, PointOfView::Direct), false);
        }
    }
    for sentence in sources
        .site
        .iter()
        .chain(&sources.examples)
        .flat_map(|text| tokens::sentences(text))
    {
        site.find_names(sentence);
    }
    site
}

/// How many of a question's words a fact shares. A question that names no thing, such as "what
/// are your hours", goes by the kind of fact that it asks for.
fn shared_words(fact: &[Token], question: &[Token]) -> usize {
    let stem = |word: &Token| {
        word.text
            .trim_end_matches("ing")
            .trim_end_matches(['s', 'd', 'e'])
            .to_owned()
    };
    let of_kind = |word: &Token| KINDS.iter().any(|(asking, _)| word.is(asking));
    let named = question.iter().filter(|word| {
        word.is_content() && !word.is("know tell want wondering right correct office today")
    });
    let (things, kinds): (Vec<_>, Vec<_>) = named.partition(|word| !of_kind(word));
    let shared = |words: &[&Token]| {
        words
            .iter()
            .filter(|word| fact.iter().any(|other| stem(other) == stem(word)))
            .count()
    };
    let has = |words: &[Token], list| words.has(list);
    let kind = KINDS
        .iter()
        .any(|(asking, giving)| has(question, asking) && has(fact, giving));
    // Opening hours are relevant to any day, named in them or not.
    match shared(&things) {
        0 if things.iter().any(|word| !word.is_value()) => 0,
        things => 2 * things + shared(&kinds).max(usize::from(kind)),
    }
}

impl SiteFacts {
    fn find_names(&mut self, sentence: &[Token]) {
        for at in 1..sentence.len() {
            let rest = &sentence[at..];
            let inside = |n: usize| {
                rest[n].is_name()
                    || n > 0 && rest[n].is("and of") && rest.get(n + 1).is_some_and(Token::is_name)
            };
            let name = &rest[..(0..rest.len()).take_while(|n| inside(*n)).count()];
            let lead = sentence[..at].iter().rev().find(|word| !word.is("the"));
            let Some(lead) = lead.filter(|_| !name.is_empty()) else {
                continue;
            };
            let introduces = sentence[..at]
                .has("receptionist assistant answer answering work calling welcome greet desk");
            if lead.is("greet thank tell ask welcome")
                || lead.is("is") && sentence[..at].has("caller caller's their")
            {
                self.addressed
                    .extend([tokens::joined(&name[..1]), tokens::joined(name)]);
            } else if lead.is("at for of to calling") && introduces {
                self.names.push(tokens::joined(name));
            }
        }
    }
}
