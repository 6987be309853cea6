//! How a driver's thread sleeps and is woken, and how it gets real-time priority.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Instant;

use nix::libc;
use nix::poll::{PollFd, PollFlags, ppoll};

use super::LineError;

/// Ends a driver's sleep from any thread, without blocking.
#[derive(Debug)]
pub struct Waker {
    writer: UnixStream,
    reader: UnixStream,
}

impl Waker {
    pub fn new() -> Result<Arc<Self>, LineError> {
        let pair = || {
            let (writer, reader) = UnixStream::pair()?;
            writer.set_nonblocking(true)?;
            reader.set_nonblocking(true)?;
            Ok(Arc::new(Self { writer, reader }))
        };
        pair().map_err(LineError::System)
    }

    pub fn wake(&self) {
        // A full socket means that a wake-up is already waiting.
        let _ = (&self.writer).write(&[0]);
    }

    /// Sleeps until woken, the deadline, or input from `device`. True if the device is readable.
    pub fn sleep(&self, device: Option<BorrowedFd>, deadline: Instant) -> bool {
        let own = self.reader.as_fd();
        let mut fds = [own, device.unwrap_or(own)].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        let timeout = deadline.saturating_duration_since(Instant::now());
        if ppoll(&mut fds, Some(timeout.into()), None).is_err() {
            // Interrupted by a signal: every caller sleeps in a loop.
            return false;
        }
        let [woken, readable] = fds.map(|fd| fd.any().unwrap_or(true));
        if woken {
            let _ = (&self.reader).read(&mut [0; 256]);
        }
        readable && device.is_some()
    }
}

/// Puts the calling thread ahead of the engines, as far as the system allows.
pub fn raise_priority() {
    const REAL_TIME: libc::sched_param = libc::sched_param { sched_priority: 10 };
    const NICE: libc::c_int = -10;
    // SAFETY: both calls only read their arguments, and on Linux 0 names the calling thread.
    let refused = unsafe {
        libc::sched_setscheduler(0, libc::SCHED_RR | libc::SCHED_RESET_ON_FORK, &REAL_TIME) != 0
            && libc::setpriority(libc::PRIO_PROCESS, 0, NICE) != 0
    };
    if refused {
        tracing::debug!(
            "audio runs at normal priority: {}",
            io::Error::last_os_error()
        );
    }
}
