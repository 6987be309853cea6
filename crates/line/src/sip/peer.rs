//! The next hop of a SIP call, and the URIs that address it.

use std::net::SocketAddr;

use rsipstack::sip::{Auth, Param, Scheme, Transport, Uri};

use super::{DEFAULT_PORT, SipServer};

#[derive(Clone, Debug)]
pub struct Peer {
    pub address: SocketAddr,
    pub transport: Transport,
}

pub fn port_of(uri: &Uri) -> u16 {
    (uri.host_with_port.port).map_or(DEFAULT_PORT, |port| port.value().to_owned())
}

pub fn uri_of(address: SocketAddr, transport: Transport) -> Uri {
    Uri {
        scheme: Some(Scheme::Sip),
        host_with_port: address.into(),
        params: Vec::from_iter(
            (transport != Transport::Udp).then_some(Param::Transport(transport)),
        ),
        ..Uri::default()
    }
}

pub fn with_user(host: &Uri, user: &str) -> Uri {
    Uri {
        auth: Some(Auth {
            user: user.to_owned(),
            password: None,
        }),
        ..host.clone()
    }
}

/// The host at which numbers are found: the server, or else the peer.
pub fn host_for(server: Option<&SipServer>, peer: &Peer) -> Uri {
    server.map_or_else(
        || uri_of(peer.address, peer.transport),
        |server| server.0.clone(),
    )
}
