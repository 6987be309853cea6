//! The real program, with the real engines, on emulated lines and at the command line.

#[path = "calls/commands.rs"]
mod commands;
#[path = "calls/directory.rs"]
mod directory;
#[path = "calls/flows.rs"]
mod flows;
#[allow(dead_code, reason = "the tests of connections use the rest")]
#[path = "support/http.rs"]
mod http;
#[path = "calls/integrations.rs"]
mod integrations;
#[path = "calls/languages.rs"]
mod languages;
#[path = "calls/log.rs"]
mod log;
#[path = "calls/messages.rs"]
mod messages;
#[path = "calls/modem.rs"]
mod modem;
#[path = "calls/numbers.rs"]
mod numbers;
#[path = "support/pulse.rs"]
mod pulse;
#[path = "calls/sound_card.rs"]
mod sound_card;
#[path = "support/wait.rs"]
mod wait;

use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tipring_call::{CallOutcome, CallRecord};
use tipring_demo::DaemonProcess;
use wait::{TIMEOUT, eventually};

const RECEPTION: &str = include_str!("../flows/reception.yaml");

fn program() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_tipring"))
}

/// The recogniser uses every core, and calls run in real time, so the tests that need it take turns.
fn lock_cores() -> MutexGuard<'static, ()> {
    static CORES: Mutex<()> = Mutex::new(());
    CORES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A caller's lines, in the default voice.
fn speech<const N: usize>(lines: [&str; N]) -> [Vec<i16>; N] {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let speech = runtime.block_on(tipring_demo::clear_speech(&lines, <[i16]>::to_vec));
    speech.unwrap().try_into().unwrap()
}

struct CommandOutput {
    code: i32,
    out: String,
    err: String,
}

impl CommandOutput {
    #[track_caller]
    fn succeeded(self) -> CommandOutput {
        assert_eq!(self.code, 0, "{}{}", self.out, self.err);
        self
    }

    fn json(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

fn run_to_end(command: &mut Command) -> CommandOutput {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    CommandOutput {
        code: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

/// Runs a command with `folder` as the working folder.
fn tipring(folder: &Path, arguments: &[&str]) -> CommandOutput {
    run_to_end(
        Command::new(program())
            .current_dir(folder)
            .env("XDG_DATA_HOME", folder)
            .args(arguments),
    )
}

/// As [`tipring`], with the arguments split as a shell would.
fn tipring_words(folder: &Path, command: &str) -> CommandOutput {
    let words = shlex::split(command).unwrap();
    tipring(folder, &Vec::from_iter(words.iter().map(String::as_str)))
}

/// Waits until the latest call is logged as over.
fn finished_call(daemon: &DaemonProcess) -> CallRecord {
    let is_over = |record: &CallRecord| record.outcome != CallOutcome::Unfinished;
    eventually(|| daemon.last_call().ok().filter(is_over))
}
