//! `tipring notices`: lists the mail and calls that told staff of something, and sends a test notice.

use std::time::{Duration, Instant};

use tipring_daemon::ControlRequest;
use tipring_store::NoticeStatus;

use crate::directory::find_person;
use crate::prelude::*;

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

#[derive(Serialize, JsonSchema)]
struct NoticeTest {
    passed: bool,
    email: Option<String>,
    mail: Option<String>,
    extension: Option<String>,
    ring: Option<String>,
    /// What happened to the mail and to the call, in words.
    result: Vec<String>,
}

handlers!(Command, |data, out| {
    Desk: List { last } -> NoticeStatus => out.list(data.store()?.notices(last)?, summary)?,
    Desk: Test { person } -> NoticeTest => {
        let test = test(person.as_deref(), data, out).await?;
        out.fail_if(!test.passed);
        out.item(&test, |it| it.result.join("\n"))?
    },
});

fn summary(sent: &NoticeStatus) -> String {
    let urgent = if sent.notice.urgent { "urgent  " } else { "" };
    let (summary, outcome) = (&sent.notice.summary, &sent.outcome);
    format!("{}  {}  {urgent}{summary}  {outcome}", sent.id, sent.at)
}

async fn test(person: Option<&str>, data: &SiteData, out: &mut CommandIo) -> Result<NoticeTest> {
    let services = data.services()?;
    let person = person.map(|written| find_person(&services.store, written));
    let sending = services.test_notice(person.transpose()?.map(|it| it.id));
    let (mut sent, mail_error) = sending.await.context("the test notice was not sent")?;
    let mut result = Vec::new();
    match (mail_error, &sent.email) {
        (Some(error), _) if sent.extension.is_none() => {
            return Err(error).context("the test notice was not sent");
        }
        (Some(error), _) => result.push(format!("the test mail was not sent: {error}")),
        (None, Some(to)) => result.push(format!(
            "the mail server took a test mail to {to}; check that it arrives"
        )),
        (None, None) => {}
    }
    if sent.is_mailed() {
        let _has_its_own_alarm = services.store.retry_mail_now();
    }
    let is_running = !matches!(data.ask_daemon(&ControlRequest::Reload).await, Ok(None));
    if let Some(extension) = sent.extension.clone() {
        if is_running && !out.is_json {
            out.line(format_args!("ringing {extension}; answer, and press 1"))?;
            out.flush()?;
        }
        let deadline = Instant::now() + RING_TIMEOUT;
        while is_running && sent.ring.as_deref() == Some("waiting") && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(200)).await;
            sent = services.store.notice(sent.id)?;
        }
        result.push(match sent.ring.as_deref() {
            Some("confirmed") => format!("{extension} was rung, and confirmed the notice"),
            Some("waiting") if is_running => format!("{extension} has not been rung, as no line was free or able to dial it; it will be when one is"),
            Some("waiting") => format!("{extension} will be rung once `tipring run` has started; `tipring notices list` shows the result"),
            _ => format!("nobody at {extension} pressed 1; check the extension, and that the line can dial it"),
        });
    }
    if result.is_empty() {
        result.push("staff will see messages and alarms only on the console; to be mailed or rung, set `staff.email` or `staff.extension`".to_owned());
    }
    let is_rung = !is_running || sent.ring.as_deref().is_none_or(|ring| ring == "confirmed");
    Ok(NoticeTest {
        passed: is_rung && (sent.email.is_none() || sent.is_mailed()),
        email: sent.email,
        mail: sent.mail,
        extension: sent.extension,
        ring: sent.ring,
        result,
    })
}
