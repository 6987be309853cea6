//! Stores recordings of calls, which are made only when a flow starts one.

use super::{Store, StoreError};

impl Store {
    pub fn extend_recording(&self, call: &str, mulaw: &[u8]) -> Result<(), StoreError> {
        self.calls.write(|transaction| {
            transaction
                .execute(
                    "INSERT INTO recordings (call, audio) VALUES (?, ?)",
                    (call, mulaw),
                )
                .map(drop)
        })
    }

    /// A call's recording, as mu-law.
    pub fn recording(&self, call: &str) -> Result<Vec<u8>, StoreError> {
        let parts: Vec<Vec<u8>> = self.calls.rows(
            "SELECT audio FROM recordings WHERE call = ? ORDER BY part",
            [call],
            |row| row.get(0),
        )?;
        if parts.is_empty() {
            Err(StoreError::Refused(format!(
                "call `{call}` was not recorded"
            )))
        } else {
            Ok(parts.concat())
        }
    }
}
