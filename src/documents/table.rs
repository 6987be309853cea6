//! CSV, with whichever separator the spreadsheet wrote.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use csv::StringRecord;

use crate::language::knowledge::Block;

/// The likeliest comes last, and wins a tie: a comma is the one that also occurs inside values.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];
pub const SAMPLE_ROWS: usize = 200;

/// The rows, without comments or Excel's `sep=` line.
pub fn block(text: &str) -> Result<Block> {
    let text = match text.split_once('\n') {
        Some((first, rest)) if first.trim_matches('"').starts_with("sep=") => rest,
        _ => text,
    };
    let uncommented = text.lines().filter(|line| !line.starts_with("# "));
    let (separator, _) = layout(&Vec::from_iter(uncommented).join("\n"));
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

/// The separator that splits the rows most evenly, and how many cells it usually makes.
pub fn layout(text: &str) -> (u8, usize) {
    let shapes = SEPARATORS.map(|separator| (usual_shape(text, separator), separator));
    match shapes.into_iter().max_by_key(|(shape, _)| *shape) {
        Some((Some((_, width)), separator)) => (separator, width),
        _ => (b',', 1),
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

pub fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true);
    // Rows of any width, read from valid text in memory, cannot fail.
    reader.from_reader(text.as_bytes()).into_records().flatten()
}
