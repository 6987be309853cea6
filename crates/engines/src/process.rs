//! Starts one worker process, pipes requests and replies, and reports how it exited.

use std::convert::Infallible;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use nix::libc;
use tipring_programs::beside_tipring;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::{mpsc, oneshot};

use super::EngineError;
use super::job::WorkerKind;
use super::protocol::{self, FromWorker, LengthPrefix};

const TAIL_BYTES: usize = 4096;
const TAIL_LINES: usize = 3;
/// A worker whose pipes have closed has this long to exit, so that its status is not that of our kill.
const EXIT_WAIT: Duration = Duration::from_millis(500);
const PANIC_STATUS: i32 = 101;
/// How long ggml's threads spin for each other before they sleep. Spinning on while another program
/// holds a core makes them tens of times slower.
const SPINS: &str = "1000";

/// An encoded request.
pub type Encoded = Arc<Vec<u8>>;

/// What a worker did.
pub enum Event {
    Replied(FromWorker),
    /// Always the last.
    Ended(WorkerExit),
}

/// How a worker ended.
pub struct WorkerExit {
    /// It panicked or crashed, and was not killed.
    pub crashed: bool,
    /// Its exit status, and the last lines of its stderr.
    pub cause: String,
}

/// A worker process. Dropping this kills it.
pub struct Process {
    frames: mpsc::UnboundedSender<Encoded>,
    _alive: oneshot::Sender<Infallible>,
}

impl Process {
    /// Starts a worker, which reports to `events`.
    pub fn start(
        worker: WorkerKind,
        events: mpsc::UnboundedSender<(WorkerKind, Event)>,
    ) -> Result<Process, EngineError> {
        let program = locate(worker);
        let child = Command::new(&program)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // A backtrace would push the reason for a crash out of the last lines.
            .env("RUST_BACKTRACE", "0")
            .env("GGML_NO_BACKTRACE", "1")
            .env("GOMP_SPINCOUNT", SPINS)
            // In a process group of its own, it does not get a terminal's Ctrl-C. It ends when stdin closes.
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| EngineError::Start {
                program,
                cause: error.to_string(),
            })?;
        let (frames, queued) = mpsc::unbounded_channel();
        let (_alive, dropped) = oneshot::channel();

        tokio::spawn(async move {
            // Nobody listens once the engines have shut down.
            let report = |event| drop(events.send((worker, event)));
            report(Event::Ended(monitor(child, queued, dropped, &report).await));
        });
        Ok(Process { frames, _alive })
    }

    /// Never waits. If the worker has gone, [`Event::Ended`] is on its way.
    pub fn send(&self, frame: Encoded) {
        let _ = self.frames.send(frame);
    }
}

/// A package has a second build of each worker, for this machine's vector instructions if it has them.
fn locate(worker: WorkerKind) -> PathBuf {
    let fast = fast_build().map(|build| beside_tipring(&format!("{}-{build}", worker.program())));
    fast.filter(|program| program.exists())
        .unwrap_or_else(|| beside_tipring(worker.program()))
}

/// The name of the faster build that this CPU can run.
pub fn fast_build() -> Option<&'static str> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        (has!("avx2") && has!("fma") && has!("f16c") && has!("bmi2")).then_some("avx2")
    }
    #[cfg(target_arch = "aarch64")]
    {
        use std::arch::is_aarch64_feature_detected as has;
        (has!("dotprod") && has!("fp16")).then_some("dotprod")
    }
}

/// Each worker's file, with the vector instructions that its engine was built to use.
pub fn worker_builds() -> [(PathBuf, io::Result<String>); 2] {
    WorkerKind::BOTH.map(locate).map(|program| {
        let output = std::process::Command::new(&program)
            .arg(super::worker::DESCRIBE)
            .output();
        let flags = output.and_then(|ran| match ran.status.success() {
            true => Ok(String::from_utf8_lossy(&ran.stdout).trim().to_owned()),
            false => Err(io::Error::other(ran.status.to_string())),
        });
        (program, flags)
    })
}

async fn monitor(
    mut child: Child,
    queued: mpsc::UnboundedReceiver<Encoded>,
    dropped: oneshot::Receiver<Infallible>,
    report: &impl Fn(Event),
) -> WorkerExit {
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
        unreachable!("all three were piped");
    };
    let life = async {
        let broken = tokio::select! {
            Err(error) = write(&mut stdin, queued) => Some(error),
            Err(error) = read(stdout, report) => Some(error),
            _ = dropped => None,
        };
        if broken.is_some()
            && let Ok(status) = tokio::time::timeout(EXIT_WAIT, child.wait()).await
        {
            return (status, None);
        }
        let _ = child.start_kill();
        (child.wait().await, broken)
    };
    let ((status, broken), last_lines) = tokio::join!(life, tail(stderr));
    let crashed = status.as_ref().is_ok_and(is_crash);
    let mut cause = match (broken, status) {
        (Some(error), _) | (None, Err(error)) => error.to_string(),
        (None, Ok(status)) => status.to_string(),
    };
    if !last_lines.is_empty() {
        cause += &format!(", after \"{last_lines}\"");
    }
    WorkerExit { crashed, cause }
}

fn is_crash(status: &ExitStatus) -> bool {
    status.code() == Some(PANIC_STATUS)
        || matches!(
            status.signal(),
            Some(libc::SIGABRT | libc::SIGSEGV | libc::SIGBUS | libc::SIGFPE)
        )
}

async fn write(
    stdin: &mut ChildStdin,
    mut queued: mpsc::UnboundedReceiver<Encoded>,
) -> io::Result<()> {
    while let Some(frame) = queued.recv().await {
        stdin.write_all(&frame).await?;
    }
    Ok(())
}

async fn read(stdout: ChildStdout, report: &impl Fn(Event)) -> io::Result<Infallible> {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut prefix = LengthPrefix::default();
        stdout.read_exact(&mut prefix).await?;
        let mut body = protocol::body(prefix)?;
        stdout.read_exact(&mut body).await?;
        report(Event::Replied(protocol::decode(&body)?));
    }
}

/// Drains the worker's stderr, and returns the last lines joined into one.
async fn tail(mut stderr: ChildStderr) -> String {
    let (mut kept, mut chunk) = (Vec::new(), vec![0; TAIL_BYTES]);
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        kept.extend(&chunk[..length]);
        kept.drain(..kept.len().saturating_sub(TAIL_BYTES));
    }
    let text = String::from_utf8_lossy(&kept);
    let has_text = |line: &&str| !line.is_empty();
    let lines: Vec<&str> = text.lines().map(str::trim).filter(has_text).collect();
    lines[lines.len().saturating_sub(TAIL_LINES)..].join(" / ")
}
