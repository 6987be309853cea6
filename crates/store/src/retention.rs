//! Retention: deletes what is too old, or past a limit of size, in small batches.

use serde::{Deserialize, Serialize};

use super::{DAY_MS, Store, StoreError};

/// A time that was typed in or taken from caller ID may be wrong, so nothing is deleted for this long after.
const CLOCK_MARGIN_MS: i64 = 3_600_000;
const MAX_CONTACT_VALUES: i64 = 200_000;
const MAX_SETTLED_ITEMS: i64 = 10_000;

/// How long what calls leave behind is kept, and how much of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    pub calls_days: u32,
    pub calls: u32,
    pub recordings_days: u32,
    pub recordings_mb: u32,
    pub messages_days: u32,
    pub messages_mb: u32,
    /// Since the caller last rang.
    pub contacts_days: u32,
    /// For notices too.
    pub outbox_days: u32,
}

impl Default for Retention {
    fn default() -> Retention {
        Retention {
            calls_days: 365,
            calls: 200_000,
            recordings_days: 30,
            recordings_mb: 500,
            messages_days: 90,
            messages_mb: 500,
            contacts_days: 365,
            outbox_days: 30,
        }
    }
}

impl Retention {
    pub fn check(&self) -> Result<(), String> {
        let days = [
            self.calls_days,
            self.recordings_days,
            self.messages_days,
            self.contacts_days,
            self.outbox_days,
        ];
        if days.iter().any(|days| !(1..=36_500).contains(days)) {
            Err("must be from 1 to 36500".into())
        } else if [self.calls, self.recordings_mb, self.messages_mb].contains(&0) {
            Err("must be 1 or more".into())
        } else {
            Ok(())
        }
    }
}

