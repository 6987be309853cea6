//! `tipring approvals`.

use clap::Subcommand;

use super::{Console, Data};

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the questions on which calls are holding
    List,
    /// Say yes
    Approve { id: i64 },
    /// Say no
    Refuse { id: i64 },
}

impl Command {
    pub fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        let store = data.read()?;
        match self {
            Command::List => console.list(&store.approvals()?, |it| {
                let (id, call, seconds) = (it.id, &it.call, it.seconds_left);
                format!("{id}  call {call}  {seconds} s left\n    {}", it.question)
            })?,
            Command::Approve { id } => store.decide_approval(id, true)?,
            Command::Refuse { id } => store.decide_approval(id, false)?,
        }
        Ok(())
    }
}
