//! `tipring outbox`.

use clap::Subcommand;

use super::{CommandIo, SiteData};
use tipring_flow::text_of;
use tipring_store::{OutboxItem, Store};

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

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let store = data.store()?;
        match self {
            Command::List { state, last } => {
                console.list(&store.latest_in_outbox(&state, last)?, summary)?
            }
            Command::Show { id } => {
                console.item(&store.outbox_item(id)?, |item| {
                    format!("{:#}", serde_json::json!(item))
                })?;
            }
            Command::Retry { mut id, refused } => {
                if refused {
                    let items = store.outbox()?.into_iter();
                    id.extend(items.filter(|it| it.state == "refused").map(|it| it.id));
                }
                // Correcting an address or a connection sends refused mail, perhaps just before this.
                let has_mended = |it: OutboxItem| {
                    it.shown["kind"] == "email"
                        && (it.state == "sending" || it.state == "sent" && it.attempts > 1)
                };
                let (gone, id): (Vec<i64>, Vec<i64>) =
                    (id.into_iter()).partition(|id| store.outbox_item(*id).is_ok_and(has_mended));
                for id in gone {
                    let state = store.outbox_item(id)?.state;
                    console.line(format_args!("item {id} is already {state}"))?;
                }
                // The daemon is told even if one id is wrong, since those before it are now due.
                let retry = |store: &Store| Ok(id.iter().try_for_each(|id| store.retry_item(*id)));
                data.change(retry).await??;
                console.line(format_args!("items now waiting: {}", id.len()))?;
            }
            Command::Delete { id } => {
                let delete =
                    |store: &Store| Ok(id.iter().try_for_each(|id| store.delete_item(*id)));
                data.change(delete).await??;
            }
        }
        Ok(())
    }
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
    for (lead, detail) in details {
        if let Some(detail) = detail.filter(|detail| !detail.is_empty()) {
            line += lead;
            line += detail;
        }
    }
    line
}
