//! Notices to staff, and the state of their delivery by mail and by ringing an extension.

mod rings;
mod undelivered;

use rusqlite::{Params, Row};
use schemars::JsonSchema;
use serde::Serialize;

use super::outbox::insert_item;
use super::{NewOutboxItem, Store, StoreError};
use rings::MAX_TRIES;
pub use rings::RingOutcome;

/// Something to tell staff.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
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

/// A notice, and the state of its delivery.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct NoticeStatus {
    pub id: i64,
    pub at: String,
    #[serde(flatten)]
    pub notice: Notice,
    /// The key of the alarm that it tells of.
    pub alarm: Option<String>,
    /// It is rung only once.
    pub is_test: bool,
    /// The address of its mail, which may not have gone.
    pub email: Option<String>,
    /// The state of its outbox item, or `erased`. Mail that was tried without the outbox is `sent` or `failed`.
    pub mail: Option<String>,
    pub extension: Option<String>,
    /// `waiting`, `confirmed`, `unanswered`, or `dropped` once there is no more need.
    pub ring: Option<String>,
    pub tries: u32,
    /// The state of its mail and its ring, in words.
    pub outcome: String,
}

impl NoticeStatus {
    /// A notice whose delivery has not begun.
    pub fn of(notice: Notice) -> NoticeStatus {
        NoticeStatus {
            notice,
            ..NoticeStatus::default()
        }
    }

    pub fn is_mailed(&self) -> bool {
        self.mail.as_deref() == Some("sent")
    }

    /// `cause` is why the mail's last try failed.
    fn describe(&self, cause: Option<String>) -> String {
        let cause = cause.map(|it| format!(" ({it})")).unwrap_or_default();
        let mail = (self.email.as_ref()).map(|to| match self.mail.as_deref() {
            Some("sent") => format!("mailed to {to}"),
            Some("unknown") | None => format!("mail to {to}: it is not known if it arrived"),
            Some("sending") => format!("mail to {to}: waiting{cause}"),
            Some(state) => format!("mail to {to}: {state}{cause}"),
        });
        let ring = self.extension.as_ref().zip(self.ring.as_ref());
        let ring = ring.map(|(extension, ring)| format!("ringing {extension}: {ring}"));
        match Vec::from_iter(mail.into_iter().chain(ring)) {
            ways if ways.is_empty() => "only on the console".to_owned(),
            ways => ways.join("; "),
        }
    }
}

const SELECT: &str = "SELECT id, strftime('%FT%TZ', at_ms / 1000, 'unixepoch'), summary, details, person, urgent, call, message,
    alarm, most_tries = 1, email, mail, extension, ring, tries, (SELECT cause FROM outbox WHERE notice = notices.id) FROM notices";

fn notice_status(row: &Row) -> rusqlite::Result<NoticeStatus> {
    let status = NoticeStatus {
        id: row.get(0)?,
        at: row.get(1)?,
        notice: Notice {
            summary: row.get(2)?,
            details: row.get(3)?,
            person: row.get(4)?,
            urgent: row.get(5)?,
            call: row.get(6)?,
            message: row.get(7)?,
        },
        alarm: row.get(8)?,
        is_test: row.get(9)?,
        email: row.get(10)?,
        mail: row.get(11)?,
        extension: row.get(12)?,
        ring: row.get(13)?,
        tries: row.get(14)?,
        outcome: String::new(),
    };
    Ok(NoticeStatus {
        outcome: status.describe(row.get(15)?),
        ..status
    })
}

impl Store {
    /// Whether staff have been given a notice with this summary about a call.
    pub fn has_notice(&self, call: &str, summary: &str) -> Result<bool, StoreError> {
        let sql = "SELECT 1 FROM notices WHERE call = ? AND summary = ? LIMIT 1";
        Ok(self.calls.value::<i64>(sql, [call, summary])?.is_some())
    }

    /// Stores a notice, and in the same step puts its `mail` in the outbox. Its extension is then due to be rung.
    pub fn save_notice(
        &self,
        status: &NoticeStatus,
        mail: Option<&NewOutboxItem>,
    ) -> Result<NoticeStatus, StoreError> {
        let (now_ms, notice) = (self.timer_ms()?, &status.notice);
        let sealed = mail.map(|it| self.seal(&it.payload)).transpose()?;
        let sql = "INSERT INTO notices (at_ms, summary, details, person, urgent, call, message, alarm, email, mail, extension, most_tries, ring, tries, due_ms)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, iif(?11 IS NULL, NULL, 'waiting'), 0, ?1) RETURNING id";
        let values = (
            now_ms,
            &notice.summary,
            &notice.details,
            notice.person,
            notice.urgent,
            &notice.call,
            notice.message,
            &status.alarm,
            &status.email,
            mail.map(|_| "waiting").or(status.mail.as_deref()),
            &status.extension,
            if status.is_test { 1 } else { MAX_TRIES },
        );
        self.notice(self.calls.write(|db| {
            let id = db.query_row(sql, values, |row| row.get(0))?;
            if let Some((mail, sealed)) = mail.zip(sealed) {
                insert_item(db, mail, &sealed, now_ms, None, Some(id))?;
            }
            Ok(id)
        })?)
    }

    fn select_notices(
        &self,
        rest: &str,
        values: impl Params,
    ) -> Result<Vec<NoticeStatus>, StoreError> {
        self.calls
            .rows(&format!("{SELECT} {rest}"), values, notice_status)
    }

    pub fn notice(&self, id: i64) -> Result<NoticeStatus, StoreError> {
        let found = self.select_notices("WHERE id = ?", [id])?.pop();
        found.ok_or_else(|| StoreError::Refused(format!("notice {id} has been erased")))
    }

    /// The latest, oldest first.
    pub fn notices(&self, count: u32) -> Result<Vec<NoticeStatus>, StoreError> {
        let mut latest = self.select_notices("ORDER BY id DESC LIMIT ?", [count])?;
        latest.reverse();
        Ok(latest)
    }

    /// Updates the address and the content that are shown for a notice's mail.
    pub fn readdress_mail(&self, notice: i64, shown: &serde_json::Value) -> Result<(), StoreError> {
        self.calls.write(|db| {
            for sql in [
                "UPDATE outbox SET shown = ?2 WHERE notice = ?1 AND shown != ?2",
                "UPDATE notices SET email = ?2 ->> 'to' WHERE id = ?1 AND email != ?2 ->> 'to'",
            ] {
                db.execute(sql, (notice, shown))?;
            }
            Ok(())
        })
    }
}
