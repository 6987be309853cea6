//! Keeps the alarms across a restart, in a file that no database's damage can reach.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tokio::sync::watch;

use crate::runner::{Alarm, Office};
use crate::store::write_whole;

const FILE: &str = "alarms.json";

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
    loop {
        let standing = alarms.borrow_and_update().clone();
        if standing != known {
            let (data, office) = (data.clone(), office.borrow().clone());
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
