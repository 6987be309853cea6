//! The outbox table: a durable queue of things to send, with retries, expiry and rate limits.

use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{DAY_MS, HOUR_MS, Store, StoreError, advised, from_json};
use tipring_flow::MASK;

/// The lane of every notice's mail, whose connection may change.
pub(super) const STAFF_MAIL: &str = "staff mail";

/// SQL on an item: it was refused, and has a time at which it is tried again.
const REFUSED_FOR_NOW: &str = "state = 'refused' AND due_ms IS NOT NULL";
/// SQL on an outbox item at time `?1`. A passing failure is given 15 s for mail to staff, and a minute for the rest.
pub(crate) const FAILING: &str = "state IN ('waiting', 'sending', 'refused', 'unknown', 'expired') AND NOT dismissed
    AND (state NOT IN ('waiting', 'sending') OR stuck
        OR cause IS NOT NULL AND posted_ms NOT BETWEEN ?1 - iif(notice IS NULL, 60000, 15000) AND ?1)";

/// How long an item is tried for.
const EXPIRY_MS: i64 = 30 * DAY_MS;
const CALLER_TEXT_EXPIRY_MS: i64 = DAY_MS;
const MAX_WAITING: i64 = 50_000;
/// A period, its length, and the most texts to callers in it: to one number, and from the site.
const TEXT_LIMITS: [(&str, i64, i64, i64); 2] =
    [("an hour", HOUR_MS, 3, 60), ("a day", DAY_MS, 10, 300)];
/// No wait is longer. A time further off than this was set by a clock that has since gone back.
const MAX_WAIT_MS: i64 = DAY_MS;

/// Something to send.
#[derive(Clone)]
pub struct NewOutboxItem {
    /// The idempotency key.
    pub key: String,
    pub call: String,
    /// Items in one lane go to one place, in order and one at a time.
    pub lane: String,
    /// What staff may see of it.
    pub shown: Value,
    /// JSON. Always sealed: a header or a text may hold a secret that nothing marks as one.
    pub payload: Vec<u8>,
    /// The number, if this is a text to a caller.
    pub texts_caller: Option<String>,
}

/// An item as staff see it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OutboxItem {
    pub id: i64,
    /// `waiting`, `sending`, `sent`, `refused`, `unknown` or `expired`.
    pub state: String,
    pub call: String,
    pub posted_at: String,
    pub attempts: u32,
    /// Why it is in this state.
    pub note: Option<String>,
    pub next_try_at: Option<String>,
    pub key: String,
    #[serde(flatten)]
    pub shown: Value,
}

/// The next item of a lane.
pub struct DueOutboxItem {
    pub id: i64,
    pub lane: String,
    pub key: String,
    pub call: String,
    pub posted_ms: i64,
    pub attempts: u32,
    /// The notice that it is the mail of.
    pub notice: Option<i64>,
}

/// The outcome of one attempt to send an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendOutcome {
    Sent,
    /// This item failed for now.
    RetryLater {
        wait_ms: i64,
    },
    /// The service asked for a pause, which holds the whole lane.
    Throttled {
        wait_ms: i64,
    },
    /// The service is unreachable. The lane waits until this time, or until something in it gets through.
    Unreachable {
        wait_ms: i64,
    },
    /// It waits until the site's connections change.
    NoConnection,
    Refused,
    /// It is refused, but is tried again at this time, or when the site changes.
    RefusedForNow {
        wait_ms: i64,
    },
    /// The same for the whole lane, as after a wrong password, until something in it gets through.
    LaneRefused {
        wait_ms: i64,
    },
    /// It went out, and no reply came.
    Unknown,
}

impl Store {
    /// Adds an item, and returns once it is on the disk. Refuses a text to a caller past the rate limits.
    pub fn post(&self, item: &NewOutboxItem) -> Result<i64, StoreError> {
        self.add_item(item, None)
    }

    /// Records a write that a call waits for as under way in this run, in case no reply ever comes.
    pub fn post_as_sending(&self, item: &NewOutboxItem, run: &str) -> Result<i64, StoreError> {
        self.add_item(item, Some(run))
    }

