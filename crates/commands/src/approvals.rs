//! `tipring approvals`: the yes-or-no questions that calls put to staff, and the answers to them.

use tipring_daemon::ControlRequest;
use tipring_runner::LiveSnapshot;
use tipring_store::{Approval, Store, StoreError};

use crate::prelude::*;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the questions on which calls are holding
    List,
    /// Say yes
    Approve { id: i64 },
    /// Say no
    Refuse { id: i64 },
}

handlers!(Command, |data, out| {
    Desk: List -> Approval => {
        let (store, live) = (data.store()?, data.live_snapshot().await?);
        out.list(pending(&store, &live.unwrap_or_default())?, summary)?
    },
    Desk: Approve { id } => decide(id, true, data).await?,
    Desk: Refuse { id } => decide(id, false, data).await?,
});

/// The stored approvals on which the daemon says that a call is still waiting.
pub(crate) fn pending(store: &Store, live: &LiveSnapshot) -> Result<Vec<Approval>, StoreError> {
    let mut approvals = store.approvals()?;
    approvals.retain(|it| live.approvals.contains(&it.id));
    Ok(approvals)
}

fn summary(it: &Approval) -> String {
    let (id, call, seconds) = (it.id, &it.call, it.seconds_left);
    format!("{id}  call {call}  {seconds} s left\n    {}", it.question)
}

async fn decide(id: i64, approved: bool, data: &SiteData) -> Result<()> {
    data.store()?; // Reports a wrong data folder.
    let request = ControlRequest::Decide { id, approved };
    ensure!(
        data.ask_daemon(&request).await?.as_deref() == Some("true"),
        advised(
            format!(
                "no call is waiting on approval {id}, so this changed nothing: the call has ended, its time ran out, or it was already decided"
            ),
            "`tipring approvals list` shows those that are open"
        )
    );
    Ok(())
}
