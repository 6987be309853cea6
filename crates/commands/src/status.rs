//! `tipring status`: the lines, live calls, alarms and what waits for staff.
//! Every open page polls it, so it reads little and writes nothing.

pub(super) mod warnings;

use jiff::Timestamp;
use tipring_runner::{Alarm, LiveCall, LiveSnapshot};
use tipring_store::{Approval, Message, NoticeStatus, Store};

use crate::prelude::*;
use crate::{alarms, approvals, date_argument};
use warnings::SetupWarning;

const LATEST_MESSAGES: u32 = 5;
const LATEST_NOTICES: usize = 3;
const NOTICES_READ: u32 = 30;

#[derive(Serialize, JsonSchema)]
pub(crate) struct SiteStatus {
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

#[derive(Default, Serialize, JsonSchema)]
struct WaitingForStaff {
    approvals: Vec<Approval>,
    /// The last day's, newest first, apart from those of messages.
    notices: Vec<NoticeStatus>,
    new_messages: u32,
    /// The latest that are not done, newest first.
    messages: Vec<Message>,
}

#[derive(Serialize, JsonSchema)]
struct LineOverview {
    name: String,
    #[schemars(extend("enum" = ["ready", "busy", "unrouted", "down"]))]
    state: &'static str,
    flow: Option<String>,
    /// Why it is down.
    cause: Option<String>,
}

pub(super) async fn execute(data: &SiteData, out: &mut Output<SiteStatus>) -> Result<()> {
    let (services, live) = (data.services()?, data.live_snapshot().await?);
    let (store, running, now) = (&services.store, live.is_some(), services.now());
    let live = live.unwrap_or_default();
    let line = |name: String| {
        let flow = store.routed_flow(&name)?;
        let (state, cause) = match live.lines.get(&name) {
            _ if live.calls.iter().any(|call| call.head.line == name) => ("busy", None),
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
    // A damaged calls database has its own alarm, which must still be shown.
    let waiting = waiting(store, &live, now.timestamp()).unwrap_or_default();
    let status = SiteStatus {
        running,
        site: services.settings.site.name.clone(),
        time_zone: now.time_zone().iana_name().map(str::to_owned),
        now: date_argument::with_offset(&now),
        set_up: !store.flows()?.is_empty(),
        lines: (store.lines()?.into_iter().map(line)).collect::<Result<_, _>>()?,
        calls: live.calls,
        alarms: alarms::active(data).await?,
        warnings: warnings::all(store, &services.settings)?,
        waiting,
    };
    Ok(out.item(&status, SiteStatus::summary)?)
}

fn waiting(store: &Store, live: &LiveSnapshot, now: Timestamp) -> Result<WaitingForStaff> {
    let is_recent = |at: Timestamp| now.duration_since(at).as_hours() < 24;
    let notices = store.notices(NOTICES_READ)?.into_iter().rev();
    let notices =
        notices.filter(|it| it.notice.message.is_none() && it.at.parse().is_ok_and(is_recent));
    Ok(WaitingForStaff {
        approvals: approvals::pending(store, live)?,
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
        let approvals = self.waiting.approvals.iter();
        text.extend(approvals.map(|it| format!("approval {}: {}", it.id, it.question)));
        text.extend(self.alarms.iter().map(|it| format!("alarm: {}", it.text)));
        text.extend((self.warnings.iter()).map(|it| format!("warning: {}", it.text)));
        text.push(format!("new messages: {}", self.waiting.new_messages));
        text.join("\n")
    }
}
