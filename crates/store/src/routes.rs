//! Routes: which flow answers each line, now and once staged changes are applied.

use super::{Store, StoreError};

/// The default route, for each line that has none of its own.
pub const ANY_LINE: &str = "*";

/// The flow that answers a line, and the one that will once routes are applied.
#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Route {
    pub line: String,
    pub flow: Option<String>,
    /// Empty when the route is to be removed.
    pub staged_flow: Option<String>,
}

impl Store {
    pub fn routes(&self) -> Result<Vec<Route>, StoreError> {
        let sql = "SELECT line, flow, staged_flow FROM routes ORDER BY line";
        self.settings
            .rows(sql, [], from_row!(Route: line, flow, staged_flow))
    }

    /// The name of the flow that answers a line.
    pub fn routed_flow(&self, line: &str) -> Result<Option<String>, StoreError> {
        let sql = "SELECT flow FROM routes WHERE line IN (?1, ?2) AND flow IS NOT NULL ORDER BY line = ?2 LIMIT 1";
        self.settings.value(sql, [line, ANY_LINE])
    }

    /// Routes a line at once.
    pub fn route(&self, line: &str, flow: &str) -> Result<(), StoreError> {
        self.settings
            .execute("REPLACE INTO routes VALUES (?, ?, NULL)", [line, flow])
            .map(drop)
    }

    /// Removes a line's route at once.
    pub fn remove_route(&self, line: &str) -> Result<(), StoreError> {
        self.change_routes("DELETE FROM routes WHERE line = ?", [line])
            .map(drop)
    }

    /// Routes a line, or with `None` removes its route, when [`Store::apply_routes`] is next called.
    pub fn stage_route(&self, line: &str, flow: Option<&str>) -> Result<(), StoreError> {
        flow.map(|flow| self.latest_flow(flow)).transpose()?;
        let sql = "INSERT INTO routes VALUES (?1, NULL, nullif(?2, ''))
                   ON CONFLICT DO UPDATE SET staged_flow = nullif(?2, coalesce(flow, ''))";
        self.change_routes(sql, [line, flow.unwrap_or("")])
            .map(drop)
    }

    /// Gives the number of routes that were staged.
    pub fn apply_routes(&self) -> Result<usize, StoreError> {
        let sql = "UPDATE routes SET flow = nullif(staged_flow, ''), staged_flow = NULL
                   WHERE staged_flow IS NOT NULL";
        self.change_routes(sql, [])
    }

    /// Gives the number of routes that were staged.
    pub fn discard_staged_routes(&self) -> Result<usize, StoreError> {
        self.change_routes(
            "UPDATE routes SET staged_flow = NULL WHERE staged_flow IS NOT NULL",
            [],
        )
    }

    fn change_routes(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize, StoreError> {
        self.settings.write(|transaction| {
            let changed = transaction.execute(sql, params)?;
            transaction.execute(
                "DELETE FROM routes WHERE flow IS NULL AND staged_flow IS NULL",
                [],
            )?;
            Ok(changed)
        })
    }
}
