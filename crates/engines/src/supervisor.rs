//! The task that owns the workers: it carries out the scheduler's actions, restarts workers, and delivers jobs'
//! results.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, watch};

use super::EngineError;
use super::check::{self, FileStamp};
use super::hearing::HearingState;
use super::job::{Engine, JobOptions, WorkerKind};
use super::process::{Encoded, Event, Process, WorkerExit};
use super::protocol::{self, FromWorker, ToWorker, WorkerJob, WorkerOutput, WorkerSetup};
use super::scheduler::{Action, Job, JobId, Scheduler, Task};
use super::sizing;
use super::speech_cache::MemoryCache;
use super::submission::{Submission, ToSupervisor, WorkerResult, frame};
use super::voices::VoiceRegistry;

/// After a model fails to load, its jobs fail at once for this long, or until its files change. Trying again may
/// abort the worker, and the other engines in it.
const RETRY_LOAD_AFTER: Duration = Duration::from_secs(300);
/// Keeps a deadline within what a clock can hold.
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

struct LoadFailure {
    error: EngineError,
    stamps: Vec<FileStamp>,
    until: Instant,
}

struct Supervisor {
    setup: WorkerSetup,
    voices: Arc<VoiceRegistry>,
    memory: Arc<MemoryCache>,
    hearing: Arc<HearingState>,
    scheduler: Scheduler,
    jobs: BTreeMap<JobId, Submission>,
    next_id: JobId,
    processes: HashMap<WorkerKind, Process>,
    events: mpsc::UnboundedSender<(WorkerKind, Event)>,
    /// The piece being rendered. It is kept when done, even if nobody waits for it any more.
    rendering: Option<String>,
    warm: BTreeSet<Engine>,
    load_failures: HashMap<Engine, LoadFailure>,
    ended: watch::Sender<String>,
}

/// Runs until every handle is dropped, and the workers end with it.
pub async fn supervise(
    setup: WorkerSetup,
    cores: usize,
    voices: Arc<VoiceRegistry>,
    memory: Arc<MemoryCache>,
    hearing: Arc<HearingState>,
    mut commands: mpsc::UnboundedReceiver<ToSupervisor>,
    ended: watch::Sender<String>,
) {
    let (events, mut reports) = mpsc::unbounded_channel();
    let mut this = Supervisor {
        setup,
        voices,
        memory,
        hearing,
        scheduler: Scheduler::new(cores),
        jobs: BTreeMap::new(),
        next_id: 0,
        processes: HashMap::new(),
        events,
        rendering: None,
        warm: BTreeSet::new(),
        load_failures: HashMap::new(),
        ended,
    };
    loop {
        let wake = this
            .scheduler
            .deadline()
            .unwrap_or_else(|| Instant::now() + MAX_TIMEOUT);
        tokio::select! {
            biased;
            Some((worker, event)) = reports.recv() => match event {
                Event::Replied(reply) => this.replied(worker, reply),
                Event::Ended(ending) => this.died(worker, ending),
            },
            command = commands.recv() => match command {
                Some(command) => this.handle(command),
                None => return,
            },
            () = tokio::time::sleep_until(wake.into()) => {}
        }
        // Jobs that arrive together start in order of urgency, not of arrival.
        while let Ok(command) = commands.try_recv() {
            this.handle(command);
        }
        while let Some(action) = this.scheduler.poll(Instant::now()) {
            this.act(action);
        }
    }
}

impl Supervisor {
    fn handle(&mut self, command: ToSupervisor) {
        match command {
            ToSupervisor::Submit(job) => self.submit(job),
            ToSupervisor::DropCancelled => {
                let gone =
                    |job: &Submission| job.reply_to.as_ref().is_some_and(|to| to.is_closed());
                self.finish_all(gone, &Err(EngineError::ShutDown));
            }
        }
    }

    fn submit(&mut self, job: Submission) {
        let (id, engine, options) = (self.next_id, job.engine, job.options);
        let deadline = job.submitted + options.timeout.min(MAX_TIMEOUT);
        let since = job.since.unwrap_or(job.submitted);
        // The piece may have been rendered while its handle was looking on the disk.
        let rendered = job.piece.as_ref().and_then(|key| self.memory.get(key));
        self.next_id += 1;
        self.jobs.insert(id, job);
        if let Some(samples) = rendered {
            self.finish(id, Ok(WorkerOutput::Samples(samples)));
        } else if let Some(failure) = self.load_failures.get(&engine)
            && Instant::now() < failure.until
            && failure.stamps == self.stamps(engine)
        {
            self.finish(id, Err(failure.error.clone()));
        } else {
            self.scheduler.submit(Job {
                id,
                engine,
                priority: options.priority,
                since,
                deadline,
            });
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Load(engine) => {
                if let Err(error) = self.load(engine) {
                    self.scheduler.replied(engine.worker(), false);
                    self.finish_all(|job| job.engine == engine, &Err(error));
                }
            }
            Action::Run(id) => {
                let job = &self.jobs[&id];
                if job.engine.worker() == WorkerKind::Speech {
                    self.rendering = job.piece.clone();
                }
                self.send(job.engine.worker(), job.frame.clone());
            }
            Action::Stop(worker) => {
                if let Ok(stop) = protocol::encode(&ToWorker::Stop) {
                    self.send(worker, Arc::new(stop));
                }
            }
            Action::Kill(worker) => {
                tracing::warn!("{} is not answering, and is being killed", worker.program());
                self.forget(worker);
            }
            Action::Expire(id) => self.fail(id, |engine| EngineError::Timeout { engine }),
        }
    }

    fn forget(&mut self, worker: WorkerKind) {
        self.processes.remove(&worker);
        if worker == Engine::LargeHearing.worker() {
            self.hearing.is_large_loaded.store(false, Relaxed);
        }
    }

