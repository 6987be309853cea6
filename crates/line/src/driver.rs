//! What every driver's thread has in common: its end of the [`Line`](super::Line), and its sleep.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use nix::libc;
use nix::poll::{PollFd, PollFlags, ppoll};
use tokio::sync::{mpsc::UnboundedSender, oneshot};

use super::leg::{self, Playback, Reporter};
use super::{DriverCapabilities, Leg, LineError, LineSettings, LineState, LineStatus};
use tipring_signal::CallerId;

/// Moving the hook can itself look like a break in the loop for this long.
pub const HOOK_SETTLE: Duration = Duration::from_millis(300);
/// The pause between attempts to bring a failed device back.
const RETRY: Duration = Duration::from_secs(1);

/// Where the outcome of [`Line::seize`](super::Line::seize) goes.
pub type Seizure = oneshot::Sender<Result<Leg, LineError>>;

/// What a line asks of its driver.
pub enum DriverRequest {
    Configure(LineSettings),
    Seize(Seizure),
    /// Someone has begun to accept calls.
    Accepting,
    Close,
}

/// Why a driver goes off hook.
pub enum Origin {
    Answered(CallerId),
    Seized(Seizure),
}

impl Origin {
    /// Tells whoever asked for the line that it could not be had.
    pub fn refuse(self, error: LineError) {
        if let Origin::Seized(seizure) = self {
            let _ = seizure.send(Err(error));
        }
    }
}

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

    /// Sleeps until woken, the deadline, or news from `device`. True if the device has news.
    pub fn sleep(&self, device: Option<BorrowedFd>, deadline: Instant) -> bool {
        let ear = self.reader.as_fd();
        let mut fds = [ear, device.unwrap_or(ear)].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        let timeout = deadline.saturating_duration_since(Instant::now());
        if ppoll(&mut fds, Some(timeout.into()), None).is_err() {
            // Interrupted by a signal: every caller sleeps in a loop.
            return false;
        }
        let [woken, news] = fds.map(|fd| fd.any().unwrap_or(true));
        if woken {
            let _ = (&self.reader).read(&mut [0; 256]);
        }
        news && device.is_some()
    }
}

/// The driver's end of a line.
pub struct DriverLink {
    pub settings: LineSettings,
    pub waker: Arc<Waker>,
    pub status: LineStatus,
    /// Whether anyone has yet asked for a call.
    pub is_accepting: bool,
    capabilities: DriverCapabilities,
    requests: mpsc::Receiver<DriverRequest>,
    legs: UnboundedSender<Leg>,
    seizure: Option<Seizure>,
    closing: bool,
}

impl DriverLink {
    pub fn new(
        capabilities: DriverCapabilities,
        settings: LineSettings,
        requests: mpsc::Receiver<DriverRequest>,
        legs: UnboundedSender<Leg>,
        waker: Arc<Waker>,
    ) -> Self {
        Self {
            settings,
            waker,
            status: LineStatus::default(),
            is_accepting: false,
            capabilities,
            requests,
            legs,
            seizure: None,
            closing: false,
        }
    }

    /// Takes in the line's requests. False once the line has been dropped.
    pub fn is_open(&mut self) -> bool {
        for request in self.requests.try_iter() {
            match request {
                DriverRequest::Configure(settings) => self.settings = settings,
                DriverRequest::Seize(seizure) => self.seizure = Some(seizure),
                DriverRequest::Accepting => self.is_accepting = true,
                DriverRequest::Close => self.closing = true,
            }
        }
        !self.closing
    }

    /// The ring on which to answer: none while the program is starting, and could not speak.
    pub fn answer_on(&self) -> u32 {
        match self.is_accepting {
            true => self.settings.rings,
            false => u32::MAX,
        }
    }

    /// A request to go off hook, if one waits and the line is free for it.
    pub fn seizure(&mut self, ringing: bool) -> Option<Origin> {
        if ringing {
            self.refuse_seizure(LineError::InUse);
        }
        self.seizure
            .take()
            .filter(|seizure| !seizure.is_closed())
            .map(Origin::Seized)
    }

    fn refuse_seizure(&mut self, error: LineError) {
        if let Some(seizure) = self.seizure.take() {
            Origin::Seized(seizure).refuse(error);
        }
    }

    /// Hands a new leg to the line, and returns the driver's ends of it.
    pub fn connect(&mut self, origin: Origin) -> (Reporter, Playback) {
        let (mut leg, reporter, playback) = leg::open(self.capabilities, self.waker.clone());
        // A leg that nobody takes is dropped here, which hangs it up.
        match origin {
            Origin::Answered(caller) => {
                leg.caller = caller;
                let _ = self.legs.send(leg);
            }
            Origin::Seized(seizure) => drop(seizure.send(Ok(leg))),
        }
        (reporter, playback)
    }

    /// Takes in requests during a call. False if the call must be cut short.
    pub fn may_continue(&mut self, call: &Reporter) -> bool {
        let open = self.is_open();
        if call.is_released() {
            // It ends within moments, so its last words and any seizure are worth the wait.
            return true;
        }
        self.refuse_seizure(LineError::InUse);
        open && !call.is_unclaimed()
    }

    /// Tries `open` until the device is back. `None` if the line is dropped first.
    pub fn recover<T>(
        &mut self,
        fault: LineError,
        mut open: impl FnMut(&LineSettings) -> Result<T, LineError>,
    ) -> Option<T> {
        tracing::warn!("the line is out of service: {fault}");
        self.status.set(LineState::Down(fault.to_string()));
        // Pausing first keeps a device that opens and then fails from taking a whole core.
        let mut next_try = Instant::now() + RETRY / 4;
        while self.is_open() {
            self.refuse_seizure(LineError::OutOfService);
            if Instant::now() < next_try {
                self.waker.sleep(None, next_try);
                continue;
            }
            match open(&self.settings) {
                Ok(device) => {
                    tracing::info!("the line is back in service");
                    self.status.set(LineState::Ready);
                    return Some(device);
                }
                Err(fault) => self.status.set(LineState::Down(fault.to_string())),
            };
            next_try = Instant::now() + RETRY;
        }
        None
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
