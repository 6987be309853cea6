//! Builds the RTP packets that we send, one every 20 ms: audio, or keys as events or tones.

use std::collections::VecDeque;

use super::keys;
use crate::sip::rtp::{Codec, Packet};
use tipring_signal::dtmf;

pub const PACKET_SAMPLES: usize = 160;
/// A key sounds for 100 ms, its end is sent twice more, and 60 ms pass before the next.
const KEY_PACKETS: u16 = 5;
const LAST_END_PACKET: u16 = 7;
const PRESS_PACKETS: u16 = 10;
/// In dB below 0 dBm0.
const KEY_VOLUME: u8 = 10;
const MAX_KEYS: usize = 32;

#[derive(Default)]
pub struct Sender {
    ssrc: u32,
    sequence: u16,
    timestamp: u32,
    /// Whether the last period's packet was sent.
    flowing: bool,
    keys: VecDeque<char>,
    /// How many packets of the first queued key have been sent.
    pressed: u16,
}

impl Sender {
    /// RFC 3550 asks that all three start at random.
    pub fn new((ssrc, sequence, timestamp): (u32, u16, u32)) -> Sender {
        Sender {
            ssrc,
            sequence,
            timestamp,
            ..Sender::default()
        }
    }

    /// Queues a key, which takes the place of the audio while it lasts.
    pub fn press(&mut self, key: char) {
        if self.keys.len() < MAX_KEYS {
            self.keys.push_back(key);
        }
    }

    /// Lets a period go by without a packet.
    pub fn skip(&mut self) {
        self.timestamp = self.timestamp.wrapping_add(PACKET_SAMPLES as u32);
        self.flowing = false;
    }

    /// The next packet. Without a payload type for `events`, keys are sent as sound.
    pub fn packet(
        &mut self,
        samples: &[i16; PACKET_SAMPLES],
        codec: Codec,
        events: Option<u8>,
    ) -> Vec<u8> {
        let key = self
            .keys
            .front()
            .copied()
            .filter(|_| self.pressed < LAST_END_PACKET);
        let elapsed = usize::from(self.pressed) * PACKET_SAMPLES;
        let sound = |samples| {
            (
                !self.flowing,
                codec as u8,
                self.timestamp,
                codec.encode(samples),
            )
        };
        let (marker, payload_type, timestamp, payload) =
            match (key, events.zip(key.and_then(keys::code_of))) {
                (_, Some((payload_type, code))) => {
                    let packets = KEY_PACKETS.min(self.pressed + 1);
                    let [high, low] = (packets * PACKET_SAMPLES as u16).to_be_bytes();
                    let flags = u8::from(packets == KEY_PACKETS) << 7 | KEY_VOLUME;
                    let began = self.timestamp.wrapping_sub(elapsed as u32);
                    (
                        self.pressed == 0,
                        payload_type,
                        began,
                        vec![code, flags, high, low],
                    )
                }
                (Some(key), None) => sound(
                    dtmf::dial(&key.to_string())
                        .get(elapsed..elapsed + PACKET_SAMPLES)
                        .unwrap_or(samples),
                ),
                (None, None) => sound(samples),
            };
        let Sender { ssrc, sequence, .. } = *self;
        self.skip();
        (self.sequence, self.flowing) = (sequence.wrapping_add(1), true);
        self.pressed += u16::from(!self.keys.is_empty());
        if self.pressed == PRESS_PACKETS {
            self.keys.pop_front();
            self.pressed = 0;
        }
        Packet {
            marker,
            payload_type,
            sequence,
            timestamp,
            ssrc,
            payload: &payload,
        }
        .to_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packets(events: Option<u8>) -> Vec<Vec<u8>> {
        let mut sender = Sender::new((1, u16::MAX - 3, u32::MAX - 500));
        "11#".chars().for_each(|key| sender.press(key));
        (0..40)
            .map(|_| sender.packet(&[0; PACKET_SAMPLES], Codec::Pcma, events))
            .collect()
    }

    #[test]
    fn keys_go_as_events_or_else_as_sound() {
        let mut keys = keys::KeyReceiver::default();
        let sent = packets(Some(96));
        let events = sent
            .iter()
            .filter_map(|bytes| Packet::parse(bytes))
            .filter(|p| p.payload_type == 96);
        assert_eq!(
            events
                .filter_map(|packet| keys.event(&packet, 0))
                .collect::<String>(),
            "11#"
        );

        let sound = |bytes: Vec<u8>| Codec::Pcma.decode(Packet::parse(&bytes).unwrap().payload);
        let samples: Vec<i16> = packets(None).into_iter().flat_map(sound).collect();
        assert_eq!(tipring_signal::decode(&samples).keys, "11#");
    }
}
