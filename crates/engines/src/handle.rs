//! [`Engines`], the async handle through which the rest of tipring hears, speaks, embeds and generates.

use std::num::NonZero;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::spawn_blocking;

use super::embedding_cache::EmbeddingCache;
use super::hearing::HearingState;
use super::protocol::{WorkerJob, WorkerOutput, WorkerSetup};
use super::speech_cache::{DiskCache, MemoryCache};
use super::submission::{Submission, ToSupervisor, WorkerResult};
use super::voices::VoiceRegistry;
use super::{Engine, EngineError, JobOptions, check, supervisor};
use tipring_language::{ChatPrompt, Clause, Language, Voice};
use tipring_models::{ModelCache, ModelChoice};

/// Models this small gain nothing from more threads.
const MAX_THREADS: usize = 4;

/// A handle on the workers, which end when its last clone is dropped.
///
/// Dropping a job's future cancels the job.
#[derive(Clone)]
pub struct Engines {
    commands: mpsc::UnboundedSender<ToSupervisor>,
    pub(super) setup: Arc<WorkerSetup>,
    pub(super) hearing: Arc<HearingState>,
    memory: Arc<MemoryCache>,
    disk: Arc<DiskCache>,
    since: Option<Instant>,
    voices: Arc<VoiceRegistry>,
    exits: watch::Receiver<String>,
    /// What this handle speaks with, and the language that it embeds and judges.
    pub(super) voice: Voice,
    pub(super) embeddings: Arc<EmbeddingCache>,
}

impl Engines {
    /// Call it inside tokio. Each worker starts, and each model loads, on first use.
    pub fn new(cache: &ModelCache, choice: &ModelChoice) -> Engines {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads = cores.min(MAX_THREADS);
        let setup = WorkerSetup {
            cache: cache.clone(),
            choice: choice.clone(),
            threads,
        };
        let memory = Arc::new(MemoryCache::default());
        let disk = Arc::new(DiskCache::new(cache, &setup.paths()));
        let voices = Arc::new(VoiceRegistry::default());
        let hearing = Arc::new(HearingState::default());
        let (commands, inbox) = mpsc::unbounded_channel();
        let (exited, exits) = watch::channel(String::new());
        tokio::spawn(supervisor::supervise(
            setup.clone(),
            cores,
            voices.clone(),
            memory.clone(),
            hearing.clone(),
            inbox,
            exited,
        ));
        Engines {
            commands,
            setup: Arc::new(setup),
            hearing,
            memory,
            disk,
            since: None,
            exits,
            voices,
            voice: Voice::default(),
            embeddings: Arc::default(),
        }
    }

    /// A handle whose jobs take their place in the queue from `since`, when their turn began to wait.
    pub fn waiting_since(&self, since: Option<Instant>) -> Engines {
        Engines {
            since,
            ..self.clone()
        }
    }

    /// The same engines, warming, speaking and embedding for a voice and its language.
    pub fn with_voice(&self, voice: Voice) -> Engines {
        Engines {
            voice,
            ..self.clone()
        }
    }

    /// As [`Engines::with_voice`], with the site's voice for the language.
    pub fn in_language(&self, language: Language) -> Engines {
        self.with_voice(Voice {
            language,
            name: None,
        })
    }

    /// The language that this handle embeds and judges.
    pub fn language(&self) -> Language {
        self.voice.language
    }

    /// Loads an engine and runs it once. A missing or damaged model is named here.
    pub async fn warm(&self, engine: Engine) -> Result<(), EngineError> {
        let engine = match engine {
            Engine::Voice => self.voices.engine(&self.setup, &self.voice)?.0,
            other => other.for_language(self.voice.language),
        };
        let work = WorkerJob::warm_up(engine);
        match self.run(JobOptions::BACKGROUND, work).await {
            // A file of the right format may hold a model for some other job.
            Err(EngineError::Failed { cause, .. }) => {
                let setup = self.voices.setup(&self.setup, engine);
                Err(check::unusable(&setup, engine, cause))
            }
            result => result.map(drop),
        }
    }

