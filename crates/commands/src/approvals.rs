//! `tipring approvals`.

use anyhow::ensure;
use clap::Subcommand;

use super::{CommandIo, SiteData, status};
use tipring_daemon::ControlRequest;
use tipring_runner::LiveSnapshot;
use tipring_store::{Approval, Store, StoreError};

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the questions on which calls are holding
    List,
    /// Say yes
    Approve { id: i64 },
    /// Say no
    Refuse { id: i64 },
}

/// Those for which the daemon says that a call is waiting.
pub(super) fn pending(store: &Store, glance: &LiveSnapshot) -> Result<Vec<Approval>, StoreError> {
    let mut asked = store.approvals()?;
    asked.retain(|it| glance.approvals.contains(&it.id));
    Ok(asked)
}

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let store = data.store()?;
        let (id, approved) = match self {
            Command::List => {
                let glance = status::live_status(data).await?.unwrap_or_default();
                return Ok(console.list(&pending(&store, &glance)?, |it| {
                    let (id, call, seconds) = (it.id, &it.call, it.seconds_left);
                    format!("{id}  call {call}  {seconds} s left\n    {}", it.question)
                })?);
            }
            Command::Approve { id } => (id, true),
            Command::Refuse { id } => (id, false),
        };
        let reply = data
            .ask_daemon(&ControlRequest::Decide { id, approved })
            .await?;
        ensure!(
            reply.as_deref() == Some("true"),
            "no call is waiting on approval {id}, so this changed nothing: the call has ended, its time ran out, or it was already decided; `tipring approvals list` shows those that are open"
        );
        Ok(())
    }
}
