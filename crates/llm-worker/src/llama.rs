//! The language model: a prompt to a line, a clause at a time.

mod cache;
mod chat;
mod line;
mod steer;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::token::LlamaToken;
use tipring_language::{Clause, Prompt};

use cache::Cache;
use chat::Chat;
use line::Line;
use steer::Steering;

/// The room kept for a line. One that has not ended by then is an error.
const MAX_LINE_TOKENS: usize = 128;

/// A loaded model, with what it last read.
pub struct Llm {
    model: &'static LlamaModel,
    chat: Chat,
    cache: Cache,
    writing: Option<Writing>,
}

/// The line in hand, which may be a word ahead of what has been handed out.
struct Writing {
    prompt: Prompt,
    /// The prompt's tokens and then the line's.
    tokens: Vec<LlamaToken>,
    limit: usize,
    line: Line,
    steering: Option<Steering>,
}

impl Llm {
    /// Loads any GGUF chat model. A process loads one, and keeps it until it ends.
    pub fn load(path: &Path, threads: usize) -> Result<Llm> {
        ensure!(
            path.is_file(),
            "the language model {} is missing",
            path.display()
        );
        let backend = backend()?;
        // Weights that are repacked for the CPU would stay in memory twice if the file were mapped.
        let params = LlamaModelParams::default().with_use_mmap(false);
        let model = LlamaModel::load_from_file(backend, path, &params).with_context(|| {
            format!(
                "{} is damaged, or is not a GGUF language model",
                path.display()
            )
        })?;
        let chat = Chat::of(&model).with_context(|| {
            format!(
                "{} is not a chat model that llama.cpp knows",
                path.display()
            )
        })?;
        let model = Box::leak(Box::new(model));
        let cache = Cache::new(backend, model, threads)?;
        Ok(Llm {
            model,
            chat,
            cache,
            writing: None,
        })
    }

    /// Reads a prompt ahead of need. What was read before a cancellation is kept.
    pub fn prefill(&mut self, prompt: &Prompt, cancelled: &dyn Fn() -> bool) -> Result<()> {
        let tokens = self.prompt_tokens(prompt)?;
        self.cache.read(&tokens, cancelled)
    }

    /// The clause that follows `said`. The last one may be empty.
    pub fn generate(
        &mut self,
        prompt: &Prompt,
        said: &str,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Clause> {
        let continues =
            |writing: &Writing| writing.prompt == *prompt && writing.line.text().starts_with(said);
        let writing = match self.writing.take().filter(continues) {
            Some(writing) => writing,
            None => self.begin(prompt, said)?,
        };
        let writing = self.writing.insert(writing);
        loop {
            if let Some(clause) = writing.line.clause_after(said) {
                return Ok(clause);
            }
            ensure!(
                writing.tokens.len() < writing.limit,
                "the model's line did not end"
            );
            writing.advance(self.model, &mut self.cache, cancelled)?;
        }
    }

    fn prompt_tokens(&self, prompt: &Prompt) -> Result<Vec<LlamaToken>> {
        self.chat
            .tokens(self.model, prompt, cache::CONTEXT_TOKENS - MAX_LINE_TOKENS)
    }

    fn begin(&self, prompt: &Prompt, said: &str) -> Result<Writing> {
        let mut tokens = self.prompt_tokens(prompt)?;
        let limit = tokens.len() + MAX_LINE_TOKENS;
        tokens.extend(self.model.vocab().tokenize(said.as_bytes(), false, false));
        Ok(Writing {
            prompt: prompt.clone(),
            tokens,
            limit,
            line: Line::new(said, prompt.steer.is_none()),
            steering: prompt
                .steer
                .as_ref()
                .map(|brief| Steering::new(self.model, brief, said)),
        })
    }
}

impl Writing {
    /// Adds the likeliest token that is permitted.
    fn advance(
        &mut self,
        model: &LlamaModel,
        cache: &mut Cache,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<()> {
        let vocab = model.vocab();
        let permitted = self
            .steering
            .as_ref()
            .map(|steering| steering.permitted(self.line.is_long()));
        let token = match permitted.as_deref() {
            // With no choice to make, the token is read later, in one batch with the next.
            Some(&[only]) => only,
            Some(tokens) => likeliest(
                cache.scores(&self.tokens, cancelled)?,
                tokens.iter().copied(),
            )?,
            None => likeliest(cache.scores(&self.tokens, cancelled)?, vocab.tokens())?,
        };
        if vocab.is_eog(token) {
            self.line.end();
            return Ok(());
        }
        self.tokens.push(token);
        self.line.push(&vocab.token_to_piece(token, false, None));
        if let Some(steering) = &mut self.steering
            && steering.take(model, token)
        {
            self.line.settle();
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
