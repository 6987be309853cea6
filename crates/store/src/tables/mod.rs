//! The site's tables, which flows look up and write. Names and cells are only ever bound values, never SQL.

mod date_time;
mod import;
mod keys;

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Store, StoreError, advised};
use keys::{Cell, Purpose, is_phone, name_key};
use tipring_documents::table::write_csv;
use tipring_site::PhoneNumber;

/// The most rows that a look-up gives.
pub const MAX_ROWS_FOUND: usize = 100;
const MAX_COLUMNS: usize = 200;
const ADD_KEY: &str = "INSERT INTO table_index VALUES (?, ?, ?, ?)";

pub(crate) type Pairs = [(String, String)];
/// A refusal, inside a query that itself succeeded.
type Checked<T> = rusqlite::Result<Result<T, StoreError>>;

/// A table, with its columns named as a flow reads them.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct TableSummary {
    pub name: String,
    pub columns: Vec<String>,
    pub rows: i64,
}

struct Table {
    id: i64,
    /// As they were written.
    headings: Vec<String>,
}

fn strings(json: Value) -> Vec<String> {
    serde_json::from_value(json).unwrap_or_default()
}

impl Table {
    fn find(db: &Connection, name: &str) -> Checked<Table> {
        let found = db
            .prepare_cached("SELECT id, headings FROM tables WHERE name = ?")?
            .query_row([name_key(name)], |row| {
                Ok(Table {
                    id: row.get(0)?,
                    headings: strings(row.get(1)?),
                })
            });
        Ok(found.optional()?.ok_or_else(|| {
            advised(
                format!("there is no table `{name}`"),
                "fill it with `tipring tables import`",
            )
        }))
    }

    /// Makes the table, or gives it these headings.
    fn define(db: &Connection, name: &str, headings: Vec<String>) -> rusqlite::Result<Table> {
        let sql = "INSERT INTO tables VALUES (NULL, ?1, ?2) ON CONFLICT (name) DO UPDATE SET headings = ?2 RETURNING id";
        let row = (name_key(name), Value::from(headings.clone()));
        let id = db.query_row(sql, row, |row| row.get(0))?;
        Ok(Table { id, headings })
    }

    fn columns(&self) -> Vec<String> {
        self.headings.iter().map(|name| name_key(name)).collect()
    }

