//! Limits on a table's size, checked before a small file can unpack into a large one.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

pub(super) const UNREADABLE: &str =
    "it is not a workbook that can be read; save it again as .xlsx or CSV, with no password";

pub(super) const MAX_TEXT_BYTES: usize = 32 << 20;
/// With the empty ones among them.
pub const MAX_CELLS: usize = 5_000_000;
/// UTF-16 takes two bytes a letter.
const MAX_FILE_BYTES: u64 = 2 * MAX_TEXT_BYTES as u64;
const MAX_UNPACKED_BYTES: u64 = 128 << 20;
/// Each style takes many times its text's size in memory.
const MAX_STYLE_BYTES: u64 = 16 << 20;

/// A table's file, within the limit.
pub fn file_bytes(path: &Path) -> Result<Vec<u8>> {
    crate::read_limited(File::open(path)?, MAX_FILE_BYTES)
}

/// The cells and text that a file's sheets have used so far.
#[derive(Default)]
pub(super) struct Budget {
    cells: usize,
    text_bytes: usize,
}

impl Budget {
    pub fn spend(&mut self, cells: usize, text_bytes: usize) -> Result<()> {
        self.cells = self.cells.saturating_add(cells);
        self.text_bytes = self.text_bytes.saturating_add(text_bytes);
        ensure!(
            self.cells <= MAX_CELLS && self.text_bytes <= MAX_TEXT_BYTES,
            "it is over the limit of {} million cells or {} MB of text; save only the part that is needed",
            MAX_CELLS / 1_000_000,
            MAX_TEXT_BYTES >> 20
        );
        Ok(())
    }
}

/// Unpacks every part and keeps none, since the sizes that an archive declares may be false.
pub(super) fn check_unpacked(archive: &mut ZipArchive<Cursor<&[u8]>>) -> Result<()> {
    let mut left = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).context(UNREADABLE)?;
        let is_styles = part
            .name_raw()
            .to_ascii_lowercase()
            .ends_with(b"styles.xml");
        let most = left.min(if is_styles { MAX_STYLE_BYTES } else { left });
        let size = io::copy(&mut part.take(most + 1), &mut io::sink()).context(UNREADABLE)?;
        ensure!(
            size <= most,
            "unpacked, it is over the limit of {} MB ({} MB for its styles); save the sheet as CSV",
            MAX_UNPACKED_BYTES >> 20,
            MAX_STYLE_BYTES >> 20
        );
        left -= size;
    }
    Ok(())
}