    fn add_item(&self, item: &NewOutboxItem, run: Option<&str>) -> Result<i64, StoreError> {
        let (payload, now) = (self.seal(&item.payload)?, self.timer_ms()?);
        self.calls.write(|db| match over_limit(db, item, now)? {
            Some(why) => Ok(Err(why)),
            None => insert_item(db, item, &payload, now, run, None).map(Ok),
        })?
    }

    /// Expires what is too old. Gives each lane's next due item, and the wait until more is due.
    pub fn due_items(&self) -> Result<(Vec<DueOutboxItem>, Option<i64>), StoreError> {
        let now = self.timer_ms()?;
        self.calls.write(|db| {
            db.execute(
                "UPDATE outbox SET state = 'waiting' WHERE state = 'refused' AND due_ms NOT BETWEEN ?1 + 1 AND ?1 + ?2",
                (now, MAX_WAIT_MS),
            )?;
            db.execute(
                "UPDATE outbox SET state = 'expired', note = 'not sent in time' || coalesce(': ' || note, ''),
                     cause = 'given up' || coalesce(': ' || cause, '')
                 WHERE state = 'waiting' AND expires_ms <= ?",
                [now],
            )?;
            db.execute(
                "UPDATE outbox SET due_ms = ?1 WHERE state = 'waiting' AND due_ms > ?1 + ?2",
                (now, MAX_WAIT_MS),
            )?;
            let mut due = db.prepare_cached(
                "SELECT min(id), lane, key, call, posted_ms, attempts, notice FROM outbox
                 WHERE state = 'waiting' AND due_ms <= ?1 AND lane NOT IN
                     (SELECT lane FROM outbox WHERE state = 'waiting' AND held = 'throttled' AND due_ms > ?1)
                 GROUP BY lane ORDER BY 1",
            )?;
            let due = due.query_map([now], from_row!(DueOutboxItem: id, lane, key, call, posted_ms, attempts, notice))?;
            let next = "SELECT min(iif(state = 'refused', due_ms, iif(due_ms > ?1, min(due_ms, expires_ms), expires_ms))) - ?1
                        FROM outbox WHERE state = 'waiting' OR state = 'refused' AND due_ms IS NOT NULL";
            let wait_ms = db.query_row(next, [now], |row| row.get(0))?;
            Ok((due.collect::<Result<_, _>>()?, wait_ms))
        })
    }

    /// An item's payload, unsealed.
    pub fn item_payload<T: DeserializeOwned>(&self, id: i64) -> Result<T, StoreError> {
        let sql = "SELECT payload FROM outbox WHERE id = ?";
        let sealed: Option<Vec<u8>> = self.calls.value(sql, [id])?;
        from_json(&self.unseal(&sealed.ok_or_else(|| no_item(id))?)?)
    }

    /// Marks an item as being sent. After this, a crash leaves its outcome unknown.
    pub fn begin_sending(&self, id: i64, run: &str) -> Result<(), StoreError> {
        let sql = "UPDATE outbox SET state = 'sending', run = ? WHERE id = ? AND state = 'waiting'";
        match self.calls.execute(sql, (run, id))? {
            0 => Err(no_item(id)),
            _ => Ok(()),
        }
    }

    /// As [`Store::record_attempt`], with a note that holds nothing of a caller's.
    pub fn settle_item(
        &self,
        id: i64,
        outcome: SendOutcome,
        note: Option<&str>,
    ) -> Result<(), StoreError> {
        self.record_attempt(id, outcome, note.zip(note), None)
    }

