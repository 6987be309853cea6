//! Questions on which a call holds until staff decide.

use serde::Serialize;

use super::{Store, StoreError};

/// A question that can still be decided.
#[derive(Clone, Debug, Serialize)]
pub struct Approval {
    pub id: i64,
    pub call: String,
    pub question: String,
    pub seconds_left: i64,
}

impl Store {
    /// Puts a question to staff, who have `limit_ms` to decide it.
    pub fn ask_approval(
        &self,
        call_id: &str,
        question: &str,
        limit_ms: u64,
    ) -> Result<i64, StoreError> {
        let expires_ms = self.timer_ms()?.saturating_add_unsigned(limit_ms);
        self.calls.write(|transaction| {
            transaction.execute(
                "INSERT INTO approvals VALUES (NULL, ?, ?, ?, NULL)",
                (call_id, question, expires_ms),
            )?;
            Ok(transaction.last_insert_rowid())
        })
    }

    /// The decision, once there is one.
    pub fn approval(&self, id: i64) -> Result<Option<bool>, StoreError> {
        let sql = "SELECT approved FROM approvals WHERE id = ?";
        let mut found = self.calls.rows(sql, [id], |row| row.get(0))?;
        Ok(found.pop().flatten())
    }

    /// The call no longer waits. A decision that was already made stays.
    pub fn withdraw_approval(&self, id: i64) -> Result<(), StoreError> {
        let sql = "DELETE FROM approvals WHERE id = ? AND approved IS NULL";
        self.calls
            .write(|transaction| transaction.execute(sql, [id]).map(drop))
    }

    /// The open questions, oldest first.
    pub fn approvals(&self) -> Result<Vec<Approval>, StoreError> {
        let sql = "SELECT id, call, question, (expires_ms - ?1) / 1000 FROM approvals
                   WHERE approved IS NULL AND expires_ms > ?1 ORDER BY id";
        self.calls.rows(sql, [self.timer_ms()?], |row| {
            let (id, call, question, seconds_left) = row.try_into()?;
            Ok(Approval {
                id,
                call,
                question,
                seconds_left,
            })
        })
    }

    /// Only the first decision counts, and only while the call still waits.
    pub fn decide_approval(&self, id: i64, approved: bool) -> Result<(), StoreError> {
        let sql = "UPDATE approvals SET approved = ? WHERE id = ? AND approved IS NULL AND expires_ms > ?";
        let now_ms = self.timer_ms()?;
        let decided = self
            .calls
            .write(|transaction| transaction.execute(sql, (approved, id, now_ms)))?;
        match decided {
            0 => Err(StoreError::Refused(format!(
                "no call is waiting on approval {id}; `tipring approvals list` shows those that are open"
            ))),
            _ => Ok(()),
        }
    }
}
