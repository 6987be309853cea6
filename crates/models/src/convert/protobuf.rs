//! Reads and writes the protobuf wire format with no schema, so that unknown fields pass through.

use std::io;

use super::invalid;

/// A message that is being written.
#[derive(Default)]
pub struct Message(pub Vec<u8>);

impl Message {
    fn varint(mut self, mut value: usize) -> Message {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }

    pub fn number(self, field: usize, value: usize) -> Message {
        self.varint(field << 3).varint(value)
    }

    pub fn float(self, field: usize, value: f32) -> Message {
        self.varint(field << 3 | 5).raw(&value.to_le_bytes())
    }

    /// Opens a field whose bytes follow.
    pub fn length(self, field: usize, bytes: usize) -> Message {
        self.varint(field << 3 | 2).varint(bytes)
    }

    pub fn bytes(self, field: usize, bytes: impl AsRef<[u8]>) -> Message {
        self.length(field, bytes.as_ref().len()).raw(bytes.as_ref())
    }

    pub fn raw(mut self, bytes: &[u8]) -> Message {
        self.0.extend_from_slice(bytes);
        self
    }
}

/// One field of a message that has been read.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub id: usize,
    /// A number's value, or the length of `bytes`.
    pub number: usize,
    pub bytes: &'a [u8],
    /// The field as it was written.
    pub whole: &'a [u8],
}

/// A message's fields, in order.
pub fn fields(mut rest: &[u8]) -> io::Result<Vec<Field<'_>>> {
    let mut fields = Vec::new();
    while !rest.is_empty() {
        fields.push(field(&mut rest).ok_or_else(|| invalid("it is not a protocol buffer"))?);
    }
    Ok(fields)
}

fn field<'a>(rest: &mut &'a [u8]) -> Option<Field<'a>> {
    let start = *rest;
    let tag = varint(rest)?;
    let (number, length) = match tag & 7 {
        0 => (varint(rest)?, 0),
        1 => (8, 8),
        2 => varint(rest).map(|length| (length, length))?,
        5 => (4, 4),
        _ => return None,
    };
    let bytes = rest.split_off(..length)?;
    Some(Field {
        id: tag >> 3,
        number,
        bytes,
        whole: &start[..start.len() - rest.len()],
    })
}

fn varint(rest: &mut &[u8]) -> Option<usize> {
    let last = rest.iter().take(10).position(|byte| *byte < 0x80)?;
    let bytes = rest.split_off(..=last)?.iter().rev();
    Some(bytes.fold(0, |value, byte| value << 7 | usize::from(byte & 0x7f)))
}
