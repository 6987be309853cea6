//! PDF (ISO 32000), a page at a time, so that one that the parser fails on costs only itself.

mod content;
mod layout;
mod streams;

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, bail, ensure};
use pdf_extract::{Document, LoadOptions, Object, ObjectId, Stream, dictionary};

use super::check_text_size;
use content::{Drawing, Pages};
use layout::Lines;
use streams::Failure;

const MAX_PAGES: usize = 5_000;
const REMEDY: &str = "export it again, or save it as .docx or .txt";
/// A page of a picture and no more letters than this is a scan with a stamp or a caption.
const CAPTION_CHARS: usize = 60;

/// Why a page was not read, or not all of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    Unreadable,
    Picture,
    Characters,
    Fields,
}

impl Gap {
    fn note(self, pages: &[usize]) -> String {
        let runs = pages.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        let noun = if pages.len() == 1 { "page" } else { "pages" };
        let pages = format!("{noun} {}", Vec::from_iter(runs).join(", "));
        match self {
            Gap::Unreadable => format!("{pages} could not be read, because of a font or damage"),
            Gap::Picture => format!("{pages} could not be read, being a scan or a picture"),
            Gap::Characters => format!("some characters on {pages} could not be read"),
            Gap::Fields => format!("the form fields or added text on {pages} could not be read"),
        }
    }
}

/// The text, with a blank line for each gap down a page and a tab for each across it, and what was not read.
pub fn text(bytes: Vec<u8>) -> Result<(String, Vec<String>)> {
    let mut document = load(bytes)?;
    let ids: Vec<ObjectId> = document.page_iter().take(MAX_PAGES + 1).collect();
    ensure!(
        ids.len() <= MAX_PAGES,
        "it is over the limit of {MAX_PAGES} pages; split it"
    );
    streams::check_sizes(&document, &ids)?;
    ensure!(!ids.is_empty(), "the PDF is damaged; {REMEDY}");

    let (mut source, stage) = (Pages::default(), Stage::new(&mut document));
    let (mut pages, mut text_bytes) = (Vec::new(), 0);
    let mut gaps: BTreeMap<Gap, Vec<usize>> = BTreeMap::new();
    for (number, id) in (1..).zip(ids) {
        let read = catch_unwind(AssertUnwindSafe(|| {
            let drawing = source.drawing(&document, id)?;
            Ok((stage.lines(&mut document, &source, &drawing)?, drawing))
        }));
        let (text, gap) = match read.unwrap_or(Err(Failure::Damaged)) {
            Ok((lines, drawing)) => judge(lines, &drawing, content::has_fields(&document, id)),
            Err(Failure::Damaged) => (String::new(), Some(Gap::Unreadable)),
            Err(limit) => bail!(limit),
        };
        gap.into_iter()
            .for_each(|gap| gaps.entry(gap).or_default().push(number));
        text_bytes += text.len();
        check_text_size(text_bytes)?;
        pages.push(text);
    }
    let notes = gaps.iter().map(|(gap, pages)| gap.note(pages));
    Ok((joined(&pages), notes.collect()))
}

fn load(bytes: Vec<u8>) -> Result<Document> {
    let options = LoadOptions::with_filter(streams::on_load);
    let loaded = catch_unwind(AssertUnwindSafe(|| {
        Document::load_mem_with_options(&bytes, options)
    }));
    let document = (loaded.map_err(|_| anyhow!("the PDF is damaged; {REMEDY}"))?)
        .map_err(|cause| anyhow!("it is not a PDF that can be read ({cause}); {REMEDY}"))?;
    // One that opens with no password has been decrypted by now.
    ensure!(
        !document.is_encrypted(),
        "it has a password; export it again with none"
    );
    Ok(document)
}

