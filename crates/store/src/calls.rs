//! The call log: one JSON record for each call.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Store, StoreError, advised, unmatched};

/// What is known of a call from its start.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CallHeader {
    pub id: String,
    /// RFC 3339, with the site's offset.
    pub began: String,
    pub line: String,
    pub flow: String,
    pub flow_version: u32,
    pub caller: Option<String>,
    pub caller_name: Option<String>,
}

/// A call in the log.
#[derive(Clone, Debug)]
pub struct LoggedCall {
    /// Its position in the log.
    pub serial: i64,
    pub head: CallHeader,
    /// JSON.
    pub record: String,
}

impl Store {
    /// Adds a call, or brings its record up to date.
    pub fn log_call(&self, head: &CallHeader, record: &str) -> Result<(), StoreError> {
        let sql = "INSERT INTO calls VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id) DO UPDATE SET record = ?8";
        let values = (
            &head.id,
            &head.began,
            &head.line,
            &head.flow,
            head.flow_version,
            &head.caller,
            &head.caller_name,
            record,
        );
        self.calls.write(|transaction| {
            transaction.prepare_cached(sql)?.execute(values)?;
            unmatched::record_unmatched(transaction, &head.id)
        })
    }

    /// A page of the log, oldest first.
    pub fn calls_after(&self, serial: i64) -> Result<Vec<LoggedCall>, StoreError> {
        self.select_calls("serial > ? ORDER BY serial LIMIT 256", serial)
    }

    /// The serial number after which there are `count` calls.
    pub fn serial_before_last(&self, count: u32) -> Result<i64, StoreError> {
        let sql = "SELECT serial FROM calls ORDER BY serial DESC LIMIT 1 OFFSET ?";
        Ok(self.calls.value(sql, [count])?.unwrap_or(0))
    }

    pub fn call(&self, id: &str) -> Result<LoggedCall, StoreError> {
        let found = self.select_calls("id = ?", id)?.pop();
        found.ok_or_else(|| {
            advised(
                format!("no call has the id `{id}`"),
                "`tipring calls list` shows the log",
            )
        })
    }

    /// Those of these calls that are still in the log, oldest first.
    pub fn calls_at(&self, serials: &[i64]) -> Result<Vec<LoggedCall>, StoreError> {
        let condition = "serial IN (SELECT value FROM json_each(?)) ORDER BY serial";
        self.select_calls(condition, super::to_json(&serials)?)
    }

    /// The ids of the messages that a call left, and whether it was recorded.
    pub fn left_by_call(&self, id: &str) -> Result<(Vec<i64>, bool), StoreError> {
        let ids = |sql| self.calls.column(sql, [id]);
        Ok((
            ids("SELECT id FROM messages WHERE call = ?")?,
            !ids("SELECT part FROM recordings WHERE call = ? LIMIT 1")?.is_empty(),
        ))
    }

    fn select_calls(
        &self,
        condition: &str,
        value: impl rusqlite::ToSql,
    ) -> Result<Vec<LoggedCall>, StoreError> {
        let sql = format!(
            "SELECT id, began, line, flow, flow_version, caller, caller_name, serial, record FROM calls WHERE {condition}"
        );
        self.calls.rows(&sql, [value], |row| {
            Ok(LoggedCall { head: from_row!(CallHeader: id, began, line, flow, flow_version, caller, caller_name)(row)?, serial: row.get("serial")?, record: row.get("record")?, })
        })
    }
}
