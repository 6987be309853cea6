//! Phone lines and their drivers. A [`Line`] yields a [`Leg`] for each call. Behind it a driver's
//! thread runs the device, and talks to the rest of the program through queues that never block it.
//!
//! To add a driver (`modem/` is the model):
//! 1. Give it a folder, with a spec type and an `open` that hands its loop to `Line::start`. The loop
//!    gets a `DriverLink`, whose `connect` makes each call's leg.
//! 2. Add its variant to `DriverSpec` in `spec.rs`, and its prefix to `parse` there and to that
//!    function's error. The compiler then asks for an arm in `Display`, and one in [`Line::open`].
//! 3. If its devices can be discovered, list them in `probe.rs`. Describe it in `docs/lines.md`.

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
mod thread;

use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use tokio::sync::{mpsc::UnboundedReceiver, oneshot, watch};

pub use audio::{ControlLines, LineInputs};
pub use cellular::{CellularLine, TextError};
use driver::DriverRequest;
pub use error::LineError;
pub use gain::{Gains, MAX_GAIN_DB};
pub use leg::{Leg, LegEnd, LegEvent, QUEUE_SAMPLES};
pub use probe::{ProbedDevice, probe, probe_modem};
use spec::DriverSpec;
pub use spec::LineSpec;
use status::LineStatus;
pub use status::{LineState, NetworkTime, TimeReport};
use thread::Waker;
use tipring_signal::Country;

/// The `line` settings, which every driver shares.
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
    /// It can ask its peer to transfer the call, or else bridge two of its legs.
    pub refer: bool,
}

impl DriverCapabilities {
    /// Those of any analog line whose hook we control.
    const ANALOG: Self = Self {
        flash: true,
        dial: true,
        refer: false,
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
            DriverSpec::Audio(spec) => audio::open(spec, settings),
            DriverSpec::Cellular(spec) => cellular::open(spec, gains, settings),
            DriverSpec::Modem(spec) => modem::open(spec, settings),
            DriverSpec::Sip(address) => sip::open(*address, settings),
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
        audio::open_wired(device, Box::new(control), settings)
    }

    pub fn capabilities(&self) -> DriverCapabilities {
        self.capabilities
    }

    /// Follows whether the line can take a call.
    pub fn state(&self) -> watch::Receiver<LineState> {
        self.status.state.subscribe()
    }

    /// Follows the latest time that the network gave. A caller ID's comes before its call does,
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
