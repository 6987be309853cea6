//! Finds the byte range of each value and entry in a YAML text, for `splice` to replace.

use std::iter::Peekable;
use std::vec;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span};

/// A value as it is written. An alias is not followed.
pub(super) struct ValueSpan {
    pub end: usize,
    /// The anchor's id, or 0 if it has none.
    pub anchor: usize,
    pub kind: SpanKind,
}

pub(super) enum SpanKind {
    Scalar,
    Alias(usize),
    Map(CollectionSpan),
    List(CollectionSpan),
}

pub(super) struct CollectionSpan {
    /// Flow style: commas separate its entries, not lines.
    pub inline: bool,
    pub entries: Vec<EntrySpan>,
}

/// A key with its value, or an item of a list.
pub(super) struct EntrySpan {
    /// The start of the key, or of the dash.
    pub start: usize,
    /// The end of the key, or of the dash.
    pub head_end: usize,
    /// The comma before it.
    pub comma: Option<usize>,
    pub key: Option<String>,
    pub value: ValueSpan,
}

/// `source` must be one that `Tree::parse` accepts, which limits its depth.
pub(super) fn read(source: &str) -> Option<ValueSpan> {
    let text = source.trim_start_matches('\u{feff}');
    let events: Vec<_> = Parser::new_from_str(text).collect::<Result<_, _>>().ok()?;
    let mut reader = SpanReader {
        source,
        events: events.into_iter().peekable(),
        at: 0,
        last_marker: (1, 0, source.len() - text.len()),
    };
    let is_value =
        |event: &Event| matches!(event, Event::MappingStart(..) | Event::SequenceStart(..));
    while reader
        .events
        .next_if(|(event, _)| !is_value(event))
        .is_some()
    {}
    let start = reader.events.peek()?.1.start;
    reader.at = reader.offset(start);
    reader.value(false)
}

/// Keeps its own offset, because the parser's spans include the comment after a bracket or a quote.
struct SpanReader<'a> {
    source: &'a str,
    events: Peekable<vec::IntoIter<(Event<'a>, Span)>>,
    at: usize,
    /// The line, column and offset of the last marker. Markers come in order.
    last_marker: (usize, usize, usize),
}

impl SpanReader<'_> {
    fn byte(&self, at: usize) -> u8 {
        self.source.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    fn offset(&mut self, marker: Marker) -> usize {
        let (mut line, mut column, mut at) = self.last_marker;
        for letter in self.source[at..].chars() {
            if (line, column) >= (marker.line(), marker.col()) {
                break;
            }
            at += letter.len_utf8();
            match letter {
                '\r' if self.byte(at) == b'\n' => {}
                '\r' | '\n' => (line, column) = (line + 1, 0),
                _ => column += 1,
            }
        }
        self.last_marker = (line, column, at);
        at
    }

    /// The next place that is neither white space nor a comment.
    fn next_token(&self) -> usize {
        let (mut at, mut in_comment) = (self.at, false);
        while at < self.source.len() {
            match self.byte(at) {
                b'\n' | b'\r' => in_comment = false,
                b'#' => in_comment = true,
                b' ' | b'\t' => {}
                _ if in_comment => {}
                _ => break,
            }
            at += 1;
        }
        at
    }

    fn take(&mut self, sign: u8) -> Option<usize> {
        let at = Some(self.next_token()).filter(|at| self.byte(*at) == sign)?;
        self.at = at + 1;
        Some(at)
    }

    fn skip_properties(&mut self, anchor: usize, tagged: bool) {
        for _ in 0..usize::from(anchor != 0) + usize::from(tagged) {
            self.at = self.next_token();
            while !b" \t\r\n,]}".contains(&self.byte(self.at)) {
                self.at += 1;
            }
        }
    }

    fn skip_quoted(&mut self, quote: u8) -> Option<()> {
        self.take(quote)?;
        while self.at < self.source.len() {
            let (byte, next) = (self.byte(self.at), self.byte(self.at + 1));
            let escapes = if quote == b'"' {
                byte == b'\\'
            } else {
                byte == quote && next == quote
            };
            self.at += 1 + usize::from(escapes);
            if byte == quote && !escapes {
                return Some(());
            }
        }
        None
    }

    fn value(&mut self, inline: bool) -> Option<ValueSpan> {
        let (event, span) = self.events.next()?;
        let (anchor, kind) = match event {
            Event::Alias(anchor) => {
                self.at = self.offset(span.end);
                (0, SpanKind::Alias(anchor))
            }
            Event::Scalar(text, style, anchor, tag) => {
                self.skip_properties(anchor, tag.is_some());
                match style {
                    ScalarStyle::Plain if text.is_empty() => {}
                    ScalarStyle::SingleQuoted => self.skip_quoted(b'\'')?,
                    ScalarStyle::DoubleQuoted => self.skip_quoted(b'"')?,
                    _ => {
                        let end = self.offset(span.end);
                        self.at = self.source[..end]
                            .trim_end_matches([' ', '\t', '\r', '\n'])
                            .len();
                    }
                }
                (anchor, SpanKind::Scalar)
            }
            Event::MappingStart(anchor, tag) => {
                self.skip_properties(anchor, tag.is_some());
                (anchor, SpanKind::Map(self.collection(true, inline)?))
            }
            Event::SequenceStart(anchor, tag) => {
                self.skip_properties(anchor, tag.is_some());
                (anchor, SpanKind::List(self.collection(false, inline)?))
            }
            _ => return None,
        };
        Some(ValueSpan {
            end: self.at,
            anchor,
            kind,
        })
    }

    fn collection(&mut self, is_map: bool, inside_inline: bool) -> Option<CollectionSpan> {
        let [open, close] = if is_map { *b"{}" } else { *b"[]" };
        let bracketed = self.take(open).is_some();
        let (inline, mut entries) = (bracketed || inside_inline, Vec::new());
        let is_end =
            |(event, _): &(Event, Span)| matches!(event, Event::MappingEnd | Event::SequenceEnd);
        while self.events.next_if(is_end).is_none() {
            let (comma, start) = (self.take(b','), self.next_token());
            let key = match &self.events.peek()?.0 {
                Event::Scalar(key, ..) if is_map => Some(key.to_string()),
                _ => None,
            };
            if is_map {
                self.value(inline)?;
            } else if inline {
                self.at = start;
            } else {
                self.take(b'-')?;
            }
            let head_end = self.at;
            if is_map {
                self.take(b':');
            }
            let value = self.value(inline)?;
            entries.push(EntrySpan {
                start,
                head_end,
                comma,
                key,
                value,
            });
        }
        if bracketed {
            self.take(b',');
            self.take(close)?;
        }
        Some(CollectionSpan { inline, entries })
    }
}
