//! Sentence embeddings: runs a MiniLM model in ONNX Runtime, and mean-pools its output.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use ort::session::Session;
use ort::value::Tensor;
use tokenizers::{EncodeOptions, Override, Tokenizer};

use crate::onnx;

/// A sentence model of the MiniLM family.
pub struct Embedder {
    session: Session,
    tokenizer: Tokenizer,
}

impl Embedder {
    /// Loads the model and its `tokenizer.json`.
    pub fn load(model: &Path, tokenizer: &Path, threads: usize) -> Result<Embedder> {
        let tokenizer = tokenizers::from_file(tokenizer).map_err(|error| anyhow!("{error}"))?;
        let session = onnx::session(threads)?.commit_from_file(model)?;
        Ok(Embedder { session, tokenizer })
    }

    /// A vector of length 1 for each text, from as much of it as the tokenizer allows.
    pub fn embed(&mut self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        // One at a time: a quantised model scales a whole batch together, so a text's vector
        // would depend on its neighbours.
        texts.iter().map(|text| self.embed_one(text)).collect()
    }

    fn embed_one(&mut self, text: &str) -> Result<Vec<f32>> {
        let mut options = EncodeOptions::default();
        options.padding = Override::Off;
        let encodings = self
            .tokenizer
            .encode(text, &options)
            .wait()
            .map_err(|error| anyhow!("{error}"))?;
        let encoding = encodings.first().context("the tokenizer gave nothing")?;
        let ids: Vec<i64> = encoding.ids().iter().map(|id| i64::from(*id)).collect();
        let count = ids.len();
        let row = |values: Vec<i64>| Tensor::from_array(([1, count], values));
        let outputs = self.session.run(ort::inputs![
            "input_ids" => row(ids)?,
            "attention_mask" => row(vec![1; count])?,
            "token_type_ids" => row(vec![0; count])?,
        ])?;
        let (_, states) = outputs[0].try_extract_tensor::<f32>()?;
        let mut sum = vec![0.0; states.len() / count];
        for state in states.chunks_exact(sum.len()) {
            sum.iter_mut()
                .zip(state)
                .for_each(|(total, value)| *total += value);
        }
        let length = sum
            .iter()
            .map(|value| value * value)
            .sum::<f32>()
            .sqrt()
            .max(f32::MIN_POSITIVE);
        Ok(sum.iter().map(|value| value / length).collect())
    }
}
