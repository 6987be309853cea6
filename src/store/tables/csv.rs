//! CSV that is safe to open in a spreadsheet.

use csv::WriterBuilder;

use crate::documents::table::needs_guard;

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
