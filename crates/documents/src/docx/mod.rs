//! Reads a Word document (ECMA-376, part 1, section 17) into headings, paragraphs, list items and tables.

mod package;

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use roxmltree::Node;

use super::{header_footer_blocks, plain, superscript};
use package::{Package, UNREADABLE, parse};
use tipring_language::knowledge::Block;

/// Word's own limit for a table.
const MAX_COLUMNS: usize = 63;
/// A picture larger than this square, of 10 cm in Word's units, is no logo.
const PICTURE_SIDE_EMU: u64 = 3_600_000;

/// The document with tracked changes accepted, and what in it was not read.
pub fn blocks(bytes: Vec<u8>) -> Result<(Vec<Block>, Vec<String>)> {
    let mut package = Package::open(bytes)?;
    let main = package
        .related("")?
        .into_iter()
        .find(|(kind, _)| kind == "officeDocument");
    let main = main.map_or("word/document.xml".to_owned(), |(_, name)| name);
    let (mut reader, mut margins) = (DocxReader::default(), Vec::new());
    for (kind, part) in package.related(&main)? {
        if ["styles", "footnotes", "endnotes", "header", "footer"].contains(&&*kind)
            && let Some(xml) = package.xml(&part)?
        {
            let part = parse(&xml)?;
            match &*kind {
                "styles" => reader.read_styles(part.root_element()),
                "header" | "footer" => {
                    margins.extend(reader.header_footer_lines(part.root_element()))
                }
                _ => reader.read_notes(part.root_element()),
            }
        }
    }
    let xml = package.xml(&main)?.context(UNREADABLE)?;
    let document = parse(&xml)?;
    ensure!(name(&document.root_element()) == "document", UNREADABLE);
    let mut blocks = Vec::new();
    reader.collect_blocks(document.root(), &mut blocks);
    blocks.extend(header_footer_blocks(margins));
    Ok((blocks, unread_notes(document.root())))
}

fn unread_notes(root: Node) -> Vec<String> {
    let is_large = |node: Node| {
        let side = |key| attribute(node, key).and_then(|side| side.parse::<u64>().ok());
        let area = side("cx")
            .unwrap_or(0)
            .saturating_mul(side("cy").unwrap_or(0));
        let mut inside = node
            .parent()
            .into_iter()
            .flat_map(|drawing| drawing.descendants());
        area >= PICTURE_SIDE_EMU.pow(2) && !inside.any(|node| name(&node) == "txbxContent")
    };
    let notes = root.descendants().filter_map(|node| match name(&node) {
        "altChunk" | "OLEObject" => Some("a file that is embedded in it was not read"),
        "extent" if is_large(node) => Some("any words in its pictures were not read"),
        _ => None,
    });
    let notes: indexmap::IndexSet<_> = notes.collect();
    notes.into_iter().map(str::to_owned).collect()
}

#[derive(Default)]
struct DocxReader {
    /// By id. An id is in the author's language, and a name is not.
    styles: HashMap<String, Style>,
    /// Footnotes and endnotes, by their element's name and id.
    notes: HashMap<(String, String), String>,
}

struct Style {
    /// In lower case, with no spaces.
    name: String,
    level: Option<usize>,
}

impl DocxReader {
    fn read_styles(&mut self, root: Node) {
        let styles = children(root, "style").filter_map(|style| {
            let name = children(style, "name")
                .find_map(value)?
                .to_lowercase()
                .replace(' ', "");
            let level = outline_level(style);
            Some((
                attribute(style, "styleId")?.to_owned(),
                Style { name, level },
            ))
        });
        self.styles.extend(styles);
    }

    fn read_notes(&mut self, root: Node) {
        let notes = root.children().filter_map(|note| {
            let key = (name(&note).to_owned(), attribute(note, "id")?.to_owned());
            Some((key, self.text(note)))
        });
        self.notes.extend(Vec::from_iter(notes));
    }

    /// The lines of a header or footer, apart from those with a field such as the page's number.
    fn header_footer_lines(&self, root: Node) -> Vec<String> {
        let is_field = |node: Node| ["fldChar", "fldSimple"].contains(&name(&node));
        let lines = root
            .descendants()
            .filter(|node| name(node) == "p" && !node.descendants().any(is_field));
        lines
            .map(|line| self.text(line).trim().to_owned())
            .collect()
    }

    fn collect_blocks(&self, parent: Node, blocks: &mut Vec<Block>) {
        for node in parent.children() {
            match name(&node) {
                "p" => {
                    blocks.extend(self.paragraph(node));
                    nearest_descendants(node, "txbxContent")
                        .into_iter()
                        .for_each(|text_box| self.collect_blocks(text_box, blocks));
                }
                "tbl" if !is_for_layout(node) => blocks.push(Block::Table(self.table(node))),
                _ if is_left_out(node) => {}
                _ => self.collect_blocks(node, blocks),
            }
        }
    }

    /// A merged cell's words stand in each row that it spans, and in its first column.
    fn table(&self, table: Node) -> Vec<Vec<String>> {
        let mut rows: Vec<Vec<String>> = Vec::new();
        for row in nearest_descendants(table, "tr") {
            let number = |node, all, key| {
                property(node, all, key)
                    .and_then(value)?
                    .parse::<usize>()
                    .ok()
            };
            let skipped = number(row, "trPr", "gridBefore").unwrap_or(0);
            let mut cells = vec![String::new(); skipped.min(MAX_COLUMNS)];
            for cell in nearest_descendants(row, "tc") {
                let continues = property(cell, "tcPr", "vMerge")
                    .is_some_and(|merge| value(merge) != Some("restart"));
                let above = rows
                    .last()
                    .and_then(|above| above.get(cells.len()))
                    .filter(|_| continues);
                cells.push(above.cloned().unwrap_or_else(|| self.text(cell)));
                let span = number(cell, "tcPr", "gridSpan")
                    .unwrap_or(1)
                    .clamp(1, MAX_COLUMNS);
                cells.resize(cells.len() + span - 1, String::new());
            }
            rows.push(cells);
        }
        rows
    }

