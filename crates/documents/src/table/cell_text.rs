//! Formats a workbook's numbers, dates and times as the text that a cell shows.

use calamine::{Data, ExcelDateTime};

/// A spreadsheet keeps no more digits of a number than this.
const PRECISION: usize = 15;

pub(super) fn cell_text(value: &Data, format: &str) -> String {
    match value {
        Data::Float(value) => format_number(*value, format),
        Data::Int(value) => format_number(*value as f64, format),
        Data::DateTime(value) => format_date_time(value),
        Data::DateTimeIso(written) => trim_zero_time(&written.replace('T', " ")),
        Data::DurationIso(written) => match written.parse::<jiff::SignedDuration>() {
            Ok(duration) => format_duration(duration.as_secs()),
            Err(_) => written.clone(),
        },
        other => other.to_string(),
    }
}

/// With the leading zeros, the decimals and the percent sign of its format, and with no digit rounded away.
pub(super) fn format_number(value: f64, format: &str) -> String {
    if value.abs() >= 10_f64.powi(PRECISION as i32) {
        // The last digits are lost, and this spelling says so.
        return format!("{value:.*E}", PRECISION - 1).replace('E', "E+");
    }
    let format = placeholders(format);
    let percent = if format.contains('%') { "%" } else { "" };
    let size = value.abs() * if percent.is_empty() { 1.0 } else { 100.0 };
    // Sums leave noise in the digits that a spreadsheet never shows.
    let size: f64 = format!("{size:.*e}", PRECISION - 1).parse().unwrap_or(size);
    let size = size.to_string();
    let (whole, fraction) = size.split_once('.').unwrap_or((&size, ""));
    let (before, after) = format.split_once('.').unwrap_or((&format, ""));
    let width = before.trim_start_matches('#').replace('%', "").len();
    let decimals = after.matches('0').count();
    let sign = if value < 0.0 { "-" } else { "" };
    let point = if decimals + fraction.len() > 0 {
        "."
    } else {
        ""
    };
    format!("{sign}{whole:0>width$}{point}{fraction:0<decimals$}{percent}")
}

/// The `0`, `#`, `.` and `%` of a number format's first section (ECMA-376, part 1, 18.8.31).
fn placeholders(format: &str) -> String {
    let (mut kept, mut letters) = (String::new(), format.chars().take(255));
    while let Some(letter) = letters.next() {
        match letter {
            ';' => break,
            '"' => _ = letters.find(|c| *c == '"'),
            '[' => _ = letters.find(|c| *c == ']'),
            '\\' | '_' | '*' => _ = letters.next(),
            // Scientific notation and fractions are read as the plain number.
            'E' | 'e' | '/' => return String::new(),
            '0' | '#' | '.' | '%' => kept.push(letter),
            _ => {}
        }
    }
    kept
}

/// As a flow writes dates and times: `2027-01-04`, `09:30`, or both.
fn format_date_time(value: &ExcelDateTime) -> String {
    if value.is_duration() || value.as_f64() < 1.0 {
        return format_duration((value.as_f64() * 86_400.0).round() as i64);
    }
    let (year, month, day, hour, minute, second, _) = value.to_ymd_hms_milli();
    trim_zero_time(&format!(
        "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"
    ))
}

fn trim_zero_time(whole: &str) -> String {
    let short = whole.strip_suffix(" 00:00:00");
    short.or(whole.strip_suffix(":00")).unwrap_or(whole).into()
}

fn format_duration(seconds: i64) -> String {
    let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
    let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
    trim_zero_time(&format!(
        "{sign}{hours:02}:{minutes:02}:{:02}",
        seconds % 60
    ))
}
