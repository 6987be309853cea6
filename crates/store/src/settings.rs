//! Stores settings by key, the lines to answer, and the last bundle that was applied.

use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Store, StoreError, from_json, to_json};
use tipring_signal::Country;

/// The site's country: the line's, unless `site.calling_code` has been set to another's.
pub(super) fn country(db: &Connection) -> rusqlite::Result<Country> {
    let sql = "SELECT (SELECT json ->> '$' FROM settings WHERE key = 'line.country'),
                      (SELECT json ->> '$' FROM settings WHERE key = 'site.calling_code')";
    let (of_line, code): (Option<String>, Option<u16>) = db
        .prepare_cached(sql)?
        .query_row([], |row| row.try_into())?;
    let of_line: Country = of_line.and_then(|it| it.parse().ok()).unwrap_or_default();
    Ok(match code {
        Some(code) if Some(code) != of_line.calling_code() => {
            Country::with_calling_code(code).unwrap_or_default()
        }
        _ => of_line,
    })
}

impl Store {
    /// Each setting that has been changed from its default.
    pub fn settings(&self) -> Result<Vec<(String, Value)>, StoreError> {
        self.settings.tuples("SELECT key, json FROM settings", [])
    }

    pub fn country(&self) -> Result<Country, StoreError> {
        self.settings.read(|db| country(db))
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

    /// What was noted of the last site bundle. Under a key that has been lost, it counts as none.
    pub fn applied_bundle<T: DeserializeOwned>(&self) -> Result<Option<T>, StoreError> {
        let sealed: Option<Vec<u8>> = self
            .settings
            .value("SELECT sealed FROM applied_bundle", [])?;
        sealed
            .and_then(|sealed| self.unseal(&sealed).ok())
            .map(|json| from_json(&json))
            .transpose()
    }

    pub fn set_applied_bundle(&self, noted: &impl Serialize) -> Result<(), StoreError> {
        let sealed = self.seal(to_json(noted)?.as_bytes())?;
        self.settings
            .execute("REPLACE INTO applied_bundle VALUES (1, ?)", [sealed])
            .map(drop)
    }

    pub fn lines(&self) -> Result<Vec<String>, StoreError> {
        self.settings
            .column("SELECT spec FROM lines ORDER BY rowid", [])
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
