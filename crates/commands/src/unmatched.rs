//! `tipring unmatched`.

use clap::Subcommand;

use super::{CommandIo, SiteData};

#[derive(Subcommand)]
pub(super) enum Command {
    /// List what callers said that no intent or knowledge matched, the commonest first
    List {
        /// The most to show
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
        /// How many to skip
        #[arg(long, value_name = "N", default_value_t = 0)]
        offset: u32,
    },
    /// Take words off the list, until a caller says them again
    Dismiss { id: i64 },
}

impl Command {
    pub fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let store = data.store()?;
        match self {
            Command::List { limit, offset } => console
                .list(&store.unmatched(limit, offset)?, |it| {
                    format!("{}  {}  x{}  {}", it.id, it.flow, it.times, it.words)
                })?,
            Command::Dismiss { id } => store.dismiss_unmatched(id)?,
        }
        Ok(())
    }
}
