//! One pass over plain text, from left to right, that leaves only words and clause marks.

use regex::{Captures, Regex};

use super::{CLAUSE_MARKS, Lexicon, abbreviations, calendar, figures, listed, shorthand};

/// A longer run of letters is no word, and is broken so that pieces stay bounded.
pub(super) const MAX_WORD_CHARS: usize = 40;

/// What surrounds the text being read.
pub(super) struct Around<'a> {
    /// The words so far, each with its clause mark.
    pub before: &'a [String],
    pub after: &'a str,
}

impl Around<'_> {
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
    pub fn stop_only_shortens(&self) -> bool {
        let next = self.next();
        let carries_on = calendar::is_weekday(next)
            || listed("Eastern Central Mountain Pacific", next)
            || next.len() > 1 && !next.contains(char::is_lowercase);
        let ends =
            self.after.trim_end() == "." || next.starts_with(char::is_uppercase) && !carries_on;
        self.after.starts_with('.') && !ends
    }
}

/// One written form, and how to say it. A reading of `None` leaves the text to the later forms.
pub(super) struct Form {
    pattern: Regex,
    read: fn(&Captures, &Around) -> Option<String>,
}

impl Form {
    /// The pattern is matched at the scanner's position, in any case, with ASCII classes.
    /// A group named `short` marks an ending that may take a full stop, as "p.m" does.
    pub fn new(pattern: &str, read: fn(&Captures, &Around) -> Option<String>) -> Form {
        let pattern = Regex::new(&format!("^(?i-u:{pattern})")).expect("a fixed pattern");
        Form { pattern, read }
    }
}

/// The words of `text`, which has no markup, with each clause mark on the word before it.
pub(super) fn words(text: &str, lexicon: &Lexicon) -> Vec<String> {
    let mut words = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let rest = &text[at..];
        let (length, spoken) = if rest.starts_with(' ') {
            (1, String::new())
        } else if let Some((length, respelling)) = lexicon.longest(rest) {
            let respelled = self::words(respelling, &Lexicon::default()).join(" ");
            match rest[length..].strip_prefix("'s") {
                Some(_) if !respelled.ends_with(CLAUSE_MARKS) => (length + 2, respelled + "'s"),
                _ => (length, respelled),
            }
        } else {
            form(rest, &words)
                .or_else(|| word(rest, &words))
                .unwrap_or_else(|| symbol(&text[..at], rest, &words))
        };
        append(&mut words, &spoken);
        at += length;
    }
    words
}

/// Adds words, and puts each clause mark on the word before it.
pub(super) fn append(words: &mut Vec<String>, spoken: &str) {
    for chunk in spoken.split_whitespace() {
        let word = chunk.trim_end_matches(CLAUSE_MARKS);
        if !word.is_empty() {
            words.push(word.to_owned());
        }
        let (Some(mark), Some(last)) = (chunk[word.len()..].chars().next(), words.last_mut())
        else {
            continue;
        };
        // Of marks in a row the first stands, unless it is a mere comma.
        if last.ends_with(',') {
            last.pop();
        }
        if !last.ends_with(CLAUSE_MARKS) {
            last.push(mark);
        }
    }
}

fn form(rest: &str, before: &[String]) -> Option<(usize, String)> {
    // No form is longer, and the limit keeps a long run without spaces from being read repeatedly.
    let window = &rest[..rest.floor_char_boundary(256)];
    let forms = figures::ADDRESSES.iter().chain(&*calendar::FORMS);
    let forms = forms.chain(&*shorthand::FORMS);
    forms.chain(&*figures::FORMS).find_map(|form| {
        let found = form.pattern.captures(window)?;
        let length = found[0].len();
        let after = &rest[length..];
        let around = Around { before, after };
        let spoken = (form.read)(&found, &around)?;
        let takes_stop = found.name("short").is_some() && around.stop_only_shortens();
        Some((length + usize::from(takes_stop), spoken))
    })
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() || ('\u{300}'..='\u{36F}').contains(&c)
}

