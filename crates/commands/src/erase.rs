//! `tipring calls erase` and `tipring messages delete`.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::Args;
use serde::Serialize;

use super::{CommandIo, SiteData};
use tipring_daemon::ControlRequest;
use tipring_runner::LiveSnapshot;
use tipring_site::PhoneNumber;
use tipring_store::{Erasure, ErasureCounts, ErasureSubject, Mention, Store};

/// A call that has just ended is still being stored for a moment.
const MAX_POLLS: u32 = 20;
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Args)]
pub(super) struct Erase {
    /// A caller's number in any spelling, or the ids of calls
    #[arg(required = true, value_name = "NUMBER|ID")]
    what: Vec<String>,
    /// Show what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Change nothing unless it comes to this many calls, as --dry-run showed
    #[arg(long, value_name = "CALLS")]
    expect: Option<u32>,
}

#[derive(Serialize)]
struct ErasureReport<'a> {
    #[serde(flatten)]
    count: ErasureCounts,
    dry_run: bool,
    /// Other people's calls that hold the number.
    others: &'a [Mention],
    remembered_for: &'a [String],
    unreached: Vec<String>,
}

/// Whether it begins with a date and a time, as an id does. Some ids are all digits, as a number is.
fn is_like_call_id(word: &str) -> bool {
    word.split('-').map(str::len).take(2).eq([8, 6]) && word.split('-').count() > 2
}

impl Erase {
    fn subject(&self, store: &Store) -> anyhow::Result<ErasureSubject> {
        if !self.what.iter().any(|word| is_like_call_id(word)) {
            return PhoneNumber::parse(&self.what.join(" "), store.country()?)
                .map(ErasureSubject::Caller)
                .context("give a phone number, such as 202-555-0123, or a call's id");
        }
        for id in &self.what {
            ensure!(
                store.holds_call(id)?,
                "no call has the id `{id}`; `tipring calls list` shows the log"
            );
        }
        Ok(ErasureSubject::Calls(self.what.clone()))
    }

    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let store = data.store()?;
        let plan = store.plan_erasure(self.subject(&store)?)?;
        if !self.dry_run {
            wait_for_calls_to_end(data, &plan).await?;
        }
        let count = store.count_erasure(&plan)?;
        if let Some(expected) = self.expect.filter(|calls| *calls != count.calls) {
            bail!(
                "nothing was erased, as the calls now come to {} and not {expected}; look at them again",
                count.calls
            );
        }
        let report = ErasureReport {
            count,
            dry_run: self.dry_run,
            others: &plan.mentions,
            remembered_for: &plan.remembered_for,
            unreached: match self.dry_run {
                true => Vec::new(),
                false => store.erase(&plan)?,
            },
        };
        Ok(console.item(&report, ErasureReport::text)?)
    }
}

pub(super) async fn delete_message(
    id: i64,
    data: &SiteData,
    console: &mut CommandIo,
) -> anyhow::Result<()> {
    let store = data.store()?;
    let plan = store.plan_erasure(store.message_subject(id)?)?;
    wait_for_calls_to_end(data, &plan).await?;
    let unreached = store.erase(&plan)?;
    Ok(unreached.iter().try_for_each(|note| console.line(note))?)
}

/// A call in progress would write itself again. To stop it doing so would lose what its caller has yet to say.
async fn wait_for_calls_to_end(data: &SiteData, plan: &Erasure) -> anyhow::Result<()> {
    let mut polls = 0;
    while let Some(reply) = data.ask_daemon(&ControlRequest::Glance).await? {
        let LiveSnapshot { unfinished, .. } = serde_json::from_str(&reply)?;
        let Some(id) = unfinished.iter().find(|id| plan.calls.contains(id)) else {
            break;
        };
        polls += 1;
        ensure!(
            polls <= MAX_POLLS,
            "nothing was erased, as call {id} is still in progress; try again once it has ended"
        );
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    Ok(())
}

impl ErasureReport<'_> {
    fn text(&self) -> String {
        let it = &self.count;
        let mut lines = vec![format!(
            "{} {} calls, {} messages ({} not done), {} recordings, {} remembered values, {} outbox items ({} not sent), {} approvals and {} notices",
            if self.dry_run {
                "would erase"
            } else {
                "erased"
            },
            it.calls,
            it.messages,
            it.open_messages,
            it.recordings,
            it.contact_values,
            it.outbox_items,
            it.unsent_items,
            it.approvals,
            it.notices
        )];
        if !self.others.is_empty() {
            lines.push("These calls are someone else's or withheld, and hold the number. They are kept; erase any of them with `tipring calls erase ID`:".to_owned());
        }
        lines.extend(self.others.iter().map(|other| {
            let open = match other.open_messages {
                0 => "",
                _ => "  has a message that is not done",
            };
            let caller = other.caller.as_deref().unwrap_or("withheld");
            format!("{}  {caller}{open}\n    {}", other.call, other.excerpt)
        }));
        lines.extend(self.remembered_for.iter().map(|number| {
            format!("What is remembered of {number} holds the number. It goes with the call in which they gave it, or with `tipring calls erase {number}`.")
        }));
        lines.extend(self.unreached.iter().cloned());
        lines.join("\n")
    }
}
