//! One SIP call's signalling (its dialog), from the INVITE to the BYE.

mod negotiate;
mod requests;

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use rsipstack::dialog::dialog::{DialogState, DialogStateReceiver, TerminatedReason};
use rsipstack::dialog::invite_dialog::InviteDialog;
use rsipstack::sip::{Response, StatusCode};
use rsipstack::transaction::transaction::Transaction;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{Instant, sleep_until};

use super::headers::SessionTimer;
use super::media::{self, RtpSocket, ToMedia};
use super::peer::Peer;
use super::sdp::{Agreement, Negotiator};
use super::session::{ReferResult, SessionCommand, SipSession};
use super::stack::{SipStack, until_set};
use crate::{Leg, leg};
use negotiate::Negotiated;
pub use negotiate::{SipReply, capabilities, negotiate};

/// A call that nobody accepts is refused after this.
const ANSWER_WITHIN: Duration = Duration::from_secs(10);
const WAITING_REQUESTS: usize = 32;

/// The end of a transaction that ran in a task of its own.
enum Finished {
    /// The ACK of the peer's re-INVITE, with its body, and whether that body should be an SDP answer.
    Acknowledged {
        body: Option<Vec<u8>>,
        answers: bool,
    },
    Refreshed(Option<Response>),
    Referred(Option<Response>),
}

enum EndReason {
    /// The peer hung up, so we send no BYE.
    PeerLeft,
    /// The peer has stopped responding, or has let the session timer expire.
    PeerLost,
    WeLeave,
}

/// A REFER whose outcome someone waits for.
struct Referring {
    reply: oneshot::Sender<ReferResult>,
    accepted: bool,
    until: Instant,
}

pub struct SipDialog {
    stack: Arc<SipStack>,
    dialog: InviteDialog,
    states: DialogStateReceiver,
    requests: mpsc::Receiver<Transaction>,
    commands: mpsc::UnboundedReceiver<SessionCommand>,
    closing: watch::Receiver<bool>,
    media: mpsc::UnboundedSender<ToMedia>,
    audio: JoinHandle<()>,
    sdp: Negotiator,
    transactions: JoinSet<Finished>,
    timer: Option<(SessionTimer, Instant)>,
    refreshing: bool,
    referring: Option<Referring>,
    /// The CSeq of the last request that changed the session.
    changed_by: u32,
}

impl SipDialog {
    /// Binds a call's RTP socket, and starts its SDP negotiation.
    pub fn prepare(stack: &SipStack, peer: &Peer) -> io::Result<(UdpSocket, Negotiator)> {
        let socket = media::bind(stack.address.ip(), stack.access().settings.rtp_ports)?;
        let local = SocketAddr::new(stack.address_for(peer)?.ip(), socket.local_addr()?.port());
        let sdp = Negotiator::new(local, peer.address.ip(), rand::random::<u32>() >> 1);
        Ok((socket, sdp))
    }

