//! The layouts of caller ID messages.

use super::CallerId;

/// Single data message format: eight digits of date and time, then the number.
const SDMF: u8 = 0x04;
/// Multiple data message format, also ETSI's: a series of tag, length and value.
const MDMF: u8 = 0x80;
const NUMBER_TAG: u8 = 0x02;
const NAME_TAG: u8 = 0x07;
/// Those two, and the reasons for their absence. One is required, since noise that happens to
/// pass an 8-bit checksum is not rare.
const IDENTITY_TAGS: [u8; 4] = [NUMBER_TAG, NAME_TAG, 0x04, 0x08];
/// The type, the length, the longest body and the checksum.
pub const LONGEST_BYTES: usize = 258;
/// Fewer bare digits than this are not taken for a number.
const SHORTEST_BARE_NUMBER: usize = 3;

/// The message that ends with the last of `bytes`, if one does.
pub fn ending(bytes: &[u8]) -> Option<CallerId> {
    (0..bytes.len()).find_map(|start| from_bytes(&bytes[start..]))
}

fn from_bytes(bytes: &[u8]) -> Option<CallerId> {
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
            dated.then(|| CallerId::new(&text(number), ""))
        }
        MDMF => from_fields(body),
        _ => None,
    }
}

fn from_fields(mut body: &[u8]) -> Option<CallerId> {
    let (mut number, mut name) = (String::new(), String::new());
    let mut identifies = false;
    while let [tag, length, rest @ ..] = body {
        let (value, rest) = rest.split_at_checked(usize::from(*length))?;
        match *tag {
            NUMBER_TAG => number = text(value),
            NAME_TAG => name = text(value),
            _ => {}
        }
        identifies |= IDENTITY_TAGS.contains(tag) && value.iter().any(u8::is_ascii_alphanumeric);
        body = rest;
    }
    (identifies && body.is_empty()).then(|| CallerId::new(&number, &name))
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
        (None, None, None) if keys.len() < SHORTEST_BARE_NUMBER => return None,
        (None, None, None) => keys,
    };
    let plausible = !keys.contains('*') && keys.contains(|key: char| key.is_ascii_digit());
    plausible.then(|| CallerId::new(number, ""))
}
