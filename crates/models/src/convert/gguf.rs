//! Writes the header of a GGUF file, version 3.

use std::io::{self, Write};

use super::quantise::Format;

const ALIGNMENT: usize = 32;

/// A metadata value.
pub enum Value<'a> {
    U32(u32),
    F32(f32),
    Bool(bool),
    Text(&'a str),
    Texts(&'a [String]),
    I32s(&'a [i32]),
}

/// A tensor's entry in the index.
pub struct TensorInfo<'a> {
    pub name: String,
    /// Outermost dimension first.
    pub shape: &'a [usize],
    pub format: Format,
    pub bytes: usize,
}

/// Writes all that precedes the tensors. Each of those then follows in order, with [`pad`].
pub fn write_header(
    settings: &[(&str, Value)],
    entries: &[TensorInfo],
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut header = Header(b"GGUF".to_vec());
    header.u32(3).size(entries.len()).size(settings.len());
    for (key, value) in settings {
        header.text(key).value(value);
    }
    let mut offset = 0;
    for entry in entries {
        header.text(&entry.name).u32(entry.shape.len() as u32);
        for &length in entry.shape.iter().rev() {
            header.size(length);
        }
        header.u32(entry.format as u32).size(offset);
        offset += entry.bytes.next_multiple_of(ALIGNMENT);
    }
    out.write_all(&header.0)?;
    pad(header.0.len(), out)
}

/// Aligns what follows a section of this many bytes.
pub fn pad(bytes: usize, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&[0; ALIGNMENT][..bytes.next_multiple_of(ALIGNMENT) - bytes])
}

/// `gguf_type`.
enum Type {
    U32 = 4,
    I32 = 5,
    F32 = 6,
    Bool = 7,
    Text = 8,
    Array = 9,
}

struct Header(Vec<u8>);

impl Header {
    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend(bytes);
        self
    }

    fn u32(&mut self, number: u32) -> &mut Self {
        self.raw(&number.to_le_bytes())
    }

    fn size(&mut self, size: usize) -> &mut Self {
        self.raw(&(size as u64).to_le_bytes())
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.size(text.len()).raw(text.as_bytes())
    }

    fn array(&mut self, of: Type, length: usize) -> &mut Self {
        self.u32(Type::Array as u32).u32(of as u32).size(length)
    }

    fn value(&mut self, value: &Value) -> &mut Self {
        match *value {
            Value::U32(number) => self.u32(Type::U32 as u32).u32(number),
            Value::F32(number) => self.u32(Type::F32 as u32).raw(&number.to_le_bytes()),
            Value::Bool(flag) => self.u32(Type::Bool as u32).raw(&[u8::from(flag)]),
            Value::Text(text) => self.u32(Type::Text as u32).text(text),
            Value::Texts(texts) => texts
                .iter()
                .fold(self.array(Type::Text, texts.len()), |h, text| h.text(text)),
            Value::I32s(numbers) => (numbers.iter())
                .fold(self.array(Type::I32, numbers.len()), |h, n| {
                    h.raw(&n.to_le_bytes())
                }),
        }
    }
}
