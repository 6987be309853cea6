//! The normaliser's main loop: one pass over the text that applies the rules, and leaves only words and clause marks.

use super::date_names::is_weekday;
use super::rule::{Around, MAX_WORD_CHARS, Rule, starts_with_digit, word_at};
use super::{
    CLAUSE_MARKS, Lexicon, abbreviations, calendar, days, is_number_word, listed, money, phones,
    quantities, ranges, shorthand, times,
};
use crate::words::is_letter;

/// The words of `text`, which has no markup, with each clause mark on the word before it.
pub(super) fn words(text: &str, lexicon: &Lexicon) -> Vec<String> {
    scan(text, lexicon, |_, _| {})
}

/// Expands all that is spoken otherwise than it is written, and keeps the rest. `text` has no markup.
pub(super) fn written_out(text: &str) -> String {
    let (mut out, mut is_open) = (String::new(), false);
    scan(text, &Lexicon::default(), |written, spoken| {
        let is_dash = written == "-" && spoken == ",";
        if is_dash {
            out = format!("{}, ", out.trim_end());
        } else if written != spoken && spoken.contains(is_letter) {
            // The pauses inside a number are not the author's.
            out += &format!(" {}", spoken.replace(',', "").trim());
        } else {
            out.extend((is_open && written.starts_with(is_letter)).then_some(' '));
            out += written;
        }
        is_open = written != spoken && spoken.contains(is_letter);
    });
    out
}

/// Gives the words, and calls `visit` with each span as it is written and as it is spoken.
fn scan(text: &str, lexicon: &Lexicon, mut visit: impl FnMut(&str, &str)) -> Vec<String> {
    let mut words = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let rest = &text[at..];
        let around = Around {
            before: &words,
            after: rest,
            lexicon,
        };
        let (length, spoken) = if rest.starts_with(' ') {
            (1, String::new())
        } else if let Some((length, respelling)) = lexicon.longest(rest) {
            let respelled = self::words(respelling, &Lexicon::default()).join(" ");
            match rest[length..].strip_prefix("'s") {
                Some(_) if !respelled.ends_with(CLAUSE_MARKS) => (length + 2, respelled + "'s"),
                _ => (length, respelled),
            }
        } else {
            apply_rules(&around)
                .or_else(|| word(&around))
                .unwrap_or_else(|| symbol(&text[..at], &around))
        };
        visit(&rest[..length], &spoken);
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

fn apply_rules(around: &Around) -> Option<(usize, String)> {
    let among = |forms: &[Rule]| forms.iter().find_map(|form| form.try_at(around));
    among(&*quantities::ADDRESSES)
        .or_else(|| days::read(around))
        .or_else(|| among(&*calendar::RULES))
        .or_else(|| among(&*money::RULES))
        .or_else(|| among(&*times::RULES))
        .or_else(|| among(&*shorthand::RULES))
        .or_else(|| phones::read(around))
        .or_else(|| among(&*quantities::RULES))
}

fn word(around: &Around) -> Option<(usize, String)> {
    let rest = around.after;
    let word = Some(word_at(rest)).filter(|word| !word.is_empty())?;
    let after = &rest[word.len()..];
    Some(
        match abbreviations::expand(word, &around.with_after(after)) {
            Some((spoken, takes_stop)) => (word.len() + usize::from(takes_stop), spoken),
            None => (word.len(), word.to_owned()),
        },
    )
}

/// Reads one character that is neither a letter nor part of a form. Most are silent.
fn symbol(read: &str, around: &Around) -> (usize, String) {
    let rest = around.after;
    let symbol = rest.chars().next().unwrap_or(' ');
    let after = &rest[symbol.len_utf8()..];
    let (previous, next) = (around.previous(), word_at(after.trim_start()));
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
        '-' | '~' | '→' if ranges::joins(read, after) => {
            let opening = around
                .sentence()
                .find(|word| listed("between and to", word));
            match opening.is_some_and(|word| listed("between", word)) {
                true => "and",
                false => "to",
            }
        }
        '-' if figure_before && read.ends_with(' ') && figure_next => ",",
        '-' if after.starts_with(|c: char| c.is_ascii_digit() || "$£€".contains(c))
            && (read.is_empty() || read.ends_with([' ', '('])) =>
        {
            "minus"
        }
        '-' if read.ends_with([' ', '-']) && after.starts_with(' ') || after.starts_with('-') => {
            ","
        }
        '(' | ')' | '|' | '•' | '·' => ",",
        '#' if starts_with_digit(after) && !is_key => match previous {
            "number" => "",
            _ => "number",
        },
        '#' if (is_key || figure_before) && !around.lexicon.says_hash => "pound",
        '#' if is_key || figure_before => "hash",
        '*' if is_key => "star",
        '/' if figure_next && phones::are_alternatives(read, after) => "or",
        '/' if read.ends_with(' ') && !next.starts_with(char::is_lowercase) => ",",
        '/' if figure_before && is_weekday(next) => ",",
        '/' if (figure_before || money::is_unit(previous)) && !next.is_empty() => "per",
        '/' if money::is_unit(previous) && after.starts_with(char::is_numeric) => "per",
        '/' if listed("M noon", previous) => ",",
        '/' if figure_before && figure_next => "slash",
        '/' if listed("hour day night week month year", next)
            && around.sentence().take(2).any(is_number_word) =>
        {
            "per"
        }
        // "Cash/check" is a list. Short words, as in "and/or", run together.
        '/' if previous.len() > 3 && next.len() > 3 && read.ends_with(is_letter) => ",",
        '<' if figure_next => "under",
        '>' if figure_next && !read.ends_with(['-', '=']) => "over",
        '~' if figure_next => "about",
        '.' if starts_with_digit(after) && (read.is_empty() || read.ends_with([' ', '('])) => {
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
