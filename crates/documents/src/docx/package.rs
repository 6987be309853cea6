//! Unzips the parts of a Word document within limits, and finds them by their relationships (ECMA-376, part 2).

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};
use zip::ZipArchive;

use crate::{MAX_FILE_BYTES, read_limited};

pub const UNREADABLE: &str =
    "it is not a Word document that can be read; save it again as .docx, with no password";
/// The XML parser recurses, and no real document comes near this.
const MAX_DEPTH: usize = 200;

pub struct Package {
    archive: ZipArchive<Cursor<Vec<u8>>>,
    unpacked_bytes: u64,
}

impl Package {
    pub fn open(bytes: Vec<u8>) -> Result<Package> {
        let archive = ZipArchive::new(Cursor::new(bytes)).context(UNREADABLE)?;
        Ok(Package {
            archive,
            unpacked_bytes: 0,
        })
    }

    /// A part's text, if there is such a part. Their names are the same in any case.
    pub fn xml(&mut self, name: &str) -> Result<Option<String>> {
        let is_named = |index: &usize| {
            let own = self.archive.name_for_index(*index).and_then(Result::ok);
            own.is_some_and(|own| own.replace('\\', "/").eq_ignore_ascii_case(name))
        };
        let Some(index) = (0..self.archive.len()).find(is_named) else {
            return Ok(None);
        };
        let part = self.archive.by_index(index).context(UNREADABLE)?;
        let bytes = read_limited(part, MAX_FILE_BYTES).context("it cannot be unpacked")?;
        self.unpacked_bytes += bytes.len() as u64;
        ensure!(
            self.unpacked_bytes <= MAX_FILE_BYTES,
            "it unpacks to more than the limit of {} MiB; split it",
            MAX_FILE_BYTES >> 20
        );
        let (xml, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!is_damaged && depth(&xml) <= MAX_DEPTH, UNREADABLE);
        Ok(Some(xml.into_owned()))
    }

    /// The kind and the name of each part that `source` refers to. The package's own name is empty.
    pub fn related(&mut self, source: &str) -> Result<Vec<(String, String)>> {
        let (folder, file) = source.split_at(source.rfind('/').map_or(0, |at| at + 1));
        let Some(xml) = self.xml(&format!("{folder}_rels/{file}.rels"))? else {
            return Ok(Vec::new());
        };
        let base = url::Url::parse("part:/")?.join(source)?;
        let part = |node: Node| {
            let kind = node.attribute("Type")?.rsplit('/').next()?;
            let target = base.join(node.attribute("Target")?).ok()?;
            Some((
                kind.to_owned(),
                target.path().trim_start_matches('/').to_owned(),
            ))
        };
        Ok(parse(&xml)?
            .root_element()
            .children()
            .filter_map(part)
            .collect())
    }
}

pub fn parse(xml: &str) -> Result<Document<'_>> {
    Document::parse(xml).context(UNREADABLE)
}

fn depth(xml: &str) -> usize {
    let depths = xml.split('<').scan(0usize, |depth, tag| {
        let tag = tag.split('>').next().unwrap_or_default();
        if tag.starts_with('/') {
            *depth = depth.saturating_sub(1);
        } else if !tag.ends_with('/') {
            *depth += 1;
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
