//! Reads what `calamine` leaves out of an OpenDocument spreadsheet: its size, number formats and merged cells.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use calamine::Dimensions;
use regex::Regex;

use super::cell_text::format_number;
use super::limits::{Budget, UNREADABLE};

/// Of one sheet.
#[derive(Default)]
pub(super) struct Layout {
    /// The numbers whose text is not the bare value.
    pub numbers: Vec<(Dimensions, String)>,
    pub merged: Vec<Dimensions>,
}

/// Each sheet's, in order. Refuses a file that is too large once its repeats are made, as the library makes them.
pub(super) fn layouts(content: &str) -> Result<Vec<Layout>> {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:-repeated|text:c)\s*=\s*["']([^"']*)"#).expect("a valid pattern")
    });
    // Either could hide what looks like a tag, and no spreadsheet writes them.
    ensure!(
        !content.contains("<!--") && !content.contains("<![CDATA["),
        UNREADABLE
    );
    let (mut budget, mut layouts) = (Budget::default(), Vec::new());
    // The reader fills the rectangle around the cells that hold anything.
    let (mut height, mut width) = (0_usize, 0_usize);
    let (mut row, mut column, mut row_repeats, mut copies) = (0_usize, 0_usize, 1, 0);
    // The tag and the place of the filled cell that is open, and its text.
    let (mut open, mut shown) = (None, String::new());
    for piece in content.split('<') {
        let count = || {
            let counts = COUNT.captures_iter(piece);
            let counts = counts.map(|found| found[1].parse().unwrap_or(usize::MAX));
            counts.max().unwrap_or(1).max(1)
        };
        let name = piece.split([' ', '\t', '\r', '\n', '>']).next();
        let text_bytes = match name.unwrap_or_default().trim_end_matches('/') {
            "table:table" => {
                (height, width, row, copies, open) = (0, 0, 0, 0, None);
                layouts.push(Layout::default());
                0
            }
            "table:table-row" => {
                (row_repeats, column, copies) = (count(), 0, 0);
                row = row.saturating_add(row_repeats);
                0
            }
            "table:table-cell" | "table:covered-table-cell" => {
                let repeats = count();
                column = column.saturating_add(repeats);
                let is_filled = piece.contains("value") || piece.contains("table:formula");
                copies = repeats.saturating_mul(row_repeats) * usize::from(is_filled);
                open = None;
                shown.clear();
                if is_filled && row >= row_repeats {
                    let before = height * width;
                    (height, width) = (row, width.max(column));
                    budget.spend(height.saturating_mul(width) - before, 0)?;
                    let start = ((row - row_repeats) as u32, (column - repeats) as u32);
                    let end = (row as u32 - 1, column as u32 - 1);
                    open = Some((piece, Dimensions { start, end }));
                }
                // A value or a formula may be long. The rest of a tag is not.
                piece.len().saturating_sub(256)
            }
            "/table:table-cell" => {
                if let Some(((tag, place), layout)) = open.take().zip(layouts.last_mut()) {
                    layout.add(tag, place, &shown);
                }
                0
            }
            "text:s" => count().saturating_add(piece.len()),
            name => {
                // A comment's paragraphs come before the cell's own.
                if name == "text:p" {
                    shown.clear();
                }
                let text = piece.split_once('>').map_or("", |(_, text)| text);
                shown.push_str(text);
                text.len()
            }
        };
        budget.spend(0, text_bytes.saturating_mul(copies))?;
    }
    Ok(layouts)
}

impl Layout {
    fn add(&mut self, tag: &str, place: Dimensions, shown: &str) {
        let attribute = |start: &str| tag.split_once(start)?.1.split('"').next();
        let spanned = attribute("table:number-rows-spanned=\"").and_then(|it| it.parse().ok());
        if let Some(rows @ 2_u32..) = spanned {
            let end = (place.start.0.saturating_add(rows - 1), place.start.1);
            self.merged.push(Dimensions { end, ..place });
        }
        if let Some(value) = attribute("office:value=\"").and_then(|it| it.parse().ok()) {
            let is_percentage = attribute("office:value-type=\"") == Some("percentage");
            let percent = if is_percentage { "%" } else { "" };
            let bare = format_number(value, percent);
            let format = placeholders(&bare, shown).unwrap_or_default();
            let text = format_number(value, &(format + percent));
            if is_percentage || text != bare {
                self.numbers.push((place, text));
            }
        }
    }
}

/// The format that gives `bare` the zeros that it is `shown` with. Counting digits needs no locale.
fn placeholders(bare: &str, shown: &str) -> Option<String> {
    let shown = shown.trim_start_matches(|c: char| !c.is_ascii_digit());
    // Swiss thousands are separated by an apostrophe.
    let shown = shown.replace("&apos;", "");
    let figure = shown.split(char::is_alphabetic).next()?;
    let digits = figure.replace(|c: char| !c.is_ascii_digit(), "");
    let whole = bare.trim_start_matches('-').split(['.', '%']).next()?;
    let rest = digits.trim_start_matches('0');
    let width = match whole {
        "0" if digits.starts_with('0') => figure.split(['.', ',']).next()?.matches('0').count(),
        _ if rest.starts_with(whole) => digits.len() - rest.len() + whole.len(),
        _ => return None,
    };
    let decimals = digits.len() - width;
    Some(format!("{}.{}", "0".repeat(width), "0".repeat(decimals)))
}
