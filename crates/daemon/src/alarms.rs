//! Tells staff of alarms, and keeps them across a restart in a file that no database's damage can reach.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use tipring_runner::{Alarm, EMERGENCY, Office};
use tipring_store::{Store, write_whole};

const FILE: &str = "alarms.json";
/// A fault that comes and goes must not fill an inbox.
const TELL_AGAIN: Duration = Duration::from_secs(3_600);
const CHECK_DELIVERY: Duration = Duration::from_secs(2);

/// The alarms that stood when the daemon last ran.
pub fn stored_alarms(data: &Path) -> Vec<Alarm> {
    let bytes = fs::read(data.join(FILE)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

pub fn store_alarms(data: &Path, alarms: &[Alarm]) -> io::Result<()> {
    write_whole(&data.join(FILE), |draft| {
        draft.write_all(&serde_json::to_vec(alarms)?)
    })
}

pub(super) async fn keep(data: PathBuf, office: watch::Receiver<Office>) {
    let (mut alarms, mut known) = (office.borrow().alarms.subscribe(), stored_alarms(&data));
    let mut told = HashMap::<String, Instant>::new();
    loop {
        let standing = alarms.borrow_and_update().clone();
        if standing != known {
            let (data, office) = (data.clone(), office.borrow().clone());
            told.retain(|_, at| at.elapsed() < TELL_AGAIN);
            for key in lacking(&known, &standing).map(|alarm| alarm.key.clone()) {
                let about = key.clone();
                let end = move |store: &Store| store.drop_rings_about(&about);
                if Store::is_delivery_alarm(&key) && office.store.run(end).await.unwrap_or(false) {
                    told.remove(&key);
                }
            }
            for alarm in lacking(&standing, &known).filter(|it| !it.key.starts_with(EMERGENCY)) {
                told.entry(alarm.key.clone()).or_insert_with(|| {
                    tokio::spawn(tell(office.clone(), alarm.clone()));
                    Instant::now()
                });
            }
            known.clone_from(&standing);
            let stored = office.store.run(move |_| store_alarms(&data, &standing));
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
fn lacking<'a>(these: &'a [Alarm], others: &'a [Alarm]) -> impl Iterator<Item = &'a Alarm> {
    let is_same = |a: &Alarm, b: &Alarm| (&a.key, a.raised_at) == (&b.key, b.raised_at);
    (these.iter()).filter(move |alarm| !others.iter().any(|other| is_same(alarm, other)))
}

/// Raises an alarm for what is not getting through, tries another way, and clears it once it is mended.
pub(super) async fn watch_delivery(mut offices: watch::Receiver<Office>) {
    loop {
        let office = offices.borrow_and_update().clone();
        // A database that cannot be used has an alarm of its own.
        let _unwritable = office.follow_up_notices().await;
        if let Ok(undelivered) = office.store.run(Store::undelivered).await {
            office.alarm_undelivered(undelivered);
        }
        if let Ok(Err(_)) = tokio::time::timeout(CHECK_DELIVERY, offices.changed()).await {
            return;
        }
    }
}

async fn tell(office: Office, alarm: Alarm) {
    if let Err(error) = office.tell_of_alarm(&alarm).await {
        tracing::warn!("staff could not be told of an alarm: {error:#}");
    }
}
