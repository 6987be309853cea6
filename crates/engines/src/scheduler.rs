//! The job scheduler: priorities, preemption, deadlines and restart backoff. Events and the time go in, and actions
//! and a deadline come out.

use std::collections::BTreeSet;
use std::mem;
use std::time::{Duration, Instant};

use super::job::{Engine, Priority, WorkerKind};

/// A worker that was asked to stop is killed after this, but not before it has had `MIN_RUN`.
const STOP_GRACE: Duration = Duration::from_secs(1);
/// Some steps cannot be interrupted, and on a slow box waiting for one costs less than a reload.
const MIN_RUN: Duration = Duration::from_secs(5);
/// A large model on an SD card is slow to read.
const LOAD_LIMIT: Duration = Duration::from_secs(120);
/// The first restart is immediate. The next waits this long, and each after it twice as long.
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(10);
/// A worker that has lasted this long restarts without backoff.
const BACKOFF_RESET: Duration = Duration::from_secs(60);

/// A speculative job that further speech has not cancelled in this time has a caller waiting on it.
const PROMOTE_AFTER: Duration = Duration::from_millis(150);

/// Jobs are numbered in the order of their submission.
pub type JobId = u64;

/// What the scheduler knows of a job.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub id: JobId,
    pub engine: Engine,
    pub priority: Priority,
    /// When the turn that it serves began to wait.
    pub since: Instant,
    pub deadline: Instant,
}

impl Job {
    /// When a speculative job becomes live. The language model's never do, as they run too long.
    fn live_at(&self) -> Option<Instant> {
        let is_speculative = self.priority == Priority::Speculative && self.engine != Engine::Llm;
        is_speculative.then(|| self.since + PROMOTE_AFTER)
    }

    fn rank(&self) -> (Priority, Instant, JobId) {
        (self.priority, self.since, self.id)
    }

    fn promote(&mut self, now: Instant) {
        if self.live_at().is_some_and(|at| at <= now) {
            self.priority = Priority::Live;
        }
    }
}

/// What the supervisor must do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Load the model, starting its worker if need be.
    Load(Engine),
    Run(JobId),
    Stop(WorkerKind),
    Kill(WorkerKind),
    Expire(JobId),
}

/// What a worker was doing when it replied or died.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Load(Engine),
    Run(JobId),
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Idle,
    Backoff {
        until: Instant,
    },
    Loading {
        engine: Engine,
        kill_at: Instant,
    },
    Running {
        job: Job,
        began: Instant,
        wanted: bool,
        kill_at: Option<Instant>,
    },
    Killed(Task),
}

#[derive(Debug, Default)]
struct Slot {
    state: State,
    loaded: BTreeSet<Engine>,
    backoff: Duration,
    last_death: Option<Instant>,
}

/// The queue and the two workers' states.
#[derive(Debug)]
pub struct Scheduler {
    /// The engines' thread pools spin, so on few cores two jobs at once are slower than in turn.
    one_at_a_time: bool,
    waiting: Vec<Job>,
    slots: [Slot; 2],
}

impl Scheduler {
    /// For a machine with this many cores.
    pub fn new(cores: usize) -> Scheduler {
        Scheduler {
            one_at_a_time: cores < 4,
            waiting: Vec::new(),
            slots: Default::default(),
        }
    }

    /// Queues a job.
    pub fn submit(&mut self, job: Job) {
        self.waiting.push(job);
    }

    /// Cancels a job. One that is running holds its worker until that replies.
    pub fn cancel(&mut self, id: JobId) {
        self.waiting.retain(|job| job.id != id);
        for slot in &mut self.slots {
            if let State::Running { job, wanted, .. } = &mut slot.state {
                *wanted &= job.id != id;
            }
        }
    }

    /// The worker has replied, having `finished` its task or not. A preempted job is queued again with its old age,
    /// unless it is cancelled.
    pub fn replied(&mut self, worker: WorkerKind, finished: bool) -> Option<Task> {
        let slot = &mut self.slots[worker as usize];
        let task = match slot.state {
            State::Loading { engine, .. } => {
                slot.loaded.extend(finished.then_some(engine));
                Task::Load(engine)
            }
            State::Running { job, wanted, .. } => {
                self.waiting.extend((wanted && !finished).then_some(job));
                Task::Run(job.id)
            }
            State::Idle | State::Backoff { .. } | State::Killed(_) => return None,
        };
        slot.state = State::Idle;
        Some(task)
    }

    /// The worker has ended, and its task is lost.
    pub fn died(&mut self, worker: WorkerKind, now: Instant) -> Option<Task> {
        let slot = &mut self.slots[worker as usize];
        slot.backoff = match slot.last_death.replace(now) {
            Some(last) if now - last < BACKOFF_RESET => {
                (slot.backoff * 2).clamp(FIRST_BACKOFF, MAX_BACKOFF)
            }
            _ => Duration::ZERO,
        };
        slot.loaded.clear();
        let until = now + slot.backoff;
        match mem::replace(&mut slot.state, State::Backoff { until }) {
            State::Loading { engine, .. } => Some(Task::Load(engine)),
            State::Running { job, .. } => Some(Task::Run(job.id)),
            State::Killed(task) => Some(task),
            State::Idle | State::Backoff { .. } => None,
        }
    }

