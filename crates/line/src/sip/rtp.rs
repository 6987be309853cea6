//! Parses and writes RTP packets (RFC 3550) and the two G.711 payloads (RFC 3551).

use tipring_signal::g711;

const HEADER_BYTES: usize = 12;

/// An audio codec. Its discriminant is its payload type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Pcmu = 0,
    Pcma = 8,
}

impl Codec {
    pub const ALL: [Codec; 2] = [Codec::Pcmu, Codec::Pcma];

    pub fn of(payload_type: u8) -> Option<Codec> {
        Codec::ALL.into_iter().find(|&c| c as u8 == payload_type)
    }

    pub fn name(self) -> &'static str {
        match self {
            Codec::Pcmu => "PCMU",
            Codec::Pcma => "PCMA",
        }
    }

    pub fn encode(self, samples: &[i16]) -> Vec<u8> {
        match self {
            Codec::Pcmu => g711::to_mulaw(samples),
            Codec::Pcma => samples.iter().copied().map(g711::alaw_encode).collect(),
        }
    }

    pub fn decode(self, payload: &[u8]) -> Vec<i16> {
        match self {
            Codec::Pcmu => g711::from_mulaw(payload),
            Codec::Pcma => payload.iter().copied().map(g711::alaw_decode).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet<'a> {
    pub marker: bool,
    pub payload_type: u8,
    pub sequence: u16,
    pub timestamp: u32,
    pub ssrc: u32,
    pub payload: &'a [u8],
}

impl<'a> Packet<'a> {
    /// Skips contributing sources, any extension and padding.
    pub fn parse(bytes: &'a [u8]) -> Option<Packet<'a>> {
        let (head, rest) = bytes.split_first_chunk::<HEADER_BYTES>()?;
        if head[0] >> 6 != 2 {
            return None;
        }
        let mut payload = rest.get(4 * usize::from(head[0] & 0x0f)..)?;
        if head[0] & 0x10 != 0 {
            let ([_, _, high, low], rest) = payload.split_first_chunk()?;
            payload = rest.get(4 * usize::from(u16::from_be_bytes([*high, *low]))..)?;
        }
        if head[0] & 0x20 != 0 {
            payload = &payload[..payload.len().checked_sub(usize::from(*payload.last()?))?];
        }
        let word = |at: usize| u32::from_be_bytes([0, 1, 2, 3].map(|i| head[at + i]));
        Some(Packet {
            marker: head[1] & 0x80 != 0,
            payload_type: head[1] & 0x7f,
            sequence: word(0) as u16,
            timestamp: word(4),
            ssrc: word(8),
            payload,
        })
    }

    pub fn to_bytes(self) -> Vec<u8> {
        [
            &[0x80, u8::from(self.marker) << 7 | self.payload_type][..],
            &self.sequence.to_be_bytes(),
            &self.timestamp.to_be_bytes(),
            &self.ssrc.to_be_bytes(),
            self.payload,
        ]
        .concat()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn a_payload_is_found_behind_sources_an_extension_and_padding(
            (marker, sequence, timestamp, ssrc) in any::<(bool, u16, u32, u32)>(),
            payload_type in 0..128u8,
            payload in prop::collection::vec(any::<u8>(), 0..200),
            (sources, extension, padding) in (0..16u8, prop::option::of(0..5u8), 0..9u8),
        ) {
            let packet = Packet { marker, payload_type, sequence, timestamp, ssrc, payload: &payload };
            let mut bytes = packet.to_bytes();
            let mut extra = vec![7; 4 * usize::from(sources)];
            if let Some(words) = extension {
                extra.extend([0xbe, 0xde, 0, words]);
                extra.extend(vec![9; 4 * usize::from(words)]);
            }
            bytes.splice(HEADER_BYTES..HEADER_BYTES, extra);
            bytes.extend(vec![padding; padding.into()]);
            bytes[0] |= sources | u8::from(extension.is_some()) << 4 | u8::from(padding > 0) << 5;
            prop_assert_eq!(Packet::parse(&bytes), Some(packet));
        }

        #[test]
        fn any_bytes_are_refused_or_hold_their_payload(
            first in 0x70..0xd0u8,
            rest in prop::collection::vec(prop_oneof![0..3u8, any::<u8>()], 0..90),
        ) {
            let bytes = [&[first][..], &rest].concat();
            if let Some(packet) = Packet::parse(&bytes) {
                prop_assert!(first >> 6 == 2 && packet.payload.len() + HEADER_BYTES <= bytes.len());
            }
        }
    }
}
