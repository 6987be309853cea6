//! `tipring unmatched`: what callers said that no intent or knowledge matched.

use tipring_store::UnmatchedPhrase;

use crate::prelude::*;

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

handlers!(Command, |data, out| {
    Desk: List { limit, offset } -> UnmatchedPhrase => {
        let phrases = data.store()?.unmatched(limit, offset)?;
        out.list(phrases, |it| format!("{}  {}  x{}  {}", it.id, it.flow, it.times, it.words))?
    },
    Desk: Dismiss { id } => data.store()?.dismiss_unmatched(id)?,
});
