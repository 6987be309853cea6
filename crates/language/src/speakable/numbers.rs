//! Writes numbers as English words: cardinals, ordinals, years and digit by digit.

use super::listed;

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
                     fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const SCALES: [(u64, &str); 5] = [
    (1_000_000_000_000, "trillion"),
    (1_000_000_000, "billion"),
    (1_000_000, "million"),
    (1_000, "thousand"),
    (100, "hundred"),
];
const IRREGULAR_ORDINALS: [(&str, &str); 7] = [
    ("one", "first"),
    ("two", "second"),
    ("three", "third"),
    ("five", "fifth"),
    ("eight", "eighth"),
    ("nine", "ninth"),
    ("twelve", "twelfth"),
];

fn nth(list: &'static str, index: u64) -> &'static str {
    list.split(' ').nth(index as usize).unwrap_or_default()
}

/// Whether a lower-case word is one that numbers are spelled with.
pub fn is_number_word(word: &str) -> bool {
    let cardinal = |word: &str| {
        listed(SMALL, word) || listed(TENS, word) || SCALES.iter().any(|(_, name)| *name == word)
    };
    cardinal(word)
        || IRREGULAR_ORDINALS.iter().any(|(_, name)| *name == word)
        || word.strip_suffix("th").is_some_and(cardinal)
        || (word.strip_suffix("ieth")).is_some_and(|stem| listed(TENS, &format!("{stem}y")))
}

/// 342 is "three hundred forty two".
pub(super) fn cardinal(n: u64) -> String {
    let (head, rest) = match SCALES.iter().find(|(scale, _)| n >= *scale) {
        Some((scale, name)) => (format!("{} {name}", cardinal(n / scale)), n % scale),
        None if n >= 20 => (nth(TENS, n / 10 - 2).to_owned(), n % 10),
        None => (nth(SMALL, n).to_owned(), 0),
    };
    match rest {
        0 => head,
        _ => format!("{head} {}", cardinal(rest)),
    }
}

/// 22 is "twenty second".
pub(super) fn ordinal(n: u64) -> String {
    let words = cardinal(n);
    let irregular = IRREGULAR_ORDINALS
        .iter()
        .find_map(|(plain, ordinal)| Some(format!("{}{ordinal}", words.strip_suffix(plain)?)));
    irregular.unwrap_or_else(|| match words.strip_suffix('y') {
        Some(stem) => format!("{stem}ieth"),
        None => format!("{words}th"),
    })
}

/// The second half of a year or a time: 5 is "oh five", and 0 is "hundred".
pub(super) fn second_pair(n: u64) -> String {
    match n {
        0 => "hundred".to_owned(),
        1..=9 => format!("oh {}", cardinal(n)),
        _ => cardinal(n),
    }
}

/// 1984 is "nineteen eighty four".
pub(super) fn year(n: u64) -> String {
    if n < 100 {
        second_pair(n)
    } else if n % 1000 < 10 {
        cardinal(n)
    } else {
        format!("{} {}", cardinal(n / 100), second_pair(n % 100))
    }
}

/// Each digit and letter by its name, and nothing else.
pub(super) fn spelled(text: &str) -> String {
    let names = text.chars().filter_map(|c| match c.to_digit(10) {
        Some(digit) => Some(cardinal(digit.into())),
        None => c.is_alphabetic().then(|| c.to_uppercase().to_string()),
    });
    names.collect::<Vec<_>>().join(" ")
}

/// A run of ASCII digits or letters, cut into groups that a listener can write down.
pub(crate) fn groups(mut run: &str) -> Vec<&str> {
    let mut groups = Vec::new();
    while !run.is_empty() {
        let size = match run.len() {
            short @ ..=5 if groups.is_empty() => short,
            11 if run.starts_with('1') && groups.is_empty() => 1,
            length if length % 4 == 0 => 4,
            length => length.min(3),
        };
        groups.push(&run[..size]);
        run = &run[size..];
    }
    groups
}

/// Such a run, spelled group by group.
pub(super) fn grouped(run: &str) -> String {
    let spelled: Vec<_> = groups(run).into_iter().map(spelled).collect();
    spelled.join(", ")
}

/// A quantity such as "1,250.75". One too large to name is spelled.
pub(super) fn amount(written: &str) -> String {
    let written = written.replace(',', "");
    let (whole, fraction) = written.split_once('.').unwrap_or((&written, ""));
    let whole = match whole.parse() {
        Ok(n) if whole.len() <= 15 => cardinal(n),
        _ => grouped(whole),
    };
    match fraction {
        "" => whole,
        _ => format!("{whole} point {}", spelled(fraction)),
    }
}
