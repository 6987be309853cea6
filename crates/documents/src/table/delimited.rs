//! Reads CSV, and detects which separator the spreadsheet wrote.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use csv::StringRecord;
use regex::Regex;

use super::limits::{Budget, MAX_TEXT_BYTES};
use super::{Grid, SAMPLE_ROWS, SheetRow};
use tipring_language::knowledge::Block;

/// The likeliest comes last, and wins a tie: a comma is the one that also occurs inside values.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];
/// What a spreadsheet takes as the start of a formula.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// People type a space after a separator, and the reader would then take the quotes as text.
/// A quoted cell is matched whole, so that nothing inside one is changed.
static PADDED_QUOTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(^|[,;|\t\r\n]) *("(?:[^"]|"")*")"#).expect("a valid pattern"));
/// Reports that are named `.xls` are often web pages.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)^\s*<(\?xml|!doctype|html|table|meta)").expect("a valid pattern")
});

pub(super) fn grid(text: &str) -> Result<Grid> {
    ensure!(
        text.len() <= MAX_TEXT_BYTES,
        "the limit for a table is {} MB",
        MAX_TEXT_BYTES >> 20
    );
    ensure!(
        !text.contains('\0') && !text.starts_with("%PDF-") && !MARKUP.is_match(text),
        "this is not CSV text; open it in a spreadsheet, and save it as .xlsx or CSV UTF-8"
    );
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
    let text = &*PADDED_QUOTE.replace_all(text, "$1$2");
    let declared = match text.trim_start_matches('"').as_bytes() {
        [b's', b'e', b'p', b'=', separator, ..] if SEPARATORS.contains(separator) => {
            Some(*separator)
        }
        _ => None,
    };
    let separator = declared.unwrap_or_else(|| detect_separator(text));
    let (mut rows, mut budget) = (Vec::new(), Budget::default());
    let (mut start, mut line, mut next_line) = (0, 1, 1);
    for record in records(text, separator).skip(declared.map_or(0, |_| 1)) {
        // The reader counts the empty lines above a record as its own.
        let byte = record.position().map_or(0, |at| at.byte() as usize);
        let byte = text.len() - text[byte..].trim_start_matches(['\r', '\n']).len();
        line += line_breaks(&text[start..byte]);
        start = byte;
        if record.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        budget.spend(record.len(), 0)?;
        let cells = Vec::from_iter(record.iter().map(|cell| unescape_cell(cell).to_owned()));
        // A chat or a README puts a fence around what is copied from it.
        if !cells[0].starts_with("```") {
            rows.push(SheetRow {
                number: line,
                is_after_gap: line > next_line,
                cells,
            });
        }
        next_line = line + line_breaks(record.as_slice()) + 1;
    }
    // A quote that is never closed takes the rest of the file into one cell, and the reader allows it.
    if text[start..].contains('"')
        && records(&format!("{}\nend", &text[start..]), separator).count() == 1
    {
        bail!("line {line}: a quote is opened and never closed");
    }
    Ok(Grid {
        name: None,
        unit: "line",
        separator: Some(char::from(separator)),
        is_hidden: false,
        lacks_formats: false,
        rows,
    })
}

fn line_breaks(text: &str) -> usize {
    text.matches(['\r', '\n']).count() - text.matches("\r\n").count()
}

/// Drops padding, and the marks that keep a spreadsheet from reading a cell as a number or formula.
pub(super) fn unescape_cell(cell: &str) -> &str {
    let cell = cell.trim();
    let quoted = cell
        .strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'));
    let marked = cell
        .strip_prefix('\'')
        .filter(|rest| needs_formula_escape(rest) || is_digits(rest));
    quoted.or(marked).unwrap_or(cell)
}

fn is_digits(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains(char::is_alphabetic)
}

/// Whether a cell must be written with an apostrophe before it, to be read back as it is.
pub fn needs_formula_escape(cell: &str) -> bool {
    let negative_number = cell.starts_with('-') && cell.parse::<f64>().is_ok_and(f64::is_finite);
    let start = cell.trim_start_matches('\'').trim_start();
    (start.starts_with(FORMULA_STARTS) && !negative_number)
        || (cell.starts_with('\'') && is_digits(start))
}

/// The rows, without comments or Excel's `sep=` line.
pub fn block(text: &str) -> Result<Block> {
    let text = match text.split_once('\n') {
        Some((first, rest)) if first.trim_matches('"').starts_with("sep=") => rest,
        _ => text,
    };
    let uncommented = text.lines().filter(|line| !line.starts_with("# "));
    let separator = detect_separator(&Vec::from_iter(uncommented).join("\n"));
    let rows: Vec<Vec<String>> = records(text, separator)
        .filter(|record| !record.as_slice().starts_with("# "))
        .map(|record| record.iter().map(str::to_owned).collect())
        .collect();
    let last = rows.last().and_then(|row| row.last());
    ensure!(
        text.matches('"').count().is_multiple_of(2)
            || !last.is_some_and(|cell| cell.contains('\n')),
        "a quotation mark in row {} is never closed",
        rows.len()
    );
    Ok(Block::Table(rows))
}

/// The separator that splits the rows most evenly.
pub(super) fn detect_separator(text: &str) -> u8 {
    let shapes = SEPARATORS.map(|separator| (usual_shape(text, separator), separator));
    match shapes.into_iter().max_by_key(|(shape, _)| *shape) {
        Some((Some(_), separator)) => separator,
        _ => b',',
    }
}

/// How many rows share the commonest width, and that width, if the separator splits most rows.
fn usual_shape(text: &str, separator: u8) -> Option<(usize, usize)> {
    let filled = records(text, separator).filter(|row| !row.as_slice().trim().is_empty());
    let sample: Vec<usize> = filled.take(SAMPLE_ROWS).map(|row| row.len()).collect();
    let mut widths = BTreeMap::new();
    // The lines above the first split one may be titles.
    for width in sample.iter().skip_while(|width| **width == 1) {
        *widths.entry(*width).or_insert(0) += 1;
    }
    let unsplit = widths.remove(&1).unwrap_or(0);
    let split: usize = widths.values().sum();
    let shape = widths.into_iter().map(|(width, rows)| (rows, width)).max();
    shape.filter(|_| split > unsplit && 4 * split >= sample.len())
}

pub(super) fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true);
    // Rows of any width, read from valid text in memory, cannot fail.
    reader.from_reader(text.as_bytes()).into_records().flatten()
}
