//! Reads the files that people supply: knowledge into passages, spreadsheets and vCards into tables or
//! people, and calendars into holidays.

pub mod calendar;
pub mod directory;
mod docx;
mod format;
mod markdown;
mod pdf;
mod plain;
mod subprocess;
pub mod table;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use format::FileFormat;
pub use subprocess::serve_if_child;
use tipring_language::knowledge::{Block, Knowledge, Passage, passages};
use tipring_language::speakable::MAX_UTTERANCE_CHARS;

const MAX_FILE_BYTES: u64 = 50 << 20;
/// About 2,500 pages.
const MAX_TEXT_BYTES: usize = 8 << 20;
const MAX_PASSAGES: usize = 50_000;

/// The total for a file's passages, each of which repeats its headings.
const MAX_PASSAGE_BYTES: usize = 4 * MAX_TEXT_BYTES;

/// The passages of some knowledge, and what could not be read.
#[derive(Default, Serialize, Deserialize)]
pub struct ExtractedText {
    pub passages: Vec<Passage>,
    /// A sentence for each part that could not be read.
    pub unread: Vec<String>,
}

/// What was extracted from each file, by its name and the hash of its contents.
type ExtractionCache = HashMap<(PathBuf, [u8; 32]), Arc<ExtractedText>>;

/// For the last flow that had any file. The editor saves and tries one flow over and over.
static CACHE: Mutex<Option<ExtractionCache>> = Mutex::new(None);

/// Why a flow's knowledge cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    #[error("cannot use the knowledge file {}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("the knowledge is over the limit of {MAX_PASSAGES} passages; leave some of it out")]
    TooMuch,
    #[error(
        "the text that starts \"{0}\" is over the limit of {MAX_UTTERANCE_CHARS} characters for what is spoken at once; split it"
    )]
    TooLong(String),
}

/// The passages of a flow's `knowledge:`, whose files are relative to `folder`.
pub fn read(knowledge: &[Knowledge], folder: &Path) -> Result<Vec<Passage>, DocumentError> {
    read_with(knowledge, |file| file_bytes(&folder.join(file))).map(|all| all.passages)
}

/// `fetch` gives the contents of each file that is named.
pub fn read_with(
    knowledge: &[Knowledge],
    mut fetch: impl FnMut(&Path) -> Result<Vec<u8>>,
) -> Result<ExtractedText, DocumentError> {
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut all, mut unread, mut extracted) = (Vec::new(), Vec::new(), ExtractionCache::new());
    // cargo builds no program for the library's own tests.
    let read = if cfg!(test) {
        read_file
    } else {
        subprocess::read
    };
    let mut extract = |path: &Path, bytes: Vec<u8>| {
        let key = (path.to_owned(), Sha256::digest(&bytes).into());
        let known = cache().as_ref().and_then(|all| all.get(&key).cloned());
        let found = known.map_or_else(|| read(path, bytes).map(Arc::new), Ok)?;
        extracted.insert(key, found.clone());
        Ok(found)
    };
    for source in knowledge {
        match source {
            Knowledge::Text(text) => all.extend(passages(&plain::blocks(text))),
            Knowledge::Pair { questions, answer } => all.push(Passage::pair(questions, answer)),
            Knowledge::File(path) => {
                let found = fetch(path).and_then(|bytes| extract(path, bytes));
                let found = found.map_err(|error| DocumentError::File {
                    cause: format!("{error:#}"),
                    path: path.clone(),
                })?;
                all.extend_from_slice(&found.passages);
                let notes = found.unread.iter();
                unread.extend(notes.map(|note| format!("{}: {note}", path.display())));
            }
        }
        if all.len() > MAX_PASSAGES {
            return Err(DocumentError::TooMuch);
        }
    }
    if !extracted.is_empty() {
        *cache() = Some(extracted);
    }
    for passage in &all {
        let mut texts = (passage.questions.iter()).chain([&passage.heading, &passage.words]);
        texts.try_for_each(|text| check_spoken_length(text))?;
    }
    Ok(ExtractedText {
        passages: all,
        unread,
    })
}

/// Refuses a text that is too long to be spoken at once.
pub fn check_spoken_length(text: &str) -> Result<(), DocumentError> {
    match text.chars().nth(MAX_UTTERANCE_CHARS) {
        Some(_) => Err(DocumentError::TooLong(text.chars().take(40).collect())),
        None => Ok(()),
    }
}

