//! The jitter buffer. Times are counts of samples on our own clock.
//!
//! Its reader is a recogniser, not a loudspeaker, and needs order but no even pace. So a packet that is next in
//! order is released at once. Only a missing one is waited for, for as long as recent packets have been late.

use std::collections::BTreeMap;

use super::conceal::Concealer;
use tipring_signal::{FRAME_SAMPLES, level};

/// The wait for a missing packet, past its earliest time: 30 to 200 ms.
const MIN_WAIT: i64 = 240;
const MAX_WAIT: i64 = 1600;
/// Added to the worst recent lateness, which starts at 40 ms.
const MARGIN: i64 = 80;
const FIRST_LATENESS: i64 = 320;
/// A timestamp that is a second away from where it should be starts a new stream.
const JUMP: i64 = 8000;
const MAX_PACKETS: usize = 128;
/// Concealment and bursts put the output ahead of the clock. Past 60 ms, pauses are shortened.
const AHEAD: i64 = 480;
/// The first 100 ms of a pause are kept, since they separate two keys or words.
const KEPT_PAUSE: usize = 800;
const QUIET_DBM0: f32 = -45.0;
/// A sender that runs 2 s ahead of the clock loses audio.
const MAX_AHEAD: i64 = 16_000;

/// Positions are the sender's timestamps, extended to 64 bits.
#[derive(Default)]
pub struct JitterBuffer {
    ssrc: Option<u32>,
    waiting: BTreeMap<i64, Vec<i16>>,
    /// The next position to release.
    cursor: i64,
    /// The end of the last real audio that was released.
    heard_to: i64,
    /// Arrival time less position, for the quickest recent packet.
    transit: i64,
    lateness: i64,
    concealer: Concealer,
    released: i64,
    quiet_samples: usize,
}

impl JitterBuffer {
    /// Takes in a packet's audio.
    pub fn push(&mut self, source: u32, timestamp: u32, samples: Vec<i16>, now: i64) {
        let mut at = self.cursor + i64::from(timestamp.wrapping_sub(self.cursor as u32) as i32);
        if self.ssrc != Some(source) || (now - at - self.transit).abs() > JUMP {
            at = timestamp.into();
            self.waiting.clear();
            (self.ssrc, self.cursor, self.heard_to) = (Some(source), at, at);
            (self.transit, self.lateness) = (now - at, FIRST_LATENESS);
        }
        // Both estimates relax by one sample a packet, which follows clock drift and falling jitter.
        let transit = now - at;
        self.transit = (self.transit + 1).clamp(transit - MAX_WAIT + MARGIN, transit);
        self.lateness = (self.lateness - 1).max(transit - self.transit);
        if at >= self.heard_to && !samples.is_empty() && self.waiting.len() < MAX_PACKETS {
            // A packet that has been concealed but not overtaken is still worth hearing.
            self.cursor = self.cursor.min(at);
            self.waiting.insert(at, samples);
        }
    }

    /// Takes the next packet as the start of a new stream.
    pub fn restart(&mut self) {
        self.ssrc = None;
    }

    /// When the next audio will be given up for lost.
    pub fn deadline(&self) -> i64 {
        self.cursor + self.transit + (self.lateness + MARGIN).clamp(MIN_WAIT, MAX_WAIT)
    }

    /// All the audio that is ready, real or concealed.
    pub fn pull(&mut self, now: i64) -> Vec<i16> {
        let mut out = Vec::new();
        while let Some(samples) = self.next(now) {
            let quiet = level::dbm0(&samples) < QUIET_DBM0;
            self.quiet_samples = if quiet {
                self.quiet_samples + samples.len()
            } else {
                0
            };
            let max_ahead = if self.quiet_samples > KEPT_PAUSE {
                AHEAD
            } else {
                MAX_AHEAD
            };
            if self.released - now <= max_ahead {
                self.released += samples.len() as i64;
                out.extend(samples);
            }
        }
        out
    }