    /// Names the model behind [`Engines::embed`], whose vectors compare with no other's.
    pub fn embedder(&self) -> String {
        let paths = self.setup.paths();
        let file = match self.language().is_english() {
            true => paths.embedder,
            false => paths.multilingual_embedder,
        };
        let name = file.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// One vector for each text.
    pub async fn embed(
        &self,
        options: JobOptions,
        texts: Vec<String>,
    ) -> Result<Vec<Vec<f32>>, EngineError> {
        let language = self.voice.language;
        let work = WorkerJob::Embed { language, texts };
        match self.run(options, work).await? {
            WorkerOutput::Vectors(vectors) => Ok(vectors),
            _ => Err(mismatch(Engine::Embedder)),
        }
    }

    /// A piece as 8 kHz speech: from memory, else from the disk, else from the voice.
    ///
    /// It is never written to the disk, since it may hold a caller's words.
    pub async fn speak(&self, options: JobOptions, piece: &str) -> Result<Arc<[i16]>, EngineError> {
        let (key, work) = self.speech_job(piece)?;
        if let Some(samples) = self.memory.get(&key) {
            return Ok(samples);
        }
        match self.load_from_disk(&key).await {
            Some(samples) => Ok(samples),
            None => self.render(options, &key, work).await,
        }
    }

    /// Renders a fixed piece when the cores are free, and keeps it in memory and on the disk.
    pub async fn render_ahead(&self, piece: &str) -> Result<(), EngineError> {
        let (key, work) = self.speech_job(piece)?;
        if self.load_from_disk(&key).await.is_some() {
            return Ok(());
        }
        let samples = self.render(JobOptions::BACKGROUND, &key, work).await?;
        let disk = self.disk.clone();
        spawn_blocking(move || disk.put(&key, &samples))
            .await
            .map_err(|_| EngineError::ShutDown)
    }

    /// Evaluates a prompt, so that a later one that starts the same way is quick.
    pub async fn prefill(
        &self,
        options: JobOptions,
        prompt: ChatPrompt,
    ) -> Result<(), EngineError> {
        self.run(options, WorkerJob::Prefill(prompt))
            .await
            .map(drop)
    }

    /// The clause that follows `said` in the reply to a prompt.
    pub async fn generate(
        &self,
        options: JobOptions,
        prompt: ChatPrompt,
        said: String,
    ) -> Result<Clause, EngineError> {
        let work = WorkerJob::Generate { prompt, said };
        match self.run(options, work).await? {
            WorkerOutput::Clause(clause) => Ok(clause),
            _ => Err(mismatch(Engine::Llm)),
        }
    }

    /// Changes, to the cause, whenever a worker dies or is killed for hanging.
    pub fn worker_exits(&self) -> watch::Receiver<String> {
        self.exits.clone()
    }

    /// A piece's key in the caches, and the job that renders it.
    fn speech_job(&self, piece: &str) -> Result<(String, WorkerJob), EngineError> {
        let (voice, prefix) = self.voices.engine(&self.setup, &self.voice)?;
        let work = WorkerJob::Speak {
            voice,
            language: self.voice.language,
            piece: piece.to_owned(),
        };
        Ok((prefix + piece, work))
    }

    /// Loads a piece from the disk cache into the memory cache.
    async fn load_from_disk(&self, key: &str) -> Option<Arc<[i16]>> {
        let (disk, text) = (self.disk.clone(), key.to_owned());
        let samples = spawn_blocking(move || disk.get(&text)).await.ok()??;
        self.memory.put(key, samples.clone());
        Some(samples)
    }

    async fn render(
        &self,
        options: JobOptions,
        key: &str,
        work: WorkerJob,
    ) -> Result<Arc<[i16]>, EngineError> {
        match self.submit(options, work, Some(key.to_owned())).await? {
            WorkerOutput::Samples(samples) => Ok(samples),
            _ => Err(mismatch(Engine::Voice)),
        }
    }

    pub(super) async fn run(&self, options: JobOptions, work: WorkerJob) -> WorkerResult {
        self.submit(options, work, None).await
    }

    async fn submit(
        &self,
        options: JobOptions,
        work: WorkerJob,
        piece: Option<String>,
    ) -> WorkerResult {
        let (to, answer) = oneshot::channel();
        let mut job = Submission::new(options, work)?;
        (job.since, job.piece, job.reply_to) = (self.since, piece, Some(to));
        let commands = &self.commands;
        let mut pending = Pending { answer, commands };
        let sent = commands.send(ToSupervisor::Submit(job));
        sent.map_err(|_| EngineError::ShutDown)?;
        let answered = (&mut pending.answer).await;
        answered.map_err(|_| EngineError::ShutDown)?
    }
}

/// Cancels a job that is dropped unanswered.
struct Pending<'a> {
    answer: oneshot::Receiver<WorkerResult>,
    commands: &'a mpsc::UnboundedSender<ToSupervisor>,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if !self.answer.is_terminated() {
            self.answer.close();
            let _ = self.commands.send(ToSupervisor::DropCancelled);
        }
    }
}

pub(super) fn mismatch(engine: Engine) -> EngineError {
    let cause = "its worker is from another build; install tipring and its workers together".into();
    EngineError::Failed { engine, cause }
}