    /// Each pair's column, by its position.
    fn column_positions<'a>(&self, pairs: &'a Pairs) -> Result<Vec<(usize, &'a str)>, StoreError> {
        let columns = self.columns();
        let place = |(name, value): &'a (String, String)| {
            let at = columns.iter().position(|column| *column == name_key(name));
            at.map(|at| (at, value.as_str())).ok_or_else(|| {
                let known = columns.join(", ");
                StoreError::Refused(format!("the table has no column `{name}`; it has {known}"))
            })
        };
        pairs.iter().map(place).collect()
    }

    /// Intersects the conditions' indexes by leapfrogging, so the rarest value sets the cost.
    fn matching(
        &self,
        db: &Connection,
        filter: &[(usize, &str)],
        most: usize,
        purpose: Purpose,
    ) -> rusqlite::Result<Vec<(i64, Vec<String>)>> {
        let mut seek = db.prepare_cached(
            "SELECT min(row) FROM table_index WHERE table_id = ? AND position = ? AND key = ? AND row >= ?",
        )?;
        let mut fetch = db.prepare_cached(
            "SELECT row, cells FROM table_rows WHERE table_id = ? AND row >= ? ORDER BY row LIMIT 1",
        )?;
        let mut first = |at: usize, key: &str, from: i64| {
            let place = (self.id, at as i64, key, from);
            seek.query_row(place, |row| row.get::<_, Option<i64>>(0))
        };
        let mut conditions = Vec::new();
        for (at, text) in filter {
            let has = |key: &str| first(*at, key, 0).map(|row| row.is_some());
            let mut keys = Cell::new(text).keys_in(purpose, has)?;
            if is_phone(&self.headings[*at], text) {
                let number = PhoneNumber::parse(text, super::settings::country(db)?);
                let spellings = number.iter().flat_map(PhoneNumber::spellings);
                keys.extend(spellings.map(|it| Cell::new(&it).key));
            }
            conditions.push((*at, keys));
        }
        let (mut found, mut from) = (Vec::new(), 0);
        'rows: while found.len() < most {
            for (at, keys) in &conditions {
                let rows = keys.iter().map(|key| first(*at, key, from));
                let rows: Vec<Option<i64>> = rows.collect::<Result<_, _>>()?;
                match rows.into_iter().flatten().min() {
                    None => break 'rows,
                    Some(next) if next > from => {
                        from = next;
                        continue 'rows;
                    }
                    Some(_) => {}
                }
            }
            let next = fetch.query_row((self.id, from), |row| <(i64, Value)>::try_from(row));
            let Some((row, cells)) = next.optional()? else {
                break;
            };
            let mut cells = strings(cells);
            cells.resize(self.headings.len(), String::new());
            found.push((row, cells));
            from = row + 1;
        }
        Ok(found)
    }

    fn put(&self, db: &Connection, row: i64, cells: &[String]) -> rusqlite::Result<()> {
        db.prepare_cached("REPLACE INTO table_rows VALUES (?, ?, ?)")?
            .execute((self.id, row, Value::from(cells)))?;
        self.index(db, ADD_KEY, row, cells)
    }

    fn unindex(&self, db: &Connection, row: i64, cells: &[String]) -> rusqlite::Result<()> {
        let sql =
            "DELETE FROM table_index WHERE table_id = ? AND position = ? AND key = ? AND row = ?";
        self.index(db, sql, row, cells)
    }

    /// Runs `sql` for each of a row's keys. Empty cells have none, so a withheld number finds no row that lacks one.
    fn index(
        &self,
        db: &Connection,
        sql: &str,
        row: i64,
        cells: &[String],
    ) -> rusqlite::Result<()> {
        let mut change = db.prepare_cached(sql)?;
        (0i64..)
            .zip(cells)
            .flat_map(|(at, cell)| Cell::new(cell).index_keys().map(move |key| (at, key)))
            .try_for_each(|(at, key)| change.execute((self.id, at, key, row)).map(drop))
    }
}

/// Builds the index again in a file from an earlier version, which compared cells in another form.
pub(super) fn reindex(db: &Connection) -> rusqlite::Result<()> {
    if !db.table_exists(None, "table_index")? {
        return Ok(());
    }
    db.execute("DELETE FROM table_index", [])?;
    let mut all = db.prepare("SELECT table_id, row, cells FROM table_rows")?;
    for stored in all.query_map([], |row| <(i64, i64, Value)>::try_from(row))? {
        let (id, row, cells) = stored?;
        let headings = Vec::new();
        Table { id, headings }.index(db, ADD_KEY, row, &strings(cells))?;
    }
    Ok(())
}

fn check_name(name: &str) -> Result<(), StoreError> {
    match name_key(name).is_empty() {
        true => Err(StoreError::Refused(format!(
            "`{name}` cannot name a table or column; use letters or digits"
        ))),
        false => Ok(()),
    }
}

fn write_row(db: &Connection, name: &str, filter: &Pairs, values: &Pairs) -> Checked<()> {
    let old = Table::find(db, name)?;
    let mut headings = old.map(|table| table.headings).unwrap_or_default();
    for (column, _) in filter.iter().chain(values) {
        let key = name_key(column);
        if !headings.iter().any(|heading| name_key(heading) == key) {
            headings.push(column.clone());
        }
    }
    if headings.len() > MAX_COLUMNS {
        let why = format!("a table has at most {MAX_COLUMNS} columns");
        return Ok(Err(StoreError::Refused(why)));
    }
    let table = Table::define(db, name, headings)?;
    let (filter, mut values) = match (
        table.column_positions(filter),
        table.column_positions(values),
    ) {
        (Ok(filter), Ok(values)) => (filter, values),
        (Err(why), _) | (_, Err(why)) => return Ok(Err(why)),
    };
    let most = if filter.is_empty() { 0 } else { usize::MAX };
    let mut rows = table.matching(db, &filter, most, Purpose::Write)?;
    if rows.is_empty() {
        let sql = "SELECT coalesce(max(row) + 1, 0) FROM table_rows WHERE table_id = ?";
        let row = db.query_row(sql, [table.id], |row| row.get(0))?;
        rows.push((row, vec![String::new(); table.headings.len()]));
        values = [filter, values].concat();
    }
    for (row, mut cells) in rows {
        table.unindex(db, row, &cells)?;
        for (at, value) in &values {
            cells[*at] = (*value).to_owned();
        }
        table.put(db, row, &cells)?;
    }
    Ok(Ok(()))
}

