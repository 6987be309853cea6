//! [`DriverLink`], a driver's end of its [`Line`]: it takes requests, hands over legs and recovers from faults.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use tokio::sync::{mpsc::UnboundedSender, oneshot};

use super::leg::{self, Playback, Reporter};
use super::thread::{Waker, raise_priority};
use super::{DriverCapabilities, Gains, Leg, Line, LineError, LineSettings, LineState, LineStatus};
use tipring_signal::CallerId;

/// Moving the hook can itself look like a break in the loop for this long.
pub const HOOK_SETTLE: Duration = Duration::from_millis(300);
/// The pause between attempts to bring a failed device back.
const RETRY: Duration = Duration::from_secs(1);

/// Where the outcome of [`Line::seize`] goes.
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
    /// Fails the request to seize the line, if this is one.
    pub fn refuse(self, error: LineError) {
        if let Origin::Seized(seizure) = self {
            let _ = seizure.send(Err(error));
        }
    }
}

/// The driver's end of a line.
pub struct DriverLink {
    pub settings: LineSettings,
    pub waker: Arc<Waker>,
    pub status: LineStatus,
    /// Whether [`Line::accept`] has been called yet.
    pub is_accepting: bool,
    capabilities: DriverCapabilities,
    requests: mpsc::Receiver<DriverRequest>,
    legs: UnboundedSender<Leg>,
    seizure: Option<Seizure>,
    closing: bool,
}

impl Line {
    /// Starts a driver on a thread of its own. `drive` returns once [`DriverLink::is_open`] is false.
    pub(crate) fn start(
        capabilities: DriverCapabilities,
        settings: LineSettings,
        waker: Arc<Waker>,
        drive: impl FnOnce(DriverLink) + Send + 'static,
    ) -> Result<Line, LineError> {
        let (requests, inbox) = mpsc::channel();
        let (outbox, legs) = tokio::sync::mpsc::unbounded_channel();
        let status = LineStatus::default();
        let link = DriverLink {
            settings,
            waker: waker.clone(),
            status: status.clone(),
            is_accepting: false,
            capabilities,
            requests: inbox,
            legs: outbox,
            seizure: None,
            closing: false,
        };
        let thread = std::thread::Builder::new()
            .name("line".into())
            .spawn(move || {
                raise_priority();
                drive(link);
            })
            .map_err(LineError::System)?;
        Ok(Line {
            capabilities,
            is_accepting: false,
            legs,
            requests,
            waker,
            thread: Some(thread),
            sip: None,
            cellular: None,
            gains: Gains::default(),
            status,
        })
    }
}

impl DriverLink {
    /// Handles the line's requests. False once the line has been dropped.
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

    /// Handles requests during a call. False if the call must be cut short.
    pub fn may_continue(&mut self, call: &Reporter) -> bool {
        let open = self.is_open();
        if call.is_released() {
            // The call ends within moments, so its last audio plays out and any seizure waits.
            return true;
        }
        self.refuse_seizure(LineError::InUse);
        open && !call.is_unclaimed()
    }

    /// Tries `open` until the device is back. `None` if the line is dropped first.
    pub fn recover<T>(
        &mut self,
        fault: LineError,
        mut open: impl FnMut(&Self) -> Result<T, LineError>,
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
            match open(self) {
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
