//! Decompresses a PDF's streams, within limits.

use std::collections::HashMap;
use std::io::Read;

use pdf_extract::{Document, Object, ObjectId, Stream, dictionary};

/// A font with every Chinese character is about 20 MiB.
const MAX_STREAM_BYTES: usize = 32 << 20;
/// Of all streams but pictures, counting one as often as it is drawn.
pub const MAX_TOTAL_BYTES: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum StreamError {
    #[error("it is damaged")]
    Damaged,
    #[error("a part of it unpacks to more than the limit of {} MiB; export it again", .0 >> 20)]
    PartTooLarge(usize),
    #[error("it unpacks to more than the limit of {} MiB; split it", MAX_TOTAL_BYTES >> 20)]
    TotalTooLarge,
}

fn has_name(stream: &Stream, key: &[u8], name: &[u8]) -> bool {
    (stream.dict.get(key).and_then(Object::as_name)).is_ok_and(|own| own == name)
}

pub fn is_image(stream: &Stream) -> bool {
    has_name(stream, b"Subtype", b"Image")
}

fn holds_no_text(stream: &Stream) -> bool {
    is_image(stream) || has_name(stream, b"Type", b"EmbeddedFile")
}

/// Frees each picture as it is loaded, and keeps the loader from unpacking too large a stream of objects.
pub fn on_load(id: ObjectId, object: &mut Object) -> Option<(ObjectId, Object)> {
    if let Object::Stream(stream) = object {
        if holds_no_text(stream) {
            stream.content = Vec::new();
        } else if has_name(stream, b"Type", b"ObjStm")
            && matches!(unpack(stream), Err(StreamError::PartTooLarge(_)))
        {
            stream.dict.remove(b"Type");
        }
    }
    Some((id, object.clone()))
}

/// Refuses a document that is too large before any of its pages is parsed.
pub fn check_sizes(document: &Document, pages: &[ObjectId]) -> Result<(), StreamError> {
    let (mut sizes, mut total) = (HashMap::new(), 0);
    for (id, object) in &document.objects {
        let size = match object
            .as_stream()
            .ok()
            .filter(|it| !holds_no_text(it))
            .map(unpack)
        {
            Some(Ok(bytes)) => bytes.len(),
            None | Some(Err(StreamError::Damaged)) => continue,
            Some(Err(limit)) => return Err(limit),
        };
        sizes.insert(*id, size);
        add_to_total(&mut total, size)?;
    }
    let mut drawn = pages
        .iter()
        .flat_map(|page| document.get_page_contents(*page));
    total = 0;
    drawn.try_for_each(|id| add_to_total(&mut total, sizes.get(&id).copied().unwrap_or(0)))
}

pub fn add_to_total(total_bytes: &mut usize, bytes: usize) -> Result<(), StreamError> {
    *total_bytes += bytes;
    (*total_bytes <= MAX_TOTAL_BYTES)
        .then_some(())
        .ok_or(StreamError::TotalTooLarge)
}

pub fn check_size(bytes: usize) -> Result<(), StreamError> {
    (bytes <= MAX_STREAM_BYTES)
        .then_some(())
        .ok_or(StreamError::PartTooLarge(MAX_STREAM_BYTES))
}

/// A stream's contents, through each of its filters (section 7.4).
pub fn unpack(stream: &Stream) -> Result<Vec<u8>, StreamError> {
    let mut bytes = stream.content.clone();
    for (index, filter) in stream.filters().unwrap_or_default().into_iter().enumerate() {
        let parameters = match stream.dict.get(b"DecodeParms") {
            Ok(Object::Array(each)) => each.get(index),
            one => one.ok(),
        };
        bytes = match filter {
            b"ASCIIHexDecode" => from_hex(&bytes)?,
            b"RunLengthDecode" => from_run_length(&bytes)?,
            _ => {
                if filter == b"FlateDecode" {
                    check_deflated(&bytes)?;
                }
                let mut alone = dictionary! { "Filter" => Object::Name(filter.to_vec()) };
                alone.set("DecodeParms", parameters.cloned().unwrap_or(Object::Null));
                (Stream::new(alone, bytes).decompressed_content())
                    .map_err(|_| StreamError::Damaged)?
            }
        };
        check_size(bytes.len())?;
    }
    check_size(bytes.len()).map(|()| bytes)
}

/// The parser's own decoder has no limit, and passes off what comes before any damage as the whole.
fn check_deflated(bytes: &[u8]) -> Result<(), StreamError> {
    // Past zlib's header, and without its checksum, which some writers get wrong.
    let Some(deflated) = bytes.get(2..) else {
        return Ok(());
    };
    let mut inflated =
        flate2::read::DeflateDecoder::new(deflated).take(MAX_STREAM_BYTES as u64 + 1);
    let size =
        std::io::copy(&mut inflated, &mut std::io::sink()).map_err(|_| StreamError::Damaged)?;
    check_size(size as usize)
}

fn from_hex(bytes: &[u8]) -> Result<Vec<u8>, StreamError> {
    let digits = bytes.iter().copied().take_while(|byte| *byte != b'>');
    let mut digits: Vec<u8> = digits.filter(|byte| !byte.is_ascii_whitespace()).collect();
    digits.resize(digits.len().next_multiple_of(2), b'0');
    hex::decode(digits).map_err(|_| StreamError::Damaged)
}

fn from_run_length(mut bytes: &[u8]) -> Result<Vec<u8>, StreamError> {
    let mut out = Vec::new();
    while let [length @ (..=127 | 129..), rest @ ..] = bytes {
        let length = usize::from(*length);
        let (taken, times) = if length < 128 {
            (length + 1, 1)
        } else {
            (1, 257 - length)
        };
        let (run, rest) = rest.split_at_checked(taken).ok_or(StreamError::Damaged)?;
        out.extend(run.repeat(times));
        check_size(out.len())?;
        bytes = rest;
    }
    Ok(out)
}
