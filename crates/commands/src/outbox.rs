//! `tipring outbox`: the queue of mail, texts and requests that calls send out.

use tipring_flow::text_of;
use tipring_store::{OutboxItem, Store};

use crate::prelude::*;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List what waits, what was sent, and what needs attention, oldest first
    List {
        /// Only the latest N
        #[arg(long, value_name = "N")]
        last: Option<u32>,
        /// Only the items in these states
        #[arg(long, value_delimiter = ',', value_parser = ["waiting", "sending", "sent", "refused", "unknown", "expired"])]
        state: Vec<String>,
    },
    /// Show an item, with its secrets masked
    Show { id: i64 },
    /// Send items now, or again. Check first whether an unknown one took effect
    Retry {
        #[arg(required_unless_present = "refused")]
        id: Vec<i64>,
        /// Every refused item
        #[arg(long, conflicts_with = "id")]
        refused: bool,
    },
    /// Erase items
    Delete {
        #[arg(required = true)]
        id: Vec<i64>,
    },
}

handlers!(Command, |data, out| {
    Admin: List { state, last } -> OutboxItem => {
        out.list(data.store()?.latest_in_outbox(&state, last)?, summary)?
    },
    Admin: Show { id } -> OutboxItem => {
        let item = data.store()?.outbox_item(id)?;
        let fields = serde_json::to_value(&item)?;
        out.item(&item, |_| format!("{fields:#}"))?
    },
    Admin: Retry { id, refused } => retry(id, refused, data, out).await?,
    Admin: Delete { id } => {
        data.store()?; // Reports a wrong data folder, which a change would create.
        data.change(|store| Ok(id.iter().try_for_each(|id| store.delete_item(*id)))).await??
    },
});

async fn retry(
    mut ids: Vec<i64>,
    refused: bool,
    data: &SiteData,
    out: &mut CommandIo,
) -> Result<()> {
    let store = data.store()?;
    if refused {
        let items = store.outbox()?.into_iter();
        ids.extend(items.filter(|it| it.state == "refused").map(|it| it.id));
    }
    // Correcting an address or a connection resends refused mail, perhaps just before this command.
    let was_resent = |it: OutboxItem| {
        it.shown["kind"] == "email"
            && (it.state == "sending" || it.state == "sent" && it.attempts > 1)
    };
    let (resent, ids): (Vec<i64>, Vec<i64>) =
        (ids.into_iter()).partition(|id| store.outbox_item(*id).is_ok_and(was_resent));
    for id in resent {
        let state = store.outbox_item(id)?.state;
        out.line(format_args!("item {id} is already {state}"))?;
    }
    // The daemon is told even if one id is wrong, since those before it are now due.
    let retry = |store: &Store| Ok(ids.iter().try_for_each(|id| store.retry_item(*id)));
    data.change(retry).await??;
    Ok(out.line(format_args!("items now waiting: {}", ids.len()))?)
}

fn summary(item: &OutboxItem) -> String {
    let [kind, to, via] = ["kind", "to", "via"].map(|name| text_of(&item.shown[name]));
    let mut line = format!("{}  {}  {:<7}  {kind}", item.id, item.posted_at, item.state);
    let details = [
        ("  ", Some(&to)),
        ("  via ", Some(&via)),
        ("  next try ", item.next_try_at.as_ref()),
        ("\n    ", item.note.as_ref()),
    ];
    for (prefix, detail) in details {
        if let Some(detail) = detail.filter(|detail| !detail.is_empty()) {
            line += prefix;
            line += detail;
        }
    }
    line
}
