//! Inverse text normalisation of numbers: "nineteen sixty seven" becomes 19 and 67.

use crate::words::Word;
use crate::words::Words;

pub const UNITS: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = [
    "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
];
const ORDINALS: [(&str, u64); 7] = [
    ("first", 1),
    ("second", 2),
    ("third", 3),
    ("fifth", 5),
    ("eighth", 8),
    ("ninth", 9),
    ("twelfth", 12),
];
const SCALES: [(&str, u64); 3] = [
    ("thousand", 1_000),
    ("million", 1_000_000),
    ("billion", 1_000_000_000),
];

/// Replaces each spoken number with one figure. An ordinal's `raw` ends in "th".
pub fn convert(words: &[Word]) -> Vec<Word> {
    let mut out: Vec<Word> = Vec::new();
    let mut at = 0;
    while at < words.len() {
        let rest = &words[at..];
        let after_figure = out.last().is_some_and(Word::is_figure);
        let (digits, length) = if let Some(repeated) = repeated(rest) {
            (repeated, 2)
        } else if rest[0].is_figure() {
            let has_suffix = rest
                .get(1)
                .is_some_and(|next| next.gap.is_empty() && next.is("st nd rd th"));
            (rest[0].text.clone(), 1 + usize::from(has_suffix))
        } else if let Some((value, length)) = cardinal(rest) {
            (value.to_string(), length)
        } else if is_zero(rest, after_figure) {
            ("0".to_owned(), 1)
        } else {
            out.push(rest[0].clone());
            at += 1;
            continue;
        };
        let last = &rest[length - 1];
        let is_ordinal = last.is("st nd rd th") || small(last).is_some_and(|(_, ordinal)| ordinal);
        let raw = if is_ordinal {
            format!("{digits}th")
        } else {
            digits.clone()
        };
        out.push(Word {
            text: digits,
            raw,
            gap: rest[0].gap.clone(),
        });
        at += length;
    }
    out
}

/// As [`convert`], where letters are spelled too, so that "O" is a letter.
pub fn among_letters(words: &[Word]) -> Vec<Word> {
    let parts =
        words
            .split_inclusive(|word| word.is("o"))
            .flat_map(|part| match part.split_last() {
                Some((last, before)) if last.is("o") => {
                    [convert(before), vec![last.clone()]].concat()
                }
                _ => convert(part),
            });
    parts.collect()
}

/// Whether a converted figure was said as "third" or written as "3rd".
pub fn is_ordinal(word: &Word) -> bool {
    word.is_figure() && word.raw.ends_with("th")
}

/// Whether a word that is not yet converted is a number, or part of one.
pub fn is_number(word: &Word) -> bool {
    word.is_figure() || small(word).is_some() || word.is("oh double triple hundred thousand")
}

/// The factor of "thousand" and the like.
pub fn scale(word: &Word) -> Option<u64> {
    word.look_up(SCALES)
}

/// The digits of "double five" or "triple oh".
fn repeated(words: &[Word]) -> Option<String> {
    let times = match words[0].text.as_str() {
        "double" => 2,
        "triple" | "treble" => 3,
        _ => return None,
    };
    let next = words.get(1)?;
    let digits = match small(next) {
        Some((digit @ 0..10, false)) => digit.to_string(),
        _ if next.is("oh o") => "0".to_owned(),
        _ if next.is_figure() => next.text.clone(),
        _ => return None,
    };
    // The recogniser may have joined the digits that follow: "double 512".
    Some(digits[..1].repeat(times - 1) + &digits)
}

/// "Oh" is a zero among digits, and an exclamation before a written number or anything else.
fn is_zero(words: &[Word], after_figure: bool) -> bool {
    let next = words.iter().find(|word| !word.is("oh o"));
    let before_digit = next.is_some_and(|next| match next.is_figure() {
        true => next.text.len() == 1 || !next.starts_clause(),
        false => small(next).is_some() || next.is("double triple"),
    });
    let exclaims = next.is_some_and(|next| next.is("no wait sorry clock"))
        || (words[0].starts_clause() && next.is_some());
    words[0].is("nought naught")
        || (words[0].is("oh o") && (before_digit || (after_figure && !exclaims)))
}

/// One word for a number under a hundred, and whether it is an ordinal.
fn small(word: &Word) -> Option<(u64, bool)> {
    let plain = |text: &str| {
        let mut all = (0..).zip(UNITS).chain((20..).step_by(10).zip(TENS));
        all.find_map(|(value, name)| (name == text).then_some(value))
    };
    let text = word.text.as_str();
    let ordinal = || {
        word.look_up(ORDINALS)
            .or_else(|| plain(&format!("{}y", text.strip_suffix("ieth")?)))
            .or_else(|| plain(text.strip_suffix("th")?))
    };
    plain(text)
        .map(|value| (value, false))
        .or_else(|| ordinal().map(|value| (value, true)))
}

/// A value under a hundred, and the words that it takes.
fn under_hundred(words: &[Word]) -> Option<(u64, usize)> {
    let (value, ordinal) = small(words.first()?)?;
    match words
        .get(1)
        .filter(|next| !next.starts_clause())
        .and_then(small)
    {
        Some((unit @ 1..10, _)) if value >= 20 && !ordinal => Some((value + unit, 2)),
        _ => Some((value, 1)),
    }
}

/// What `read` finds after a "hundred" or a "thousand", unless it starts a run of single digits,
/// as in "eight hundred five five five".
fn remainder(words: &[Word], read: fn(&[Word]) -> Option<(u64, usize)>) -> Option<(u64, usize)> {
    let and = usize::from(words.first()?.is("and"));
    let (value, length) = read(&words[and..])?;
    let dictated = and == 0
        && value < 10
        && words
            .get(length)
            .is_some_and(|next| small(next).is_some() || next.is("oh"));
    (value > 0 && !dictated).then_some((value, and + length))
}

fn hundreds(words: &[Word]) -> Option<(u64, usize)> {
    let is_large = |word: &Word| word.is("hundred") || scale(word).is_some();
    let (value, length) = match words {
        [a, large, ..] if a.is("a") && is_large(large) => (1, 1),
        [hundred, ..] if hundred.is("hundred") => (1, 0),
        _ => under_hundred(words)?,
    };
    if !words.is_at(length, "hundred") {
        return Some((value, length));
    }
    let (rest, more) = remainder(&words[length + 1..], under_hundred).unwrap_or((0, 0));
    Some((value * 100 + rest, length + 1 + more))
}

fn cardinal(words: &[Word]) -> Option<(u64, usize)> {
    let (mut group, mut length) = hundreds(words)?;
    let (mut total, mut ceiling) = (0, u64::MAX);
    while let Some(factor) = words
        .get(length)
        .and_then(scale)
        .filter(|factor| *factor < ceiling)
    {
        total += group * factor;
        ceiling = factor;
        let (next, more) = remainder(&words[length + 1..], hundreds).unwrap_or((0, 0));
        group = next;
        length += 1 + more;
    }
    Some((total + group, length))
}