    fn paragraph(&self, node: Node) -> Vec<Block> {
        let words = self.text(node).trim().to_owned();
        let id = property(node, "pPr", "pStyle")
            .and_then(value)
            .unwrap_or_default();
        let known = self.styles.get(id);
        let style = known.map_or(id.to_lowercase(), |style| style.name.clone());
        let is_bold = |run| has_run_property(run, "b") || self.text(run).trim().is_empty();
        let level = match &*style {
            "title" => Some(0),
            _ => (style
                .strip_prefix("heading")
                .and_then(|level| level.parse().ok()))
            .or_else(|| outline_level(node).or(known?.level)),
        };
        let is_listed = property(node, "pPr", "numPr").is_some() || style.starts_with("list");
        match level {
            _ if words.is_empty() || style.starts_with("toc") => Vec::new(),
            Some(level) => vec![Block::Heading(level, words)],
            None if is_listed => vec![Block::Item(words)],
            // Many writers make a heading by making a line bold.
            None if nearest_descendants(node, "r").into_iter().all(is_bold)
                && plain::is_heading(&words) =>
            {
                vec![Block::Heading(10, words)]
            }
            None => plain::paragraph(&words),
        }
    }

    fn text(&self, node: Node) -> String {
        let inner = || node.children().map(|child| self.text(child));
        match name(&node) {
            "t" => node.text().unwrap_or_default().to_owned(),
            "br" | "cr" => "\n".to_owned(),
            "tab" | "ptab" => " ".to_owned(),
            "noBreakHyphen" => "-".to_owned(),
            // Ticks and crosses, by their places in Wingdings.
            "sym" => match attribute(node, "char").map(str::to_uppercase).as_deref() {
                Some("F0FC" | "F0FE") => "✓",
                Some("F0FB" | "F0FD") => "✗",
                _ => " ",
            }
            .to_owned(),
            // A note often limits what it is attached to, so they are spoken together.
            kind @ ("footnoteReference" | "endnoteReference") => {
                let id = attribute(node, "id").unwrap_or_default().to_owned();
                let note = self.notes.get(&(kind.replace("Reference", ""), id));
                note.map_or(String::new(), |note| format!(" ({})", note.trim()))
            }
            "pPr" | "txbxContent" => String::new(),
            _ if is_left_out(node) => String::new(),
            "r" if is_superscript(node) && children(node, "t").next().is_some() => inner()
                .collect::<String>()
                .chars()
                .map(superscript)
                .collect(),
            "p" => inner().chain([" ".to_owned()]).collect(),
            _ => inner().collect(),
        }
    }
}

/// What is deleted, struck out, hidden, or a second copy for older programs.
fn is_left_out(node: Node) -> bool {
    match name(&node) {
        "del" | "moveFrom" | "Fallback" => true,
        "r" => ["strike", "dstrike", "vanish"]
            .into_iter()
            .any(|property| has_run_property(node, property)),
        "sdt" => property(node, "sdtPr", "showingPlcHdr").is_some(),
        _ => false,
    }
}

fn is_superscript(run: Node) -> bool {
    let given = |key| property(run, "rPr", key).and_then(value);
    let half_points = given("position").and_then(|height| height.parse::<i32>().ok());
    given("vertAlign") == Some("superscript") || half_points.is_some_and(|height| height >= 6)
}

/// Whether a table only frames paragraphs, or sets them side by side.
fn is_for_layout(table: Node) -> bool {
    let rows: Vec<_> = nearest_descendants(table, "tr")
        .into_iter()
        .map(|row| nearest_descendants(row, "tc"))
        .collect();
    let holds_more = |cell: &Node| {
        ["tbl", "txbxContent"]
            .into_iter()
            .any(|kind| !nearest_descendants(*cell, kind).is_empty())
    };
    rows.iter().all(|cells| cells.len() <= 1)
        || rows.iter().flatten().any(holds_more)
        || matches!(&rows[..], [cells] if cells.iter().any(|cell| children(*cell, "p").count() > 1))
}

/// The nearest such elements, past any content controls and tracked changes around them.
fn nearest_descendants<'a, 'i>(node: Node<'a, 'i>, wanted: &str) -> Vec<Node<'a, 'i>> {
    let kept = node.children().filter(|child| !is_left_out(*child));
    kept.flat_map(|child| match name(&child) == wanted {
        true => vec![child],
        false => nearest_descendants(child, wanted),
    })
    .collect()
}

fn property<'a, 'i>(
    node: Node<'a, 'i>,
    all: &'static str,
    wanted: &'static str,
) -> Option<Node<'a, 'i>> {
    children(node, all).find_map(|all| children(all, wanted).next())
}

/// Of a paragraph or a style, from 1.
fn outline_level(node: Node) -> Option<usize> {
    let level: usize = value(property(node, "pPr", "outlineLvl")?)?.parse().ok()?;
    (level < 9).then(|| level + 1)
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

fn attribute<'a>(node: Node<'a, '_>, key: &str) -> Option<&'a str> {
    let mut attributes = node.attributes();
    attributes.find(|a| a.name() == key).map(|a| a.value())
}

fn value<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    attribute(node, "val")
}

/// Whether a run has a property, such as bold, turned on.
fn has_run_property(run: Node, property: &'static str) -> bool {
    let mut found = children(run, "rPr").flat_map(|all| children(all, property));
    found.any(|node| !matches!(value(node), Some("0" | "false" | "off")))
}