    fn next(&mut self, now: i64) -> Option<Vec<i16>> {
        while let Some(first) = self
            .waiting
            .first_entry()
            .filter(|e| *e.key() <= self.cursor)
        {
            let (at, mut samples) = first.remove_entry();
            samples.drain(..samples.len().min((self.cursor - at) as usize));
            if !samples.is_empty() {
                self.concealer.heard(&mut samples);
                self.cursor += samples.len() as i64;
                self.heard_to = self.cursor;
                return Some(samples);
            }
        }
        (now >= self.deadline()).then(|| {
            let gap = self
                .waiting
                .keys()
                .next()
                .map_or(i64::MAX, |at| at - self.cursor);
            let count = gap.min(FRAME_SAMPLES as i64);
            self.cursor += count;
            self.concealer.fill(count as usize)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Loud, and different for each packet.
    fn audio(index: usize) -> Vec<i16> {
        vec![2000 + index as i16; 160]
    }

    /// Delivers each packet at its time, and gives each sample with the time of its release.
    fn run(first: u32, arrivals: &[(i64, usize)], until: i64) -> Vec<(i64, i16)> {
        let mut jitter = JitterBuffer::default();
        let mut out = Vec::new();
        for now in (0..until).step_by(8) {
            for &(_, index) in arrivals.iter().filter(|(at, _)| at / 8 == now / 8) {
                jitter.push(1, first.wrapping_add(160 * index as u32), audio(index), now);
            }
            out.extend(jitter.pull(now).into_iter().map(|sample| (now, sample)));
        }
        out
    }

    #[test]
    fn packets_in_order_are_not_delayed_even_across_a_wrap() {
        let arrivals: Vec<_> = (0..50).map(|index| (160 * index as i64, index)).collect();
        let expected = arrivals
            .iter()
            .flat_map(|&(at, index)| vec![(at, audio(index)[0]); 160]);
        assert_eq!(
            run(u32::MAX - 999, &arrivals, 8000),
            expected.collect::<Vec<_>>()
        );
    }

    #[test]
    fn the_wait_for_a_lost_packet_shrinks_on_a_calm_network() {
        let wait = |lost: usize| {
            let sent = (0..200).filter(|&index| index != lost);
            let arrivals: Vec<_> = sent.map(|index| (160 * index as i64, index)).collect();
            run(0, &arrivals, 32_000)[160 * lost].0 - 160 * lost as i64
        };
        assert_eq!((wait(1), wait(190)), (400, MIN_WAIT));
    }

    #[test]
    fn a_stall_loses_no_speech_and_the_next_pause_pays_for_it() {
        let stalled = |index: usize| if (20..40).contains(&index) { 40 } else { index };
        let arrivals: Vec<_> = (0..60)
            .map(|index| (160 * stalled(index) as i64, index))
            .collect();
        let out = run(0, &arrivals, 24_000);
        for index in 0..60 {
            assert!(
                out.iter().filter(|(_, s)| *s == audio(index)[0]).count() >= 128,
                "{index}"
            );
        }
        assert!(
            (out.len() as i64 - 24_000).abs() <= AHEAD + 160,
            "{}",
            out.len()
        );
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn under_loss_and_40_ms_of_jitter_each_packet_that_came_is_in_its_place(
            first: u32,
            fates in prop::collection::vec((0..=320i64, prop::bool::weighted(0.05)), 60),
        ) {
            let came = (1..60).filter(|&index| !fates[index].1);
            let later = came.map(|index| (160 * index as i64 + fates[index].0, index));
            let arrivals: Vec<_> = [(0, 0)].into_iter().chain(later).collect();
            let out = run(first, &arrivals, 11_000);
            for (_, index) in arrivals {
                let (released, sample) = out[160 * index + 100];
                prop_assert_eq!(sample, audio(index)[0]);
                prop_assert!(released - 160 * index as i64 <= 480);
            }
        }

        #[test]
        fn whatever_arrives_the_output_and_the_buffer_are_bounded(
            packets in prop::collection::vec((0..2u32, prop_oneof![0..20_000u32, any::<u32>()], 0..1400usize, 0..400i64), 0..200),
        ) {
            let (mut jitter, mut now, mut released) = (JitterBuffer::default(), 0, 0);
            for (source, timestamp, length, pause) in packets {
                now += pause;
                jitter.push(source, timestamp, vec![5000; length], now);
                released += jitter.pull(now).len() as i64;
                prop_assert!(released <= now + MAX_AHEAD + 1400);
                prop_assert!(jitter.waiting.len() <= MAX_PACKETS && jitter.deadline() > now);
            }
        }
    }
}
