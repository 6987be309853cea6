//! Feeds systemd's watchdog for as long as calls can still be answered.

use std::time::Duration;

use sd_notify::NotifyState;

use super::DaemonContext;

/// A line's task sends a heartbeat every few seconds, and opening a slow modem takes it longest.
const STUCK_AFTER: Duration = Duration::from_secs(60);

pub(super) fn notify(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::warn!("cannot reach systemd: {error}");
    }
}

pub(super) async fn feed(context: DaemonContext) {
    let Some(limit) = sd_notify::watchdog_enabled() else {
        return;
    };
    let mut ticks = tokio::time::interval(limit / 3);
    loop {
        ticks.tick().await;
        // Each call begins by reading its route. A store that fails is survived, but not one that hangs.
        let store = context.services().store;
        let _answered = store.run(|store| store.lines()).await;
        let handles = context.line_tasks.handles();
        let mut lines = handles.iter();
        match lines.find(|(_, handle)| handle.heartbeat.borrow().elapsed() > STUCK_AFTER) {
            Some((line, _)) => tracing::error!("{line} is stuck"),
            None => notify(NotifyState::Watchdog),
        }
    }
}
