//! Term overlap: which of a question's words a passage matches, by stem or by synonym.
//!
//! An embedding puts "tennis" as near to "squash" as "lift" is to "elevator", so synonyms are listed.

use std::sync::LazyLock;

use super::stemming::{content_words, stem};
use super::{KnowledgeQuery, Passage, fact_kinds};
use crate::words::{self, Word, Words};

/// Words that a question may hold and its answer need not.
const VAGUE: &str = "use using used bring give put keep let see find look ask say said help happen happens try call contact \
    allowed allow fine welcome available somewhere anywhere everything everyone everybody nothing people person guy folks \
    today tonight tomorrow yesterday now later soon quickly early late always usually normally currently already again yet \
    own whole else other another more most only even actually exactly roughly around near nearby far before after while \
    during without over off back down than one two three four five six seven eight nine ten eleven twelve fourteen fifteen \
    twenty thirty forty fifty sixty eighty ninety hundred dollars bucks pounds euros mother mom mum father dad husband wife \
    sister brother myself place stuff way option options method methods form forms number details information charge handle \
    deal work works run play buy sell per each hes shes theyre whether because necessary required item items area areas \
    visit visits service services fix show sure chance bit little trying friendly";
/// Sets of things of which a fact about one says nothing of another.
const CONTRASTS: [&str; 9] = [
    "first initial|second|third|follow",
    "child children kid junior son daughter toddler baby|adult|senior pensioner|student",
    "dog puppy|cat kitten|rabbit|bird parrot|horse|hamster|ferret",
    "indoor|outdoor",
    "single|double|twin|triple|family",
    "men male|women ladies female",
    "small|medium|large",
    "new|used existing",
    "domestic residential|commercial international",
];

struct Phrase {
    text: String,
    stems: Vec<String>,
}

/// Phrases that a caller may say, and the phrases in a passage that match them.
struct Synonyms {
    asked: Vec<Phrase>,
    written: Vec<Phrase>,
}

static SYNONYMS: LazyLock<Vec<Synonyms>> = LazyLock::new(|| {
    let phrases = |list: &str| {
        let phrase = |joined: &str| Phrase {
            text: joined.replace('_', " "),
            stems: joined.split('_').map(stem).collect(),
        };
        list.split_whitespace().map(phrase).collect()
    };
    let lines = include_str!("synonyms.txt").lines();
    let sides = lines.filter(|line| !line.starts_with('#'));
    sides
        .map(|line| line.split_once('<').unwrap_or((line, line)))
        .map(|(asked, written)| Synonyms {
            asked: phrases(asked),
            written: phrases(written),
        })
        .collect()
});

impl Phrase {
    fn place_in(&self, stems: &[String]) -> Option<std::ops::Range<usize>> {
        let start = stems
            .windows(self.stems.len())
            .position(|run| run == self.stems)?;
        Some(start..start + self.stems.len())
    }
}

fn stems(all: &[Word]) -> Vec<String> {
    all.iter().map(|word| stem(&word.text)).collect()
}

fn is_content(word: &Word) -> bool {
    !content_words(&word.text).is_empty() && !fact_kinds::names_kind(&word.text)
}

fn is_specific(word: &Word) -> bool {
    is_content(word) && !word.is(VAGUE) && !word.is_figure()
}

impl KnowledgeQuery {
    /// The indexes of the words that an answer should match.
    pub(super) fn key_terms(&self) -> Vec<usize> {
        let places = |test: fn(&Word) -> bool| -> Vec<usize> {
            (0..self.words.len())
                .filter(|at| test(&self.words[*at]))
                .collect()
        };
        Some(places(is_specific))
            .filter(|all| !all.is_empty())
            .unwrap_or_else(|| places(is_content))
    }

