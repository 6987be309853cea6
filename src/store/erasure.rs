//! Erases a caller, down to the bytes of the file.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::{Database, Store, StoreError};
use crate::site::PhoneNumber;

/// How much there was of each kind.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Erased {
    pub calls: usize,
    pub messages: usize,
    pub recordings: usize,
    pub contact_values: usize,
    pub outbox_items: usize,
    pub approvals: usize,
    pub notices: usize,
}

/// The keys of the rows whose second column is the number, or whose third gives it.
fn find<K: rusqlite::types::FromSql>(
    db: &Database,
    sql: &str,
    number: &PhoneNumber,
) -> Result<Vec<K>, StoreError> {
    db.with(|db| {
        let (mut query, mut found) = (db.prepare(sql)?, Vec::new());
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let text = |column| {
                Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str().unwrap_or_default())
            };
            if number.is(text(1)?) || number.is_in(text(2)?) {
                found.push(row.get(0)?);
            }
        }
        Ok(found)
    })
}

impl Store {
    /// Erases every call that came from this number or in which it was given, with all that those calls left.
    pub fn erase_caller(&self, number: &PhoneNumber) -> Result<Erased, StoreError> {
        // Calls go on using the usual connection meanwhile.
        let apart = self.calls.apart();
        // What tipring said is not searched: the office's own number is in every greeting.
        let given = "concat_ws('|', record -> 'vars', (SELECT group_concat(value ->> 'heard', '|') FROM json_each(record, '$.turns')))";
        let mut calls: BTreeSet<String> = find(
            &apart,
            &format!("SELECT id, caller, iif(json_valid(record), {given}, record) FROM calls"),
            number,
        )?
        .into_iter()
        .collect();
        for sql in [
            "SELECT call, caller, NULL FROM messages",
            "SELECT call, callback, (SELECT group_concat(transcript, ' ' ORDER BY part) FROM message_parts WHERE message = id) FROM messages",
        ] {
            calls.extend(find::<String>(&apart, sql, number)?);
        }
        let ids = |sql| find::<i64>(&apart, sql, number).map(Value::from);
        let contacts = ids("SELECT rowid, number, CAST(value AS TEXT) FROM contact_memory")?;
        let items = ids("SELECT id, texts_caller, shown FROM outbox")?;
        let approvals = ids("SELECT id, NULL, question FROM approvals")?;
        let notices = ids("SELECT id, NULL, details FROM notices")?;

        let (calls, none) = (Value::from_iter(calls), Value::Array(Vec::new()));
        let erased = self.calls.write(|db| {
            let erase = |table: &str, call: &str, rows: &Value| {
                let sql = format!("DELETE FROM {table} WHERE {call} IN (SELECT value FROM json_each(?)) OR rowid IN (SELECT value FROM json_each(?))");
                db.execute(&sql, (&calls, rows))
            };
            let sql = "SELECT count(DISTINCT call) FROM recordings WHERE call IN (SELECT value FROM json_each(?))";
            let recordings: u32 = db.query_row(sql, [&calls], |row| row.get(0))?;
            erase("recordings", "call", &none)?;
            Ok(Erased {
                recordings: recordings as usize,
                notices: erase("notices", "call", &notices)?,
                messages: erase("messages", "call", &none)?,
                contact_values: erase("contact_memory", "NULL", &contacts)?,
                outbox_items: erase("outbox", "call", &items)?,
                approvals: erase("approvals", "call", &approvals)?,
                calls: erase("calls", "id", &none)?,
            })
        })?;
        // Deleting zeroes a row, but not the copies that were left when it moved between pages. This is done
        // even if nothing was found, so that a second try finishes what a first did not.
        let scrubbed = apart
            .with(|db| db.execute_batch("VACUUM"))
            .and_then(|()| apart.empty_journal());
        match scrubbed {
            Ok(true) => Ok(erased),
            Ok(false) => Err("another program has the file open".to_owned()),
            Err(error) => Err(error.to_string()),
        }
        .map_err(|why| StoreError::Refused(format!("the caller is deleted, but traces may be left in the file ({why}); give the command again")))
    }
}
