//! The block list and the allow list of callers.

use indexmap::IndexMap;

use super::{Store, StoreError};
use tipring_site::{ListedCaller, canonical_pattern};

/// Every call is checked against all of them.
const MAX_CALLERS: usize = 10_000;

impl Store {
    /// The latest first.
    pub fn listed_callers(&self) -> Result<Vec<ListedCaller>, StoreError> {
        let sql = "SELECT number, blocked, note FROM callers ORDER BY rowid DESC";
        self.settings
            .rows(sql, [], from_row!(ListedCaller: number, blocked, note))
    }

    /// Takes each number off the lists, however it was spelled, and puts any entry in its place.
    /// False if none of them was on either.
    pub fn list_callers(
        &self,
        changes: &[(String, Option<ListedCaller>)],
    ) -> Result<bool, StoreError> {
        let country = self.country()?;
        let spelled = |number: &str| canonical_pattern(number, country);
        let changes: IndexMap<_, _> = (changes.iter())
            .map(|(number, entry)| (spelled(number), entry))
            .collect();
        let (same, others): (Vec<_>, Vec<_>) = (self.listed_callers()?.into_iter())
            .partition(|listed| changes.contains_key(&spelled(&listed.number)));
        let entries = Vec::from_iter(changes.into_values().flatten());
        if !entries.is_empty() && others.len() + entries.len() > MAX_CALLERS {
            return Err(StoreError::Refused(format!(
                "the lists hold at most {MAX_CALLERS} entries; use a prefix, such as `0900*`"
            )));
        }
        self.settings.write(|transaction| {
            let mut remove = transaction.prepare("DELETE FROM callers WHERE number = ?")?;
            for listed in &same {
                remove.execute([&listed.number])?;
            }
            let mut put = transaction.prepare("REPLACE INTO callers VALUES (?, ?, ?)")?;
            for entry in entries {
                put.execute((&entry.number, entry.blocked, &entry.note))?;
            }
            Ok(!same.is_empty())
        })
    }
}
