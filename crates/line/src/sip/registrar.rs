//! The SIP registrar: the gateways and phones that have registered with us. It reads no clock.

use std::time::Instant;

use super::SipLogin;
use super::peer::Peer;

const MAX_BINDINGS: usize = 64;

struct Binding {
    user: String,
    peer: Peer,
    until: Instant,
}

/// One binding for each user, in the order in which they first registered.
#[derive(Default)]
pub struct Registrar(Vec<Binding>);

impl Registrar {
    /// An `until` that has passed removes the binding. False if there is no room.
    pub fn bind(&mut self, user: String, peer: Peer, until: Instant, now: Instant) -> bool {
        self.0.retain(|binding| binding.until > now);
        match self.0.iter().position(|binding| binding.user == user) {
            Some(at) => self.0[at] = Binding { user, peer, until },
            None if self.0.len() < MAX_BINDINGS => self.0.push(Binding { user, peer, until }),
            None => return false,
        }
        true
    }

    /// Where this user takes calls.
    pub fn find(&self, user: &str, now: Instant) -> Option<Peer> {
        self.live(now)
            .find(|binding| binding.user == user)
            .map(|binding| binding.peer.clone())
    }

    /// The gateway for any other number: the first of `logins` that is registered, or else the oldest binding.
    pub fn gateway(&self, logins: &[SipLogin], now: Instant) -> Option<Peer> {
        let named = logins.iter().find_map(|login| self.find(&login.user, now));
        named.or_else(|| Some(self.live(now).next()?.peer.clone()))
    }

    fn live(&self, now: Instant) -> impl Iterator<Item = &Binding> {
        self.0.iter().filter(move |binding| binding.until > now)
    }
}
