//! What the handles send to the supervisor.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::oneshot;

use super::EngineError;
use super::job::{Engine, Host, Ticket};
use super::process::Frame;
use super::protocol::{self, Output, Request, Work};

/// A job's outcome.
pub type Answer = Result<Output, EngineError>;

/// From the handles.
pub enum Command {
    Submit(Order),
    /// Someone has stopped waiting for an answer.
    Sweep,
    ProcessId(Host, oneshot::Sender<Option<u32>>),
}

/// A job, and who wants it.
pub struct Order {
    pub engine: Engine,
    pub ticket: Ticket,
    pub submitted: Instant,
    /// When its turn began to wait, if that was earlier.
    pub since: Option<Instant>,
    pub frame: Frame,
    /// Its key in the caches, if this is speech to render.
    pub piece: Option<String>,
    /// `None` when the supervisor itself is warming an engine.
    pub answer: Option<oneshot::Sender<Answer>>,
}

impl Order {
    /// Fails if the work is too large to send.
    pub fn new(
        ticket: Ticket,
        work: Work,
        answer: Option<oneshot::Sender<Answer>>,
    ) -> Result<Order, EngineError> {
        let (engine, submitted) = (work.engine(), Instant::now());
        let frame = frame(engine, &Request::Run(work))?;
        Ok(Order {
            engine,
            ticket,
            submitted,
            since: None,
            frame,
            piece: None,
            answer,
        })
    }

    /// Shares this job's result with the cache, and with any other job for the same piece.
    pub fn rendering(self, piece: &str) -> Order {
        Order {
            piece: Some(piece.to_owned()),
            ..self
        }
    }
}

/// Encodes a request to an engine.
pub fn frame(engine: Engine, request: &Request) -> Result<Frame, EngineError> {
    let encoded = protocol::encode(request).map(Arc::new);
    encoded.map_err(|error| EngineError::Failed {
        engine,
        cause: error.to_string(),
    })
}
