//! The queue of notices to deliver by ringing an extension, with its retries.

use super::{NoticeStatus, Store, StoreError};
use crate::outbox::FAILING;

const MINUTE_MS: i64 = 60_000;
/// The wait after each ring that nobody confirms. After the last there is no other.
const RETRY_MS: [i64; 4] = [
    2 * MINUTE_MS,
    10 * MINUTE_MS,
    30 * MINUTE_MS,
    60 * MINUTE_MS,
];
pub(super) const MAX_TRIES: i64 = RETRY_MS.len() as i64 + 1;
const POSTPONE_MS: i64 = 20_000;
/// Lines that callers keep busy for this many turns, about ten minutes, are worth an alarm.
const MAX_BUSY_TURNS: u32 = 30;
/// A notice that comes sooner after its message is no reminder.
const SOONEST_REMINDER_MS: i64 = 23 * 60 * MINUTE_MS;
/// An older notice is not worth a first ring, unless its message still waits.
const STALE_AFTER_MS: i64 = 24 * 60 * MINUTE_MS;

/// SQL on a notice's message: its recipient need no longer be told.
const DEALT_WITH: &str = "state != 'new' AND NOT passed_on OR person IS NOT notices.person";

/// SQL on a notice: a ring would serve no purpose.
pub(super) fn ring_is_needless() -> String {
    format!(
        "(mail IS 'sent' AND NOT urgent OR EXISTS (SELECT 1 FROM messages WHERE id = notices.message
            AND ({DEALT_WITH} OR echo = 2 OR echo = 1 AND at_ms < left_ms + {SOONEST_REMINDER_MS})))"
    )
}

/// What came of ringing an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RingOutcome {
    /// It counts as a try from the start.
    Begun,
    Confirmed,
    Unconfirmed,
    /// It was dialled, and no line got through.
    Failed,
    /// Callers have every line, so it does not count as a try.
    Busy,
    /// No line that could dial it is in service, so it does not count as a try.
    NoLine,
}