    pub fn new(
        stack: &Arc<SipStack>,
        dialog: InviteDialog,
        states: DialogStateReceiver,
        peer: Peer,
        socket: UdpSocket,
        sdp: Negotiator,
    ) -> (SipDialog, Leg) {
        let (mut leg, reporter, playback) = leg::open(super::CAPABILITIES, stack.waker.clone());
        let ((media, from_dialog), (to_dialog, commands)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let (inbox, requests) = mpsc::channel(WAITING_REQUESTS);
        stack.state().calls.insert(dialog.id(), inbox);
        let address = peer.address.ip();
        let timeout = Duration::from_secs(stack.access().settings.media_timeout_s);
        let audio = stack.audio.spawn(async move {
            match RtpSocket::new(socket, address) {
                Ok(socket) => media::carry(socket, reporter, playback, from_dialog, timeout).await,
                Err(error) => tracing::error!("a call has no audio: {error}"),
            }
        });
        leg.session = Some(SipSession {
            stack: stack.clone(),
            dialog: dialog.clone(),
            peer,
            answered: false,
            commands: to_dialog,
        });
        let call = SipDialog {
            stack: stack.clone(),
            dialog,
            states,
            requests,
            commands,
            closing: stack.closing.subscribe(),
            media,
            audio,
            sdp,
            transactions: JoinSet::new(),
            timer: None,
            refreshing: false,
            referring: None,
            changed_by: 0,
        };
        (call, leg)
    }

    /// Runs a call that has come in.
    pub async fn run_inbound(mut self, negotiated: Negotiated) {
        let started = self.answer(negotiated).await;
        self.run_and_end(started).await;
    }

    /// Runs a call of ours that has been answered.
    pub async fn run_outbound(mut self, agreement: Option<Agreement>, timer: Option<SessionTimer>) {
        self.start_timer(timer);
        let started = self.agree(agreement);
        self.run_and_end(started).await;
    }

    /// Waits for the leg to be accepted, and then for the ACK.
    async fn answer(&mut self, negotiated: Negotiated) -> Result<(), EndReason> {
        let overdue = Instant::now() + ANSWER_WITHIN;
        let mut reply = Some((negotiated.headers, negotiated.body));
        let refusal = loop {
            tokio::select! {
                biased;
                Some(state) = self.states.recv() => match state {
                    DialogState::Confirmed(..) => {
                        self.start_timer(negotiated.timer);
                        return self.agree(negotiated.agreement.or_else(|| self.sdp.answered(&self.dialog.last_remote_ack()?.body)));
                    }
                    DialogState::Terminated(..) => return Err(EndReason::PeerLeft),
                    _ => {}
                },
                command = self.commands.recv(), if reply.is_some() => match command {
                    Some(SessionCommand::Answer) => {
                        let (headers, body) = reply.take().unwrap_or_default();
                        self.dialog.accept(Some(headers), body).map_err(|_| EndReason::PeerLeft)?;
                    }
                    Some(_) => {}
                    None => break StatusCode::BusyHere,
                },
                Some(request) = self.requests.recv() => self.serve(request).await?,
                () = sleep_until(overdue), if reply.is_some() => break StatusCode::TemporarilyUnavailable,
                () = until_set(&mut self.closing) => match reply {
                    Some(_) => break StatusCode::ServiceUnavailable,
                    None => return Err(EndReason::WeLeave),
                },
            }
        };
        let _already_over = self.dialog.reject(Some(refusal), None);
        Err(EndReason::PeerLeft)
    }

    async fn run(&mut self) -> EndReason {
        loop {
            let step = tokio::select! {
                biased;
                Some(Ok(finished)) = self.transactions.join_next() => self.finished(finished),
                Some(request) = self.requests.recv() => self.serve(request).await,
                Some(command) = self.commands.recv() => {
                    match command {
                        SessionCommand::Answer => {}
                        SessionCommand::Press(key) => self.tell_media(ToMedia::Press(key)),
                        SessionCommand::Refer(target, reply) => self.refer(target, reply),
                    }
                    Ok(())
                }
                Some(state) = self.states.recv() => {
                    if let DialogState::Terminated(_, TerminatedReason::ProxyAuthRequired) = state {
                        self.restore_dialog();
                    }
                    Ok(())
                }
                Some(()) = after(self.timer.map(|(_, due)| due)) => self.timer_due(),
                Some(()) = after(self.referring.as_ref().map(|referring| referring.until)) => {
                    self.referred(ReferResult::Failed(super::DialFailure::NoAnswer));
                    Ok(())
                }
                _ = &mut self.audio => Err(EndReason::WeLeave),
                () = until_set(&mut self.closing) => Err(EndReason::WeLeave),
            };
            if let Err(reason) = step {
                return reason;
            }
        }
    }

    async fn run_and_end(mut self, started: Result<(), EndReason>) {
        let reason = match started {
            Ok(()) => self.run().await,
            Err(reason) => reason,
        };

        // A PBX that has accepted a transfer may hang up without saying how it went.
        let peer_left = matches!(reason, EndReason::PeerLeft);
        if peer_left && self.referring.as_ref().is_some_and(|it| it.accepted) {
            self.referred(ReferResult::Done);
        }
        if !matches!(reason, EndReason::WeLeave) {
            self.tell_media(ToMedia::PeerLeft);
        }
        let (dialog, _awaited) = (self.dialog.clone(), self.closing.clone());
        drop(self);
        if !peer_left {
            let _unanswered = dialog.bye().await;
        }
    }

    /// An offer that is not met with a usable answer ends the call (RFC 3261 section 13.2.2.4).
    fn agree(&self, agreement: Option<Agreement>) -> Result<(), EndReason> {
        agreement
            .map(|agreement| self.tell_media(ToMedia::Agreed(agreement)))
            .ok_or(EndReason::WeLeave)
    }

    fn start_timer(&mut self, timer: Option<SessionTimer>) {
        self.timer = timer.map(|timer| (timer, Instant::now() + timer.wait()));
    }

    fn tell_media(&self, message: ToMedia) {
        // If the media task has ended, `run` notices through its handle.
        let _ = self.media.send(message);
    }
}

impl Drop for SipDialog {
    fn drop(&mut self) {
        let id = self.dialog.id();
        self.stack.state().calls.remove(&id);
        self.stack.dialogs.remove_dialog(&id);
    }
}

/// Waits for a time, if there is one.
async fn after(at: Option<Instant>) -> Option<()> {
    sleep_until(at?).await;
    Some(())
}
