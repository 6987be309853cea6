//! The main loop of a worker process, and the [`Worker`] trait that each worker program implements.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use nix::{libc, unistd};

use super::protocol::{self, FromWorker, LengthPrefix, ToWorker, WorkerSetup};
pub use super::protocol::{WorkerJob, WorkerOutput};
use super::{Engine, check};
use tipring_models::ModelPaths;

/// Enough that the daemon's audio threads win a core, and little enough to keep our share.
const NICENESS: i32 = 3;

/// Longer than the gaps between the jobs of one reply.
const IDLE_AFTER: Duration = Duration::from_millis(600);

/// The argument that asks a worker for its vector instructions.
pub(super) const DESCRIBE: &str = "--describe";

/// Set by the reader thread while the main thread is inside an engine.
static STOP: AtomicBool = AtomicBool::new(false);

static ON_STOP: Mutex<Option<Box<dyn Fn() + Send>>> = Mutex::new(None);

/// Has the reader thread call `interrupt` at each stop, for an engine that cannot look for one itself.
pub fn on_stop(interrupt: impl Fn() + Send + 'static) {
    *ON_STOP.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(interrupt));
}

/// The engines in one worker program.
pub trait Worker {
    /// Shown with `{:#}`.
    type Error: Display;

    /// ggml's build flags, as in `AVX2 = 1 | FMA = 1`.
    fn system_info(&self) -> String;

    /// Loads an engine whose files have been checked. It precedes that engine's first job.
    fn load(
        &mut self,
        engine: Engine,
        paths: &ModelPaths,
        threads: usize,
    ) -> Result<(), Self::Error>;

    /// Does one job. Once `cancelled` has returned true, the result is discarded.
    fn run(
        &mut self,
        job: WorkerJob,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<WorkerOutput, Self::Error>;

    /// Frees scratch memory. It is called when there has been no job for a moment.
    fn idle(&mut self) {}
}

/// A panic's message may quote a caller, so this prints only its location, and a message that is a literal.
pub fn redact_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        let fixed = panic.payload().downcast_ref::<&str>().unwrap_or(&"");
        eprintln!("panicked at {place} {fixed}");
    }));
}

/// Answers requests on stdin and stdout, and ends the process when the daemon goes.
pub fn serve(mut worker: impl Worker) -> io::Result<()> {
    if std::env::args().nth(1).as_deref() == Some(DESCRIBE) {
        let info = worker.system_info();
        let used = info
            .split(['|', ':'])
            .filter_map(|part| part.trim().strip_suffix(" = 1"));
        return writeln!(io::stdout(), "{}", Vec::from_iter(used).join(" "));
    }
    if io::stdin().is_terminal() {
        return Err(io::Error::other(
            "this program is started by tipring; run that instead",
        ));
    }
    // The engines print as they please, so stdout becomes stderr and replies use a private copy.
    let mut replies = File::from(unistd::dup(io::stdout())?);
    unistd::dup2_stdout(io::stderr())?;
    redact_panics();
    tipring_programs::limit_self(NICENESS)?;

    let (sender, requests) = mpsc::channel();
    thread::Builder::new()
        .name("requests".into())
        .spawn(move || {
            let Err(error) = listen(&sender);
            let orphaned = error.kind() == io::ErrorKind::UnexpectedEof;
            if !orphaned {
                let _ = writeln!(io::stderr(), "{error}");
            }
            // SAFETY: `_exit` runs no destructors, which would race with an engine that is at work.
            unsafe { libc::_exit(i32::from(!orphaned)) }
        })?;

    while let Ok(request) = requests.recv_timeout(IDLE_AFTER).or_else(|_| {
        // What `idle` allocates would otherwise pin pages that the last job has dirtied.
        return_memory();
        worker.idle();
        return_memory();
        requests.recv()
    }) {
        let reply = match request {
            ToWorker::Load(engine, setup) => load(&mut worker, engine, &setup),
            ToWorker::Run(job) => run(&mut worker, job),
            ToWorker::Stop => continue,
        };
        let frame = protocol::encode(&reply)
            .or_else(|error| protocol::encode(&FromWorker::Failed(error.to_string())))?;
        replies.write_all(&frame)?;
    }
    Ok(())
}

fn listen(requests: &mpsc::Sender<ToWorker>) -> io::Result<std::convert::Infallible> {
    let mut stdin = io::stdin().lock();
    loop {
        let mut prefix = LengthPrefix::default();
        stdin.read_exact(&mut prefix)?;
        let mut body = protocol::body(prefix)?;
        stdin.read_exact(&mut body)?;
        let request = protocol::decode(&body)?;
        // A stop that crossed its job's reply is cleared here by the next request.
        STOP.store(request == ToWorker::Stop, Ordering::Relaxed);
        if request == ToWorker::Stop
            && let Some(interrupt) = &*ON_STOP.lock().unwrap_or_else(PoisonError::into_inner)
        {
            interrupt();
        }
        // The main thread is gone only when it has panicked, and it then ends the process.
        let _ = requests.send(request);
    }
}

fn load(worker: &mut impl Worker, engine: Engine, setup: &WorkerSetup) -> FromWorker {
    let paths = setup.paths();
    for (path, format) in check::files(engine, &paths) {
        if let Err(cause) = check::file(&setup.cache, &path, format) {
            return FromWorker::BadFile { path, cause };
        }
    }
    let loaded = worker.load(engine, &paths, setup.threads);
    // Loaders parse into buffers as large as the model.
    return_memory();
    reply(loaded.map(|()| WorkerOutput::Done))
}

/// Returns freed memory to the system, which malloc would otherwise keep.
fn return_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `malloc_trim` takes no pointers and is thread-safe.
    unsafe {
        libc::malloc_trim(0)
    };
}

fn run(worker: &mut impl Worker, job: WorkerJob) -> FromWorker {
    // An engine that never saw the stop has a whole result, which is worth keeping.
    let seen = Cell::new(false);
    let cancelled = || {
        seen.set(STOP.load(Ordering::Relaxed));
        seen.get()
    };
    let result = worker.run(job, &cancelled);
    if seen.get() {
        FromWorker::Stopped
    } else {
        reply(result)
    }
}

fn reply(result: Result<WorkerOutput, impl Display>) -> FromWorker {
    result.map_or_else(
        |error| FromWorker::Failed(format!("{error:#}")),
        FromWorker::Output,
    )
}
