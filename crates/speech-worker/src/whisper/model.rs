//! A wrapper on whisper.cpp that runs the encoder, and then the decoder one token at a time.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use tipring_language::Language;
use tipring_signal::{RATE_HZ, resample};
use whisper_rs::{
    FullParams, SamplingStrategy, WhisperContext, WhisperContextParameters, WhisperState,
};

use crate::mel::MelBank;
use crate::spectrum::Spectrum;
use crate::tokens::{Token, probabilities};

const MEL_BANDS: usize = 80;
/// whisper keeps this many powers of ten below the loudest point.
const MEL_RANGE: f32 = 8.0;
/// Where the loudest point is put, as a power of ten.
const MEL_PEAK: f32 = 1.0;
const MAX_CONTEXT_TOKENS: usize = 64;
/// Enough for a few words. Scratch memory grows faster than the length.
const USUAL_POSITIONS: usize = 160;

/// The distribution of the next token.
#[derive(Clone, Default)]
pub struct Step {
    /// Text tokens with their probabilities, likeliest first.
    pub tokens: Vec<(Token, f32)>,
    /// The probability that the transcript ends here.
    pub end: f32,
}

/// A loaded model, and the state of its one sequence.
pub struct Model {
    context: WhisperContext,
    state: WhisperState,
    bank: MelBank,
    threads: usize,
    /// The encoder's length as whisper.cpp has it now, in positions of 20 ms.
    positions: usize,
    /// The greatest `positions` since the state was made.
    max_positions: usize,
    /// The number of tokens before the transcript.
    prompt_length: usize,
}

impl Model {
    pub fn load(path: &Path, threads: usize) -> Result<Model> {
        whisper_rs::install_logging_hooks();
        let context = WhisperContext::new_with_params(path, WhisperContextParameters::default())
            .context("it is not a whisper model in GGML format")?;
        let state = context.create_state()?;
        Ok(Model {
            context,
            state,
            bank: MelBank::new(MEL_BANDS, tipring_models::mel::WHISPER_BINS),
            threads,
            positions: 0,
            max_positions: 0,
            prompt_length: 0,
        })
    }

    /// Runs the encoder on the sound, padded to `positions` or to the most that the model takes.
    pub fn encode(
        &mut self,
        samples: &[i16],
        spectra: &[Spectrum],
        positions: usize,
    ) -> Result<()> {
        let positions = positions.min(self.context.n_audio_ctx() as usize);
        if positions != self.positions {
            // Only `full` can set the length. Given 100 ms to do, it returns before it encodes.
            let mut params = FullParams::new(SamplingStrategy::Greedy { best_of: 1 });
            params.set_audio_ctx(positions as i32);
            params.set_duration_ms(100);
            params.set_n_threads(1);
            self.state.full(params, &[0.0; 256])?;
            self.positions = positions;
            self.max_positions = self.max_positions.max(positions);
        }
        if self.context.model_n_mels() as usize == MEL_BANDS {
            self.state
                .set_mel(&log_mel(&self.bank, spectra, 2 * positions))?;
        } else {
            // `set_mel` takes 80 bands only, and the largest models have 128.
            let samples: Vec<f32> = samples
                .iter()
                .map(|sample| f32::from(*sample) / 32768.0)
                .collect();
            self.state
                .pcm_to_mel(&resample::convert(&samples, RATE_HZ, 16_000), 1)?;
        }
        Ok(self.state.encode(0, self.threads)?)
    }

    /// A state keeps all the scratch memory that it has touched, so one that has grown is made anew.
    pub fn shrink(&mut self) -> Result<()> {
        if self.max_positions > USUAL_POSITIONS {
            self.state = self.context.create_state()?;
            (self.positions, self.max_positions) = (0, 0);
        }
        Ok(())
    }

