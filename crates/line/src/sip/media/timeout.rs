//! The media timeout: ends a call whose RTP has stopped, or that has been on hold, for too long. It reads no clock.

use std::time::Duration;

const MAX_HOLD: Duration = Duration::from_secs(1800);

/// Times are since the audio began.
pub struct MediaTimeout {
    timeout: Duration,
    last_packet: Duration,
    held_since: Option<Duration>,
}

impl MediaTimeout {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            last_packet: Duration::ZERO,
            held_since: None,
        }
    }

    /// Notes whether the call is on hold. Repeating the state, as a session refresh does, restarts no timer.
    pub fn agreed(&mut self, on_hold: bool, now: Duration) {
        match (self.held_since, on_hold) {
            (None, true) => self.held_since = Some(now),
            (Some(_), false) => (self.held_since, self.last_packet) = (None, now),
            _ => {}
        }
    }

    pub fn packet(&mut self, now: Duration) {
        self.last_packet = now;
    }

    /// Why the call should end, if it should.
    pub fn expired(&self, now: Duration) -> Option<&'static str> {
        match self.held_since {
            Some(since) => (now > since + MAX_HOLD).then_some("held it for 30 minutes"),
            None => (now > self.last_packet + self.timeout).then_some("stopped sending audio"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second in which the call ends, if the peer does this in each.
    fn ends(peer: impl Fn(&mut MediaTimeout, Duration)) -> Option<u64> {
        let mut timeout = MediaTimeout::new(Duration::from_secs(60));
        (0..4000).find(|&second| {
            peer(&mut timeout, Duration::from_secs(second));
            timeout.expired(Duration::from_secs(second)).is_some()
        })
    }

    #[test]
    fn neither_music_nor_refreshes_put_off_the_end() {
        assert_eq!(ends(MediaTimeout::packet), None);
        assert_eq!(ends(|it, now| it.agreed(false, now)), Some(61));
        let music = |it: &mut MediaTimeout, now| {
            it.agreed(true, now);
            it.packet(now);
        };
        assert_eq!(ends(music), Some(1801));
    }

    #[test]
    fn a_silent_hold_leaves_the_whole_time_out_for_afterwards() {
        let hold = |it: &mut MediaTimeout, now: Duration| it.agreed(now.as_secs() < 1000, now);
        assert_eq!(ends(hold), Some(1061));
    }
}
