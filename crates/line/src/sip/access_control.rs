//! Which addresses a SIP line trusts, and its rate limits. It reads no clock, and keeps no state for a stranger.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use super::SipSettings;

/// The most addresses that are remembered as authenticated.
const MAX_KNOWN: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PeerTrust {
    /// It needs no password.
    Trusted,
    /// It has lately authenticated or taken our call, so it is outside the strangers' rate limit.
    Known,
    Stranger,
}

/// A rate limit with a burst, kept as the time at which the bucket will be full again.
pub struct TokenBucket {
    every: Duration,
    burst: u32,
    full_at: Option<Instant>,
}

impl TokenBucket {
    pub const fn new(every: Duration, burst: u32) -> TokenBucket {
        TokenBucket {
            every,
            burst,
            full_at: None,
        }
    }

    pub fn take(&mut self, now: Instant) -> bool {
        let full_at = self.full_at.map_or(now, |at| at.max(now)) + self.every;
        let allowed = full_at <= now + self.every * self.burst;
        if allowed {
            self.full_at = Some(full_at);
        }
        allowed
    }
}

pub struct AccessControl {
    on_loopback: bool,
    /// What the server's name last resolved to.
    pub server: Vec<IpAddr>,
    known_until: HashMap<IpAddr, Instant>,
    /// Every message from a stranger, before it is parsed.
    pub strangers: TokenBucket,
    /// Out-of-dialog requests, each of whose transactions lasts 32 s.
    pub out_of_dialog: TokenBucket,
    /// In-dialog requests have their own limit, so that a flood of others cannot break a call.
    pub in_dialog: TokenBucket,
    /// Lines in the log about refusals.
    pub warnings: TokenBucket,
}

impl AccessControl {
    pub fn new(listening: IpAddr) -> AccessControl {
        AccessControl {
            on_loopback: listening.is_loopback(),
            server: Vec::new(),
            known_until: HashMap::new(),
            strangers: TokenBucket::new(Duration::from_millis(50), 100),
            out_of_dialog: TokenBucket::new(Duration::from_millis(5), 1000),
            in_dialog: TokenBucket::new(Duration::from_millis(2), 2000),
            warnings: TokenBucket::new(Duration::from_secs(60), 5),
        }
    }

    pub fn trust(&self, address: IpAddr, settings: &SipSettings, now: Instant) -> PeerTrust {
        let trusted = match settings.names_callers() {
            true => {
                self.server.contains(&address)
                    || settings.peers.iter().any(|peer| peer.0.contains(&address))
            }
            false => self.on_loopback && address.is_loopback(),
        };
        match self.known_until.get(&address) {
            _ if trusted => PeerTrust::Trusted,
            Some(&until) if now < until => PeerTrust::Known,
            _ => PeerTrust::Stranger,
        }
    }

    /// Remembers an address as authenticated, for longer than a call or a registration lasts.
    pub fn remember(&mut self, address: IpAddr, now: Instant) {
        self.known_until
            .retain(|known, until| *until > now && *known != address);
        if self.known_until.len() < MAX_KNOWN {
            self.known_until
                .insert(address, now + Duration::from_secs(4 * 3600));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_closed_but_to_loopback_until_callers_are_named_and_then_open_to_them_alone() {
        let trusts = |listening: &str, peers: &[&str], from: &str| {
            let peers = peers
                .iter()
                .map(|peer| peer.to_string().try_into().unwrap())
                .collect();
            let settings = SipSettings {
                peers,
                ..SipSettings::default()
            };
            AccessControl::new(listening.parse().unwrap()).trust(
                from.parse().unwrap(),
                &settings,
                Instant::now(),
            ) == PeerTrust::Trusted
        };
        assert!(trusts("127.0.0.1", &[], "127.0.0.2"));
        assert!(!trusts("127.0.0.1", &["127.0.0.1"], "127.0.0.2"));
        assert!(!trusts("0.0.0.0", &[], "127.0.0.1"));
        assert!(!trusts("192.0.2.1", &[], "192.0.2.2"));
        assert!(trusts("192.0.2.1", &["192.0.2.0/30"], "192.0.2.2"));
        assert!(!trusts("192.0.2.1", &["192.0.2.0/30"], "192.0.2.4"));
    }

    #[test]
    fn a_bucket_gives_its_burst_and_then_its_rate() {
        let (mut bucket, start) = (
            TokenBucket::new(Duration::from_millis(100), 5),
            Instant::now(),
        );
        let mut taken = |ms| {
            (0..1000)
                .filter(|_| bucket.take(start + Duration::from_millis(ms)))
                .count()
        };
        assert_eq!(
            [taken(0), taken(50), taken(200), taken(60_000)],
            [5, 0, 2, 5]
        );
    }
}
