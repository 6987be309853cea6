//! Reads a flow's knowledge, and the files that it names, into passages.

mod docx;
mod draft;
mod markdown;
mod pdf;
mod plain;
pub(crate) mod table;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use sha2::{Digest, Sha256};

use crate::flow::Knowledge;
use crate::language::knowledge::{Block, Passage, passages};
pub use draft::{Draft, Files};

const MAX_FILE_BYTES: u64 = 50 << 20;
/// About 2,500 pages.
const MAX_TEXT_BYTES: usize = 8 << 20;
const MAX_PASSAGES: usize = 50_000;

/// Files' passages, by their names and the hashes of their contents.
type Cuttings = HashMap<(PathBuf, [u8; 32]), Arc<Vec<Passage>>>;

/// Those of the last flow that had any file. The editor saves and tries one flow over and over.
static LATEST: Mutex<Option<Cuttings>> = Mutex::new(None);

/// Why a flow's knowledge cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    #[error("cannot use the knowledge file {}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("the knowledge is over the limit of {MAX_PASSAGES} passages; leave some of it out")]
    TooMuch,
}

/// The passages of a flow's `knowledge:`, whose files are relative to `folder`.
pub fn read(knowledge: &[Knowledge], folder: &Path) -> Result<Vec<Passage>, DocumentError> {
    read_with(knowledge, |file| file_bytes(&folder.join(file)))
}

/// `fetch` gives the contents of each file that is named.
fn read_with(
    knowledge: &[Knowledge],
    mut fetch: impl FnMut(&Path) -> Result<Vec<u8>>,
) -> Result<Vec<Passage>, DocumentError> {
    let latest = || LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut all, mut cuttings) = (Vec::new(), Cuttings::new());
    let mut cut = |path: &Path, bytes: Vec<u8>| {
        let key = (path.to_owned(), Sha256::digest(&bytes).into());
        let known = latest().as_ref().and_then(|all| all.get(&key).cloned());
        let found = known.map_or_else(|| read_file(path, bytes).map(Arc::new), Ok)?;
        cuttings.insert(key, found.clone());
        Ok(found.to_vec())
    };
    for source in knowledge {
        match source {
            Knowledge::Text(text) => all.extend(passages(&plain::blocks(text))),
            Knowledge::Pair { questions, answer } => all.push(Passage::pair(questions, answer)),
            Knowledge::File(path) => {
                let found = fetch(path).and_then(|bytes| cut(path, bytes));
                all.extend(found.map_err(|error| DocumentError::File {
                    cause: format!("{error:#}"),
                    path: path.clone(),
                })?);
            }
        }
        if all.len() > MAX_PASSAGES {
            return Err(DocumentError::TooMuch);
        }
    }
    if !cuttings.is_empty() {
        *latest() = Some(cuttings);
    }
    Ok(all)
}

/// A knowledge file's contents, within the limit.
pub fn file_bytes(path: &Path) -> Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    ensure!(fs::metadata(path)?.is_file(), "it is not a file");
    at_most(File::open(path)?, MAX_FILE_BYTES)
}

fn read_file(path: &Path, bytes: Vec<u8>) -> Result<Vec<Passage>> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let blocks: Vec<Block> = match extension.to_str().unwrap_or_default() {
        "txt" | "text" => plain::blocks(&decode(&bytes)?),
        "md" | "markdown" => markdown::blocks(&decode(&bytes)?),
        "csv" | "tsv" => vec![table::block(&decode(&bytes)?)?],
        "pdf" => plain::blocks(&within_limit(pdf::text(bytes)?)?),
        "docx" => docx::blocks(bytes)?,
        _ => bail!("its kind is not one that is read; save it as .txt, .md, .csv, .pdf or .docx"),
    };
    let found = passages(&blocks);
    ensure!(
        !found.is_empty(),
        "it holds no text to answer from; fill it in or, if it is a scan, have its text recognised"
    );
    Ok(found)
}

fn at_most(source: impl Read, limit_bytes: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit_bytes + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= limit_bytes,
        "it is over the limit of {} MiB; split it",
        limit_bytes >> 20
    );
    Ok(bytes)
}

fn within_limit(text: String) -> Result<String> {
    ensure!(
        text.len() <= MAX_TEXT_BYTES,
        "its text is over the limit of {} MiB; split it",
        MAX_TEXT_BYTES >> 20
    );
    Ok(text)
}

/// A text file, in whichever encoding it was saved.
pub fn read_text(path: &Path) -> Result<String> {
    decode(&at_most(File::open(path)?, MAX_FILE_BYTES)?)
}

fn decode(bytes: &[u8]) -> Result<String> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // With no hint of a Western origin, a lone "£" is taken for a Polish letter.
    let (text, ..) = detector
        .guess(Some(b"uk"), Utf8Detection::Allow)
        .decode(bytes);
    ensure!(!text.contains('\0'), "it is not text; save it as UTF-8");
    within_limit(
        text.replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\u{a0}', " "),
    )
}
