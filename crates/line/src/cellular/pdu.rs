//! Encodes a text as SMS-SUBMIT PDUs (3GPP TS 23.040), in the alphabets of TS 23.038.

use super::TextError;

/// The GSM alphabet, in the order of its codes.
const ALPHABET: &str = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞ\x1bÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?\
    ¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà";
const ESCAPE: u8 = 0x1B;
/// The characters that are written after an escape.
const ESCAPED: [(char, u8); 9] = [
    ('^', 0x14),
    ('{', 0x28),
    ('}', 0x29),
    ('\\', 0x2F),
    ('[', 0x3C),
    ('~', 0x3D),
    (']', 0x3E),
    ('|', 0x40),
    ('€', 0x65),
];
const DATA_BITS: usize = 140 * 8;
/// The header that numbers the parts of a long text.
const HEADER_BITS: usize = 6 * 8;
const MAX_DIGITS: usize = 20;
/// Each part is paid for. This many hold 1,600 characters of any script but emoji.
const MAX_PARTS: usize = 24;

/// One message for the network.
#[derive(Debug, PartialEq, Eq)]
pub struct Pdu(Vec<u8>);

impl Pdu {
    /// The length that `AT+CMGS` takes.
    pub fn octets(&self) -> usize {
        self.0.len()
    }

    /// The hex that `AT+CMGS` takes, addressed to the SIM's own service centre.
    pub fn hex(&self) -> String {
        format!("00{}", hex::encode_upper(&self.0))
    }
}

/// The messages that carry a text. `reference` tells its parts from those of other long texts.
pub fn submit(to: &str, text: &str, reference: u8) -> Result<Vec<Pdu>, TextError> {
    let address = address(to)?;
    // A unit is a septet, or one octet of UTF-16.
    let (scheme, unit_bits, characters) = match text.chars().map(septets).collect() {
        Some(characters) => (0x00, 7, characters),
        None => (0x08, 8, text.chars().map(utf16).collect::<Vec<_>>()),
    };
    let parts = match split(&characters, DATA_BITS / unit_bits) {
        whole if whole.len() == 1 => whole,
        _ => split(&characters, (DATA_BITS - HEADER_BITS) / unit_bits),
    };
    if parts.len() > MAX_PARTS {
        return Err(TextError::Refused(format!(
            "the text needs more than {MAX_PARTS} messages: shorten it"
        )));
    }
    let message = |(units, number): (&Vec<u8>, u8)| {
        let (first, header) = match parts.len() {
            1 => (0x01, Vec::new()),
            total => (0x41, vec![5, 0, 3, reference, total as u8, number]),
        };
        // The text starts on a whole unit after the header.
        let skipped = (8 * header.len()).div_ceil(unit_bits);
        let length = skipped + units.len();
        let mut data = header;
        data.resize((length * unit_bits).div_ceil(8), 0);
        for (unit, index) in units.iter().zip(skipped..) {
            for bit in 0..unit_bits {
                let at = index * unit_bits + bit;
                data[at / 8] |= (unit >> bit & 1) << (at % 8);
            }
        }
        Pdu([&[first, 0], &address[..], &[0, scheme, length as u8], &data].concat())
    };
    Ok(parts.iter().zip(1..).map(message).collect())
}

/// The digits of a number that the network could reach, which may have `+` before them.
pub fn digits(number: &str) -> Option<&str> {
    let digits = number.strip_prefix('+').unwrap_or(number);
    let fits = (1..=MAX_DIGITS).contains(&digits.len());
    (fits && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

fn address(number: &str) -> Result<Vec<u8>, TextError> {
    let digits = digits(number).ok_or_else(|| {
        TextError::Refused(format!(
            "a text goes to 1 to {MAX_DIGITS} digits, with or without a leading `+`"
        ))
    })?;
    let kind = if number.starts_with('+') { 0x91 } else { 0x81 };
    let swapped = |pair: &[u8]| pair[0] & 0xF | pair.get(1).map_or(0xF, |digit| digit & 0xF) << 4;
    let pairs = digits.as_bytes().chunks(2).map(swapped);
    Ok([digits.len() as u8, kind]
        .into_iter()
        .chain(pairs)
        .collect())
}

fn septets(character: char) -> Option<Vec<u8>> {
    match ALPHABET.chars().position(|known| known == character) {
        Some(code) => (code != usize::from(ESCAPE)).then(|| vec![code as u8]),
        None => (ESCAPED.iter())
            .find(|(known, _)| *known == character)
            .map(|&(_, code)| vec![ESCAPE, code]),
    }
}

fn utf16(character: char) -> Vec<u8> {
    let mut units = [0; 2];
    let units = character.encode_utf16(&mut units).iter();
    units.flat_map(|unit| unit.to_be_bytes()).collect()
}

/// Fills parts with whole characters: a phone cannot show half of an escape or a surrogate pair.
fn split(characters: &[Vec<u8>], max_units: usize) -> Vec<Vec<u8>> {
    let mut parts = vec![Vec::new()];
    for units in characters {
        match parts.last_mut() {
            Some(part) if part.len() + units.len() <= max_units => part.extend(units),
            _ => parts.push(units.clone()),
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TO: &str = "+15551234567";

    fn lengths(text: &str) -> Vec<u8> {
        let parts = submit(TO, text, 7).unwrap();
        parts.iter().map(|pdu| pdu.0[12]).collect()
    }

    #[test]
    fn a_short_text_takes_the_smaller_alphabet_that_has_its_characters() {
        for (to, text, hex) in [
            (TO, "hello", "0001000B915155214365F7000005E8329BFD06"),
            (TO, "Hį", "0001000B915155214365F70008040048012F"),
            ("7001", "@€", "00010004810710000003804D19"),
        ] {
            let parts = submit(to, text, 0).unwrap();
            let [pdu] = &parts[..] else { panic!("{text}") };
            assert_eq!((pdu.hex(), pdu.octets()), (hex.into(), hex.len() / 2 - 1));
        }
    }

    #[test]
    fn a_long_text_is_cut_between_characters() {
        assert_eq!(lengths(&"a".repeat(160)), [160]);
        assert_eq!(lengths(&"a".repeat(161)), [160, 15]);
        assert_eq!(lengths(&format!("{0}€{0}", "a".repeat(152))), [159, 160, 8]);
        assert_eq!(lengths(&"ж".repeat(70)), [140]);
        assert_eq!(lengths(&format!("{}😀жжж", "ж".repeat(66))), [138, 16]);
        let last = submit(TO, &"a".repeat(161), 7).unwrap().remove(1);
        assert_eq!(
            last.hex(),
            "0041000B915155214365F700000F050003070202C2E170381C0E8701"
        );
    }

    #[test]
    fn a_bad_number_or_an_endless_text_is_refused() {
        for to in ["", "+", "555;ATH", "５５５", &"1".repeat(21)] {
            assert!(submit(to, "hello", 0).is_err(), "{to}");
        }
        assert!(submit(TO, &"ж".repeat(1600), 0).is_ok());
        assert!(submit(TO, &"ж".repeat(1700), 0).is_err());
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn no_character_of_a_wide_text_is_lost_or_split(text in "ж(?s:.){0,400}") {
            let mut read = String::new();
            for Pdu(bytes) in submit(TO, &text, 0).unwrap() {
                prop_assert!(bytes.len() <= 13 + 140);
                let data = &bytes[if bytes[0] == 0x41 { 19 } else { 13 }..];
                let units = data.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair));
                read += &String::from_utf16(&units.collect::<Vec<_>>()).unwrap();
            }
            prop_assert_eq!(read, text);
        }
    }
}
