//! Approvals: questions for staff, on which a call holds. Only the daemon knows whether the call still waits.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Store, StoreError};

/// A question that can still be decided.
#[derive(Clone, Debug, Serialize, JsonSchema)]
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
        let sql = "INSERT INTO approvals (call, question, expires_ms) VALUES (?, ?, ?)";
        self.calls
            .write(|db| db.prepare(sql)?.insert((call_id, question, expires_ms)))
    }

    /// Removes a question whose call no longer waits.
    pub fn withdraw_approval(&self, id: i64) -> Result<(), StoreError> {
        let sql = "DELETE FROM approvals WHERE id = ?";
        self.calls.execute(sql, [id]).map(drop)
    }

    /// The questions whose time has not run out, oldest first. A daemon that was killed may have left some.
    pub fn approvals(&self) -> Result<Vec<Approval>, StoreError> {
        let sql = "SELECT id, call, question, (expires_ms - ?1) / 1000 FROM approvals
                   WHERE expires_ms > ?1 ORDER BY id";
        self.calls.rows(
            sql,
            [self.timer_ms()?],
            from_row!(Approval: id, call, question, seconds_left),
        )
    }
}
