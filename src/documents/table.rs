//! CSV, with whichever separator the spreadsheet wrote.

use anyhow::{Result, ensure};

use crate::language::knowledge::Block;

/// The likeliest comes last, and wins a tie: a comma is the one that also occurs inside values.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];
const SAMPLE_ROWS: usize = 50;

/// The rows, without comments or Excel's `sep=` line.
pub fn block(text: &str) -> Result<Block> {
    let text = match text.split_once('\n') {
        Some((first, rest)) if first.trim_matches('"').starts_with("sep=") => rest,
        _ => text,
    };
    let evenness = |separator: &u8| {
        let sample: Vec<usize> = (rows(text, *separator).take(SAMPLE_ROWS))
            .map(|row| row.len())
            .collect();
        let alike = |width: &usize| sample.iter().filter(|other| *other == width).count();
        sample.iter().filter(|width| **width > 1).map(alike).max()
    };
    let separator = SEPARATORS.into_iter().max_by_key(evenness).unwrap_or(b',');
    let rows: Vec<Vec<String>> = rows(text, separator).collect();
    let last = rows.last().and_then(|row| row.last());
    ensure!(
        text.matches('"').count().is_multiple_of(2)
            || !last.is_some_and(|cell| cell.contains('\n')),
        "a quotation mark in row {} is never closed",
        rows.len()
    );
    Ok(Block::Table(rows))
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Vec<String>> {
    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true);
    // Rows of any width, read from valid text in memory, cannot fail.
    let records = reader.from_reader(text.as_bytes()).into_records().flatten();
    records
        .filter(|record| !record.as_slice().starts_with("# "))
        .map(|record| record.iter().map(str::to_owned).collect())
}
