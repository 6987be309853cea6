//! `tipring callers`: the lists of blocked and allowed phone numbers.

use tipring_site::{ListedCaller, caller_pattern};

use crate::prelude::*;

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

handlers!(Command, |data, out| {
    Desk: List { limit, offset } -> ListedCaller => {
        let all = data.store()?.listed_callers()?;
        out.list(all.iter().skip(offset).take(limit.unwrap_or(usize::MAX)), summary)?
    },
    Desk: Block(caller) -> ListedCaller => out.item(&caller.save(true, data).await?, summary)?,
    Desk: Allow(caller) -> ListedCaller => out.item(&caller.save(false, data).await?, summary)?,
    Desk: Remove { number } => remove(parse_number(&number)?, data, out).await?,
});

fn parse_number(written: &str) -> Result<String> {
    Ok(caller_pattern(written).map_err(|fault| CommandError::at("number", fault))?)
}

impl CallerArgs {
    async fn save(self, blocked: bool, data: &SiteData) -> Result<ListedCaller> {
        let listed = ListedCaller {
            number: parse_number(&self.number)?,
            blocked,
            note: self.note.filter(|note| !note.trim().is_empty()),
        };
        ensure!(
            (listed.note.iter()).all(|note| note.chars().count() <= MAX_NOTE_CHARS),
            "a note has at most {MAX_NOTE_CHARS} characters"
        );
        let entry = [(listed.number.clone(), Some(listed.clone()))];
        data.change(|store| Ok(store.list_callers(&entry)?)).await?;
        Ok(listed)
    }
}

async fn remove(number: String, data: &SiteData, out: &mut CommandIo) -> Result<()> {
    let removed = data.change(|store| {
        ensure!(
            store.list_callers(&[(number.clone(), None)])?,
            advised(
                format!("{number} is on neither list"),
                "`tipring callers list` shows them"
            )
        );
        Ok(())
    });
    removed.await?;
    Ok(out.line(format_args!("removed {number}"))?)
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
