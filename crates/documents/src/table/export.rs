//! Writes CSV that is safe to open in a spreadsheet: no cell becomes a formula or loses digits.

use csv::WriterBuilder;

use super::delimited::needs_formula_escape;

/// Excel shows a longer number with an exponent, and saves it so.
const MAX_SHOWN_DIGITS: usize = 11;

/// A phone number or a code, of which a spreadsheet would drop the `+`, the first zeros or the last digits.
fn is_misread_as_number(cell: &str) -> bool {
    let is_figures = (cell.chars()).all(|c| c.is_ascii_digit() || "+-.,()*# ".contains(c));
    is_figures
        && match cell.as_bytes() {
            [b'+', b'0'..=b'9' | b'(' | b' ', ..] | [b'0', b'0'..=b'9', ..] => !cell.ends_with(' '),
            digits => digits.len() > MAX_SHOWN_DIGITS && digits.iter().all(u8::is_ascii_digit),
        }
}

pub fn write_csv(headings: &[String], rows: &[Vec<String>]) -> csv::Result<String> {
    // Both Excel and LibreOffice take a cell that starts with a tab for text, and show no mark for it.
    let guard = |cell: &String| match cell {
        _ if is_misread_as_number(cell) => format!("\t{cell}"),
        _ if needs_formula_escape(cell) => format!("'{cell}"),
        _ => cell.clone(),
    };
    // Where the list separator is a semicolon or a tab, a spreadsheet would start a new cell at a bare one.
    let risky = |cell: &String| cell.contains([';', '\t', '|']) || is_misread_as_number(cell);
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
