//! Quantities.

use super::words::{self, Word};
use super::{Found, figures};
use crate::language::Ending;

/// A number with more digits than this is no quantity, and would not survive as a float.
const MOST_DIGITS: usize = 15;
const NAMED: [(&str, &str); 6] = [
    ("half a dozen", "6"),
    ("a half, half", "0.5"),
    ("a dozen, dozen", "12"),
    ("a couple, a pair", "2"),
    ("just me, only me, just myself, a single", "1"),
    ("none, nil, nothing", "0"),
];

/// The first quantity in the words, in plain decimal notation.
pub fn read(words: &[Word]) -> Option<Found> {
    let words = figures::convert(words);
    let Some(start) = words.iter().position(Word::is_figure) else {
        let (_, value) = NAMED
            .iter()
            .find(|(phrases, _)| words::contains(&words, phrases))?;
        return Some(Found::new(*value, Ending::Likely));
    };
    let before = start.checked_sub(1).map(|at| &words[at]);
    let dash_is_sign =
        words[start].gap.ends_with(" -") || (start == 0 && words[0].gap.ends_with('-'));
    let negative = dash_is_sign || before.is_some_and(|word| word.is("minus negative"));

    let mut text = String::from(if before.is_some_and(|word| word.is("point")) {
        "0."
    } else {
        ""
    });
    let mut rest = &words[start..];
    let mut pieced = false;
    while let Some((word, after)) = rest.split_first() {
        let whole_so_far = !text.is_empty() && !text.contains('.');
        if word.is("point") && whole_so_far && after.first().is_some_and(Word::is_figure) {
            text.push('.');
        } else if word.is_figure() {
            if word.gap == "/" && whole_so_far {
                return None;
            } else if word.gap == "." && whole_so_far {
                text.push('.');
            } else if whole_so_far {
                pieced |= word.gap != "," || word.text.len() != 3;
            }
            text.push_str(&word.text);
        } else {
            break;
        }
        rest = after;
    }
    if text.len() > MOST_DIGITS {
        return None;
    }
    let mut value: f64 = text.parse().ok()?;
    if let Some(length) = words::starts_with(rest, "and a half") {
        value += 0.5;
        rest = &rest[length..];
    }
    match rest {
        [unit, tail @ ..] if unit.is("dollars dollar pounds euros") => {
            let tail = words::after_leading(tail, "and");
            if let Some(cents) = tail
                .first()
                .and_then(|word| word.text.parse::<u8>().ok())
                .filter(|n| *n < 100)
            {
                value += f64::from(cents) / 100.0;
                rest = &tail[1..];
            }
        }
        [unit, ..] if unit.is("dozen") => value *= 12.0,
        [unit, ..] if unit.is("k grand") => value *= 1000.0,
        // Better no value than the first figure of a fraction or of something vast.
        [unit, ..] if unit.is("over thirds quarters trillion lakh crore") => return None,
        [unit, ..] if unit.is("hundred") => value *= 100.0,
        [unit, ..] => value *= figures::scale(unit).unwrap_or(1) as f64,
        [] => {}
    }
    let rounded = (value * 1e6).round() / 1e6;
    let sign = if negative && rounded > 0.0 { "-" } else { "" };
    // "Twenty" and "two hundred" are often only the start.
    let may_grow = rest.is_empty() && rounded >= 20.0 && rounded % 10.0 == 0.0;
    let ending = if may_grow {
        Ending::Unclear
    } else {
        Ending::Likely
    };
    Some(
        Found::new(format!("{sign}{rounded}"), ending)
            .guessed_if(pieced || rest.iter().any(Word::is_figure)),
    )
}

/// Keyed digits as a quantity.
pub fn without_leading_zeros(found: Found) -> Found {
    let trimmed = found.value.trim_start_matches('0');
    Found {
        value: if trimmed.is_empty() { "0" } else { trimmed }.to_owned(),
        ..found
    }
}
