//! Text in a language other than English. Figures and signs stay, for espeak-ng to read in that language.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::scan::{MAX_WORD_CHARS, append};
use super::{CLAUSE_MARKS, Lexicon};

/// A number with this many digits is dictated, and not counted.
const DICTATED_DIGITS: usize = 7;

/// Each written form that espeak-ng would misread, or else a word.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let amount = "[0-9]{1,9}(?:[.,][0-9]{1,6}){0,3}";
    let forms = [
        r"(?<year>[0-9]{4})-0?(?<month>[0-9]{1,2})-0?(?<day>[0-9]{1,2})\b".to_owned(),
        r"0?(?<hour>[0-9]{1,2}):(?:00|(?<minute>[0-5][0-9]))\b".to_owned(),
        format!("(?<currency>[$€£]) ?(?<amount>{amount})"),
        r"[0-9]{1,9}(?:[.,][0-9]{1,6}){1,3}".to_owned(),
        r"(?<digits>[0-9]+(?:(?:\) ?|[ -]\(?)[0-9]+)*)".to_owned(),
        format!(r"[\p{{L}}\p{{M}}']{{1,{MAX_WORD_CHARS}}}"),
        "[$€£%&+@°.?!,;:]".to_owned(),
        // A key, and not Markdown.
        " [#*](?:[ .,?]|$)".to_owned(),
        "(?<other>.)".to_owned(),
    ];
    Regex::new(&format!("^(?:{})", forms.join("|"))).expect("a fixed pattern")
});

/// The words of `text`, which has no markup, with each clause mark on the word before it.
pub(super) fn words(text: &str, lexicon: &Lexicon) -> Vec<String> {
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some(found) = TOKEN.captures(rest) {
        let (length, spoken) = match lexicon.longest(rest) {
            Some((length, respelling)) => (
                length,
                self::words(respelling, &Lexicon::default()).join(" "),
            ),
            None => (found[0].len(), spoken(&found)),
        };
        rest = &rest[length..];
        // The stop in an address ends no clause.
        let is_inner = spoken.starts_with(CLAUSE_MARKS) && rest.starts_with(char::is_lowercase);
        append(&mut words, if is_inner { "" } else { &spoken });
    }
    words
}

fn spoken(found: &Captures) -> String {
    if let Some(digits) = found.name("digits") {
        return figures(digits.as_str());
    }
    if let Some(other) = found.name("other") {
        let is_pause = other
            .as_str()
            .starts_with(['(', ')', '—', '|', '、', '،', '।']);
        return if is_pause { "," } else { "" }.to_owned();
    }
    let order = [
        "day", "month", "year", "hour", "minute", "amount", "currency",
    ];
    let parts: Vec<&str> = order
        .iter()
        .filter_map(|name| Some(found.name(name)?.as_str()))
        .collect();
    if parts.is_empty() {
        found[0].to_owned()
    } else {
        parts.join(" ")
    }
}

/// Groups of digits: as quantities, or one by one if they make a code or a telephone number.
fn figures(written: &str) -> String {
    let groups: Vec<&str> = written
        .split(|c: char| !c.is_ascii_digit())
        .filter(|group| !group.is_empty())
        .collect();
    let is_code = groups
        .iter()
        .any(|group| group.len() > 1 && group.starts_with('0'));
    if !is_code && groups.concat().len() < DICTATED_DIGITS {
        return groups.join(" ");
    }
    let runs = groups
        .iter()
        .flat_map(|group| group.as_bytes().chunks(if group.len() > 4 { 3 } else { 4 }));
    let spelled = runs.map(|run| {
        run.iter()
            .map(|digit| char::from(*digit).to_string())
            .collect::<Vec<_>>()
            .join(" ")
    });
    let are_single = groups.iter().all(|group| group.len() == 1);
    spelled
        .collect::<Vec<_>>()
        .join(if are_single { " " } else { ", " })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use crate::language::speakable::{MAX_PIECE_CHARS, pieces_in};
    use crate::language::{Language, Lexicon};

    fn spanish(text: &str) -> Vec<String> {
        pieces_in(
            Language::SPANISH,
            text,
            &Lexicon::from_iter([("Xola".into(), "Shola".into())]),
        )
    }

    #[test]
    fn figures_are_left_for_the_language_to_read() {
        for (text, spoken) in [
            ("¿Son 25 o 3,5?", "Son 25 o 3,5?"),
            ("Cuesta $1.500, en Xola.", "Cuesta 1.500 $,|en Shola."),
            ("De 09:00 a 14:30 el 2027-03-05", "De 9 a 14 30 el 5 3 2027"),
            ("Llame al 415-555-0123.", "Llame al 4 1 5,|5 5 5,|0 1 2 3."),
            ("Marque # o **uno**", "Marque # o uno"),
            ("Código 042 <b>[[x]]</b>", "Código 0 4 2 x"),
        ] {
            assert_eq!(spanish(text).join("|"), spoken);
        }
    }

    proptest! {
        #![proptest_config(Config { failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn any_text_gives_bounded_pieces(text in r"(\PC|[0-9 .,:$()-]){0,300}") {
            for piece in spanish(&text) {
                prop_assert!((1..=MAX_PIECE_CHARS).contains(&piece.chars().count()), "{piece}");
            }
        }
    }
}
