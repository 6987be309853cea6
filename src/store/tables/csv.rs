//! CSV as spreadsheets and people save it.

use std::sync::LazyLock;

use csv::WriterBuilder;
use regex::Regex;

use super::MAX_COLUMNS;
use super::keys::name_key;
use crate::documents::table::{self, SAMPLE_ROWS};

const MAX_BYTES: usize = 32 << 20;
/// What a spreadsheet takes as the start of a formula.
const FORMULA: [char; 4] = ['=', '+', '-', '@'];

/// People type a space after a delimiter, and the reader would then take the quotes as text.
/// A quoted cell is matched whole, so that nothing inside one is changed.
static PADDED_QUOTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(^|[,;|\t\r\n]) *("(?:[^"]|"")*")"#).expect("a valid pattern"));

struct Row {
    /// Where it starts in the text.
    byte: usize,
    cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn fault(&self, text: &str, what: &str) -> String {
        let blank = text[self.byte..]
            .bytes()
            .take_while(u8::is_ascii_whitespace);
        let before = text[..self.byte + blank.count()].replace("\r\n", "\n");
        format!("line {}: {what}", before.matches(['\n', '\r']).count() + 1)
    }
}

/// The headings, and the rows below them.
pub fn read(text: &str) -> Result<(Vec<String>, Vec<Vec<String>>), String> {
    if text.len() > MAX_BYTES {
        return Err(format!("the limit for a table is {} MB", MAX_BYTES >> 20));
    }
    if text.contains('\0') {
        return Err("this is not CSV text; save the sheet as CSV UTF-8".into());
    }
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
    let text = &*PADDED_QUOTE.replace_all(text, "$1$2");
    let (delimiter, width) = table::layout(text);
    let mut rows: Vec<Row> = rows(text, delimiter).collect();
    check_quotes(text, delimiter, &rows)?;
    let header =
        find_header(&rows, width).ok_or("the file is empty; it needs a row of headings")?;
    let body = rows.split_off(header + 1);
    let header = &rows[header];
    let named: Vec<usize> = (0..header.cells.len())
        .filter(|at| !header.cells[*at].is_empty())
        .collect();
    let headings = headings(header, &named).map_err(|what| header.fault(text, &what))?;
    let mut table = Vec::new();
    for row in body {
        // A data frame's export numbers its rows under an empty first heading.
        let stray = (row.cells.iter().enumerate())
            .filter(|(at, cell)| *at > 0 || cell.parse::<u64>().is_err())
            .find(|(at, cell)| !cell.is_empty() && named.binary_search(at).is_err());
        if let Some((at, _)) = stray {
            let what = format!(
                "cell {} has no heading; name its column, or put quotes around a cell that holds `{}`",
                at + 1,
                char::from(delimiter).escape_default()
            );
            return Err(row.fault(text, &what));
        }
        if row.filled() > 0 && row.cells != header.cells {
            let cell = |at: &usize| row.cells.get(*at).cloned().unwrap_or_default();
            table.push(named.iter().map(cell).collect());
        }
    }
    Ok((headings, table))
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    table::records(text, delimiter).map(|record| Row {
        byte: record.position().map_or(0, |at| at.byte() as usize),
        cells: record.iter().map(|cell| unguard(cell).to_owned()).collect(),
    })
}

/// Titles, notes and Excel's `sep=;` line fill fewer cells than the headings below them.
fn find_header(rows: &[Row], width: usize) -> Option<usize> {
    let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
    let fullest = sample.iter().map(Row::filled).max()?.min(width);
    let is_title = |at: usize| {
        let (row, next) = (&rows[at], rows.get(at + 1));
        let set_apart = row.cells.len() < width || next.is_some_and(|next| next.filled() == 0);
        row.filled() == 0 || (row.filled() < fullest && (row.filled() == 1 || set_apart))
    };
    (0..rows.len()).find(|at| !is_title(*at))
}

fn headings(header: &Row, named: &[usize]) -> Result<Vec<String>, String> {
    if named.len() > MAX_COLUMNS {
        return Err(format!("a table has at most {MAX_COLUMNS} columns"));
    }
    let mut headings: Vec<String> = Vec::new();
    for at in named {
        let heading = match &header.cells[*at] {
            signs if name_key(signs).is_empty() => format!("column {}", at + 1),
            heading => heading.clone(),
        };
        let key = name_key(&heading);
        if headings.iter().any(|other| name_key(other) == key) {
            return Err(format!("two columns are named `{key}`; rename one"));
        }
        headings.push(heading);
    }
    Ok(headings)
}

/// A quote that is never closed takes the rest of the file into one cell, and the reader allows it.
fn check_quotes(text: &str, delimiter: u8, all: &[Row]) -> Result<(), String> {
    let Some(last) = all.last() else {
        return Ok(());
    };
    match rows(&format!("{}\nend", &text[last.byte..]), delimiter).count() {
        1 => Err(last.fault(text, "a quote is opened and never closed")),
        _ => Ok(()),
    }
}

/// Drops padding, and the marks that keep a spreadsheet from reading a cell as a number or formula.
fn unguard(cell: &str) -> &str {
    let cell = cell.trim();
    let quoted = cell
        .strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'));
    let marked = cell.strip_prefix('\'').filter(|rest| needs_guard(rest));
    quoted.or(marked).unwrap_or(cell)
}

fn needs_guard(cell: &str) -> bool {
    let negative_number = cell.starts_with('-') && cell.parse::<f64>().is_ok_and(f64::is_finite);
    let start = cell.trim_start_matches('\'').trim_start();
    start.starts_with(FORMULA) && !negative_number
}

pub fn write(headings: &[String], rows: &[Vec<String>]) -> csv::Result<String> {
    let guard = |cell: &String| match needs_guard(cell) {
        true => format!("'{cell}"),
        false => cell.clone(),
    };
    // Where the list separator is a semicolon or a tab, a spreadsheet would start a new cell at a bare one.
    let risky = |cell: &String| cell.contains([';', '\t', '|']);
    let style = match rows.iter().flatten().chain(headings).any(risky) {
        true => csv::QuoteStyle::Always,
        false => csv::QuoteStyle::Necessary,
    };
    let mut text = Vec::new();
    let mut writer = WriterBuilder::new()
        .quote_style(style)
        .from_writer(&mut text);
    for row in std::iter::once(headings).chain(rows.iter().map(Vec::as_slice)) {
        writer.write_record(row.iter().map(guard))?;
    }
    writer.flush()?;
    drop(writer);
    Ok(String::from_utf8_lossy(&text).into_owned())
}
