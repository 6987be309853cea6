//! A command's input and output: typed items, notes, and questions, as text or as JSON.

use std::borrow::Borrow;
use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::io::{self, BufWriter, LineWriter, Write};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

/// Prints notes and asks questions. A clone shares the stream and the keyboard.
#[derive(Clone)]
pub struct CommandIo {
    stream: Rc<RefCell<dyn Write>>,
    /// Every line is JSON, for a program to read.
    pub is_json: bool,
    pub keyboard: Option<Rc<RefCell<dyn Keyboard>>>,
    /// Text is wrapped to this width.
    pub columns: Option<usize>,
    /// If set, notes are collected here and not printed.
    pub notes: Option<Rc<RefCell<Vec<String>>>>,
    pub(crate) has_failed: Rc<Cell<bool>>,
}

/// A [`CommandIo`] that also prints items, all of the command's reply type `R`.
pub struct Output<R>(CommandIo, PhantomData<R>);

/// The reply of a command that prints a text.
#[derive(Serialize, JsonSchema)]
pub struct Text {
    text: String,
}

/// A person who can be asked.
pub trait Keyboard {
    fn answer(&mut self, prompt: &str, is_hidden: bool) -> io::Result<String>;
}

impl Keyboard for io::Stdin {
    fn answer(&mut self, prompt: &str, is_hidden: bool) -> io::Result<String> {
        if is_hidden {
            return rpassword::prompt_password(prompt);
        }
        eprint!("{prompt}");
        let why = "the input ended before the questions did";
        let ended = || io::Error::new(io::ErrorKind::UnexpectedEof, why);
        io::BufRead::lines(self.lock()).next().ok_or_else(ended)?
    }
}

/// Breaks lines between words, and keeps the rest of an entry under its second column.
pub fn wrap_text(text: &str, columns: usize) -> String {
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
                out.push(row.trim_end().to_owned());
                row = " ".repeat(indent);
            }
            row.push_str(word);
        }
        out.push(row.trim_end().to_owned());
    }
    out.join("\n")
}

impl CommandIo {
    /// Output that a person is watching is flushed at each line.
    pub fn new(out: impl Write + 'static, watched: bool, is_json: bool) -> CommandIo {
        CommandIo {
            stream: match watched {
                true => Rc::new(RefCell::new(LineWriter::new(out))),
                false => Rc::new(RefCell::new(BufWriter::new(out))),
            },
            is_json,
            keyboard: None,
            columns: None,
            notes: None,
            has_failed: Rc::default(),
        }
    }

    /// Marks the command as one that ran, and found something wrong.
    pub fn fail(&self) {
        self.has_failed.set(true);
    }

    pub fn fail_if(&self, is_wrong: bool) {
        self.has_failed.update(|has_failed| has_failed || is_wrong);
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
            let answer = Some(answer.trim()).filter(|it| !it.is_empty());
            match read(answer.unwrap_or(default)) {
                Ok(value) => return Ok(value),
                Err(error) => self.line(format_args!("  {error:#}"))?,
            }
        }
    }

    /// One of the numbered lines just shown. Enter alone gives the first.
    pub fn choose(&mut self, count: usize) -> anyhow::Result<usize> {
        self.ask("Which", "1", |answer| match answer.parse() {
            Ok(number) if (1..=count).contains(&number) => Ok(number),
            _ => anyhow::bail!("type a number from 1 to {count}"),
        })
    }

    /// With no default, so that a stray Enter decides nothing.
    pub fn confirm(&mut self, question: &str) -> anyhow::Result<bool> {
        let read = |answer: &str| match answer.to_lowercase().as_str() {
            "yes" | "y" => Ok(true),
            "no" | "n" => Ok(false),
            _ => anyhow::bail!("type yes or no"),
        };
        self.ask(&format!("{question} (yes or no)"), "", read)
    }

    fn answer(&mut self, prompt: &str, is_hidden: bool) -> io::Result<String> {
        self.flush()?;
        let keyboard = self.keyboard.as_ref();
        let keyboard = keyboard.ok_or_else(|| io::Error::other("there is nobody to ask"))?;
        keyboard.borrow_mut().answer(prompt, is_hidden)
    }

    /// Prints a note. Control characters are replaced, so that a caller's name cannot command the terminal.
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        if let Some(notes) = &self.notes {
            notes.borrow_mut().push(text.to_string());
            return Ok(());
        }
        if self.is_json {
            return self.write_json(&json!({ "note": text.to_string() }));
        }
        let is_unsafe = |c: char| c.is_control() && c != '\n' && c != '\t';
        let mut text = text.to_string().replace(is_unsafe, " ");
        if let Some(columns) = self.columns {
            text = wrap_text(&text, columns);
        }
        writeln!(self.stream.borrow_mut(), "{text}")
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.stream.borrow_mut().flush()
    }

    fn write_json(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut stream = self.stream.borrow_mut();
        serde_json::to_writer(&mut *stream, value)?;
        stream.write_all(b"\n")
    }
}

impl<R: Serialize> Output<R> {
    pub fn new(io: &CommandIo) -> Output<R> {
        Output(io.clone(), PhantomData)
    }

    pub fn json(&mut self, item: &R) -> io::Result<()> {
        self.write_json(item)
    }

    /// An item as JSON, or as `line` words it.
    pub fn item(&mut self, item: &R, line: impl FnOnce(&R) -> String) -> io::Result<()> {
        match self.is_json {
            true => self.json(item),
            false => self.line(line(item)),
        }
    }

    pub fn list(
        &mut self,
        items: impl IntoIterator<Item: Borrow<R>>,
        line: impl Fn(&R) -> String,
    ) -> io::Result<()> {
        (items.into_iter()).try_for_each(|item| self.item(item.borrow(), &line))
    }

    /// An item as JSON, or else text exactly as the site's own staff stored it.
    pub fn item_or_verbatim(&mut self, item: &R, text: &str) -> io::Result<()> {
        match self.is_json {
            true => self.json(item),
            false => self.stream.borrow_mut().write_all(text.as_bytes()),
        }
    }
}

impl Output<Text> {
    pub fn verbatim(&mut self, text: &str) -> io::Result<()> {
        self.item_or_verbatim(&Text { text: text.into() }, text)
    }
}

impl<R> Deref for Output<R> {
    type Target = CommandIo;

    fn deref(&self) -> &CommandIo {
        &self.0
    }
}

impl<R> DerefMut for Output<R> {
    fn deref_mut(&mut self) -> &mut CommandIo {
        &mut self.0
    }
}
