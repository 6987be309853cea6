//! `tipring tables`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Subcommand;
use encoding_rs::Encoding;
use serde_json::json;

use super::{CommandIo, SiteData};
use tipring_documents::table::{self, Grid, ImportNote, Table};
use tipring_flow::text_of;

#[derive(Subcommand)]
pub(super) enum TablesCommand {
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

impl TablesCommand {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        match self {
            TablesCommand::Import {
                table,
                file,
                sheet,
                encoding,
            } => {
                let failed = || format!("cannot import {}", file.display());
                let rows = read_table(&data.path(&file)?, sheet.as_deref(), &encoding)
                    .with_context(failed)?;
                let import =
                    data.change(|store| store.replace_table(&table, rows).with_context(failed));
                let (count, notes) = import.await?;
                console.line(format_args!("rows imported: {count}"))?;
                show_notes(&notes, console)?;
            }
            TablesCommand::Export { table, file: None } => {
                let csv = data.store()?.export_table(&table)?;
                console.line(csv.strip_suffix('\n').unwrap_or(&csv))?
            }
            TablesCommand::Export {
                table,
                file: Some(file),
            } => {
                let (headings, rows) = data.store()?.whole_table(&table)?;
                super::spreadsheet::write(&data.path(&file)?, &headings, [Ok(rows)])
                    .with_context(|| format!("cannot write {}", file.display()))?
            }
            TablesCommand::List => console.list(&data.store()?.tables()?, |it| {
                format!("{}  {} rows  {}", it.name, it.rows, it.columns.join(", "))
            })?,
            TablesCommand::Show { table, limit } => console
                .list(&data.store()?.named_rows(&table, &[], limit)?, |row| {
                    Vec::from_iter(row.values().map(text_of)).join("  ")
                })?,
            TablesCommand::Delete { table } => data.store()?.delete_table(&table)?,
        }
        Ok(())
    }
}

pub(super) fn read_table(
    file: &Path,
    sheet: Option<&str>,
    encoding: &str,
) -> anyhow::Result<Table> {
    let bytes = table::file_bytes(file)?;
    let grids = match table::is_workbook(&bytes) {
        true => table::workbook(&bytes)?,
        false => vec![Grid::from_csv(&decode(&bytes, encoding)?)?],
    };
    Table::choose(grids, sheet, |grid| Some(grid.header_index()))
}

/// As JSON, each is a `note` like any other line, with its `kind` and its `text` besides.
pub(super) fn show_notes(notes: &[ImportNote], console: &mut CommandIo) -> std::io::Result<()> {
    notes.iter().try_for_each(|note| {
        let mut item = json!(note);
        item["note"] = json!(note.to_string());
        console.item(&item, |_| note.to_string())
    })
}

pub(super) fn read(file: &Path, encoding: &str) -> anyhow::Result<String> {
    decode(&table::file_bytes(file)?, encoding)
}

fn decode(bytes: &[u8], label: &str) -> anyhow::Result<String> {
    let encoding = Encoding::for_label(label.as_bytes())
        .with_context(|| format!("`{label}` is not an encoding; try windows-1252"))?;
    let (text, used, malformed) = encoding.decode(bytes);
    anyhow::ensure!(
        !malformed,
        "it is not {} text; save it as UTF-8, or name its encoding, as in --encoding windows-1252",
        used.name()
    );
    Ok(text.into_owned())
}
