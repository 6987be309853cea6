//! The state that all of a SIP line's tasks share: rsipstack's endpoint, the settings, the dialogs and the
//! registrar.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rsipstack::EndpointBuilder;
use rsipstack::dialog::DialogId;
use rsipstack::dialog::dialog_layer::DialogLayer;
use rsipstack::sip::Uri;
use rsipstack::transaction::CallIdFormat;
use rsipstack::transaction::endpoint::{Endpoint, EndpointOption};
use rsipstack::transaction::transaction::Transaction;
use tokio::runtime::{Handle, Runtime};
use tokio::sync::{mpsc, watch};

use super::SipAccess;
use super::access_control::{AccessControl, PeerTrust};
use super::digest::Challenger;
use super::peer::{Peer, uri_of, with_user};
use super::registrar::Registrar;
use crate::thread::Waker;
use crate::{Leg, LineError, LineStatus};

/// How long a closing line waits for its last BYE to be answered.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// The mutable state, behind one lock that is never held across an `await`.
pub struct State {
    pub acl: AccessControl,
    /// Where each call's requests go.
    pub calls: HashMap<DialogId, mpsc::Sender<Transaction>>,
    pub registrar: Registrar,
}

pub struct SipStack {
    pub address: SocketAddr,
    pub endpoint: Endpoint,
    pub dialogs: DialogLayer,
    pub challenger: Challenger,
    pub opened: Instant,
    pub access: watch::Sender<Option<Arc<SipAccess>>>,
    pub draining: watch::Sender<bool>,
    /// Tasks with a last request to send subscribe to this, and the line waits for them.
    pub closing: watch::Sender<bool>,
    pub legs: mpsc::UnboundedSender<Leg>,
    pub(crate) status: LineStatus,
    /// Legs need a waker, but nothing sleeps on it: each media task polls its leg every 20 ms.
    pub waker: Arc<Waker>,
    pub signalling: Handle,
    pub audio: Handle,
    state: Mutex<State>,
}

impl SipStack {
    pub fn new(
        address: SocketAddr,
        legs: mpsc::UnboundedSender<Leg>,
        signalling: &Runtime,
        audio: &Runtime,
    ) -> Result<Arc<SipStack>, LineError> {
        let option = EndpointOption {
            callid_format: CallIdFormat::Uuid,
            ..EndpointOption::default()
        };
        let endpoint = EndpointBuilder::new()
            .with_user_agent("tipring")
            .with_option(option)
            .build();
        Ok(Arc::new(SipStack {
            address,
            dialogs: DialogLayer::new(endpoint.inner.clone()),
            endpoint,
            challenger: Challenger {
                secret: rand::random(),
            },
            opened: Instant::now(),
            access: watch::Sender::default(),
            draining: watch::Sender::default(),
            closing: watch::Sender::default(),
            legs,
            status: LineStatus::default(),
            waker: Waker::new()?,
            signalling: signalling.handle().clone(),
            audio: audio.handle().clone(),
            state: Mutex::new(State {
                acl: AccessControl::new(address.ip()),
                calls: HashMap::new(),
                registrar: Registrar::default(),
            }),
        }))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn access(&self) -> Arc<SipAccess> {
        self.access.borrow().clone().unwrap_or_default()
    }

    pub fn trust(&self, address: IpAddr) -> PeerTrust {
        let access = self.access();
        self.state()
            .acl
            .trust(address, &access.settings, Instant::now())
    }

    /// Logs a refusal, unless there have been too many.
    pub fn warn(&self, text: std::fmt::Arguments) {
        if self.state().acl.warnings.take(Instant::now()) {
            tracing::warn!("sip:{}: {text}", self.address);
        }
    }

    /// Our address as `peer` can reach it. Connecting a UDP socket asks the routing table only.
    pub fn address_for(&self, peer: &Peer) -> io::Result<SocketAddr> {
        if !self.address.ip().is_unspecified() {
            return Ok(self.address);
        }
        let socket = UdpSocket::bind((self.address.ip(), 0))?;
        socket.connect(peer.address)?;
        Ok(SocketAddr::new(
            socket.local_addr()?.ip(),
            self.address.port(),
        ))
    }

    /// Where `peer` should send its requests.
    pub fn contact(&self, peer: &Peer) -> io::Result<Uri> {
        let user = self
            .access()
            .login
            .as_ref()
            .map_or("tipring".into(), |login| login.user.clone());
        Ok(with_user(
            &uri_of(self.address_for(peer)?, peer.transport),
            &user,
        ))
    }

    pub async fn close(&self) {
        self.draining.send_replace(true);
        self.closing.send_replace(true);
        let _unanswered = tokio::time::timeout(CLOSE_TIMEOUT, self.closing.closed()).await;
        self.endpoint.shutdown();
    }
}

pub async fn until_set(flag: &mut watch::Receiver<bool>) {
    let _gone = flag.wait_for(|&is_set| is_set).await;
}
