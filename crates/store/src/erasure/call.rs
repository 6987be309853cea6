//! Counts and deletes the rows that belong to one call, or to one of its messages.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use rusqlite::{Connection, OptionalExtension, Params, Row};
use serde_json::{Value, json};

use super::ErasureCounts;
use crate::Store;
use crate::contact_memory::spellings;
use tipring_language::fold;
use tipring_signal::Country;

/// Replaces the erased words in a call's transcript.
const ERASED: &str = "[erased]";
/// This many shared words in a row count as a quotation, and not as chance.
const QUOTED_WORDS: usize = 4;
/// The fields that a record keeps when its words are erased, besides numbers and flags.
const FIELDS_WITHOUT_WORDS: [&str; 4] = ["outcome", "to", "path", "turns"];

fn all<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    db.prepare_cached(sql)?.query_map(params, read)?.collect()
}

/// The words of JSON, a form or an address, however they are escaped.
fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(words).collect(),
        Value::Object(fields) => fields.values().flat_map(words).collect(),
        Value::Number(number) => vec![number.to_string()],
        Value::String(text) => match serde_json::from_str::<Value>(text) {
            Ok(inner) if inner.is_object() || inner.is_array() => words(&inner),
            _ => fold(&percent_decode_str(text).decode_utf8_lossy())
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(str::to_owned)
                .collect(),
        },
        _ => Vec::new(),
    }
}

/// Whether `value` holds a few of these words in a row, or all of them if they are fewer.
fn quotes(value: &Value, said: &[String]) -> bool {
    let length = said.len().clamp(1, QUOTED_WORDS);
    let runs: HashSet<_> = said.windows(length).collect();
    words(value).windows(length).any(|run| runs.contains(run))
}

fn record(db: &Connection, id: &str) -> rusqlite::Result<Option<Value>> {
    let sql = "SELECT record FROM calls WHERE id = ?";
    db.query_row(sql, [id], |row| row.get(0)).optional()
}

/// The rowids and values that are remembered under the call's number, and that the caller chose.
fn contact_values(
    db: &Connection,
    id: &str,
    country: Country,
) -> rusqlite::Result<Vec<(i64, Value)>> {
    let sql =
        "SELECT caller FROM calls WHERE id = ?1 UNION SELECT caller FROM messages WHERE call = ?1";
    let callers: Vec<Option<String>> = all(db, sql, [id], |row| row.get(0))?;
    let numbers = callers
        .iter()
        .flatten()
        .flat_map(|it| spellings(it, country));
    let sql = "SELECT rowid, CAST(value AS TEXT) FROM contact_memory WHERE taint ->> 'caller' AND NOT taint ->> 'secret'
               AND number IN (SELECT value FROM json_each(?))";
    all(db, sql, [Value::from_iter(numbers)], |row| row.try_into())
}

/// The rowids of the contact values that the caller gave in this call.
pub(super) fn remembered(
    db: &Connection,
    id: &str,
    country: Country,
) -> rusqlite::Result<Vec<i64>> {
    let record = record(db, id)?.unwrap_or_default();
    let turns = record["turns"].as_array().into_iter().flatten();
    let vars = record["vars"].as_object().into_iter().flatten();
    // These may be from an earlier call.
    let vars = vars.filter(|(name, _)| !name.starts_with("contact."));
    let given = turns
        .map(|turn| &turn["heard"])
        .chain(vars.map(|(_, value)| value));
    let sql = "SELECT transcript FROM message_parts JOIN messages ON id = message WHERE call = ?";
    let left: Vec<String> = all(db, sql, [id], |row| row.get(0))?;
    let given = json!([Value::from_iter(given.cloned()), left]);
    let values = contact_values(db, id, country)?.into_iter();
    let values = values.filter(|(_, value)| quotes(&given, &words(value)));
    Ok(values.map(|(row, _)| row).collect())
}

/// Counts the rows of these calls, except their contact values.
pub(super) fn count(db: &Connection, ids: &[String]) -> rusqlite::Result<ErasureCounts> {
    let ids = json!(ids);
    let count = |what: &str, rest: &str| {
        let sql = format!("SELECT {what} IN (SELECT value FROM json_each(?)) {rest}");
        db.query_row(&sql, [&ids], |row| row.get(0))
    };
    let rows = |table: &str, rest| count(&format!("count(*) FROM {table} WHERE call"), rest);
    Ok(ErasureCounts {
        calls: count("count(*) FROM calls WHERE id", "")?,
        messages: rows("messages", "")?,
        open_messages: rows("messages", "AND state != 'done'")?,
        recordings: count("count(DISTINCT call) FROM recordings WHERE call", "")?,
        contact_values: 0,
        outbox_items: rows("outbox", "")?,
        unsent_items: rows("outbox", "AND state != 'sent'")?,
        approvals: rows("approvals", "")?,
        notices: rows("notices", "")?,
    })
}

