//! Parses spoken numbers in languages other than English.

use crate::locale::{Counting, Locale};
use crate::words::Word;

/// A piece of a number's name.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Plus(u64),
    Times(u64),
    And,
}

/// A partly parsed number.
#[derive(Clone, Copy, Default)]
struct Sum {
    /// The thousands and millions that are settled.
    total: u64,
    group: u64,
    /// The last thousand or million, which the next must be under.
    scale: Option<u64>,
    last: Option<u64>,
    joined: bool,
}

/// The number that the words start with, in figures, and how many words it takes. An ordinal ends in "th".
pub fn read(locale: &Locale, words: &[Word]) -> Option<(usize, String)> {
    let (mut sum, mut found) = (Sum::default(), None);
    for (at, word) in words.iter().enumerate() {
        let add = |parts: Vec<Part>| {
            (parts.into_iter()).try_fold(sum, |sum, part| sum.with(part, locale.counting))
        };
        let Some(next) = parts(locale, &word.text).and_then(add) else {
            let last = ordinal(locale, &word.text)
                .filter(|_| at == 0)
                .and_then(add);
            return last
                .map(|sum| (1, format!("{}th", sum.total + sum.group)))
                .or(found);
        };
        sum = next;
        if !sum.joined {
            found = Some((at + 1, (sum.total + sum.group).to_string()));
        }
    }
    found
}

/// The English for a word such as "mil", which multiplies a figure before it.
pub fn scale(locale: &Locale, word: &Word) -> Option<&'static str> {
    match parts(locale, &word.text)?[..] {
        [Part::Times(1_000)] => Some("thousand"),
        [Part::Times(1_000_000)] => Some("million"),
        _ => None,
    }
}

fn entries(table: &str) -> impl Iterator<Item = (&str, Part)> {
    table.split(' ').filter_map(|entry| {
        let (name, value) = entry.split_once('=')?;
        let part = match value.strip_prefix('x') {
            Some(factor) => Part::Times(factor.parse().ok()?),
            None => Part::Plus(value.parse().ok()?),
        };
        Some((name, part))
    })
}

/// A word that is wholly made of numerals, such as "veintidós" or "zweihundertelf".
fn parts(locale: &Locale, mut word: &str) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    while !word.is_empty() {
        let (name, part) = entries(locale.numerals)
            .chain([(locale.and, Part::And)])
            .filter(|(name, _)| word.starts_with(name))
            .max_by_key(|(name, _)| name.len())?;
        parts.push(part);
        word = &word[name.len()..];
    }
    Some(parts).filter(|parts| !parts.is_empty())
}

fn ordinal(locale: &Locale, word: &str) -> Option<Vec<Part>> {
    let irregular = entries(locale.ordinals).find(|(name, _)| *name == word);
    irregular.map(|(_, part)| vec![part]).or_else(|| {
        let mut endings = locale.ordinal_endings.split_whitespace();
        endings.find_map(|ending| parts(locale, word.strip_suffix(ending)?))
    })
}

impl Sum {
    /// `None` if the part starts another number.
    fn with(mut self, part: Part, counting: Counting) -> Option<Sum> {
        let (last, joined, low) = (self.last, self.joined, self.group % 100);
        if last == Some(0) {
            return None;
        }
        let value = match part {
            Part::And => {
                return (last.is_some() && !joined).then_some(Sum {
                    joined: true,
                    ..self
                });
            }
            Part::Times(_) if joined => return None,
            Part::Times(100) if self.group < 20 => {
                self.group = self.group.max(1) * 100;
                100
            }
            Part::Times(factor)
                if factor > 100 && self.scale.is_none_or(|scale| factor < scale) =>
            {
                self.total += self.group.max(1) * factor;
                (self.group, self.scale) = (0, Some(factor));
                factor
            }
            Part::Times(_) => return None,
            Part::Plus(20) if counting == Counting::Vigesimal && low == 4 && !joined => {
                self.group += 80 - 4;
                20
            }
            Part::Plus(value) => {
                let is_tens = |value: u64| (20..100).contains(&value);
                let follows = match (last, counting) {
                    (None, _) => true,
                    _ if value == 0 => false,
                    _ if value >= 100 => self.group == 0,
                    _ if low == 0 => true,
                    (_, Counting::UnitsFirst) => joined && low < 10 && is_tens(value),
                    (Some(last), _) if is_tens(last) && value < 10 => true,
                    (Some(10), Counting::Vigesimal) => (7..10).contains(&value) && !joined,
                    (Some(20 | 60), Counting::Vigesimal) => low != 20 && value < 20,
                    _ => false,
                };
                self.group += follows.then_some(value)?;
                value
            }
        };
        Some(Sum {
            last: Some(value),
            joined: false,
            ..self
        })
    }
}
