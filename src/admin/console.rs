//! Where a command's output goes.

use std::fmt::Display;
use std::io::{self, BufWriter, LineWriter, Write};

use serde::Serialize;
use serde_json::json;

pub(super) struct Console {
    out: Box<dyn Write>,
    /// Every line is JSON, for a program to read.
    pub is_json: bool,
}

impl Console {
    /// Output that a person is watching is not held back.
    pub fn new(out: impl Write + 'static, watched: bool, is_json: bool) -> Console {
        let out: Box<dyn Write> = match watched {
            true => Box::new(LineWriter::new(out)),
            false => Box::new(BufWriter::new(out)),
        };
        Console { out, is_json }
    }

    /// Control characters are replaced, so that a caller's name cannot command the terminal.
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        if self.is_json {
            return self.json(&json!({ "note": text.to_string() }));
        }
        let text = text
            .to_string()
            .replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ");
        writeln!(self.out, "{text}")
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.out, value)?;
        self.out.write_all(b"\n")
    }

    /// An item as JSON, or as `line` words it.
    pub fn item<T: Serialize>(
        &mut self,
        item: &T,
        line: impl FnOnce(&T) -> String,
    ) -> io::Result<()> {
        match self.is_json {
            true => self.json(item),
            false => self.line(line(item)),
        }
    }

    pub fn list<T: Serialize>(
        &mut self,
        items: &[T],
        line: impl Fn(&T) -> String,
    ) -> io::Result<()> {
        items.iter().try_for_each(|item| self.item(item, &line))
    }

    /// Text exactly as it was stored by the site's own staff.
    pub fn verbatim(&mut self, text: &str) -> io::Result<()> {
        match self.is_json {
            true => self.json(&json!({ "text": text })),
            false => self.out.write_all(text.as_bytes()),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
