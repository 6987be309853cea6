//! The seam between calls and telephone hardware.
//!
//! A [`Line`] yields a [`Leg`] for each call. Behind it one thread drives the device, and talks to
//! the rest of the program only through queues that never make it wait.

mod at;
mod audio;
mod cellular;
mod driver;
pub mod emulator;
mod error;
mod gain;
mod leg;
mod modem;
mod probe;
mod ringing;
mod serial;
pub mod sip;
mod spec;
mod status;

use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use tokio::sync::{mpsc::UnboundedReceiver, oneshot, watch};

pub use audio::{ControlLines, LineInputs};
pub use cellular::{CellularLine, TextError};
use driver::{DriverLink, DriverRequest, Waker};
pub use error::LineError;
pub use gain::{Gains, MAX_GAIN_DB};
pub use leg::{Leg, LegEnd, LegEvent, QUEUE_SAMPLES};
pub use probe::{ProbedDevice, probe, probe_modem};
pub use spec::LineSpec;
use status::LineStatus;
pub use status::{LineState, NetworkTime, TimeReport};
use tipring_signal::Country;

/// How a line behaves, whatever drives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct LineSettings {
    /// The ring on which to answer. Caller ID often follows the first, so 1 may lose it.
    pub rings: u32,
    /// The length of a hook flash.
    pub flash_ms: u64,
    /// Whose signalling the line follows.
    pub country: Country,
}

impl Default for LineSettings {
    fn default() -> Self {
        Self {
            rings: 2,
            flash_ms: 500,
            country: Country::default(),
        }
    }
}

impl LineSettings {
    /// The flash length, kept to what an exchange could take for a flash.
    fn flash(&self) -> std::time::Duration {
        std::time::Duration::from_millis(self.flash_ms.clamp(50, 2000))
    }
}

/// What a line can do besides carrying audio.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DriverCapabilities {
    /// It can flash the hook.
    pub flash: bool,
    /// It can go off hook to place a call.
    pub dial: bool,
    /// It can ask its peer to transfer the call.
    pub refer: bool,
    /// It can join two of its legs.
    pub bridge: bool,
}

impl DriverCapabilities {
    /// Those of any analog line whose hook we control.
    const ANALOG: Self = Self {
        flash: true,
        dial: true,
        refer: false,
        bridge: false,
    };
}

/// A telephone line in service. Dropping it puts the line on hook, and waits for that.
#[derive(Debug)]
pub struct Line {
    capabilities: DriverCapabilities,
    is_accepting: bool,
    legs: UnboundedReceiver<Leg>,
    requests: mpsc::Sender<DriverRequest>,
    waker: Arc<Waker>,
    thread: Option<JoinHandle<()>>,
    sip: Option<sip::SipLine>,
    cellular: Option<CellularLine>,
    gains: Gains,
    status: LineStatus,
}

impl Line {
    /// Opens and checks the device, which may block for a few seconds. It leaves the line on hook,
    /// and no ring is answered before the first [`Line::accept`].
    pub fn open(spec: &LineSpec, settings: LineSettings) -> Result<Line, LineError> {
        let gains = spec.gains();
        let mut line = match &spec.0 {
            spec::DriverSpec::Cellular(spec) => cellular::open(spec, gains, settings),
            spec::DriverSpec::Modem(spec) => modem::open(spec, settings),
            spec::DriverSpec::Sip(address) => sip::open(*address, settings),
            spec::DriverSpec::Audio {
                device,
                wiring: None,
            } => audio::open_desk_test(device, settings),
            spec::DriverSpec::Audio {
                device,
                wiring: Some(wiring),
            } => {
                // Opening the port closes a plain hook for a moment, which retries must not repeat.
                if !wiring.hook.inverted {
                    audio::check_present(device)?;
                }
                Self::open_wired(device, audio::SerialControl::open(wiring)?, settings)
            }
        }?;
        line.gains = gains;
        Ok(line)
    }

    /// Opens a sound device as a line whose hook and ring are behind `control`.
    pub fn open_wired(
        device: &str,
        control: impl ControlLines + 'static,
        settings: LineSettings,
    ) -> Result<Line, LineError> {
        audio::open(device, Box::new(control), settings)
    }

    fn start(
        capabilities: DriverCapabilities,
        settings: LineSettings,
        waker: Arc<Waker>,
        drive: impl FnOnce(DriverLink) + Send + 'static,
    ) -> Result<Line, LineError> {
        let (requests, inbox) = mpsc::channel();
        let (outbox, legs) = tokio::sync::mpsc::unbounded_channel();
        let link = DriverLink::new(capabilities, settings, inbox, outbox, waker.clone());
        let status = link.status.clone();
        let thread = std::thread::Builder::new()
            .name("line".into())
            .spawn(move || {
                driver::raise_priority();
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

    /// What this line can do.
    pub fn capabilities(&self) -> DriverCapabilities {
        self.capabilities
    }

    /// Follows whether the line can take a call.
    pub fn state(&self) -> watch::Receiver<LineState> {
        self.status.state.subscribe()
    }

    /// Follows the latest time that the line was told. A caller ID's comes before its call does,
    /// answered or not, and a cellular network's every 12 s or so between calls.
    pub fn time(&self) -> watch::Receiver<Option<TimeReport>> {
        self.status.time.subscribe()
    }

    /// What else this line can do, if it is a SIP line.
    pub fn sip(&self) -> Option<&sip::SipLine> {
        self.sip.as_ref()
    }

    /// What else this line can do, if it is a cellular one.
    pub fn cellular(&self) -> Option<&CellularLine> {
        self.cellular.as_ref()
    }

    /// Changes the settings, from the next ring or flash on.
    pub fn configure(&self, settings: LineSettings) {
        self.request(DriverRequest::Configure(settings));
    }

    /// The next answered call, or `None` once the line has ended for good. Cancel-safe.
    ///
    /// A device that fails is brought back unattended, and does not end the line.
    pub async fn accept(&mut self) -> Option<Leg> {
        if !std::mem::replace(&mut self.is_accepting, true) {
            self.request(DriverRequest::Accepting);
        }
        loop {
            let mut leg = self.legs.recv().await?;
            if leg.claim(self.gains) {
                return Some(leg);
            }
        }
    }

    /// Goes off hook to place a call. The caller listens for dial tone and plays the keys.
    pub async fn seize(&mut self) -> Result<Leg, LineError> {
        if !self.capabilities.dial {
            return Err(LineError::CannotDial);
        }
        let (reply, leg) = oneshot::channel();
        self.request(DriverRequest::Seize(reply));
        let mut leg = leg.await.map_err(|_| LineError::OutOfService)??;
        leg.claim(self.gains);
        Ok(leg)
    }

    /// Puts the line on hook, and waits for that. False if its driver had panicked.
    pub fn close(mut self) -> bool {
        self.stop()
    }

    fn stop(&mut self) -> bool {
        self.request(DriverRequest::Close);
        let panicked = (self.thread.take()).is_some_and(|thread| thread.join().is_err());
        if panicked {
            tracing::error!("the line's driver panicked");
        }
        !panicked
    }

    fn request(&self, request: DriverRequest) {
        // A driver that has ended has nothing left to be asked.
        let _ = self.requests.send(request);
        self.waker.wake();
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.stop();
    }
}
