//! Paces the audio that is sent to a voice modem, using the received samples as the modem's clock.

use std::collections::VecDeque;

use super::dle;
use super::profile::Codec;
use tipring_signal::FRAME_SAMPLES;

/// Silence sent ahead delays the next reply by its length: 10 ms.
const IDLE_LEAD: usize = 80;
/// For a modem that reports an underrun with that lead: 20 ms.
const WIDE_IDLE_LEAD: usize = 160;
/// Speech sent ahead cannot be recalled at a barge-in. It must last until the modem's next burst
/// of samples, and this much longer to bridge a late wake-up: 20 ms.
const MARGIN: usize = 160;
/// The cap on the lead, however seldom a modem sends: 100 ms.
const MAX_LEAD: usize = 800;
/// An underrun in a stream's first 200 ms says nothing about the lead.
const START_SAMPLES: usize = 1600;

/// A model of the modem's transmit buffer during one stream.
///
/// A sample cannot reach the line before the ones sent earlier, nor before it is sent. So the model never plays it
/// later than the modem does, which makes it a valid echo reference.
pub struct Pacer {
    codec: Codec,
    ahead: VecDeque<i16>,
    idle_lead: usize,
    elapsed_samples: usize,
    /// The samples heard since speech was last asked for, and the most that there have lately been.
    burst: usize,
    longest_burst: usize,
}

impl Pacer {
    pub fn new(codec: Codec) -> Self {
        let ahead = VecDeque::with_capacity(MAX_LEAD);
        Self {
            codec,
            ahead,
            idle_lead: IDLE_LEAD,
            elapsed_samples: 0,
            burst: 0,
            longest_burst: FRAME_SAMPLES,
        }
    }

    /// Moves on by one sample, and gives what the modem played in it.
    pub fn tick(&mut self) -> i16 {
        self.elapsed_samples = self.elapsed_samples.saturating_add(1);
        self.burst = MAX_LEAD.min(self.burst + 1);
        self.ahead.pop_front().unwrap_or(0)
    }

    /// Notes that the modem has reported an underrun.
    pub fn underran(&mut self) {
        if self.elapsed_samples > START_SAMPLES {
            self.idle_lead = WIDE_IDLE_LEAD;
        }
    }

    /// Gives the shielded bytes of as much speech as `take` has and the lead allows.
    pub fn speech(&mut self, take: impl FnOnce(&mut [i16]) -> usize) -> Vec<u8> {
        // A late wake-up looks like a long burst, so a busy machine gets a longer lead for a while.
        if let burst @ 1.. = std::mem::take(&mut self.burst) {
            self.longest_burst = burst.max(self.longest_burst - 1).max(FRAME_SAMPLES);
        }
        let lead = MAX_LEAD.min(self.longest_burst + MARGIN);
        let mut samples = [0; MAX_LEAD];
        let count = take(&mut samples[..lead.saturating_sub(self.ahead.len())]);
        self.send(&samples[..count])
    }

    /// Whether the modem will underrun unless it gets silence.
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

    #[test]
    fn the_lead_is_30_ms_and_grows_only_while_samples_come_in_longer_bursts() {
        let mut pacer = Pacer::new(Codec::Unsigned);
        let mut lead_after = |reads, read: usize| {
            for _ in 0..reads {
                (0..read).for_each(|_| assert_eq!(pacer.tick(), 0));
                pacer.speech(|out| out.len());
            }
            pacer.ahead.len()
        };
        let leads = [(9, 80), (1, 512), (1, 5000), (800, 80)];
        assert_eq!(
            leads.map(|(reads, read)| lead_after(reads, read)),
            [240, 672, 800, 240]
        );
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn speech_starts_after_the_idle_lead_and_has_no_gap(
            idle_reads in prop::collection::vec(1..2000usize, 0..10),
            reads in prop::collection::vec(1..=FRAME_SAMPLES + MARGIN, 1..30),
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
