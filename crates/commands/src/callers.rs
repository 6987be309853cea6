//! `tipring callers`.

use anyhow::{anyhow, ensure};
use clap::{Args, Subcommand};

use super::{CommandIo, SiteData};
use tipring_site::{ListedCaller, caller_pattern};

const MAX_NOTE_CHARS: usize = 200;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Show both lists, the latest entry first
    List {
        /// The most to show [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// How many to skip
        #[arg(long, value_name = "N", default_value_t = 0)]
        offset: usize,
    },
    /// Turn a caller away
    Block(CallerArgs),
    /// Let a caller past the press-1 screen, and past a blocked prefix
    Allow(CallerArgs),
    /// Take an entry off either list
    Remove { number: String },
}

#[derive(Args)]
pub(super) struct CallerArgs {
    /// A number in any spelling, a prefix such as '0900*', or `withheld`
    number: String,
    /// Who it is, or why
    #[arg(long)]
    note: Option<String>,
}

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let (written, listing) = match self {
            Command::List { limit, offset } => {
                let all = data.store()?.listed_callers()?;
                let mut page = all.iter().skip(offset).take(limit.unwrap_or(usize::MAX));
                return Ok(page.try_for_each(|listed| console.item(listed, summary))?);
            }
            Command::Block(CallerArgs { number, note }) => (number, Some((true, note))),
            Command::Allow(CallerArgs { number, note }) => (number, Some((false, note))),
            Command::Remove { number } => (number, None),
        };
        let number = caller_pattern(&written).map_err(|fault| anyhow!(fault))?;
        let entry = listing.map(|(blocked, note)| ListedCaller {
            number: number.clone(),
            blocked,
            note: note.filter(|note| !note.trim().is_empty()),
        });
        let mut notes = entry.iter().flat_map(|entry| &entry.note);
        ensure!(
            notes.all(|note| note.chars().count() <= MAX_NOTE_CHARS),
            "a note has at most {MAX_NOTE_CHARS} characters"
        );
        let changed = data.change(|store| {
            let was_listed = store.list_callers(&[(number.clone(), entry.clone())])?;
            ensure!(
                was_listed || entry.is_some(),
                "{number} is on neither list; `tipring callers list` shows them"
            );
            Ok(())
        });
        changed.await?;
        match entry {
            Some(entry) => Ok(console.item(&entry, summary)?),
            None => Ok(console.line(format_args!("removed {number}"))?),
        }
    }
}

fn summary(listed: &ListedCaller) -> String {
    let list = if listed.blocked { "blocked" } else { "allowed" };
    let line = format!(
        "{list}  {}  {}",
        listed.number,
        listed.note.as_deref().unwrap_or_default()
    );
    line.trim_end().to_owned()
}
