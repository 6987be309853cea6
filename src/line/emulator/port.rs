//! The emulator's pseudo-terminal, and the thread that keeps its time.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::pty::{self, PtyMaster};
use nix::sys::termios::{self, SetArg};

use super::firmware::Firmware;
use super::lock;
use crate::line::driver::raise_priority;
use crate::signal::FRAME_MS;

/// All that the thread shares with the [`Modem`](super::Modem).
pub struct Bench {
    pub firmware: Firmware,
    pub pty: Option<Arc<Pty>>,
    pub closed: bool,
}

pub struct Pty {
    master: PtyMaster,
    /// Held open, or the master would fail whenever no host has the port.
    _slave: File,
}

impl Pty {
    /// Makes a raw terminal, with a link to it at `link` that can outlive it.
    pub fn open(link: &Path) -> io::Result<Self> {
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
        Ok(Self {
            master,
            _slave: slave,
        })
    }
}

/// Steps the modem in real time until it is closed.
pub fn run(bench: &Mutex<Bench>) {
    raise_priority();
    let mut next_step = Instant::now();
    let mut buffer = [0; 4096];
    loop {
        let pty = {
            let Bench {
                firmware,
                pty,
                closed,
            } = &mut *lock(bench);
            if *closed {
                return;
            }
            // Overdue steps come before any input, so that audio is never played before it was sent.
            while next_step <= Instant::now() {
                firmware.step();
                next_step += Duration::from_millis(FRAME_MS);
            }
            // A port that is not ready is tried again on the next round.
            let mut sent = firmware.to_host.len();
            if let Some(pty) = pty {
                let count = (&pty.master).read(&mut buffer).unwrap_or(0);
                firmware.receive(&buffer[..count]);
                sent = (&pty.master).write(&firmware.to_host).unwrap_or(0);
            }
            firmware.to_host.drain(..sent);
            pty.clone()
        };
        let mut input = pty
            .as_ref()
            .map(|pty| PollFd::new(pty.master.as_fd(), PollFlags::POLLIN));
        let pause = next_step.saturating_duration_since(Instant::now());
        let _ = ppoll(input.as_mut_slice(), Some(pause.into()), None);
    }
}
