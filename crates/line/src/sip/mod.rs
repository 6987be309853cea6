//! The `sip:` driver: many calls at once, from gateways and PBXs. `docs/sip.md` is its guide.
//!
//! rsipstack runs transactions and dialogs. Signalling and audio each have a thread, so that no
//! flood of requests can hold up a packet of sound, and each call has a task on both.

mod access_control;
mod dialog;
mod digest;
mod framing;
mod headers;
mod inbound;
mod media;
mod outbound;
mod peer;
mod registrar;
mod registration;
mod rtp;
mod sdp;
mod session;
mod settings;
mod stack;
mod transport;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::Builder;

use super::thread::{Waker, raise_priority};
use super::{DriverCapabilities, Leg, Line, LineError, LineSettings};
pub use session::{DialFailure, ReferResult, SipSession};
pub use settings::{IpNetwork, SipAccess, SipLogin, SipServer, SipSettings, WhenFull};
use stack::SipStack;
use transport::Sockets;

pub(crate) const DEFAULT_PORT: u16 = 5060;
const CAPABILITIES: DriverCapabilities = DriverCapabilities {
    flash: false,
    dial: true,
    refer: true,
};

/// What a SIP line can do besides answering. A clone is cheap.
#[derive(Clone)]
pub struct SipLine(Arc<SipStack>);

impl SipLine {
    /// Sets who may call. The line reads nothing from the network until this is first called.
    pub fn configure(&self, access: SipAccess) {
        self.0.access.send_replace(Some(Arc::new(access)));
    }

    /// Refuses new calls and OPTIONS with 503 and unregisters, while calls in progress go on.
    pub fn drain(&self) {
        self.0.draining.send_replace(true);
    }

    /// Calls a user who is registered with us, or else a number at the server or a gateway.
    /// Dropping the future cancels the call.
    pub async fn place(&self, number: &str) -> Result<Leg, DialFailure> {
        outbound::place(&self.0, None, number, Default::default()).await
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.0.address
    }
}

impl fmt::Debug for SipLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SipLine({})", self.0.address)
    }
}

pub(super) fn open(address: SocketAddr, settings: LineSettings) -> Result<Line, LineError> {
    let sockets = Sockets::bind(address).map_err(|cause| LineError::Listen { address, cause })?;
    let runtime = |name: &str, prepare: fn()| {
        let mut builder = Builder::new_multi_thread();
        builder
            .worker_threads(1)
            .thread_name(name)
            .on_thread_start(prepare);
        builder.enable_all().build().map_err(LineError::System)
    };
    let (signalling, audio) = (runtime("sip", || ())?, runtime("rtp", raise_priority)?);
    let (outbox, legs) = tokio::sync::mpsc::unbounded_channel();
    let stack = SipStack::new(sockets.address, outbox, &signalling, &audio)?;
    let status = stack.status.clone();
    signalling.spawn(transport::serve(stack.clone(), sockets));
    let sip = SipLine(stack.clone());
    let mut line = Line::start(CAPABILITIES, settings, Waker::new()?, move |mut link| {
        while link.is_open() {
            if let Some(seizure) = link.seizure(false) {
                seizure.refuse(LineError::CannotDial);
            }
            link.waker
                .sleep(None, Instant::now() + Duration::from_secs(3600));
        }
        signalling.block_on(stack.close());
        // A look-up of the server's name may be stuck, and is not worth waiting for.
        signalling.shutdown_background();
        drop(audio);
    })?;
    (line.legs, line.sip, line.status) = (legs, Some(sip), status);
    Ok(line)
}
