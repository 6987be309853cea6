//! `tipring alarms`.

use anyhow::ensure;
use clap::Subcommand;

use super::{Console, Data};
use crate::daemon::{self, Request};
use crate::runner::Alarm;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List what is wrong, oldest first
    List,
    /// Clear an alarm that has been dealt with. One whose cause remains comes back
    Clear { key: String },
}

/// The running daemon's alarms, or else those that it left.
pub(super) async fn standing(data: &Data) -> anyhow::Result<Vec<Alarm>> {
    let folder = data.folder()?;
    Ok(match data.ask(&Request::Alarms).await? {
        Some(reply) => serde_json::from_str(&reply)?,
        None => daemon::stored_alarms(&folder),
    })
}

impl Command {
    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        let mut alarms = standing(data).await?;
        match self {
            Command::List => console.list(&alarms, |alarm| {
                format!("{}  {:.0}\n    {}", alarm.key, alarm.raised_at, alarm.text)
            })?,
            Command::Clear { key } => {
                ensure!(
                    alarms.iter().any(|alarm| alarm.key == key),
                    "there is no alarm `{key}`; `tipring alarms list` shows them"
                );
                alarms.retain(|alarm| alarm.key != key);
                if data.ask(&Request::Clear(key)).await?.is_none() {
                    daemon::store_alarms(&data.folder()?, &alarms)?;
                }
            }
        }
        Ok(())
    }
}
