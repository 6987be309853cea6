//! `tipring notices`.

use std::time::Duration;

use anyhow::Context;
use clap::Subcommand;
use serde_json::{Value, json};

use super::{CommandIo, SiteData, messages};
use tipring_daemon::ControlRequest;
use tipring_store::NoticeStatus;

/// Long enough to dial, ring out, and say the notice twice.
const RING_TIMEOUT: Duration = Duration::from_secs(100);

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the notices to staff and what came of each, oldest first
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
    /// False if a way failed its test.
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
        match self {
            Command::List { last } => console.list(&data.store()?.notices(last)?, summary)?,
            Command::Test { person } => return test(person.as_deref(), data, console).await,
        }
        Ok(true)
    }
}

fn summary(told: &NoticeStatus) -> String {
    let urgent = if told.notice.urgent { "urgent  " } else { "" };
    let NoticeStatus {
        id, at, outcome, ..
    } = told;
    format!("{id}  {at}  {urgent}{}  {outcome}", told.notice.summary)
}

pub(super) async fn test(
    person: Option<&str>,
    data: &SiteData,
    console: &mut CommandIo,
) -> anyhow::Result<bool> {
    let services = data.services()?;
    let person = person
        .map(|written| messages::find_person(&services.settings.site, written))
        .transpose()?;
    let (mut told, unmailed) = services
        .test_notice(person.map(|it| it.id))
        .await
        .context("the test notice was not sent")?;
    let mut seen = Vec::new();
    match (unmailed, &told.email) {
        (Some(error), _) if told.extension.is_none() => {
            return Err(error).context("the test notice was not sent");
        }
        (Some(error), _) => seen.push(format!("the test mail was not sent: {error}")),
        (None, Some(to)) => seen.push(format!(
            "the mail server took a test mail to {to}; check that it arrives"
        )),
        (None, None) => {}
    }
    if told.is_mailed() {
        let _has_its_own_alarm = services.store.retry_mail_now();
    }
    let is_running = data
        .ask_daemon(&ControlRequest::Reload)
        .await
        .map_or(true, |reply| reply.is_some());
    if let Some(extension) = told.extension.clone() {
        if is_running && !console.is_json {
            console.line(format_args!("ringing {extension}; answer, and press 1"))?;
            console.flush()?;
        }
        let deadline = tokio::time::Instant::now() + RING_TIMEOUT;
        while is_running
            && told.ring.as_deref() == Some("waiting")
            && tokio::time::Instant::now() < deadline
        {
            tokio::time::sleep(Duration::from_millis(200)).await;
            told = services.store.notice(told.id)?;
        }
        seen.push(match told.ring.as_deref() {
            Some("confirmed") => format!("{extension} was rung, and confirmed the notice"),
            Some("waiting") if is_running => format!("{extension} has not been rung, as no line was free or able to dial it; it will be when one is"),
            Some("waiting") => format!("{extension} will be rung once `tipring run` has started; `tipring notices list` shows the result"),
            _ => format!("nobody at {extension} pressed 1; check the extension, and that the line can dial it"),
        });
    }
    if seen.is_empty() {
        seen.push("staff will see messages and alarms only on the console; to be mailed or rung, set `staff.email` or `staff.extension`".to_owned());
    }
    let is_rung = !is_running || told.ring.as_deref().is_none_or(|ring| ring == "confirmed");
    let passed = is_rung && (told.email.is_none() || told.is_mailed());
    let result = json!({ "passed": passed, "email": told.email, "mail": told.mail, "extension": told.extension, "ring": told.ring, "result": seen });
    console.item(&result, |_: &Value| seen.join("\n"))?;
    Ok(passed)
}
