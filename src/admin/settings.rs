//! `tipring settings`.

use clap::Subcommand;

use super::{Access, Console, Data};
use crate::runner::Settings;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Show every setting
    List,
    /// Change a setting. A list or a map is written as YAML
    Set { key: String, value: String },
    /// Restore a setting's default
    Unset { key: String },
}

impl Command {
    pub fn access(&self) -> Access {
        match self {
            // A model is a file on the box.
            Command::Set { key, .. } if key.starts_with("models.") => Access::Shell,
            _ => Access::Admin,
        }
    }

    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        let (key, value) = match self {
            Command::List => {
                let settings = Settings::list(&data.read()?)?;
                return Ok(console.list(&settings, |(key, value)| format!("{key} = {value}"))?);
            }
            Command::Set { key, value } => (key, Some(value)),
            Command::Unset { key } => (key, None),
        };
        data.change(|store| Ok(Settings::change(store, &key, value.as_deref())?))
            .await?;
        if key.starts_with("models.") {
            console.line("saved; a running daemon changes models when it is restarted")?;
        }
        Ok(())
    }
}
