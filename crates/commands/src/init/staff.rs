//! The last step of `init`: sets up one way for staff to learn of messages and alarms, and sends a test notice.

use tipring_runner::Settings;
use tipring_store::Store;

use crate::prelude::*;
use crate::run_step;

const WEB_PORT: &str = "8443";

#[derive(Args)]
pub(super) struct NoticeChannels {
    /// Mail messages and alarms here, through the site's email connection
    #[arg(long, value_name = "ADDRESS")]
    email: Option<String>,
    /// Ring this extension to announce them
    #[arg(long, value_name = "EXT")]
    ring: Option<String>,
    /// Open the web console to the other computers on the network
    #[arg(long)]
    lan: bool,
}

impl NoticeChannels {
    pub fn save(&self, store: &Store) -> Result<()> {
        if let Some(address) = &self.email {
            Settings::change(store, "staff.email", Some(address))?;
        }
        if let Some(extension) = &self.ring {
            Settings::change(store, "staff.extension", Some(extension))?;
        }
        if self.lan {
            switch_lan_on(store)?;
        }
        Ok(())
    }

    /// False if staff could not be reached.
    pub async fn test(&self, data: &SiteData, out: &mut CommandIo) -> Result<bool> {
        if self.lan {
            run_step(&["web", "show"], data, out).await?;
        }
        if self.lan || self.email.is_some() || self.ring.is_some() || !out.can_ask() {
            return run_step(&["notices", "test"], data, out).await;
        }
        loop {
            out.line("\nHow will staff learn of messages and alarms?\n1  By email\n2  On the web console, from their own computers\n3  By a call to an extension, with no network")?;
            let tried = match out.choose(3)? {
                1 => by_email(data, out).await,
                2 => by_console(data, out).await,
                _ => by_ringing(data, out).await,
            };
            match tried {
                Ok(true) => return Ok(true),
                Ok(false) => {}
                Err(error) => out.line(format_args!("{error:#}"))?,
            }
            if !out.confirm("That is not proved. Try again, or try another way?")? {
                out.line(
                    "Until `tipring notices test` reaches them, staff may not learn of messages.",
                )?;
                return Ok(false);
            }
        }
    }
}

fn non_empty(answer: &str) -> Result<String> {
    ensure!(!answer.is_empty(), "this is needed");
    Ok(answer.to_owned())
}

/// Keeps the setting only if the test notice arrives by it.
async fn try_setting(key: &str, value: &str, data: &SiteData, out: &mut CommandIo) -> Result<bool> {
    data.change(|store| Ok(Settings::change(store, key, Some(value))?))
        .await?;
    let mut tested = run_step(&["notices", "test"], data, out).await;
    if key == "staff.email" && matches!(tested, Ok(true)) {
        tested = out.confirm("Has the mail arrived?");
    }
    if !matches!(tested, Ok(true)) {
        data.change(|store| Ok(Settings::change(store, key, None)?))
            .await?;
    }
    tested
}

async fn by_email(data: &SiteData, out: &mut CommandIo) -> Result<bool> {
    let to = out.ask("The desk's email address", "", non_empty)?;
    let host = out.ask("Mail server", "", non_empty)?;
    let port = out.ask("Its port", "587", |port| Ok(port.parse::<u16>()?))?;
    let from = out.ask("The sender's address", &to, non_empty)?;
    let user = out.ask("User name, if it needs one", "", |user| Ok(user.to_owned()))?;
    let mut command = Vec::from(["connections", "add", "mail", "email"].map(str::to_owned));
    command.extend([
        format!("--host={host}"),
        format!("--port={port}"),
        format!("--from={from}"),
    ]);
    command.extend((!user.is_empty()).then(|| format!("--user={user}")));
    let command = Vec::from_iter(command.iter().map(String::as_str));
    run_step(&command, data, out).await?;
    try_setting("staff.email", &to, data, out).await
}

async fn by_ringing(data: &SiteData, out: &mut CommandIo) -> Result<bool> {
    let extension = out.ask("The desk's extension", "", non_empty)?;
    try_setting("staff.extension", &extension, data, out).await
}

async fn by_console(data: &SiteData, out: &mut CommandIo) -> Result<bool> {
    open_to_lan(data, out).await?;
    run_step(&["notices", "test"], data, out).await?;
    if data
        .ask_daemon(&tipring_daemon::ControlRequest::Alarms)
        .await?
        .is_none()
    {
        out.line(
            "Start `tipring run`, and log in from the desk. The Today page shows the test notice.",
        )?;
        return Ok(true);
    }
    out.confirm("Log in from the desk. Does the Today page show the test notice?")
}

fn switch_lan_on(store: &Store) -> Result<()> {
    if Settings::load(store)?.web.port.is_none() {
        Settings::change(store, "web.port", Some(WEB_PORT))?;
    }
    Ok(Settings::change(store, "web.lan", Some("true"))?)
}

/// Opens the web console to the LAN, makes a log-in for the reception desk, and shows the address.
pub async fn open_to_lan(data: &SiteData, out: &mut CommandIo) -> Result<()> {
    let name = out.ask("The desk's user name", "desk", non_empty)?;
    let verb = if data.store()?.find_account(&name)?.is_some() {
        "password"
    } else {
        "add"
    };
    run_step(&["users", verb, "--", &name], data, out).await?;
    data.change(switch_lan_on).await?;
    run_step(&["web", "show"], data, out).await?;
    run_step(&["network", "show"], data, out).await.map(drop)
}