impl Store {
    /// The first [`MAX_ROWS_FOUND`] rows that match every pair, in the table's order.
    /// A heading such as `Order ID` is given as `order_id`.
    pub fn look_up(
        &self,
        table: &str,
        filter: &Pairs,
    ) -> Result<Vec<Map<String, Value>>, StoreError> {
        self.named_rows(table, filter, MAX_ROWS_FOUND)
    }

    /// The same, for any number of rows.
    pub fn named_rows(
        &self,
        table: &str,
        filter: &Pairs,
        most: usize,
    ) -> Result<Vec<Map<String, Value>>, StoreError> {
        let (table, rows) = self.read_table(table, filter, most)?;
        let columns = table.columns();
        let named = |cells: Vec<String>| {
            let cells = cells.into_iter().map(Value::from);
            columns.iter().cloned().zip(cells).collect()
        };
        Ok(rows.into_iter().map(named).collect())
    }

    /// Updates the matching rows, or adds one that also holds the filter's values.
    /// An empty filter always adds. A missing table or column is made.
    pub fn write_row(&self, table: &str, filter: &Pairs, values: &Pairs) -> Result<(), StoreError> {
        check_name(table)?;
        (filter.iter().chain(values)).try_for_each(|(column, _)| check_name(column))?;
        self.settings
            .write(|db| write_row(db, table, filter, values))?
    }

    /// A table's headings as they were written, and all of its rows.
    pub fn whole_table(&self, table: &str) -> Result<(Vec<String>, Vec<Vec<String>>), StoreError> {
        let (table, rows) = self.read_table(table, &[], usize::MAX)?;
        Ok((table.headings, rows))
    }

    /// The table as CSV that is safe to open in a spreadsheet.
    pub fn export_table(&self, table: &str) -> Result<String, StoreError> {
        let (headings, rows) = self.whole_table(table)?;
        write_csv(&headings, &rows).map_err(|error| StoreError::Refused(error.to_string()))
    }

    /// Every table, by name.
    pub fn tables(&self) -> Result<Vec<TableSummary>, StoreError> {
        let sql = "SELECT id, name, headings, (SELECT count(*) FROM table_rows WHERE table_id = id)
                   FROM tables ORDER BY name";
        self.settings.rows(sql, [], |row| {
            let (id, name, headings, rows) = row.try_into()?;
            let headings = strings(headings);
            Ok(TableSummary {
                name,
                columns: Table { id, headings }.columns(),
                rows,
            })
        })
    }

    /// Erases a table and its rows.
    pub fn delete_table(&self, table: &str) -> Result<(), StoreError> {
        let deleted = self.settings.write(|db| match Table::find(db, table)? {
            Ok(table) => db
                .execute("DELETE FROM tables WHERE id = ?", [table.id])
                .map(Ok),
            Err(why) => Ok(Err(why)),
        })?;
        deleted.map(drop)
    }

    fn read_table(
        &self,
        name: &str,
        filter: &Pairs,
        most: usize,
    ) -> Result<(Table, Vec<Vec<String>>), StoreError> {
        self.settings.read(|db| {
            // One snapshot, since another process may be importing.
            let db = db.transaction()?;
            let placed = Table::find(&db, name)?
                .and_then(|table| Ok((table.column_positions(filter)?, table)));
            let (filter, table) = match placed {
                Ok(placed) => placed,
                Err(why) => return Ok(Err(why)),
            };
            let rows = table
                .matching(&db, &filter, most, Purpose::Read)?
                .into_iter();
            Ok(Ok((table, rows.map(|(_, cells)| cells).collect())))
        })?
    }
}
