//! Parses a quantity: "two and a half", "a dozen", "minus 5".

use super::{Parsed, bound, digits, party_size, spoken_numbers};
use crate::words::{self, Word, Words};
use crate::{Completeness, Expect};

/// A number with more digits than this is no quantity, and would not survive as a float.
const MAX_DIGITS: usize = 15;
/// What a figure counts, when that marks it out from a date or a time beside it.
const COUNTED: &str = "people persons guests adults children kids tickets seats rooms nights items";
const NAMED: [(&str, &str); 8] = [
    ("half a million, half million", "500000"),
    ("quarter of a million, quarter million", "250000"),
    ("half a dozen", "6"),
    ("a half, half", "0.5"),
    ("a dozen, dozen", "12"),
    ("a couple, a pair", "2"),
    ("just me, only me, just myself, a single", "1"),
    ("none, nil, nothing", "0"),
];

/// The quantity in the words, in plain decimal notation.
pub fn read(words: &[Word]) -> Option<Parsed> {
    let named = |table: &[(&str, &str)]| {
        let (_, value) = table
            .iter()
            .find(|(phrases, _)| words::contains(words, phrases))?;
        Some(Parsed::new(*value, Completeness::Likely))
    };
    if let Some(found) = named(&NAMED[..2]) {
        return Some(found);
    }
    let words = &with_couples(words)?;
    // The scale of "one point five million" belongs to the whole, and not to the five.
    let point = words.index_of("point").unwrap_or(words.len());
    let scale = (point..words.len()).find(|at| spoken_numbers::scale(&words[*at]).is_some());
    let (digits, scale) = words.split_at(scale.unwrap_or(words.len()));
    let words = [spoken_numbers::convert(digits), scale.to_vec()].concat();
    if let Some(size) = party_size::size(&words) {
        // The question may have been about only some of them.
        return size
            .map(|size| Parsed::new(size.to_string(), Completeness::Likely).guessed_if(true));
    }
    let counting = words.windows(3).position(|three| {
        !three[0].is_figure()
            && !three[0].is("point and")
            && three[1].is_figure()
            && three[2].is(COUNTED)
    });
    let first = words.iter().position(Word::is_figure);
    let Some(start) = counting.map(|at| at + 1).or(first) else {
        // "Just me and the dog" is not one.
        return named(&NAMED).filter(|_| !words::contains(&words, "and, with, plus"));
    };
    if is_range_or_limit(&words, start) {
        return None;
    }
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
            // A fraction, such as "1/5" or "one fifth".
            if whole_so_far && (word.gap == "/" || spoken_numbers::is_ordinal(word)) {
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
    if text.len() > MAX_DIGITS {
        return None;
    }
    let mut value: f64 = text.parse().ok()?;
    if let Some(length) = words::starts_with(rest, "and a half") {
        // After "a million" it is half of another.
        if value >= 1000.0 && value % 1000.0 == 0.0 {
            return None;
        }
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
        [unit, ..] if unit.is("over thirds quarters trillion quadrillion lakh crore") => {
            return None;
        }
        [unit, ..]
            if unit.is(
                "fourths fifths sixths sevenths eighths ninths tenths hundredths thousandths",
            ) =>
        {
            return None;
        }
        _ if words::opens(rest, "and a quarter, and a third") => return None,
        [unit, ..] if unit.is("hundred") => value *= 100.0,
        [unit, ..] => value *= spoken_numbers::scale(unit).unwrap_or(1) as f64,
        [] => {}
    }
    let rounded = (value * 1e6).round() / 1e6;
    let sign = if negative && rounded > 0.0 { "-" } else { "" };
    // "Twenty" and "two hundred" are often only the start.
    let may_grow = rest.is_empty() && rounded >= 20.0 && rounded % 10.0 == 0.0;
    let found = Parsed::new(format!("{sign}{rounded}"), Completeness::Likely).may_grow_if(may_grow);
    Some(found.guessed_if(pieced || rest.iter().any(Word::is_figure)))
}

/// Whether the figure at `at` is only a limit, or one end of a range: "at least five", "five or six".
fn is_range_or_limit(words: &[Word], at: usize) -> bool {
    let (before, after) = (&words[..at], &words[at + 1..]);
    let is_link = |word: &Word| word.is("or") || word.is(bound::THROUGH);
    let uncounted = words::after_leading(after, &COUNTED.replace(' ', ","));
    let is_dashed = |pair: &[Word]| {
        let [first, second] = [&pair[0], &pair[1]].map(|word| word.text.parse::<u8>().ok());
        pair[1].gap == "-" && first.is_some() && first < second
    };
    bound::limits_quantity(before, uncounted)
        || matches!(before, [.., other, link] if other.is_figure() && is_link(link))
        || matches!(uncounted, [link, rest @ ..] if is_link(link)
            && words::after_leading(rest, "maybe").first().is_some_and(Word::is_figure))
        || (words.iter().filter(|word| word.is_figure()).count() == 2
            && words.windows(2).any(is_dashed))
}

/// The words with "a couple hundred" as "a two hundred". `None` for "a few hundred".
fn with_couples(words: &[Word]) -> Option<Vec<Word>> {
    let mut words = words.to_vec();
    let is_large = |word: &Word| word.is("hundred dozen") || spoken_numbers::scale(word).is_some();
    let Some(large) = words.iter().position(is_large) else {
        return Some(words);
    };
    match words[..large].iter().rposition(|word| !word.is("of")) {
        Some(at) if words[at].is("few several") => return None,
        Some(at) if words[at].is("couple") => drop(words.splice(at..large, words::split(" two"))),
        _ => {}
    }
    Some(words)
}

/// Keyed digits as a quantity, without leading zeros.
pub fn from_keys(keys: &str, expect: &Expect) -> Option<Parsed> {
    let mut found = digits::sized(&digits::only(keys), expect)?;
    found.value = format!("{:0>1}", found.value.trim_start_matches('0'));
    Some(found)
}
