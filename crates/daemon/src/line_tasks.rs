//! Keeps a task for each saved line, while lines are added and removed and devices come and go.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use super::{DaemonContext, answer, dial, sms};
use tipring_line::{Line, LineState};
use tipring_runner::Services;

const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// A USB device may appear this long after the daemon starts, or a line that was removed may still hold it.
const OPEN_ALARM_DELAY: Duration = Duration::from_secs(5);

const DOWN_ALARM_DELAY: Duration = Duration::from_secs(15);

/// The lines in service, by name. A clone shares them.
#[derive(Clone, Default)]
pub(super) struct LineTasks(Arc<Mutex<IndexMap<String, LineHandle>>>);

/// A line's task, as the others reach it. Dropping it closes the line once its calls have ended.
pub(super) struct LineHandle {
    pub dial: mpsc::Sender<dial::LegRequest>,
    /// When the task last went round its loop.
    pub heartbeat: watch::Receiver<Instant>,
}

/// The task's own end of a [`LineHandle`].
pub(super) struct LineChannels {
    pub dials: mpsc::Receiver<dial::LegRequest>,
    pub heartbeat: watch::Sender<Instant>,
}

impl LineTasks {
    pub fn handles(&self) -> MutexGuard<'_, IndexMap<String, LineHandle>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn names(&self) -> Vec<String> {
        self.handles().keys().cloned().collect()
    }

    /// Starts a task for each of `names` that has none, and closes the lines that are not among them.
    fn sync(
        &self,
        names: &[String],
        opened: &mut IndexMap<String, Line>,
        tasks: &mut JoinSet<Option<String>>,
        orders: &DaemonContext,
    ) {
        let mut posts = self.handles();
        posts.retain(|name, _| names.contains(name));
        for name in names {
            posts.entry(name.clone()).or_insert_with(|| {
                let ((dial, dials), beat) = (mpsc::channel(1), watch::channel(Instant::now()));
                let duty = LineChannels {
                    dials,
                    heartbeat: beat.0,
                };
                tasks.spawn(run_line(
                    name.clone(),
                    opened.swap_remove(name),
                    duty,
                    orders.clone(),
                ));
                LineHandle {
                    dial,
                    heartbeat: beat.1,
                }
            });
        }
    }
}

/// Starts the lines' tasks. The future ends when the daemon is closing and the last call is over,
/// or when the last line has come to its own end.
pub(super) fn supervise(
    names: &[String],
    mut opened: IndexMap<String, Line>,
    mut orders: DaemonContext,
) -> impl Future<Output = anyhow::Result<()>> + use<> {
    let mut tasks = JoinSet::new();
    orders
        .line_tasks
        .sync(names, &mut opened, &mut tasks, &orders);
    async move {
        // These stay closed for as long as they stay saved.
        let mut spent: Vec<String> = Vec::new();
        loop {
            tokio::select! {
                Ok(()) = orders.services.changed() => {
                    let store = orders.services.borrow().store.clone();
                    if let Ok(mut names) = store.run(|store| store.lines()).await {
                        spent.retain(|name| names.contains(name));
                        names.retain(|name| !spent.contains(name));
                        orders.line_tasks.sync(&names, &mut opened, &mut tasks, &orders);
                    }
                }
                Some(ended) = tasks.join_next() => if let Some(name) = ended? {
                    let mut posts = orders.line_tasks.handles();
                    posts.shift_remove(&name);
                    if posts.is_empty() {
                        break;
                    }
                    spent.push(name);
                },
                _ = orders.closing.changed() => break,
            }
        }
        orders.line_tasks.handles().clear();
        while tasks.join_next().await.transpose()?.is_some() {}
        Ok(())
    }
}

pub(super) async fn open(name: String, services: &Services) -> anyhow::Result<Line> {
    let settings = services.settings.line;
    tokio::task::spawn_blocking(move || Ok(Line::open(&name.parse()?, settings)?)).await?
}

/// Opens the line, however long that takes, and answers it until its post is dropped.
/// Gives its name if it comes to its own end first.
async fn run_line(
    name: String,
    mut opened: Option<Line>,
    mut duty: LineChannels,
    orders: DaemonContext,
) -> Option<String> {
    let (key, began) = (format!("line {name}"), Instant::now());
    while !duty.dials.is_closed() {
        duty.heartbeat.send_replace(Instant::now());
        let services = orders.services.borrow().clone();
        let line = match opened.take() {
            Some(line) => Ok(line),
            None => open(name.clone(), &services).await,
        };
        match line {
            Ok(line) => {
                services.clear_alarm(&key);
                sms::add_sender(&services.connect, &name, &line, &orders.line_tasks.names());
                let states = line.state();
                let is_spent = tokio::select! {
                    is_spent = answer::answer(name.clone(), line, &mut duty, orders.clone()) => is_spent,
                    () = alarm_when_down(&name, &key, states, &services) => false,
                };
                if is_spent {
                    return Some(name);
                }
            }
            Err(error) if began.elapsed() >= OPEN_ALARM_DELAY => {
                services.raise_alarm(
                    &key,
                    format_args!("{name} is not being answered: {error:#}"),
                );
            }
            Err(_) => {}
        }
        if let Ok(Some((_, reply))) = tokio::time::timeout(RETRY_INTERVAL, duty.dials.recv()).await
        {
            let _gone = reply.send(Err(dial::OutOfService(name.clone()).into()));
        }
    }
    if !*orders.closing.borrow() {
        orders.services.borrow().clear_alarm(&key);
    }
    None
}

/// Never ends. A line that mends itself at once is not worth an alarm.
async fn alarm_when_down(
    name: &str,
    key: &str,
    mut states: watch::Receiver<LineState>,
    services: &Services,
) {
    let is_ready = |state: &LineState| *state == LineState::Ready;
    while states.wait_for(|state| !is_ready(state)).await.is_ok() {
        // Raised again and again, so that it comes back if staff clear it.
        while tokio::time::timeout(DOWN_ALARM_DELAY, states.wait_for(is_ready))
            .await
            .is_err()
        {
            if let LineState::Down(cause) = &*states.borrow() {
                services.raise_alarm(key, format_args!("{name} is not being answered: {cause}"));
            }
        }
        if is_ready(&states.borrow()) {
            services.clear_alarm(key);
        }
    }
    std::future::pending().await
}
