//! The daemon that `tipring run` starts: a task for each line and each call, the background tasks, and shutdown.

mod alarms;
mod answer;
mod control;
mod dial;
mod flow_cache;
mod health;
mod housekeeping;
mod line_tasks;
mod metrics;
mod ring_back;
mod ring_staff;
mod sip;
mod sms;
mod start;
mod warm_up;
mod watchdog;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sd_notify::NotifyState;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, RwLock, watch};
use tokio::task::JoinSet;

pub use alarms::{store_alarms, stored_alarms};
pub use control::{ControlRequest, DaemonHandle, send_request};
pub use dial::DialRequest;
use flow_cache::FlowCache;
pub use health::check_disk;
use line_tasks::LineTasks;
pub use ring_staff::can_ring;
pub use sip::DIALLED;
pub use start::lock_data_folder;
use tipring_line::LineSpec;
use tipring_runner::Services;
use tipring_store::FlowDraft;

/// How long calls may go on after SIGTERM.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(60);

/// What `tipring run` was given.
pub struct DaemonOptions {
    pub data: PathBuf,
    /// These replace the saved lines.
    pub lines: Vec<LineSpec>,
    /// A flow to save and to route the lines to.
    pub flow: Option<FlowDraft>,
    /// Flows that it names, to be saved with it.
    pub related: Vec<FlowDraft>,
    /// Someone can set the site up while it runs, so it needs no line or flow to start.
    pub has_console: bool,
}

/// Why the daemon has stopped answering.
#[derive(Debug, PartialEq, Eq)]
pub enum DaemonExit {
    Stopped,
    /// It has been asked to start again.
    Restart,
}

/// The state that the daemon's tasks share. A clone is cheap.
#[derive(Clone)]
struct DaemonContext {
    /// Replaced whenever the settings change.
    services: watch::Receiver<Services>,
    flow_cache: Arc<FlowCache>,
    warm_state: Arc<Mutex<warm_up::WarmState>>,
    line_tasks: LineTasks,
    metrics: watch::Sender<metrics::CallMetrics>,
    /// Held for each round of announcing messages.
    announcing: Arc<Mutex<()>>,
    /// Held by each call that tipring places, so that its line stays open.
    outbound_calls: Arc<RwLock<()>>,
    /// Answer no more calls.
    closing: watch::Receiver<bool>,
    /// End the calls in progress.
    stop: watch::Receiver<bool>,
}

impl DaemonContext {
    /// The services with the current settings.
    fn services(&self) -> Services {
        self.services.borrow().clone()
    }
}

/// Answers calls until it is told to stop. `serving` is called once it has started.
pub async fn run(
    mut options: DaemonOptions,
    serving: impl FnOnce(DaemonHandle),
) -> anyhow::Result<DaemonExit> {
    tipring_engines::worker::redact_panics();
    let started = start::start(&options).await?;
    // The given flows are saved now, and their files may be large.
    (options.flow, options.related) = (None, Vec::new());
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    // Dying with a closed terminal would leave the line off hook.
    let mut hang_up = signal(SignalKind::hangup())?;
    let services = started.services;
    let services_watch = watch::Sender::new(services.clone());
    let (closing, stop) = (watch::Sender::new(false), watch::Sender::new(false));
    let context = DaemonContext {
        services: services_watch.subscribe(),
        flow_cache: Arc::default(),
        warm_state: Arc::new(Mutex::new(started.warm_state)),
        announcing: Arc::default(),
        line_tasks: LineTasks::default(),
        metrics: watch::Sender::default(),
        outbound_calls: Arc::default(),
        closing: closing.subscribe(),
        stop: stop.subscribe(),
    };
    let lines = line_tasks::supervise(&started.names, started.opened, context.clone());
    let control = DaemonHandle::new(services_watch, context.clone());

    // These end with the daemon.
    let mut tasks = JoinSet::new();
    tasks.spawn(services.connect.clone().run_outbox());
    let (data, events) = (&options.data, started.storage_events);
    tasks.spawn(alarms::persist_and_notify(data.clone(), context.clone()));
    tasks.spawn(alarms::watch_delivery(context.clone()));
    tasks.spawn(health::watch(data.clone(), events, control.clone()));
    tasks.spawn(housekeeping::announce_messages(context.clone()));
    tasks.spawn(housekeeping::transcribe_messages(context.clone()));
    tasks.spawn(housekeeping::apply_retention(context.clone()));
    tasks.spawn(control.clone().follow_staff_changes());
    tasks.spawn(ring_staff::run(context.clone()));
    tasks.spawn(watchdog::feed(context.clone()));
    tasks.spawn(async move { drop(warm_up::warm_routed_flows(&context).await) });
    let listening =
        control::listen(data).map(|listener| drop(tasks.spawn(control.clone().serve(listener))));
    services.alarm_on_error("control socket", listening);
    serving(control.clone());
    watchdog::notify(NotifyState::Ready);

    let overdue = tokio::time::sleep(SHUTDOWN_GRACE);
    tokio::pin!(lines, overdue);
    let mut exit = DaemonExit::Stopped;
    loop {
        tokio::select! {
            ended = &mut lines => return ended.map(|()| exit),
            _ = terminate.recv() => {
                tracing::info!("stopping once the calls in progress have ended");
                watchdog::notify(NotifyState::Stopping);
                exit = DaemonExit::Stopped;
                if !closing.send_replace(true) {
                    overdue.as_mut().reset(tokio::time::Instant::now() + SHUTDOWN_GRACE);
                }
            }
            () = control.restart_requested(), if !*closing.borrow() => {
                tracing::info!("starting again once the calls in progress have ended");
                exit = DaemonExit::Restart;
                closing.send_replace(true);
                overdue.as_mut().reset(tokio::time::Instant::now() + SHUTDOWN_GRACE);
            }
            () = async { tokio::select! { _ = interrupt.recv() => {} _ = hang_up.recv() => {} } } => {
                exit = DaemonExit::Stopped;
                closing.send_replace(true);
                stop.send_replace(true);
            }
            () = &mut overdue, if *closing.borrow() && !*stop.borrow() => {
                stop.send_replace(true);
            }
        }
    }
}
