//! Index keys for tables: normalises names and cells, so that different spellings of a value match.

use std::sync::LazyLock;

use regex::Regex;

use super::date_time::{DateOrTime, DateOrder};
use tipring_language::{CellNumber, fold};

const MIN_PHONE_DIGITS: usize = 7;

/// `DateOrder ID` and `order_id` are one name.
pub(super) fn name_key(name: &str) -> String {
    let folded = fold(name);
    let words = folded.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("_")
}

/// Whether a value that is looked up in a column is a phone number. An order's has only one spelling.
pub(super) fn is_phone(heading: &str, value: &str) -> bool {
    let (heading, starts) = (name_key(heading), ["tel", "mobil", "cell", "call"]);
    let is_phones =
        |word: &str| word.contains("phone") || starts.iter().any(|it| word.starts_with(it));
    value.starts_with('+') || heading == "number" || heading.split('_').any(is_phones)
}

/// Why rows are searched for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Read,
    Write,
}

/// A cell, or a value that is looked up.
pub(super) struct Cell {
    /// The same for every unambiguous spelling of a value. Empty for a cell that matches nothing.
    pub key: String,
    pub figure: Option<CellNumber>,
    pub date_or_time: Option<DateOrTime>,
}

impl Cell {
    pub fn new(text: &str) -> Cell {
        let text = String::from_iter(text.trim().chars().map(to_ascii_forms));
        let mut folded = fold(&text);
        // Folding drops the point of `.5`.
        if let Some(mark) = text.trim_start_matches(['-', '+']).chars().next()
            && ".,".contains(mark)
            && folded.starts_with(|c: char| c.is_ascii_digit())
        {
            folded = format!("0{mark}{folded}");
        }
        let figure = CellNumber::read(&folded);
        let plain = match &figure {
            Some(CellNumber::Whole(digits, _)) => digits.clone(),
            _ => phone_digits(&text).unwrap_or(folded),
        };
        // A minus, and the keys `*` and `#`, count even at the ends, where folding drops them.
        let minus = text.starts_with('-').then_some('-').into_iter();
        let signs = minus.chain(text.chars().filter(|c| "*#".contains(*c)));
        Cell {
            key: String::from_iter(signs) + &plain,
            figure,
            date_or_time: DateOrTime::read(&text),
        }
    }

    /// Its own keys, and any that tells how its column writes numbers or dates.
    pub fn index_keys(self) -> impl Iterator<Item = String> {
        let mark = self.figure.and_then(|figure| figure.decimal_mark());
        let own = Some(self.key).filter(|key| !key.is_empty());
        let order = self
            .date_or_time
            .and_then(DateOrTime::order)
            .map(DateOrder::key);
        [
            own,
            self.date_or_time.map(DateOrTime::key),
            mark.map(decimal_mark_key),
            order,
        ]
        .into_iter()
        .flatten()
    }

    /// The keys of the cells that this value stands for, in a column of which `has` tells whether it holds a key.
    /// A less sure spelling counts only if the column has no surer one.
    pub fn keys_in<E>(
        self,
        purpose: Purpose,
        mut has: impl FnMut(&str) -> Result<bool, E>,
    ) -> Result<Vec<String>, E> {
        if let Some(date_or_time) = self.date_or_time {
            let order = match (
                has(&DateOrder::DayFirst.key())?,
                has(&DateOrder::MonthFirst.key())?,
            ) {
                (true, false) => Some(DateOrder::DayFirst),
                (false, true) => Some(DateOrder::MonthFirst),
                _ => None,
            };
            let unsure = order.and_then(|order| date_or_time.written_in(order));
            let keys = [Some(date_or_time), unsure]
                .into_iter()
                .flatten()
                .map(DateOrTime::key);
            return Ok(keys.chain([self.key]).collect());
        }
        let groups_with_commas = !has(&decimal_mark_key(','))?;
        let whole = match &self.figure {
            Some(CellNumber::Grouped(_, ',')) if groups_with_commas => self.key.replace(',', ""),
            _ => self.key.clone(),
        };
        let (sign, digits) = whole.split_at(usize::from(whole.starts_with('-')));
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(vec![self.key]);
        }
        let groups_with_points = !has(&decimal_mark_key('.'))?;
        // A spreadsheet drops the zeros that lead a number. It adds none.
        let bare = &digits[digits.len() - digits.trim_start_matches('0').len().max(1)..];
        // `007` and `7` may be two keys, and a write to the wrong one cannot be undone.
        let tries_bare = purpose == Purpose::Read || bare.len() >= MIN_PHONE_DIGITS;
        for digits in std::iter::once(digits).chain(tries_bare.then_some(bare)) {
            let grouped = |mark: char, is_used: bool| {
                let (thousands, rest) = digits.split_at(digits.len().saturating_sub(3));
                let fits = (1..=3).contains(&thousands.len()) && !digits.starts_with('0');
                (fits && is_used).then(|| format!("{sign}{thousands}{mark}{rest}"))
            };
            let sure = [
                Some(format!("{sign}{digits}")),
                grouped(',', groups_with_commas),
            ];
            for keys in [sure, [grouped('.', groups_with_points), None]] {
                let mut held = Vec::new();
                for key in keys.into_iter().flatten() {
                    held.extend(has(&key)?.then_some(key));
                }
                if !held.is_empty() {
                    return Ok(held);
                }
            }
        }
        Ok(Vec::new())
    }
}

/// Marks a column as using this decimal mark. No cell's own key can equal it, since those are in lower case.
fn decimal_mark_key(mark: char) -> String {
    format!("DECIMAL{mark}")
}

/// Maps full-width forms, and the dashes that word processors put for a hyphen or a minus, to ASCII.
fn to_ascii_forms(letter: char) -> char {
    match letter {
        '\u{ff01}'..='\u{ff5e}' => char::from((letter as u32 - 0xfee0) as u8),
        '\u{2010}'..='\u{2013}' | '\u{2212}' => '-',
        _ => letter,
    }
}

/// People write a telephone number in groups, and callers key it without them.
fn phone_digits(text: &str) -> Option<String> {
    // Other groups with points between them are decimals, dates or addresses.
    static DOTTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\+?1\.)?[0-9]{3}\.[0-9]{3}\.[0-9]{4}$|^([0-9]{2}\.){4}[0-9]{2}$")
            .expect("a valid pattern")
    });
    let grouping = |c: char| c.is_ascii_digit() || c.is_whitespace() || "+-()".contains(c);
    if text.starts_with('-') || !(text.chars().all(grouping) || DOTTED.is_match(text)) {
        return None;
    }
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    (digits.len() >= MIN_PHONE_DIGITS).then_some(digits)
}
