//! The errors of an engine's job.

use std::path::PathBuf;

use super::Engine;

/// A job's failure. The engines stay usable after any of them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EngineError {
    /// A model file is missing, damaged or of the wrong kind.
    #[error("the {engine} cannot use {}: {cause}; {remedy}", path.display())]
    Model {
        engine: Engine,
        path: PathBuf,
        cause: String,
        remedy: &'static str,
    },
    /// The files are intact, so the fault is this machine's.
    #[error(
        "the {engine} did not load, though its files are intact: {cause}; \
         check the free memory and the installed packages"
    )]
    Load { engine: Engine, cause: String },
    #[error(
        "cannot start {}: {cause}; build or install it in the same folder as tipring",
        program.display()
    )]
    Start { program: PathBuf, cause: String },
    #[error("the {engine}'s worker ended and will be restarted: {cause}")]
    Died { engine: Engine, cause: String },
    #[error("the {engine} did not answer in time")]
    Timeout { engine: Engine },
    #[error("the {engine} failed: {cause}")]
    Failed { engine: Engine, cause: String },
    #[error("the engines have shut down")]
    ShutDown,
}
