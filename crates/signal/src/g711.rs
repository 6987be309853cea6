//! The two companding laws of ITU-T G.711, on the 16-bit scale.

/// Shifts mu-law magnitudes so that every segment starts at a power of two.
const MULAW_BIAS: i32 = 132;
/// A-law inverts every other bit on the wire.
const ALAW_INVERSION: u8 = 0x55;
const SIGN: u8 = 0x80;

/// The mu-law code of a sample.
pub fn mulaw_encode(sample: i16) -> u8 {
    let size = (i32::from(sample).abs() + MULAW_BIAS).min(0x7FFF) as u32;
    let segment = size.ilog2() - 7;
    let code = ((segment << 4) | ((size >> (segment + 3)) & 15)) as u8;
    !(if sample < 0 { code | SIGN } else { code })
}

/// The sample that a mu-law code stands for.
pub fn mulaw_decode(code: u8) -> i16 {
    let code = !code;
    let size = ((i32::from(code & 15) * 8 + MULAW_BIAS) << ((code >> 4) & 7)) - MULAW_BIAS;
    (if code & SIGN == 0 { size } else { -size }) as i16
}

/// Audio as it is stored.
pub fn to_mulaw(samples: &[i16]) -> Vec<u8> {
    samples.iter().copied().map(mulaw_encode).collect()
}

/// Stored audio as samples.
pub fn from_mulaw(codes: &[u8]) -> Vec<i16> {
    codes.iter().copied().map(mulaw_decode).collect()
}

/// The A-law code of a sample.
pub fn alaw_encode(sample: i16) -> u8 {
    let size = (if sample < 0 { !sample } else { sample }) as u32;
    let segment = (size | 0x80).ilog2() - 7;
    let code = ((segment << 4) | ((size >> (segment.max(1) + 3)) & 15)) as u8;
    (if sample < 0 { code } else { code | SIGN }) ^ ALAW_INVERSION
}

/// The sample that an A-law code stands for.
pub fn alaw_decode(code: u8) -> i16 {
    let code = code ^ ALAW_INVERSION;
    let step = i16::from(code & 15) * 16 + 8;
    let size = match (code >> 4) & 7 {
        0 => step,
        segment => (step + 256) << (segment - 1),
    };
    if code & SIGN == 0 { -size } else { size }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_the_scales_are_the_standard_s() {
        assert_eq!([0, i16::MAX, i16::MIN].map(mulaw_encode), [0xFF, 0x80, 0]);
        assert_eq!([0xFF, 0x80, 0].map(mulaw_decode), [0, 32124, -32124]);
        assert_eq!([0, i16::MAX, i16::MIN].map(alaw_encode), [0xD5, 0xAA, 0x2A]);
        assert_eq!([0xD5, 0xAA, 0x2A].map(alaw_decode), [8, 32256, -32256]);
    }

    #[test]
    fn every_code_survives_a_round_trip() {
        for code in 0..=255 {
            assert_eq!(alaw_encode(alaw_decode(code)), code);
            // 0x7F is mu-law's second zero.
            assert!(mulaw_encode(mulaw_decode(code)) == code || code == 0x7F);
        }
    }

    #[test]
    fn rounding_is_within_half_a_step() {
        for sample in i16::MIN..=i16::MAX {
            let limit = i32::from(sample).abs() / 32 + 8;
            for rounded in [
                mulaw_decode(mulaw_encode(sample)),
                alaw_decode(alaw_encode(sample)),
            ] {
                assert!((i32::from(rounded) - i32::from(sample)).abs() <= limit);
            }
        }
    }
}