fn delete_from(db: &Connection, tables: &[&str], id: &str) -> rusqlite::Result<()> {
    tables.iter().try_for_each(|table| {
        let mut delete = db.prepare_cached(&format!("DELETE FROM {table} WHERE call = ?"))?;
        delete.execute([id]).map(drop)
    })
}

/// Erased with a message too, since they hold what the caller said in the call.
const TABLES_WITH_SPEECH: [&str; 4] = ["recordings", "requests", "approvals", "table_writes"];

pub(super) fn erase(db: &Connection, id: &str, country: Country) -> rusqlite::Result<()> {
    for row in remembered(db, id, country)? {
        db.execute("DELETE FROM contact_memory WHERE rowid = ?", [row])?;
    }
    delete_from(db, &TABLES_WITH_SPEECH, id)?;
    delete_from(db, &["outbox", "notices", "messages"], id)?;
    db.execute("DELETE FROM calls WHERE id = ?", [id]).map(drop)
}

/// Erases a record's words. Our replies go too, since they read the caller's words back. The greeting stays.
fn without_words(mut record: Value) -> Value {
    if let Some(fields) = record.as_object_mut() {
        fields.retain(|name, value| {
            FIELDS_WITHOUT_WORDS.contains(&name.as_str()) || value.is_number() || value.is_boolean()
        });
    }
    let turns = record.get_mut("turns").and_then(Value::as_array_mut);
    for (index, turn) in turns.into_iter().flatten().enumerate() {
        let Some(turn) = turn.as_object_mut() else {
            continue;
        };
        turn.remove("unmatched");
        for (name, text) in turn {
            let is_spoken = name == "heard" || name == "said" && index > 0;
            if is_spoken && text.as_str().is_some_and(|text| !text.is_empty()) {
                *text = ERASED.into();
            }
        }
    }
    record
}

pub(super) fn erase_message(
    store: &Store,
    db: &Connection,
    id: &str,
    number_in_call: u32,
    country: Country,
) -> rusqlite::Result<()> {
    let sql = "SELECT transcript FROM message_parts JOIN messages ON id = message
               WHERE call = ? AND number_in_call = ? ORDER BY part";
    let parts: Vec<String> = all(db, sql, (id, number_in_call), |row| row.get(0))?;
    let said = words(&json!(parts));

    for (row, _) in contact_values(db, id, country)?
        .iter()
        .filter(|(_, value)| quotes(value, &said))
    {
        db.execute("DELETE FROM contact_memory WHERE rowid = ?", [row])?;
    }
    // What a flow has yet to send, such as a booking, stays unless it quotes the message.
    let sql =
        "SELECT id, state = 'sent', shown, payload FROM outbox WHERE call = ? AND notice IS NULL";
    let items: Vec<(i64, bool, Value, Vec<u8>)> = all(db, sql, [id], |row| row.try_into())?;
    for (item, is_sent, shown, sealed) in items {
        let payload = store.unseal(&sealed).unwrap_or_default();
        let payload = String::from_utf8_lossy(&payload);
        if is_sent || quotes(&json!([shown, payload]), &said) {
            db.execute("DELETE FROM outbox WHERE id = ?", [item])?;
        }
    }
    // So does an alert that is still on its way to staff. A notice takes its mail with it.
    let sql = "DELETE FROM notices WHERE call = ? AND message IS NULL
               AND ring IS NOT 'waiting' AND ifnull(mail, '') NOT IN ('waiting', 'sending')";
    db.execute(sql, [id])?;
    let sql = "DELETE FROM messages WHERE call = ? AND number_in_call = ?";
    db.execute(sql, (id, number_in_call))?;

    delete_from(db, &TABLES_WITH_SPEECH, id)?;
    let sql = "DELETE FROM unmatched WHERE call = (SELECT serial FROM calls WHERE id = ?)";
    db.execute(sql, [id])?;
    if let Some(record) = record(db, id)? {
        let sql = "UPDATE calls SET record = ? WHERE id = ?";
        db.execute(sql, (without_words(record), id))?;
    }
    Ok(())
}
