//! What a call can ask of a SIP leg besides audio: keys, a second call, and transfer by REFER.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rsipstack::dialog::DialogId;
use rsipstack::dialog::invite_dialog::InviteDialog;
use rsipstack::sip::StatusCode;
use tokio::sync::{mpsc, oneshot};

use super::peer::{Peer, host_for, with_user};
use super::stack::SipStack;

/// Why a number was not reached.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DialFailure {
    /// It is busy, or declined the call.
    #[error("the number is busy")]
    Busy,
    #[error("nobody answered")]
    NoAnswer,
    #[error("the call failed: {0}")]
    Failed(String),
}

impl DialFailure {
    pub(super) fn of(status: StatusCode) -> DialFailure {
        match status.code() {
            486 | 600 | 603 => DialFailure::Busy,
            408 | 480 | 487 => DialFailure::NoAnswer,
            code => DialFailure::Failed(format!("the peer replied {code}")),
        }
    }
}

/// The result of asking the peer to transfer a call.
#[derive(Debug, PartialEq, Eq)]
pub enum ReferResult {
    /// The caller has been put through.
    Done,
    /// The peer refuses to transfer, so the call must be bridged.
    Refused,
    /// The peer tried, and the caller is still here.
    Failed(DialFailure),
}

/// What a leg tells its dialog.
pub(super) enum SessionCommand {
    Answer,
    Press(char),
    Refer(String, oneshot::Sender<ReferResult>),
}

/// The signalling of one SIP leg. A clone is cheap.
#[derive(Clone)]
pub struct SipSession {
    pub(super) stack: Arc<SipStack>,
    pub(super) dialog: InviteDialog,
    pub(super) peer: Peer,
    pub(super) answered: bool,
    pub(super) commands: mpsc::UnboundedSender<SessionCommand>,
}

impl SipSession {
    pub(crate) fn answer(&mut self) {
        if !std::mem::replace(&mut self.answered, true) {
            self.send(SessionCommand::Answer);
        }
    }

    /// Sends a key, as an event if the peer takes them and otherwise as sound.
    pub fn press(&self, key: char) {
        self.send(SessionCommand::Press(key));
    }

    /// Asks the peer to transfer the call to a number (RFC 3515).
    pub async fn refer(&self, number: &str) -> ReferResult {
        // The peer has no route to a phone that is registered with us.
        let registered = self.stack.state().registrar.find(number, Instant::now());
        if registered.is_some() {
            return ReferResult::Refused;
        }
        let host = host_for(self.stack.access().settings.server.as_ref(), &self.peer);
        self.refer_to(format!("<{}>", with_user(&host, number)))
            .await
    }

    /// Asks the peer to take our place in another call (RFC 3891).
    pub async fn refer_replacing(&self, other: &SipSession) -> ReferResult {
        let other = other.dialog.snapshot();
        let DialogId {
            call_id,
            local_tag,
            remote_tag,
        } = other.id;
        let replaces = format!("{call_id};to-tag={remote_tag};from-tag={local_tag}");
        const ESCAPED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
        let replaces = utf8_percent_encode(&replaces, ESCAPED);
        let target = format!("<{}?Replaces={replaces}>", other.remote_uri);
        self.refer_to(target).await
    }

    async fn refer_to(&self, target: String) -> ReferResult {
        let (reply, outcome) = oneshot::channel();
        self.send(SessionCommand::Refer(target, reply));
        let ended = || ReferResult::Failed(DialFailure::Failed("the call ended".into()));
        outcome.await.unwrap_or_else(|_| ended())
    }

    fn send(&self, command: SessionCommand) {
        // A call that has ended has nothing left to be asked.
        let _ = self.commands.send(command);
    }
}

impl fmt::Debug for SipSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Session({})", self.dialog.id())
    }
}
