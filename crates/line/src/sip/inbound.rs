//! Handles each incoming SIP message: passes it to its dialog, or authenticates and serves an INVITE or REGISTER.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rsipstack::dialog::DialogId;
use rsipstack::sip::prelude::*;
use rsipstack::sip::{Header, Method, Request, SipMessage, StatusCode, Transport, typed};
use rsipstack::transaction::key::{TransactionKey, TransactionRole};
use rsipstack::transaction::make_tag;
use rsipstack::transaction::transaction::Transaction;
use rsipstack::transport::{SipAddr, SipConnection};
use tokio::sync::mpsc;

use super::access_control::PeerTrust;
use super::dialog::{SipDialog, SipReply, capabilities, negotiate};
use super::peer::{Peer, port_of};
use super::stack::SipStack;
use super::{DEFAULT_PORT, SipLogin, headers};

/// A gateway is told to register this often, so that it is soon known again after a restart.
const MAX_REGISTRATION_S: u32 = 300;

struct Incoming {
    stack: Arc<SipStack>,
    request: Request,
    key: TransactionKey,
    connection: SipConnection,
    from: SocketAddr,
}

/// An error means that the message lacks what a reply needs, or that the reply could not be sent.
pub async fn receive(
    stack: Arc<SipStack>,
    message: SipMessage,
    connection: SipConnection,
    from: SocketAddr,
) -> anyhow::Result<()> {
    let endpoint = stack.endpoint.inner.clone();
    let source = from.into();
    let to_rsipstack = |message, over| endpoint.on_received_message(message, over, &source);
    let SipMessage::Request(request) = message else {
        return Ok(to_rsipstack(message, connection).await?);
    };
    let key = TransactionKey::from_request(&request, TransactionRole::Server)?;
    let is_under_way = endpoint.transactions.contains_key(&key)
        || endpoint.finished_transactions.contains_key(&key);
    if is_under_way || request.method == Method::Ack {
        return Ok(to_rsipstack(request.into(), connection).await?);
    }
    let id = DialogId::try_from((&request, TransactionRole::Server))?;
    let incoming = Incoming {
        stack,
        request,
        key,
        connection,
        from,
    };
    let reply = match id.local_tag.is_empty() || incoming.request.method == Method::Register {
        true => incoming.out_of_dialog(),
        false => incoming.in_dialog(&id),
    };
    match reply {
        Ok(()) => Ok(()),
        Err(reply) => incoming.reply(reply).await,
    }
}

/// Each handler gives `Ok` if it took the request on, or else `Err` with the stateless reply to send.
impl Incoming {
    /// Replies without a transaction, so that nothing is kept (RFC 3261 section 8.2.7).
    async fn reply(mut self, SipReply { status, headers }: SipReply) -> anyhow::Result<()> {
        let to = self.request.to_header()?.clone();
        if to.tag()?.is_none() {
            self.request
                .headers
                .unique_push(to.with_tag(make_tag()).into());
        }
        let endpoint = &self.stack.endpoint.inner;
        let mut response = endpoint.make_response(&self.request, status, None);
        response.headers.extend(headers);
        Ok(self
            .connection
            .send(response.into(), Some(&self.from.into()))
            .await?)
    }

    fn transaction(&self) -> Transaction {
        let endpoint = self.stack.endpoint.inner.clone();
        let connection = Some(self.connection.clone());
        let mut transaction =
            Transaction::new_server(self.key.clone(), self.request.clone(), endpoint, connection);
        transaction.destination = Some(SipAddr::from(self.from));
        transaction
    }

    fn in_dialog(&self, id: &DialogId) -> Result<(), SipReply> {
        let mut state = self.stack.state();
        let is_cancel = self.request.method == Method::Cancel;
        let call = state.calls.get(id).cloned().filter(|_| !is_cancel);
        let call = call.ok_or(StatusCode::CallTransactionDoesNotExist)?;
        // Over the rate limit a request is dropped, and its sender retransmits it.
        if let Ok(permit) = call.try_reserve()
            && (self.request.method == Method::Bye || state.acl.in_dialog.take(Instant::now()))
        {
            permit.send(self.transaction());
        }
        Ok(())
    }

    fn out_of_dialog(&self) -> Result<(), SipReply> {
        let trusted = self.stack.trust(self.from.ip()) == PeerTrust::Trusted;
        match self.request.method {
            Method::Invite | Method::Register => {}
            Method::Options if self.stack.trust(self.from.ip()) == PeerTrust::Stranger => {
                return Err(StatusCode::Forbidden.into());
            }
            Method::Options if *self.stack.draining.borrow() => {
                return Err(StatusCode::ServiceUnavailable.into());
            }
            Method::Options => {
                return Err(SipReply::new(StatusCode::OK, capabilities()));
            }
            Method::Bye | Method::Cancel | Method::Info | Method::Update | Method::Notify => {
                return Err(StatusCode::CallTransactionDoesNotExist.into());
            }
            _ => {
                return Err(SipReply::new(StatusCode::MethodNotAllowed, capabilities()));
            }
        }
        if !self.stack.state().acl.out_of_dialog.take(Instant::now()) {
            return Err(StatusCode::ServiceUnavailable.into());
        }
        // Whoever registers a user gets that user's calls, so a user with a password must always authenticate.
        let registers = self.request.method == Method::Register;
        let user = self.to_user().filter(|_| registers);
        let is_user = |login: &SipLogin| user.as_ref() == Some(&login.user);
        if !trusted || self.stack.access().gateways.iter().any(is_user) {
            let login = self.authenticate()?;
            if registers && !is_user(&login) {
                self.stack.warn(format_args!(
                    "`{}` may register only as itself; give its device that name as its SIP user ID",
                    login.user
                ));
                return Err(StatusCode::Forbidden.into());
            }
        }
        match self.request.method {
            Method::Register => Err(self.register()),
            _ if *self.stack.draining.borrow() => Err(StatusCode::ServiceUnavailable.into()),
            _ => self.invite(),
        }
    }

