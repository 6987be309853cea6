//! The daemon: a task for each line, and one for each call.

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

/// What each of the daemon's tasks is told.
#[derive(Clone)]
struct DaemonContext {
    /// Changes when settings do.
    services: watch::Receiver<Services>,
    flow_cache: Arc<FlowCache>,
    warm_state: Arc<Mutex<warm_up::WarmState>>,
    line_tasks: LineTasks,
    metrics: watch::Sender<metrics::CallMetrics>,
    /// Held by each call that tipring places, so that its line stays open.
    outbound_calls: Arc<RwLock<()>>,
    /// Answer no more calls.
    closing: watch::Receiver<bool>,
    /// End the calls in progress.
    stop: watch::Receiver<bool>,
}

/// Answers calls until it is told to stop. `serving` is called once it has started.
pub async fn run(
    mut options: DaemonOptions,
    serving: impl FnOnce(DaemonHandle),
) -> anyhow::Result<DaemonExit> {
    tipring_engines::worker::redact_panics();
    let started = start::start(&options).await?;
    // It is saved now, and its files may be large.
    (options.flow, options.related) = (None, Vec::new());
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    // Dying with a closed terminal would leave the line off hook.
    let mut hang_up = signal(SignalKind::hangup())?;
    let services = started.services;
    let (services_watch, closing, stop) = (
        watch::Sender::new(services.clone()),
        watch::Sender::new(false),
        watch::Sender::new(false),
    );
    let orders = DaemonContext {
        services: services_watch.subscribe(),
        flow_cache: Arc::default(),
        warm_state: Arc::default(),
        line_tasks: LineTasks::default(),
        metrics: watch::Sender::default(),
        outbound_calls: Arc::default(),
        closing: closing.subscribe(),
        stop: stop.subscribe(),
    };
    let lines = line_tasks::supervise(&started.names, started.opened, orders.clone());
    let control = DaemonHandle::new(services_watch, orders.clone());

    // These end with the daemon.
    let mut chores = JoinSet::new();
    chores.spawn(services.connect.clone().run_outbox());
    chores.spawn(alarms::persist_and_notify(
        options.data.clone(),
        orders.services.clone(),
    ));
    chores.spawn(alarms::watch_delivery(orders.services.clone()));
    chores.spawn(health::watch(
        options.data.clone(),
        started.mishaps,
        control.clone(),
    ));
    chores.spawn(housekeeping::announce_messages(orders.services.clone()));
    chores.spawn(housekeeping::apply_retention(orders.services.clone()));
    chores.spawn(housekeeping::reload_on_staff_changes(control.clone()));
    chores.spawn(ring_staff::run(orders.clone()));
    chores.spawn(watchdog::feed(orders.clone()));
    chores.spawn(async move { drop(warm_up::warm_routed_flows(&orders).await) });
    let listening = control::listen(&options.data)
        .map(|listener| drop(chores.spawn(control.clone().serve(listener))));
    services.alarm_on_error("control socket", listening);
    serving(control.clone());
    watchdog::notify(NotifyState::Ready);

    let overdue = tokio::time::sleep(SHUTDOWN_GRACE);
    tokio::pin!(lines, overdue);
    let mut ending = DaemonExit::Stopped;
    loop {
        tokio::select! {
            ended = &mut lines => return ended.map(|()| ending),
            _ = terminate.recv() => {
                tracing::info!("stopping once the calls in progress have ended");
                watchdog::notify(NotifyState::Stopping);
                ending = DaemonExit::Stopped;
                if !closing.send_replace(true) {
                    overdue.as_mut().reset(tokio::time::Instant::now() + SHUTDOWN_GRACE);
                }
            }
            () = control.restart_requested(), if !*closing.borrow() => {
                tracing::info!("starting again once the calls in progress have ended");
                ending = DaemonExit::Restart;
                closing.send_replace(true);
                overdue.as_mut().reset(tokio::time::Instant::now() + SHUTDOWN_GRACE);
            }
            () = async { tokio::select! { _ = interrupt.recv() => {} _ = hang_up.recv() => {} } } => {
                ending = DaemonExit::Stopped;
                closing.send_replace(true);
                stop.send_replace(true);
            }
            () = &mut overdue, if *closing.borrow() && !*stop.borrow() => {
                stop.send_replace(true);
            }
        }
    }
}
