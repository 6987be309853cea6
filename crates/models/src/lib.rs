//! The model files: their manifest, the cache that holds them, and their download and conversion.

mod cache;
pub mod convert;
mod download;
mod error;
mod folder;
mod manifest;
pub mod mel;
mod parakeet_file;
mod pin;
mod pull;

pub use cache::{HearingSize, ModelCache, ModelChoice, ModelPaths};
pub use error::ModelError;
pub use parakeet_file::ParakeetFile;
pub use pull::{abandon_parakeet, parakeet_room_bytes, pull, pull_parakeet, pull_runtime};

/// Runs hashing or conversion off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
