//! The task that owns the workers: it carries out the scheduler's actions and answers the jobs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, watch};

use super::EngineError;
use super::check::{self, FileStamp};
use super::job::{Engine, JobOptions, WorkerKind};
use super::process::{Encoded, Event, Process, WorkerExit};
use super::protocol::{self, FromWorker, ToWorker, WorkerJob, WorkerOutput, WorkerSetup};
use super::scheduler::{Action, Job, JobId, Scheduler, Task};
use super::speech_cache::MemoryCache;
use super::submission::{Submission, ToSupervisor, WorkerResult, frame};
use super::voices::VoiceRegistry;

/// A model that would not load is refused at once for this long, or until its files change.
/// Trying again may abort the worker, and the other engines in it.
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
    mut commands: mpsc::UnboundedReceiver<ToSupervisor>,
    ended: watch::Sender<String>,
) {
    let (events, mut reports) = mpsc::unbounded_channel();
    let mut this = Supervisor {
        setup,
        voices,
        memory,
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
            Some((host, event)) = reports.recv() => match event {
                Event::Replied(reply) => this.replied(host, reply),
                Event::Ended(ending) => this.died(host, ending),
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
            ToSupervisor::Submit(order) => self.submit(order),
            ToSupervisor::DropCancelled => {
                let gone =
                    |order: &Submission| order.reply_to.as_ref().is_some_and(|to| to.is_closed());
                self.finish_all(gone, &Err(EngineError::ShutDown));
            }
            ToSupervisor::ProcessId(host, answer) => {
                let _ = answer.send(self.processes.get(&host).and_then(|process| process.id));
            }
        }
    }

    fn submit(&mut self, order: Submission) {
        let (id, engine, options) = (self.next_id, order.engine, order.options);
        let deadline = order.submitted + options.timeout.min(MAX_TIMEOUT);
        let since = order.since.unwrap_or(order.submitted);
        // The piece may have been rendered while its handle was looking on the disk.
        let rendered = order
            .piece
            .as_deref()
            .and_then(|piece| self.memory.get(piece));
        self.next_id += 1;
        self.jobs.insert(id, order);
        if let Some(samples) = rendered {
            self.finish(id, Ok(WorkerOutput::Samples(samples)));
        } else if let Some(refusal) = self.load_failures.get(&engine)
            && Instant::now() < refusal.until
            && refusal.stamps == self.stamps(engine)
        {
            self.finish(id, Err(refusal.error.clone()));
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
                    self.finish_all(|order| order.engine == engine, &Err(error));
                }
            }
            Action::Run(id) => {
                let order = &self.jobs[&id];
                if order.engine.worker() == WorkerKind::Speech {
                    self.rendering = order.piece.clone();
                }
                self.send(order.engine.worker(), order.frame.clone());
            }
            Action::Stop(host) => {
                if let Ok(stop) = protocol::encode(&ToWorker::Stop) {
                    self.send(host, Arc::new(stop));
                }
            }
            Action::Kill(host) => {
                tracing::warn!("{} is not answering, and is being killed", host.program());
                self.processes.remove(&host);
            }
            Action::Expire(id) => self.fail(id, |engine| EngineError::Timeout { engine }),
        }
    }

    fn load(&mut self, engine: Engine) -> Result<(), EngineError> {
        let (host, request) = (engine.worker(), ToWorker::Load(engine, self.setup(engine)));
        if !self.processes.contains_key(&host) {
            self.processes
                .insert(host, Process::start(host, self.events.clone())?);
        }
        self.send(host, frame(engine, &request)?);
        Ok(())
    }

    fn send(&self, host: WorkerKind, frame: Encoded) {
        if let Some(process) = self.processes.get(&host) {
            process.send(frame);
        }
    }

    fn replied(&mut self, host: WorkerKind, reply: FromWorker) {
        let Some(task) = self
            .scheduler
            .replied(host, matches!(reply, FromWorker::WorkerOutput(_)))
        else {
            return;
        };
        match (task, reply) {
            (_, FromWorker::Stopped) => {}
            (Task::Load(engine), FromWorker::WorkerOutput(_)) => {
                self.load_failures.remove(&engine);
                self.warm.insert(engine);
            }
            (Task::Load(engine), FromWorker::BadFile { path, cause }) => {
                self.fail_load(
                    engine,
                    check::bad_file(&self.setup(engine), engine, path, cause),
                );
            }
            (Task::Load(engine), FromWorker::Failed(cause)) => {
                self.fail_load(engine, check::unusable(&self.setup(engine), engine, cause));
            }
            (Task::Run(id), FromWorker::WorkerOutput(output)) => {
                if let WorkerOutput::Samples(samples) = &output
                    && let Some(piece) = self.rendering.take()
                {
                    self.memory.put(&piece, samples.clone());
                    let same = |order: &Submission| order.piece.as_ref() == Some(&piece);
                    self.finish_all(same, &Ok(output.clone()));
                }
                self.finish(id, Ok(output));
            }
            (Task::Run(id), FromWorker::Failed(cause) | FromWorker::BadFile { cause, .. }) => {
                self.fail(id, |engine| EngineError::Failed { engine, cause });
            }
        }
    }

    fn died(&mut self, host: WorkerKind, WorkerExit { crashed, cause }: WorkerExit) {
        tracing::warn!("{} ended: {cause}", host.program());
        self.ended
            .send_replace(format!("{} ended: {cause}", host.program()));
        self.processes.remove(&host);
        let lost = match self.scheduler.died(host, Instant::now()) {
            Some(Task::Load(engine)) if crashed => {
                let cause = format!("it crashed its worker ({cause})");
                self.fail_load(engine, check::unusable(&self.setup(engine), engine, cause));
                self.rewarm(host);
                return;
            }
            // A worker that can never start must fail its jobs, so each try costs the oldest.
            Some(Task::Load(engine)) => self
                .jobs
                .iter()
                .find(|(_, order)| order.engine == engine)
                .map(|(&id, _)| id),
            Some(Task::Run(id)) => Some(id),
            None => None,
        };
        if let Some(id) = lost {
            self.fail(id, |engine| EngineError::Died { engine, cause });
        }
        self.rewarm(host);
    }

    fn rewarm(&mut self, host: WorkerKind) {
        for engine in self
            .warm
            .clone()
            .into_iter()
            .filter(|engine| engine.worker() == host)
        {
            let queued = |order: &Submission| order.engine == engine && order.reply_to.is_none();
            if !self.jobs.values().any(queued)
                && let Ok(order) =
                    Submission::new(JobOptions::BACKGROUND, WorkerJob::warm_up(engine), None)
            {
                self.submit(order);
            }
        }
    }

    fn fail_load(&mut self, engine: Engine, error: EngineError) {
        self.warm.remove(&engine);
        self.finish_all(|order| order.engine == engine, &Err(error.clone()));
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
        if let Some(order) = self.jobs.get(&id) {
            self.finish(id, Err(error(order.engine)));
        }
    }

    fn finish_all(&mut self, chosen: impl Fn(&Submission) -> bool, answer: &WorkerResult) {
        let orders = self.jobs.iter().filter(|(_, order)| chosen(order));
        for id in orders.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.finish(id, answer.clone());
        }
    }

    /// The one way out for a job.
    fn finish(&mut self, id: JobId, answer: WorkerResult) {
        self.scheduler.cancel(id);
        let Some(Submission {
            engine,
            options,
            submitted,
            reply_to: to,
            ..
        }) = self.jobs.remove(&id)
        else {
            return;
        };
        let (took, ok) = (submitted.elapsed(), answer.is_ok());
        tracing::debug!(turn = options.turn, ?engine, priority = ?options.priority, ?took, ok, "job");
        if let Some(to) = to {
            let _ = to.send(answer);
        }
    }
}
