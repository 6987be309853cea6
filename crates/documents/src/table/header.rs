//! Finds a sheet's row of headings, among the titles and notes above it.

use std::collections::BTreeMap;

use super::SheetRow;

/// The most rows of export details that are looked past.
const MAX_PREAMBLE_ROWS: usize = 20;

pub(super) fn find(rows: &[SheetRow]) -> usize {
    let width = usual_width(rows);
    let filled = |row: &SheetRow| row.filled().count();
    let fullest = rows.iter().map(filled).max().unwrap_or(0).min(width);
    // Some programs leave an empty line after every row.
    let has_gaps = rows.iter().skip(1).any(|row| !row.is_after_gap);
    let is_after_gap = |at: usize| has_gaps && rows.get(at).is_some_and(|row| row.is_after_gap);
    let is_title = |at: usize| {
        let (row, count) = (&rows[at], filled(&rows[at]));
        let is_set_apart = row.cells.len() < width || is_after_gap(at + 1);
        count < fullest && (count == 1 || is_set_apart)
    };
    let Some(first) = (0..rows.len()).find(|at| !is_title(*at)) else {
        return 0;
    };
    // Names of groups of columns leave cells empty, or repeat from the start. A later repeat may be a slip.
    let is_grouping = filled(&rows[first]) < fullest || rows[first].cell(0) == rows[first].cell(1);
    let is_labelled = rows[first].cell(0).ends_with(':') || rows[first].cell(0).starts_with("# ");
    let takes_over = |at: &usize| {
        let is_set_apart = match *at == first + 1 {
            // A label and its value fill a row of two. Only headings fill a wider one.
            true => is_grouping || (is_after_gap(*at) && (is_labelled || fullest <= 2)),
            false => is_after_gap(*at),
        };
        let row = &rows[*at];
        filled(row) >= fullest
            && !row.filled().any(is_numeric)
            && !row.cell(0).ends_with(':')
            && match is_set_apart {
                true => is_labelled || heads_numeric_column(&rows[first..=*at], &rows[at + 1..]),
                false => is_labelled && heads_numeric_column(&rows[*at..=*at], &rows[at + 1..]),
            }
    };
    let mut later = first + 1..rows.len().min(first + MAX_PREAMBLE_ROWS);
    later.find(takes_over).unwrap_or(first)
}

/// The commonest among rows of several cells, unless those are few.
fn usual_width(rows: &[SheetRow]) -> usize {
    let mut counts = BTreeMap::new();
    for row in rows.iter().filter(|row| row.cells.len() > 1) {
        *counts.entry(row.cells.len()).or_insert(0) += 1;
    }
    let is_split = 4 * counts.values().sum::<usize>() >= rows.len();
    let commonest = counts.into_iter().max_by_key(|(_, count)| *count);
    commonest.filter(|_| is_split).map_or(1, |(width, _)| width)
}

fn is_numeric(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
}

/// Whether some column holds only figures `below`, and none `above`.
fn heads_numeric_column(above: &[SheetRow], below: &[SheetRow]) -> bool {
    let width = below.first().map_or(0, |row| row.cells.len());
    (0..width).any(|at| {
        let has_figure = |row: &SheetRow| is_numeric(row.cell(at));
        below.iter().all(has_figure) && !above.iter().any(has_figure)
    })
}

/// Whether it has no figure, and words where the rows `below` have figures. One such word alone may be `none`.
pub(super) fn looks_like_units(row: &SheetRow, below: &[SheetRow]) -> bool {
    let is_over_figures = |at: &usize| {
        let cells = below.iter().map(|row| row.cell(*at));
        let mut cells = cells.filter(|cell| !cell.is_empty()).peekable();
        !row.cell(*at).is_empty() && cells.peek().is_some() && cells.all(is_numeric)
    };
    let is_marked = row.cell(0).is_empty() || row.filled().all(|it| it.starts_with(['(', '[']));
    let count = (0..row.cells.len()).filter(is_over_figures).count();
    !row.filled().any(is_numeric) && count > usize::from(!is_marked)
}
