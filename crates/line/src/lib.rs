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
mod news;
mod probe;
mod ringing;
mod serial;
pub mod sip;
mod spec;

use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use tokio::sync::{mpsc::UnboundedReceiver, oneshot, watch};

pub use audio::{ControlLines, Sensed};
pub use cellular::{Cellular, TextError};
use driver::{Link, Request, Waker};
pub use error::LineError;
pub use gain::{Gains, MOST_GAIN_DB};
pub use leg::{End, Leg, LegEvent, QUEUE_SAMPLES};
use news::News;
pub use news::{LineState, NetworkTime, Told};
pub use probe::{Found, probe, probe_modem};
pub use spec::LineSpec;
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
pub struct Abilities {
    /// It can flash the hook.
    pub flash: bool,
    /// It can go off hook to place a call.
    pub dial: bool,
    /// It can ask its peer to transfer the call.
    pub refer: bool,
    /// It can join two of its legs.
    pub bridge: bool,
}

impl Abilities {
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
    abilities: Abilities,
    awaited: bool,
    legs: UnboundedReceiver<Leg>,
    requests: mpsc::Sender<Request>,
    waker: Arc<Waker>,
    thread: Option<JoinHandle<()>>,
    sip: Option<sip::SipLine>,
    cellular: Option<Cellular>,
    gains: Gains,
    news: News,
}

impl Line {
    /// Opens and checks the device, which may block for a few seconds. It leaves the line on hook,
    /// and no ring is answered before the first [`Line::accept`].
    pub fn open(spec: &LineSpec, settings: LineSettings) -> Result<Line, LineError> {
        let gains = spec.gains();
        let mut line = match &spec.0 {
            spec::Kind::Cellular(spec) => cellular::open(spec, gains, settings),
            spec::Kind::Modem(spec) => modem::open(spec, settings),
            spec::Kind::Sip(address) => sip::open(*address, settings),
            spec::Kind::Audio {
                device,
                wiring: None,
            } => audio::open_desk(device, settings),
            spec::Kind::Audio {
                device,
                wiring: Some(wiring),
            } => {
                // Opening the port closes a plain hook for a moment, which retries must not repeat.
                if !wiring.hook.inverted {
                    audio::check_present(device)?;
                }
                Self::open_wired(device, audio::SerialLines::open(wiring)?, settings)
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
        abilities: Abilities,
        settings: LineSettings,
        waker: Arc<Waker>,
        drive: impl FnOnce(Link) + Send + 'static,
    ) -> Result<Line, LineError> {
        let (requests, inbox) = mpsc::channel();
        let (outbox, legs) = tokio::sync::mpsc::unbounded_channel();
        let link = Link::new(abilities, settings, inbox, outbox, waker.clone());
        let news = link.news.clone();
        let thread = std::thread::Builder::new()
            .name("line".into())
            .spawn(move || {
                driver::raise_priority();
                drive(link);
            })
            .map_err(LineError::System)?;
        Ok(Line {
            abilities,
            awaited: false,
            legs,
            requests,
            waker,
            thread: Some(thread),
            sip: None,
            cellular: None,
            gains: Gains::default(),
            news,
        })
    }

    /// What this line can do.
    pub fn abilities(&self) -> Abilities {
        self.abilities
    }

    /// Follows whether the line can take a call.
    pub fn state(&self) -> watch::Receiver<LineState> {
        self.news.state.subscribe()
    }

    /// Follows the latest time that the line was told. A caller ID's comes before its call does,
    /// answered or not, and a cellular network's every 12 s or so between calls.
    pub fn time(&self) -> watch::Receiver<Option<Told>> {
        self.news.time.subscribe()
    }

    /// What else this line can do, if it is a SIP line.
    pub fn sip(&self) -> Option<&sip::SipLine> {
        self.sip.as_ref()
    }

    /// What else this line can do, if it is a cellular one.
    pub fn cellular(&self) -> Option<&Cellular> {
        self.cellular.as_ref()
    }

    /// Changes the settings, from the next ring or flash on.
    pub fn configure(&self, settings: LineSettings) {
        self.request(Request::Configure(settings));
    }

    /// The next answered call, or `None` once the line has ended for good. Cancel-safe.
    ///
    /// A device that fails is brought back unattended, and does not end the line.
    pub async fn accept(&mut self) -> Option<Leg> {
        if !std::mem::replace(&mut self.awaited, true) {
            self.request(Request::Await);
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
        if !self.abilities.dial {
            return Err(LineError::CannotDial);
        }
        let (reply, leg) = oneshot::channel();
        self.request(Request::Seize(reply));
        let mut leg = leg.await.map_err(|_| LineError::OutOfService)??;
        leg.claim(self.gains);
        Ok(leg)
    }

    /// Puts the line on hook, and waits for that. False if its driver had panicked.
    pub fn close(mut self) -> bool {
        self.stop()
    }

    fn stop(&mut self) -> bool {
        self.request(Request::Close);
        let panicked = (self.thread.take()).is_some_and(|thread| thread.join().is_err());
        if panicked {
            tracing::error!("the line's driver panicked");
        }
        !panicked
    }

    fn request(&self, request: Request) {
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
