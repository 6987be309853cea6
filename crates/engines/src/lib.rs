//! Runs the speech and language models in supervised worker processes that share the cores. [`Engines`] is the
//! handle that submits jobs, and [`worker`] is what a worker program links.

mod check;
mod embedding_cache;
mod error;
mod handle;
mod hearing;
mod intents;
mod job;
mod process;
mod protocol;
mod scheduler;
mod sizing;
mod speech_cache;
mod submission;
mod supervisor;
mod voices;
pub mod worker;

pub use error::EngineError;
pub use handle::Engines;
pub use job::{Engine, JobOptions, Priority};
pub use process::{fast_build, worker_builds};
pub use sizing::Shortfall;
