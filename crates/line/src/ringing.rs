//! Counts rings and keeps the caller ID that came with them. Times are since any fixed moment.

use std::time::Duration;

use tipring_signal::CallerId;

/// Reports this close together are bursts of one ring: the shortest national cycle is 3 s.
const SAME_RING: Duration = Duration::from_millis(1500);
/// A call is abandoned after this long without a ring: no event says so, and the longest national cycle is 6 s.
const ABANDONED: Duration = Duration::from_secs(8);

/// A call that has not been answered yet.
#[derive(Debug, Default)]
pub struct Ringing {
    count: u32,
    last_ring: Option<Duration>,
    last_event: Option<Duration>,
    caller: CallerId,
}

impl Ringing {
    /// Notes a ring. True if the line should be answered now.
    ///
    /// A line is answered only on a ring, since between rings a person may have picked up.
    pub fn ring(&mut self, now: Duration, answer_on: u32) -> bool {
        self.note_event(now);
        if self
            .last_ring
            .is_some_and(|last| now.saturating_sub(last) < SAME_RING)
        {
            return false;
        }
        self.last_ring = Some(now);
        self.count = self.count.saturating_add(1);
        self.count >= answer_on
    }

    /// Notes some or all of a caller ID, which may come before or after the first ring.
    pub fn identify(&mut self, now: Duration, part: CallerId) {
        self.note_event(now);
        if part.number.is_some()
            && self.caller.number.is_some()
            && part.number != self.caller.number
        {
            // A new caller, straight after one who gave up.
            self.count = self.count.min(1);
            self.caller = CallerId::default();
        }
        self.caller.number = part.number.or(self.caller.number.take());
        self.caller.name = part.name.or(self.caller.name.take());
    }

    /// Whether someone may be calling.
    pub fn is_active(&self, now: Duration) -> bool {
        self.last_event
            .is_some_and(|last| now.saturating_sub(last) < ABANDONED)
    }

    /// Who is calling.
    pub fn caller(&self) -> CallerId {
        self.caller.clone()
    }

    fn note_event(&mut self, now: Duration) {
        if !self.is_active(now) {
            *self = Self::default();
        }
        self.last_event = Some(now);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn ms(ms: u64) -> Duration {
        Duration::from_millis(ms)
    }

    fn from(number: &str) -> CallerId {
        CallerId {
            number: Some(number.into()),
            name: None,
        }
    }

    #[test]
    fn a_second_caller_does_not_inherit_the_first_ones_name() {
        let mut ringing = Ringing::default();
        ringing.identify(
            ms(0),
            CallerId {
                name: Some("ANN".into()),
                ..from("1")
            },
        );
        ringing.identify(ms(5000), from("2"));
        assert_eq!(ringing.caller(), from("2"));
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn any_cadence_is_answered_on_the_set_ring(
            answer_on in 1..8u32, period in 3000..=6000u64, second_burst in prop::option::of(200..1400u64),
        ) {
            let mut ringing = Ringing::default();
            for ring in 1..=answer_on {
                let now = u64::from(ring) * period;
                prop_assert_eq!(ringing.ring(ms(now), answer_on), ring == answer_on);
                if let Some(after) = second_burst {
                    prop_assert!(!ringing.ring(ms(now + after), answer_on));
                }
            }
        }

        #[test]
        fn an_abandoned_call_leaves_nothing_behind(rings in 1..5u64, pause in 8000..100_000u64) {
            let mut ringing = Ringing::default();
            ringing.identify(ms(0), from("5550123"));
            for ring in 1..=rings {
                ringing.ring(ms(ring * 6000), 9);
            }
            prop_assert_eq!(ringing.caller(), from("5550123"));
            let later = ms(rings * 6000 + pause);
            prop_assert!(!ringing.is_active(later));
            prop_assert!(!ringing.ring(later, 2));
            prop_assert_eq!(ringing.caller(), CallerId::default());
        }
    }
}
