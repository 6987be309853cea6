//! Runs a command for an HTTP request: stores its uploads, and captures what it prints and writes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::{fs, io};

use anyhow::ensure;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tipring_commands::{
    Access, Command, CommandError, CommandErrorKind, CommandIo, RunningSite, is_plain_name,
};
use tokio::runtime::Handle;

const MAX_OUTPUT_BYTES: usize = 64 << 20;

/// Each file's content in base64, by its name.
pub(crate) type Files = BTreeMap<String, String>;

pub(crate) struct Captured {
    /// False when the command ran, and found something wrong.
    pub passed: bool,
    pub json_lines: String,
    /// If they were kept apart from the items.
    pub notes: Option<Vec<String>>,
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Captured {
    pub fn note(text: String) -> Captured {
        Captured {
            passed: true,
            json_lines: json!({ "note": text }).to_string(),
            notes: None,
            files: BTreeMap::new(),
        }
    }
}

pub(crate) fn encode(files: BTreeMap<String, Vec<u8>>) -> Files {
    let encode = |(name, bytes)| (name, BASE64_STANDARD.encode(bytes));
    files.into_iter().map(encode).collect()
}

/// Blocks until the command has ended.
pub(crate) fn run(
    site: &RunningSite,
    command: Command,
    uploads: Files,
    access: Access,
    notes_apart: bool,
) -> anyhow::Result<Captured> {
    let (data, upload_dir) = site.session(access)?;
    for (name, text) in &uploads {
        let bytes = BASE64_STANDARD.decode(text).map_err(|_| {
            let text = format!("the file `{name}` is not in base64");
            CommandError::new(CommandErrorKind::Invalid, text)
        })?;
        ensure!(is_plain_name(name), "`{name}` is not a plain file name");
        fs::write(upload_dir.path().join(name), bytes)?;
    }
    let (buffer, notes) = (OutputBuffer::default(), notes_apart.then(Rc::default));
    let mut io = CommandIo::new(buffer.clone(), false, true);
    io.notes = notes.clone();
    let passed = Handle::current().block_on(command.run(&data, &io));
    let hide = |text: &str| upload_dir.hide_in(text);
    let passed = passed.map_err(|error| CommandError::from(error).map_text(hide))?;
    io.flush()?;

    let mut files = BTreeMap::new();
    for entry in fs::read_dir(upload_dir.path())? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !uploads.contains_key(&name) {
            files.insert(name, fs::read(entry.path())?);
        }
    }
    Ok(Captured {
        passed,
        json_lines: hide(&String::from_utf8(buffer.0.take())?),
        notes: notes.map(|notes| notes.take().iter().map(|note| hide(note)).collect()),
        files,
    })
}

/// Holds a command's output in memory, up to a limit.
#[derive(Clone, Default)]
struct OutputBuffer(Rc<RefCell<Vec<u8>>>);

impl io::Write for OutputBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut buffer = self.0.borrow_mut();
        if buffer.len() + bytes.len() > MAX_OUTPUT_BYTES {
            return Err(io::Error::other("the output is over 64 MiB; ask for less"));
        }
        buffer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