    fn load(&mut self, engine: Engine) -> Result<(), EngineError> {
        if engine == Engine::LargeHearing {
            sizing::check_free_memory().map_err(|cause| EngineError::Load { engine, cause })?;
        }
        let (worker, request) = (engine.worker(), ToWorker::Load(engine, self.setup(engine)));
        if !self.processes.contains_key(&worker) {
            self.processes
                .insert(worker, Process::start(worker, self.events.clone())?);
        }
        self.send(worker, frame(engine, &request)?);
        Ok(())
    }

    fn send(&self, worker: WorkerKind, frame: Encoded) {
        if let Some(process) = self.processes.get(&worker) {
            process.send(frame);
        }
    }

    fn replied(&mut self, worker: WorkerKind, reply: FromWorker) {
        let finished = matches!(reply, FromWorker::Output(_));
        let Some(task) = self.scheduler.replied(worker, finished) else {
            return;
        };
        match (task, reply) {
            (_, FromWorker::Stopped) => {}
            (Task::Load(engine), FromWorker::Output(_)) => {
                self.load_failures.remove(&engine);
                self.warm.insert(engine);
                (self.hearing.is_large_loaded).fetch_or(engine == Engine::LargeHearing, Relaxed);
            }
            (Task::Load(engine), FromWorker::BadFile { path, cause }) => {
                let error = check::bad_file(&self.setup(engine), engine, path, cause);
                self.fail_load(engine, error);
            }
            (Task::Load(engine), FromWorker::Failed(cause)) => {
                self.fail_load(engine, check::unusable(&self.setup(engine), engine, cause));
            }
            (Task::Run(id), FromWorker::Output(output)) => {
                if let WorkerOutput::Samples(samples) = &output
                    && let Some(piece) = self.rendering.take()
                {
                    self.memory.put(&piece, samples.clone());
                    let same = |job: &Submission| job.piece.as_ref() == Some(&piece);
                    self.finish_all(same, &Ok(output.clone()));
                }
                self.finish(id, Ok(output));
            }
            (Task::Run(id), FromWorker::Failed(cause) | FromWorker::BadFile { cause, .. }) => {
                self.fail(id, |engine| EngineError::Failed { engine, cause });
            }
        }
    }

    fn died(&mut self, worker: WorkerKind, WorkerExit { crashed, cause }: WorkerExit) {
        let message = format!("{} ended: {cause}", worker.program());
        tracing::warn!("{message}");
        self.ended.send_replace(message);
        self.forget(worker);
        let lost = match self.scheduler.died(worker, Instant::now()) {
            // The kernel kills a worker that the large recogniser has made too big, and would do so again.
            Some(Task::Load(engine)) if crashed || engine == Engine::LargeHearing => {
                let cause = format!("it crashed its worker ({cause})");
                self.fail_load(engine, check::unusable(&self.setup(engine), engine, cause));
                self.rewarm(worker);
                return;
            }
            // A worker that can never start must fail its jobs, so each failed start fails the oldest.
            Some(Task::Load(engine)) => {
                (self.jobs.iter()).find_map(|(&id, job)| (job.engine == engine).then_some(id))
            }
            Some(Task::Run(id)) => Some(id),
            None => None,
        };
        if let Some(id) = lost {
            self.fail(id, |engine| EngineError::Died { engine, cause });
        }
        self.rewarm(worker);
    }

    fn rewarm(&mut self, worker: WorkerKind) {
        let warm = self.warm.clone().into_iter();
        for engine in warm.filter(|engine| engine.worker() == worker) {
            let queued = |job: &Submission| job.engine == engine && job.reply_to.is_none();
            if !self.jobs.values().any(queued)
                && let Ok(job) = Submission::new(JobOptions::BACKGROUND, WorkerJob::warm_up(engine))
            {
                self.submit(job);
            }
        }
    }

    fn fail_load(&mut self, engine: Engine, error: EngineError) {
        self.warm.remove(&engine);
        self.finish_all(|job| job.engine == engine, &Err(error.clone()));
        let (stamps, until) = (self.stamps(engine), Instant::now() + RETRY_LOAD_AFTER);
        self.load_failures.insert(
            engine,
            LoadFailure {
                error,
                stamps,
                until,
            },
        );
    }

    fn setup(&self, engine: Engine) -> WorkerSetup {
        self.voices.setup(&self.setup, engine)
    }

    fn stamps(&self, engine: Engine) -> Vec<FileStamp> {
        let files = check::files(engine, &self.setup(engine).paths());
        files.iter().map(|(path, _)| check::stamp(path)).collect()
    }

    fn fail(&mut self, id: JobId, error: impl FnOnce(Engine) -> EngineError) {
        if let Some(job) = self.jobs.get(&id) {
            self.finish(id, Err(error(job.engine)));
        }
    }

    fn finish_all(&mut self, chosen: impl Fn(&Submission) -> bool, answer: &WorkerResult) {
        let jobs = self.jobs.iter().filter(|(_, job)| chosen(job));
        for id in jobs.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.finish(id, answer.clone());
        }
    }

    /// Removes a job and delivers its result. Every job ends here.
    fn finish(&mut self, id: JobId, answer: WorkerResult) {
        self.scheduler.cancel(id);
        let Some(job) = self.jobs.remove(&id) else {
            return;
        };
        let (engine, options) = (job.engine, job.options);
        let (took, ok) = (job.submitted.elapsed(), answer.is_ok());
        tracing::debug!(turn = options.turn, ?engine, priority = ?options.priority, ?took, ok, "job");
        if let Some(to) = job.reply_to {
            let _ = to.send(answer);
        }
    }
}
