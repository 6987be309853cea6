//! `tipring alarms`.

use anyhow::ensure;
use clap::Subcommand;

use super::{CommandIo, SiteData};
use tipring_daemon::ControlRequest;
use tipring_runner::Alarm;
use tipring_store::Store;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List what is wrong, oldest first
    List,
    /// Clear an alarm that has been dealt with. One whose cause remains comes back
    Clear { key: String },
}

/// The running daemon's alarms, or else those that it left, with what is undelivered now.
pub(super) async fn active(data: &SiteData) -> anyhow::Result<Vec<Alarm>> {
    if let Some(reply) = data.ask_daemon(&ControlRequest::Alarms).await? {
        return Ok(serde_json::from_str(&reply)?);
    }
    let mut alarms = tipring_daemon::stored_alarms(&data.folder()?);
    // The alarms must be readable even if the databases are not.
    if let Ok(store) = data.store()
        && let Ok(undelivered) = store.undelivered()
    {
        Alarm::sync_undelivered(&mut alarms, undelivered, store.clock().now);
    }
    Ok(alarms)
}

async fn clear(key: String, data: &SiteData) -> anyhow::Result<()> {
    if Store::is_delivery_alarm(&key) {
        let store = data.store()?;
        store.dismiss_undelivered(&key)?;
        ensure!(
            store.undelivered()?.iter().all(|it| it.0 != key),
            "it is still failing, so the alarm stays until that is mended, or what waits is erased from the outbox"
        );
    }
    if data
        .ask_daemon(&ControlRequest::Clear(key.clone()))
        .await?
        .is_none()
    {
        let mut stored = tipring_daemon::stored_alarms(&data.folder()?);
        stored.retain(|alarm| alarm.key != key);
        tipring_daemon::store_alarms(&data.folder()?, &stored)?;
    }
    Ok(())
}

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let alarms = active(data).await?;
        match self {
            Command::List => console.list(&alarms, |alarm| {
                format!("{}  {:.0}\n    {}", alarm.key, alarm.raised_at, alarm.text)
            })?,
            Command::Clear { key } => {
                ensure!(
                    alarms.iter().any(|alarm| alarm.key == key),
                    "there is no alarm `{key}`; `tipring alarms list` shows them"
                );
                clear(key, data).await?;
            }
        }
        Ok(())
    }
}
