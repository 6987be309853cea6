//! Reads a spreadsheet (CSV or a workbook) into rows of text under headings, for tables and the directory.

mod cell_text;
mod delimited;
mod export;
mod header;
mod limits;
mod ods;
mod workbook;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Serialize;

pub use delimited::block;
pub use export::write_csv;
pub use limits::{MAX_CELLS, file_bytes};
pub use workbook::{is_workbook, workbook};

/// So many rows at the top show how a file is laid out.
pub const SAMPLE_ROWS: usize = 200;

/// A row that holds something.
#[derive(Clone, Debug, Default)]
pub struct SheetRow {
    /// Where a person finds it in the file, from 1.
    pub number: usize,
    pub is_after_gap: bool,
    pub cells: Vec<String>,
}

/// One sheet, before its headings are found.
#[derive(Debug)]
pub struct Grid {
    /// In a workbook.
    pub name: Option<String>,
    /// What a row's number counts, such as `line`.
    pub unit: &'static str,
    pub separator: Option<char>,
    pub is_hidden: bool,
    /// It has numbers, and the library does not give their formats.
    pub lacks_formats: bool,
    pub rows: Vec<SheetRow>,
}

/// The rows below a sheet's headings. A heading may be empty, or the same as another.
#[derive(Debug)]
pub struct Table {
    pub header: SheetRow,
    /// None holds anything beyond the header's last cell.
    pub rows: Vec<SheetRow>,
    pub unit: &'static str,
    pub notes: Vec<ImportNote>,
}

/// What whoever imports a file should know of how it was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", content = "text", rename_all = "snake_case")]
pub enum ImportNote {
    Read(String),
    /// What was not used, and why.
    Skipped(String),
    Warning(String),
}

impl std::fmt::Display for ImportNote {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            ImportNote::Read(text) => write!(f, "read: {text}"),
            ImportNote::Skipped(text) => write!(f, "skipped: {text}"),
            ImportNote::Warning(text) => write!(f, "warning: {text}"),
        }
    }
}

impl SheetRow {
    pub fn cell(&self, at: usize) -> &str {
        self.cells.get(at).map_or("", String::as_str)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        let cells = self.cells.iter().map(String::as_str);
        cells.filter(|cell| !cell.is_empty())
    }
}

/// Whether a cell shows that its formula failed, as `#REF!` does.
pub fn is_error(cell: &str) -> bool {
    let word = |rest: &str| {
        let is_part = |c: char| c.is_ascii_uppercase() || "/0".contains(c);
        rest.len() > 2 && rest.chars().all(is_part)
    };
    let inner = cell.strip_prefix('#');
    cell == "#N/A" || inner.is_some_and(|rest| rest.strip_suffix(['!', '?']).is_some_and(word))
}

impl Grid {
    pub fn from_csv(text: &str) -> Result<Grid> {
        delimited::grid(text)
    }

    /// The row that is laid out as headings are.
    pub fn header_index(&self) -> usize {
        header::find(&self.rows[..self.rows.len().min(SAMPLE_ROWS)])
    }

    fn into_table(mut self, header_index: usize) -> Result<Table> {
        ensure!(
            header_index < self.rows.len(),
            "the file is empty; it needs a row of headings"
        );
        let mut rows = self.rows.split_off(header_index + 1);
        let mut header = self.rows.remove(header_index);
        let unit = self.unit;
        let mut notes = Vec::new();
        let mut skip = |numbers: Vec<usize>, why: &str| {
            if !numbers.is_empty() {
                notes.push(ImportNote::Skipped(format!(
                    "{}: {why}",
                    describe_positions(unit, &numbers)
                )));
            }
        };
        let above = self.rows.iter().map(|row| row.number);
        skip(above.collect(), "above the headings");
        let repeats = rows.extract_if(.., |row| row.filled().eq(header.filled()));
        skip(
            repeats.map(|row| row.number).collect(),
            "the headings again",
        );
        if self.lacks_formats {
            let text = "the numbers of an .xls file are read without their formats, so 15% is 0.15 and 007 is 7; if that matters, save it as .xlsx and import that";
            notes.push(ImportNote::Warning(text.to_owned()));
        }
        let written_width = header.cells.len();
        for row in rows.iter().filter(|row| row.cells.len() > written_width) {
            let is_stray = |at: &usize| header.cell(*at).is_empty() && !row.cell(*at).is_empty();
            match (self.separator, (1..row.cells.len()).find(is_stray)) {
                // The cells before it may each be in the wrong column.
                (Some(separator), Some(at)) => bail!(
                    "{unit} {}: cell {} has no heading; name its column, or put quotes around a cell that holds `{}`",
                    row.number,
                    at + 1,
                    separator.escape_default()
                ),
                (None, _) if row.cells.len() > header.cells.len() => {
                    header.cells.resize(row.cells.len(), String::new());
                }
                _ => {}
            }
        }
        Ok(Table {
            header,
            rows,
            unit,
            notes,
        })
    }
}

impl Table {
    /// The first row, if it may be units or a second line of headings.
    pub fn units_row(&self) -> Option<&SheetRow> {
        let (first, below) = self.rows[..self.rows.len().min(SAMPLE_ROWS)].split_first()?;
        header::looks_like_units(first, below).then_some(first)
    }

    /// From the sheet named `wanted`, or else from the first that is shown and in which `find_header` finds one.
    pub fn choose(
        mut grids: Vec<Grid>,
        wanted: Option<&str>,
        find_header: impl Fn(&Grid) -> Option<usize>,
    ) -> Result<Table> {
        let name = |grid: &Grid| grid.name.clone().unwrap_or_default();
        let is_shown = |grid: &Grid| !grid.is_hidden && !grid.rows.is_empty();
        let chosen = match wanted {
            Some(wanted) if grids.iter().any(|grid| grid.name.is_some()) => grids
                .iter()
                .position(|grid| name(grid).trim().to_lowercase() == wanted.trim().to_lowercase())
                .with_context(|| {
                    let names = Vec::from_iter(grids.iter().map(name));
                    format!("it has no sheet `{wanted}`; it has {}", names.join(", "))
                })?,
            Some(_) => bail!("it is not a workbook, so it has no sheets to choose from"),
            None => (grids.iter())
                .position(|grid| is_shown(grid) && find_header(grid).is_some())
                .or_else(|| grids.iter().position(is_shown))
                .context("the file is empty; it needs a row of headings")?,
        };
        let grid = grids.remove(chosen);
        let (own, header_index) = (name(&grid), find_header(&grid));
        let header_index = header_index.unwrap_or_else(|| grid.header_index());
        let mut table = grid.into_table(header_index)?;
        for other in grids.iter().filter(|grid| !grid.rows.is_empty()) {
            let text = format!("the sheet `{}`: only `{own}` is read", name(other));
            table.notes.push(ImportNote::Skipped(text));
        }
        Ok(table)
    }
}

/// Such as `line 4`, or `rows 1 to 3, 9`. The numbers are in order.
pub fn describe_positions(unit: &str, numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        _ => Vec::from_iter(run.iter().map(usize::to_string)).join(", "),
    });
    let plural = if numbers.len() > 1 { "s" } else { "" };
    format!("{unit}{plural} {}", Vec::from_iter(runs).join(", "))
}
