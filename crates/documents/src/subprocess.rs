//! Reads a knowledge file in a child process, whose memory and time are limited.
//!
//! The parsers unpack and recurse without bounds, and a thread can be neither limited nor stopped.

use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, panic, thread};

use anyhow::{Context, Result, anyhow, bail};
use nix::libc;
use nix::sys::resource::{Resource, setrlimit};

use super::{ExtractedText, read_file};

/// The first argument that makes `tipring` such a process. The second is the file's name.
const CHILD_ARGUMENT: &str = "--read-knowledge";
const MAX_MEMORY_BYTES: u64 = 384 << 20;
const MAX_TIME: Duration = Duration::from_secs(120);
/// Calls take priority.
const NICENESS: i32 = 10;

/// Extracts the text of a file with this name and these contents.
pub fn read(name: &Path, bytes: Vec<u8>) -> Result<ExtractedText> {
    let mut child = Command::new(tipring_programs::tipring())
        .arg(CHILD_ARGUMENT)
        .arg(name)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .context("the program that reads it cannot be started")?;
    let (mut input, mut output) =
        (child.stdin.take().zip(child.stdout.take())).expect("both are piped");
    let (to, result) = mpsc::channel();
    thread::spawn(move || {
        // A pipe breaks only when the child has ended, and its status says why.
        let _ = input.write_all(&bytes);
        drop((input, bytes));
        let mut reply = Vec::new();
        let _ = output.read_to_end(&mut reply);
        to.send(reply)
    });
    let reply = result.recv_timeout(MAX_TIME);
    if reply.is_err() {
        child.kill()?;
    }
    let status = child.wait()?;
    match reply {
        Err(_) => bail!(
            "it was not read in the limit of {} s; split it",
            MAX_TIME.as_secs()
        ),
        Ok(reply) if status.success() => {
            postcard::from_bytes::<Result<ExtractedText, String>>(&reply)?
                .map_err(|cause| anyhow!(cause))
        }
        Ok(_) if status.signal() == Some(libc::SIGABRT) => bail!(
            "reading it takes more than the limit of {} MiB of memory; split it, or save it as .txt",
            MAX_MEMORY_BYTES >> 20
        ),
        Ok(_) => bail!("reading it failed ({status}); save it again, or as .txt"),
    }
}

/// Does the reading, if this process was started for that.
pub fn serve_if_child() -> Option<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    arguments.next().filter(|first| first == CHILD_ARGUMENT)?;
    let name = PathBuf::from(arguments.next()?);

    // The panics of a parser are caught, and a backtrace is slow to make.
    panic::set_hook(Box::new(|_| {}));
    let read = || {
        tipring_programs::limit_self(NICENESS)?;
        setrlimit(
            Resource::RLIMIT_DATA,
            MAX_MEMORY_BYTES as _,
            MAX_MEMORY_BYTES as _,
        )?;
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        read_file(&name, bytes)
    };
    let reply = read().map_err(|error| format!("{error:#}"));
    let sent = postcard::to_io(&reply, io::BufWriter::new(io::stdout()));
    Some(ExitCode::from(u8::from(
        !sent.is_ok_and(|mut out| out.flush().is_ok()),
    )))
}
