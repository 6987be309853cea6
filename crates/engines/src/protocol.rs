//! What passes between the daemon and a worker: postcard messages, each after its length.
//!
//! A worker holds one request at a time and answers it once, so messages need no numbers.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Engine;
use tipring_language::{Brief, Clause, Heard, Language, Listen, Prompt};
use tipring_models::{Cache, Choice, Paths};

/// Room for over ten minutes of audio.
const MAX_BODY_BYTES: usize = 16 << 20;

/// The length that precedes each message.
pub type Prefix = [u8; 4];

/// One job for a loaded engine.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Hear {
        samples: Vec<i16>,
        listen: Listen,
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
    Prefill(Prompt),
    Generate {
        prompt: Prompt,
        said: String,
    },
}

impl Work {
    /// The engine that does it.
    pub fn engine(&self) -> Engine {
        match self {
            Work::Hear { listen, .. } => Engine::Hearing.for_language(listen.language),
            Work::Embed { language, .. } => Engine::Embedder.for_language(*language),
            Work::Speak { voice, .. } => *voice,
            Work::Prefill(_) | Work::Generate { .. } => Engine::Llm,
        }
    }

    /// A small job that pays an engine's first-run costs before a caller has to.
    pub(super) fn rehearsal(engine: Engine) -> Work {
        let hello = "Hello, how may I help you?".to_owned();
        let language = match engine {
            Engine::MultilingualHearing | Engine::MultilingualEmbedder => Language::SPANISH,
            _ => Language::ENGLISH,
        };
        match engine {
            Engine::Hearing | Engine::MultilingualHearing => {
                // A 125 Hz buzz, as silence might be answered without running the model.
                let samples = (0..6000).map(|at| (at % 64 - 32) * 200).collect();
                Work::Hear {
                    samples,
                    listen: Listen::freely(language),
                }
            }
            Engine::Voice | Engine::OtherVoice(_) => Work::Speak {
                voice: engine,
                language,
                piece: hello,
            },
            Engine::Embedder | Engine::MultilingualEmbedder => Work::Embed {
                language,
                texts: vec![hello],
            },
            // Every prompt starts as this one does, so the first caller does not wait for it.
            Engine::Llm => Work::Prefill(Brief::default().prompt()),
        }
    }
}

/// A job's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Output {
    Done,
    Heard(Heard),
    Vectors(Vec<Vec<f32>>),
    Samples(Arc<[i16]>),
    Clause(Clause),
}

/// What a worker needs to know to load a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub cache: Cache,
    pub choice: Choice,
    pub threads: usize,
}

impl Setup {
    /// The files that it comes to.
    pub fn paths(&self) -> Paths {
        self.cache.paths(&self.choice)
    }
}

/// To a worker.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Load(Engine, Setup),
    Run(Work),
    /// Asks that the request in hand end early. It has no reply of its own.
    Stop,
}

/// From a worker.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Output(Output),
    Stopped,
    BadFile { path: PathBuf, cause: String },
    Failed(String),
}

/// A message with its prefix.
pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut frame = postcard::to_extend(message, Prefix::default().to_vec())
        .map_err(|_| io::Error::other("a file's name is not UTF-8"))?;
    let (prefix, body) = frame.split_at_mut(size_of::<Prefix>());
    prefix.copy_from_slice(&(within_limit(body.len())? as u32).to_le_bytes());
    Ok(frame)
}

/// A buffer for the body that follows a prefix.
pub fn body(prefix: Prefix) -> io::Result<Vec<u8>> {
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
