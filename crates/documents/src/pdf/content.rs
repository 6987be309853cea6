//! Cuts a PDF page's content stream down to the operators that place text.
//!
//! The parser fails on many colours and pictures, passes over `'` and `"`, and draws a form in the
//! wrong place and with the page's fonts.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::LazyLock;

use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document, Object, ObjectId, Stream};
use regex::bytes::Regex;

use super::streams::{self, StreamError};

/// Of one page's text operators. A dense page has 200 KiB, and the parser takes fifty times their size.
const MAX_TEXT_OPERATOR_BYTES: usize = 4 << 20;
/// Of forms within forms, and of the tree of pages.
const MAX_DEPTH: usize = 32;
/// A picture as large as this may be a scanned page.
const SCAN_PIXELS: i64 = 400_000;
/// With no text, this much drawing is more than a blank page's border.
const GRAPHICS_BYTES: usize = 2_000;

/// Lines of a path's coordinates, which are most of a page with a map or a logo, and of comments.
static PATHS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)^(?:(?:(?:[-.\d]+ ){2,6}(?:[mlcvy]|re)|% [ -~]*)\s+)+")
        .expect("a fixed pattern")
});

/// A page or a form.
#[derive(Default)]
pub struct Drawing {
    pub operators: Vec<u8>,
    fonts: BTreeSet<usize>,
    pub has_graphics: bool,
    pub has_picture: bool,
}

/// What the pages of one document share.
#[derive(Default)]
pub struct SharedResources {
    /// A font is named by its index here, since each form has names of its own.
    fonts: Vec<Object>,
    font_indexes: HashMap<ObjectId, usize>,
    forms: HashMap<ObjectId, Rc<Drawing>>,
    drawn_bytes: usize,
}

fn get<'a>(document: &'a Document, dictionary: &'a Dictionary, key: &[u8]) -> Option<&'a Object> {
    dictionary.get_deref(key, document).ok()
}

/// Whether a page shows words that are not among its own contents.
pub fn has_fields(document: &Document, page: ObjectId) -> bool {
    let all = document.get_page_annotations(page).unwrap_or_default();
    all.into_iter().any(|annotation| {
        let is_filled = get(document, annotation, b"V").and_then(|value| value.as_str().ok());
        let kind = get(document, annotation, b"Subtype").and_then(|kind| kind.as_name().ok());
        kind == Some(b"FreeText") || is_filled.is_some_and(|value| !value.is_empty())
    })
}

/// Writes out each range of a font's widths as a list (section 9.7.4.3). The parser misreads
/// ranges, and the gaps that result would split a word or a price.
pub fn expand_width_ranges(document: &mut Document) {
    let listed = document.objects.iter().filter_map(|(id, font)| {
        let font = font
            .as_dict()
            .ok()
            .filter(|font| font.has(b"CIDSystemInfo"))?;
        let (mut rest, mut widths) = (&get(document, font, b"W")?.as_array().ok()?[..], Vec::new());
        while let [first, second, more @ ..] = rest {
            let (list, more) = match (first, second, more) {
                (Object::Integer(first), Object::Integer(last), [width, more @ ..]) => {
                    let count = last.saturating_sub(*first).clamp(0, u16::MAX.into()) + 1;
                    (Object::Array(vec![width.clone(); count as usize]), more)
                }
                _ => (second.clone(), more),
            };
            widths.extend([first.clone(), list]);
            rest = more;
        }
        Some((*id, widths))
    });
    for (id, widths) in Vec::from_iter(listed) {
        if let Ok(font) = document.get_dictionary_mut(id) {
            font.set("W", widths);
        }
    }
}

impl SharedResources {
    pub fn fonts(&self, drawing: &Drawing) -> Dictionary {
        let named = drawing
            .fonts
            .iter()
            .map(|at| (format!("F{at}"), self.fonts[*at].clone()));
        named.collect()
    }

    pub fn drawing(&mut self, document: &Document, page: ObjectId) -> Result<Drawing, StreamError> {
        let mut bytes = Vec::new();
        for id in document.get_page_contents(page) {
            let stream = document.get_object(id).and_then(Object::as_stream);
            bytes.extend(streams::unpack(stream.map_err(|_| StreamError::Damaged)?)?);
            bytes.push(b'\n');
            streams::check_size(bytes.len())?;
        }
        let parents = std::iter::successors(document.get_dictionary(page).ok(), |node| {
            get(document, node, b"Parent")?.as_dict().ok()
        });
        let resources = (parents.take(MAX_DEPTH))
            .find_map(|node| get(document, node, b"Resources")?.as_dict().ok());
        self.read(document, &bytes, resources.unwrap_or(&Dictionary::new()), 0)
    }

