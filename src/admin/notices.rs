//! `tipring notices`.

use std::time::Duration;

use anyhow::Context;
use clap::Subcommand;
use serde_json::{Value, json};

use super::{Console, Data, messages};
use crate::daemon::Request;
use crate::store::Told;

/// Long enough to dial, ring out, and say the notice twice.
const RING_LIMIT: Duration = Duration::from_secs(100);

#[derive(Subcommand)]
pub(super) enum Command {
    /// List what staff have been told, oldest first
    List {
        /// How many of the latest
        #[arg(long, value_name = "N", default_value_t = 50)]
        last: u32,
    },
    /// Send a test notice in each way that the site has, and say what came of it
    Test {
        /// By default, the desk
        person: Option<String>,
    },
}

impl Command {
    /// False if a test rang and nobody confirmed it.
    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<bool> {
        match self {
            Command::List { last } => console.list(&data.read()?.notices(last)?, summary)?,
            Command::Test { person } => return test(person.as_deref(), data, console).await,
        }
        Ok(true)
    }
}

fn summary(told: &Told) -> String {
    let email = told.email.as_ref().map(|to| format!("  posted to {to}"));
    let ring = told.extension.as_ref().zip(told.ring.as_ref());
    let ring = ring.map(|(extension, ring)| format!("  ringing {extension}: {ring}"));
    let urgent = if told.notice.urgent { "urgent  " } else { "" };
    format!(
        "{}  {}  {urgent}{}{}{}",
        told.id,
        told.at,
        told.notice.summary,
        email.unwrap_or_default(),
        ring.unwrap_or_default()
    )
}

pub(super) async fn test(
    person: Option<&str>,
    data: &Data,
    console: &mut Console,
) -> anyhow::Result<bool> {
    let office = data.office()?;
    let person = person
        .map(|written| messages::person(&office.settings.site, written))
        .transpose()?;
    let mut told = office
        .test_notice(person.map(|it| it.id))
        .await
        .context("the test notice was not sent")?;
    let mut seen = Vec::from_iter(
        told.email
            .iter()
            .map(|to| format!("the mail server took a test mail to {to}; check that it arrives")),
    );
    let is_running = data
        .ask(&Request::Reload)
        .await
        .map_or(true, |reply| reply.is_some());
    if let Some(extension) = told.extension.clone() {
        if is_running && !console.is_json {
            console.line(format_args!("ringing {extension}; answer, and press 1"))?;
            console.flush()?;
        }
        let deadline = tokio::time::Instant::now() + RING_LIMIT;
        while is_running
            && told.ring.as_deref() == Some("waiting")
            && tokio::time::Instant::now() < deadline
        {
            tokio::time::sleep(Duration::from_millis(200)).await;
            told = office.store.notice(told.id)?;
        }
        seen.push(match told.ring.as_deref() {
            Some("confirmed") => format!("{extension} was rung, and confirmed the notice"),
            Some("waiting") if is_running => format!("no line was free; {extension} will be rung when one is"),
            Some("waiting") => format!("{extension} will be rung once `tipring run` has started; `tipring notices list` shows the result"),
            _ => format!("nobody at {extension} pressed 1; check the extension, and that the line can dial it"),
        });
    }
    if seen.is_empty() {
        seen.push("staff will see messages and alarms only on the console; to be mailed or rung, set `staff.email` or `staff.extension`".to_owned());
    }
    let passed = !is_running || told.ring.as_deref().is_none_or(|ring| ring == "confirmed");
    let result = json!({ "passed": passed, "email": told.email, "extension": told.extension, "ring": told.ring, "result": seen });
    console.item(&result, |_: &Value| seen.join("\n"))?;
    Ok(passed)
}
