//! Sets up one way for staff to learn of messages and alarms, and shows that it works.

use anyhow::ensure;
use clap::Args;

use crate::{CommandIo, SiteData, run_step};
use tipring_runner::Settings;
use tipring_store::Store;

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
    pub fn save(&self, store: &Store) -> anyhow::Result<()> {
        for (key, value) in [
            ("staff.email", &self.email),
            ("staff.extension", &self.ring),
        ] {
            value
                .as_deref()
                .map(|value| Settings::change(store, key, Some(value)))
                .transpose()?;
        }
        if self.lan {
            switch_lan_on(store)
        } else {
            Ok(())
        }
    }

    /// False if staff could not be reached.
    pub async fn test(&self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
        if self.lan {
            run_step(&["web", "show"], data, console).await?;
        }
        if self.lan || self.email.is_some() || self.ring.is_some() || !console.can_ask() {
            return run_step(&["notices", "test"], data, console).await;
        }
        loop {
            console.line("\nHow will staff learn of messages and alarms?\n1  By email\n2  On the web console, from their own computers\n3  By a call to an extension, with no network")?;
            let tried = match console.choose(3)? {
                1 => by_email(data, console).await,
                2 => by_console(data, console).await,
                _ => by_ringing(data, console).await,
            };
            match tried {
                Ok(true) => return Ok(true),
                Ok(false) => {}
                Err(error) => console.line(format_args!("{error:#}"))?,
            }
            if !console.confirm("That is not proved. Try again, or try another way?")? {
                console.line(
                    "Until `tipring notices test` reaches them, staff may not learn of messages.",
                )?;
                return Ok(false);
            }
        }
    }
}

fn non_empty(answer: &str) -> anyhow::Result<String> {
    ensure!(!answer.is_empty(), "this is needed");
    Ok(answer.to_owned())
}

/// Keeps the setting only if the test notice arrives by it.
async fn try_setting(
    key: &str,
    value: &str,
    data: &SiteData,
    console: &mut CommandIo,
) -> anyhow::Result<bool> {
    data.change(|store| Ok(Settings::change(store, key, Some(value))?))
        .await?;
    let mut tested = run_step(&["notices", "test"], data, console).await;
    if key == "staff.email" && matches!(tested, Ok(true)) {
        tested = console.confirm("Has the mail arrived?");
    }
    if !matches!(tested, Ok(true)) {
        data.change(|store| Ok(Settings::change(store, key, None)?))
            .await?;
    }
    tested
}

async fn by_email(data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
    let to = console.ask("The desk's email address", "", non_empty)?;
    let host = console.ask("Mail server", "", non_empty)?;
    let port = console.ask("Its port", "587", |port| Ok(port.parse::<u16>()?))?;
    let from = console.ask("The sender's address", &to, non_empty)?;
    let user = console.ask("User name, if it needs one", "", |user| Ok(user.to_owned()))?;
    let options = [
        format!("--host={host}"),
        format!("--port={port}"),
        format!("--from={from}"),
        format!("--user={user}"),
    ];
    let options = options
        .iter()
        .map(String::as_str)
        .filter(|option| !option.ends_with('='));
    run_step(
        &Vec::from_iter(
            ["connections", "add", "mail", "email"]
                .into_iter()
                .chain(options),
        ),
        data,
        console,
    )
    .await?;
    try_setting("staff.email", &to, data, console).await
}

async fn by_ringing(data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
    let extension = console.ask("The desk's extension", "", non_empty)?;
    try_setting("staff.extension", &extension, data, console).await
}

async fn by_console(data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
    open_to_lan(data, console).await?;
    run_step(&["notices", "test"], data, console).await?;
    if data
        .ask_daemon(&tipring_daemon::ControlRequest::Alarms)
        .await?
        .is_none()
    {
        console.line(
            "Start `tipring run`, and log in from the desk. The Today page shows the test notice.",
        )?;
        return Ok(true);
    }
    console.confirm("Log in from the desk. Does the Today page show the test notice?")
}

fn switch_lan_on(store: &Store) -> anyhow::Result<()> {
    if Settings::load(store)?.web.port.is_none() {
        Settings::change(store, "web.port", Some(WEB_PORT))?;
    }
    Ok(Settings::change(store, "web.lan", Some("true"))?)
}

/// Gives the desk a log-in, and says where to use it.
pub async fn open_to_lan(data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
    let name = console.ask("The desk's user name", "desk", non_empty)?;
    let verb = if data.store()?.find_account(&name)?.is_some() {
        "password"
    } else {
        "add"
    };
    run_step(&["users", verb, "--", &name], data, console).await?;
    data.change(switch_lan_on).await?;
    run_step(&["web", "show"], data, console).await?;
    run_step(&["network", "show"], data, console)
        .await
        .map(drop)
}