    fn read(
        &mut self,
        document: &Document,
        bytes: &[u8],
        resources: &Dictionary,
        depth: usize,
    ) -> Result<Drawing, StreamError> {
        streams::add_to_total(&mut self.drawn_bytes, bytes.len())?;
        let mut drawing = Drawing {
            has_graphics: bytes.len() > GRAPHICS_BYTES,
            ..Drawing::default()
        };
        let content = Content::decode_strict(PATHS.replace_all(bytes, b"").trim_ascii());
        for Operation {
            operator,
            mut operands,
        } in content.map_err(|_| StreamError::Damaged)?.operations
        {
            let resource = |kind| {
                let all = get(document, resources, kind)?.as_dict().ok()?;
                all.get(operands.first()?.as_name().ok()?).ok()
            };
            match operator.as_str() {
                "BT" | "ET" | "q" | "Q" | "cm" | "Tc" | "Tw" | "Tz" | "TL" | "Ts" | "Tm" | "Td"
                | "TD" | "T*" | "Tj" | "TJ" => drawing.write(&operator, operands)?,
                "'" | "\"" => {
                    let words = Vec::from_iter(operands.pop());
                    for (spacing, operand) in ["Tw", "Tc"].into_iter().zip(operands) {
                        drawing.write(spacing, vec![operand])?;
                    }
                    drawing.write("T*", Vec::new())?;
                    drawing.write("Tj", words)?;
                }
                "Tf" => {
                    let place = self.font_index(resource(b"Font").ok_or(StreamError::Damaged)?);
                    drawing.fonts.insert(place);
                    operands[0] = Object::Name(format!("F{place}").into_bytes());
                    drawing.write("Tf", operands)?;
                }
                "BI" => drawing.has_graphics = true,
                "Do" => {
                    let id = resource(b"XObject").and_then(|object| object.as_reference().ok());
                    let stream = id.and_then(|id| document.get_object(id).ok()?.as_stream().ok());
                    let (id, stream) = id.zip(stream).ok_or(StreamError::Damaged)?;
                    let inner = self.xobject(document, (id, stream), resources, depth)?;
                    streams::add_to_total(&mut self.drawn_bytes, inner.operators.len())?;
                    drawing.draw_form(&inner, get(document, &stream.dict, b"Matrix"))?;
                }
                _ => {}
            }
            if drawing.operators.len() > MAX_TEXT_OPERATOR_BYTES {
                return Err(StreamError::PartTooLarge(MAX_TEXT_OPERATOR_BYTES));
            }
        }
        Ok(drawing)
    }

    fn font_index(&mut self, font: &Object) -> usize {
        let next = self.fonts.len();
        let place = font
            .as_reference()
            .map_or(next, |id| *self.font_indexes.entry(id).or_insert(next));
        self.fonts.extend((place == next).then(|| font.clone()));
        place
    }

    /// A picture or a form.
    fn xobject(
        &mut self,
        document: &Document,
        (id, stream): (ObjectId, &Stream),
        outer: &Dictionary,
        depth: usize,
    ) -> Result<Rc<Drawing>, StreamError> {
        if let Some(known) = self.forms.get(&id) {
            return Ok(known.clone());
        }
        let own = |key: &[u8]| get(document, &stream.dict, key);
        let drawing = if streams::is_image(stream) {
            let side = |key: &[u8]| own(key).and_then(|side| side.as_i64().ok()).unwrap_or(0);
            Drawing {
                has_graphics: true,
                has_picture: side(b"Width").saturating_mul(side(b"Height")) >= SCAN_PIXELS,
                ..Drawing::default()
            }
        } else if depth < MAX_DEPTH {
            let resources = own(b"Resources").and_then(|own| own.as_dict().ok());
            self.read(
                document,
                &streams::unpack(stream)?,
                resources.unwrap_or(outer),
                depth + 1,
            )?
        } else {
            return Err(StreamError::Damaged);
        };
        Ok(self.forms.entry(id).or_insert(Rc::new(drawing)).clone())
    }
}

impl Drawing {
    fn write(&mut self, operator: &str, operands: Vec<Object>) -> Result<(), StreamError> {
        let operations = [Operation::new(operator, operands)];
        self.operators.extend(
            Content { operations }
                .encode()
                .map_err(|_| StreamError::Damaged)?,
        );
        self.operators.push(b'\n');
        Ok(())
    }

    fn draw_form(&mut self, inner: &Drawing, matrix: Option<&Object>) -> Result<(), StreamError> {
        self.has_graphics |= inner.has_graphics;
        self.has_picture |= inner.has_picture;
        if inner.operators.is_empty() {
            return Ok(());
        }
        self.write("q", Vec::new())?;
        if let Some(Object::Array(matrix)) = matrix {
            self.write("cm", matrix.clone())?;
        }
        self.operators.extend(&inner.operators);
        self.fonts.extend(&inner.fonts);
        self.write("Q", Vec::new())
    }
}
