//! The task that owns the workers: it carries out the scheduler's actions and answers the jobs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, watch};

use super::EngineError;
use super::check::{self, Stamp};
use super::job::{Engine, Host, Ticket};
use super::order::{Answer, Command, Order, frame};
use super::process::{Ending, Event, Frame, Process};
use super::protocol::{self, Output, Reply, Request, Setup, Work};
use super::rendered::Memory;
use super::scheduler::{Action, Job, JobId, Scheduler, Task};
use super::voices::Voices;

/// A model that would not load is refused at once for this long, or until its files change.
/// Trying again may abort the worker, and the other engines in it.
const REFUSE_FOR: Duration = Duration::from_secs(300);
/// Keeps a deadline within what a clock can hold.
const MAX_LIMIT: Duration = Duration::from_secs(24 * 3600);

struct Refusal {
    error: EngineError,
    stamps: Vec<Stamp>,
    until: Instant,
}

struct Supervisor {
    setup: Setup,
    voices: Arc<Voices>,
    memory: Arc<Memory>,
    scheduler: Scheduler,
    orders: BTreeMap<JobId, Order>,
    next_id: JobId,
    processes: HashMap<Host, Process>,
    events: mpsc::UnboundedSender<(Host, Event)>,
    /// The piece being rendered. It is kept when done, even if nobody waits for it any more.
    rendering: Option<String>,
    warm: BTreeSet<Engine>,
    refusals: HashMap<Engine, Refusal>,
    ended: watch::Sender<String>,
}

/// Runs until every handle is dropped, and the workers end with it.
pub async fn supervise(
    setup: Setup,
    cores: usize,
    voices: Arc<Voices>,
    memory: Arc<Memory>,
    mut commands: mpsc::UnboundedReceiver<Command>,
    ended: watch::Sender<String>,
) {
    let (events, mut reports) = mpsc::unbounded_channel();
    let mut this = Supervisor {
        setup,
        voices,
        memory,
        scheduler: Scheduler::new(cores),
        orders: BTreeMap::new(),
        next_id: 0,
        processes: HashMap::new(),
        events,
        rendering: None,
        warm: BTreeSet::new(),
        refusals: HashMap::new(),
        ended,
    };
    loop {
        let wake = this
            .scheduler
            .deadline()
            .unwrap_or_else(|| Instant::now() + MAX_LIMIT);
        tokio::select! {
            biased;
            Some((host, event)) = reports.recv() => match event {
                Event::Replied(reply) => this.replied(host, reply),
                Event::Ended(ending) => this.died(host, ending),
            },
            command = commands.recv() => match command {
                Some(command) => this.obey(command),
                None => return,
            },
            () = tokio::time::sleep_until(wake.into()) => {}
        }
        // Jobs that arrive together start in order of urgency, not of arrival.
        while let Ok(command) = commands.try_recv() {
            this.obey(command);
        }
        while let Some(action) = this.scheduler.poll(Instant::now()) {
            this.act(action);
        }
    }
}

impl Supervisor {
    fn obey(&mut self, command: Command) {
        match command {
            Command::Submit(order) => self.submit(order),
            Command::Sweep => {
                let gone = |order: &Order| order.answer.as_ref().is_some_and(|to| to.is_closed());
                self.settle_all(gone, &Err(EngineError::ShutDown));
            }
            Command::ProcessId(host, answer) => {
                let _ = answer.send(self.processes.get(&host).and_then(|process| process.id));
            }
        }
    }