/// The word that `text` starts with, with any apostrophes inside it.
fn word_at(text: &str) -> &str {
    let inside = |&(at, c): &(usize, char)| {
        is_letter(c) || c == '\'' && at > 0 && text[at + 1..].starts_with(is_letter)
    };
    let last = text.char_indices().take(MAX_WORD_CHARS).take_while(inside);
    &text[..last.last().map_or(0, |(at, c)| at + c.len_utf8())]
}

fn word(rest: &str, before: &[String]) -> Option<(usize, String)> {
    let word = Some(word_at(rest)).filter(|word| !word.is_empty())?;
    let after = &rest[word.len()..];
    Some(
        match abbreviations::expand(word, &Around { before, after }) {
            Some((spoken, takes_stop)) => (word.len() + usize::from(takes_stop), spoken),
            None => (word.len(), word.to_owned()),
        },
    )
}

/// Reads one character that is neither a letter nor part of a form. Most are silent.
fn symbol(read: &str, rest: &str, before: &[String]) -> (usize, String) {
    let symbol = rest.chars().next().unwrap_or(' ');
    let after = &rest[symbol.len_utf8()..];
    let around = Around { before, after };
    let (previous, next) = (around.previous(), word_at(after.trim_start()));
    let is_value = |word| calendar::is_weekday(word) || calendar::is_month(word);
    let figure_next =
        (after.trim_start()).starts_with(|c: char| c.is_ascii_digit() || "$£€".contains(c));
    let figure_before = read
        .trim_end()
        .ends_with(|c: char| c.is_ascii_digit() || c == '%')
        || listed("M noon", previous);
    let is_key = listed("press dial by or then the with", previous)
        && !after.starts_with(is_letter)
        && !read.ends_with('*')
        && !after.starts_with('*');
    let spoken = match symbol {
        '-' if figure_before && (figure_next || next == "noon") => "to",
        '-' if is_value(previous) && is_value(next) => "to",
        '-' if after.starts_with(|c: char| c.is_ascii_digit() || "$£€".contains(c))
            && (read.is_empty() || read.ends_with([' ', '('])) =>
        {
            "minus"
        }
        '-' if read.ends_with([' ', '-']) && after.starts_with(' ') || after.starts_with('-') => {
            ","
        }
        '(' | ')' | '—' | '|' => ",",
        '#' if after.starts_with(|c: char| c.is_ascii_digit()) && !is_key => match previous {
            "number" => "",
            _ => "number",
        },
        '#' if is_key || figure_before => "pound",
        '*' if is_key => "star",
        '/' if figure_before && !next.is_empty() => "per",
        '/' if figure_before && figure_next => "slash",
        '<' if figure_next => "under",
        '>' if figure_next && !read.ends_with(['-', '=']) => "over",
        '~' if figure_next => "about",
        '.' if after.starts_with(|c: char| c.is_ascii_digit())
            && (read.is_empty() || read.ends_with([' ', '('])) =>
        {
            let digits = after
                .split(|c: char| !c.is_ascii_digit())
                .next()
                .unwrap_or_default();
            let digits = &digits[..digits.len().min(MAX_WORD_CHARS)];
            return (
                1 + digits.len(),
                format!("point {}", super::numbers::spelled(digits)),
            );
        }
        '&' => "and",
        '+' => "plus",
        '@' => "at",
        '=' if !read.ends_with('=') && !after.starts_with('=') => "equals",
        '%' => "percent",
        '°' => "degrees",
        '½' | '¼' | '¾' => {
            let and = if figure_before { "and" } else { "" };
            let part = match symbol {
                '½' => "a half",
                '¼' => "a quarter",
                _ => "three quarters",
            };
            return (symbol.len_utf8(), format!("{and} {part}"));
        }
        _ if CLAUSE_MARKS.contains(&symbol) => &rest[..1],
        _ => "",
    };
    (symbol.len_utf8(), spoken.to_owned())
}
