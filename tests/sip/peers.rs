//! Test helpers that run the daemon and Debian's SIP programs, each in a process of its own on loopback.

use std::fs::{self, File};
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;
use tipring_call::{CallOutcome, CallRecord};
use tipring_demo::{DaemonProcess, clear_speech};

use super::phone::{eventually, until};

/// An address whose port, and the next, are free. It lies below the ports that are given out at
/// random, so nothing else takes it meanwhile.
pub fn free_address(host: &str) -> SocketAddr {
    let is_free =
        |port| TcpListener::bind((host, port)).is_ok() && UdpSocket::bind((host, port)).is_ok();
    let port = eventually(|| {
        Some(2 * rand::random_range(3000..8000)).filter(|&port| is_free(port) && is_free(port + 1))
    });
    SocketAddr::new(host.parse().unwrap(), port)
}

/// `tipring run` on a SIP line.
pub struct Appliance {
    pub daemon: DaemonProcess,
    pub address: SocketAddr,
}

impl Appliance {
    pub fn start(host: &str, flow: &str) -> Appliance {
        Appliance::start_in(tempfile::tempdir().unwrap(), host, flow)
    }

    /// On the site that is in `folder/data`.
    pub fn start_in(folder: TempDir, host: &str, flow: &str) -> Appliance {
        let (program, address) = (Path::new(env!("CARGO_BIN_EXE_tipring")), free_address(host));
        let daemon = DaemonProcess::start_in::<&str>(
            folder,
            program,
            &[format!("sip:{address}")],
            flow,
            &[],
        )
        .unwrap();
        Appliance { daemon, address }
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tipring"));
        command.arg("--data").arg(self.daemon.data()).args(words);
        command
    }

    pub fn run(&self, words: &[&str]) {
        let output = self.command(words).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    pub fn calls(&self) -> Vec<CallRecord> {
        let (store, mut calls) = (self.daemon.store().unwrap(), Vec::new());
        let mut serial = 0;
        loop {
            let page = store.calls_after(serial).unwrap();
            let Some(last) = page.last() else {
                return calls;
            };
            serial = last.serial;
            calls.extend(
                page.iter()
                    .map(|call| serde_json::from_str::<CallRecord>(&call.record).unwrap()),
            );
        }
    }

    /// Waits for a call, counting from 1, to be logged with this variable. It is then listening.
    #[track_caller]
    pub fn await_var(&self, number: usize, name: &str, holds: impl Fn(&str) -> bool) {
        until(|| {
            let call = self.calls().into_iter().nth(number - 1);
            call.is_some_and(|call| {
                call.vars
                    .get(name)
                    .and_then(|it| it.as_str())
                    .is_some_and(&holds)
            })
        });
    }

    /// The call with this number, counting from 1, once it has ended.
    #[track_caller]
    pub fn finished(&self, number: usize) -> CallRecord {
        eventually(|| {
            self.calls()
                .into_iter()
                .nth(number - 1)
                .filter(|call| call.outcome != CallOutcome::Unfinished)
        })
    }
}

impl Drop for Appliance {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.daemon.log());
        }
    }
}

/// A caller's lines, in the default voice.
pub fn speech<const N: usize>(lines: [&str; N]) -> [Vec<i16>; N] {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let speech = runtime.block_on(clear_speech(&lines, <[i16]>::to_vec));
    speech.unwrap().try_into().unwrap()
}

/// A program with a folder of its own. Dropping it kills the program and its children.
pub struct Program {
    pub child: Child,
    folder: TempDir,
}

impl Program {
    pub fn start(command: &mut Command, folder: TempDir) -> Program {
        let log = File::create(folder.path().join("log")).unwrap();
        command
            .current_dir(&folder)
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        let child = command
            .spawn()
            .unwrap_or_else(|error| panic!("{command:?}: {error}; `scripts/test` installs it"));
        Program { child, folder }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join("log")).unwrap()).into_owned()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _gone = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGKILL);
            let _reaped = self.child.wait();
        }
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}

/// Runs SIPp's stock `uac` scenario, and gives its counts of successful and failed calls.
pub fn sipp_uac(to: SocketAddr, options: &str) -> [usize; 2] {
    let [port, media] = [(); 2].map(|()| free_address("127.0.0.1").port());
    let fixed = format!(
        "{to} -sn uac -i 127.0.0.1 -bind_local -p {port} -mi 127.0.0.1 -mp {media} -ci 127.0.0.1 -nostdin -timeout 80s {options}"
    );
    let mut sipp = Program::start(
        Command::new("sipp").args(fixed.split(' ')),
        tempfile::tempdir().unwrap(),
    );
    sipp.child.wait().unwrap();
    let log = sipp.log();
    let count = |name| {
        log.lines()
            .rfind(|line| line.contains(name))?
            .rsplit('|')
            .next()?
            .trim()
            .parse()
            .ok()
    };
    ["Successful call", "Failed call"].map(|name| count(name).expect("SIPp printed no summary"))
}
