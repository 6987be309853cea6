//! Reads the text of a PDF (ISO 32000), a page at a time, so that a page that the parser fails on loses only itself.

mod content;
mod layout;
mod streams;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail, ensure};
use pdf_extract::{Document, LoadOptions, Object, ObjectId, Stream, dictionary};
use regex::Regex;

use super::{check_text_size, header_footer_blocks, plain};
use content::{Drawing, SharedResources};
use layout::PageText;
use streams::StreamError;
use tipring_language::knowledge::Block;

const MAX_PAGES: usize = 5_000;
const REMEDY: &str = "export it again, or save it as .docx or .txt";
/// A page of a picture and no more letters than this is a scan with a stamp or a caption.
const CAPTION_CHARS: usize = 60;

/// The date that a browser prints above each page.
static PRINTED_ON: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\d+[/.]\d+[/.]\d+, \d+:\d\d").expect("a fixed pattern"));

/// Why a page was not read, or not all of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PageProblem {
    Unreadable,
    Picture,
    Characters,
    Fields,
}

impl PageProblem {
    fn note(self, pages: &[usize]) -> String {
        let runs = pages.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        let noun = if pages.len() == 1 { "page" } else { "pages" };
        let pages = format!("{noun} {}", Vec::from_iter(runs).join(", "));
        match self {
            PageProblem::Unreadable => {
                format!("{pages} could not be read, because of a font or damage")
            }
            PageProblem::Picture => format!("{pages} could not be read, being a scan or a picture"),
            PageProblem::Characters => format!("some characters on {pages} could not be read"),
            PageProblem::Fields => {
                format!("the form fields or added text on {pages} could not be read")
            }
        }
    }
}

/// What the pages say, and what was not read.
pub fn blocks(bytes: Vec<u8>) -> Result<(Vec<Block>, Vec<String>)> {
    let mut document = load(bytes)?;
    let ids: Vec<ObjectId> = document.page_iter().take(MAX_PAGES + 1).collect();
    ensure!(
        ids.len() <= MAX_PAGES,
        "it is over the limit of {MAX_PAGES} pages; split it"
    );
    streams::check_sizes(&document, &ids)?;
    ensure!(!ids.is_empty(), "the PDF is damaged; {REMEDY}");

    content::expand_width_ranges(&mut document);
    let (mut source, scratch) = (SharedResources::default(), ScratchPage::new(&mut document));
    let (mut pages, mut text_bytes) = (Vec::new(), 0);
    let mut problems: BTreeMap<PageProblem, Vec<usize>> = BTreeMap::new();
    for (number, id) in (1..).zip(ids) {
        let read = catch_unwind(AssertUnwindSafe(|| {
            let drawing = source.drawing(&document, id)?;
            Ok((scratch.lines(&mut document, &source, &drawing)?, drawing))
        }));
        let (text, problem) = match read.unwrap_or(Err(StreamError::Damaged)) {
            Ok((lines, drawing)) => {
                assess_page(lines, &drawing, content::has_fields(&document, id))
            }
            Err(StreamError::Damaged) => (String::new(), Some(PageProblem::Unreadable)),
            Err(limit) => bail!(limit),
        };
        problem
            .into_iter()
            .for_each(|problem| problems.entry(problem).or_default().push(number));
        text_bytes += text.len();
        check_text_size(text_bytes)?;
        pages.push(text);
    }
    let notes = problems.iter().map(|(problem, pages)| problem.note(pages));
    Ok((join_pages(&pages), notes.collect()))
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
fn assess_page(
    lines: PageText,
    drawing: &Drawing,
    has_fields: bool,
) -> (String, Option<PageProblem>) {
    let known = lines.text.chars().filter(|c| !c.is_whitespace()).count();
    let problem = match lines.unknown_chars {
        unknown if unknown * 10 > known => return (String::new(), Some(PageProblem::Unreadable)),
        _ if known == 0 && drawing.has_graphics
            || known <= CAPTION_CHARS && drawing.has_picture =>
        {
            Some(PageProblem::Picture)
        }
        0 => has_fields.then_some(PageProblem::Fields),
        _ => Some(PageProblem::Characters),
    };
    (lines.text, problem)
}

/// The document is given one page, on which each real one is drawn in turn, since the parser searches all pages for each.
struct ScratchPage {
    page: ObjectId,
    contents: ObjectId,
}

impl ScratchPage {
    fn new(document: &mut Document) -> ScratchPage {
        let (page, contents) = (document.new_object_id(), document.new_object_id());
        let pages =
            document.add_object(dictionary! { "Type" => "Pages", "Kids" => vec![page.into()] });
        let root = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => pages });
        document.trailer.set("Root", root);
        ScratchPage { page, contents }
    }

    fn lines(
        &self,
        document: &mut Document,
        source: &SharedResources,
        drawing: &Drawing,
    ) -> Result<PageText, StreamError> {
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
        let mut lines = PageText::default();
        pdf_extract::output_doc(document, &mut lines).map_err(|_| StreamError::Damaged)?;
        Ok(lines)
    }
}

/// The pages as one text. Page numbers and running headers would land in the middle of its sentences.
fn join_pages(pages: &[String]) -> Vec<Block> {
    let pages: Vec<Vec<&str>> = (pages.iter())
        .map(|page| page.trim().lines().collect())
        .collect();
    // Up to two lines at each end, where gaps set them apart. A header may be drawn last.
    let margins = |lines: &[&str]| {
        let is_gap = |at: usize| lines.get(at).is_none_or(|line| line.is_empty());
        let is_alone = |at: &usize| lines.len() > 2 && is_gap(at.wrapping_sub(1)) && is_gap(at + 1);
        let (first, last) = (0..lines.len(), (0..lines.len()).rev());
        let ends = first.step_by(2).take(2).take_while(is_alone);
        BTreeSet::from_iter(ends.chain(last.step_by(2).take(2).take_while(is_alone)))
    };
    let unnumbered = |line: &str, number: usize| {
        let number = number.to_string();
        let is_number =
            |word: &&str| word.split('/').next() == Some(&number) && word.matches('/').count() < 2;
        let mut words: Vec<_> = line.split([' ', '\t', '|']).collect();
        let at = words.iter().position(is_number);
        at.into_iter().for_each(|at| words[at] = "#");
        words.join(" ")
    };
    let mut counts = HashMap::new();
    for (number, lines) in (1..).zip(&pages) {
        for at in margins(lines) {
            *counts.entry(unnumbered(lines[at], number)).or_insert(0) += 1;
        }
    }
    let (mut text, mut running) = (String::new(), Vec::new());
    for (number, mut lines) in (1..).zip(pages.iter().cloned()) {
        for at in margins(&lines) {
            let line = unnumbered(lines[at], number);
            let is_page_number = line.contains('#')
                && (line.split(|c: char| !c.is_alphabetic()))
                    .all(|word| ["", "page", "of"].contains(&&*word.to_lowercase()));
            let is_running = counts[&line] > 1 && counts[&line] * 2 >= pages.len();
            if is_page_number || is_running || PRINTED_ON.is_match(&line) {
                running.extend(
                    (is_running && !line.contains('#') && !PRINTED_ON.is_match(&line))
                        .then(|| lines[at].to_owned()),
                );
                lines[at] = "";
            }
        }
        text += &format!("{}\n\n", lines.join("\n").trim());
    }
    plain::blocks(&text)
        .into_iter()
        .chain(header_footer_blocks(running))
        .collect()
}
