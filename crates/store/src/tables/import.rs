//! Imports a table from a file's rows, and warns of the cells that a look-up will not find.

use anyhow::{Result, bail, ensure};

use super::date_time::DateOrTime;
use super::keys::{Cell, name_key};
use super::{MAX_COLUMNS, Table as Stored, check_name};
use crate::{Store, StoreError};
use tipring_documents::table::{Grid, ImportNote, MAX_CELLS, Table, describe_positions, is_error};
use tipring_language::CellNumber;

/// The most rows that one warning lists.
const MAX_PLACES: usize = 20;

/// A column's place in the file, and its heading.
type Column = (usize, String);

impl Store {
    /// Replaces a table with the rows of CSV text. Gives their number.
    pub fn import_table(&self, name: &str, csv_text: &str) -> Result<usize, StoreError> {
        let read = Grid::from_csv(csv_text)
            .and_then(|grid| Table::choose(vec![grid], None, |grid| Some(grid.header_index())));
        Ok(self.replace_table(name, read.map_err(refused)?)?.0)
    }

    /// Replaces a table, wholly or not at all. Gives the number of rows, and what there is to say of them.
    pub fn replace_table(
        &self,
        name: &str,
        file: Table,
    ) -> Result<(usize, Vec<ImportNote>), StoreError> {
        check_name(name)?;
        let columns = columns(&file).map_err(refused)?;
        let mut notes = file.notes.clone();
        notes.extend(columns.iter().flat_map(|column| warnings(&file, column)));
        notes.extend(file.units_row().map(|row| {
            ImportNote::Warning(format!(
                "{} {} is kept as data; if it holds units or more headings, delete it and import again",
                file.unit, row.number
            ))
        }));
        if file.rows.is_empty() {
            let text = "it has headings and no rows, so the table is now empty";
            notes.push(ImportNote::Warning(text.to_owned()));
        }
        let (kept, headings): (Vec<usize>, Vec<String>) = columns.into_iter().unzip();
        self.settings.write(|db| {
            db.execute("DELETE FROM tables WHERE name = ?", [name_key(name)])?;
            let table = Stored::define(db, name, headings)?;
            (0..).zip(&file.rows).try_for_each(|(number, row)| {
                let cells = Vec::from_iter(kept.iter().map(|at| row.cell(*at).to_owned()));
                table.put(db, number, &cells)
            })
        })?;
        Ok((file.rows.len(), notes))
    }
}

fn refused(error: anyhow::Error) -> StoreError {
    StoreError::Refused(error.to_string())
}

/// The columns that have a heading. Data in any other is refused.
fn columns(file: &Table) -> Result<Vec<Column>> {
    let (header, unit) = (&file.header, file.unit);
    let count = header.filled().count();
    ensure!(
        count <= MAX_COLUMNS && count * file.rows.len() <= MAX_CELLS,
        "a table has at most {MAX_COLUMNS} columns, and {} million cells",
        MAX_CELLS / 1_000_000
    );
    let mut columns: Vec<Column> = Vec::new();
    for (at, written) in header.cells.iter().enumerate() {
        let heading = match written {
            _ if written.is_empty() => continue,
            signs if name_key(signs).is_empty() => format!("column {}", at + 1),
            heading => heading.clone(),
        };
        let key = name_key(&heading);
        if columns.iter().any(|(_, other)| name_key(other) == key) {
            let number = header.number;
            bail!("{unit} {number}: two columns are named `{key}`; rename one");
        }
        columns.push((at, heading));
    }
    for row in &file.rows {
        // A data frame's export numbers its rows under an empty first heading.
        let stray = (row.cells.iter().enumerate())
            .filter(|(at, cell)| *at > 0 || cell.parse::<u64>().is_err())
            .find(|(at, cell)| !cell.is_empty() && header.cell(*at).is_empty());
        if let Some((at, _)) = stray {
            let (number, cell) = (row.number, at + 1);
            bail!("{unit} {number}: cell {cell} has no heading; name its column");
        }
    }
    Ok(columns)
}

fn warnings(file: &Table, (at, heading): &Column) -> Vec<ImportNote> {
    let (mut shortened, mut failed, mut pointed) = (Vec::new(), Vec::new(), Vec::new());
    let (mut has_decimal_points, mut unsure, mut orders) = (false, Vec::new(), Vec::new());
    for row in &file.rows {
        let cell = row.cell(*at);
        let Cell {
            figure,
            date_or_time,
            ..
        } = Cell::new(cell);
        if let Some(DateOrTime::EitherDate(_)) = date_or_time {
            unsure.push((row.number, cell));
        }
        orders.extend(
            date_or_time
                .and_then(DateOrTime::order)
                .filter(|it| !orders.contains(it)),
        );
        match figure {
            Some(CellNumber::Shortened) => shortened.push((row.number, cell)),
            Some(CellNumber::Grouped(_, '.')) => pointed.push((row.number, cell)),
            Some(figure) => has_decimal_points |= figure.decimal_mark() == Some('.'),
            None if is_error(cell) => failed.push((row.number, cell)),
            None => {}
        }
    }
    pointed.retain(|_| !has_decimal_points);
    unsure.retain(|_| orders.len() != 1);
    let is_data = heading.len() > 4 && CellNumber::read(heading).is_some();
    let headless = Vec::from_iter(is_data.then_some((file.header.number, &**heading)));
    let warn = |(cells, what): (Vec<(usize, &str)>, &str)| {
        let (_, example) = cells.first()?;
        let numbers = Vec::from_iter(cells.iter().take(MAX_PLACES).map(|(number, _)| *number));
        let more = match cells.len() - numbers.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        let rows = describe_positions(file.unit, &numbers);
        Some(ImportNote::Warning(format!(
            "column `{heading}`, {rows}{more}: `{example}` {what}"
        )))
    };
    let all = [
        (
            shortened,
            "is a number that the spreadsheet has shortened, so a look-up cannot find it; format the column as text, and type it again",
        ),
        (failed, "is a formula's error, and a caller may hear it"),
        (
            pointed,
            "is looked up as a whole number, with a point between its thousands",
        ),
        (
            unsure,
            "may have its day or its month first, so a look-up of a date cannot find it; save dates as 2027-01-31, or the sheet as .xlsx",
        ),
        (
            headless,
            "is taken for a heading; if it is data, add a row of headings above it",
        ),
    ];
    all.into_iter().filter_map(warn).collect()
}
