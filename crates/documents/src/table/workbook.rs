//! Reads the sheets of an Excel or LibreOffice workbook (.xlsx, .xls or .ods) through `calamine`.

use std::io::{self, Cursor};
use std::panic::catch_unwind;

use anyhow::{Context, Result, anyhow};
use calamine::{
    Data, Dimensions, Ods, Range, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions, Xlsx,
};
use zip::ZipArchive;

use super::cell_text::cell_text;
use super::delimited::unescape_cell;
use super::limits::{self, Budget, MAX_CELLS, UNREADABLE};
use super::{Grid, SheetRow, ods};

const ZIP: &[u8] = b"PK\x03\x04";
/// Of `.xls`, and of any Office file that has a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

type Bytes<'a> = Cursor<&'a [u8]>;

/// By its contents, since a file's name is often wrong or lost.
pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

/// Every sheet, with each cell as the text that it shows.
pub fn workbook(bytes: &[u8]) -> Result<Vec<Grid>> {
    // The library panics on some damaged files.
    catch_unwind(|| read(Cursor::new(bytes))).map_err(|_| anyhow!(UNREADABLE))?
}

fn read(source: Bytes) -> Result<Vec<Grid>> {
    if source.get_ref().starts_with(COMPOUND_FILE) {
        let mut options = XlsOptions::default();
        options.max_cells = MAX_CELLS;
        let book = Xls::new_with_options(source, options);
        if let Err(XlsError::CellLimitExceeded { requested, .. }) = book {
            Budget::default().spend(requested, 0)?;
        }
        return each_sheet(book.context(UNREADABLE)?, |book, name, sheet| {
            let range = book.worksheet_range(name).context(UNREADABLE)?;
            let is_number = |value: &Data| matches!(value, Data::Float(_) | Data::Int(_));
            sheet.lacks_formats = range.used_cells().any(|(.., value)| is_number(value));
            sheet.add_range(&range)?;
            sheet.fill_merged(&book.merge_cells_by_sheet_name(name).context(UNREADABLE)?)
        });
    }
    let mut archive = ZipArchive::new(source.clone()).context(UNREADABLE)?;
    limits::check_unpacked(&mut archive)?;
    if let Ok(content) = archive.by_name("content.xml") {
        let layouts = ods::layouts(&io::read_to_string(content).context(UNREADABLE)?)?;
        let mut layouts = layouts.into_iter();
        return each_sheet(
            Ods::new(source).context(UNREADABLE)?,
            |book, name, sheet| {
                let layout = layouts.next().context(UNREADABLE)?;
                sheet.add_range(&book.worksheet_range(name).context(UNREADABLE)?)?;
                for (Dimensions { start, end }, text) in &layout.numbers {
                    for row in start.0..=end.0 {
                        (start.1..=end.1)
                            .try_for_each(|at| sheet.put(row as usize, at as usize, text))?;
                    }
                }
                sheet.fill_merged(&layout.merged)
            },
        );
    }
    each_sheet(Xlsx::new(source).context(UNREADABLE)?, xlsx_sheet)
}

/// Cell by cell, so that one cell far from the rest costs nothing.
fn xlsx_sheet(book: &mut Xlsx<Bytes>, name: &str, sheet: &mut Sheet) -> Result<()> {
    let mut cells = book.worksheet_cells_reader(name).context(UNREADABLE)?;
    while let Some((cell, style)) = cells.next_cell_with_style_id().context(UNREADABLE)? {
        let style = cells.styles().get(style);
        let format = style.and_then(|style| style.number_format.as_ref());
        let format = format.map_or("", |format| &format.format_code);
        let (row, column) = cell.get_position();
        let shown = cell_text(&cell.get_value().clone().into(), format);
        sheet.put(row as usize, column as usize, &shown)?;
    }
    drop(cells);
    sheet.fill_merged(&book.merge_cells_by_sheet_name(name).context(UNREADABLE)?)
}

fn each_sheet<'a, Book: Reader<Bytes<'a>>>(
    mut book: Book,
    mut read: impl FnMut(&mut Book, &str, &mut Sheet) -> Result<()>,
) -> Result<Vec<Grid>> {
    let (mut sheet, mut grids) = (Sheet::default(), Vec::new());
    for listed in book.sheets_metadata().to_owned() {
        if listed.typ == SheetType::WorkSheet {
            read(&mut book, &listed.name, &mut sheet)?;
            grids.push(Grid {
                name: Some(listed.name),
                unit: "row",
                separator: None,
                is_hidden: listed.visible != SheetVisible::Visible,
                lacks_formats: sheet.lacks_formats,
                rows: sheet.take_rows(),
            });
        }
    }
    Ok(grids)
}

/// The sheet that is being read. Its budget is the whole workbook's.
#[derive(Default)]
struct Sheet {
    rows: std::collections::BTreeMap<usize, Vec<String>>,
    lacks_formats: bool,
    budget: Budget,
}

impl Sheet {
    fn put(&mut self, row: usize, column: usize, text: &str) -> Result<()> {
        let text = unescape_cell(text);
        if !text.is_empty() {
            let cells = self.rows.entry(row).or_default();
            let added = (column + 1).saturating_sub(cells.len());
            self.budget.spend(added, text.len())?;
            cells.resize(cells.len() + added, String::new());
            text.clone_into(&mut cells[column]);
        }
        Ok(())
    }

    fn add_range(&mut self, range: &Range<Data>) -> Result<()> {
        let (top, left) = range.start().unwrap_or_default();
        range.used_cells().try_for_each(|(row, column, value)| {
            self.put(
                top as usize + row,
                left as usize + column,
                &cell_text(value, ""),
            )
        })
    }

    /// A cell that is merged down several rows, such as a department's, belongs to each of them.
    fn fill_merged(&mut self, regions: &[Dimensions]) -> Result<()> {
        for region in regions.iter().filter(|it| it.start.0 < it.end.0) {
            let (top, column) = (region.start.0 as usize, region.start.1 as usize);
            let first = self.rows.get(&top).and_then(|cells| cells.get(column));
            let Some(text) = first.filter(|text| !text.is_empty()).cloned() else {
                continue;
            };
            let below = self.rows.range(top + 1..=region.end.0 as usize);
            for row in Vec::from_iter(below.map(|(row, _)| *row)) {
                self.put(row, column, &text)?;
            }
        }
        Ok(())
    }

    /// Without the empty columns to the left of everything.
    fn take_rows(&mut self) -> Vec<SheetRow> {
        let rows = std::mem::take(&mut self.rows);
        let indent = |cells: &Vec<String>| cells.iter().take_while(|it| it.is_empty()).count();
        let margin = rows.values().map(indent).min().unwrap_or(0);
        let mut next = 0;
        let row = |(at, mut cells): (usize, Vec<String>)| {
            cells.drain(..margin);
            SheetRow {
                number: at + 1,
                is_after_gap: at > std::mem::replace(&mut next, at + 1),
                cells,
            }
        };
        rows.into_iter().map(row).collect()
    }
}
