//! The echo reference of a SIP call: pairs each sample that is received with one that was sent.

use std::collections::VecDeque;

use super::sender::PACKET_SAMPLES;

/// The pairing is checked against the two clocks every 2 s.
const CHECK_SAMPLES: usize = 16_000;
const MAX_SAMPLES: usize = 8000;

/// A queue keeps the pairing fixed under jitter. It is cut whenever it has stayed longer than a
/// packet, since no echo comes back sooner than that.
#[derive(Default)]
pub struct EchoReference {
    sent: VecDeque<i16>,
    paired: usize,
    shortest: usize,
}

impl EchoReference {
    pub fn sent(&mut self, samples: &[i16]) {
        self.sent.extend(samples);
        self.sent
            .drain(..self.sent.len().saturating_sub(MAX_SAMPLES));
    }

    /// The reference for the next received sample.
    pub fn pair(&mut self) -> i16 {
        self.paired += 1;
        self.shortest = self.shortest.min(self.sent.len());
        if self.paired.is_multiple_of(CHECK_SAMPLES) {
            self.sent
                .drain(..self.shortest.saturating_sub(PACKET_SAMPLES));
            self.shortest = usize::MAX;
        }
        self.sent.pop_front().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_that_has_fallen_behind_catches_up_and_then_holds_still() {
        let mut reference = EchoReference::default();
        reference.sent(&[0; 2000]);
        let lag = |packet: i16| {
            reference.sent(&[packet; PACKET_SAMPLES]);
            packet - [(); PACKET_SAMPLES].map(|()| reference.pair())[0]
        };
        let lags: Vec<i16> = (0..500).map(lag).collect();
        assert!(
            lags[50] > 10 && lags[250..].iter().all(|&lag| lag == 1),
            "{lags:?}"
        );
    }
}
