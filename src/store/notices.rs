//! What staff have been told, and the extensions that are still to be rung with it.

use rusqlite::{Params, Row};
use serde::Serialize;

use super::{Store, StoreError};

const MINUTE_MS: i64 = 60_000;
/// The wait after each ring that nobody confirms. After the last there is no other.
const RETRY_MS: [i64; 4] = [
    2 * MINUTE_MS,
    10 * MINUTE_MS,
    30 * MINUTE_MS,
    60 * MINUTE_MS,
];
const LINE_BUSY_MS: i64 = 20_000;
/// A notice that comes sooner after its message is no reminder.
const SOONEST_REMINDER_MS: i64 = 23 * 60 * MINUTE_MS;

/// Something to tell staff.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Notice {
    /// A sentence with none of a caller's words, name or number: it is spoken to whoever picks up.
    pub summary: String,
    /// The rest, for the console and for a mail that is not bare.
    pub details: String,
    /// Whom it is for, in the directory. By default, the desk.
    pub person: Option<i64>,
    /// It rings at any hour, and as well as being mailed.
    pub urgent: bool,
    /// The call that it is about, with which it is erased.
    pub call: Option<String>,
    pub message: Option<i64>,
}

/// A notice, and what has come of it.
#[derive(Clone, Debug, Serialize)]
pub struct Told {
    pub id: i64,
    pub at: String,
    #[serde(flatten)]
    pub notice: Notice,
    /// The address to which it was posted.
    pub email: Option<String>,
    pub extension: Option<String>,
    /// `waiting`, `confirmed`, `unanswered`, or `dropped` once there is no more need.
    pub ring: Option<String>,
    pub tries: u32,
}

/// What came of ringing an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ring {
    /// It counts as a try from the start.
    Begun,
    Confirmed,
    Unconfirmed,
    /// Nobody was rung, so it does not count as a try.
    NoLine,
}

const SELECT: &str = "SELECT id, strftime('%FT%TZ', at_ms / 1000, 'unixepoch'), summary, details, person, urgent, call, message,
    email, extension, ring, tries FROM notices";

fn told(row: &Row) -> rusqlite::Result<Told> {
    let (id, at, summary, details, person, urgent, call, message, email, extension, ring, tries) =
        row.try_into()?;
    Ok(Told {
        id,
        at,
        notice: Notice {
            summary,
            details,
            person,
            urgent,
            call,
            message,
        },
        email,
        extension,
        ring,
        tries,
    })
}

impl Store {
    /// With `once`, the extension is rung only once.
    pub fn add_notice(
        &self,
        notice: &Notice,
        email: Option<&str>,
        extension: Option<&str>,
        once: bool,
    ) -> Result<Told, StoreError> {
        let (
            now_ms,
            Notice {
                summary,
                details,
                person,
                urgent,
                call,
                message,
            },
        ) = (self.timer_ms()?, notice);
        let most_tries = if once { 1 } else { RETRY_MS.len() as i64 + 1 };
        let sql = "INSERT INTO notices (at_ms, summary, details, person, urgent, call, message, email, extension, ring, tries, most_tries, due_ms)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, iif(?9 IS NULL, NULL, 'waiting'), 0, ?10, ?1) RETURNING id";
        let values = (
            now_ms, summary, details, person, urgent, call, message, email, extension, most_tries,
        );
        self.notice(
            self.calls
                .write(|db| db.query_row(sql, values, |row| row.get(0)))?,
        )
    }

    fn select_notices(&self, rest: &str, values: impl Params) -> Result<Vec<Told>, StoreError> {
        self.calls.rows(&format!("{SELECT} {rest}"), values, told)
    }

    pub fn notice(&self, id: i64) -> Result<Told, StoreError> {
        let found = self.select_notices("WHERE id = ?", [id])?.pop();
        found.ok_or_else(|| StoreError::Refused(format!("notice {id} has been erased")))
    }

    /// The latest, oldest first.
    pub fn notices(&self, count: u32) -> Result<Vec<Told>, StoreError> {
        let mut latest = self.select_notices("ORDER BY id DESC LIMIT ?", [count])?;
        latest.reverse();
        Ok(latest)
    }

    /// All that waits for the next extension that is due to be rung. While the office is closed, only what is urgent.
    pub fn due_rings(&self, open: bool) -> Result<Vec<Told>, StoreError> {
        let now_ms = self.timer_ms()?;
        let needless = format!("ring = 'waiting' AND (tries >= most_tries OR EXISTS
                            (SELECT 1 FROM messages WHERE id = message AND (state != 'new' OR person IS NOT notices.person
                                OR echo = 2 OR echo = 1 AND at_ms < left_ms + {SOONEST_REMINDER_MS})))");
        if !self
            .select_notices(&format!("WHERE {needless} LIMIT 1"), [])?
            .is_empty()
        {
            self.calls.write(|db| {
                db.execute(
                    &format!("UPDATE notices SET ring = 'dropped' WHERE {needless}"),
                    [],
                )
            })?;
        }
        // A time further off than any wait was set by a clock that has since gone back.
        let rest = "WHERE ring = 'waiting' AND (?2 OR urgent) AND extension = (
                        SELECT extension FROM notices WHERE ring = 'waiting' AND (?2 OR urgent) AND due_ms NOT BETWEEN ?1 + 1 AND ?1 + ?3
                        ORDER BY urgent DESC, due_ms LIMIT 1)
                    ORDER BY urgent DESC, id";
        self.select_notices(rest, (now_ms, open, RETRY_MS[RETRY_MS.len() - 1]))
    }

    /// `rung` is as it was before the try, so a later result takes the place of an earlier one.
    pub fn settle_rings(&self, rung: &[Told], ring: Ring) -> Result<(), StoreError> {
        let now_ms = self.timer_ms()?;
        let sql = "UPDATE notices SET tries = ?2, due_ms = ?3,
                       ring = CASE WHEN ?4 = 'confirmed' THEN ?4 WHEN ?2 >= most_tries THEN ?4 ELSE 'waiting' END WHERE id = ?1";
        let end = match ring {
            Ring::Confirmed => "confirmed",
            Ring::Begun => "waiting",
            _ => "unanswered",
        };
        self.calls.write(|db| {
            rung.iter().try_for_each(|told| {
                let wait_ms = match ring {
                    Ring::NoLine => LINE_BUSY_MS,
                    _ => RETRY_MS[(told.tries as usize).min(RETRY_MS.len() - 1)],
                };
                db.execute(
                    sql,
                    (
                        told.id,
                        told.tries + u32::from(ring != Ring::NoLine),
                        now_ms + wait_ms,
                        end,
                    ),
                )
                .map(drop)
            })
        })
    }

    /// An extension that forwards to tipring has it take its own announcement as a message, and ringing
    /// about that one would never end. So a message whose call began in the last `length_ms` is rung about
    /// only in its reminder, and not even then if all that was `rung` about were such messages.
    pub fn note_echoes(&self, rung: &[Told], length_ms: i64) -> Result<(), StoreError> {
        let sql = "UPDATE messages SET echo = 1 + (
                       SELECT min(ifnull(about.echo, 0) > 0) FROM json_each(?2) LEFT JOIN messages AS about ON about.id = value)
                   WHERE state = 'new' AND left_ms >= ?1
                       AND (SELECT unixepoch(began) FROM calls WHERE calls.id = call) >= ?1 / 1000";
        let since_ms = self.timer_ms()? - length_ms;
        let about = serde_json::Value::from_iter(rung.iter().map(|told| told.notice.message));
        self.calls
            .write(|db| db.execute(sql, (since_ms, about)).map(drop))
    }
}
