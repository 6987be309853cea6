//! Receives DTMF keys as RTP events (RFC 4733) or SIP INFO, and counts each press once. Times are in samples.

use std::collections::VecDeque;

use crate::sip::rtp::Packet;

/// Each key, at its event code.
const KEYS: &str = "0123456789*#ABCD";
/// A press is remembered for a second after its last packet.
const MEMORY: i64 = 8000;
const MAX_PRESSES: usize = 16;
/// A peer that sends a press both as events and by INFO does so within 400 ms.
const SAME_PRESS: i64 = 3200;

pub fn code_of(key: char) -> Option<u8> {
    KEYS.find(key).map(|code| code as u8)
}

fn key_of(code: u8) -> Option<char> {
    KEYS.chars().nth(code.into())
}

/// The key in an INFO body: `Signal=5` for `application/dtmf-relay`, or `5` for `application/dtmf`.
pub fn in_info(body: &[u8]) -> Option<char> {
    let body = str::from_utf8(body).ok()?;
    let mut fields = body.lines().filter_map(|line| line.split_once('='));
    let field = fields.find(|(name, _)| name.trim().eq_ignore_ascii_case("signal"));
    let signal = field
        .map_or(body, |(_, value)| value)
        .trim()
        .to_ascii_uppercase();
    match signal.parse() {
        Ok(code) => key_of(code),
        Err(_) => signal.parse().ok().filter(|&key| KEYS.contains(key)),
    }
}

#[derive(Default)]
struct Press {
    key: char,
    /// The latest timestamp of its events, or `None` if it came by INFO.
    timestamp: Option<u32>,
    duration: u32,
    ended: bool,
    /// It has come both as events and by INFO.
    paired: bool,
    last_seen: i64,
}

#[derive(Default)]
pub struct KeyReceiver {
    presses: VecDeque<Press>,
}

impl KeyReceiver {
    /// The key, if this is the first packet received of its press. Any one packet is enough.
    pub fn event(&mut self, packet: &Packet, now: i64) -> Option<char> {
        let &[code, flags, high, low] = packet.payload.first_chunk()?;
        let (key, ended) = (key_of(code)?, flags & 0x80 != 0);
        let duration = u32::from(u16::from_be_bytes([high, low]));
        self.presses.retain(|press| now - press.last_seen <= MEMORY);
        let is_same = |press: &&mut Press| {
            let later = press
                .timestamp
                .map(|start| packet.timestamp.wrapping_sub(start));
            // A long press goes on under a new timestamp (section 2.5.1.3).
            let goes_on = !press.ended && !packet.marker && later <= Some(press.duration);
            press.key == key && later.is_some_and(|later| later == 0 || goes_on)
        };
        let Some(press) = self.presses.iter_mut().find(is_same) else {
            let timestamp = Some(packet.timestamp);
            return self.add(Press {
                key,
                timestamp,
                duration,
                ended,
                paired: false,
                last_seen: now,
            });
        };
        press.timestamp = Some(packet.timestamp);
        press.duration = press.duration.max(duration);
        press.ended |= ended;
        press.last_seen = now;
        None
    }

    /// The key from an INFO request, unless the same press has come as events.
    pub fn info(&mut self, key: char, now: i64) -> Option<char> {
        self.add(Press {
            key,
            ended: true,
            last_seen: now,
            ..Press::default()
        })
    }

    fn add(&mut self, mut new: Press) -> Option<char> {
        let is_twin = |old: &&mut Press| {
            let other_way = old.timestamp.is_some() != new.timestamp.is_some();
            other_way
                && old.key == new.key
                && !old.paired
                && new.last_seen - old.last_seen <= SAME_PRESS
        };
        if let Some(twin) = self.presses.iter_mut().find(is_twin) {
            (twin.paired, new.paired) = (true, true);
        }
        let key = (!new.paired).then_some(new.key);
        self.presses.push_front(new);
        self.presses.truncate(MAX_PRESSES);
        key
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn event(
        keys: &mut KeyReceiver,
        timestamp: u32,
        marker: bool,
        payload: [u8; 4],
        now: i64,
    ) -> Option<char> {
        let packet = Packet {
            marker,
            payload_type: 101,
            sequence: 0,
            timestamp,
            ssrc: 1,
            payload: &payload,
        };
        keys.event(&packet, now)
    }

    #[test]
    fn info_bodies_are_read_in_each_known_form() {
        for (body, key) in [
            ("Signal=5\r\nDuration=160\r\n", Some('5')),
            ("Duration=160\nsignal = #\n", Some('#')),
            ("Signal=10", Some('*')),
            ("Signal=d", Some('D')),
            ("11\r\n", Some('#')),
            ("Signal=16", None),
            ("Signal=", None),
            ("<media_control/>", None),
        ] {
            assert_eq!(in_info(body.as_bytes()), key, "{body}");
        }
    }

    #[test]
    fn a_press_told_both_ways_counts_once_and_the_next_counts_again() {
        let mut keys = KeyReceiver::default();
        assert_eq!(event(&mut keys, 0, true, [7, 0, 0, 160], 0), Some('7'));
        assert_eq!(keys.info('7', 900), None);
        assert_eq!(keys.info('7', 1700), Some('7'));
        assert_eq!(event(&mut keys, 1600, true, [7, 0, 0, 160], 1710), None);
        assert_eq!(keys.info('7', 3000), Some('7'));
    }

    #[test]
    fn a_press_of_more_than_eight_seconds_is_one_press() {
        let mut keys = KeyReceiver::default();
        assert_eq!(event(&mut keys, 5, false, [1, 0, 255, 255], 0), Some('1'));
        assert_eq!(
            event(&mut keys, 5 + 65_535, false, [1, 0, 0, 160], 160),
            None
        );
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn with_loss_and_40_ms_of_jitter_no_key_is_lost_or_doubled(
            first: u32,
            presses in prop::collection::vec(
                (prop_oneof![Just(1u8), 0..16u8], prop::array::uniform5((0..=320i64, prop::bool::weighted(0.05)))),
                1..30,
            ),
        ) {
            // The quickest keying: 60 ms on and 40 ms off, with the end sent three times.
            let mut packets = Vec::new();
            for (start, (code, fates)) in (0..).step_by(800).zip(&presses) {
                for (index, (delay, _)) in (0..).zip(fates).filter(|(_, (_, lost))| !lost) {
                    let [high, low] = (160 * (index as u16 + 1).min(3)).to_be_bytes();
                    let payload = [*code, u8::from(index >= 2) << 7, high, low];
                    packets.push((start + 160 * index + delay, first.wrapping_add(start as u32), index == 0, payload));
                }
            }
            packets.sort();
            let mut keys = KeyReceiver::default();
            let heard = packets.into_iter().filter_map(|(now, at, marker, payload)| event(&mut keys, at, marker, payload, now));
            let pressed = presses.iter().filter_map(|(code, _)| key_of(*code));
            prop_assert_eq!(heard.collect::<String>(), pressed.collect::<String>());
        }

        #[test]
        fn any_info_body_gives_a_key_or_nothing(body in "(?s)([Ss]ignal ?= ?)?.{0,4}") {
            prop_assert!(in_info(body.as_bytes()).is_none_or(|key| code_of(key).is_some()));
        }
    }
}
