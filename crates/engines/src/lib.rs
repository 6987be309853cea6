//! The speech and language engines, run in supervised worker processes that share the cores.

mod check;
mod embedding_cache;
mod error;
mod handle;
mod intents;
mod job;
mod process;
mod protocol;
mod scheduler;
mod speech_cache;
mod submission;
mod supervisor;
mod voices;
pub mod worker;

pub use error::EngineError;
pub use handle::Engines;
pub use job::{Engine, JobOptions, Priority};
pub use process::{fast_build, worker_builds};
