//! Shifts the stored deadlines when the clock jumps, so that each has as long left as it had.

use rusqlite::{Connection, OptionalExtension};

use super::super::{Store, StoreError};

/// A smaller difference may be no more than the time between two readings.
const JUMP_MS: i64 = 2_000;

/// `?1` is the jump.
const DEADLINES: [&str; 4] = [
    "UPDATE outbox SET due_ms = due_ms + ?1 WHERE state IN ('waiting', 'refused')",
    "UPDATE approvals SET expires_ms = expires_ms + ?1",
    "UPDATE notices SET due_ms = due_ms + ?1 WHERE ring = 'waiting'",
    "UPDATE pin_failures SET at_ms = at_ms + ?1",
];

/// Corrects timestamps made on an untrusted clock. `?2` is the time now: a correct timestamp would be moved past it.
const GUESSED_TIMESTAMPS: [&str; 3] = [
    "UPDATE messages SET left_ms = left_ms + ?1 WHERE id > (SELECT last_message FROM reckoning) AND left_ms + ?1 <= ?2",
    "UPDATE notices SET at_ms = at_ms + ?1 WHERE id > (SELECT last_notice FROM reckoning) AND at_ms + ?1 <= ?2",
    "UPDATE calls SET began = strftime('%FT%T', substr(began, 1, 19), (?1 / 1000) || ' seconds') || substr(began, 20)
     WHERE serial > (SELECT last_call FROM reckoning) AND unixepoch(began) * 1000 + ?1 <= ?2",
];

/// The boot, the time at which it began by the clock, and whether the clock was trusted.
fn saved_clock_state(db: &Connection) -> rusqlite::Result<Option<(String, i64, bool)>> {
    let mut sql = db.prepare_cached("SELECT boot, booted_ms, trusted FROM reckoning")?;
    sql.query_row([], |row| row.try_into()).optional()
}

impl Store {
    /// The time, for setting a deadline or comparing with one.
    pub(crate) fn timer_ms(&self) -> Result<i64, StoreError> {
        self.calls.with(|db| {
            let read = || {
                let system = (self.clock.system)();
                let reading = self.clock.read(&system);
                let now_ms = reading.now.as_millisecond();
                (now_ms, system.boot, now_ms - system.uptime_ms, reading.source.is_some())
            };
            let (now_ms, boot, booted_ms, trusted) = read();
            let is_same = |old: (String, i64, bool)| old.0 == boot && (old.1 - booted_ms).abs() < JUMP_MS && old.2 == trusted;
            if saved_clock_state(db)?.is_some_and(is_same) {
                return Ok(now_ms);
            }
            let db = db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
            // Another process may have followed the jump meanwhile.
            let (now_ms, boot, booted_ms, trusted) = read();
            match saved_clock_state(&db)?.filter(|old| old.0 == boot) {
                Some((_, old_ms, was_trusted)) => shift_deadlines(&db, booted_ms - old_ms, now_ms, was_trusted)?,
                // A box that starts in the past must not stay locked until it has caught up.
                None => drop(db.execute("UPDATE pin_failures SET at_ms = ?1 WHERE at_ms > ?1", [now_ms])?),
            }
            db.execute(
                "REPLACE INTO reckoning SELECT 1, ?, ?, ?, (SELECT ifnull(max(serial), 0) FROM calls), (SELECT ifnull(max(id), 0) FROM messages),
                     (SELECT ifnull(max(id), 0) FROM notices), (SELECT ifnull(max(id), 0) FROM outbox)",
                (boot, booted_ms, trusted),
            )?;
            db.commit().map(|()| now_ms)
        })
    }
}

fn shift_deadlines(
    db: &Connection,
    jump_ms: i64,
    now_ms: i64,
    was_trusted: bool,
) -> rusqlite::Result<()> {
    for sql in DEADLINES {
        db.execute(sql, [jump_ms])?;
    }
    // What was posted before an offline boot was dated rightly.
    db.execute(
        "UPDATE outbox SET expires_ms = expires_ms + ?1, posted_ms = posted_ms + ?1
         WHERE iif(?2, state IN ('waiting', 'sending') OR state = 'refused' AND due_ms IS NOT NULL OR texts_caller IS NOT NULL, id > (SELECT last_item FROM reckoning))",
        (jump_ms, was_trusted),
    )?;
    for sql in GUESSED_TIMESTAMPS.iter().filter(|_| !was_trusted) {
        db.execute(sql, (jump_ms, now_ms))?;
    }
    Ok(())
}
