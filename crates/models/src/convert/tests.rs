//! Tests the whisper and Llama converters on tiny models, and the quantisers' error.

use std::fs;
use std::path::PathBuf;

use half::f16;
use proptest::prelude::*;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;
use tempfile::TempDir;

use super::quantise::Format;
use super::*;

/// A block's scale and values, read as ggml reads them.
fn dequantise(format: Format, block: &[u8]) -> (f32, Vec<f32>) {
    let scale = f16::from_le_bytes([block[0], block[1]]).to_f32();
    let bytes = block[2..].iter();
    let levels: Vec<i8> = match format {
        Format::Q8_0 => bytes.map(|&byte| byte as i8).collect(),
        _ => (bytes
            .clone()
            .map(|byte| byte & 15)
            .chain(bytes.map(|byte| byte >> 4)))
        .map(|level| level as i8 - 8)
        .collect(),
    };
    (
        scale,
        levels
            .into_iter()
            .map(|level| f32::from(level) * scale)
            .collect(),
    )
}

/// Every value of a row is that row's number.
fn weights(folder: &TempDir, tensors: &[(&str, &[usize])]) -> PathBuf {
    let data = tensors.iter().map(|(_, shape)| {
        let values = (0..shape.iter().product()).map(|at: usize| at / shape[shape.len() - 1]);
        values
            .flat_map(|value| (value as f32).to_le_bytes())
            .collect::<Vec<u8>>()
    });
    let data: Vec<_> = data.collect();
    let views = tensors.iter().zip(&data).map(|(&(name, shape), data)| {
        (
            name,
            TensorView::new(Dtype::F32, shape.to_vec(), data).unwrap(),
        )
    });
    file(
        folder,
        "weights",
        safetensors::serialize(views, None).unwrap(),
    )
}

fn file(folder: &TempDir, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    path
}

fn numbers(values: &[i32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

fn convert_llama(folder: &TempDir, weights: &Path) -> io::Result<Vec<u8>> {
    let config = json!({
        "model_type": "llama", "hidden_size": 32, "intermediate_size": 32,
        "max_position_embeddings": 8, "num_attention_heads": 8, "num_key_value_heads": 2,
        "num_hidden_layers": 1, "rms_norm_eps": 1e-5, "rope_theta": 1e4,
        "bos_token_id": 1, "eos_token_id": 1,
    });
    let tokenizer = json!({
        "added_tokens": [{ "id": 1, "content": "<end>", "special": true }],
        "model": { "vocab": { "a": 0 }, "merges": [] },
    });
    let files = LlamaFiles {
        weights,
        config: &file(folder, "config", config.to_string()),
        tokenizer: &file(folder, "tokenizer", tokenizer.to_string()),
        tokenizer_config: &file(folder, "chat", r#"{ "chat_template": "" }"#),
    };
    let mut out = Vec::new();
    llama(&files, "smollm", Quantisation::Q4_0, &mut out).map(|()| out)
}

#[test]
fn a_multilingual_whisper_gets_its_settings_vocabulary_and_names() {
    let folder = tempfile::tempdir().unwrap();
    let config = json!({
        "vocab_size": 51866, "max_source_positions": 1500, "max_target_positions": 448,
        "d_model": 32, "encoder_attention_heads": 2, "encoder_layers": 3,
        "decoder_attention_heads": 4, "decoder_layers": 5, "num_mel_bins": 128,
    });
    let tensors: [(_, &[usize]); 3] = [
        (
            "model.decoder.layers.0.encoder_attn.q_proj.weight",
            &[1, 32],
        ),
        ("model.encoder.conv1.bias", &[2]),
        ("proj_out.weight", &[1, 32]),
    ];
    let mut out = Vec::new();
    whisper(
        &weights(&folder, &tensors),
        &file(&folder, "config", config.to_string()),
        &file(&folder, "vocabulary", r#"{ "": 1, "ĠÃ©": 0 }"#),
        &mut out,
    )
    .unwrap();
    let head = numbers(&[
        0x6767_6d6c,
        51866,
        1500,
        32,
        2,
        3,
        448,
        32,
        4,
        5,
        128,
        2007,
        128,
        201,
    ]);
    let rest: [&[u8]; 8] = [
        &numbers(&[2, 3]),
        " é".as_bytes(),
        &numbers(&[0, 2, 40, 8, 32, 1]),
        b"decoder.blocks.0.cross_attn.query.weight",
        &[0; 34],
        &numbers(&[2, 18, 0, 1, 2]),
        b"encoder.conv1.bias",
        &[0; 8],
    ];
    assert_eq!(out[..head.len()], head);
    assert_eq!(out[head.len() + 128 * 201 * 4..], rest.concat());
}

#[test]
fn the_mel_filters_have_unit_area() {
    let filters = crate::mel::filters(80, crate::mel::WHISPER_BINS);
    // The first weight of OpenAI's own table.
    assert!((filters[1] - 0.024_862_6).abs() < 1e-6, "{}", filters[1]);
    for band in filters.chunks(crate::mel::WHISPER_BINS).skip(60) {
        let area = band.iter().sum::<f32>() * 40.0;
        assert!((area - 1.0).abs() < 0.02, "{area}");
    }
}

#[test]
fn a_llamas_key_rows_are_interleaved_within_each_head() {
    let folder = tempfile::tempdir().unwrap();
    let weights = weights(
        &folder,
        &[("model.layers.0.self_attn.k_proj.weight", &[8, 32])],
    );
    let out = convert_llama(&folder, &weights).unwrap();
    assert!(out.starts_with(b"GGUF") && out.len().is_multiple_of(32));
    assert!(out.windows(19).any(|name| name == b"blk.0.attn_k.weight"));
    let rows = out[out.len() - 160..].chunks_exact(18);
    let rows: Vec<f32> = rows.map(|row| dequantise(Format::Q4_0, row).1[0]).collect();
    assert_eq!(rows, [0.0, 2.0, 1.0, 3.0, 4.0, 6.0, 5.0, 7.0]);
}

#[test]
fn misshapen_or_short_weights_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    let odd = weights(&folder, &[("lm_head.weight", &[2, 33])]);
    assert!(
        convert_llama(&folder, &odd)
            .unwrap_err()
            .to_string()
            .contains("lm_head")
    );
    let whole = fs::read(weights(&folder, &[("lm_head.weight", &[2, 32])])).unwrap();
    for length in [0, 12, whole.len() - 1] {
        assert!(convert_llama(&folder, &file(&folder, "short", &whole[..length])).is_err());
    }
}

proptest! {
    #![proptest_config(tipring_testing::seeded(256))]

    #[test]
    fn quantised_values_stay_within_a_step(block in prop::array::uniform32(-4.0f32..4.0)) {
        // Q4_0 has one level fewer on the side away from the block's extreme.
        for (format, steps) in [(Format::Q8_0, 0.6), (Format::Q4_0, 1.01)] {
            let mut bytes = Vec::new();
            format.encode(&block, &mut bytes);
            prop_assert_eq!(Some(bytes.len()), format.row_bytes(32));
            let (scale, values) = dequantise(format, &bytes);
            for (got, wanted) in values.iter().zip(block) {
                prop_assert!((got - wanted).abs() <= steps * scale.abs());
            }
        }
    }
}
