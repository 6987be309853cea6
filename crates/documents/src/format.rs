//! Detects a knowledge file's format. Programs save one format under another's name, so its first bytes count first.

use std::path::Path;

use anyhow::{Result, bail};

/// The formats that are read.
pub enum FileFormat {
    Plain,
    Markdown,
    Table,
    Pdf,
    Word,
}

const AS_DOCX: &str = "save it as .docx";
const AS_CSV: &str = "save each sheet as .csv, which keeps prices and times as they are shown";
const USE_OCR: &str = "have its text recognised, or type it in";

/// The formats that people bring and that are not read: their extensions, what they are, and what to do.
const UNSUPPORTED: [(&str, &str, &str); 7] = [
    ("doc dot", "an old Word document", AS_DOCX),
    (
        "rtf",
        "a rich text file",
        "save it as .docx, or as plain text",
    ),
    (
        "odt ott pages wpd",
        "another word processor's document",
        AS_DOCX,
    ),
    (
        "html htm mht mhtml xml",
        "a web page",
        "print it to PDF, or paste its words into a .txt file",
    ),
    ("xlsx xlsm xls ods numbers", "a spreadsheet", AS_CSV),
    ("pptx ppt odp key", "a presentation", "export it as .pdf"),
    ("jpg jpeg png heic tif tiff gif webp", "a picture", USE_OCR),
];

fn unsupported_error(extension: &str) -> anyhow::Error {
    let is_named =
        |(extensions, ..): &&(&str, _, _)| extensions.split(' ').any(|known| known == extension);
    match UNSUPPORTED.iter().find(is_named) {
        Some((_, kind, remedy)) => anyhow::anyhow!("it is {kind}, which is not read; {remedy}"),
        None => anyhow::anyhow!(
            "its kind is not one that is read; save it as .txt, .md, .csv, .pdf or .docx"
        ),
    }
}

pub fn detect(name: &Path, bytes: &[u8]) -> Result<FileFormat> {
    let extension = name.extension().unwrap_or_default();
    let extension = extension.to_string_lossy().to_lowercase();
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(256)]).to_lowercase();
    let start = start.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']);
    let is_markdown = ["md", "markdown"].contains(&&*extension);
    let is_page = ["<!doctype html", "<html", "<?xml"]
        .iter()
        .any(|tag| start.starts_with(tag));
    Ok(match (bytes, &*extension) {
        _ if start.starts_with("%pdf-") => FileFormat::Pdf,
        _ if start.starts_with(r"{\rtf") => return Err(unsupported_error("rtf")),
        _ if is_page && !is_markdown => return Err(unsupported_error("html")),
        ([b'P', b'K', 3, 4, ..], "csv" | "tsv") => return Err(unsupported_error("xlsx")),
        ([b'P', b'K', 3, 4, ..], _) if start.contains("opendocument.text") => {
            return Err(unsupported_error("odt"));
        }
        ([b'P', b'K', 3, 4, ..], "doc" | "txt") => FileFormat::Word,
        // Word keeps a document with a password in the container of its old format.
        ([0xD0, 0xCF, 0x11, 0xE0, ..], "docx") => {
            bail!("it has a password, or is an old Word document; {AS_DOCX}, with no password")
        }
        (_, "txt" | "text") => FileFormat::Plain,
        _ if is_markdown => FileFormat::Markdown,
        (_, "csv" | "tsv") => FileFormat::Table,
        (_, "pdf") => FileFormat::Pdf,
        (_, "docx" | "docm" | "dotx") => FileFormat::Word,
        _ => return Err(unsupported_error(&extension)),
    })
}
