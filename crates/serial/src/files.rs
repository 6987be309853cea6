//! The `files` command, which moves files over the serial port by paste or XMODEM.
//! Each arrives whole or not at all, and is gone at log-out.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Subcommand;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::terminal::Terminal;
use crate::xmodem;
use tipring_commands::{CommandIo, Output, is_plain_name};

const MAX_PASTE_BYTES: usize = 4 << 20;
/// A paste that stops for this long was disconnected.
const PASTE_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List the files, with their sizes and SHA-256
    List,
    /// Take text that is pasted, up to a line with only a full stop
    Paste {
        name: PathBuf,
        /// Refuse it unless its SHA-256 begins with this
        #[arg(long, value_name = "HEX")]
        sha256: Option<String>,
    },
    /// Print a text file, to be copied from the screen
    Print { name: PathBuf },
    /// Take a file by XMODEM
    Receive { name: PathBuf },
    /// Send a file by XMODEM
    Send { name: PathBuf },
}

impl Command {
    pub fn execute(
        self,
        upload_dir: &Path,
        terminal: &mut Terminal,
        out: &mut CommandIo,
    ) -> Result<()> {
        let path_of = |name: &Path| match is_plain_name(name) {
            true => Ok(upload_dir.join(name)),
            false => bail!("give a plain file name, with no folder"),
        };
        let missing = |name: &Path| {
            let name = name.display();
            format!("there is no file {name}; `files list` shows them")
        };
        let (name, bytes) = match self {
            Command::List => {
                for file in fs::read_dir(upload_dir)? {
                    describe(&file?.path(), out)?;
                }
                return Ok(());
            }
            Command::Print { name } => {
                let bytes = fs::read(path_of(&name)?).with_context(|| missing(&name))?;
                let Ok(text) = String::from_utf8(bytes) else {
                    bail!("it is not text; use `files send`");
                };
                return Ok(Output::new(out).verbatim(&text)?);
            }
            Command::Send { name } => {
                let file = File::open(path_of(&name)?).with_context(|| missing(&name))?;
                out.line("Start an XMODEM receive now. Ctrl-C cancels.")?;
                terminal.discard_input()?;
                xmodem::send(terminal, std::io::BufReader::new(file))?;
                terminal.discard_input()?;
                return describe(&upload_dir.join(name), out);
            }
            Command::Receive { name } => {
                let name = path_of(&name)?;
                out.line("Start an XMODEM send now. Ctrl-C cancels.")?;
                terminal.discard_input()?;
                let bytes = xmodem::receive(terminal)?;
                terminal.discard_input()?;
                (name, bytes)
            }
            Command::Paste { name, sha256 } => {
                let name = path_of(&name)?;
                out.line(
                    "Paste it now; it is not shown. End with a line that holds only a full stop.",
                )?;
                let text = paste(terminal)?;
                let hash = hex::encode(Sha256::digest(&text));
                ensure!(
                    hash.starts_with(&sha256.unwrap_or_default().to_lowercase()),
                    "what arrived has another SHA-256, and was not kept; paste it again, with LF line ends"
                );
                (name, text.into_bytes())
            }
        };
        fs::write(&name, bytes)?;
        describe(&name, out)
    }
}

fn describe(file: &Path, out: &mut CommandIo) -> Result<()> {
    let (name, bytes) = (file.file_name().unwrap_or_default(), fs::read(file)?);
    let (name, size) = (name.display().to_string(), bytes.len());
    let hash = hex::encode(Sha256::digest(bytes));
    let item = json!({ "name": name, "bytes": size, "sha256": hash });
    let line = format!("{name}  {size} bytes  SHA-256 {}", &hash[..16]);
    Ok(Output::new(out).item(&item, |_| line)?)
}

/// Reads to the end even when it will refuse, so that no pasted line is taken for a command.
fn paste(terminal: &mut Terminal) -> Result<String> {
    let (mut text, mut line) = (Vec::new(), Vec::new());
    let mut is_stopped = false;
    loop {
        match terminal.key(PASTE_TIMEOUT)? {
            None if text.is_empty() && line.is_empty() => {}
            None => bail!("the paste stopped short, and was not kept"),
            Some(b'\n') if line == b"." => break,
            // From a person, and not from noise, if nothing follows it.
            Some(0x03) if terminal.key(Duration::from_millis(300))?.is_none() => bail!("cancelled"),
            Some(0x03) => is_stopped = true,
            Some(b'\n') if text.len() > MAX_PASTE_BYTES => line.clear(),
            Some(b'\n') => text.extend(line.drain(..).chain([b'\n'])),
            Some(byte) if line.len() <= MAX_PASTE_BYTES => line.push(byte),
            Some(_) => {}
        }
    }
    ensure!(
        text.len() <= MAX_PASTE_BYTES,
        "the limit for a paste is {} MiB; use `files receive`",
        MAX_PASTE_BYTES >> 20
    );
    let is_clean = |text: &String| {
        !is_stopped && !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
    };
    String::from_utf8(text).ok().filter(is_clean)
        .context("it holds line noise, or is not UTF-8, and was not kept; paste it again, or use `files receive`")
}
