//! Parses YAML into a tree of scalars, lists and maps with their positions, within limits on size and depth.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};
use serde_json::{Number, Value};

use super::{Position, YamlError};

/// The largest document.
pub const MAX_BYTES: usize = 16 << 20;
const MAX_DEPTH: usize = 64;

/// A YAML value and its position.
#[derive(Clone, Debug)]
pub struct Tree {
    pub position: Position,
    pub(super) shape: Rc<Shape>,
}

#[derive(Debug)]
pub(super) enum Shape {
    /// Only a `plain` (unquoted) scalar can stand for a number, a truth value or null.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<Tree>),
    Map(Vec<(Tree, Tree)>),
}

/// A value's size with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct ExpandedSize {
    bytes: usize,
    depth: usize,
}

struct OpenCollection {
    position: Position,
    anchor: usize,
    children: Vec<Tree>,
    size: ExpandedSize,
}

impl Tree {
    /// Parses one document.
    pub fn parse(source: &str) -> Result<Tree, YamlError> {
        let too_large = |at| {
            let message = format!("larger than the limit of {} MB", MAX_BYTES >> 20);
            YamlError::at(at, message)
        };
        let too_deep = |at| {
            let message = format!("nested deeper than the limit of {MAX_DEPTH} levels");
            YamlError::at(at, message)
        };
        if source.len() > MAX_BYTES {
            return Err(too_large(Position::START));
        }
        let mut open: Vec<OpenCollection> = Vec::new();
        let mut anchors: HashMap<usize, (Tree, ExpandedSize)> = HashMap::new();
        let mut root = None;
        for event in Parser::new_from_str(source.trim_start_matches('\u{feff}')) {
            let (event, span) = event.map_err(|error| {
                let position = position_of(*error.marker());
                let hint = paste_hint(source, position.line).unwrap_or_default();
                YamlError::at(position, format!("not valid YAML: {}{hint}", error.info()))
            })?;
            let position = position_of(span.start);
            let (tree, size, anchor) = match event {
                Event::Scalar(text, style, anchor, tag) => {
                    let size = ExpandedSize {
                        bytes: text.len() + 1,
                        depth: 0,
                    };
                    let plain = style == ScalarStyle::Plain && tag.is_none();
                    let scalar = Tree::scalar(position, text.into_owned(), plain);
                    (scalar, size, anchor)
                }
                Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                    if open.len() == MAX_DEPTH {
                        return Err(too_deep(position));
                    }
                    open.push(OpenCollection {
                        position,
                        anchor,
                        children: Vec::new(),
                        size: ExpandedSize { bytes: 1, depth: 1 },
                    });
                    continue;
                }
                Event::SequenceEnd | Event::MappingEnd => {
                    let done = open.pop().expect("the parser pairs each end with a start");
                    let shape = match event {
                        Event::SequenceEnd => Shape::List(done.children),
                        _ => Shape::Map(entries(done.children)?),
                    };
                    (Tree::new(done.position, shape), done.size, done.anchor)
                }
                Event::Alias(anchor) => {
                    let known = anchors.get(&anchor).cloned();
                    let (tree, size) = known
                        .ok_or_else(|| YamlError::at(position, "an alias cannot hold itself"))?;
                    (tree, size, 0)
                }
                _ => continue,
            };
            if anchor != 0 {
                anchors.insert(anchor, (tree.clone(), size));
            }
            if size.depth > MAX_DEPTH {
                return Err(too_deep(position));
            }
            match open.last_mut() {
                Some(parent) => {
                    parent.children.push(tree);
                    parent.size.bytes += size.bytes;
                    parent.size.depth = parent.size.depth.max(size.depth + 1);
                    if parent.size.bytes > MAX_BYTES {
                        return Err(too_large(position));
                    }
                }
                None if tree.is_null() => {}
                None if root.is_some() => {
                    return Err(YamlError::at(
                        position,
                        "a file holds one document; remove the `---` above",
                    ));
                }
                None => root = Some(tree),
            }
        }
        root.ok_or_else(|| YamlError::at(Position::START, "the file is empty"))
    }

    fn new(position: Position, shape: Shape) -> Tree {
        Tree {
            position,
            shape: Rc::new(shape),
        }
    }

    pub(super) fn scalar(position: Position, text: String, plain: bool) -> Tree {
        Tree::new(position, Shape::Scalar { text, plain })
    }

    /// As JSON. A number stays text if a browser would spell it otherwise.
    pub fn to_json(&self) -> Value {
        match &*self.shape {
            Shape::List(items) => items.iter().map(Tree::to_json).collect(),
            Shape::Map(entries) => (entries.iter())
                .map(|(key, value)| (key.text().unwrap_or_default(), value.to_json()))
                .collect(),
            _ if self.is_null() => Value::Null,
            Shape::Scalar { text, plain: true } if text == "true" || text == "false" => {
                Value::Bool(text == "true")
            }
            Shape::Scalar { text, plain } => (text.parse::<Number>().ok())
                .filter(|number| {
                    *plain
                        && text.len() <= 15
                        && !text.ends_with(".0")
                        && number.to_string() == *text
                })
                .map_or_else(|| text.as_str().into(), Value::Number),
        }
    }

    /// A scalar's spelling.
    pub fn text(&self) -> Option<&str> {
        match &*self.shape {
            Shape::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// The spelling of an unquoted scalar.
    pub(super) fn plain(&self) -> Option<&str> {
        self.text()
            .filter(|_| matches!(*self.shape, Shape::Scalar { plain: true, .. }))
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.plain(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    /// Takes out the entries of the map under `key`, so that each can be read, and fail, alone.
    pub fn take_entries(&mut self, key: &str) -> Vec<(Tree, Tree)> {
        let Shape::Map(entries) = &*self.shape else {
            return Vec::new();
        };
        let mut entries = entries.clone();
        let Some((_, value)) = entries
            .iter_mut()
            .find(|(name, _)| name.text() == Some(key))
        else {
            return Vec::new();
        };
        let Shape::Map(taken) = &*value.shape else {
            return Vec::new();
        };
        let taken = taken.clone();
        value.shape = Rc::new(Shape::Map(Vec::new()));
        self.shape = Rc::new(Shape::Map(entries));
        taken
    }
}

/// Pairs keys with values, and applies `<<` merges.
fn entries(children: Vec<Tree>) -> Result<Vec<(Tree, Tree)>, YamlError> {
    let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for pair in children.chunks_exact(2) {
        let (key, value) = (&pair[0], &pair[1]);
        let Some(name) = key.text() else {
            return Err(YamlError::at(
                key.position,
                "a key must be text; put quotes round a value that starts with `{{`",
            ));
        };
        if !seen.insert(name) {
            return Err(YamlError::at(
                key.position,
                format!("`{name}` is given twice"),
            ));
        }
        match &*value.shape {
            Shape::Map(more) if key.plain() == Some("<<") => merged.extend(more),
            _ => entries.push((key.clone(), value.clone())),
        }
    }
    entries.extend(
        merged
            .into_iter()
            .filter(|(key, _)| key.text().is_some_and(|name| seen.insert(name)))
            .cloned(),
    );
    Ok(entries)
}

/// A hint for the errors that pasting causes, which are hard to see. The parser may be a line out.
fn paste_hint(source: &str, line: usize) -> Option<&'static str> {
    let mut near = source.lines().skip(line.saturating_sub(2)).take(3);
    near.find_map(|line| match line.trim_start_matches(' ') {
        rest if rest.starts_with("```") => Some("; remove the lines of backticks"),
        rest if rest.starts_with('\t') => Some("; indent with spaces, not tabs"),
        rest if rest.starts_with('\u{a0}') || rest.contains(":\u{a0}") => {
            Some("; replace the non-breaking spaces here with plain ones")
        }
        _ => None,
    })
}

fn position_of(marker: Marker) -> Position {
    Position {
        line: marker.line(),
        column: marker.col() + 1,
    }
}
