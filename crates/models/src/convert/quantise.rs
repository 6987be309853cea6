//! Quantises rows of weights to ggml's formats.

use half::f16;
use serde::Deserialize;

/// Weights that share one scale.
const BLOCK: usize = 32;

/// How a language model's matrices are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quantisation {
    Q8_0,
    Q4_0,
}

/// A tensor's storage, numbered as `ggml_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    F32 = 0,
    F16 = 1,
    Q4_0 = 2,
    Q8_0 = 8,
}

impl Format {
    /// The size of a row, or `None` if the row is not made of whole blocks.
    pub fn row_bytes(self, values: usize) -> Option<usize> {
        let blocks = values.is_multiple_of(BLOCK).then_some(values / BLOCK);
        match self {
            Format::F32 => Some(values * 4),
            Format::F16 => Some(values * 2),
            Format::Q4_0 => Some(blocks? * (2 + BLOCK / 2)),
            Format::Q8_0 => Some(blocks? * (2 + BLOCK)),
        }
    }

    /// Appends one row.
    pub fn encode(self, row: &[f32], out: &mut Vec<u8>) {
        let blocks = row.as_chunks::<BLOCK>().0.iter();
        match self {
            Format::F32 => out.extend(row.iter().flat_map(|x| x.to_le_bytes())),
            Format::F16 => out.extend(row.iter().flat_map(|&x| f16::from_f32(x).to_le_bytes())),
            Format::Q4_0 => blocks.for_each(|block| q4_0(block, out)),
            Format::Q8_0 => blocks.for_each(|block| q8_0(block, out)),
        }
    }
}

fn q8_0(block: &[f32; BLOCK], out: &mut Vec<u8>) {
    let inverse = put_scale(extreme(block).abs() / 127.0, out);
    out.extend(block.map(|x| (x * inverse).round() as i8 as u8));
}

fn q4_0(block: &[f32; BLOCK], out: &mut Vec<u8>) {
    // The levels run from -8 to 7, so the scale takes the sign that puts the extreme on -8.
    let inverse = put_scale(extreme(block) / -8.0, out);
    let levels = block.map(|x| ((x * inverse + 8.5) as u8).min(15));
    let (low, high) = levels.split_at(BLOCK / 2);
    out.extend(low.iter().zip(high).map(|(low, high)| low | high << 4));
}

fn extreme(block: &[f32; BLOCK]) -> f32 {
    block
        .iter()
        .fold(0.0, |best, &x| if x.abs() > best.abs() { x } else { best })
}

/// Writes a block's scale and returns its inverse.
fn put_scale(scale: f32, out: &mut Vec<u8>) -> f32 {
    out.extend(f16::from_f32(scale).to_le_bytes());
    if scale == 0.0 { 0.0 } else { 1.0 / scale }
}
