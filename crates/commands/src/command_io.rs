//! Where a command's output goes.

use std::fmt::Display;
use std::io::{self, BufWriter, LineWriter, Write};

use serde::Serialize;
use serde_json::json;

pub(super) struct CommandIo {
    out: Box<dyn Write>,
    /// Every line is JSON, for a program to read.
    pub is_json: bool,
    keyboard: Option<Box<dyn Keyboard>>,
    columns: Option<usize>,
}

/// A person who can be asked.
pub(super) trait Keyboard {
    fn answer(&mut self, prompt: &str, is_hidden: bool) -> io::Result<String>;
}

impl Keyboard for io::Stdin {
    fn answer(&mut self, prompt: &str, is_hidden: bool) -> io::Result<String> {
        if is_hidden {
            return rpassword::prompt_password(prompt);
        }
        eprint!("{prompt}");
        let ended = || {
            io::Error::new(
                io::ErrorKind::UnexpectedEof,
                "the input ended before the questions did",
            )
        };
        io::BufRead::lines(self.lock()).next().ok_or_else(ended)?
    }
}

/// Breaks lines between words, and keeps the rest of an entry under its second column.
pub(super) fn wrap_text(text: &str, columns: usize) -> String {
    let mut out = Vec::new();
    for line in text.split('\n') {
        let lead = line.len() - line.trim_start_matches(' ').len();
        let gap = line[lead..]
            .find("  ")
            .map(|gap| line.len() - line[lead + gap..].trim_start_matches(' ').len());
        let indent = gap
            .filter(|column| *column < columns / 2)
            .unwrap_or(lead)
            .min(columns / 2);
        let mut row = String::new();
        // A long list breaks at its commas.
        let words = line
            .split_inclusive(' ')
            .flat_map(|word| word.split_inclusive(move |c| c == ',' && word.len() > columns / 2));
        for word in words {
            if row.chars().count() + word.trim_end().chars().count() > columns
                && !row.trim().is_empty()
            {
                out.push(
                    std::mem::replace(&mut row, " ".repeat(indent))
                        .trim_end()
                        .to_owned(),
                );
            }
            row.push_str(word);
        }
        out.push(row.trim_end().to_owned());
    }
    out.join("\n")
}

impl CommandIo {
    /// Output that a person is watching is not held back.
    pub fn new(out: impl Write + 'static, watched: bool, is_json: bool) -> CommandIo {
        let out: Box<dyn Write> = match watched {
            true => Box::new(LineWriter::new(out)),
            false => Box::new(BufWriter::new(out)),
        };
        CommandIo {
            out,
            is_json,
            keyboard: None,
            columns: None,
        }
    }

    pub fn with_keyboard(self, keyboard: impl Keyboard + 'static) -> CommandIo {
        CommandIo {
            keyboard: Some(Box::new(keyboard)),
            ..self
        }
    }

    pub fn wrapping_at(self, columns: usize) -> CommandIo {
        CommandIo {
            columns: Some(columns),
            ..self
        }
    }

    pub fn can_ask(&self) -> bool {
        self.keyboard.is_some()
    }

    pub fn ask_hidden(&mut self, prompt: &str) -> io::Result<String> {
        self.answer(prompt, true)
    }

    /// Asks until `read` takes the answer. Enter alone gives `default`.
    pub fn ask<T>(
        &mut self,
        question: &str,
        default: &str,
        mut read: impl FnMut(&str) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let prompt = match default {
            "" => format!("{question}: "),
            _ => format!("{question} [{default}]: "),
        };
        loop {
            let answer = self.answer(&prompt, false)?;
            match read(
                Some(answer.trim())
                    .filter(|it| !it.is_empty())
                    .unwrap_or(default),
            ) {
                Ok(value) => return Ok(value),
                Err(error) => self.line(format_args!("  {error:#}"))?,
            }
        }
    }

    /// One of the numbered lines just shown. Enter alone gives the first.
    pub fn choose(&mut self, count: usize) -> anyhow::Result<usize> {
        self.ask("Which", "1", |answer| {
            let number = answer
                .parse()
                .ok()
                .filter(|number| (1..=count).contains(number));
            number.ok_or_else(|| anyhow::anyhow!("type a number from 1 to {count}"))
        })
    }

    /// With no default, so that a stray Enter decides nothing.
    pub fn confirm(&mut self, question: &str) -> anyhow::Result<bool> {
        self.ask(
            &format!("{question} (yes or no)"),
            "",
            |answer| match answer.to_lowercase().as_str() {
                "yes" | "y" => Ok(true),
                "no" | "n" => Ok(false),
                _ => anyhow::bail!("type yes or no"),
            },
        )
    }

    fn answer(&mut self, prompt: &str, is_hidden: bool) -> io::Result<String> {
        self.flush()?;
        let keyboard = self.keyboard.as_mut();
        keyboard
            .ok_or_else(|| io::Error::other("there is nobody to ask"))?
            .answer(prompt, is_hidden)
    }

    /// Control characters are replaced, so that a caller's name cannot command the terminal.
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        if self.is_json {
            return self.json(&json!({ "note": text.to_string() }));
        }
        let text = text
            .to_string()
            .replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ");
        let text = self
            .columns
            .map(|columns| wrap_text(&text, columns))
            .unwrap_or(text);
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
