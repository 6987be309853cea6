//! Keeps a task for each saved line, while lines are added and removed and devices come and go.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::answer::{self, LineChannels};
use super::{DaemonContext, dial, sms};
use tipring_line::{Line, LineState};
use tipring_runner::Services;

const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// A USB device may appear this long after the daemon starts, or a line that was removed may still hold it.
const OPEN_ALARM_DELAY: Duration = Duration::from_secs(5);
/// A line that recovers within this time is not worth an alarm.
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
        context: &DaemonContext,
    ) {
        let mut handles = self.handles();
        handles.retain(|name, _| names.contains(name));
        for name in names {
            handles.entry(name.clone()).or_insert_with(|| {
                let ((dial, dials), heartbeat) =
                    (mpsc::channel(1), watch::Sender::new(Instant::now()));
                let handle = LineHandle {
                    dial,
                    heartbeat: heartbeat.subscribe(),
                };
                let (line, channels) =
                    (opened.swap_remove(name), LineChannels { dials, heartbeat });
                tasks.spawn(run_line(name.clone(), line, channels, context.clone()));
                handle
            });
        }
    }
}

/// Starts the lines' tasks. The future ends when the daemon is closing and the last call is over,
/// or when the last line has ended by itself.
pub(super) fn supervise(
    names: &[String],
    mut opened: IndexMap<String, Line>,
    mut context: DaemonContext,
) -> impl Future<Output = anyhow::Result<()>> + use<> {
    let mut tasks = JoinSet::new();
    let lines = context.line_tasks.clone();
    lines.sync(names, &mut opened, &mut tasks, &context);
    async move {
        // These stay closed for as long as they stay saved.
        let mut ended_lines: Vec<String> = Vec::new();
        loop {
            tokio::select! {
                Ok(()) = context.services.changed() => {
                    let store = context.services().store;
                    if let Ok(mut names) = store.run(|store| store.lines()).await {
                        ended_lines.retain(|name| names.contains(name));
                        names.retain(|name| !ended_lines.contains(name));
                        lines.sync(&names, &mut opened, &mut tasks, &context);
                    }
                }
                Some(ended) = tasks.join_next() => if let Some(name) = ended? {
                    let mut handles = lines.handles();
                    handles.shift_remove(&name);
                    if handles.is_empty() {
                        break;
                    }
                    ended_lines.push(name);
                },
                _ = context.closing.changed() => break,
            }
        }
        lines.handles().clear();
        while tasks.join_next().await.transpose()?.is_some() {}
        Ok(())
    }
}

pub(super) async fn open(name: String, services: &Services) -> anyhow::Result<Line> {
    let settings = services.settings.line;
    tokio::task::spawn_blocking(move || Ok(Line::open(&name.parse()?, settings)?)).await?
}

/// Opens the line, retrying for as long as it takes, and answers it until its [`LineHandle`] is dropped.
/// Gives the line's name if it ends by itself first.
async fn run_line(
    name: String,
    mut opened: Option<Line>,
    mut channels: LineChannels,
    context: DaemonContext,
) -> Option<String> {
    let (key, began) = (format!("line {name}"), Instant::now());
    while !channels.dials.is_closed() {
        channels.heartbeat.send_replace(Instant::now());
        let services = context.services();
        let line = match opened.take() {
            Some(line) => Ok(line),
            None => open(name.clone(), &services).await,
        };
        match line {
            Ok(line) => {
                services.clear_alarm(&key);
                sms::add_sender(&services.connect, &name, &line, &context.line_tasks.names());
                let states = line.state();
                let has_ended = tokio::select! {
                    has_ended = answer::answer(name.clone(), line, &mut channels, context.clone()) => has_ended,
                    () = alarm_when_down(&name, &key, states, &services) => false,
                };
                if has_ended {
                    return Some(name);
                }
            }
            Err(error) if began.elapsed() >= OPEN_ALARM_DELAY => {
                services.raise_alarm(&key, format!("{name} is not being answered: {error:#}"));
            }
            Err(_) => {}
        }
        if let Ok(Some((_, reply))) = timeout(RETRY_INTERVAL, channels.dials.recv()).await {
            let _gone = reply.send(Err(dial::OutOfService(name.clone()).into()));
        }
    }
    if !*context.closing.borrow() {
        context.services.borrow().clear_alarm(&key);
    }
    None
}

/// Raises an alarm while the line is down, and never returns.
async fn alarm_when_down(
    name: &str,
    key: &str,
    mut states: watch::Receiver<LineState>,
    services: &Services,
) {
    let is_ready = |state: &LineState| *state == LineState::Ready;
    while states.wait_for(|state| !is_ready(state)).await.is_ok() {
        // Raised again and again, so that it comes back if staff clear it.
        while timeout(DOWN_ALARM_DELAY, states.wait_for(is_ready))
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
