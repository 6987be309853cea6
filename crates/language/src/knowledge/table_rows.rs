//! Turns the rows of a table in a document into sentences that can be spoken.

use super::sentences::{single_line, with_full_stop};
use crate::speakable::is_weekday;
use crate::words::{self, Words};

/// Headers that add nothing to the value under them.
const PLAIN_HEADERS: &str = "name item service product topic subject text fact facts description details value note notes answer information";
/// Other words that show a first row to be a header.
const USUAL_HEADERS: &str = "question questions q answers a price prices cost fee fees rate day days hours time times \
    type category size phone number email address location role department id";

/// What one row says.
pub struct RowText {
    pub question: Option<String>,
    pub words: String,
}

/// A table of questions and answers gives pairs. Any other gives "Nail trim: price $15."
pub fn read(table: &[Vec<String>]) -> Vec<RowText> {
    let filled = |row: &Vec<String>| row.iter().filter(|cell| !cell.is_empty()).count();
    let mut rows: Vec<Vec<String>> = (table.iter())
        .map(|row| row.iter().map(|cell| cell_text(cell)).collect())
        .filter(|row| filled(row) > 0)
        .collect();
    // A title above the header fills fewer cells than it.
    let widest = rows.iter().map(filled).max().unwrap_or(0);
    let first = rows
        .iter()
        .position(|row| 2 * filled(row) > widest)
        .unwrap_or(0);
    // So may a row that groups the columns.
    let names_columns =
        |row: &Vec<String>| is_header(row) && row.iter().filter(|cell| is_named(cell)).count() > 1;
    let is_grouped = matches!(&rows[first..], [upper, lower, ..] if filled(upper) < filled(lower) && is_header(upper) && names_columns(lower));
    let first = first + usize::from(is_grouped);
    let has_header = rows
        .get(first)
        .is_some_and(|row| is_header(row) && (widest != 2 || heads_pairs(row, &rows[first + 1..])));
    let header = match has_header {
        true => rows.drain(..=first).next_back().unwrap_or_default(),
        false => Vec::new(),
    };
    rows.retain(|row| *row != header);
    let column = |names: &str| {
        let is_it = |cell: &String| words::split(cell).ends_in(names);
        header.iter().position(is_it)
    };
    let pair = column("question questions q").zip(column("answer answers a response reply"));
    let skipped = column("id");
    let read_row = |row: &Vec<String>| {
        let asked = row
            .iter()
            .position(|cell| cell.ends_with('?'))
            .filter(|at| at + 2 == filled(row));
        match pair.or(asked.map(|at| (at, at + 1))) {
            Some((question, answer)) => {
                // A separator that was typed without quotes spills the last column into more.
                let spilt = answer + 1 >= header.len();
                let cells = row.get(answer..if spilt { row.len() } else { answer + 1 })?;
                let cells: Vec<&str> = cells
                    .iter()
                    .map(String::as_str)
                    .filter(|cell| !cell.is_empty())
                    .collect();
                Some(RowText {
                    question: row.get(question).filter(|cell| !cell.is_empty()).cloned(),
                    words: with_full_stop(&cells.join(", ")),
                })
            }
            None => Some(RowText {
                question: None,
                words: sentence(&header, row, skipped),
            }),
        }
    };
    // A price list is parted by rows such as "Cats" and "Dogs", without which its prices cannot be told apart.
    let opens_section = |at: usize| {
        let name = &rows[at][0];
        pair.is_none()
            && filled(&rows[at]) == 1
            && (1..=4).contains(&name.split_whitespace().count())
            && !name.ends_with(['.', '?'])
            && rows.get(at + 1).is_some_and(|next| filled(next) > 1)
    };
    let has_sections = !rows.is_empty() && opens_section(0) && (1..rows.len()).any(opens_section);
    let mut section = String::new();
    let read = rows.iter().enumerate().filter_map(|(at, row)| {
        if has_sections && opens_section(at) {
            section = format!("{}: ", row[0].trim_end_matches(':'));
            return None;
        }
        let RowText { question, words } = read_row(row)?;
        Some(RowText {
            question,
            words: format!("{section}{words}"),
        })
    });
    read.filter(|row| row.words.contains(char::is_alphanumeric))
        .collect()
}

/// A cell's text, with a lone tick or cross as the word that it stands for.
fn cell_text(cell: &str) -> String {
    match cell.trim().trim_end_matches('\u{FE0F}') {
        "✓" | "✔" | "✅" | "☑" | "☒" => "yes".to_owned(),
        "✗" | "✘" | "✕" | "❌" | "☐" => "no".to_owned(),
        "-" | "–" | "—" => String::new(),
        _ => single_line(cell),
    }
}

fn is_named(cell: &str) -> bool {
    let last = words::split(cell).pop();
    last.is_some_and(|word| word.is(PLAIN_HEADERS) || word.is(USUAL_HEADERS))
}

/// A list of names with their values often has no header, and its first row would be lost as one.
fn heads_pairs(row: &[String], below: &[Vec<String>]) -> bool {
    let cells: Vec<_> = row.iter().filter(|cell| !cell.is_empty()).collect();
    let is_over_figures = below
        .iter()
        .all(|row| row.concat().contains(|c: char| c.is_ascii_digit()) || !is_header(row))
        && cells.iter().all(|cell| words::split(cell).len() <= 2);
    cells.iter().all(|cell| is_named(cell))
        || !cells.iter().any(|cell| is_weekday(cell))
            && (is_over_figures || cells.last().is_some_and(|cell| is_named(cell)))
}

/// A header names things: it asks nothing, and holds no sentence, price or time.
fn is_header(row: &[String]) -> bool {
    let is_value = |cell: &String| {
        let words = words::split(cell);
        cell.ends_with('?') && words.len() > 2
            || words.len() > 5
            || words
                .first()
                .is_some_and(|word| word.is_figure() || word.is("closed free yes"))
    };
    !row.iter().any(is_value)
}

fn sentence(header: &[String], row: &[String], skipped: Option<usize>) -> String {
    let cells = row.iter().enumerate();
    let mut cells: Vec<_> = cells
        .filter(|(at, cell)| !cell.is_empty() && Some(*at) != skipped)
        .collect();
    // The first cell in words is what the row is about, though a price may be "from $90" or "free".
    let is_price = |at: usize| {
        let name = header.get(at).map(|name| words::split(name));
        name.is_some_and(|name| words::contains(&name, "price, cost, fee, rate, charge"))
    };
    if let Some(subject) = cells
        .iter()
        .position(|(at, cell)| cell.starts_with(char::is_alphabetic) && !is_price(*at))
    {
        cells[..=subject].rotate_right(1);
    }
    let mut parts = cells.into_iter().enumerate().map(|(place, (at, cell))| {
        let name = header.get(at).map_or("", String::as_str).replace('_', " ");
        let is_subject = place == 0 && cell.starts_with(char::is_alphabetic);
        let cell = cell.trim_end_matches(['.', ':']);
        match is_subject || words::split(&name).has_only(PLAIN_HEADERS) {
            true => cell.to_owned(),
            false => format!("{} {cell}", name.to_lowercase()),
        }
    });
    let subject = parts.next().unwrap_or_default();
    let rest: Vec<String> = parts.collect();
    match rest.is_empty() {
        true => with_full_stop(&subject),
        false => with_full_stop(&format!("{subject}: {}", rest.join(", "))),
    }
}
