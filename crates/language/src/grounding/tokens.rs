//! Tokenises text as it would be spoken, so that "$65" and "sixty-five dollars" give the same tokens.

use crate::speakable::{self, CLAUSE_MARKS, Lexicon, listed};
use crate::words::Words;

pub(super) const CONTRACTIONS: &str = "I'm I've I'd I'll you're you've you'd you'll we're we've we'd we'll \
    it's that's there's what's who's don't doesn't didn't can't couldn't won't isn't aren't wasn't haven't hasn't";

pub(super) const DETERMINERS: &str =
    "a an the my your our their his her this that these those some any";
pub(super) const SUBJECTS: &str = "i you we they he she it there";
pub(super) const AUXILIARIES: &str =
    "am is are was were do does did have has had can could will would may might shall should must";
pub(super) const PREPOSITIONS: &str =
    "about after as at before by for from in into of on since through to until with";
pub(super) const CONJUNCTIONS: &str = "and but or so because then when while";
pub(super) const QUESTION_WORDS: &str = "what when where which who why how";
/// Words that reverse what follows, or make it hypothetical.
pub(super) const NEGATORS: &str = "not no never nobody nothing none neither nor without hardly instead rather \
                                  if unless whether";
const OTHER_SMALL: &str = "me us them him be been being please just um uh oh well yes yeah okay hi hello \
                           thank thanks very really also now else anything something like";

/// One spoken word in lower case, or one of the marks `.`, `?` and `,`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Token {
    pub text: String,
    pub capital: bool,
}

impl Token {
    pub fn new(text: &str, capital: bool) -> Token {
        Token {
            text: text.to_owned(),
            capital,
        }
    }

    pub fn is(&self, list: &str) -> bool {
        listed(list, &self.text)
    }

    pub fn is_mark(&self) -> bool {
        self.is(". ? ,")
    }

    pub fn is_number(&self) -> bool {
        speakable::is_number_word(&self.text)
    }

    /// Whether it gives a number, a day, a time or a price.
    pub fn is_value(&self) -> bool {
        self.is_number()
            || self.text.len() > 3 && speakable::is_weekday(&self.text)
            || speakable::is_month(&self.text)
            || self.capital && self.is("march may")
            || self.is(
                "today tomorrow tonight yesterday weekend weekends noon midnight o'clock a.m p.m \
                        dollar dollars cent cents pounds pence euro euros percent",
            )
    }

    /// Whether it carries meaning of its own.
    pub fn is_content(&self) -> bool {
        let small = [
            DETERMINERS,
            SUBJECTS,
            AUXILIARIES,
            PREPOSITIONS,
            CONJUNCTIONS,
            QUESTION_WORDS,
            NEGATORS,
            OTHER_SMALL,
        ];
        !self.is_mark() && !self.is(BLANK) && !small.iter().any(|list| self.is(list))
    }

    /// Whether it is written as a name is.
    pub fn is_name(&self) -> bool {
        self.capital && self.is_content() && !self.is_value()
    }
}

impl Words for [Token] {
    fn is_at(&self, at: usize, list: &str) -> bool {
        self.get(at).is_some_and(|word| word.is(list))
    }

    fn word_count(&self) -> usize {
        self.len()
    }
}

/// A written word without the marks and quotes around it.
pub(super) fn bare(chunk: &str) -> &str {
    chunk.trim_matches(|c: char| !c.is_alphanumeric() && !"$£€%+&#".contains(c))
}

/// Marks where a template put the caller's words in the author's text. No utterance can hold it.
pub(super) const BLANK: &str = "_";

/// Stands for a full stop that may end a sentence or only shorten a word, as after "p.m.".
pub(super) const MAYBE_STOP: &str = "~";

/// Tokenises a whole text. What follows an abbreviation shows whether its stop ends the sentence.
pub(super) fn read(text: &str) -> Vec<Token> {
    read_with(text, false)
}

/// Tokenises the start of an utterance, with `MAYBE_STOP` after each abbreviation.
pub(super) fn read_prefix(text: &str) -> Vec<Token> {
    read_with(text, true)
}

