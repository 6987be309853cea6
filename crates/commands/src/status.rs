//! `tipring status`. An open page asks for it often, so it reads little and writes nothing.

pub(super) mod warnings;

use jiff::Timestamp;
use serde::Serialize;

use super::{CommandIo, SiteData, alarms, approvals};
use tipring_daemon::ControlRequest;
use tipring_runner::{Alarm, LiveCall, LiveSnapshot};
use tipring_store::{Approval, Message, NoticeStatus, Store, StoreError};
use warnings::SetupWarning;

const LATEST_MESSAGES: u32 = 5;
const LATEST_NOTICES: usize = 3;
const NOTICES_READ: u32 = 30;

#[derive(Serialize)]
struct SiteStatus {
    running: bool,
    site: String,
    time_zone: Option<String>,
    now: String,
    /// The site has a flow.
    set_up: bool,
    lines: Vec<LineOverview>,
    calls: Vec<LiveCall>,
    alarms: Vec<Alarm>,
    warnings: Vec<SetupWarning>,
    #[serde(flatten)]
    waiting: WaitingForStaff,
}

#[derive(Default, Serialize)]
struct WaitingForStaff {
    approvals: Vec<Approval>,
    /// The last day's, newest first, apart from those of messages.
    notices: Vec<NoticeStatus>,
    new_messages: u32,
    /// The latest that are not done, newest first.
    messages: Vec<Message>,
}

#[derive(Serialize)]
struct LineOverview {
    name: String,
    state: &'static str,
    flow: Option<String>,
    /// Why it is down.
    cause: Option<String>,
}

/// `None` if no daemon is running.
pub(super) async fn live_status(data: &SiteData) -> anyhow::Result<Option<LiveSnapshot>> {
    let reply = data.ask_daemon(&ControlRequest::Glance).await?;
    Ok(reply.map(|it| serde_json::from_str(&it)).transpose()?)
}

pub(super) async fn execute(data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
    let (services, glance) = (data.services()?, live_status(data).await?);
    let (store, running, now) = (&services.store, glance.is_some(), services.now());
    let glance = glance.unwrap_or_default();
    let line = |name: String| {
        let flow = store.routed_flow(&name)?;
        let (state, cause) = match glance.lines.get(&name) {
            _ if glance.calls.iter().any(|call| call.head.line == name) => ("busy", None),
            Some(None) if flow.is_none() => ("unrouted", None),
            Some(None) => ("ready", None),
            fault => ("down", fault.cloned().flatten()),
        };
        anyhow::Ok(LineOverview {
            name,
            state,
            flow,
            cause,
        })
    };
    // Damage to the calls' file has its own alarm, which must still be seen.
    let waiting = waiting(store, &glance, now.timestamp()).unwrap_or_default();
    let status = SiteStatus {
        running,
        site: services.settings.site.name.clone(),
        time_zone: now.time_zone().iana_name().map(str::to_owned),
        now: now.strftime("%FT%T%:z").to_string(),
        set_up: !store.flows()?.is_empty(),
        lines: (store.lines()?.into_iter().map(line)).collect::<Result<_, _>>()?,
        calls: glance.calls,
        alarms: alarms::active(data).await?,
        warnings: warnings::all(store, &services.settings)?,
        waiting,
    };
    Ok(console.item(&status, SiteStatus::summary)?)
}

fn waiting(
    store: &Store,
    glance: &LiveSnapshot,
    now: Timestamp,
) -> Result<WaitingForStaff, StoreError> {
    let is_recent = |at: Timestamp| now.duration_since(at).as_hours() < 24;
    let notices = store.notices(NOTICES_READ)?.into_iter().rev();
    let notices =
        notices.filter(|it| it.notice.message.is_none() && it.at.parse().is_ok_and(is_recent));
    Ok(WaitingForStaff {
        approvals: approvals::pending(store, glance)?,
        notices: notices.take(LATEST_NOTICES).collect(),
        new_messages: store.new_messages()?,
        messages: store.messages_to_do(LATEST_MESSAGES)?,
    })
}

impl SiteStatus {
    fn summary(&self) -> String {
        let daemon = if self.running { "running" } else { "stopped" };
        let mut text = vec![format!("daemon: {daemon}")];
        text.extend(self.lines.iter().map(|line| {
            let about = line.cause.as_ref().or(line.flow.as_ref());
            let about = about.map(|it| format!(" ({it})")).unwrap_or_default();
            format!("line {}: {}{about}", line.name, line.state)
        }));
        text.extend(self.calls.iter().map(|LiveCall { head, seconds, .. }| {
            let caller = head.caller.as_deref().unwrap_or("withheld");
            format!("call {}: {caller}, {seconds} s", head.id)
        }));
        text.extend(
            (self.waiting.approvals.iter())
                .map(|it| format!("approval {}: {}", it.id, it.question)),
        );
        text.extend(self.alarms.iter().map(|it| format!("alarm: {}", it.text)));
        text.extend((self.warnings.iter()).map(|it| format!("warning: {}", it.text)));
        text.push(format!("new messages: {}", self.waiting.new_messages));
        text.join("\n")
    }
}
