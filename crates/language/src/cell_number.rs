//! Parses a number as a spreadsheet writes it in any locale: `10,234`, `12,5` or `4.47701E+11`.

use std::sync::LazyLock;

use regex::Regex;

/// The number in a cell that has no sign or unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CellNumber {
    /// Its digits, with any zeros that lead them, and the decimal mark if it shows one, as `10234.0` does.
    Whole(String, Option<char>),
    /// `10,234` is these digits, unless its one mark is a decimal mark.
    Grouped(String, char),
    /// With this decimal mark.
    Fraction(char),
    /// `4.47701E+11`, whose other digits are lost.
    Shortened,
}

impl CellNumber {
    pub fn read(cell: &str) -> Option<CellNumber> {
        static SCIENTIFIC: LazyLock<Regex> = LazyLock::new(|| {
            // Without a mark or a plus, `1E5` is more likely a code.
            Regex::new(r"^([1-9](?:[.,][0-9]+[eE]\+?|[eE]\+))([0-9]{1,2})$")
                .expect("a valid pattern")
        });
        if !cell.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
        if is_digits(cell) {
            return Some(CellNumber::Whole(cell.to_owned(), None));
        }
        if let Some(parts) = SCIENTIFIC.captures(cell) {
            let (shown, length) = (digits(&parts[1]), parts[2].parse::<usize>().ok()? + 1);
            return match shown.split_at_checked(length) {
                Some((whole, rest)) if is_zero(rest) => {
                    Some(CellNumber::Whole(whole.to_owned(), None))
                }
                Some(_) => None,
                None => Some(CellNumber::Shortened),
            };
        }
        match grouping(cell) {
            Some((mark @ ('.' | ','), 2)) => return Some(CellNumber::Grouped(digits(cell), mark)),
            Some(_) => return Some(CellNumber::Whole(digits(cell), None)),
            None => {}
        }
        let (whole, fraction) = cell.rsplit_once(['.', ','])?;
        let mark = cell[whole.len()..].chars().next()?;
        let is_whole = is_digits(whole) || grouping(whole).is_some_and(|(own, _)| own != mark);
        (is_whole && is_digits(fraction)).then(|| match is_zero(fraction) {
            true => CellNumber::Whole(digits(whole), Some(mark)),
            false => CellNumber::Fraction(mark),
        })
    }

    /// The value of an amount such as `-$1,234.50` or `12,5 €`. In `1,234` the comma parts thousands.
    pub fn amount(text: &str) -> Option<f64> {
        let is_unit = |c: char| c.is_whitespace() || "$€£¥₹".contains(c);
        let text = text.trim_matches(is_unit);
        let (sign, size) = text
            .strip_prefix('-')
            .map_or((1.0, text), |rest| (-1.0, rest.trim_start_matches(is_unit)));
        let plain = match CellNumber::read(size)? {
            CellNumber::Whole(digits, _) | CellNumber::Grouped(digits, ',') => digits,
            CellNumber::Fraction(mark) => size
                .replace(|c: char| !c.is_ascii_digit() && c != mark, "")
                .replace(mark, "."),
            CellNumber::Grouped(..) | CellNumber::Shortened => return None,
        };
        Some(sign * plain.parse::<f64>().ok()?)
    }

    /// The decimal mark, if the cell shows which it is.
    pub fn decimal_mark(&self) -> Option<char> {
        match self {
            CellNumber::Whole(_, mark) => *mark,
            CellNumber::Fraction(mark) => Some(*mark),
            CellNumber::Grouped(..) | CellNumber::Shortened => None,
        }
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_zero(digits: &str) -> bool {
    digits.bytes().all(|digit| digit == b'0')
}

/// The separator and the number of groups, of thousands or of India's lakhs.
fn grouping(text: &str) -> Option<(char, usize)> {
    let separator = text.chars().find(|c| !c.is_ascii_digit())?;
    let groups = Vec::from_iter(text.split(separator));
    let [first, middle @ .., last] = &groups[..] else {
        return None;
    };
    let is_in = |size: usize| first.len() <= size && middle.iter().all(|it| it.len() == size);
    let fits = (separator.is_whitespace() || ",.'\u{2019}".contains(separator))
        && groups.iter().all(|group| is_digits(group))
        && !first.starts_with('0')
        && last.len() == 3
        && (is_in(3) || (separator == ',' && is_in(2)));
    fits.then_some((separator, groups.len()))
}