    /// The next thing to do. Call it after each event, until it returns `None`.
    pub fn poll(&mut self, now: Instant) -> Option<Action> {
        for slot in &mut self.slots {
            if let State::Running { job, .. } = &mut slot.state {
                job.promote(now);
            }
        }
        self.waiting.iter_mut().for_each(|job| job.promote(now));
        if let Some(at) = self.waiting.iter().position(|job| job.deadline <= now) {
            return Some(Action::Expire(self.waiting.swap_remove(at).id));
        }
        let preempted = WorkerKind::BOTH
            .into_iter()
            .find_map(|worker| self.preempt(worker, now));
        preempted.or_else(|| self.start(now))
    }

    /// When to poll again if nothing happens.
    pub fn deadline(&self) -> Option<Instant> {
        let slot_deadlines = self.slots.iter().flat_map(|slot| match slot.state {
            State::Backoff { until: at } | State::Loading { kill_at: at, .. } => [Some(at), None],
            State::Running {
                job,
                wanted,
                kill_at,
                ..
            } => [wanted.then_some(job.deadline), kill_at],
            State::Idle | State::Killed(_) => [None, None],
        });
        self.waiting
            .iter()
            .flat_map(|job| job.live_at().into_iter().chain([job.deadline]))
            .chain(slot_deadlines.flatten())
            .min()
    }

    /// Stops a job that is cancelled, overdue or in a more urgent one's way, and kills a worker that hangs.
    fn preempt(&mut self, worker: WorkerKind, now: Instant) -> Option<Action> {
        let blocked = self.most_urgent_behind(worker);
        let state = &mut self.slots[worker as usize].state;
        match state {
            State::Backoff { until } if *until <= now => {
                *state = State::Idle;
                None
            }
            State::Loading { engine, kill_at } if *kill_at <= now => {
                *state = State::Killed(Task::Load(*engine));
                Some(Action::Kill(worker))
            }
            State::Running {
                job,
                wanted: wanted @ true,
                ..
            } if job.deadline <= now => {
                *wanted = false;
                Some(Action::Expire(job.id))
            }
            State::Running {
                job,
                kill_at: Some(at),
                ..
            } if *at <= now => {
                *state = State::Killed(Task::Run(job.id));
                Some(Action::Kill(worker))
            }
            State::Running {
                job,
                began,
                wanted,
                kill_at: kill_at @ None,
            } if !*wanted || blocked.is_some_and(|priority| priority < job.priority) => {
                *kill_at = Some((now + STOP_GRACE).max(*began + MIN_RUN));
                Some(Action::Stop(worker))
            }
            _ => None,
        }
    }

    fn start(&mut self, now: Instant) -> Option<Action> {
        let running = self
            .slots
            .iter()
            .any(|slot| matches!(slot.state, State::Running { .. }));
        let cores_free = !(running && self.one_at_a_time);
        // Loading is mostly reading, on one thread, so it neither waits for the cores nor holds them.
        let job = self
            .next_jobs()
            .filter(|job| matches!(self.slot_for(job).state, State::Idle))
            .filter(|job| cores_free || !self.is_ready(job))
            .min_by_key(Job::rank)?;
        let ready = self.is_ready(&job);
        let state = &mut self.slots[job.engine.worker() as usize].state;
        if !ready {
            *state = State::Loading {
                engine: job.engine,
                kill_at: now + LOAD_LIMIT,
            };
            return Some(Action::Load(job.engine));
        }
        *state = State::Running {
            job,
            began: now,
            wanted: true,
            kill_at: None,
        };
        self.waiting.retain(|other| other.id != job.id);
        Some(Action::Run(job.id))
    }

    /// The highest priority among the jobs that could go on if this worker were free.
    fn most_urgent_behind(&self, worker: WorkerKind) -> Option<Priority> {
        self.next_jobs()
            .filter(|job| job.engine.worker() == worker || self.one_at_a_time && self.is_ready(job))
            .map(|job| job.priority)
            .min()
    }

    /// The first job in each worker's queue.
    fn next_jobs(&self) -> impl Iterator<Item = Job> {
        WorkerKind::BOTH.into_iter().filter_map(|worker| {
            let queue = (self.waiting.iter()).filter(|job| job.engine.worker() == worker);
            queue.copied().min_by_key(Job::rank)
        })
    }

    fn is_ready(&self, job: &Job) -> bool {
        let slot = self.slot_for(job);
        matches!(slot.state, State::Idle) && slot.loaded.contains(&job.engine)
    }

    fn slot_for(&self, job: &Job) -> &Slot {
        &self.slots[job.engine.worker() as usize]
    }
}

#[cfg(test)]
mod tests;