    /// Records an outcome, and drops a sent item's payload. `why` is a note for the outbox, and a cause for an alarm,
    /// which quotes no caller. Refused mail is retried once [`Store::mail_digest`] is no longer `refused_by`.
    pub fn record_attempt(
        &self,
        id: i64,
        outcome: SendOutcome,
        why: Option<(&str, &str)>,
        refused_by: Option<&str>,
    ) -> Result<(), StoreError> {
        let now = self.timer_ms()?;
        let (state, held, wait_ms) = match outcome {
            SendOutcome::Sent => ("sent", None, None),
            SendOutcome::RetryLater { wait_ms } => ("waiting", None, Some(wait_ms)),
            SendOutcome::Throttled { wait_ms } => ("waiting", Some("throttled"), Some(wait_ms)),
            SendOutcome::Unreachable { wait_ms } => ("waiting", Some("unreachable"), Some(wait_ms)),
            SendOutcome::NoConnection => ("waiting", Some("connection"), None),
            SendOutcome::Refused => ("refused", None, None),
            SendOutcome::RefusedForNow { wait_ms } => ("refused", None, Some(wait_ms)),
            SendOutcome::LaneRefused { wait_ms } => ("refused", Some("connection"), Some(wait_ms)),
            SendOutcome::Unknown => ("unknown", None, None),
        };
        let due_ms = wait_ms.map(|wait_ms| now + wait_ms.min(MAX_WAIT_MS));
        let (note, cause) = why.unzip();
        let lane = "lane = (SELECT lane FROM outbox WHERE id = ?1)";
        let lane_refused = "state = 'refused' AND held = 'connection'";
        // A flow's text may wait for its line to open, but mail to staff waits only for a person to act.
        let stuck = "stuck = stuck OR ?2 != 'waiting' OR ?3 IS 'connection' AND notice IS NOT NULL";
        self.calls.write(|db| {
            db.execute(
                &format!("UPDATE outbox SET state = ?2, held = ?3, due_ms = ?4, note = ?5, attempts = attempts + ?6, cause = ?7,
                              refused_by = ?8, {stuck} WHERE id = ?1"),
                (id, state, held, due_ms, note, outcome != SendOutcome::NoConnection, cause, refused_by),
            )?;
            let hold = |those: &str| {
                let sql = format!("UPDATE outbox SET state = ?2, held = ?3, due_ms = ?4, note = ?5, cause = ?6, refused_by = ?7, {stuck} WHERE {lane} AND ({those})");
                db.execute(&sql, (id, state, held, due_ms, note, cause, refused_by))
            };
            match outcome {
                SendOutcome::Sent => {
                    db.execute("UPDATE outbox SET payload = x'' WHERE id = ?", [id])?;
                    // A mailbox that takes this mail has been fixed.
                    let sql = format!(
                        "UPDATE outbox SET state = 'waiting', held = NULL, due_ms = ?2
                         WHERE {lane} AND (state = 'waiting' AND held = 'unreachable' OR {lane_refused}
                             OR {REFUSED_FOR_NOW} AND shown ->> 'to' = (SELECT shown ->> 'to' FROM outbox WHERE id = ?1))"
                    );
                    db.execute(&sql, (id, now))
                }
                SendOutcome::Unreachable { .. } => hold("state = 'waiting' AND due_ms < ?4"),
                SendOutcome::LaneRefused { .. } => hold(&format!("state = 'waiting' OR {lane_refused}")),
                _ => Ok(0),
            }
        })?;
        Ok(())
    }

    /// Replaces an item with one for each of its recipients: the address, and the payload.
    /// A list of addresses that held a secret stays as it was shown.
    pub fn split_item(&self, id: i64, parts: &[(String, Vec<u8>)]) -> Result<(), StoreError> {
        let sql = "INSERT INTO outbox (state, lane, due_ms, expires_ms, posted_ms, attempts, key, call, cause, shown, payload)
                   SELECT 'waiting', lane, ?2, expires_ms, posted_ms, attempts, key, call, cause,
                       json_set(shown, '$.to', iif(instr(shown ->> 'to', ?5), shown ->> 'to', ?3)), ?4 FROM outbox WHERE id = ?1";
        let now = self.timer_ms()?;
        let sealed = parts
            .iter()
            .map(|(to, it)| Ok((id, now, to, self.seal(it)?, MASK)));
        let rows = sealed.collect::<Result<Vec<_>, StoreError>>()?;
        self.calls.write(|db| {
            (rows.into_iter()).try_for_each(|row| db.execute(sql, row).map(drop))?;
            db.execute("DELETE FROM outbox WHERE id = ?", [id])
                .map(drop)
        })
    }

    /// A hash that changes when a mail connection is added, removed, or saved with other options or a secret.
    /// For mail `to_staff`, it also changes with their addresses and the settings for their mail.
    pub fn mail_digest(&self, to_staff: bool) -> Result<String, StoreError> {
        let sql = "SELECT name || service || hex(secret) FROM connections WHERE service ->> 'kind' = 'email'
                   UNION ALL SELECT key || json FROM settings WHERE ?1 AND key IN ('staff.email', 'staff.via', 'staff.bare')
                   UNION ALL SELECT id || email FROM people WHERE ?1 AND email IS NOT NULL ORDER BY 1";
        let rows: Vec<String> = self.settings.column(sql, [to_staff])?;
        Ok(hex::encode(Sha256::digest(rows.concat())))
    }

    /// Marks as unknown what an earlier run left half sent. It may have arrived, so staff must decide.
    pub fn recover_outbox(&self, run: &str) -> Result<(), StoreError> {
        let sql = "UPDATE outbox SET state = 'unknown', attempts = attempts + 1,
                       note = 'tipring stopped while it was being sent, so it may have arrived', cause = 'tipring stopped just then'
                   WHERE state = 'sending' AND run != ?";
        self.calls.execute(sql, [run]).map(drop)
    }

    /// Makes due all that waits on a connection or on the network, and the mail that a change may have fixed.
    /// Other changes leave refused mail alone, since servers shut out those who keep trying it.
    pub fn release_outbox(&self) -> Result<(), StoreError> {
        let digest = "iif(notice IS NULL, ?2, ?3)";
        let sql = format!(
            "UPDATE outbox SET state = 'waiting', held = NULL, due_ms = ?1
             WHERE state = 'waiting' AND (held IN ('connection', 'unreachable') OR refused_by != {digest})
                 OR {REFUSED_FOR_NOW} AND refused_by IS NOT {digest}
                 OR state = 'refused' AND refused_by != {digest} AND expires_ms > ?1 AND NOT dismissed"
        );
        let (of_flows, of_staff) = (self.mail_digest(false)?, self.mail_digest(true)?);
        let values = (self.timer_ms()?, of_flows, of_staff);
        self.calls.execute(&sql, values).map(drop)
    }

    /// Makes due the mail that waits to be tried again, for when the server itself may have been fixed.
    pub fn retry_mail_now(&self) -> Result<(), StoreError> {
        let sql = format!(
            "UPDATE outbox SET state = 'waiting', held = NULL, due_ms = ?
             WHERE {REFUSED_FOR_NOW} OR state = 'waiting' AND notice IS NOT NULL"
        );
        let now = self.timer_ms()?;
        self.calls.execute(&sql, [now]).map(drop)
    }

    /// The outbox, oldest first.
    pub fn outbox(&self) -> Result<Vec<OutboxItem>, StoreError> {
        self.latest_in_outbox(&[], None)
    }

    /// The same, of only these states if any are given, and only the latest `most`.
    pub fn latest_in_outbox(
        &self,
        states: &[String],
        most: Option<u32>,
    ) -> Result<Vec<OutboxItem>, StoreError> {
        let sql = format!(
            "{SELECT} WHERE ?1 = '' OR instr(?1, state) ORDER BY id DESC LIMIT ifnull(?2, -1)"
        );
        let mut items = self
            .calls
            .rows(&sql, (states.join(" "), most), item_from_row)?;
        items.reverse();
        Ok(items)
    }

    /// How many items are in each state.
    pub fn outbox_counts(&self) -> Result<Vec<(String, u32)>, StoreError> {
        self.calls
            .tuples("SELECT state, count(*) FROM outbox GROUP BY state", [])
    }

    pub fn outbox_item(&self, id: i64) -> Result<OutboxItem, StoreError> {
        let sql = format!("{SELECT} WHERE id = ?");
        let found = self.calls.rows(&sql, [id], item_from_row)?.pop();
        found.ok_or_else(|| no_item(id))
    }

    /// Makes an item due at once, under the same idempotency key and with a new expiry.
    pub fn retry_item(&self, id: i64) -> Result<(), StoreError> {
        let sql = "UPDATE outbox SET state = 'waiting', held = NULL, note = NULL, dismissed = 0, due_ms = ?2,
                       expires_ms = ?2 + iif(texts_caller IS NULL, ?3, ?4)
                   WHERE id = ?1 AND state NOT IN ('sent', 'sending')";
        let values = (id, self.timer_ms()?, EXPIRY_MS, CALLER_TEXT_EXPIRY_MS);
        match self.calls.execute(sql, values)? {
            0 => Err(StoreError::Refused(format!(
                "item {id} is {}, so it cannot be sent again",
                self.outbox_item(id)?.state
            ))),
            _ => Ok(()),
        }
    }

    /// Erases an item.
    pub fn delete_item(&self, id: i64) -> Result<(), StoreError> {
        let sql = "DELETE FROM outbox WHERE id = ?";
        match self.calls.execute(sql, [id])? {
            0 => Err(no_item(id)),
            _ => Ok(()),
        }
    }
}

const SELECT: &str = "SELECT id, state, call, strftime('%FT%TZ', posted_ms / 1000, 'unixepoch'), attempts, note,
    iif(state IN ('waiting', 'refused'), strftime('%FT%TZ', due_ms / 1000, 'unixepoch'), NULL), key, shown FROM outbox";

fn item_from_row(row: &Row) -> rusqlite::Result<OutboxItem> {
    from_row!(OutboxItem: id, state, call, posted_at, attempts, note, next_try_at, key, shown)(row)
}

/// With `run`, the item is already being sent.
pub(super) fn insert_item(
    db: &rusqlite::Connection,
    item: &NewOutboxItem,
    sealed: &[u8],
    now_ms: i64,
    run: Option<&str>,
    notice: Option<i64>,
) -> rusqlite::Result<i64> {
    let expiry_ms = (item.texts_caller.as_ref()).map_or(EXPIRY_MS, |_| CALLER_TEXT_EXPIRY_MS);
    let lane = notice.map_or(&*item.lane, |_| STAFF_MAIL);
    db.execute(
        "INSERT INTO outbox (key, call, lane, shown, payload, texts_caller, posted_ms, due_ms, expires_ms, run, state, notice)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?7 + ?8, ?9, iif(?9 IS NULL, 'waiting', 'sending'), ?10)",
        (&item.key, &item.call, lane, &item.shown, sealed, &item.texts_caller, now_ms, expiry_ms, run, notice),
    )?;
    Ok(db.last_insert_rowid())
}

fn over_limit(
    db: &rusqlite::Connection,
    item: &NewOutboxItem,
    now_ms: i64,
) -> rusqlite::Result<Option<StoreError>> {
    let sql = "SELECT count(*) FROM outbox WHERE state = 'waiting'";
    if db.query_row(sql, [], |row| row.get::<_, i64>(0))? >= MAX_WAITING {
        let why = format!("the outbox is full, with {MAX_WAITING} items waiting");
        return Ok(Some(advised(why, "`tipring outbox list` shows why")));
    }
    let Some(number) = &item.texts_caller else {
        return Ok(None);
    };
    // The last digits are the same with or without a country code.
    let sql = "SELECT count(*) FILTER (WHERE substr(texts_caller, -9) = substr(?1, -9)), count(*)
               FROM outbox WHERE texts_caller IS NOT NULL AND posted_ms BETWEEN ?2 - ?3 AND ?2 + ?3";
    for (period, period_ms, to_number, from_site) in TEXT_LIMITS {
        let sent: (i64, i64) =
            db.query_row(sql, (number, now_ms, period_ms), |row| row.try_into())?;
        if sent.0 >= to_number {
            let why = format!("the limit is {to_number} texts {period} to one caller");
            return Ok(Some(StoreError::Refused(why)));
        }
        if sent.1 >= from_site {
            let why = format!("the limit is {from_site} texts {period} to all callers");
            return Ok(Some(StoreError::Refused(why)));
        }
    }
    Ok(None)
}

fn no_item(id: i64) -> StoreError {
    advised(
        format!("there is no item {id}"),
        "`tipring outbox list` shows the outbox",
    )
}
