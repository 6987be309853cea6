//! Debounces the raw ring and loop-current inputs into rings and hang-ups. Times are since any fixed moment.

use std::time::Duration;

/// Ringing must last this long to count, which no dial pulse or spike does.
const MIN_RING: Duration = Duration::from_millis(100);
/// A raw detector is off for up to 50 ms in each cycle of 15 Hz ringing.
const MAX_RING_GAP: Duration = Duration::from_millis(80);
/// An exchange breaks the loop for 250 ms or more, and a glitch for far less.
const MIN_BREAK: Duration = Duration::from_millis(100);

/// Finds the start of each burst of ringing.
#[derive(Debug, Default)]
pub struct RingDetector {
    /// An input that has never been off is wired the wrong way round.
    seen_off: bool,
    /// When this burst began, and when it was last seen.
    burst: Option<(Duration, Duration)>,
    reported: bool,
}

impl RingDetector {
    /// Takes a reading. True once for each burst.
    pub fn push(&mut self, now: Duration, ring: bool) -> bool {
        self.seen_off |= !ring;
        if self
            .burst
            .take_if(|(_, last)| now - *last > MAX_RING_GAP && !ring)
            .is_some()
        {
            self.reported = false;
        }
        if !ring || !self.seen_off {
            return false;
        }
        let began = self.burst.map_or(now, |(began, _)| began);
        self.burst = Some((began, now));
        now - began >= MIN_RING && !std::mem::replace(&mut self.reported, true)
    }
}

/// Finds a break in loop current that has been flowing.
#[derive(Debug, Default)]
pub struct BreakDetector {
    flowed: bool,
    broken_since: Option<Duration>,
}

impl BreakDetector {
    /// Takes a reading. True if the far end has hung up.
    pub fn push(&mut self, now: Duration, current: bool) -> bool {
        self.flowed |= current;
        self.broken_since = (self.flowed && !current).then(|| self.broken_since.unwrap_or(now));
        self.broken_since
            .is_some_and(|since| now - since >= MIN_BREAK)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Reads `input` every 7 ms for 12 s, and counts the detector's events.
    fn count(
        mut detector: impl FnMut(Duration, bool) -> bool,
        input: impl Fn(u64) -> bool,
    ) -> usize {
        (0..12_000)
            .step_by(7)
            .filter(|&ms| detector(Duration::from_millis(ms), input(ms)))
            .count()
    }

    fn rings(input: impl Fn(u64) -> bool) -> usize {
        let mut detector = RingDetector::default();
        count(|now, ring| detector.push(now, ring), input)
    }

    fn breaks(input: impl Fn(u64) -> bool) -> bool {
        let mut detector = BreakDetector::default();
        count(|now, current| detector.push(now, current), input) > 0
    }

    #[test]
    fn an_input_that_never_changes_means_nothing() {
        assert_eq!(rings(|_| true), 0);
        assert!(!breaks(|_| false));
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn each_burst_counts_once_at_any_ring_frequency(hz in 15..=68u64, duty in 35..=100u64, length in 400..=2000u64) {
            let input = |ms: u64| (100..100 + length).contains(&(ms % 6000)) && ms * hz % 1000 < duty * 10;
            prop_assert_eq!(rings(input), 2);
        }

        #[test]
        fn glitches_are_ignored(length in 1..90u64, period in 300..2000u64) {
            prop_assert_eq!(rings(|ms| ms % period < length), 0);
            let glitching = breaks(|ms| ms % period >= length);
            prop_assert!(!glitching);
            prop_assert!(breaks(|ms| !(period..period + 120 + length).contains(&ms)));
        }
    }
}
