//! Places an outbound SIP call: chooses the next hop, and sends the INVITE.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rsipstack::dialog::dialog::DialogState;
use rsipstack::dialog::invitation::InviteOption;
use rsipstack::sip::{StatusCode, Uri};
use rsipstack::transport::SipAddr;
use tokio::sync::{mpsc, oneshot};

use super::dialog::{SipDialog, capabilities};
use super::headers::SessionTimer;
use super::peer::{Peer, host_for, with_user};
use super::registration;
use super::session::{DialFailure, SipSession};
use super::stack::SipStack;
use crate::Leg;
use tipring_signal::CallerId;

/// How long a number may ring.
const RING_TIMEOUT: Duration = Duration::from_secs(25);

fn failed(cause: impl ToString) -> DialFailure {
    DialFailure::Failed(cause.to_string())
}

impl SipSession {
    /// Calls a number, showing `caller`. Without a server it goes through this leg's peer.
    /// Dropping the future cancels the call.
    pub async fn place(&self, number: &str, caller: CallerId) -> Result<Leg, DialFailure> {
        place(&self.stack, Some(self.peer.clone()), number, caller).await
    }
}

/// Calls a user who is registered with us, or else through the server, `peer` or a gateway.
pub(super) async fn place(
    stack: &Arc<SipStack>,
    peer: Option<Peer>,
    number: &str,
    caller: CallerId,
) -> Result<Leg, DialFailure> {
    let (mut reply, outcome) = oneshot::channel();
    let (line, number) = (stack.clone(), number.to_owned());
    // The call's sockets and timers must be on the line's runtime, which outlives whoever asks.
    stack.signalling.spawn(async move {
        tokio::select! {
            leg = invite(&line, peer, &number, caller) => drop(reply.send(leg)),
            () = reply.closed() => {}
        }
    });
    outcome.await.map_err(|_| failed("the line has closed"))?
}

async fn invite(
    stack: &Arc<SipStack>,
    peer: Option<Peer>,
    number: &str,
    caller: CallerId,
) -> Result<Leg, DialFailure> {
    let access = stack.access();
    let registered = stack.state().registrar.find(number, Instant::now());
    let server = (access.settings.server.as_ref()).filter(|_| registered.is_none());
    let gateway = || (stack.state().registrar).gateway(&access.gateways, Instant::now());
    let peer = match server {
        Some(server) => registration::resolve(stack, server).await.map_err(failed)?,
        None => registered
            .or(peer)
            .or_else(gateway)
            .ok_or_else(|| failed("no gateway is registered, and `sip.server` is not set"))?,
    };
    (stack.state().acl).remember(peer.address.ip(), Instant::now());
    let host = host_for(server, &peer);
    let contact = stack.contact(&peer).map_err(failed)?;
    let (socket, mut sdp) = SipDialog::prepare(stack, &peer).map_err(failed)?;
    sdp.offer();
    let login = access.login.as_ref().filter(|_| server.is_some());
    // A PBX knows an extension by its From, so there the caller can be shown only as a name.
    let from = match (login, &caller.number) {
        (Some(login), _) => with_user(&host, &login.user),
        (None, Some(number)) => with_user(&contact, number),
        (None, None) => contact.clone(),
    };
    let option = InviteOption {
        caller_display_name: caller
            .name
            .or(caller.number)
            .map(|name| name.replace(['"', '\\', '<', '>'], "")),
        caller: Uri {
            params: Vec::new(),
            ..from
        },
        callee: with_user(&host, number),
        destination: Some(SipAddr::new(peer.transport, peer.address.into())),
        offer: Some(sdp.description()),
        contact,
        credential: login.and(access.credential()),
        headers: Some(capabilities()),
        ..InviteOption::default()
    };
    let (sender, mut states) = mpsc::unbounded_channel();
    let no_reply = || failed(format!("{} did not reply", peer.address));
    let Ok(outcome) =
        tokio::time::timeout(RING_TIMEOUT, stack.dialogs.do_invite(option, sender)).await
    else {
        let mut seen = std::iter::from_fn(|| states.try_recv().ok());
        let rang =
            seen.any(|state| matches!(state, DialogState::Trying(_) | DialogState::Early(..)));
        return Err(if rang {
            DialFailure::NoAnswer
        } else {
            no_reply()
        });
    };
    let (dialog, response) = outcome.map_err(failed)?;
    let response = response.ok_or_else(no_reply)?;
    if response.status_code != StatusCode::OK {
        return Err(DialFailure::of(response.status_code));
    }
    let agreement = sdp.answered(&response.body);
    let (call, leg) = SipDialog::new(stack, dialog, states, peer, socket, sdp);
    tokio::spawn(call.run_outbound(agreement, SessionTimer::granted(&response.headers)));
    agreement
        .map(|_| leg)
        .ok_or_else(|| failed("the peer offers neither PCMU nor PCMA"))
}