impl Store {
    /// The notices for the next extension that is due to be rung. While the office is closed, only urgent ones.
    pub fn due_rings(&self, open: bool) -> Result<Vec<NoticeStatus>, StoreError> {
        let now_ms = self.timer_ms()?;
        let spent = format!(
            "ring = 'waiting' AND (tries >= most_tries OR {})",
            ring_is_needless()
        );
        if !(self.select_notices(&format!("WHERE {spent} LIMIT 1"), [])?).is_empty() {
            let sql = format!("UPDATE notices SET ring = 'dropped' WHERE {spent}");
            self.calls.execute(&sql, [])?;
        }
        // A time further off than any wait was set by a clock that has since gone back.
        let rest = "WHERE ring = 'waiting' AND (?2 OR urgent) AND extension = (
                        SELECT extension FROM notices WHERE ring = 'waiting' AND (?2 OR urgent) AND due_ms NOT BETWEEN ?1 + 1 AND ?1 + ?3
                        ORDER BY urgent DESC, due_ms LIMIT 1)
                    ORDER BY urgent DESC, id";
        self.select_notices(rest, (now_ms, open, RETRY_MS[RETRY_MS.len() - 1]))
    }

    /// Records a try. `rung` is as it was before the try, so a later outcome replaces an earlier one.
    /// A notice that has meanwhile been dropped, or given another extension, is left alone.
    pub fn record_ring_outcome(
        &self,
        rung: &[NoticeStatus],
        ring: RingOutcome,
    ) -> Result<(), StoreError> {
        let now_ms = self.timer_ms()?;
        let is_try = !matches!(ring, RingOutcome::Busy | RingOutcome::NoLine);
        let put_off = "put_off = put_off + 1, ring_fault";
        let over = "put_off = 0, ring = iif(?2 >= most_tries, 'unanswered', ring), ring_fault";
        let changes = match ring {
            RingOutcome::Begun => "ring = 'waiting'".to_owned(),
            RingOutcome::Confirmed => "ring = 'confirmed'".to_owned(),
            // Anyone may be away from the phone for one ring.
            RingOutcome::Unconfirmed => {
                format!("{over} = iif(urgent OR ?2 > 1, 'unconfirmed', NULL)")
            }
            RingOutcome::Failed => format!("{over} = 'no line'"),
            RingOutcome::Busy => {
                format!(
                    "{put_off} = iif(urgent AND put_off > 0 OR put_off >= {MAX_BUSY_TURNS}, 'busy', ring_fault)"
                )
            }
            // A line takes a moment to open when the daemon starts.
            RingOutcome::NoLine => format!("{put_off} = iif(put_off > 0, 'no line', ring_fault)"),
        };
        let sql = format!(
            "UPDATE notices SET tries = ?2, due_ms = ?3, {changes} WHERE id = ?1 AND ring = 'waiting' AND extension = ?4"
        );
        self.calls.write(|db| {
            for status in rung {
                let wait_ms = match is_try {
                    true => RETRY_MS[(status.tries as usize).min(RETRY_MS.len() - 1)],
                    false => POSTPONE_MS,
                };
                let tries = status.tries + u32::from(is_try);
                db.execute(&sql, (status.id, tries, now_ms + wait_ms, &status.extension))?;
            }
            match rung.first().filter(|_| ring == RingOutcome::Confirmed) {
                Some(status) => db.execute(
                    "UPDATE notices SET ring_fault = NULL WHERE ring_fault IS NOT NULL AND extension = ?",
                    [&status.extension],
                ),
                None => Ok(0),
            }
        })?;
        Ok(())
    }

    /// The notices that have reached nobody yet: their ring waits or has failed, or their mail is failing and they have no ring.
    pub fn unreached_notices(&self) -> Result<Vec<NoticeStatus>, StoreError> {
        let is_recent = format!("(message IS NOT NULL OR at_ms > ?1 - {STALE_AFTER_MS})");
        let rest = format!(
            "WHERE id IN (SELECT id FROM notices WHERE ring = 'waiting'
                 UNION SELECT id FROM notices WHERE ring_fault IS NOT NULL AND {is_recent}
                 UNION SELECT id FROM notices WHERE id IN (SELECT notice FROM outbox WHERE {FAILING}) AND ring IS NULL AND {is_recent})
             AND NOT {}",
            ring_is_needless()
        );
        self.select_notices(&rest, [self.timer_ms()?])
    }

    /// Begins a notice's rings afresh at this extension, or with `None` ends them.
    pub fn redirect_ring(&self, id: i64, extension: Option<&str>) -> Result<(), StoreError> {
        let sql = "UPDATE notices SET ring_fault = NULL, put_off = 0, due_ms = ?3, extension = ifnull(?2, extension),
                       tries = iif(?2 IS NULL, tries, 0), ring = iif(?2 IS NULL, replace(ring, 'waiting', 'dropped'), 'waiting')
                   WHERE id = ?1 AND ring IS NOT 'confirmed'";
        let values = (id, extension, self.timer_ms()?);
        self.calls.execute(sql, values).map(drop)
    }

    /// Ends the rings about an alarm that has cleared. True if one was the only way left of telling staff.
    pub fn drop_rings_about(&self, alarm: &str) -> Result<bool, StoreError> {
        let rest = "WHERE (ring = 'waiting' OR ring_fault IS NOT NULL) AND alarm = ?";
        let ringing = self.select_notices(rest, [alarm])?;
        (ringing.iter()).try_for_each(|status| self.redirect_ring(status.id, None))?;
        Ok((ringing.iter()).any(|status| matches!(status.mail.as_deref(), None | Some("failed"))))
    }

    /// Breaks a loop: an extension that forwards to tipring makes it record its own announcement as a message,
    /// which would be announced in turn. So a message whose call began in the last `length_ms` is rung about
    /// only in its reminder, and not even then if all that was `rung` about were such messages.
    pub fn mark_looped_announcements(
        &self,
        rung: &[NoticeStatus],
        length_ms: i64,
    ) -> Result<(), StoreError> {
        let echo = "1 + (SELECT min(ifnull(about.echo, 0) > 0) FROM json_each(?2) LEFT JOIN messages AS about ON about.id = value)";
        let calls = "FROM calls WHERE unixepoch(began) >= ?1 / 1000";
        // A call that is still going on may have no message yet.
        let changes = [
            format!(
                "INSERT INTO requests (call, echo) SELECT id, {echo} {calls}
                     AND (outcome = 'unfinished' OR id IN (SELECT call FROM requests))
                 ON CONFLICT DO UPDATE SET echo = excluded.echo"
            ),
            format!(
                "UPDATE messages SET echo = {echo} WHERE state = 'new' AND left_ms >= ?1 AND call IN (SELECT id {calls})"
            ),
        ];
        let since_ms = self.timer_ms()? - length_ms;
        let about = serde_json::Value::from_iter(rung.iter().map(|status| status.notice.message));
        self.calls.write(|db| {
            (changes.iter()).try_for_each(|sql| db.execute(sql, (since_ms, &about)).map(drop))
        })
    }
}
