//! Registers the line at its SIP server as an extension, and keeps the server's address resolved.

use std::io;
use std::time::Duration;

use rsipstack::dialog::registration::Registration;
use rsipstack::sip::prelude::*;
use rsipstack::sip::{StatusCode, typed};

use super::SipServer;
use super::peer::{Peer, port_of};
use super::stack::{SipStack, until_set};
use crate::LineState;

const EXPIRES_S: u32 = 120;
/// A PBX that restarts may forget us, so we register this often whatever it granted.
const MAX_PAUSE: Duration = Duration::from_secs(60);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const MAX_RETRY: Duration = Duration::from_secs(30);
/// A PBX bans an address that repeats a wrong password quickly.
const REFUSED_PAUSE: Duration = Duration::from_secs(300);
const UNREGISTER_TIMEOUT: Duration = Duration::from_secs(1);

/// Looks the server up, and trusts the addresses that it has now.
pub async fn resolve(stack: &SipStack, server: &SipServer) -> io::Result<Peer> {
    let host = server.address().map_or_else(
        || server.0.host().to_string(),
        |address| address.to_string(),
    );
    let found = tokio::net::lookup_host((host.as_str(), port_of(&server.0))).await?;
    let found: Vec<_> = found
        .filter(|address| address.is_ipv4() == stack.address.is_ipv4())
        .collect();
    let address = *found.first().ok_or_else(|| {
        io::Error::other(format!("{host} has no address that this line can reach"))
    })?;
    stack.state().acl.server = found.iter().map(|address| address.ip()).collect();
    Ok(Peer {
        address,
        transport: server.transport(),
    })
}

/// Keeps the line registered, following changes of settings, until it drains.
pub async fn maintain(stack: &SipStack) {
    let (_awaited, mut draining, mut changes) = (
        stack.closing.subscribe(),
        stack.draining.subscribe(),
        stack.access.subscribe(),
    );
    while !*draining.borrow() {
        let access = stack.access();
        let (server, login) = (&access.settings.server, &access.login);
        stack.state().acl.server = Vec::from_iter(server.as_ref().and_then(SipServer::address));
        if server.is_none() {
            stack.status.set(LineState::Ready);
        }
        let mut registration = Registration::new(stack.endpoint.inner.clone(), access.credential());
        let changed = async {
            let _closed = changes
                .wait_for(|new| {
                    new.as_ref()
                        .is_some_and(|new| (&new.settings.server, &new.login) != (server, login))
                })
                .await;
        };
        tokio::select! {
            Some(()) = async { keep_registered(stack, server.as_ref()?, &mut registration).await } => {}
            () = changed => {}
            () = until_set(&mut draining) => {}
        }
        if let (Some(server), Some(_)) = (server, registration.granted_expires) {
            let unregister = registration.register(server.0.clone(), Some(0));
            let _expires_anyway = tokio::time::timeout(UNREGISTER_TIMEOUT, unregister).await;
        }
    }
}

/// Refreshes the registration for ever, with backoff after a failure.
async fn keep_registered(
    stack: &SipStack,
    server: &SipServer,
    registration: &mut Registration,
) -> Option<()> {
    let (mut asked_s, mut retry, mut first) = (EXPIRES_S, FIRST_RETRY, true);
    loop {
        let outcome = refresh(stack, server, registration, &mut asked_s).await;
        let pause = match &outcome {
            Ok(pause) => {
                retry = FIRST_RETRY;
                *pause
            }
            Err(Fault::Refused(_)) => REFUSED_PAUSE,
            Err(Fault::Other(_)) => {
                retry = (retry * 2).min(MAX_RETRY);
                retry / 2
            }
        };
        let state = match outcome {
            Ok(_) => LineState::Ready,
            Err(fault) => {
                LineState::Down(format!("cannot reach or register at {}: {fault}", server.0))
            }
        };
        let is_first = std::mem::take(&mut first);
        if stack.status.set(state.clone()) || is_first {
            match state {
                LineState::Down(cause) => tracing::warn!("{cause}"),
                _ if registration.credential.is_some() => {
                    tracing::info!("registered at {}", server.0)
                }
                LineState::Ready => {}
            }
        }
        tokio::time::sleep(pause).await;
    }
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(
        "it refused the login with {0}; check the user and password in the connection that `sip.login` names"
    )]
    Refused(u16),
    #[error("{0}")]
    Other(String),
}

fn other(error: impl ToString) -> Fault {
    Fault::Other(error.to_string())
}

/// Registers once, and gives the time until the next refresh.
async fn refresh(
    stack: &SipStack,
    server: &SipServer,
    registration: &mut Registration,
    asked_s: &mut u32,
) -> Result<Duration, Fault> {
    let peer = resolve(stack, server).await.map_err(other)?;
    if registration.credential.is_none() {
        return Ok(MAX_PAUSE);
    }
    registration.outbound_proxy = Some(peer.address);
    if registration.granted_expires.is_none() {
        let contact = stack.contact(&peer).map_err(other)?;
        registration.contact = Some(typed::Contact::from(contact));
    }
    loop {
        let response = registration
            .register(server.0.clone(), Some(*asked_s))
            .await
            .map_err(other)?;
        let min_s = response
            .header_value("Min-Expires")
            .and_then(|value| value.parse().ok());
        match (response.status_code.code(), min_s) {
            _ if response.status_code == StatusCode::OK => {
                return Ok((Duration::from_secs(registration.expires().into()) / 2)
                    .clamp(FIRST_RETRY, MAX_PAUSE));
            }
            (423, Some(min_s)) if min_s > *asked_s => *asked_s = min_s,
            (code @ (401 | 403 | 407), _) => return Err(Fault::Refused(code)),
            (408, _) => return Err(other("it does not reply")),
            (code, _) => return Err(other(format!("it replied {code}"))),
        }
    }
}
