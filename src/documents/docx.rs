//! Word documents (ECMA-376, part 1, section 17).

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};

use super::{MAX_FILE_BYTES, at_most, plain};
use crate::language::knowledge::Block;

const UNREADABLE: &str =
    "it is not a Word document that can be read; save it again as .docx, with no password";
/// The XML parser recurses, and no real document comes near this.
const MAX_DEPTH: usize = 200;

/// The document's body, with tracked changes accepted.
pub fn blocks(bytes: Vec<u8>) -> Result<Vec<Block>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(UNREADABLE)?;
    let part = archive.by_name("word/document.xml").context(UNREADABLE)?;
    let xml = String::from_utf8(at_most(part, MAX_FILE_BYTES)?).context(UNREADABLE)?;
    ensure!(depth(&xml) <= MAX_DEPTH, UNREADABLE);
    let document = Document::parse(&xml).context(UNREADABLE)?;
    let mut blocks = Vec::new();
    gather(document.root(), &mut blocks);
    Ok(blocks)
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

fn name<'a>(node: &Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

fn children<'a, 'i>(
    node: Node<'a, 'i>,
    wanted: &'static str,
) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| name(child) == wanted)
}

fn gather(parent: Node, blocks: &mut Vec<Block>) {
    for node in parent.children() {
        match name(&node) {
            "p" => blocks.extend(paragraph(node)),
            "tbl" => {
                let cells = |row| children(row, "tc").map(text).collect();
                blocks.push(Block::Table(children(node, "tr").map(cells).collect()));
            }
            _ => gather(node, blocks),
        }
    }
}

fn paragraph(node: Node) -> Vec<Block> {
    let words = text(node).trim().to_owned();
    let setting = |wanted| children(node, "pPr").find_map(|all| children(all, wanted).next());
    let style = setting("pStyle").and_then(value).unwrap_or_default();
    let is_bold = |run| has(run, "b") || text(run).trim().is_empty();
    let level = match style {
        "Title" => Some(0),
        _ => (style
            .strip_prefix("Heading")
            .and_then(|level| level.parse().ok()))
        .or_else(|| {
            setting("outlineLvl")
                .and_then(value)?
                .parse()
                .ok()
                .filter(|level| *level < 9)
                .map(|level: usize| level + 1)
        }),
    };
    match level {
        _ if words.is_empty() || style.starts_with("TOC") => Vec::new(),
        Some(level) => vec![Block::Heading(level, words)],
        None if setting("numPr").is_some() || style.starts_with("List") => vec![Block::Item(words)],
        // Many writers make a heading by making a line bold.
        None if children(node, "r").all(is_bold) && plain::is_heading(&words) => {
            vec![Block::Heading(10, words)]
        }
        None => plain::paragraph(&words),
    }
}

fn value<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    let mut attributes = node.attributes();
    attributes.find(|a| a.name() == "val").map(|a| a.value())
}

/// Whether a run has a property, such as bold, turned on.
fn has(run: Node, property: &'static str) -> bool {
    let mut found = children(run, "rPr").flat_map(|all| children(all, property));
    found.any(|node| !matches!(value(node), Some("0" | "false" | "off")))
}

fn text(node: Node) -> String {
    match name(&node) {
        "t" => node.text().unwrap_or_default().to_owned(),
        "br" | "cr" => "\n".to_owned(),
        "tab" => " ".to_owned(),
        "noBreakHyphen" => "-".to_owned(),
        "pPr" | "del" | "moveFrom" | "Fallback" => String::new(),
        "r" if has(node, "strike") || has(node, "vanish") => String::new(),
        "p" => node.children().map(text).chain([" ".to_owned()]).collect(),
        _ => node.children().map(text).collect(),
    }
}