    /// The probability that the encoded sound holds no speech. It is asked with no context, which would hide it.
    pub fn no_speech(&mut self) -> Result<f32> {
        self.decode(&[self.context.token_sot()], 0)?;
        self.prompt_length = 1;
        let wanted = self.context.token_nosp();
        let all = probabilities(self.state.get_logits()?);
        Ok(all
            .iter()
            .find(|(token, _)| *token == wanted)
            .map_or(0.0, |(_, p)| *p))
    }

    /// Starts a transcript of the encoded sound that follows `context`.
    pub fn begin(&mut self, context: &str, language: Language) -> Result<Step> {
        ensure!(
            language.is_english() || self.context.is_multilingual(),
            "the model hears only English"
        );
        let mut earlier = Vec::new();
        if !context.is_empty() {
            let text = format!(" {}", context.replace('\0', " "));
            let tokens = self.context.tokenize(&text, text.len())?;
            earlier.push(self.context.token_prev());
            earlier.extend(&tokens[tokens.len().saturating_sub(MAX_CONTEXT_TOKENS)..]);
        }
        earlier.push(self.context.token_sot());
        // After `no_speech`, a bare start is in place already.
        if !(context.is_empty() && self.prompt_length == 1) {
            self.decode(&earlier, 0)?;
        }
        self.prompt_length = earlier.len();
        if self.context.is_multilingual() {
            let id = whisper_rs::get_lang_id(language.code())
                .with_context(|| format!("whisper does not hear `{language}`"))?;
            let task = [self.context.token_lang(id), self.context.token_transcribe()];
            self.decode(&task, self.prompt_length)?;
            self.prompt_length += task.len();
        }
        self.prompt_length += 1;
        self.feed(self.context.token_not(), self.prompt_length - 1)
    }

    /// Puts `token` at `index` in the transcript, dropping any that were there or after it.
    pub fn step(&mut self, token: Token, index: usize) -> Result<Step> {
        self.feed(token, self.prompt_length + index)
    }

    /// The most tokens that a transcript can have.
    pub fn max_tokens(&self) -> usize {
        (self.context.n_text_ctx() as usize).saturating_sub(self.prompt_length + 2)
    }

    /// A text token's bytes, which may be part of a character.
    pub fn bytes(&self, token: Token) -> &[u8] {
        self.context.token_to_bytes(token).unwrap_or_default()
    }

    fn decode(&mut self, tokens: &[Token], position: usize) -> Result<()> {
        Ok(self.state.decode(tokens, position, self.threads)?)
    }

    /// whisper.cpp gives the right logits only after a token that is fed alone.
    fn feed(&mut self, token: Token, position: usize) -> Result<Step> {
        self.decode(&[token], position)?;
        let first_special = self.context.token_eot();
        let (tokens, ends): (Vec<_>, Vec<_>) = probabilities(self.state.get_logits()?)
            .into_iter()
            .partition(|(token, _)| *token < first_special);
        ensure!(
            !(tokens.is_empty() && ends.is_empty()),
            "the model's weights are damaged"
        );
        Ok(Step {
            tokens,
            end: ends.iter().map(|(_, p)| p).sum(),
        })
    }
}

/// whisper's log-mel input, band by band, padded with silence to `frames`.
fn log_mel(bank: &MelBank, spectra: &[Spectrum], frames: usize) -> Vec<f32> {
    let mut mel = vec![f32::MIN; MEL_BANDS * frames];
    for (frame, power) in spectra.iter().enumerate().take(frames) {
        for (band, power) in bank.apply(power).enumerate() {
            mel[band * frames + frame] = power.max(1e-10).log10();
        }
    }
    let loudest = mel.iter().copied().fold(f32::MIN, f32::max);
    // Every caller is brought to one level, since a line's loss says nothing about the words.
    let gain = MEL_PEAK - loudest;
    mel.iter_mut()
        .for_each(|value| *value = (value.max(loudest - MEL_RANGE) + gain + 4.0) / 4.0);
    mel
}
