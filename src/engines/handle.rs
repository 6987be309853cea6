//! The engines as the rest of tipring sees them.

use std::num::NonZero;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_blocking;

use super::order::{Answer, Command, Order};
use super::protocol::{Output, Setup, Work};
use super::rendered::{Disk, Memory};
use super::{Engine, EngineError, Ticket, check, supervisor};
use crate::language::{Clause, Heard, Listen, Prompt};
use crate::models::{Cache, Choice};

/// Models this small gain nothing from more.
const MAX_THREADS: usize = 4;

/// A handle on the workers, which end when its last clone is dropped.
///
/// Dropping a job's future cancels the job.
#[derive(Clone)]
pub struct Engines {
    commands: mpsc::UnboundedSender<Command>,
    setup: Arc<Setup>,
    memory: Arc<Memory>,
    disk: Arc<Disk>,
    since: Option<Instant>,
    pub(super) menus: Arc<super::intents::Menus>,
}

impl Engines {
    /// Call it inside tokio. Each worker starts, and each model loads, on first use.
    pub fn new(cache: &Cache, choice: &Choice) -> Engines {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads = cores.min(MAX_THREADS);
        let setup = Setup {
            cache: cache.clone(),
            choice: choice.clone(),
            threads,
        };
        let memory = Arc::new(Memory::default());
        let disk = Arc::new(Disk::new(cache, &setup.paths()));
        let (commands, inbox) = mpsc::unbounded_channel();
        tokio::spawn(supervisor::supervise(
            setup.clone(),
            cores,
            memory.clone(),
            inbox,
        ));
        Engines {
            commands,
            setup: Arc::new(setup),
            memory,
            disk,
            since: None,
            menus: Arc::default(),
        }
    }

    /// A handle whose jobs take their place in the queue from `since`, when their turn began to wait.
    pub fn waiting_since(&self, since: Option<Instant>) -> Engines {
        Engines {
            since,
            ..self.clone()
        }
    }

    /// Loads an engine and runs it once. A missing or damaged model is named here.
    pub async fn warm(&self, engine: Engine) -> Result<(), EngineError> {
        match self.run(Ticket::BACKGROUND, Work::rehearsal(engine)).await {
            Ok(_) => Ok(()),
            // A file of the right format may hold a model for some other job.
            Err(EngineError::Failed { cause, .. }) => {
                Err(check::unusable(&self.setup, engine, cause))
            }
            Err(error) => Err(error),
        }
    }

    /// Recognises one stretch of 8 kHz speech.
    pub async fn hear(
        &self,
        ticket: Ticket,
        samples: Vec<i16>,
        listen: Listen,
    ) -> Result<Heard, EngineError> {
        match self.run(ticket, Work::Hear { samples, listen }).await? {
            Output::Heard(heard) => Ok(heard),
            _ => Err(mismatch(Engine::Hearing)),
        }
    }

    /// Names the model behind [`Engines::embed`], whose vectors compare with no other's.
    pub fn embedder(&self) -> String {
        let file = self.setup.paths().embedder;
        file.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// One vector for each text.
    pub async fn embed(
        &self,
        ticket: Ticket,
        texts: Vec<String>,
    ) -> Result<Vec<Vec<f32>>, EngineError> {
        match self.run(ticket, Work::Embed(texts)).await? {
            Output::Vectors(vectors) => Ok(vectors),
            _ => Err(mismatch(Engine::Embedder)),
        }
    }

    /// A piece as 8 kHz speech: from memory, else from the disk, else from the voice.
    ///
    /// It is never written to the disk, since it may hold a caller's words.
    pub async fn speak(&self, ticket: Ticket, piece: &str) -> Result<Arc<[i16]>, EngineError> {
        if let Some(samples) = self.memory.get(piece) {
            return Ok(samples);
        }
        match self.recall(piece).await {
            Some(samples) => Ok(samples),
            None => self.render(ticket, piece).await,
        }
    }

    /// Renders a fixed piece when the cores are free, and keeps it in memory and on the disk.
    pub async fn render_ahead(&self, piece: &str) -> Result<(), EngineError> {
        if self.recall(piece).await.is_some() {
            return Ok(());
        }
        let samples = self.render(Ticket::BACKGROUND, piece).await?;
        let (disk, piece) = (self.disk.clone(), piece.to_owned());
        spawn_blocking(move || disk.put(&piece, &samples))
            .await
            .map_err(|_| EngineError::ShutDown)
    }

    /// Evaluates a prompt, so that a later one that starts the same way is quick.
    pub async fn prefill(&self, ticket: Ticket, prompt: Prompt) -> Result<(), EngineError> {
        self.run(ticket, Work::Prefill(prompt)).await.map(drop)
    }

    /// The clause that follows `said` in the reply to a prompt.
    pub async fn generate(
        &self,
        ticket: Ticket,
        prompt: Prompt,
        said: String,
    ) -> Result<Clause, EngineError> {
        match self.run(ticket, Work::Generate { prompt, said }).await? {
            Output::Clause(clause) => Ok(clause),
            _ => Err(mismatch(Engine::Llm)),
        }
    }

    /// The process id of an engine's worker, if that is running.
    pub async fn process_id(&self, engine: Engine) -> Option<u32> {
        let (to, answer) = oneshot::channel();
        self.commands
            .send(Command::ProcessId(engine.host(), to))
            .ok()?;
        answer.await.ok()?
    }

    /// Brings a piece from the disk into memory.
    async fn recall(&self, piece: &str) -> Option<Arc<[i16]>> {
        let (disk, text) = (self.disk.clone(), piece.to_owned());
        let samples = spawn_blocking(move || disk.get(&text)).await.ok()??;
        self.memory.put(piece, samples.clone());
        Some(samples)
    }

    async fn render(&self, ticket: Ticket, piece: &str) -> Result<Arc<[i16]>, EngineError> {
        let (to, answer) = oneshot::channel();
        let order = Order::new(ticket, Work::Speak(piece.to_owned()), Some(to))?;
        match self.submit(order.rendering(piece), answer).await? {
            Output::Samples(samples) => Ok(samples),
            _ => Err(mismatch(Engine::Voice)),
        }
    }

    async fn run(&self, ticket: Ticket, work: Work) -> Answer {
        let (to, answer) = oneshot::channel();
        self.submit(Order::new(ticket, work, Some(to))?, answer)
            .await
    }

    async fn submit(&self, order: Order, answer: oneshot::Receiver<Answer>) -> Answer {
        let mut pending = Pending {
            answer,
            commands: &self.commands,
        };
        self.commands
            .send(Command::Submit(Order {
                since: self.since,
                ..order
            }))
            .map_err(|_| EngineError::ShutDown)?;
        (&mut pending.answer)
            .await
            .map_err(|_| EngineError::ShutDown)?
    }
}

/// Cancels a job that is dropped unanswered.
struct Pending<'a> {
    answer: oneshot::Receiver<Answer>,
    commands: &'a mpsc::UnboundedSender<Command>,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if !self.answer.is_terminated() {
            self.answer.close();
            let _ = self.commands.send(Command::Sweep);
        }
    }
}

fn mismatch(engine: Engine) -> EngineError {
    let cause = "its worker is from another build; install tipring and its workers together";
    EngineError::Failed {
        engine,
        cause: cause.into(),
    }
}
