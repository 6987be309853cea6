//! The kinds of engine and worker, and a job's priority and timeout.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use tipring_language::Language;

/// One model and the code that runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Engine {
    /// The small recogniser, whisper.
    Hearing,
    /// The large recogniser, Parakeet.
    LargeHearing,
    Voice,
    Embedder,
    Llm,
    /// Hears every language but English.
    MultilingualHearing,
    /// Embeds every language but English.
    MultilingualEmbedder,
    /// A voice besides the site's, numbered in order of first use.
    OtherVoice(u8),
}

impl Engine {
    /// The engine that does this one's job in a language.
    pub fn for_language(self, language: Language) -> Engine {
        match self {
            Engine::Hearing if !language.is_english() => Engine::MultilingualHearing,
            Engine::Embedder if !language.is_english() => Engine::MultilingualEmbedder,
            engine => engine,
        }
    }

    pub(super) fn worker(self) -> WorkerKind {
        if self == Engine::Llm {
            WorkerKind::Llm
        } else {
            WorkerKind::Speech
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Engine::Hearing => "speech recogniser",
            Engine::LargeHearing => "large speech recogniser",
            Engine::Voice | Engine::OtherVoice(_) => "voice",
            Engine::MultilingualHearing => "multilingual speech recogniser",
            Engine::MultilingualEmbedder => "multilingual intent model",
            Engine::Embedder => "intent model",
            Engine::Llm => "language model",
        })
    }
}

/// A worker program. There are two because whisper.cpp and llama.cpp cannot be linked together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum WorkerKind {
    Speech,
    Llm,
}

impl WorkerKind {
    pub const BOTH: [WorkerKind; 2] = [WorkerKind::Speech, WorkerKind::Llm];

    pub fn program(self) -> &'static str {
        match self {
            WorkerKind::Speech => "tipring-speech",
            WorkerKind::Llm => "tipring-llm",
        }
    }
}

/// How urgent a job is, most urgent first. A job is preempted by any that is more urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A caller is waiting.
    Live,
    /// A caller may soon be waiting.
    Speculative,
    Background,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobOptions {
    /// The turn that it serves, for the log.
    pub turn: u32,
    pub priority: Priority,
    /// Counted from submission, so waiting for the cores or for a model to load uses it up.
    pub timeout: Duration,
}

impl JobOptions {
    /// For work that belongs to no call, and may queue behind a whole flow's prompts.
    pub const BACKGROUND: JobOptions = JobOptions {
        turn: 0,
        priority: Priority::Background,
        timeout: Duration::from_secs(3600),
    };
}
