//! `tipring calls erase` and `tipring messages delete`: removing a caller's data for good.

use std::time::Duration;

use tipring_site::PhoneNumber;
use tipring_store::{Erasure, ErasureCounts, ErasureSubject, Mention, Store};

use crate::prelude::*;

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

#[derive(Serialize, JsonSchema)]
pub(crate) struct ErasureReport {
    #[serde(flatten)]
    count: ErasureCounts,
    dry_run: bool,
    /// Other people's calls that hold the number.
    others: Vec<Mention>,
    /// Other callers whose remembered values hold the number.
    remembered_for: Vec<String>,
    /// Where copies may remain.
    unreached: Vec<String>,
}

/// Whether the word begins with a date and a time, as a call's id does. Digits alone do not tell an id from a number.
fn is_like_call_id(word: &str) -> bool {
    word.split('-').map(str::len).take(2).eq([8, 6]) && word.split('-').count() > 2
}

impl Erase {
    fn subject(&self, store: &Store) -> Result<ErasureSubject> {
        if !self.what.iter().any(|word| is_like_call_id(word)) {
            return PhoneNumber::parse(&self.what.join(" "), store.country()?)
                .map(ErasureSubject::Caller)
                .context("give a phone number, such as 202-555-0123, or a call's id");
        }
        for id in &self.what {
            ensure!(
                store.holds_call(id)?,
                advised(
                    format!("no call has the id `{id}`"),
                    "`tipring calls list` shows the log"
                )
            );
        }
        Ok(ErasureSubject::Calls(self.what.clone()))
    }

    pub async fn execute(self, data: &SiteData) -> Result<ErasureReport> {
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
        let unreached = (!self.dry_run).then(|| store.erase(&plan)).transpose()?;
        Ok(ErasureReport {
            count,
            dry_run: self.dry_run,
            others: plan.mentions,
            remembered_for: plan.remembered_for,
            unreached: unreached.unwrap_or_default(),
        })
    }
}

pub(super) async fn delete_message(id: i64, data: &SiteData, out: &mut CommandIo) -> Result<()> {
    let store = data.store()?;
    let plan = store.plan_erasure(store.message_subject(id)?)?;
    wait_for_calls_to_end(data, &plan).await?;
    let unreached = store.erase(&plan)?;
    Ok(unreached.iter().try_for_each(|note| out.line(note))?)
}

/// A call in progress would be stored again after its erasure, and blocking that would lose what its caller has yet to say.
async fn wait_for_calls_to_end(data: &SiteData, plan: &Erasure) -> Result<()> {
    let mut polls = 0;
    while let Some(live) = data.live_snapshot().await? {
        let Some(id) = live.unfinished.iter().find(|id| plan.calls.contains(id)) else {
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

impl ErasureReport {
    pub fn text(&self) -> String {
        let it = &self.count;
        let verb = match self.dry_run {
            true => "would erase",
            false => "erased",
        };
        let mut lines = vec![format!(
            "{verb} {} calls, {} messages ({} not done), {} recordings, {} remembered values, {} outbox items ({} not sent), {} approvals and {} notices",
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
