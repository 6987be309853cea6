//! Converts a Hugging Face whisper model of any size, English or multilingual, to GGML at Q8_0.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;

use super::quantise::Format;
use super::weights::Weights;
use super::{by_id, invalid, read_json, renamed};
use crate::mel;

const MAGIC: usize = 0x6767_6d6c;
/// Quantisation version 2, times 1000, plus "mostly Q8_0".
const FILE_TYPE: usize = 2007;

/// Hugging Face's names to OpenAI's.
const RENAMES: [(&str, &str); 17] = [
    ("model.", ""),
    ("layers", "blocks"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    ("final_layer_norm", "mlp_ln"),
    ("_layer_norm", "_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
    ("proj_out.weight", ""),
];

#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    max_source_positions: usize,
    max_target_positions: usize,
    d_model: usize,
    encoder_attention_heads: usize,
    encoder_layers: usize,
    decoder_attention_heads: usize,
    decoder_layers: usize,
    num_mel_bins: usize,
}

/// Converts `model.safetensors`, `config.json` and `vocab.json`.
pub fn whisper(
    weights: &Path,
    config: &Path,
    vocabulary: &Path,
    out: &mut dyn Write,
) -> io::Result<()> {
    let config: Config = read_json(config)?;
    let tokens = by_id(read_json::<HashMap<String, usize>>(vocabulary)?)?;
    let weights = Weights::open(weights)?;

    put(out, [MAGIC, config.vocab_size])?;
    put(out, [config.max_source_positions, config.d_model])?;
    put(out, [config.encoder_attention_heads, config.encoder_layers])?;
    put(out, [config.max_target_positions, config.d_model])?;
    put(out, [config.decoder_attention_heads, config.decoder_layers])?;
    put(out, [config.num_mel_bins, FILE_TYPE])?;

    put(out, [config.num_mel_bins, mel::WHISPER_BINS])?;
    for weight in mel::filters(config.num_mel_bins, mel::WHISPER_BINS) {
        out.write_all(&weight.to_le_bytes())?;
    }

    put(out, [tokens.len()])?;
    let alphabet = byte_alphabet();
    for token in &tokens {
        let bytes: Option<Vec<u8>> = token.chars().map(|c| alphabet.get(&c).copied()).collect();
        let bytes = bytes.ok_or_else(|| invalid(format!("{token:?} is not a byte-level token")))?;
        put(out, [bytes.len()])?;
        out.write_all(&bytes)?;
    }

    for tensor in &weights.tensors {
        let name = renamed(&tensor.name, &RENAMES);
        // The output projection is the token embedding again.
        if name.is_empty() {
            continue;
        }
        let mut shape = tensor.shape.clone();
        let format = match shape.len() {
            3 => Format::F16,
            2 if !name.ends_with("positional_embedding") => Format::Q8_0,
            _ => Format::F32,
        };
        if name.contains(".conv") && name.ends_with(".bias") {
            shape.push(1);
        }
        put(out, [shape.len(), name.len(), format as usize])?;
        put(out, shape.into_iter().rev())?;
        out.write_all(name.as_bytes())?;
        weights.write(tensor, format, |row| row, out)?;
    }
    Ok(())
}

fn put(out: &mut dyn Write, numbers: impl IntoIterator<Item = usize>) -> io::Result<()> {
    numbers.into_iter().try_for_each(|number| {
        out.write_all(&i32::try_from(number).map_err(invalid)?.to_le_bytes())
    })
}

/// GPT-2 spells a printable byte as itself, and the others as U+0100 onwards.
fn byte_alphabet() -> HashMap<char, u8> {
    let (printable, other): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, 0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff));
    let printable = printable.into_iter().map(|byte| (char::from(byte), byte));
    printable.chain(('\u{100}'..).zip(other)).collect()
}