/// The page's text, unless that would mislead, and what it lacks.
fn judge(lines: Lines, drawing: &Drawing, has_fields: bool) -> (String, Option<Gap>) {
    let known = lines.text.chars().filter(|c| !c.is_whitespace()).count();
    let gap = match lines.unknown {
        unknown if unknown * 10 > known => return (String::new(), Some(Gap::Unreadable)),
        _ if known == 0 && drawing.has_graphics
            || known <= CAPTION_CHARS && drawing.has_picture =>
        {
            Some(Gap::Picture)
        }
        0 => has_fields.then_some(Gap::Fields),
        _ => Some(Gap::Characters),
    };
    (lines.text, gap)
}

/// The document's only page, on which each real one is drawn in turn. The parser looks through all pages for each.
struct Stage {
    page: ObjectId,
    contents: ObjectId,
}

impl Stage {
    fn new(document: &mut Document) -> Stage {
        let (page, contents) = (document.new_object_id(), document.new_object_id());
        let pages =
            document.add_object(dictionary! { "Type" => "Pages", "Kids" => vec![page.into()] });
        let root = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => pages });
        document.trailer.set("Root", root);
        Stage { page, contents }
    }

    fn lines(
        &self,
        document: &mut Document,
        source: &Pages,
        drawing: &Drawing,
    ) -> Result<Lines, Failure> {
        let page = dictionary! {
            "Type" => "Page",
            "Contents" => self.contents,
            "MediaBox" => [0, 0, 1, 1].map(Object::from).to_vec(),
            "Resources" => dictionary! { "Font" => source.fonts(drawing) },
        };
        let contents = Stream::new(dictionary! {}, drawing.operators.clone());
        document
            .objects
            .extend([(self.page, page.into()), (self.contents, contents.into())]);
        let mut lines = Lines::default();
        pdf_extract::output_doc(document, &mut lines).map_err(|_| Failure::Damaged)?;
        Ok(lines)
    }
}

/// The pages as one text. Page numbers and running headers would land in the middle of its sentences.
fn joined(pages: &[String]) -> String {
    let pages: Vec<Vec<&str>> = (pages.iter())
        .map(|page| page.trim().lines().collect())
        .collect();
    // The first and last lines, where a gap sets them apart.
    let margins = |lines: &[&str]| match lines.len() {
        0..3 => Vec::new(),
        count => [(0, 1), (count - 1, count - 2)]
            .into_iter()
            .filter(|(_, inner)| lines[*inner].is_empty())
            .map(|(at, _)| at)
            .collect(),
    };
    let unnumbered = |line: &str, number: usize| {
        let number = number.to_string();
        let mut words: Vec<_> = line.split([' ', '\t', '/', '|']).collect();
        let at = words.iter().position(|word| *word == number);
        at.into_iter().for_each(|at| words[at] = "#");
        words.join(" ")
    };
    let mut counts = HashMap::new();
    for (number, lines) in (1..).zip(&pages) {
        for at in margins(lines) {
            *counts.entry(unnumbered(lines[at], number)).or_insert(0) += 1;
        }
    }
    let (mut text, mut running) = (String::new(), indexmap::IndexSet::new());
    for (number, mut lines) in (1..).zip(pages.iter().cloned()) {
        for at in margins(&lines) {
            let line = unnumbered(lines[at], number);
            let is_folio = line.contains('#')
                && (line.split(|c: char| !c.is_alphabetic()))
                    .all(|word| ["", "page", "of"].contains(&&*word.to_lowercase()));
            let is_running = counts[&line] > 1 && counts[&line] * 2 >= pages.len();
            if is_folio || is_running {
                running.extend((!is_folio && !line.contains('#')).then_some(lines[at]));
                lines[at] = "";
            }
        }
        text += &format!("{}\n\n", lines.join("\n").trim());
    }
    // A letterhead holds the address and the phone number, so it is kept once.
    running.retain(|line| line.contains(|c: char| c.is_ascii_digit() || c == '@'));
    text + &Vec::from_iter(running).join("\n\n")
}
