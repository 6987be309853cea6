//! Chunking: cuts a document's blocks into passages that can each be spoken alone.

use std::sync::LazyLock;

use super::sentences::{self, single_line, with_full_stop};
use super::stemming::terms;
use super::{Passage, table_rows};

/// About fifteen seconds of speech. A passage is longer only to keep a sentence with what qualifies it.
const TARGET_WORDS: usize = 40;
/// Past this, it is cut whatever the sense.
const MAX_WORDS: usize = 200;
/// Headings that say nothing of what is under them.
const EMPTY_HEADINGS: &str =
    "faq faqs frequently asked common general other miscellaneous introduction overview notes";

/// A part of a document, whatever its format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    /// With its level: a heading ends each one before it of the same or a greater level.
    Heading(usize, String),
    Paragraph(String),
    Item(String),
    /// Rows of cells, with any title and header rows.
    Table(Vec<Vec<String>>),
    /// What follows is under none of the headings before.
    Break,
}

/// Cuts one document.
pub fn passages(blocks: &[Block]) -> Vec<Passage> {
    let mut chunker = Chunker::default();
    let mut blocks = without_title(blocks).iter().peekable();
    while let Some(block) = blocks.next() {
        match block {
            // A fact that is set as a heading has nothing under it to be spoken with.
            Block::Heading(level, text)
                if states_something(text)
                    && blocks.peek().is_none_or(
                        |next| matches!(next, Block::Heading(next, _) if next <= level),
                    ) =>
            {
                chunker.heading(*level, "");
                chunker.paragraph(&single_line(text));
            }
            Block::Heading(level, text) => chunker.heading(*level, &single_line(text)),
            Block::Break => chunker.heading(0, ""),
            Block::Paragraph(text) => chunker.paragraph(&single_line(text)),
            Block::Item(first) => {
                let mut items = vec![single_line(first)];
                while let Some(Block::Item(item)) = blocks.peek() {
                    items.push(single_line(item));
                    blocks.next();
                }
                chunker.list(&items);
            }
            Block::Table(table) => chunker.table(table),
        }
    }
    chunker.end_section();
    chunker.passages
}

fn states_something(heading: &str) -> bool {
    let text = unnumbered(heading.trim());
    text.ends_with(['.', '!'])
        || text.contains(|c: char| c.is_ascii_digit() || c == '@')
        || word_count(text) > 3
}

/// Without a section's number, as in "2.1. Fees".
fn unnumbered(heading: &str) -> &str {
    let is_number = |word: &str| word.chars().all(|c| c.is_ascii_digit() || c == '.');
    let parts = heading
        .split_once(". ")
        .filter(|(number, _)| is_number(number));
    parts.map_or(heading, |(_, topic)| topic)
}

/// A first heading that stands over all the others names the site, which a caller need not be told.
fn without_title(blocks: &[Block]) -> &[Block] {
    let [Block::Heading(top, _), rest @ ..] = blocks else {
        return blocks;
    };
    let mut levels = rest.iter().filter_map(|block| match block {
        Block::Heading(level, _) => Some(level),
        _ => None,
    });
    match levels.next() {
        Some(next) if next > top && levels.all(|level| level > top) => rest,
        _ => blocks,
    }
}

#[derive(Default)]
struct Chunker {
    passages: Vec<Passage>,
    headings: Vec<(usize, String)>,
    /// A question that the next block answers.
    question: Option<String>,
    /// The question that is being answered, for the passages of its answer after the first.
    answering: Option<String>,
    /// That question is a heading, so its answer runs on to the next.
    under_question: bool,
    /// Words such as "We accept:", which the next block completes.
    lead: Option<String>,
    /// Where the passages under the present heading start.
    section: usize,
}

impl Chunker {
    fn heading(&mut self, level: usize, text: &str) {
        self.end_section();
        self.headings.retain(|(outer, _)| *outer < level);
        let topic = unnumbered(text);
        static EMPTY: LazyLock<Vec<String>> = LazyLock::new(|| terms(EMPTY_HEADINGS));
        if text.ends_with('?') {
            self.question = Some(unlabelled(topic).to_owned());
            self.under_question = true;
        } else if terms(topic).iter().any(|term| !EMPTY.contains(term)) {
            let topic = topic.trim_end_matches([':', '.']);
            self.headings.push((level, topic.to_owned()));
        }
    }

