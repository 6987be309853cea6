//! Settings by key, and the lines to answer.

use serde_json::Value;

use super::{Store, StoreError};

impl Store {
    /// Each setting that has been changed from its default.
    pub fn settings(&self) -> Result<Vec<(String, Value)>, StoreError> {
        self.settings
            .rows("SELECT key, json FROM settings", [], |row| {
                Ok((row.get(0)?, row.get(1)?))
            })
    }

    /// `None` restores the default.
    pub fn set_setting(&self, key: &str, value: Option<&Value>) -> Result<(), StoreError> {
        self.settings.write(|transaction| match value {
            Some(value) => transaction.execute(
                "REPLACE INTO settings VALUES (?, ?)",
                (key, value.to_string()),
            ),
            None => transaction.execute("DELETE FROM settings WHERE key = ?", [key]),
        })?;
        Ok(())
    }

    pub fn lines(&self) -> Result<Vec<String>, StoreError> {
        self.settings
            .rows("SELECT spec FROM lines ORDER BY rowid", [], |row| {
                row.get(0)
            })
    }

    /// Replaces the lines to answer. A route stays, in case its line comes back.
    pub fn set_lines(&self, specs: &[String]) -> Result<(), StoreError> {
        self.settings.write(|transaction| {
            transaction.execute("DELETE FROM lines", [])?;
            specs.iter().try_for_each(|spec| {
                transaction
                    .execute("REPLACE INTO lines VALUES (?)", [spec])
                    .map(drop)
            })
        })
    }
}