    fn authenticate(&self) -> Result<SipLogin, SipReply> {
        let (stack, access, address) = (&self.stack, self.stack.access(), self.from.ip());
        if access.gateways.is_empty() {
            stack.warn(format_args!(
                "refused {address}; if it is yours, add it to the setting `sip.peers`"
            ));
            return Err(StatusCode::Forbidden.into());
        }
        let now_s = stack.opened.elapsed().as_secs();
        let checked = (stack.challenger).check(&self.request, address, &access.gateways, now_s);
        let login = checked
            .map_err(|challenge| SipReply::new(StatusCode::Unauthorized, vec![challenge]))?;
        stack.state().acl.remember(address, Instant::now());
        Ok(login.clone())
    }

    fn contact(&self) -> Option<typed::Contact> {
        typed::Contact::parse(headers::values(&self.request.headers, &["Contact"]).next()?).ok()
    }

    /// The user in To.
    fn to_user(&self) -> Option<String> {
        headers::user(&self.request.to_header().ok()?.typed().ok()?.uri)
    }

    /// Where the sender takes requests. Only over TCP is the port in Via believed.
    fn peer(&self) -> Peer {
        let (mut address, transport) = (self.from, self.connection.transport());
        if transport == Transport::Tcp {
            let via = self.request.top_via_header().and_then(|via| via.typed());
            address.set_port(via.map_or(DEFAULT_PORT, |via| port_of(&via.uri)));
        }
        Peer { address, transport }
    }

    fn register(&self) -> SipReply {
        let (peer, contact, now) = (self.peer(), self.contact(), Instant::now());
        let asked_s = contact
            .as_ref()
            .and_then(typed::Contact::expires)
            .or_else(|| self.request.header_value("Expires")?.parse().ok());
        let granted_s = asked_s.unwrap_or(u32::MAX).min(MAX_REGISTRATION_S);
        let user = self.to_user().unwrap_or_default();
        let until = now + Duration::from_secs(granted_s.into());
        // A REGISTER without a Contact only asks what is registered.
        if self.request.header_value("Contact").is_some()
            && !self.stack.state().registrar.bind(user, peer, until, now)
        {
            return StatusCode::ServiceUnavailable.into();
        }
        let Some(contact) = contact.filter(|_| granted_s > 0) else {
            return StatusCode::OK.into();
        };
        let binding = Header::Contact(format!("<{}>;expires={granted_s}", contact.uri).into());
        SipReply::new(
            StatusCode::OK,
            vec![binding, Header::Expires(granted_s.into())],
        )
    }

    fn invite(&self) -> Result<(), SipReply> {
        let (stack, access, peer) = (&self.stack, self.stack.access(), self.peer());
        if stack.state().calls.len() >= access.settings.max_calls {
            stack.warn(format_args!("refused a call past `sip.max_calls`"));
            return Err(StatusCode::BusyHere.into());
        }
        self.contact().ok_or(StatusCode::BadRequest)?;
        let failed = |error: std::io::Error| {
            stack.warn(format_args!("cannot take a call: {error}"));
            StatusCode::ServiceUnavailable
        };
        let contact = stack.contact(&peer).map_err(failed)?;
        let (socket, mut sdp) = SipDialog::prepare(stack, &peer).map_err(failed)?;
        let negotiated = negotiate(&self.request, &mut sdp)?;
        // Only the server is shown our login.
        let is_server = stack.state().acl.server.contains(&self.from.ip());
        let credential = access.credential().filter(|_| is_server);
        let (mut transaction, (sender, states)) = (self.transaction(), mpsc::unbounded_channel());
        let dialog = stack.dialogs.get_or_create_server_invite(
            &transaction,
            sender,
            credential,
            Some(contact),
        );
        let mut dialog = dialog.map_err(|_| StatusCode::BadRequest)?;
        let (call, mut leg) = SipDialog::new(stack, dialog.clone(), states, peer, socket, sdp);
        leg.caller = headers::caller(&self.request);
        // A PBX calls a registered extension at its Contact, and leaves the number in To.
        let our_user = access.login.as_ref().map(|login| &login.user);
        leg.dialled = headers::user(&self.request.uri)
            .filter(|user| Some(user) != our_user)
            .or_else(|| self.to_user());
        tokio::spawn(async move { dialog.handle(&mut transaction).await });
        tokio::spawn(call.run_inbound(negotiated));
        // A leg that nobody takes is dropped here, which refuses it.
        let _ = stack.legs.send(leg);
        Ok(())
    }
}
