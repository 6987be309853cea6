//! Tells staff of alarms, and keeps them across a restart in a file that no database's damage can reach.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::runner::{Alarm, EMERGENCY, Office};
use crate::store::{Notice, write_whole};

const FILE: &str = "alarms.json";
/// A fault that comes and goes must not fill an inbox.
const TELL_AGAIN: Duration = Duration::from_secs(3_600);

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
            for alarm in standing
                .iter()
                .filter(|alarm| !known.contains(alarm) && !alarm.key.starts_with(EMERGENCY))
            {
                told.entry(alarm.key.clone()).or_insert_with(|| {
                    tokio::spawn(tell(office.clone(), alarm.text.clone()));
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

async fn tell(office: Office, text: String) {
    let notice = Notice {
        summary: "The phone system has raised an alarm.".to_owned(),
        details: text,
        ..Notice::default()
    };
    if let Err(error) = office.tell_staff(notice).await {
        tracing::warn!("staff could not be told of an alarm: {error:#}");
    }
}