/// Each written word is normalised alone, so that a prefix of the text gives a prefix of its tokens.
fn read_with(text: &str, unfinished: bool) -> Vec<Token> {
    let spoken = |text: &str| speakable::pieces(text, &Lexicon::default());
    let mut words: Vec<Token> = Vec::new();
    let mut chunks = text.split_whitespace().peekable();
    while let Some(chunk) = chunks.next() {
        let figures = chunk.contains(|c: char| c.is_ascii_digit() || c == '@');
        let pieces = spoken(chunk);
        let mut parts = pieces.iter().flat_map(|piece| piece.split(' ')).peekable();
        while let Some(part) = parts.next() {
            push(&mut words, part.trim_end_matches(CLAUSE_MARKS));
            if parts.peek().is_some() && !figures {
                push_mark(&mut words, part);
            }
        }
        let chunk = chunk.trim_end_matches(['"', '\'', '”', '’', ')', '*']);
        let shortened = chunk
            .strip_suffix('.')
            .is_some_and(speakable::is_abbreviation);
        let stops = |next: &&str| {
            spoken(&format!("{chunk} {next}"))
                .iter()
                .rev()
                .skip(1)
                .any(|piece| piece.ends_with('.'))
        };
        match chunk {
            "-" | "–" | "—" => push_mark(&mut words, ","),
            _ if shortened && unfinished => words.push(Token::new(MAYBE_STOP, false)),
            _ if shortened && !chunks.peek().is_some_and(stops) => {}
            _ => push_mark(&mut words, chunk),
        }
    }
    words
}

fn push_mark(words: &mut Vec<Token>, ending: &str) {
    let mark = match ending.chars().next_back() {
        Some('.' | '!' | ';' | '…') => ".",
        Some('?') => "?",
        Some(',' | ':') => ",",
        _ => return,
    };
    if words.last().is_some_and(|last| !last.is_mark()) {
        words.push(Token::new(mark, false));
    }
}

fn push(words: &mut Vec<Token>, written: &str) {
    let capital = written.starts_with(char::is_uppercase);
    let word = written.to_lowercase();
    let (first, second) = match word.split_once('\'') {
        None if word == "cannot" => ("can", "not"),
        Some(("can", "t")) => ("can", "not"),
        Some(("won", "t")) => ("will", "not"),
        Some((stem, "t")) => (stem.strip_suffix('n').unwrap_or(stem), "not"),
        Some((stem, "m")) => (stem, "am"),
        Some((stem, "re")) => (stem, "are"),
        Some((stem, "ve")) => (stem, "have"),
        Some((stem, "ll")) => (stem, "will"),
        Some((stem, "d")) => (stem, "would"),
        Some((stem, "s")) if listed("it that there here what who where how he she", stem) => {
            (stem, "is")
        }
        _ => (word.as_str(), ""),
    };
    // "9 am", "9am" and "9 a.m." are one time.
    let after_number = |back: usize| words.iter().rev().nth(back).is_some_and(Token::is_number);
    if listed("am pm", first) && after_number(0) {
        return words.push(Token::new(&format!("{}.m", &first[..1]), false));
    }
    if first == "m"
        && after_number(1)
        && let Some(half) = words.last_mut().filter(|last| last.is("a p"))
    {
        return half.text += ".m";
    }
    words.push(Token::new(first, capital));
    if !second.is_empty() {
        words.push(Token::new(second, false));
    }
}

/// The sentences of some words, each with its closing mark.
pub(super) fn sentences(words: &[Token]) -> impl Iterator<Item = &[Token]> {
    words.split_inclusive(|word| word.is(". ?"))
}

/// The words without any of `list`, or any mark, at their start and end.
pub(super) fn trim<'a>(mut words: &'a [Token], list: &str) -> &'a [Token] {
    while let [edge, rest @ ..] = words
        && (edge.is_mark() || edge.is(list))
    {
        words = rest;
    }
    while let [rest @ .., edge] = words
        && (edge.is_mark() || edge.is(list))
    {
        words = rest;
    }
    words
}

/// The words as a pattern that matches only them.
pub(super) fn joined(words: &[Token]) -> String {
    let texts: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
    texts.join(" ")
}
