//! Decodes a voice modem's bytes, both text and audio stream, into one sequence of reports.

use std::collections::VecDeque;

use super::caller_id::CallerIdParser;
use super::dle::{ETX, Token, Unshield};
use crate::at::{LineSplitter, ResultCode};
use tipring_signal::caller_id::CallerIdMessage;

/// A text report inside the stream that has not closed by now never will.
const MAX_REPORT_BYTES: usize = 256;

/// One sample, event or line of text from the modem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    Sample(u8),
    /// The end of a command, or of a stream.
    Result(ResultCode),
    /// Any other line of text.
    Text(String),
    Ring,
    /// Some or all of a caller ID.
    Caller(CallerIdMessage),
    Key(char),
    LoopBreak,
    Reversal,
    /// Busy, congestion or dial tone.
    Tone,
    HandsetLifted,
    Underrun,
}

#[derive(Debug, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Text,
    /// Text, until `CONNECT`.
    Connecting,
    /// The line feed after `CONNECT` is not a sample.
    Connected,
    Stream,
    /// Text inside the stream, with its length so far.
    InlineText(usize),
}

/// The state that is kept between reads.
#[derive(Debug, Default)]
pub struct Decoder {
    unshield: Unshield,
    lines: LineSplitter,
    mode: Mode,
    /// Between a press's start and end marks: the key reported for it so far.
    press: Option<Option<u8>>,
    caller: CallerIdParser,
}

impl Decoder {
    /// Call before a command that, if it succeeds, starts a stream of samples.
    pub fn expect_stream(&mut self) {
        self.mode = Mode::Connecting;
    }

    pub fn push(&mut self, bytes: &[u8], out: &mut VecDeque<Report>) {
        for &byte in bytes {
            for token in self.unshield.push(byte) {
                let report = match token {
                    Token::Data(byte) => self.data(byte),
                    Token::Code(code) => self.code(code),
                };
                if report == Some(Report::Ring) {
                    self.caller.reset();
                }
                out.extend(report);
            }
        }
    }

    fn data(&mut self, byte: u8) -> Option<Report> {
        match self.mode {
            Mode::Stream => return Some(Report::Sample(byte)),
            Mode::Connected => {
                self.mode = Mode::Stream;
                return (byte != b'\n').then_some(Report::Sample(byte));
            }
            Mode::InlineText(MAX_REPORT_BYTES) => self.mode = Mode::Stream,
            Mode::InlineText(length) => self.mode = Mode::InlineText(length + 1),
            Mode::Text | Mode::Connecting => {}
        }
        self.text(byte)
    }

    fn text(&mut self, byte: u8) -> Option<Report> {
        let line = self.lines.push(byte)?;
        if let Some(outcome) = ResultCode::of(&line) {
            if self.mode == Mode::Connecting {
                self.mode = if outcome == ResultCode::Connect {
                    Mode::Connected
                } else {
                    Mode::Text
                };
            }
            return Some(Report::Result(outcome));
        }
        // Distinctive ringing adds the pattern's letter or number.
        if line
            .strip_prefix("RING")
            .is_some_and(|pattern| pattern.trim().len() <= 1)
        {
            return Some(Report::Ring);
        }
        Some(
            self.caller
                .read(&line)
                .map_or(Report::Text(line), Report::Caller),
        )
    }

