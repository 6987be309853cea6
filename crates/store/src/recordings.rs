//! Stores recordings of calls, which are made only when a flow starts one.

use super::{Store, StoreError};

impl Store {
    pub fn extend_recording(&self, call: &str, mulaw: &[u8]) -> Result<(), StoreError> {
        let sql = "INSERT INTO recordings (call, audio) VALUES (?, ?)";
        self.calls.execute(sql, (call, mulaw)).map(drop)
    }

    /// A call's recording, as mu-law.
    pub fn recording(&self, call: &str) -> Result<Vec<u8>, StoreError> {
        let sql = "SELECT audio FROM recordings WHERE call = ? ORDER BY part";
        let parts: Vec<Vec<u8>> = self.calls.column(sql, [call])?;
        if parts.is_empty() {
            Err(StoreError::Refused(format!(
                "call `{call}` was not recorded"
            )))
        } else {
            Ok(parts.concat())
        }
    }
}
