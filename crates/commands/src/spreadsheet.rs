//! Rows as a file for a spreadsheet: a workbook if its name ends in `.xlsx`, and otherwise CSV.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::ensure;
use rust_xlsxwriter::{Format, Workbook};

use tipring_documents::table::write_csv;

/// A workbook is built in memory.
const MAX_WORKBOOK_ROWS: u32 = 100_000;
/// A longer number may be a phone's or an order's, and is kept as text.
const MAX_QUANTITY_CHARS: usize = 6;
const MAX_COLUMN_PIXELS: u32 = 400;

type Rows = Vec<Vec<String>>;

/// The rows come a page at a time, so that a long CSV file needs no more memory than a short one.
pub(super) fn write(
    path: &Path,
    headings: &[String],
    pages: impl IntoIterator<Item = anyhow::Result<Rows>>,
) -> anyhow::Result<()> {
    let mut options = OpenOptions::new();
    let options = options.write(true).create(true).truncate(true).mode(0o600);
    if path
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("xlsx"))
    {
        let bytes = workbook(headings, pages)?;
        return Ok(options.open(path)?.write_all(&bytes)?);
    }
    let mut file = options.open(path)?;
    // Excel reads a file as UTF-8 only if it starts with a byte order mark.
    write!(file, "\u{feff}{}", write_csv(headings, &[])?)?;
    for page in pages {
        if let [first, rest @ ..] = &page?[..] {
            file.write_all(write_csv(first, rest)?.as_bytes())?;
        }
    }
    Ok(())
}

fn workbook(
    headings: &[String],
    pages: impl IntoIterator<Item = anyhow::Result<Rows>>,
) -> anyhow::Result<Vec<u8>> {
    let mut book = Workbook::new();
    let (sheet, text) = (book.add_worksheet(), Format::new().set_num_format("@"));
    sheet.write_row_with_format(0, 0, headings, &Format::new().set_bold())?;
    let mut row = 0;
    for page in pages {
        for cells in page? {
            row += 1;
            ensure!(
                row <= MAX_WORKBOOK_ROWS,
                "a workbook takes up to {MAX_WORKBOOK_ROWS} rows; export fewer, or write a .csv file"
            );
            for (column, cell) in (0..).zip(&cells) {
                match quantity(cell) {
                    Some(number) => sheet.write_number(row, column, number)?,
                    None => sheet.write_string_with_format(row, column, cell, &text)?,
                };
            }
        }
    }
    sheet.set_freeze_panes(1, 0)?;
    sheet.set_autofit_max_width(MAX_COLUMN_PIXELS).autofit();
    Ok(book.save_to_buffer()?)
}

/// A short number that a spreadsheet shows just as it is written.
fn quantity(cell: &str) -> Option<f64> {
    let number = cell.parse().ok().filter(|it: &f64| it.is_finite())?;
    (cell.len() <= MAX_QUANTITY_CHARS && number.to_string() == cell).then_some(number)
}
