//! Parses caller ID messages: SDMF, MDMF and the DTMF forms.

use super::CallerId;

/// Single data message format: eight digits of date and time, then the number.
const SDMF: u8 = 0x04;
/// Multiple data message format, also ETSI's: a series of tag, length and value.
const MDMF: u8 = 0x80;
const TIME_TAG: u8 = 0x01;
const NUMBER_TAG: u8 = 0x02;
const NAME_TAG: u8 = 0x07;
/// The number, the name, and the reasons for the absence of each. One is required, since noise passes an 8-bit
/// checksum too often.
const IDENTITY_TAGS: [u8; 4] = [NUMBER_TAG, NAME_TAG, 0x04, 0x08];
/// The type, the length, the longest body and the checksum.
pub const MAX_BYTES: usize = 258;
/// Fewer bare digits than this are not taken for a number.
const MIN_BARE_DIGITS: usize = 3;

/// All or part of the caller ID that an exchange sends before a call is answered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallerIdMessage {
    pub caller: CallerId,
    /// The time of the call, by the exchange's clock.
    pub time: Option<CallerIdTime>,
}

impl From<CallerId> for CallerIdMessage {
    fn from(caller: CallerId) -> Self {
        Self { caller, time: None }
    }
}

impl CallerIdMessage {
    /// Reads bytes that a modem passes on: a whole message, or only some of its fields.
    pub fn from_modem(bytes: &[u8]) -> Option<Self> {
        from_bytes(bytes).or_else(|| from_fields(bytes))
    }
}

/// The date and time in a caller ID, which has no year. Months and days count from 1, and hours to 23.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallerIdTime {
    pub month: i8,
    pub day: i8,
    pub hour: i8,
    pub minute: i8,
}

impl CallerIdTime {
    /// Reads `MMDDHHMM`.
    pub fn parse(digits: &[u8]) -> Option<Self> {
        const LEAP_YEAR: i16 = 2000;
        let digits = <[u8; 8]>::try_from(digits).ok();
        let digits = digits.filter(|digits| digits.iter().all(u8::is_ascii_digit))?;
        let [month, day, hour, minute] =
            [0, 2, 4, 6].map(|at| ((digits[at] - b'0') * 10 + (digits[at + 1] - b'0')) as i8);
        jiff::civil::DateTime::new(LEAP_YEAR, month, day, hour, minute, 0, 0).ok()?;
        Some(Self {
            month,
            day,
            hour,
            minute,
        })
    }
}

/// The message that ends with the last of `bytes`, if one does.
pub fn parse_suffix(bytes: &[u8]) -> Option<CallerIdMessage> {
    (0..bytes.len()).find_map(|start| from_bytes(&bytes[start..]))
}

fn from_bytes(bytes: &[u8]) -> Option<CallerIdMessage> {
    let [kind, length, body @ .., _checksum] = bytes else {
        return None;
    };
    if usize::from(*length) != body.len()
        || body.is_empty()
        || bytes.iter().fold(0, |sum: u8, &b| sum.wrapping_add(b)) != 0
    {
        return None;
    }
    match *kind {
        SDMF => {
            let (time, number) = body.split_at_checked(8)?;
            let dated = time.iter().all(u8::is_ascii_digit);
            dated.then(|| CallerIdMessage {
                caller: CallerId::new(&text(number), ""),
                time: CallerIdTime::parse(time),
            })
        }
        MDMF => from_fields(body),
        _ => None,
    }
}

fn from_fields(mut body: &[u8]) -> Option<CallerIdMessage> {
    let (mut number, mut name, mut time) = (String::new(), String::new(), None);
    let mut identifies = false;
    while let [tag, length, rest @ ..] = body {
        let (value, rest) = rest.split_at_checked(usize::from(*length))?;
        match *tag {
            TIME_TAG => time = CallerIdTime::parse(value),
            NUMBER_TAG => number = text(value),
            NAME_TAG => name = text(value),
            _ => {}
        }
        identifies |= IDENTITY_TAGS.contains(tag) && value.iter().any(u8::is_ascii_alphanumeric);
        body = rest;
    }
    (identifies && body.is_empty()).then(|| CallerIdMessage {
        caller: CallerId::new(&number, &name),
        time,
    })
}

/// Networks that go beyond ASCII are read as Latin-1.
fn text(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// Reads the keys before a closing `C` or `#`: `A<number>D<redirector>B<reason>` with any part
/// missing, `D<number>`, a bare number, or `D1` to `D3` for a number that is not given.
pub fn from_keys(keys: &str) -> Option<CallerId> {
    let digits_after = |marker: char| {
        let (_, rest) = keys.split_once(marker)?;
        rest.split(|key: char| !key.is_ascii_digit()).next()
    };
    let number = match (digits_after('A'), digits_after('D'), digits_after('B')) {
        (Some(number), ..) => number,
        (None, _, Some(_reason)) => "",
        (None, Some("1" | "2" | "3"), None) => "",
        (None, Some(number), None) => number,
        (None, None, None) if keys.len() < MIN_BARE_DIGITS => return None,
        (None, None, None) => keys,
    };
    let plausible = !keys.contains('*') && keys.contains(|key: char| key.is_ascii_digit());
    plausible.then(|| CallerId::new(number, ""))
}
