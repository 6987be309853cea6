//! Flows with every version, and which line each answers.

use rusqlite::{OptionalExtension, Row};

use super::{Store, StoreError, now};

/// In a route, each line that has none of its own.
pub const ANY_LINE: &str = "*";

/// One version of a flow.
#[derive(Clone, Debug)]
pub struct SavedFlow {
    /// Never used again, even after a flow is deleted.
    pub id: i64,
    pub name: String,
    pub version: u32,
    pub saved_at: String,
}

/// The flow that answers a line, and the one that will once routes are applied.
#[derive(Clone, Debug)]
pub struct Route {
    pub line: String,
    pub flow: Option<String>,
    pub staged_flow: Option<String>,
}

fn saved_flow(row: &Row) -> rusqlite::Result<SavedFlow> {
    Ok(SavedFlow {
        id: row.get(0)?,
        name: row.get(1)?,
        version: row.get(2)?,
        saved_at: row.get(3)?,
    })
}

impl Store {
    /// Adds a version, unless the latest is the same, and gives its number.
    pub fn save_flow(&self, name: &str, source: &str) -> Result<u32, StoreError> {
        self.settings.write(|transaction| {
            let sql = "SELECT version, source = ?2 FROM flows WHERE name = ?1 ORDER BY version DESC LIMIT 1";
            let latest = transaction.query_row(sql, (name, source), |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
            match latest.unwrap_or((0, false)) {
                (version, true) => Ok(version),
                (version, false) => {
                    let sql = "INSERT INTO flows (name, version, source, saved_at) VALUES (?, ?, ?, ?)";
                    transaction.execute(sql, (name, version + 1, source, now())).map(|_| version + 1)
                }
            }
        })
    }

    /// The latest version of each flow, the last changed first.
    pub fn flows(&self) -> Result<Vec<SavedFlow>, StoreError> {
        self.settings.rows(
            "SELECT max(id), name, version, saved_at FROM flows GROUP BY name ORDER BY 1 DESC",
            [],
            saved_flow,
        )
    }

    /// A flow's versions, the latest first. It has at least one.
    pub fn versions(&self, name: &str) -> Result<Vec<SavedFlow>, StoreError> {
        let sql =
            "SELECT id, name, version, saved_at FROM flows WHERE name = ? ORDER BY version DESC";
        let versions = self.settings.rows(sql, [name], saved_flow)?;
        match versions.is_empty() {
            true => Err(StoreError::Refused(format!(
                "no flow is called `{name}`; `tipring flow list` shows those that are saved"
            ))),
            false => Ok(versions),
        }
    }

    pub fn flow_source(&self, flow: &SavedFlow) -> Result<String, StoreError> {
        self.settings.with(|connection| {
            connection.query_row("SELECT source FROM flows WHERE id = ?", [flow.id], |row| {
                row.get(0)
            })
        })
    }

    pub fn routes(&self) -> Result<Vec<Route>, StoreError> {
        self.settings.rows(
            "SELECT line, flow, staged_flow FROM routes ORDER BY line",
            [],
            |row| {
                Ok(Route {
                    line: row.get(0)?,
                    flow: row.get(1)?,
                    staged_flow: row.get(2)?,
                })
            },
        )
    }

    /// The name of the flow that answers a line.
    pub fn routed_flow(&self, line: &str) -> Result<Option<String>, StoreError> {
        let sql = "SELECT flow FROM routes WHERE line IN (?1, ?2) AND flow IS NOT NULL ORDER BY line = ?2 LIMIT 1";
        Ok(self
            .settings
            .rows(sql, [line, ANY_LINE], |row| row.get(0))?
            .pop())
    }

    /// Routes a line at once.
    pub fn route(&self, line: &str, flow: &str) -> Result<(), StoreError> {
        self.settings.write(|transaction| {
            transaction
                .execute("REPLACE INTO routes VALUES (?, ?, NULL)", [line, flow])
                .map(drop)
        })
    }

    /// Routes a line when [`Store::apply_routes`] is next called.
    pub fn stage_route(&self, line: &str, flow: &str) -> Result<(), StoreError> {
        self.versions(flow)?;
        let sql =
            "INSERT INTO routes VALUES (?1, NULL, ?2) ON CONFLICT DO UPDATE SET staged_flow = ?2";
        self.settings
            .write(|transaction| transaction.execute(sql, [line, flow]).map(drop))
    }

    /// Gives the number of routes that were staged.
    pub fn apply_routes(&self) -> Result<usize, StoreError> {
        let sql = "UPDATE routes SET flow = staged_flow, staged_flow = NULL WHERE staged_flow IS NOT NULL";
        self.settings
            .write(|transaction| transaction.execute(sql, []))
    }
}
