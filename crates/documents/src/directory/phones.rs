//! Parses the phone numbers in a cell, as people type them and as spreadsheets reformat them.

use std::sync::LazyLock;

use regex::Regex;

use super::headings::{Heading, Kind};
use tipring_language::CellNumber;
use tipring_signal::Country;
use tipring_site::{PhoneNumber, keys_to_dial};

/// With fewer digits, it is not a number that works from outside.
pub(super) const OUTSIDE_DIGITS: usize = 7;
/// With fewer digits, it may be a local number, which never had a zero before it.
const NATIONAL_DIGITS: usize = 9;

/// One of a cell's numbers.
pub(super) struct Phone {
    /// Empty if there is only an extension.
    pub number: String,
    pub extension: Option<String>,
    /// If the cell says, as `555 0100 (fax)` does.
    pub kind: Option<Kind>,
}

pub(super) fn digit_count(text: &str) -> usize {
    text.matches(|c: char| c.is_ascii_digit()).count()
}

/// A number's digits, if the spreadsheet has given it decimals or thousands. Otherwise the cell as it is.
pub(super) fn unformatted(cell: &str) -> Result<String, String> {
    let cell = deunicode::deunicode(cell.trim_start_matches('\''));
    match CellNumber::read(&cell) {
        // `201,202` is as likely to be two extensions.
        Some(CellNumber::Grouped(digits, ',')) if digits.len() == 6 => Ok(cell),
        Some(CellNumber::Whole(digits, _) | CellNumber::Grouped(digits, _)) => Ok(digits),
        Some(CellNumber::Shortened) => Err(format!(
            "the spreadsheet has shortened a number to `{cell}`; format its column as text, and type it again"
        )),
        _ => Ok(cell),
    }
}

/// Refuses a list or a range, whose digits together would be dialled as one extension.
pub(super) fn one_extension(cell: &str) -> Result<String, String> {
    let groups = cell.split(|c: char| !c.is_ascii_digit());
    match Vec::from_iter(groups.map(str::len).filter(|len| *len > 0))[..] {
        [first, second] if first == second && first >= 3 => Err(format!(
            "`{cell}` may be two extensions; give one, with nothing between its digits"
        )),
        _ => unformatted(cell),
    }
}

/// The numbers in a cell. There may be several, each with a word for its kind.
pub(super) fn in_cell(cell: &str) -> Vec<Phone> {
    static BETWEEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i):::|[;|\r\n]|, |\s(?:or|oder|ou|o|&)\s").expect("a valid pattern")
    });
    let pieces = BETWEEN.split(cell).flat_map(split_run);
    let pieces = pieces.map(str::trim).filter(|piece| !piece.is_empty());
    pieces.map(phone).collect()
}

/// A slash also follows an area code, and a comma is also a pause, so each parts only whole numbers.
fn split_run(run: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut before, mut after) = (Vec::new(), 0, 0, digit_count(run));
    let has_keys = run.contains(",,") || run.contains('#');
    for (at, letter) in run.char_indices() {
        if letter.is_ascii_digit() {
            (before, after) = (before + 1, after - 1);
        } else if letter == '/' || (letter == ',' && !has_keys) {
            let has_country = run[start..].trim_start().starts_with('+');
            let least = if has_country {
                NATIONAL_DIGITS
            } else {
                OUTSIDE_DIGITS
            };
            if before >= least && after >= OUTSIDE_DIGITS {
                pieces.push(&run[start..at]);
                (start, before) = (at + 1, 0);
            } else if letter == '/' && !has_country && before > NATIONAL_DIGITS {
                // In `555 010 0123/24`, the rest is another ending.
                pieces.push(&run[start..at]);
                return pieces;
            }
        }
    }
    pieces.push(&run[start..]);
    pieces
}

fn phone(piece: &str) -> Phone {
    static WITH_EXTENSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^(|.*?[^\p{L}])[ ,(]*(?:x|ext|extn|extension)[.:= ]*([0-9]+)\)?$")
            .expect("a valid pattern")
    });
    static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"^(?:\(?(\p{L}[\p{L} ]*)[.:)\- ]*)?(.*?[0-9])(?:[ (\-]*(\p{L}[\p{L} ]*)[.)]*)?$",
        )
        .expect("a valid pattern")
    });
    let (mut number, extension) = match WITH_EXTENSION.captures(piece) {
        Some(parts) => (parts.extract::<2>().1[0], Some(parts[2].to_owned())),
        None => (piece, None),
    };
    number = number.trim_end_matches([' ', ',', '(']);
    let mut kind = None;
    if let Some(parts) = LABELLED.captures(number)
        && let Some(label) = parts.get(1).or(parts.get(3))
        && let label = Heading::read(label.as_str())
        && label.is_phone_label()
        && (parts.get(1).is_none() || parts.get(3).is_none())
    {
        (number, kind) = (parts.get(2).map_or("", |it| it.as_str()), label.kind());
    }
    Phone {
        number: number.to_owned(),
        extension,
        kind,
    }
}

/// A number of the site's own country with the `0` or `+` put back, if a spreadsheet has taken it for a quantity.
pub(super) fn with_lost_prefix(digits: &str, country: Country) -> Option<String> {
    let is_bare = digits.bytes().all(|byte| byte.is_ascii_digit()) && !digits.starts_with('0');
    // North America dials its numbers with neither.
    if !is_bare || digits.len() < NATIONAL_DIGITS || country.calling_code()? == 1 {
        return None;
    }
    let spellings = PhoneNumber::parse(digits, country)?.spellings();
    let international = spellings.into_iter().find(|it| it.starts_with('+'))?;
    let national = keys_to_dial(&international, country);
    let mut both = [national, international].into_iter();
    both.find(|whole| whole.strip_prefix(['0', '+']) == Some(digits))
}
