//! Runs an emulated device in real time on a thread of its own, behind a pseudo-terminal.

use std::fs::OpenOptions;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::pty::{self, PtyMaster};
use nix::sys::termios::{self, ControlFlags, SetArg};

use crate::thread::raise_priority;
use tipring_signal::FRAME_MS;

/// An emulated device: bytes and time go in, and bytes come out.
pub trait PtyDevice: Send + 'static {
    /// Runs the next 10 ms.
    fn step(&mut self);
    /// Takes a byte from the host.
    fn receive(&mut self, byte: u8);
    /// The bytes that wait for the host.
    fn output(&mut self) -> &mut Vec<u8>;
    /// Runs while the host's DTR is down.
    fn dtr_dropped(&mut self) {}
}

/// All that the thread shares with its [`PtyHost`].
struct Shared<D: ?Sized> {
    device: Box<D>,
    pty: Option<Arc<Pty>>,
    closed: bool,
}

fn lock<D: ?Sized>(shared: &Mutex<Shared<D>>) -> MutexGuard<'_, Shared<D>> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A running device, and the path of its port. Dropping it stops the device.
pub struct PtyHost<D: ?Sized> {
    shared: Arc<Mutex<Shared<D>>>,
    path: PathBuf,
    thread: Option<JoinHandle<()>>,
    _folder: tempfile::TempDir,
}

impl<D: PtyDevice + ?Sized> PtyHost<D> {
    pub fn open(device: Box<D>) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("modem");
        let shared = Arc::new(Mutex::new(Shared {
            device,
            pty: Some(Arc::new(Pty::open(&path)?)),
            closed: false,
        }));
        let for_thread = shared.clone();
        let thread = std::thread::Builder::new()
            .name("emulator".into())
            .spawn(move || run(&for_thread))?;
        Ok(Self {
            shared,
            path,
            thread: Some(thread),
            _folder: folder,
        })
    }

    pub fn with<T>(&self, act: impl FnOnce(&mut D) -> T) -> T {
        act(&mut lock(&self.shared).device)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn unplug(&self) -> io::Result<()> {
        lock(&self.shared).pty = None;
        std::fs::remove_file(&self.path)
    }

    pub fn replug(&self) -> io::Result<()> {
        lock(&self.shared).pty = Some(Arc::new(Pty::open(&self.path)?));
        Ok(())
    }
}

impl<D: ?Sized> Drop for PtyHost<D> {
    fn drop(&mut self) {
        lock(&self.shared).closed = true;
        if (self.thread.take()).is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the modem emulator panicked");
        }
    }
}

/// Blocks until `condition` holds. False if it does not within `limit`.
pub fn wait(mut condition: impl FnMut() -> bool, limit: Duration) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

struct Pty {
    master: PtyMaster,
}

impl Pty {
    /// Makes a raw terminal, with a link to it at `link` that can outlive it.
    fn open(link: &Path) -> io::Result<Self> {
        let master = pty::posix_openpt(
            OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK,
        )?;
        pty::grantpt(&master)?;
        pty::unlockpt(&master)?;
        let name = pty::ptsname_r(&master)?;
        let slave = OpenOptions::new()
            .read(true)
            .write(true)
            .custom_flags(OFlag::O_NOCTTY.bits())
            .open(&name)?;
        let mut mode = termios::tcgetattr(&slave)?;
        termios::cfmakeraw(&mut mode);
        termios::tcsetattr(&slave, SetArg::TCSANOW, &mode)?;
        std::os::unix::fs::symlink(name, link)?;
        Ok(Self { master })
    }

    /// Whether any host has the port open.
    fn has_host(&self) -> bool {
        let mut master = [PollFd::new(self.master.as_fd(), PollFlags::empty())];
        ppoll(&mut master, Some(Duration::ZERO.into()), None) != Ok(1)
    }

    /// A terminal has no pins, but keeps the flag that makes a real port drop DTR when it is closed.
    fn drops_dtr(&self) -> bool {
        let mode = termios::tcgetattr(&self.master);
        mode.is_ok_and(|mode| mode.control_flags.contains(ControlFlags::HUPCL))
    }
}

/// Steps the device in real time until it is closed.
fn run(shared: &Mutex<Shared<impl PtyDevice + ?Sized>>) {
    raise_priority();
    let mut next_step = Instant::now();
    let mut buffer = [0; 4096];
    loop {
        let pty = {
            let Shared {
                device,
                pty,
                closed,
            } = &mut *lock(shared);
            if *closed {
                return;
            }
            // Overdue steps come before any input, so that audio is never played before it was sent.
            while next_step <= Instant::now() {
                device.step();
                next_step += Duration::from_millis(FRAME_MS);
            }
            // A port that is not ready is tried again on the next round.
            let mut sent = device.output().len();
            let open = pty.clone().filter(|pty| pty.has_host());
            if let Some(pty) = pty {
                let count = (&pty.master).read(&mut buffer).unwrap_or(0);
                buffer[..count].iter().for_each(|&b| device.receive(b));
                if open.is_some() {
                    sent = (&pty.master).write(device.output()).unwrap_or(0);
                } else if pty.drops_dtr() {
                    device.dtr_dropped();
                }
            }
            device.output().drain(..sent);
            open
        };
        let mut input = pty
            .as_ref()
            .map(|pty| PollFd::new(pty.master.as_fd(), PollFlags::POLLIN));
        let pause = next_step.saturating_duration_since(Instant::now());
        let _ = ppoll(input.as_mut_slice(), Some(pause.into()), None);
    }
}