    /// The words and phrases to look up in a full-text index.
    pub fn search_words(&self) -> Vec<String> {
        let own = stems(&self.words);
        let synonyms = SYNONYMS.iter().filter(|synonyms| {
            synonyms
                .asked
                .iter()
                .any(|said| said.place_in(&own).is_some())
        });
        let synonyms = synonyms
            .flat_map(|synonyms| &synonyms.written)
            .map(|phrase| phrase.text.clone());
        let all: indexmap::IndexSet<String> = self.keywords().into_iter().chain(synonyms).collect();
        all.into_iter().collect()
    }
}

/// The overlap between a question's words and a passage's.
pub struct Overlap {
    /// The indexes, among [`KnowledgeQuery::key_terms`], of those that the passage lacks.
    pub missing: Vec<usize>,
    /// The share of the question's content words that the passage matches.
    pub share: f32,
    /// A missing word stands beside a matched one, and so narrows it: "tennis courts".
    pub narrowed: bool,
    /// The passage's own question, or its row's name, has a word that the caller did not use.
    pub narrower: bool,
    /// The question is about one of a set, and the passage about another.
    pub contrasts: bool,
}

impl Overlap {
    pub fn new(query: &KnowledgeQuery, passage: &Passage) -> Overlap {
        let all = words::split(&passage.searchable());
        let (asked, own) = (stems(&query.words), stems(&all));
        let mut matched: Vec<bool> = asked.iter().map(|stem| own.contains(stem)).collect();
        let mut used = asked.clone();
        // "Checkout" and "check-out" are one word.
        let joined = |pair: &[Word]| stem(&format!("{}{}", pair[0].text, pair[1].text));
        for pair in all.windows(2) {
            if let Some(at) = asked
                .iter()
                .position(|own| own.starts_with(&pair[0].text) && *own == joined(pair))
            {
                matched[at] = true;
                used.extend(stems(pair));
            }
        }
        for (at, pair) in query.words.windows(2).enumerate() {
            if own.contains(&joined(pair)) {
                matched[at..at + 2].fill(true);
                used.push(joined(pair));
            }
        }
        for synonyms in SYNONYMS.iter() {
            for place in synonyms
                .asked
                .iter()
                .filter_map(|said| said.place_in(&asked))
            {
                for found in synonyms
                    .written
                    .iter()
                    .filter(|phrase| phrase.place_in(&own).is_some())
                {
                    matched[place.clone()].fill(true);
                    used.extend(found.stems.iter().cloned());
                }
            }
        }
        let content: Vec<usize> = (0..asked.len())
            .filter(|at| is_content(&query.words[*at]))
            .collect();
        let met: Vec<usize> = content.iter().copied().filter(|at| matched[*at]).collect();
        let points = query.key_terms();
        let missing: Vec<usize> = (0..points.len())
            .filter(|at| !matched[points[*at]])
            .collect();
        let is_beside = |at: &usize| met.iter().any(|other| other.abs_diff(points[*at]) == 1);
        let row = passage.words.split_once(": ").map(|(name, _)| name);
        let row = row.filter(|name| name.len() <= 40 && !name.contains('.'));
        let subject = words::split(
            passage
                .questions
                .first()
                .map(String::as_str)
                .or(row)
                .unwrap_or_default(),
        );
        let differ = |set: &&str| {
            let holds = |stems: &[String], names: &str| {
                names.split(' ').any(|name| stems.contains(&stem(name)))
            };
            let named = || set.split('|').filter(|names| holds(&asked, names));
            named().next().is_some()
                && !named().any(|names| holds(&own, names))
                && set.split('|').any(|names| holds(&own, names))
        };
        Overlap {
            share: met.len() as f32 / content.len().max(1) as f32,
            narrowed: missing.iter().any(is_beside),
            narrower: (subject.iter())
                .any(|word| is_specific(word) && !used.contains(&stem(&word.text))),
            // "For adults only" does tell of children.
            contrasts: !missing.is_empty()
                && !all.has("only not under over")
                && CONTRASTS.iter().any(differ),
            missing,
        }
    }
}
