//! Notifies staff of alarms, and saves the alarms in a file of their own, which outlasts a damaged database.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::DaemonContext;
use tipring_runner::{Alarm, EMERGENCY, Services};
use tipring_store::{Store, write_atomically};

const FILE: &str = "alarms.json";
/// A fault that comes and goes must not fill an inbox.
const RENOTIFY_INTERVAL: Duration = Duration::from_secs(3_600);
const DELIVERY_CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// The alarms that were active when the daemon last ran.
pub fn stored_alarms(data: &Path) -> Vec<Alarm> {
    let bytes = fs::read(data.join(FILE)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

pub fn store_alarms(data: &Path, alarms: &[Alarm]) -> io::Result<()> {
    write_atomically(&data.join(FILE), |draft| {
        draft.write_all(&serde_json::to_vec(alarms)?)
    })
}

pub(super) async fn persist_and_notify(data: PathBuf, context: DaemonContext) {
    let (mut alarms, mut known) = (context.services().alarms.subscribe(), stored_alarms(&data));
    let mut notified_at = HashMap::<String, Instant>::new();
    loop {
        let active = alarms.borrow_and_update().clone();
        if active != known {
            let (data, services) = (data.clone(), context.services());
            notified_at.retain(|_, at| at.elapsed() < RENOTIFY_INTERVAL);
            for key in difference(&known, &active).map(|alarm| alarm.key.clone()) {
                let about = key.clone();
                let end = move |store: &Store| store.drop_rings_about(&about);
                if Store::is_delivery_alarm(&key) && services.store.run(end).await.unwrap_or(false)
                {
                    notified_at.remove(&key);
                }
            }
            for alarm in difference(&active, &known).filter(|it| !it.key.starts_with(EMERGENCY)) {
                notified_at.entry(alarm.key.clone()).or_insert_with(|| {
                    tokio::spawn(notify(services.clone(), alarm.clone()));
                    Instant::now()
                });
            }
            known.clone_from(&active);
            let stored = services.store.run(move |_| store_alarms(&data, &active));
            if let Err(error) = stored.await {
                tracing::warn!("the alarms will not outlast a restart: {error}");
            }
        }
        if alarms.changed().await.is_err() {
            return;
        }
    }
}

/// Those of `these` that are not among `others`. An alarm stays the same one when its text changes.
fn difference<'a>(these: &'a [Alarm], others: &'a [Alarm]) -> impl Iterator<Item = &'a Alarm> {
    let is_same = |a: &Alarm, b: &Alarm| (&a.key, a.raised_at) == (&b.key, b.raised_at);
    (these.iter()).filter(move |alarm| !others.iter().any(|other| is_same(alarm, other)))
}

/// Raises an alarm for mail, outbox items and rings that are failing, tries another way, and clears it when they work.
pub(super) async fn watch_delivery(mut context: DaemonContext) {
    loop {
        let services = context.services.borrow_and_update().clone();
        // A database that cannot be used has an alarm of its own.
        let _unwritable = services.follow_up_notices().await;
        if let Ok(undelivered) = services.store.run(Store::undelivered).await {
            services.update_delivery_alarms(undelivered);
        }
        let changed = context.services.changed();
        if let Ok(Err(_)) = tokio::time::timeout(DELIVERY_CHECK_INTERVAL, changed).await {
            return;
        }
    }
}

async fn notify(services: Services, alarm: Alarm) {
    if let Err(error) = services.notify_alarm(&alarm).await {
        tracing::warn!("staff could not be told of an alarm: {error:#}");
    }
}
