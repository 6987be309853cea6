//! During a restore, copies the replaced site's recent calls, open messages and unsent items into the restored one.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;
use rusqlite::types::Value;
use rusqlite::{Connection, Params, params_from_iter};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::contact_memory::spellings;
use crate::tables::Pairs;
use crate::{CALLS, Store, StoreError, from_json, to_json};

/// A table, a filter and values.
type TableWrite = (String, Vec<(String, String)>, Vec<(String, String)>);

/// Where the log stood when a restore began.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct LogPosition {
    last_serial: i64,
    in_progress: Vec<String>,
}

impl LogPosition {
    /// The daemon replaces a log that cannot be read, so its position is the start.
    pub fn of(folder: &Path) -> LogPosition {
        let read = || {
            let store = Store::create(folder).ok()?;
            let sql = "SELECT id FROM calls WHERE outcome = 'unfinished'";
            Some(LogPosition {
                last_serial: store.serial_before_last(0).ok()?,
                in_progress: store.calls.column(sql, []).ok()?,
            })
        };
        let is_there = folder.join(CALLS.0).exists();
        is_there.then(read).flatten().unwrap_or_default()
    }
}

impl Store {
    /// Writes a table row for a call, and records the write for a restore to replay. A failure to record it is ignored.
    pub fn write_row_for(
        &self,
        call: &str,
        table: &str,
        filter: &Pairs,
        values: &Pairs,
    ) -> Result<(), StoreError> {
        self.write_row(table, filter, values)?;
        let note = (
            hex::encode(rand::random::<[u8; 16]>()),
            call,
            self.clock().now.as_millisecond(),
            to_json(&(table, filter, values))?,
        );
        let sql = "INSERT INTO table_writes VALUES (?, ?, ?, ?)";
        let _alarm_is_raised = self.calls.execute(sql, note);
        Ok(())
    }
}

/// The calls since the position, and earlier ones that left something for staff or for the outbox, oldest first.
/// Mail that is of no call has the id ''.
const CALLS_TO_CARRY: &str = "SELECT call FROM (
        SELECT id AS call FROM calls WHERE serial > ?1
        UNION SELECT value FROM json_each(?2)
        UNION SELECT call FROM messages WHERE state != 'done'
        UNION SELECT call FROM outbox WHERE state NOT IN ('sent', 'expired')
        UNION SELECT ifnull(call, '') FROM notices WHERE ring = 'waiting'
    ) LEFT JOIN calls ON id = call ORDER BY serial";

/// A row's stored columns, whichever they are, so that a change of schema needs none here.
type StoredRow = IndexMap<String, Value>;

struct CarryOver<'a> {
    from: &'a Store,
    to: &'a Store,
    old: &'a Connection,
    new: &'a Connection,
    /// From an id in the old directory to the same person's in the new.
    people: HashMap<i64, i64>,
}

/// Copies the calls, and gives their number. It is idempotent.
pub(super) fn carry_over(from: &Path, to: &Path, since: &LogPosition) -> anyhow::Result<usize> {
    let (from, to) = (Store::create(from)?, Store::create(to)?);
    for (call, request) in from.unclosed_calls()? {
        from.close_call(&call, request.as_ref())?;
    }
    let values = (since.last_serial, json!(since.in_progress));
    let calls: Vec<String> = from.calls.column(CALLS_TO_CARRY, values)?;
    let carry = CarryOver {
        from: &from,
        to: &to,
        old: &from.calls.connect()?,
        new: &to.calls.connect()?,
        people: same_people(&from, &to)?,
    };
    // A call that cannot be read does not stop the rest.
    let mut outcome = Ok(());
    carry.new.execute_batch("BEGIN IMMEDIATE")?;
    for call in &calls {
        outcome = outcome.and(carry.call(call));
    }
    carry.new.execute_batch("COMMIT")?;
    // Only the database files are put in place, not their WALs.
    to.calls.truncate_wal()?;
    to.settings.truncate_wal()?;
    outcome.map(|()| calls.iter().filter(|id| !id.is_empty()).count())
}

