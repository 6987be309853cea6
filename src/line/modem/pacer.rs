//! Decides how much audio to send ahead, using the received samples as the modem's clock.

use std::collections::VecDeque;

use super::dle;
use super::profile::Codec;

/// Silence sent ahead delays the next reply by its length: 10 ms.
const IDLE_LEAD: usize = 80;
/// For a modem that reports running dry on that: 20 ms.
const WIDE_IDLE_LEAD: usize = 160;
/// Speech sent ahead bridges a late wake-up, but cannot be recalled at a barge-in: 50 ms.
const SPEECH_LEAD: usize = 400;
/// An underrun in a stream's first 200 ms says nothing about the lead.
const START_SAMPLES: usize = 1600;

/// A model of the modem's transmit buffer during one stream.
///
/// A sample cannot reach the line before the ones sent earlier, nor before it is sent. So the
/// model never plays it later than the modem does, which makes it a sound echo reference.
pub struct Pacer {
    codec: Codec,
    ahead: VecDeque<i16>,
    idle_lead: usize,
    elapsed_samples: usize,
}

impl Pacer {
    pub fn new(codec: Codec) -> Self {
        let ahead = VecDeque::with_capacity(SPEECH_LEAD);
        Self {
            codec,
            ahead,
            idle_lead: IDLE_LEAD,
            elapsed_samples: 0,
        }
    }

    /// Moves on by one sample, and gives what the modem played in it.
    pub fn tick(&mut self) -> i16 {
        self.elapsed_samples = self.elapsed_samples.saturating_add(1);
        self.ahead.pop_front().unwrap_or(0)
    }

    /// Notes that the modem says it ran dry.
    pub fn underran(&mut self) {
        if self.elapsed_samples > START_SAMPLES {
            self.idle_lead = WIDE_IDLE_LEAD;
        }
    }

    /// Gives the shielded bytes of as much speech as `take` has and the lead allows.
    pub fn speech(&mut self, take: impl FnOnce(&mut [i16]) -> usize) -> Vec<u8> {
        let mut samples = [0; SPEECH_LEAD];
        let count = take(&mut samples[..SPEECH_LEAD - self.ahead.len()]);
        self.send(&samples[..count])
    }

    /// Whether the modem will run dry unless it gets silence.
    pub fn needs_silence(&self) -> bool {
        self.ahead.len() < self.idle_lead
    }

    /// Gives the shielded bytes of the silence that is needed.
    pub fn silence(&mut self) -> Vec<u8> {
        self.send(&[0; WIDE_IDLE_LEAD][..self.idle_lead.saturating_sub(self.ahead.len())])
    }

    fn send(&mut self, samples: &[i16]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(2 * samples.len());
        for &sample in samples {
            let byte = self.codec.encode(sample);
            self.ahead.push_back(self.codec.decode(byte));
            dle::shield(byte, &mut bytes);
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::line::seeded())]

        #[test]
        fn speech_starts_after_the_idle_lead_and_has_no_gap(
            idle_reads in prop::collection::vec(1..2000usize, 0..10),
            reads in prop::collection::vec(1..=SPEECH_LEAD, 1..30),
        ) {
            let mut pacer = Pacer::new(Codec::Unsigned);
            pacer.silence();
            for read in idle_reads {
                prop_assert!((0..read).all(|_| pacer.tick() == 0));
                pacer.silence();
            }
            let mut played = Vec::new();
            for read in reads {
                pacer.speech(|out| { out.fill(1024); out.len() });
                played.extend((0..read).map(|_| pacer.tick()));
            }
            for (i, sample) in played.into_iter().enumerate() {
                prop_assert_eq!(sample, if i < IDLE_LEAD { 0 } else { 1024 });
            }
        }
    }
}
