//! V.253 DLE shielding: the escapes by which events travel among a modem's audio samples.

pub const DLE: u8 = 0x10;
/// Ends a stream.
pub const ETX: u8 = 0x03;
/// Empties the modem's transmit buffer.
pub const CAN: u8 = 0x18;
/// Stands for two data bytes that equal DLE.
const SUB: u8 = 0x1a;

/// One byte of a stream, unshielded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Data(u8),
    Code(u8),
}

/// Appends a data byte, doubled if it would otherwise start a code.
pub fn shield(byte: u8, out: &mut Vec<u8>) {
    if byte == DLE {
        out.push(DLE);
    }
    out.push(byte);
}

/// Undoes shielding. A pair may be split between two reads.
#[derive(Debug, Default)]
pub struct Unshield {
    after_dle: bool,
}

impl Unshield {
    pub fn push(&mut self, byte: u8) -> impl Iterator<Item = Token> + use<> {
        let (token, count) = match (std::mem::take(&mut self.after_dle), byte) {
            (false, DLE) => {
                self.after_dle = true;
                (Token::Data(DLE), 0)
            }
            (false, _) | (true, DLE) => (Token::Data(byte), 1),
            (true, SUB) => (Token::Data(DLE), 2),
            (true, _) => (Token::Code(byte), 1),
        };
        std::iter::repeat_n(token, count)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn unshield(bytes: &[u8]) -> Vec<Token> {
        let mut state = Unshield::default();
        bytes.iter().flat_map(|&byte| state.push(byte)).collect()
    }

    #[test]
    fn sub_stands_for_two_data_bytes() {
        assert_eq!(unshield(&[DLE, SUB]), [Token::Data(DLE); 2]);
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn data_and_codes_come_back_as_sent(tokens in prop::collection::vec(prop_oneof![
            Just(Token::Data(DLE)), any::<u8>().prop_map(Token::Data), (0x20..0x7fu8).prop_map(Token::Code),
        ], 0..200)) {
            let mut bytes = Vec::new();
            for token in &tokens {
                match *token {
                    Token::Data(byte) => shield(byte, &mut bytes),
                    Token::Code(code) => bytes.extend([DLE, code]),
                }
            }
            prop_assert_eq!(unshield(&bytes), tokens);
        }
    }
}
