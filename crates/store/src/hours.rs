//! Stores holidays, and the "closed now" override of the opening hours.

use super::{Store, StoreError, from_json, to_json};
use tipring_site::{Holiday, HoursOverride, MAX_HOLIDAYS};

impl Store {
    /// In the order in which they were added.
    pub fn holidays(&self) -> Result<Vec<Holiday>, StoreError> {
        let rows: Vec<(i64, String)> = self
            .settings
            .tuples("SELECT id, json FROM holidays ORDER BY id", [])?;
        let read = |(id, json): (i64, String)| {
            Ok(Holiday {
                id,
                ..from_json(json.as_bytes())?
            })
        };
        rows.into_iter().map(read).collect()
    }

    /// Removes some and saves others, all or none. One whose id is 0 is added. Gives them as stored.
    pub fn change_holidays(
        &self,
        saved: Vec<Holiday>,
        removed: &[i64],
    ) -> Result<Vec<Holiday>, StoreError> {
        let checked = saved
            .into_iter()
            .map(|it| it.validated().map_err(StoreError::Refused));
        let mut saved = checked.collect::<Result<Vec<_>, _>>()?;
        let rows = saved.iter().map(to_json).collect::<Result<Vec<_>, _>>()?;
        let added = saved.iter().filter(|it| it.id == 0).count();
        self.settings.write(|db| {
            let count: u32 = db.query_row("SELECT count(*) FROM holidays", [], |row| row.get(0))?;
            if count as usize + added > MAX_HOLIDAYS + removed.len() {
                return Ok(Err(StoreError::Refused(format!(
                    "a site holds at most {MAX_HOLIDAYS} holidays; remove some"
                ))));
            }
            for id in removed {
                db.execute("DELETE FROM holidays WHERE id = ?", [id])?;
            }
            let mut put =
                db.prepare_cached("REPLACE INTO holidays VALUES (nullif(?, 0), ?) RETURNING id")?;
            for (holiday, json) in saved.iter_mut().zip(rows) {
                holiday.id = put.query_row((holiday.id, json), |row| row.get(0))?;
            }
            Ok(Ok(()))
        })??;
        Ok(saved)
    }

    /// The override, even if it has expired.
    pub fn hours_override(&self) -> Result<Option<HoursOverride>, StoreError> {
        let found: Option<String> = self.settings.value("SELECT json FROM hours_override", [])?;
        found.map(|json| from_json(json.as_bytes())).transpose()
    }

    /// `None` goes back to the hours and holidays.
    pub fn override_hours(&self, with: Option<&HoursOverride>) -> Result<(), StoreError> {
        let json = with.map(to_json).transpose()?;
        self.settings.write(|db| {
            db.execute("DELETE FROM hours_override", [])?;
            db.execute(
                "INSERT INTO hours_override SELECT ?1 WHERE ?1 IS NOT NULL",
                [json],
            )
            .map(drop)
        })
    }
}
