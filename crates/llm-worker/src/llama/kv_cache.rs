//! The model's KV cache: only the tokens after the prefix shared with the last request are evaluated.

use std::num::NonZeroU32;

use anyhow::{Context, Result, ensure};
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::{KvCacheType, LlamaContextParams};
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;

/// Each token of context costs 31 kB with the default model.
pub const CONTEXT_TOKENS: usize = 1024;
/// A usual turn fits in one batch, and a cancellation waits for no more than one.
const BATCH_TOKENS: usize = 32;
/// llama.cpp's `LLAMA_FLASH_ATTN_TYPE_DISABLED`. On a CPU, small batches are faster without it.
const NO_FLASH_ATTENTION: i32 = 0;

/// A context and the tokens in it.
pub struct KvCache {
    context: LlamaContext<'static>,
    tokens: Vec<LlamaToken>,
}

impl KvCache {
    pub fn new(
        backend: &LlamaBackend,
        model: &'static LlamaModel,
        threads: usize,
    ) -> Result<KvCache> {
        // Keys at 8 bits are smaller and no slower, but need heads of a size that their blocks divide.
        let keys = match (model.n_embd() as u32 / model.n_head().max(1)) % 32 {
            0 => KvCacheType::Q8_0,
            _ => KvCacheType::F16,
        };
        let params = LlamaContextParams::default()
            .with_type_k(keys)
            .with_flash_attention_policy(NO_FLASH_ATTENTION)
            .with_n_ctx(NonZeroU32::new(CONTEXT_TOKENS as u32))
            .with_n_batch(BATCH_TOKENS as u32)
            .with_n_ubatch(BATCH_TOKENS as u32)
            .with_n_threads(threads as i32)
            .with_n_threads_batch(threads as i32);
        let context = model
            .new_context(backend, params)
            .context("there is too little memory for the language model")?;
        Ok(KvCache {
            context,
            tokens: Vec::new(),
        })
    }

    /// Has the context start with `tokens`.
    pub fn prefill(&mut self, tokens: &[LlamaToken], cancelled: &dyn Fn() -> bool) -> Result<()> {
        self.decode(tokens, false, cancelled)
    }

    /// The logits of the token that follows `tokens`.
    pub fn logits(
        &mut self,
        tokens: &[LlamaToken],
        cancelled: &dyn Fn() -> bool,
    ) -> Result<&[f32]> {
        ensure!(!tokens.is_empty(), "the prompt is empty");
        self.decode(tokens, true, cancelled)?;
        Ok(self.context.get_logits())
    }

    fn decode(
        &mut self,
        tokens: &[LlamaToken],
        wants_logits: bool,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<()> {
        let shared = self
            .tokens
            .iter()
            .zip(tokens)
            .take_while(|(a, b)| a == b)
            .count();
        // Logits come only from evaluating a token, so the last is evaluated even if it is cached.
        let kept = shared.min(tokens.len() - usize::from(wants_logits));
        if kept == tokens.len() {
            return Ok(());
        }
        self.truncate(kept);
        let mut batch = LlamaBatch::new(BATCH_TOKENS, 1);
        for chunk in tokens[self.tokens.len()..].chunks(BATCH_TOKENS) {
            ensure!(!cancelled(), "cancelled");
            batch.clear();
            for (at, token) in (self.tokens.len()..).zip(chunk) {
                let is_last = at + 1 == tokens.len();
                batch.add(*token, at as i32, &[0], wants_logits && is_last)?;
            }
            if let Err(error) = self.context.decode(&mut batch) {
                self.truncate(0);
                return Err(error).context("the language model failed");
            }
            self.tokens.extend(chunk);
        }
        Ok(())
    }

    fn truncate(&mut self, count: usize) {
        self.tokens.truncate(count);
        // A recurrent model cannot go back part of the way.
        if self
            .context
            .kv_cache_seq_rm(0, Some(count as u32), None)
            .is_err()
        {
            self.context.clear_kv_cache();
            self.tokens.clear();
        }
    }
}
