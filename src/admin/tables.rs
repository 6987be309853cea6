//! `tipring tables`.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Subcommand;
use encoding_rs::Encoding;

use super::{Console, Data};
use crate::flow::text_of;

/// Enough to pass the store's own limit in any encoding, so that the store refuses what is cut here.
const MAX_READ_BYTES: u64 = 128 << 20;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Fill a table from a CSV file with a row of headings, replacing what it held
    Import {
        table: String,
        #[arg(value_name = "FILE.csv")]
        file: PathBuf,
        /// Of a file with no byte order mark, such as windows-1252
        #[arg(long, default_value = "utf-8")]
        encoding: String,
    },
    /// Write a table as CSV, to a file or else to standard output
    Export {
        table: String,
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

impl Command {
    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        match self {
            Command::Import {
                table,
                file,
                encoding,
            } => {
                let failed = || format!("cannot import {}", file.display());
                let text = read(&data.path(&file)?, &encoding).with_context(failed)?;
                let import =
                    data.change(|store| store.import_table(&table, &text).with_context(failed));
                console.line(format_args!("rows imported: {}", import.await?))?;
            }
            Command::Export { table, file } => {
                let csv = data.read()?.export_table(&table)?;
                match file {
                    Some(file) => write(&data.path(&file)?, &csv)
                        .with_context(|| format!("cannot write {}", file.display()))?,
                    None => console.line(csv.strip_suffix('\n').unwrap_or(&csv))?,
                }
            }
            Command::List => console.list(&data.read()?.tables()?, |it| {
                format!("{}  {} rows  {}", it.name, it.rows, it.columns.join(", "))
            })?,
            Command::Show { table, limit } => console
                .list(&data.read()?.named_rows(&table, &[], limit)?, |row| {
                    Vec::from_iter(row.values().map(text_of)).join("  ")
                })?,
            Command::Delete { table } => data.read()?.delete_table(&table)?,
        }
        Ok(())
    }
}

pub(super) fn read(file: &Path, label: &str) -> anyhow::Result<String> {
    let encoding = Encoding::for_label(label.as_bytes())
        .with_context(|| format!("`{label}` is not an encoding; try windows-1252"))?;
    let mut bytes = Vec::new();
    File::open(file)?
        .take(MAX_READ_BYTES)
        .read_to_end(&mut bytes)?;
    let (text, used, malformed) = encoding.decode(&bytes);
    anyhow::ensure!(
        !malformed,
        "it is not {} text; save it as UTF-8, or name its encoding, as in --encoding windows-1252",
        used.name()
    );
    Ok(text.into_owned())
}

/// Excel reads a file as UTF-8 only if it starts with a byte order mark.
pub(super) fn write(file: &Path, csv: &str) -> std::io::Result<()> {
    let mut options = OpenOptions::new();
    let options = options.write(true).create(true).truncate(true).mode(0o600);
    write!(options.open(file)?, "\u{feff}{csv}")
}