/// A knowledge file's contents, within the limit.
pub fn file_bytes(path: &Path) -> Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    ensure!(fs::metadata(path)?.is_file(), "it is not a file");
    read_limited(File::open(path)?, MAX_FILE_BYTES)
}

fn read_file(path: &Path, bytes: Vec<u8>) -> Result<ExtractedText> {
    let (blocks, unread) = match format::detect(path, &bytes)? {
        FileFormat::Plain => (plain::blocks(&decode_knowledge_text(&bytes)?), Vec::new()),
        FileFormat::Markdown => markdown::blocks(&decode_knowledge_text(&bytes)?),
        FileFormat::Table => drop_error_cells(table::block(&decode_knowledge_text(&bytes)?)?),
        FileFormat::Pdf => pdf::blocks(bytes)?,
        FileFormat::Word => docx::blocks(bytes)?,
    };
    let passages = passages(&blocks);
    ensure!(
        !passages.is_empty(),
        "it holds no text to answer from{}; fill it in or, if it is a scan, have its text recognised",
        String::from_iter(unread.iter().map(|note| format!(" ({note})")))
    );
    ensure!(passages.len() <= MAX_PASSAGES, DocumentError::TooMuch);
    let sizes = passages.iter().map(|it| it.heading.len() + it.words.len());
    ensure!(
        sizes.sum::<usize>() <= MAX_PASSAGE_BYTES,
        "its passages are over the limit of {} MiB; split it, or shorten its headings",
        MAX_PASSAGE_BYTES >> 20
    );
    Ok(ExtractedText { passages, unread })
}

/// A table without the cells in which its spreadsheet shows an error, such as `#REF!`, and a note of the first.
fn drop_error_cells(mut table: Block) -> (Vec<Block>, Vec<String>) {
    let is_error = |cell: &&mut String| {
        *cell == "#N/A"
            || cell.starts_with('#') && cell.ends_with(['!', '?']) && !cell.contains(' ')
    };
    let errors = match &mut table {
        Block::Table(rows) => {
            let cells = rows.iter_mut().flatten();
            Vec::from_iter(cells.filter(is_error).map(std::mem::take))
        }
        _ => Vec::new(),
    };
    let note = errors
        .first()
        .map(|first| format!("cells that show an error, such as {first}, were not read"));
    (vec![table], Vec::from_iter(note))
}

/// The lines of running headers and footers, once each. They hold addresses, phone numbers and conditions.
fn header_footer_blocks(lines: impl IntoIterator<Item = String>) -> impl Iterator<Item = Block> {
    let lines = indexmap::IndexSet::<String>::from_iter(lines).into_iter();
    let is_name = |line: &String| {
        let mut words = line.split_whitespace();
        words.all(|word| {
            !word.starts_with(char::is_lowercase)
                && !word.contains(|c: char| c.is_numeric() || c == '@')
        })
    };
    let facts = lines.filter(move |line| !is_name(line));
    [Block::Break]
        .into_iter()
        .chain(facts.map(Block::Paragraph))
}

/// A digit as a superscript, which is not spoken. A footnote's mark would otherwise make "$50" into "$501".
fn superscript(c: char) -> char {
    let digit = c
        .to_digit(10)
        .and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize));
    digit.unwrap_or(c)
}

fn read_limited(source: impl Read, limit_bytes: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit_bytes + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= limit_bytes,
        "it is over the limit of {} MiB; split it",
        limit_bytes >> 20
    );
    Ok(bytes)
}

fn check_text_size(bytes: usize) -> Result<()> {
    ensure!(
        bytes <= MAX_TEXT_BYTES,
        "its text is over the limit of {} MiB; split it",
        MAX_TEXT_BYTES >> 20
    );
    Ok(())
}

/// Text, in whichever encoding it was saved.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // With no hint of a Western origin, a lone "£" is taken for a Polish letter.
    let (text, ..) = detector
        .guess(Some(b"uk"), Utf8Detection::Allow)
        .decode(bytes);
    ensure!(!text.contains('\0'), "it is not text; save it as UTF-8");
    Ok(text)
}

fn decode_knowledge_text(bytes: &[u8]) -> Result<String> {
    let text = decode_text(bytes)?;
    check_text_size(text.len())?;
    Ok(text
        .replace("\r\n", "\n")
        .replace(['\r', '\u{b}', '\u{c}', '\u{2028}', '\u{2029}'], "\n")
        .replace('\u{a0}', " "))
}
