//! The protocol between the daemon and a worker: length-prefixed postcard messages.
//!
//! A worker holds one request at a time and answers it once, so messages need no numbers.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Engine;
use tipring_language::{Brief, ChatPrompt, Clause, Language, Recognition, RecognitionOptions};
use tipring_models::{ModelCache, ModelChoice, ModelPaths};

/// Room for over ten minutes of audio.
const MAX_BODY_BYTES: usize = 16 << 20;

/// The length that precedes each message.
pub type LengthPrefix = [u8; 4];

/// One job for a loaded engine.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum WorkerJob {
    Hear {
        samples: Vec<i16>,
        listen: RecognitionOptions,
        /// The large recogniser leads, and asks the small one if that is loaded.
        is_large: bool,
    },
    Embed {
        language: Language,
        texts: Vec<String>,
    },
    Speak {
        voice: Engine,
        language: Language,
        piece: String,
    },
    Prefill(ChatPrompt),
    Generate {
        prompt: ChatPrompt,
        said: String,
    },
}

impl WorkerJob {
    /// The engine that does it.
    pub fn engine(&self) -> Engine {
        match self {
            WorkerJob::Hear { is_large: true, .. } => Engine::LargeHearing,
            WorkerJob::Hear { listen, .. } => Engine::Hearing.for_language(listen.language),
            WorkerJob::Embed { language, .. } => Engine::Embedder.for_language(*language),
            WorkerJob::Speak { voice, .. } => *voice,
            WorkerJob::Prefill(_) | WorkerJob::Generate { .. } => Engine::Llm,
        }
    }

    /// A small job that pays an engine's first-run costs before a caller has to.
    pub(super) fn warm_up(engine: Engine) -> WorkerJob {
        let hello = "Hello, how may I help you?".to_owned();
        let language = match engine {
            Engine::MultilingualHearing | Engine::MultilingualEmbedder => Language::SPANISH,
            _ => Language::ENGLISH,
        };
        match engine {
            Engine::Hearing | Engine::MultilingualHearing | Engine::LargeHearing => {
                // A 125 Hz buzz, as silence might be answered without running the model.
                let samples = (0..6000).map(|at| (at % 64 - 32) * 200).collect();
                WorkerJob::Hear {
                    samples,
                    listen: RecognitionOptions::freely(language),
                    is_large: engine == Engine::LargeHearing,
                }
            }
            Engine::Voice | Engine::OtherVoice(_) => WorkerJob::Speak {
                voice: engine,
                language,
                piece: hello,
            },
            Engine::Embedder | Engine::MultilingualEmbedder => WorkerJob::Embed {
                language,
                texts: vec![hello],
            },
            // Every prompt starts as this one does, so the first caller does not wait for it.
            Engine::Llm => WorkerJob::Prefill(Brief::default().prompt()),
        }
    }
}

/// A job's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WorkerOutput {
    Done,
    Heard(Recognition),
    Vectors(Vec<Vec<f32>>),
    Samples(Arc<[i16]>),
    Clause(Clause),
}

/// What a worker needs to know to load a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerSetup {
    pub cache: ModelCache,
    pub choice: ModelChoice,
    pub threads: usize,
}

impl WorkerSetup {
    pub fn paths(&self) -> ModelPaths {
        self.cache.paths(&self.choice)
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum ToWorker {
    Load(Engine, WorkerSetup),
    Run(WorkerJob),
    /// Cancels the current request. It has no reply of its own.
    Stop,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum FromWorker {
    Output(WorkerOutput),
    Stopped,
    BadFile { path: PathBuf, cause: String },
    Failed(String),
}

/// A message with its prefix.
pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut frame = postcard::to_extend(message, LengthPrefix::default().to_vec())
        .map_err(|_| io::Error::other("a file's name is not UTF-8"))?;
    let (prefix, body) = frame.split_at_mut(size_of::<LengthPrefix>());
    prefix.copy_from_slice(&(within_limit(body.len())? as u32).to_le_bytes());
    Ok(frame)
}

/// A buffer for the body that follows a prefix.
pub fn body(prefix: LengthPrefix) -> io::Result<Vec<u8>> {
    Ok(vec![0; within_limit(u32::from_le_bytes(prefix) as usize)?])
}

/// The message in a body.
pub fn decode<T: DeserializeOwned>(body: &[u8]) -> io::Result<T> {
    postcard::from_bytes(body).map_err(|_| {
        io::Error::other("a message was unreadable; install tipring and its workers together")
    })
}

fn within_limit(bytes: usize) -> io::Result<usize> {
    if bytes > MAX_BODY_BYTES {
        let limit = MAX_BODY_BYTES >> 20;
        return Err(io::Error::other(format!(
            "a job or its result is over {limit} MiB"
        )));
    }
    Ok(bytes)
}
