//! The messages from the handles to the supervisor: submitted jobs, and cancellations.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::oneshot;

use super::EngineError;
use super::job::{Engine, JobOptions};
use super::process::Encoded;
use super::protocol::{self, ToWorker, WorkerJob, WorkerOutput};

pub type WorkerResult = Result<WorkerOutput, EngineError>;

pub enum ToSupervisor {
    Submit(Submission),
    /// Some job's future has been dropped.
    DropCancelled,
}

/// A job, and where its result goes.
pub struct Submission {
    pub engine: Engine,
    pub options: JobOptions,
    pub submitted: Instant,
    /// When its turn began to wait, if that was earlier.
    pub since: Option<Instant>,
    pub frame: Encoded,
    /// Its cache key, if this is speech to render. Other jobs with that key share its result.
    pub piece: Option<String>,
    /// `None` when the supervisor itself is warming an engine.
    pub reply_to: Option<oneshot::Sender<WorkerResult>>,
}

impl Submission {
    /// Fails if the work is too large to send.
    pub fn new(options: JobOptions, work: WorkerJob) -> Result<Submission, EngineError> {
        let (engine, submitted) = (work.engine(), Instant::now());
        let frame = frame(engine, &ToWorker::Run(work))?;
        Ok(Submission {
            engine,
            options,
            submitted,
            since: None,
            frame,
            piece: None,
            reply_to: None,
        })
    }
}

/// Encodes a request to an engine.
pub fn frame(engine: Engine, request: &ToWorker) -> Result<Encoded, EngineError> {
    let encoded = protocol::encode(request).map(Arc::new);
    encoded.map_err(|error| EngineError::Failed {
        engine,
        cause: error.to_string(),
    })
}
