//! Generates the reply to a prompt by greedy decoding, one clause at a time.

mod chat;
mod constraint;
mod kv_cache;
mod reply;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::token::LlamaToken;
use tipring_language::{ChatPrompt, Clause};

use chat::ChatTemplate;
use constraint::Constraint;
use kv_cache::KvCache;
use reply::ReplyText;

/// The context that is kept for a reply. One that has not ended by then is an error.
const MAX_REPLY_TOKENS: usize = 128;

/// A loaded model, with its KV cache.
pub struct Llm {
    model: &'static LlamaModel,
    chat: ChatTemplate,
    cache: KvCache,
    generation: Option<Generation>,
}

/// The reply in progress, which may be a word ahead of the clauses that have been returned.
struct Generation {
    prompt: ChatPrompt,
    /// The prompt's tokens and then the reply's.
    tokens: Vec<LlamaToken>,
    limit: usize,
    reply: ReplyText,
    constraint: Option<Constraint>,
}

impl Llm {
    /// Loads any GGUF chat model. A process loads one, and keeps it until it ends.
    pub fn load(path: &Path, threads: usize) -> Result<Llm> {
        let name = path.display();
        ensure!(path.is_file(), "the language model {name} is missing");
        let backend = backend()?;
        // Weights that are repacked for the CPU would stay in memory twice if the file were mapped.
        let params = LlamaModelParams::default().with_use_mmap(false);
        let model = LlamaModel::load_from_file(backend, path, &params)
            .with_context(|| format!("{name} is damaged, or is not a GGUF language model"))?;
        let chat = ChatTemplate::of(&model)
            .with_context(|| format!("{name} is not a chat model that llama.cpp knows"))?;
        let model = Box::leak(Box::new(model));
        let cache = KvCache::new(backend, model, threads)?;
        Ok(Llm {
            model,
            chat,
            cache,
            generation: None,
        })
    }

    /// Evaluates a prompt ahead of need. What was evaluated before a cancellation stays in the KV cache.
    pub fn prefill(&mut self, prompt: &ChatPrompt, cancelled: &dyn Fn() -> bool) -> Result<()> {
        let tokens = self.prompt_tokens(prompt)?;
        self.cache.prefill(&tokens, cancelled)
    }

    /// The clause that follows `said`. The last one may be empty.
    pub fn generate(
        &mut self,
        prompt: &ChatPrompt,
        said: &str,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Clause> {
        let continues = |generation: &Generation| {
            generation.prompt == *prompt && generation.reply.text().starts_with(said)
        };
        let generation = match self.generation.take().filter(continues) {
            Some(generation) => generation,
            None => self.begin(prompt, said)?,
        };
        let generation = self.generation.insert(generation);
        loop {
            if let Some(clause) = generation.reply.clause_after(said) {
                return Ok(clause);
            }
            ensure!(
                generation.tokens.len() < generation.limit,
                "the model's line did not end"
            );
            generation.advance(self.model, &mut self.cache, cancelled)?;
        }
    }

    fn prompt_tokens(&self, prompt: &ChatPrompt) -> Result<Vec<LlamaToken>> {
        let max_tokens = kv_cache::CONTEXT_TOKENS - MAX_REPLY_TOKENS;
        self.chat.tokens(self.model, prompt, max_tokens)
    }

    fn begin(&self, prompt: &ChatPrompt, said: &str) -> Result<Generation> {
        let mut tokens = self.prompt_tokens(prompt)?;
        let limit = tokens.len() + MAX_REPLY_TOKENS;
        tokens.extend(self.model.vocab().tokenize(said.as_bytes(), false, false));
        Ok(Generation {
            prompt: prompt.clone(),
            tokens,
            limit,
            reply: ReplyText::new(said, prompt.steer.is_none()),
            constraint: prompt
                .steer
                .as_ref()
                .map(|brief| Constraint::new(self.model, brief, said)),
        })
    }
}

impl Generation {
    /// Adds the likeliest token that is permitted.
    fn advance(
        &mut self,
        model: &LlamaModel,
        cache: &mut KvCache,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<()> {
        let vocab = model.vocab();
        let permitted = self
            .constraint
            .as_ref()
            .map(|constraint| constraint.permitted(self.reply.is_long()));
        let token = match permitted.as_deref() {
            // A forced token needs no logits, so it is evaluated later, in one batch with the next.
            Some(&[only]) => only,
            Some(tokens) => likeliest(
                cache.logits(&self.tokens, cancelled)?,
                tokens.iter().copied(),
            )?,
            None => likeliest(cache.logits(&self.tokens, cancelled)?, vocab.tokens())?,
        };
        if vocab.is_eog(token) {
            self.reply.end();
            return Ok(());
        }
        self.tokens.push(token);
        self.reply.push(&vocab.token_to_piece(token, false, None));
        if let Some(constraint) = &mut self.constraint
            && constraint.accept(model, token)
        {
            self.reply.end_word();
        }
        Ok(())
    }
}

fn likeliest(scores: &[f32], among: impl Iterator<Item = LlamaToken>) -> Result<LlamaToken> {
    let scored =
        among.filter_map(|token| Some((token, *scores.get(usize::try_from(token.0).ok()?)?)));
    let best = scored.max_by(|a, b| a.1.total_cmp(&b.1));
    Ok(best.context("the model has no word to go on with")?.0)
}

/// llama.cpp can be started only once in a process, even if a model then fails to load.
fn backend() -> Result<&'static LlamaBackend> {
    static BACKEND: std::sync::OnceLock<Option<LlamaBackend>> = std::sync::OnceLock::new();
    let started = BACKEND.get_or_init(|| {
        let mut backend = LlamaBackend::init().ok()?;
        backend.void_logs();
        Some(backend)
    });
    started.as_ref().context("llama.cpp did not start")
}

#[cfg(test)]
mod tests;
