//! `tipring settings`.

use anyhow::ensure;
use clap::Subcommand;

use super::status::warnings;
use super::{Access, CommandIo, SiteData};
use tipring_runner::Settings;
use tipring_store::Store;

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

    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let (key, value) = match self {
            Command::List => {
                let settings = Settings::list(&data.store()?)?;
                return Ok(console.list(&settings, |(key, value)| format!("{key} = {value}"))?);
            }
            Command::Set { key, value } => (key, Some(value)),
            Command::Unset { key } => (key, None),
        };
        let change = |store: &Store| {
            if let ("staff.via", Some(name)) = (key.as_str(), &value) {
                check_via(store, name)?;
            }
            Ok(Settings::change(store, &key, value.as_deref())?)
        };
        data.change(change).await?;
        if key.starts_with("staff.") {
            for fault in warnings::faults(&data.store()?)? {
                console.line(format_args!("saved, but {fault}"))?;
            }
        }
        if key.starts_with("models.") {
            console.line("saved; a running daemon changes models when it is restarted")?;
        }
        Ok(())
    }
}

/// A bundle is not held to this, since its connections may come after its settings.
fn check_via(store: &Store, name: &str) -> anyhow::Result<()> {
    let mail = store.mail_connections()?;
    let remedy = match mail.is_empty() {
        true => "add it first with `tipring connections add`".to_owned(),
        false => format!("choose one of: {}", mail.join(", ")),
    };
    ensure!(
        mail.iter().any(|it| it == name),
        "staff.via: there is no email connection named `{name}`; {remedy}"
    );
    Ok(())
}
