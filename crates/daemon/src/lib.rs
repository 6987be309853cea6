//! The daemon: a task for each line, and one for each call.

mod alarms;
mod control;
mod desk;
mod dial;
mod health;
mod library;
mod lines;
mod metrics;
mod prepare;
mod ring_back;
mod rings;
mod roster;
mod sip;
mod start;
mod texts;
mod watchdog;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sd_notify::NotifyState;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, RwLock, watch};
use tokio::task::JoinSet;

pub use alarms::{store_alarms, stored_alarms};
pub use control::{Control, Request, ask};
pub use dial::Dial;
pub use health::check_disk;
use library::Library;
pub use rings::can_ring;
use roster::Roster;
pub use sip::DIALLED;
pub use start::lock;
use tipring_documents::Draft;
use tipring_line::LineSpec;
use tipring_runner::Office;

/// How long calls may go on after SIGTERM.
const GRACE: Duration = Duration::from_secs(60);

/// What `tipring run` was given.
pub struct Options {
    pub data: PathBuf,
    /// These replace the saved lines.
    pub lines: Vec<LineSpec>,
    /// A flow to save and to route the lines to.
    pub flow: Option<Draft>,
    /// Flows that it names, to be saved with it.
    pub related: Vec<Draft>,
    /// Someone can set the site up while it runs, so it needs no line or flow to start.
    pub has_console: bool,
}

/// Why the daemon has stopped answering.
#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Stopped,
    /// It has been asked to start again.
    Restart,
}

/// What each of the daemon's tasks is told.
#[derive(Clone)]
struct Orders {
    /// Changes when settings do.
    office: watch::Receiver<Office>,
    library: Arc<Library>,
    readied: Arc<Mutex<prepare::Readied>>,
    roster: Roster,
    tally: watch::Sender<metrics::Tally>,
    /// Held by each call that tipring places, so that its line stays open.
    placing: Arc<RwLock<()>>,
    /// Answer no more calls.
    closing: watch::Receiver<bool>,
    /// End the calls in progress.
    stop: watch::Receiver<bool>,
}

/// Answers calls until it is told to stop. `serving` is called once it has started.
pub async fn run(mut options: Options, serving: impl FnOnce(Control)) -> anyhow::Result<Ending> {
    tipring_engines::worker::panic_discreetly();
    let started = start::start(&options).await?;
    // It is saved now, and its files may be large.
    (options.flow, options.related) = (None, Vec::new());
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    // Dying with a closed terminal would leave the line off hook.
    let mut hang_up = signal(SignalKind::hangup())?;
    let office = started.office;
    let (offices, closing, stop) = (
        watch::Sender::new(office.clone()),
        watch::Sender::new(false),
        watch::Sender::new(false),
    );
    let orders = Orders {
        office: offices.subscribe(),
        library: Arc::default(),
        readied: Arc::default(),
        roster: Roster::default(),
        tally: watch::Sender::default(),
        placing: Arc::default(),
        closing: closing.subscribe(),
        stop: stop.subscribe(),
    };
    let lines = roster::keep(&started.names, started.opened, orders.clone());
    let control = Control::new(offices, orders.clone());

    // These end with the daemon.
    let mut chores = JoinSet::new();
    chores.spawn(office.connect.clone().run_outbox());
    chores.spawn(alarms::keep(options.data.clone(), orders.office.clone()));
    chores.spawn(alarms::watch_delivery(orders.office.clone()));
    chores.spawn(health::watch(
        options.data.clone(),
        started.mishaps,
        control.clone(),
    ));
    chores.spawn(desk::announce(orders.office.clone()));
    chores.spawn(desk::sweep(orders.office.clone()));
    chores.spawn(desk::follow_phone_changes(control.clone()));
    chores.spawn(rings::ring(orders.clone()));
    chores.spawn(watchdog::feed(orders.clone()));
    chores.spawn(async move { drop(prepare::routed(&orders).await) });
    let listening = control::listen(&options.data)
        .map(|listener| drop(chores.spawn(control.clone().serve(listener))));
    office.alarm_unless("control socket", listening);
    serving(control.clone());
    watchdog::notify(NotifyState::Ready);

    let overdue = tokio::time::sleep(GRACE);
    tokio::pin!(lines, overdue);
    let mut ending = Ending::Stopped;
    loop {
        tokio::select! {
            ended = &mut lines => return ended.map(|()| ending),
            _ = terminate.recv() => {
                tracing::info!("stopping once the calls in progress have ended");
                watchdog::notify(NotifyState::Stopping);
                ending = Ending::Stopped;
                if !closing.send_replace(true) {
                    overdue.as_mut().reset(tokio::time::Instant::now() + GRACE);
                }
            }
            () = control.restart_wanted(), if !*closing.borrow() => {
                tracing::info!("starting again once the calls in progress have ended");
                ending = Ending::Restart;
                closing.send_replace(true);
                overdue.as_mut().reset(tokio::time::Instant::now() + GRACE);
            }
            () = async { tokio::select! { _ = interrupt.recv() => {} _ = hang_up.recv() => {} } } => {
                ending = Ending::Stopped;
                closing.send_replace(true);
                stop.send_replace(true);
            }
            () = &mut overdue, if *closing.borrow() && !*stop.borrow() => {
                stop.send_replace(true);
            }
        }
    }
}