/// Maps people's ids by name, and among namesakes by id. Messages for anyone else go to the desk.
fn same_people(from: &Store, to: &Store) -> Result<HashMap<i64, i64>, StoreError> {
    let mut named = HashMap::<String, Vec<i64>>::new();
    for person in to.people()? {
        named.entry(person.name).or_default().push(person.id);
    }
    let pairs = from.people().into_iter().flatten().filter_map(|person| {
        match &named.get(&person.name)?[..] {
            [only] => Some((person.id, *only)),
            ids => ids.contains(&person.id).then_some((person.id, person.id)),
        }
    });
    Ok(pairs.collect())
}

/// Follows a reference to a row that has a new id.
fn remap_id(row: &mut StoredRow, column: &str, ids: &HashMap<i64, i64>) {
    if let Value::Integer(old) = row[column] {
        row[column] = ids.get(&old).copied().into();
    }
}

impl CarryOver<'_> {
    fn read(
        &self,
        table: &str,
        only: &str,
        values: impl Params,
    ) -> rusqlite::Result<Vec<StoredRow>> {
        let mut names = (self.old).prepare_cached("SELECT name FROM pragma_table_info(?)")?;
        let names: Vec<String> = names
            .query_map([table], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let sql = format!("SELECT * FROM {table} WHERE {only} ORDER BY rowid");
        let mut select = self.old.prepare_cached(&sql)?;
        let rows = select.query_map(values, |row| {
            let field = |name: &String| Ok((name.clone(), row.get(name.as_str())?));
            names.iter().map(field).collect()
        });
        rows?.collect()
    }

    /// Inserts a row, and gives its rowid. `verb` sets the conflict rule, such as `REPLACE`.
    fn insert(&self, verb: &str, table: &str, row: &StoredRow) -> rusqlite::Result<i64> {
        let names = Vec::from_iter(row.keys().map(|name| format!("\"{name}\""))).join(",");
        let marks = vec!["?"; row.len()].join(",");
        let sql = format!("{verb} INTO {table} ({names}) VALUES ({marks})");
        (self.new.prepare_cached(&sql)?).execute(params_from_iter(row.values()))?;
        Ok(self.new.last_insert_rowid())
    }

    /// Gives the old and new ids. Staff may know a row by its id, so it changes only if the backup has used it.
    fn insert_keeping_id(&self, table: &str, mut row: StoredRow) -> rusqlite::Result<(i64, i64)> {
        let sql = format!("SELECT ?1, EXISTS (SELECT 1 FROM {table} WHERE id = ?1)");
        let (old, is_taken) = (self.new).query_row(&sql, [&row["id"]], |row| row.try_into())?;
        if is_taken {
            row["id"] = Value::Null;
        }
        Ok((old, self.insert("INSERT", table, &row)?))
    }

    /// Encrypts a value again under the backup's key. One that is not sealed, or will not open, is left as it is.
    fn reseal(&self, value: &mut Value) -> Result<(), StoreError> {
        if let Value::Blob(bytes) = value
            && let Ok(plain) = self.from.unseal(bytes)
        {
            *bytes = self.to.seal(&plain)?;
        }
        Ok(())
    }

    /// Copies all of a call's rows, replacing any earlier state of them in the backup.
    fn call(&self, id: &str) -> anyhow::Result<()> {
        let messages = self.messages(id)?;
        self.mail_and_notices(id, &messages)?;
        self.log(id)?;
        self.table_writes(id)
    }

    fn messages(&self, call: &str) -> anyhow::Result<HashMap<i64, i64>> {
        let mut ids = HashMap::new();
        (self.new).execute("DELETE FROM requests WHERE call = ?", [call])?;
        for mut message in self.read("messages", "call = ?", [call])? {
            let sql = "DELETE FROM messages WHERE call = ? AND number_in_call = ?";
            self.new.execute(sql, (call, &message["number_in_call"]))?;
            remap_id(&mut message, "person", &self.people);
            let (old, new) = self.insert_keeping_id("messages", message)?;
            ids.insert(old, new);
            for mut part in self.read("message_parts", "message = ?", [old])? {
                part["message"] = new.into();
                self.insert("INSERT", "message_parts", &part)?;
            }
            for mut pending in self.read("pending_parts", "message = ?", [old])? {
                pending["message"] = new.into();
                self.reseal(&mut pending["secrets"])?;
                self.insert("INSERT", "pending_parts", &pending)?;
            }
        }
        Ok(ids)
    }

    fn mail_and_notices(&self, call: &str, messages: &HashMap<i64, i64>) -> anyhow::Result<()> {
        let mut ids = HashMap::new();
        for mut notice in self.read("notices", "call IS nullif(?, '')", [call])? {
            let sql = "DELETE FROM notices WHERE call IS nullif(?, '') AND at_ms = ? AND summary = ? AND details = ?";
            let same = (
                call,
                &notice["at_ms"],
                &notice["summary"],
                &notice["details"],
            );
            self.new.execute(sql, same)?;
            remap_id(&mut notice, "person", &self.people);
            remap_id(&mut notice, "message", messages);
            ids.extend([self.insert_keeping_id("notices", notice)?]);
        }
        let items = self.read("outbox", "call = ?", [call])?;
        // All before any is added, since the copies of a mail for each of its recipients share a key.
        for item in &items {
            let sql = "DELETE FROM outbox WHERE call = ? AND key = ?";
            self.new.execute(sql, (call, &item["key"]))?;
        }
        for mut item in items {
            remap_id(&mut item, "notice", &ids);
            self.reseal(&mut item["payload"])?;
            self.insert_keeping_id("outbox", item)?;
        }
        Ok(())
    }

    fn log(&self, id: &str) -> anyhow::Result<()> {
        for mut call in self.read("calls", "id = ?", [id])? {
            let old = std::mem::replace(&mut call["serial"], Value::Null);
            let sql = "UPDATE calls SET record = ? WHERE id = ?";
            if self.new.execute(sql, (&call["record"], id))? == 0 {
                self.insert("INSERT", "calls", &call)?;
            }
            let sql = "SELECT serial FROM calls WHERE id = ?";
            let serial: i64 = self.new.query_row(sql, [id], |row| row.get(0))?;
            for mut question in self.read("unmatched", "call = ?", [old])? {
                (question["id"], question["call"]) = (Value::Null, serial.into());
                self.insert("REPLACE", "unmatched", &question)?;
            }
            if let Value::Text(caller) = &call["caller"] {
                self.contact_memory(caller)?;
            }
        }
        let parts = self.read("recordings", "call = ?", [id])?;
        if !parts.is_empty() {
            (self.new).execute("DELETE FROM recordings WHERE call = ?", [id])?;
        }
        for mut part in parts {
            part["part"] = Value::Null;
            self.insert("INSERT", "recordings", &part)?;
        }
        Ok(())
    }

    /// Copies a caller's memory. The two sites may spell the number differently, and only one spelling is read.
    fn contact_memory(&self, caller: &str) -> anyhow::Result<()> {
        let numbers = json!(Vec::from_iter(spellings(caller, self.to.country()?)));
        let only = "number IN (SELECT value FROM json_each(?))";
        for mut value in self.read("contact_memory", only, [numbers])? {
            if let Value::Text(number) = &mut value["number"] {
                *number = self.to.remembered_as(number)?;
            }
            self.reseal(&mut value["value"])?;
            self.insert("REPLACE", "contact_memory", &value)?;
        }
        Ok(())
    }

    fn table_writes(&self, call: &str) -> anyhow::Result<()> {
        for note in self.read("table_writes", "call = ?", [call])? {
            self.insert("INSERT OR IGNORE", "table_writes", &note)?;
            if let (1, Value::Text(change)) = (self.new.changes(), &note["change"]) {
                let (table, filter, values): TableWrite = from_json(change.as_bytes())?;
                self.to.write_row(&table, &filter, &values)?;
            }
        }
        Ok(())
    }
}
