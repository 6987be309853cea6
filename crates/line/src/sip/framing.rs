//! Splits a SIP TCP stream into messages and keep-alives (RFC 3261 section 18.3), without parsing them.

const MAX_BYTES: usize = 65_535;
const BLANK_LINE: &[u8] = b"\r\n\r\n";

#[derive(Debug, PartialEq, Eq)]
pub enum Framed {
    Message(Vec<u8>),
    /// A keep-alive, which is owed a line end in reply (RFC 5626 section 3.5.1).
    Ping,
}

/// After this error the next message cannot be found.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a message is too long, or does not say how long it is")]
pub struct FramingError;

#[derive(Default)]
pub struct Framer {
    bytes: Vec<u8>,
    /// No blank line begins before this offset, so a message that arrives slowly is searched only once.
    searched: usize,
    /// The first message's length, once its head is whole.
    length: Option<usize>,
}

impl Framer {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }

    /// The next piece, if all of it has come.
    pub fn pop(&mut self) -> Result<Option<Framed>, FramingError> {
        if self.bytes.starts_with(BLANK_LINE) {
            self.take(BLANK_LINE.len());
            return Ok(Some(Framed::Ping));
        }
        // A lone line end means nothing, once it is plainly not half of a ping.
        if self.bytes.starts_with(b"\r\n") && !BLANK_LINE.starts_with(&self.bytes) {
            self.take(2);
        }
        if self.length.is_none() {
            let mut windows = self.bytes[self.searched..].windows(BLANK_LINE.len());
            match windows.position(|window| window == BLANK_LINE) {
                Some(at) => {
                    let head = &self.bytes[..self.searched + at + BLANK_LINE.len()];
                    self.length = Some(head.len().saturating_add(body_length(head)?));
                }
                None => self.searched = self.bytes.len().saturating_sub(BLANK_LINE.len()),
            }
        }
        if self.length.unwrap_or(self.bytes.len()) > MAX_BYTES {
            return Err(FramingError);
        }
        let whole = self.length.filter(|&length| length <= self.bytes.len());
        Ok(whole.map(|length| Framed::Message(self.take(length))))
    }

    fn take(&mut self, length: usize) -> Vec<u8> {
        (self.searched, self.length) = (0, None);
        self.bytes.drain(..length).collect()
    }
}

fn body_length(head: &[u8]) -> Result<usize, FramingError> {
    let is_length = |name: &str| {
        (["Content-Length", "l"].iter()).any(|known| name.trim_end().eq_ignore_ascii_case(known))
    };
    let head = String::from_utf8_lossy(head);
    let mut headers = head.lines().filter_map(|line| line.split_once(':'));
    match headers.find(|(name, _)| is_length(name)) {
        Some((_, value)) => value.trim().parse().map_err(|_| FramingError),
        None => Ok(0),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pieces(stream: &[u8], read_size: usize) -> Result<Vec<Framed>, FramingError> {
        let (mut framer, mut pieces) = (Framer::default(), Vec::new());
        for read in stream.chunks(read_size) {
            framer.push(read);
            while let Some(piece) = framer.pop()? {
                pieces.push(piece);
            }
        }
        Ok(pieces)
    }

    #[test]
    fn a_length_that_cannot_be_is_refused_before_its_body_comes() {
        for length in ["65535", "-1", "18446744073709551615", "two"] {
            let head = format!("INFO sip:x SIP/2.0\r\nl: {length}\r\n\r\n");
            assert_eq!(pieces(head.as_bytes(), 7), Err(FramingError), "{length}");
        }
        assert_eq!(pieces(&[b'A'; 70_000], 1), Err(FramingError));
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn messages_and_pings_come_out_as_they_went_in_however_they_are_read(
            sent in prop::collection::vec((0..4usize, "Content-Length|l|CONTENT-length ", "[\r\nl:1é]{0,20}"), 1..6),
            read_size in 1..200usize,
        ) {
            let (mut stream, mut expected) = (String::new(), Vec::new());
            for (line_ends, name, body) in sent {
                let message = format!("INFO sip:x SIP/2.0\r\nTo: l\r\n{name}: {}\r\n\r\n{body}", body.len());
                stream += &("\r\n".repeat(line_ends) + &message);
                expected.extend((line_ends >= 2).then_some(Framed::Ping));
                expected.push(Framed::Message(message.into()));
            }
            prop_assert_eq!(pieces(stream.as_bytes(), read_size), Ok(expected));
        }

        #[test]
        fn any_stream_is_cut_alike_however_it_is_read(stream in "(\r|\n|\r\n|l:|[0-9]|x){0,60}", read_size in 1..9usize) {
            prop_assert_eq!(pieces(stream.as_bytes(), read_size), pieces(stream.as_bytes(), 1000));
        }
    }
}
