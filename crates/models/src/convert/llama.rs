//! Converts a Hugging Face Llama model with a byte-level tokenizer, such as any SmolLM2, to GGUF.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;

use super::gguf::{self, TensorInfo, Value};
use super::quantise::{Format, Quantisation};
use super::weights::{Tensor, Weights};
use super::{by_id, invalid, read_json, renamed};

/// Hugging Face's names to llama.cpp's.
const RENAMES: [(&str, &str); 13] = [
    ("model.embed_tokens", "token_embd"),
    ("model.norm", "output_norm"),
    ("lm_head", "output"),
    ("model.layers", "blk"),
    ("input_layernorm", "attn_norm"),
    ("post_attention_layernorm", "ffn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

/// `llama_token_type`.
const NORMAL: i32 = 1;
const CONTROL: i32 = 3;
const USER_DEFINED: i32 = 4;

/// A publisher's files, named as on the hub.
pub struct LlamaFiles<'a> {
    pub weights: &'a Path,
    pub config: &'a Path,
    pub tokenizer: &'a Path,
    pub tokenizer_config: &'a Path,
}

#[derive(Deserialize)]
struct Config {
    model_type: String,
    rope_scaling: Option<serde_json::Value>,
    hidden_size: u32,
    intermediate_size: u32,
    max_position_embeddings: u32,
    num_attention_heads: u32,
    num_key_value_heads: u32,
    num_hidden_layers: u32,
    rms_norm_eps: f32,
    rope_theta: f32,
    bos_token_id: u32,
    eos_token_id: u32,
}

#[derive(Deserialize)]
struct Tokenizer {
    added_tokens: Vec<AddedToken>,
    model: Bpe,
}

#[derive(Deserialize)]
struct AddedToken {
    id: usize,
    content: String,
    special: bool,
}

#[derive(Deserialize)]
struct Bpe {
    vocab: HashMap<String, usize>,
    merges: Vec<String>,
}

#[derive(Deserialize)]
struct TokenizerConfig {
    chat_template: String,
    #[serde(default)]
    add_bos_token: bool,
}

/// Converts a model. `pre_tokenizer` is llama.cpp's name for the way that it splits text.
pub fn llama(
    files: &LlamaFiles,
    pre_tokenizer: &str,
    quantisation: Quantisation,
    out: &mut dyn Write,
) -> io::Result<()> {
    let config: Config = read_json(files.config)?;
    let head = config
        .hidden_size
        .checked_div(config.num_attention_heads)
        .unwrap_or(0);
    if config.model_type != "llama" || config.rope_scaling.is_some() || head == 0 {
        return Err(invalid("only plain Llama models can be converted"));
    }
    let chat: TokenizerConfig = read_json(files.tokenizer_config)?;
    let Tokenizer {
        added_tokens,
        model,
    } = read_json(files.tokenizer)?;
    let added = added_tokens
        .iter()
        .map(|token| (token.content.clone(), token.id));
    let tokens = by_id(model.vocab.into_iter().chain(added))?;
    let mut types = vec![NORMAL; tokens.len()];
    for token in &added_tokens {
        types[token.id] = if token.special { CONTROL } else { USER_DEFINED };
    }
    let (matrices, file_type) = match quantisation {
        Quantisation::Q8_0 => (Format::Q8_0, 7),
        Quantisation::Q4_0 => (Format::Q4_0, 2),
    };
    let settings = [
        ("general.architecture", Value::Text("llama")),
        ("general.file_type", Value::U32(file_type)),
        ("general.quantization_version", Value::U32(2)),
        ("llama.block_count", Value::U32(config.num_hidden_layers)),
        (
            "llama.context_length",
            Value::U32(config.max_position_embeddings),
        ),
        ("llama.embedding_length", Value::U32(config.hidden_size)),
        (
            "llama.feed_forward_length",
            Value::U32(config.intermediate_size),
        ),
        (
            "llama.attention.head_count",
            Value::U32(config.num_attention_heads),
        ),
        (
            "llama.attention.head_count_kv",
            Value::U32(config.num_key_value_heads),
        ),
        (
            "llama.attention.layer_norm_rms_epsilon",
            Value::F32(config.rms_norm_eps),
        ),
        ("llama.rope.dimension_count", Value::U32(head)),
        ("llama.rope.freq_base", Value::F32(config.rope_theta)),
        ("tokenizer.ggml.model", Value::Text("gpt2")),
        ("tokenizer.ggml.pre", Value::Text(pre_tokenizer)),
        ("tokenizer.ggml.tokens", Value::Texts(&tokens)),
        ("tokenizer.ggml.token_type", Value::I32s(&types)),
        ("tokenizer.ggml.merges", Value::Texts(&model.merges)),
        (
            "tokenizer.ggml.bos_token_id",
            Value::U32(config.bos_token_id),
        ),
        (
            "tokenizer.ggml.eos_token_id",
            Value::U32(config.eos_token_id),
        ),
        (
            "tokenizer.ggml.add_bos_token",
            Value::Bool(chat.add_bos_token),
        ),
        ("tokenizer.chat_template", Value::Text(&chat.chat_template)),
    ];

    let weights = Weights::open(files.weights)?;
    let entries = weights.tensors.iter().map(|tensor| entry(tensor, matrices));
    let entries = entries.collect::<io::Result<Vec<_>>>()?;
    gguf::write_header(&settings, &entries, out)?;
    for (tensor, entry) in weights.tensors.iter().zip(&entries) {
        let head = head as usize;
        let rotary = entry.name.contains(".attn_q.") || entry.name.contains(".attn_k.");
        if rotary && !tensor.rows().is_multiple_of(head) {
            return Err(invalid(format!(
                "{} is not made of whole heads",
                tensor.name
            )));
        }
        let source_row = |row| if rotary { unpaired(row, head) } else { row };
        weights.write(tensor, entry.format, source_row, out)?;
        gguf::pad(entry.bytes, out)?;
    }
    Ok(())
}

fn entry(tensor: &Tensor, matrices: Format) -> io::Result<TensorInfo<'_>> {
    let name = renamed(&tensor.name, &RENAMES);
    let format = match name.as_str() {
        _ if tensor.shape.len() < 2 => Format::F32,
        // These choose the next token, where four bits cost the most.
        "token_embd.weight" | "output.weight" => Format::Q8_0,
        _ => matrices,
    };
    Ok(TensorInfo {
        name,
        shape: &tensor.shape,
        format,
        bytes: tensor.bytes(format)?,
    })
}

/// The source row for RoPE: llama.cpp rotates neighbouring rows together, and Hugging Face a head's two halves.
fn unpaired(row: usize, head: usize) -> usize {
    let within = row % head;
    row - within + within / 2 + within % 2 * (head / 2)
}
