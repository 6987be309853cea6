//! The block list and the allow list.

use super::{Store, StoreError};
use crate::site::{ListedCaller, same_spelling};

/// Every call is held against all of them.
const MAX_CALLERS: usize = 10_000;

impl Store {
    /// The latest first.
    pub fn listed_callers(&self) -> Result<Vec<ListedCaller>, StoreError> {
        let sql = "SELECT number, blocked, note FROM callers ORDER BY rowid DESC";
        self.settings.rows(sql, [], |row| {
            let (number, blocked, note) = row.try_into()?;
            Ok(ListedCaller {
                number,
                blocked,
                note,
            })
        })
    }

    /// Takes a number off the lists, however it was spelled, and puts `entry` in its place. False if it was on neither.
    pub fn list_caller(
        &self,
        number: &str,
        home_code: u16,
        entry: Option<&ListedCaller>,
    ) -> Result<bool, StoreError> {
        let (known, wanted) = (self.listed_callers()?, same_spelling(number, home_code));
        let (same, others): (Vec<_>, Vec<_>) = known
            .iter()
            .partition(|listed| same_spelling(&listed.number, home_code) == wanted);
        if entry.is_some() && others.len() >= MAX_CALLERS {
            return Err(StoreError::Refused(format!(
                "the lists hold at most {MAX_CALLERS} entries; use a prefix, such as `0900*`"
            )));
        }
        self.settings.write(|transaction| {
            for listed in &same {
                transaction.execute("DELETE FROM callers WHERE number = ?", [&listed.number])?;
            }
            if let Some(entry) = entry {
                transaction.execute(
                    "REPLACE INTO callers VALUES (?, ?, ?)",
                    (&entry.number, entry.blocked, &entry.note),
                )?;
            }
            Ok(!same.is_empty())
        })
    }
}
