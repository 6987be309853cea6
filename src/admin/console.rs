//! Where a command's output goes.

use std::fmt::Display;
use std::io::{self, BufWriter, LineWriter, Write};

use serde::Serialize;

pub(super) struct Console(Box<dyn Write>);

impl Console {
    /// Output that a person is watching is not held back.
    pub fn new(out: impl Write + 'static, watched: bool) -> Console {
        Console(if watched {
            Box::new(LineWriter::new(out))
        } else {
            Box::new(BufWriter::new(out))
        })
    }

    /// Control characters are replaced, so that a caller's name cannot command the terminal.
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        let text = text
            .to_string()
            .replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ");
        writeln!(self.0, "{text}")
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, value)?;
        self.0.write_all(b"\n")
    }

    /// Text exactly as it was stored by the site's own staff.
    pub fn verbatim(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(text.as_bytes())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
