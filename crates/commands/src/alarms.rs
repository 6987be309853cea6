//! `tipring alarms`: lists and clears the faults that need someone's attention.

use tipring_daemon::ControlRequest;
use tipring_runner::Alarm;
use tipring_store::Store;

use crate::prelude::*;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List what is wrong, oldest first
    List,
    /// Clear an alarm that has been dealt with. One whose cause remains comes back
    Clear { key: String },
}

handlers!(Command, |data, out| {
    Desk: List -> Alarm => out.list(active(data).await?, |alarm| {
        format!("{}  {:.0}\n    {}", alarm.key, alarm.raised_at, alarm.text)
    })?,
    Desk: Clear { key } => clear(key, data).await?,
});

/// The running daemon's alarms. If none runs, the stored alarms, with the delivery alarms brought up to date.
pub(super) async fn active(data: &SiteData) -> Result<Vec<Alarm>> {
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

async fn clear(key: String, data: &SiteData) -> Result<()> {
    ensure!(
        active(data).await?.iter().any(|alarm| alarm.key == key),
        advised(
            format!("there is no alarm `{key}`"),
            "`tipring alarms list` shows them"
        )
    );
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
