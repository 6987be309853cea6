//! Stores the greetings that staff have written or recorded.

use std::collections::BTreeMap;

use super::{Store, StoreError};
use tipring_site::{Greeting, check_greeting_name};

const MAX_GREETINGS: u32 = 100;
/// Five minutes of mu-law, the same limit as a message's.
const MAX_BYTES: usize = 301 * 8_000;

impl Store {
    pub fn greetings(&self) -> Result<BTreeMap<String, Greeting>, StoreError> {
        let sql = "SELECT name, text, length(audio) / 8 FROM greetings";
        let rows = self.settings.rows(sql, [], |row| {
            let (name, text, recording_ms) = row.try_into()?;
            Ok((name, Greeting { text, recording_ms }))
        });
        Ok(rows?.into_iter().collect())
    }

    /// Sets a greeting's text, and erases its recording, which would be heard instead.
    pub fn write_greeting(&self, name: &str, text: &str) -> Result<(), StoreError> {
        self.put_greeting(name, Some(text), None)
    }

    /// Sets a greeting's recording, and keeps its text to go back to.
    pub fn record_greeting(&self, name: &str, mulaw: &[u8]) -> Result<(), StoreError> {
        match mulaw.len() {
            1..=MAX_BYTES => self.put_greeting(name, None, Some(mulaw)),
            _ => Err(StoreError::Refused(
                "a greeting needs some sound, and lasts at most 5 minutes".into(),
            )),
        }
    }

    fn put_greeting(
        &self,
        name: &str,
        text: Option<&str>,
        mulaw: Option<&[u8]>,
    ) -> Result<(), StoreError> {
        check_greeting_name(name).map_err(StoreError::Refused)?;
        let sql = "INSERT INTO greetings SELECT ?1, ?2, ?3 WHERE (SELECT count(*) FROM greetings WHERE name != ?1) < ?4
                   ON CONFLICT DO UPDATE SET text = ifnull(?2, text), audio = ?3";
        match self
            .settings
            .execute(sql, (name, text, mulaw, MAX_GREETINGS))?
        {
            0 => Err(StoreError::Refused(format!(
                "a site holds at most {MAX_GREETINGS} greetings; remove one"
            ))),
            _ => Ok(()),
        }
    }

    /// Its recording, as mu-law.
    pub fn greeting_audio(&self, name: &str) -> Result<Vec<u8>, StoreError> {
        let sql = "SELECT audio FROM greetings WHERE name = ? AND audio IS NOT NULL";
        let found = self.settings.value(sql, [name])?;
        found.ok_or_else(|| StoreError::Refused(format!("the greeting `{name}` has no recording")))
    }

    /// Erases its recording, and its text too unless that is spared. False if there was nothing to erase.
    pub fn remove_greeting(&self, name: &str, spare_text: bool) -> Result<bool, StoreError> {
        self.settings.write(|db| {
            let sql = "DELETE FROM greetings WHERE name = ? AND (text IS NULL OR NOT ?)";
            let removed = db.execute(sql, (name, spare_text))?;
            let sql = "UPDATE greetings SET audio = NULL WHERE name = ? AND audio IS NOT NULL";
            Ok(removed + db.execute(sql, [name])? > 0)
        })
    }
}