/// The rows of a table that may go, as a query for their ids, and the value that it takes.
struct Batch(&'static str, String, i64);

const UNHEARD_CALLS: &str = "(SELECT call FROM messages WHERE state = 'new')";
const SETTLED: &str =
    "state NOT IN ('waiting', 'sending') AND (state != 'refused' OR due_ms IS NULL)";
/// SQL on a notice: it has no mail in the outbox, which deleting it would delete too.
const NO_MAIL: &str = "id NOT IN (SELECT notice FROM outbox WHERE notice IS NOT NULL)";

fn batches(keep: &Retention, now_ms: i64) -> Vec<Batch> {
    let ago = |days: u32| now_ms - i64::from(days) * DAY_MS;
    let mb = |count: u32| i64::from(count) * 1_000_000;
    let batch = |table, condition: &str, limit: u32, value| {
        Batch(
            table,
            format!("SELECT rowid FROM {table} WHERE {condition} LIMIT {limit}"),
            value,
        )
    };
    // The newest row that does not fit, and so all before it.
    let beyond = |table: &str, only: &str| {
        format!(
            "{only} AND rowid <= (SELECT rowid FROM {table} WHERE {only} ORDER BY rowid DESC LIMIT 1 OFFSET ?1)"
        )
    };
    // A recording goes whole, though in several batches, and the oldest first.
    let recorded = "SELECT call, min(part) AS first, sum(length(audio)) AS bytes FROM recordings INDEXED BY recordings_by_call GROUP BY call";
    let oversized = |rows: &str, key: &str, order: &str| {
        format!(
            "(SELECT {key} FROM (SELECT {key}, sum(bytes) OVER (ORDER BY {order} DESC) AS total FROM ({rows})) WHERE total > ?1)"
        )
    };
    let heard = "SELECT id, dealt_ms, audio_bytes AS bytes FROM messages WHERE state != 'new'";
    vec![
        batch(
            "recordings",
            &format!(
                "call IN (SELECT call FROM ({recorded}) LEFT JOIN calls ON id = call WHERE ifnull(unixepoch(began), 0) < ?1 / 1000)"
            ),
            25,
            ago(keep.recordings_days),
        ),
        batch(
            "recordings",
            &format!(
                "call IN {} ORDER BY part",
                oversized(recorded, "call", "first")
            ),
            25,
            mb(keep.recordings_mb),
        ),
        batch(
            "messages",
            "state IN ('heard', 'done') AND dealt_ms < ?1",
            3,
            ago(keep.messages_days),
        ),
        batch(
            "messages",
            &format!(
                "id IN {} ORDER BY id",
                oversized(heard, "id", "dealt_ms DESC, id")
            ),
            3,
            mb(keep.messages_mb),
        ),
        batch(
            "calls",
            &format!("unixepoch(began) < ?1 / 1000 AND id NOT IN {UNHEARD_CALLS}"),
            100,
            ago(keep.calls_days),
        ),
        batch(
            "calls",
            &format!(
                "serial <= (SELECT max(serial) FROM calls) - ?1 AND id NOT IN {UNHEARD_CALLS}"
            ),
            100,
            keep.calls.into(),
        ),
        batch(
            "contact_memory",
            "used_ms < ?1",
            100,
            ago(keep.contacts_days),
        ),
        Batch(
            "contact_memory",
            "SELECT rowid FROM contact_memory ORDER BY used_ms DESC LIMIT 100 OFFSET ?1".to_owned(),
            MAX_CONTACT_VALUES,
        ),
        batch(
            "outbox",
            &format!("{SETTLED} AND iif(state = 'expired', expires_ms, posted_ms) < ?1"),
            10,
            ago(keep.outbox_days),
        ),
        batch("outbox", &beyond("outbox", SETTLED), 10, MAX_SETTLED_ITEMS),
        batch(
            "notices",
            &format!("at_ms < ?1 AND {NO_MAIL}"),
            100,
            ago(keep.outbox_days),
        ),
        batch(
            "notices",
            &beyond("notices", &format!("ring IS NOT 'waiting' AND {NO_MAIL}")),
            100,
            MAX_SETTLED_ITEMS,
        ),
        batch("approvals", "expires_ms < ?1", 100, ago(1)),
        batch("table_writes", "at_ms < ?1", 100, ago(1)),
    ]
}

/// One pass over everything that is kept.
pub struct RetentionSweep {
    /// Finds what may go on a connection of its own, so that no call waits for the search.
    reader: super::Database,
    store: Store,
    batches: Vec<Batch>,
    erased: bool,
}

impl Store {
    /// Starts a sweep. `None` while the clock cannot be trusted.
    pub fn sweep(&self, keep: &Retention) -> Result<Option<RetentionSweep>, StoreError> {
        let (now_ms, reading) = (self.timer_ms()?, self.clock());
        let is_sure = reading.source.is_some()
            && reading
                .set_ms_ago
                .is_none_or(|ago_ms| ago_ms >= CLOCK_MARGIN_MS);
        // What was dealt with while the time was not known begins to age now.
        let undated = "state IN ('heard', 'done') AND dealt_ms IS NULL";
        let any = format!("SELECT id FROM messages WHERE {undated} LIMIT 1");
        if is_sure && !self.calls.rows(&any, [], |_| Ok(()))?.is_empty() {
            let sql = format!("UPDATE messages SET dealt_ms = ? WHERE {undated}");
            self.calls.execute(&sql, [now_ms])?;
        }
        let mut batches = batches(keep, now_ms);
        batches.reverse();
        Ok(is_sure.then(|| RetentionSweep {
            reader: self.calls.on_new_connection(),
            store: self.clone(),
            batches,
            erased: false,
        }))
    }
}

impl RetentionSweep {
    /// Erases one small batch. False when nothing is left, and it writes nothing if nothing was due.
    pub fn step(&mut self) -> Result<bool, StoreError> {
        while let Some(Batch(table, query, value)) = self.batches.last() {
            let ids: Vec<i64> = self.reader.column(query, [value])?;
            if ids.is_empty() {
                self.batches.pop();
                continue;
            }
            // Staff may have reopened a message, or retried an item, since it was found.
            let still = match *table {
                "messages" => "state != 'new'",
                "outbox" => SETTLED,
                _ => "true",
            };
            let sql = format!(
                "DELETE FROM {table} WHERE rowid IN (SELECT value FROM json_each(?)) AND {still}"
            );
            self.store
                .calls
                .execute(&sql, [serde_json::Value::from(ids)])?;
            self.erased = true;
            return Ok(true);
        }
        if std::mem::take(&mut self.erased) {
            self.reader.truncate_wal()?;
        }
        Ok(false)
    }
}
