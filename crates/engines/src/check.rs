//! Checks model files before an engine loads them: the engines abort on some damage, and silently load the rest.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::protocol::WorkerSetup;
use super::{Engine, EngineError};
use tipring_models::{ModelCache, ModelPaths};

#[derive(Clone, Copy, Debug)]
pub enum ModelFormat {
    Ggml,
    Gguf,
    Onnx,
    Json,
    Library,
    Parakeet,
}

/// The files that an engine loads, its model first.
pub fn files(engine: Engine, paths: &ModelPaths) -> Vec<(PathBuf, ModelFormat)> {
    use ModelFormat::{Ggml, Gguf, Json, Library, Onnx, Parakeet};
    let (config, all) = (paths.voice_config(), paths.clone());
    let onnx = |model, json| vec![(model, Onnx), (json, Json), (all.onnxruntime, Library)];
    match engine {
        Engine::Hearing => vec![(all.whisper, Ggml)],
        Engine::LargeHearing => vec![
            (all.parakeet, Parakeet),
            (paths.onnxruntime.clone(), Library),
        ],
        Engine::MultilingualHearing => vec![(all.multilingual_whisper, Ggml)],
        Engine::Llm => vec![(all.llm, Gguf)],
        Engine::Voice | Engine::OtherVoice(_) => onnx(all.voice, config),
        Engine::Embedder => onnx(all.embedder, all.embedder_tokenizer),
        Engine::MultilingualEmbedder => onnx(all.multilingual_embedder, all.multilingual_tokenizer),
    }
}

/// The error for a file that failed its check.
pub fn bad_file(setup: &WorkerSetup, engine: Engine, path: PathBuf, cause: String) -> EngineError {
    let is_ours = setup.cache.pinned_hash(&path).is_some();
    let remedy = match engine {
        Engine::MultilingualHearing | Engine::MultilingualEmbedder if is_ours => {
            "run `tipring models pull --multilingual`"
        }
        Engine::LargeHearing => "run `tipring models pull --hearing large`",
        _ if is_ours => "run `tipring models pull`",
        Engine::Hearing | Engine::MultilingualHearing => {
            "choose a whole whisper.cpp GGML file, or go back to the default"
        }
        Engine::Llm => "choose a whole GGUF chat model, or go back to the default",
        Engine::Voice | Engine::OtherVoice(_) | Engine::Embedder | Engine::MultilingualEmbedder => {
            "choose a whole Piper .onnx with its .onnx.json beside it, or go back to the default"
        }
    };
    EngineError::Model {
        engine,
        path,
        cause,
        remedy,
    }
}

/// The error for a model that passed its checks and still does not work.
pub fn unusable(setup: &WorkerSetup, engine: Engine, cause: String) -> EngineError {
    let (model, _) = files(engine, &setup.paths()).swap_remove(0);
    match setup.cache.pinned_hash(&model) {
        Some(_) => EngineError::Load { engine, cause },
        None => bad_file(setup, engine, model, cause),
    }
}

/// A file's size and time, which change when it is replaced.
pub type FileStamp = Option<(u64, SystemTime)>;

/// `None` if the file is missing.
pub fn stamp(path: &Path) -> FileStamp {
    let found = fs::metadata(path).ok()?;
    Some((found.len(), found.modified().ok()?))
}

/// Says what is wrong with a file: by its hash if it is the cache's, or else by its form.
pub fn file(cache: &ModelCache, path: &Path, format: ModelFormat) -> Result<(), String> {
    let explain = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => "the file is missing".to_owned(),
        io::ErrorKind::UnexpectedEof => "the file is cut short".to_owned(),
        _ => error.to_string(),
    };
    // Opening a pipe would wait for ever.
    if !fs::metadata(path).map_err(explain)?.is_file() {
        return Err("it is not a file".into());
    }
    let mut file = BufReader::new(File::open(path).map_err(explain)?);
    match cache.is_intact(path) {
        Some(true) => return Ok(()),
        Some(false) => return Err("the file is damaged".into()),
        None => {}
    }
    let (magic, name): (&[u8], _) = match format {
        ModelFormat::Ggml => (b"lmgg", "a whisper GGML model"),
        ModelFormat::Gguf => (b"GGUF", "a GGUF model"),
        // The tag of the first field, which holds the format's version.
        ModelFormat::Onnx => (b"\x08", "an ONNX model"),
        ModelFormat::Library => (b"\x7fELF", "a shared library"),
        ModelFormat::Parakeet => return Err("it is not in the cache".into()),
        ModelFormat::Json => {
            return serde_json::from_reader(file)
                .map(|serde::de::IgnoredAny| ())
                .map_err(|error| format!("it is not valid JSON ({error})"));
        }
    };
    let mut start = vec![0; magic.len()];
    file.read_exact(&mut start).map_err(explain)?;
    match format {
        _ if start != magic => Err(format!("it is not {name}")),
        ModelFormat::Ggml => walk_ggml(&mut file).map_err(explain),
        _ => Ok(()),
    }
}

/// Checks that a GGML file is whole, since whisper.cpp would read past the end of a short one and run anyway.
fn walk_ggml(file: &mut BufReader<File>) -> io::Result<()> {
    const SETTINGS: i64 = 11;
    fn number(file: &mut impl Read) -> io::Result<i64> {
        let mut bytes = [0; 4];
        file.read_exact(&mut bytes)?;
        Ok(u32::from_le_bytes(bytes).into())
    }
    let length = file.get_ref().metadata()?.len();
    file.seek_relative(SETTINGS * 4)?;
    let filters = number(file)?.saturating_mul(number(file)?);
    file.seek_relative(filters.min(length as i64) * 4)?;
    for _ in 0..number(file)? {
        let token_bytes = number(file)?;
        file.seek_relative(token_bytes)?;
    }
    loop {
        let (dimensions, name_bytes, format) = (number(file)?, number(file)?, number(file)?);
        // Values in a block, and its bytes, by `ggml_type`.
        let (block, block_bytes) = match format {
            0 => (1, 4),
            1 | 30 => (1, 2),
            2 => (32, 18),
            3 => (32, 20),
            6 => (32, 22),
            7 => (32, 24),
            8 => (32, 34),
            10 => (256, 84),
            11 => (256, 110),
            12 => (256, 144),
            13 => (256, 176),
            14 => (256, 210),
            _ => return Err(io::Error::other("the file is damaged")),
        };
        let mut values = 1i64;
        for _ in 0..dimensions {
            values = values.saturating_mul(number(file)?);
        }
        file.seek_relative(name_bytes + (values / block).min(length as i64) * block_bytes)?;
        if file.stream_position()? == length {
            return Ok(());
        }
    }
}