    fn submit(&mut self, order: Order) {
        let (id, engine, ticket) = (self.next_id, order.engine, order.ticket);
        let deadline = order.submitted + ticket.limit.min(MAX_LIMIT);
        let since = order.since.unwrap_or(order.submitted);
        // The piece may have been rendered while its handle was looking on the disk.
        let rendered = order
            .piece
            .as_deref()
            .and_then(|piece| self.memory.get(piece));
        self.next_id += 1;
        self.orders.insert(id, order);
        if let Some(samples) = rendered {
            self.settle(id, Ok(Output::Samples(samples)));
        } else if let Some(refusal) = self.refusals.get(&engine)
            && Instant::now() < refusal.until
            && refusal.stamps == self.stamps(engine)
        {
            self.settle(id, Err(refusal.error.clone()));
        } else {
            self.scheduler.submit(Job {
                id,
                engine,
                priority: ticket.priority,
                since,
                deadline,
            });
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Load(engine) => {
                if let Err(error) = self.load(engine) {
                    self.scheduler.replied(engine.host(), false);
                    self.settle_all(|order| order.engine == engine, &Err(error));
                }
            }
            Action::Run(id) => {
                let order = &self.orders[&id];
                if order.engine.host() == Host::Speech {
                    self.rendering = order.piece.clone();
                }
                self.send(order.engine.host(), order.frame.clone());
            }
            Action::Stop(host) => {
                if let Ok(stop) = protocol::encode(&Request::Stop) {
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
        let (host, request) = (engine.host(), Request::Load(engine, self.setup(engine)));
        if !self.processes.contains_key(&host) {
            self.processes
                .insert(host, Process::start(host, self.events.clone())?);
        }
        self.send(host, frame(engine, &request)?);
        Ok(())
    }

    fn send(&self, host: Host, frame: Frame) {
        if let Some(process) = self.processes.get(&host) {
            process.send(frame);
        }
    }

    fn replied(&mut self, host: Host, reply: Reply) {
        let Some(task) = self
            .scheduler
            .replied(host, matches!(reply, Reply::Output(_)))
        else {
            return;
        };
        match (task, reply) {
            (_, Reply::Stopped) => {}
            (Task::Load(engine), Reply::Output(_)) => {
                self.refusals.remove(&engine);
                self.warm.insert(engine);
            }
            (Task::Load(engine), Reply::BadFile { path, cause }) => {
                self.refuse(
                    engine,
                    check::bad_file(&self.setup(engine), engine, path, cause),
                );
            }
            (Task::Load(engine), Reply::Failed(cause)) => {
                self.refuse(engine, check::unusable(&self.setup(engine), engine, cause));
            }
            (Task::Run(id), Reply::Output(output)) => {
                if let Output::Samples(samples) = &output
                    && let Some(piece) = self.rendering.take()
                {
                    self.memory.put(&piece, samples.clone());
                    let same = |order: &Order| order.piece.as_ref() == Some(&piece);
                    self.settle_all(same, &Ok(output.clone()));
                }
                self.settle(id, Ok(output));
            }
            (Task::Run(id), Reply::Failed(cause) | Reply::BadFile { cause, .. }) => {
                self.fail(id, |engine| EngineError::Failed { engine, cause });
            }
        }
    }

    fn died(&mut self, host: Host, Ending { crashed, cause }: Ending) {
        tracing::warn!("{} ended: {cause}", host.program());
        self.ended
            .send_replace(format!("{} ended: {cause}", host.program()));
        self.processes.remove(&host);
        let lost = match self.scheduler.died(host, Instant::now()) {
            Some(Task::Load(engine)) if crashed => {
                let cause = format!("it crashed its worker ({cause})");
                self.refuse(engine, check::unusable(&self.setup(engine), engine, cause));
                self.rewarm(host);
                return;
            }
            // A worker that can never start must fail its jobs, so each try costs the oldest.
            Some(Task::Load(engine)) => self
                .orders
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

    fn rewarm(&mut self, host: Host) {
        for engine in self
            .warm
            .clone()
            .into_iter()
            .filter(|engine| engine.host() == host)
        {
            let queued = |order: &Order| order.engine == engine && order.answer.is_none();
            if !self.orders.values().any(queued)
                && let Ok(order) = Order::new(Ticket::BACKGROUND, Work::rehearsal(engine), None)
            {
                self.submit(order);
            }
        }
    }

    fn refuse(&mut self, engine: Engine, error: EngineError) {
        self.warm.remove(&engine);
        self.settle_all(|order| order.engine == engine, &Err(error.clone()));
        let (stamps, until) = (self.stamps(engine), Instant::now() + REFUSE_FOR);
        self.refusals.insert(
            engine,
            Refusal {
                error,
                stamps,
                until,
            },
        );
    }

    fn setup(&self, engine: Engine) -> Setup {
        self.voices.setup(&self.setup, engine)
    }

    fn stamps(&self, engine: Engine) -> Vec<Stamp> {
        let files = check::files(engine, &self.setup(engine).paths());
        files.iter().map(|(path, _)| check::stamp(path)).collect()
    }

    fn fail(&mut self, id: JobId, error: impl FnOnce(Engine) -> EngineError) {
        if let Some(order) = self.orders.get(&id) {
            self.settle(id, Err(error(order.engine)));
        }
    }

    fn settle_all(&mut self, chosen: impl Fn(&Order) -> bool, answer: &Answer) {
        let orders = self.orders.iter().filter(|(_, order)| chosen(order));
        for id in orders.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.settle(id, answer.clone());
        }
    }

    /// The one way out for a job.
    fn settle(&mut self, id: JobId, answer: Answer) {
        self.scheduler.cancel(id);
        let Some(Order {
            engine,
            ticket,
            submitted,
            answer: to,
            ..
        }) = self.orders.remove(&id)
        else {
            return;
        };
        let (took, ok) = (submitted.elapsed(), answer.is_ok());
        tracing::debug!(turn = ticket.turn, ?engine, priority = ?ticket.priority, ?took, ok, "job");
        if let Some(to) = to {
            let _ = to.send(answer);
        }
    }
}
