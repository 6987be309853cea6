//! The rewrite rule that every part of the normaliser is made of, and the context that a rule can see.

use regex::{Captures, Regex};

use super::{CLAUSE_MARKS, Lexicon, date_names, listed};
use crate::words::is_letter;

/// A longer run of letters is no word, and is broken so that pieces stay bounded.
pub(super) const MAX_WORD_CHARS: usize = 40;

/// How far back a word can change the reading of a figure.
const MAX_CONTEXT_WORDS: usize = 12;

/// The context of the text that a rule has matched.
#[derive(Clone, Copy)]
pub(super) struct Around<'a> {
    /// The words so far, each with its clause mark.
    pub before: &'a [String],
    pub after: &'a str,
    pub lexicon: &'a Lexicon,
}

impl<'a> Around<'a> {
    pub fn with_after(&self, after: &'a str) -> Around<'a> {
        Around { after, ..*self }
    }

    /// The last words of the sentence so far, the latest first, without their marks.
    pub fn sentence(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let words = self.before.iter().rev().take(MAX_CONTEXT_WORDS);
        let words = words.take_while(|word| !word.ends_with(['.', '?', '!']));
        words.map(|word| word.trim_end_matches(CLAUSE_MARKS))
    }

    /// Whether one of `cues` is among the sentence's last `count` words.
    pub fn follows(&self, cues: &str, count: usize) -> bool {
        self.sentence().take(count).any(|word| listed(cues, word))
    }

    /// Whether one of `marks` comes next, and then a digit, so that a figure goes on.
    pub fn continues_after(&self, marks: &[char]) -> bool {
        self.after
            .strip_prefix(marks)
            .is_some_and(starts_with_digit)
    }

    /// The three words before an "and", "or", "to" or comma that comes just before, the latest first.
    pub fn earlier_in_list(&self) -> impl Iterator<Item = &String> {
        let mut earlier = self.before.iter().rev().peekable();
        let is_linked = earlier.next_if(|word| listed("and or to", word)).is_some()
            || earlier.peek().is_some_and(|word| word.ends_with(','));
        earlier.take(if is_linked { 3 } else { 0 })
    }

    /// The word before, or nothing at the start of a clause.
    pub fn previous(&self) -> &str {
        let word = self.before.last().filter(|w| !w.ends_with(CLAUSE_MARKS));
        word.map_or("", String::as_str)
    }

    /// The word after, past a shortened word's full stop.
    pub fn next(&self) -> &str {
        let after = self.after.strip_prefix('.').unwrap_or(self.after);
        word_at(after.trim_start())
    }

    /// Whether a full stop follows that marks a shortened word and does not also end the sentence.
    pub fn stop_is_abbreviation(&self) -> bool {
        let next = self.next();
        let carries_on = date_names::is_weekday(next)
            || listed("Eastern Central Mountain Pacific", next)
            || next.len() > 1 && !next.contains(char::is_lowercase);
        let ends =
            self.after.trim_end() == "." || next.starts_with(char::is_uppercase) && !carries_on;
        self.after.starts_with('.') && !ends
    }
}

/// A rewrite rule: a written form, and how to say it. If `read` gives `None`, the next rule is tried.
pub(super) struct Rule {
    pattern: Regex,
    read: fn(&Captures, &Around) -> Option<String>,
}

impl Rule {
    /// The pattern is matched at the scanner's position, in any case, with ASCII classes.
    /// A group named `short` marks an ending that may take a full stop, as "p.m" does.
    pub fn new(pattern: &str, read: fn(&Captures, &Around) -> Option<String>) -> Rule {
        let pattern = anchored(pattern);
        Rule { pattern, read }
    }

    /// The length in bytes that the rule matches at the start of `around.after`, and its words.
    pub(super) fn try_at(&self, around: &Around) -> Option<(usize, String)> {
        let rest = around.after;
        // No form is longer, and the limit keeps a long run without spaces from being read repeatedly.
        let start = &rest[..rest.floor_char_boundary(256)];
        // Few forms match, and `captures` allocates before it looks.
        let found = (self.pattern.is_match(start)).then(|| self.pattern.captures(start))??;
        let length = found[0].len();
        let around = around.with_after(&rest[length..]);
        let spoken = (self.read)(&found, &around)?;
        let takes_stop = found.name("short").is_some() && around.stop_is_abbreviation();
        Some((length + usize::from(takes_stop), spoken))
    }
}

/// A pattern for the start of a text, in any case, with ASCII classes.
pub(super) fn anchored(pattern: &str) -> Regex {
    Regex::new(&format!("^(?i-u:{pattern})")).expect("a fixed pattern")
}

/// The word that `text` starts with, with any apostrophes inside it.
pub(super) fn word_at(text: &str) -> &str {
    let inside = |&(at, c): &(usize, char)| {
        is_letter(c) || c == '\'' && at > 0 && text[at + 1..].starts_with(is_letter)
    };
    let last = text.char_indices().take(MAX_WORD_CHARS).take_while(inside);
    &text[..last.last().map_or(0, |(at, c)| at + c.len_utf8())]
}

pub(super) fn number(found: &Captures, group: usize) -> Option<u64> {
    found.get(group)?.as_str().parse().ok()
}

pub(super) fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}