    fn end_section(&mut self) {
        self.question = None;
        if let Some(lead) = self.lead.take() {
            self.push(&lead);
        }
        (self.answering, self.under_question) = (None, false);
        self.section = self.passages.len();
    }

    fn paragraph(&mut self, text: &str) {
        let mut all = sentences::split(unlabelled(text));
        if !self.under_question && self.lead.is_none() {
            self.answering = None;
        }
        if all.first().is_some_and(|first| first.ends_with('?')) {
            self.end_section();
            self.question = Some(all.remove(0).to_owned());
        }
        let lead = all.pop_if(|last| last.ends_with(':'));
        let all: Vec<&str> = all.into_iter().map(unlabelled).collect();
        let follows = self.passages.len() > self.section && self.lead.is_none();
        match (all.first(), self.passages.last_mut()) {
            (None, _) => {}
            (Some(first), Some(last))
                if follows
                    && sentences::refers_back(first)
                    && word_count(&last.words) + word_count(text) <= MAX_WORDS =>
            {
                last.words = format!("{} {}", last.words, with_full_stop(&all.join(" ")));
            }
            _ => self.pack(&all),
        }
        if let Some(lead) = lead {
            self.lead = Some(lead.to_owned());
        }
    }

    /// Makes passages of sentences, cutting only before one that stands alone.
    fn pack(&mut self, all: &[&str]) {
        let lead = self.lead.take();
        let mut open = String::new();
        let room = if self.question.is_some() {
            2 * TARGET_WORDS
        } else {
            TARGET_WORDS
        };
        for group in all.chunk_by(|_, next| sentences::qualifies(next)) {
            let group: Vec<String> = group
                .iter()
                .map(|sentence| with_full_stop(sentence))
                .collect();
            let group = group.join(" ");
            if !open.is_empty() && word_count(&open) + word_count(&group) > room {
                self.push_after(&lead, &std::mem::take(&mut open));
            }
            open = format!("{open} {group}");
        }
        self.push_after(&lead, &open);
    }

    fn list(&mut self, items: &[String]) {
        if items.iter().any(|item| item.contains('?')) {
            return items.iter().for_each(|item| self.paragraph(item));
        }
        self.pack(&items.iter().map(String::as_str).collect::<Vec<_>>());
    }

    fn table(&mut self, table: &[Vec<String>]) {
        let lead = self.lead.take();
        let asked = self.question.take().or(self.answering.take());
        for row in table_rows::read(table) {
            self.answering = asked.clone().filter(|_| row.question.is_none());
            self.question = row.question;
            self.push_after(&lead, &row.words);
        }
    }

    fn push_after(&mut self, lead: &Option<String>, words: &str) {
        self.push(&format!("{} {words}", lead.as_deref().unwrap_or_default()));
    }

    fn push(&mut self, text: &str) {
        let headings: Vec<&str> = self
            .headings
            .iter()
            .map(|(_, text)| text.as_str())
            .collect();
        let words: Vec<&str> = text.split_whitespace().collect();
        for part in words
            .chunks(MAX_WORDS)
            .filter(|part| part.concat().contains(char::is_alphanumeric))
        {
            let question = self.question.take();
            let subject = self.answering.as_deref().filter(|_| question.is_none());
            let headings: Vec<&str> = headings.iter().copied().chain(subject).collect();
            self.passages.push(Passage {
                heading: headings.join(", "),
                questions: question.iter().cloned().collect(),
                words: part.join(" "),
            });
            self.answering = question.or(self.answering.take());
        }
    }
}

fn word_count(text: &str) -> usize {
    text.split_whitespace().count()
}

fn unlabelled(text: &str) -> &str {
    let labels = ["Q:", "A:", "Question:", "Answer:"];
    let rest = labels.iter().find_map(|label| text.strip_prefix(label));
    rest.unwrap_or(text).trim_start()
}
