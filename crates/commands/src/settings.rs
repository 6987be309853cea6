//! `tipring settings`: shows and changes the site's settings.

use tipring_runner::Settings;
use tipring_store::Store;

use crate::status::warnings;

use crate::prelude::*;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show every setting
    List,
    /// Change a setting. A list or a map is written as YAML
    Set { key: String, value: String },
    /// Restore a setting's default
    Unset { key: String },
}

handlers!(Command, |data, out| {
    Admin: List -> (String, serde_json::Value) => {
        out.list(Settings::list(&data.store()?)?, |(key, value)| format!("{key} = {value}"))?
    },
    Admin: Set { key, value } => change(&key, Some(&value), data, out).await?,
    Admin: Unset { key } => change(&key, None, data, out).await?,
});

async fn change(
    key: &str,
    value: Option<&str>,
    data: &SiteData,
    out: &mut CommandIo,
) -> Result<()> {
    // A model is a file on the box.
    if key.starts_with("models.") && value.is_some() {
        data.require(Access::Shell)?;
    }
    let change = |store: &Store| {
        if let ("staff.via", Some(name)) = (key, value) {
            check_via(store, name)?;
        }
        Ok(Settings::change(store, key, value)?)
    };
    data.change(change).await?;
    if key.starts_with("staff.") {
        for fault in warnings::faults(&data.store()?)? {
            out.line(format_args!("saved, but {fault}"))?;
        }
    }
    if key.starts_with("models.") {
        out.line("saved; a running daemon changes models when it is restarted")?;
    }
    Ok(())
}

/// A bundle skips this check, since its connections may come after its settings.
fn check_via(store: &Store, name: &str) -> Result<()> {
    let mail = store.mail_connections()?;
    let text = format!("staff.via: there is no email connection named `{name}`");
    match &mail[..] {
        _ if mail.iter().any(|it| it == name) => Ok(()),
        [] => bail!(advised(text, "add it first with `tipring connections add`")),
        _ => bail!("{text}; choose one of: {}", mail.join(", ")),
    }
}
