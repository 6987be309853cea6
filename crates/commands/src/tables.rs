//! `tipring tables`: imports, shows and exports the tables that flows read and write.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use serde_json::{Map, Value};
use tipring_documents::table::{self, Grid, Table};
use tipring_flow::text_of;
use tipring_store::TableSummary;

use crate::import_note::FileNote;
use crate::prelude::*;

#[derive(Subcommand)]
pub(crate) enum TablesCommand {
    /// Fill a table from a CSV file or a workbook with a row of headings, replacing what it held
    Import {
        table: String,
        file: PathBuf,
        /// Of a workbook [default: the first]
        #[arg(long, value_name = "NAME")]
        sheet: Option<String>,
        /// Of a file with no byte order mark, such as windows-1252
        #[arg(long, default_value = "utf-8")]
        encoding: String,
    },
    /// Write a table as CSV, to a file or else to standard output
    Export {
        table: String,
        /// CSV, or a workbook if it ends in .xlsx
        #[arg(value_name = "FILE.csv")]
        file: Option<PathBuf>,
    },
    /// List the tables, with their columns as a flow names them
    List,
    /// Show a table's first rows
    Show {
        table: String,
        #[arg(long, value_name = "N", default_value_t = 100)]
        limit: usize,
    },
    /// Erase a table
    Delete { table: String },
}

handlers!(TablesCommand, |data, out| {
    Admin: Import { table, file, sheet, encoding } -> FileNote => {
        let failed = || format!("cannot import {}", file.display());
        let rows = read_table(&data.path(&file)?, sheet.as_deref(), &encoding).with_context(failed)?;
        let (count, notes) = data.change(|store| store.replace_table(&table, rows).with_context(failed)).await?;
        out.line(format_args!("rows imported: {count}"))?;
        out.list(notes.iter().map(FileNote::from), FileNote::to_string)?
    },
    Admin: Export { table, file } => match file {
        None => {
            let csv = data.store()?.export_table(&table)?;
            out.line(csv.strip_suffix('\n').unwrap_or(&csv))?
        }
        Some(file) => {
            let (headings, rows) = data.store()?.whole_table(&table)?;
            crate::spreadsheet::write(&data.path(&file)?, &headings, [Ok(rows)])
                .with_context(|| format!("cannot write {}", file.display()))?
        }
    },
    Admin: List -> TableSummary => out.list(data.store()?.tables()?, |it| {
        format!("{}  {} rows  {}", it.name, it.rows, it.columns.join(", "))
    })?,
    Admin: Show { table, limit } -> Map<String, Value> => {
        let rows = data.store()?.named_rows(&table, &[], limit)?;
        out.list(rows, |row| Vec::from_iter(row.values().map(text_of)).join("  "))?
    },
    Admin: Delete { table } => data.store()?.delete_table(&table)?,
});

pub(super) fn read_table(file: &Path, sheet: Option<&str>, encoding: &str) -> Result<Table> {
    let bytes = table::file_bytes(file)?;
    let grids = match table::is_workbook(&bytes) {
        true => table::workbook(&bytes)?,
        false => vec![Grid::from_csv(&decode(&bytes, encoding)?)?],
    };
    Table::choose(grids, sheet, |grid| Some(grid.header_index()))
}

/// A text file, in the encoding of that name.
pub(super) fn read(file: &Path, encoding: &str) -> Result<String> {
    decode(&table::file_bytes(file)?, encoding)
}

fn decode(bytes: &[u8], label: &str) -> Result<String> {
    let encoding = Encoding::for_label(label.as_bytes())
        .with_context(|| format!("`{label}` is not an encoding; try windows-1252"))?;
    let (text, used, is_malformed) = encoding.decode(bytes);
    if is_malformed {
        let message = format!(
            "it is not {} text; save it as UTF-8, or name its encoding",
            used.name()
        );
        let example = format!("{message}, as in --encoding windows-1252");
        bail!(CommandError::at("encoding", message).on_command_line(example));
    }
    Ok(text.into_owned())
}