    fn code(&mut self, code: u8) -> Option<Report> {
        match code {
            b'0'..=b'9' | b'*' | b'#' | b'A'..=b'D' => {
                let repeat = self
                    .press
                    .as_mut()
                    .is_some_and(|key| key.replace(code) == Some(code));
                return (!repeat).then_some(Report::Key(code.into()));
            }
            b'R' => return Some(Report::Ring),
            b'l' => return Some(Report::LoopBreak),
            b'L' => return Some(Report::Reversal),
            b'b' | b'K' | b'd' | b'i' => return Some(Report::Tone),
            b'H' | b'P' => return Some(Report::HandsetLifted),
            b'u' => return Some(Report::Underrun),
            b'/' => self.press = Some(None),
            b'~' => self.press = None,
            b'X' if self.mode == Mode::Stream => self.mode = Mode::InlineText(0),
            b'.' => {
                if matches!(self.mode, Mode::InlineText(_)) {
                    self.mode = Mode::Stream;
                }
                return self.text(b'\r');
            }
            ETX if self.mode != Mode::Connecting => (self.mode, self.press) = (Mode::Text, None),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::modem::dle::{DLE, shield};
    use tipring_signal::CallerId;
    use tipring_signal::caller_id::CallerIdTime;

    fn decode(mut decoder: Decoder, bytes: &[u8], read_size: usize) -> Vec<Report> {
        let mut out = VecDeque::new();
        bytes
            .chunks(read_size)
            .for_each(|read| decoder.push(read, &mut out));
        out.into()
    }

    fn caller(number: Option<&str>, name: Option<&str>) -> Report {
        Report::Caller(
            CallerId {
                number: number.map(Into::into),
                name: name.map(Into::into),
            }
            .into(),
        )
    }

    #[test]
    fn caller_id_is_read_in_every_wording() {
        let number = caller(Some("5550123"), None);
        for (text, expected) in [
            ("NMBR = 5550123\r\n", &number),
            ("NMBR=555-0123\r\n", &number),
            ("DDN_NMBR= 5550123\r\n", &number),
            ("NBR=5550123\r\n", &number),
            ("CALLER NUMBER: 5550123\r\n", &number),
            ("\x10XNMBR=5550123\x10.", &number),
            ("MESG = 020735353530313233\r\n", &number),
            ("MESG = 8009020735353530313233 09\r\n", &number),
            ("MESG = 0G\r\n", &caller(None, None)),
            ("CALLER NAME: RING OK\r\n", &caller(None, Some("RING OK"))),
            ("NAME = A=B: C\r\n", &caller(None, Some("A=B: C"))),
            (
                "NAME=LEE A   NMBR=5550123\r\n",
                &caller(Some("5550123"), Some("LEE A")),
            ),
            ("NMBR = P\r\n", &caller(None, None)),
            ("NMBR = anonymous\r\n", &caller(None, None)),
            ("NAME = Out-of-area\r\n", &caller(None, None)),
        ] {
            let got = decode(Decoder::default(), text.as_bytes(), 1);
            assert_eq!(got, std::slice::from_ref(expected), "{text}");
        }
    }

    #[test]
    fn a_time_counts_only_with_its_own_date() {
        let sent = b"DATE = 1015\r\nTIME=1310\r\nTIME = 1311\r\n";
        let stamps = decode(Decoder::default(), sent, 5)
            .into_iter()
            .map(|report| match report {
                Report::Caller(message) => message.time,
                other => panic!("{other:?}"),
            });
        assert_eq!(
            Vec::from_iter(stamps),
            [None, CallerIdTime::parse(b"10151310"), None]
        );
    }

    #[test]
    fn a_key_counts_once_a_press_in_either_form() {
        let sent = b"\x105\x105\x10/\x100\x100\x100\x10~\x10/\x100\x10~";
        assert_eq!(
            decode(Decoder::default(), sent, 3),
            ['5', '5', '0', '0'].map(Report::Key)
        );
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn a_stream_is_exactly_its_samples_however_it_is_read(
            samples in prop::collection::vec(prop_oneof![any::<u8>(), Just(DLE), Just(b'\n')], 1..300),
            read_size in 1..64usize,
        ) {
            let mut bytes = b"\r\nCONNECT\r\n".to_vec();
            samples.iter().for_each(|&sample| shield(sample, &mut bytes));
            bytes.extend(b"\x10XNMBR=1\x10.\x10\x03\r\nOK\r\n\r\nRING\r\n");
            let mut expected = vec![Report::Result(ResultCode::Connect)];
            expected.extend(samples.into_iter().map(Report::Sample));
            expected.extend([caller(Some("1"), None), Report::Result(ResultCode::Ok), Report::Ring]);
            let mut decoder = Decoder::default();
            decoder.expect_stream();
            prop_assert_eq!(decode(decoder, &bytes, read_size), expected);
        }

        #[test]
        fn text_is_understood_again_after_any_noise(mut bytes in prop::collection::vec(any::<u8>(), 0..2000)) {
            bytes.extend(b"\xff\x10\x03\r\nRING\r\n");
            prop_assert_eq!(decode(Decoder::default(), &bytes, 7).pop(), Some(Report::Ring));
        }
    }
}
