//! The list of what callers asked that no intent or knowledge matched. Each entry is deleted with its call.

use rusqlite::Connection;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Store, StoreError, advised};
use tipring_flow::MASK;
use tipring_language::fold;

/// Only the latest entries are listed, since flows have moved on from the rest.
const LATEST: u32 = 5_000;

/// Words that were said to one flow, once or more.
#[derive(Serialize, JsonSchema)]
pub struct UnmatchedPhrase {
    pub id: i64,
    pub flow: String,
    pub words: String,
    pub times: u32,
    /// The latest call in which they were said, and when it began.
    pub call: String,
    pub began: String,
}

/// Adds the turns that a logged call has marked as unmatched.
pub(super) fn record_unmatched(db: &Connection, call_id: &str) -> rusqlite::Result<()> {
    // A call is also logged in the middle of a turn, which something may go on to answer.
    let sql = "DELETE FROM unmatched WHERE key IS NOT NULL AND call = (SELECT serial FROM calls WHERE id = ?1)
               AND (SELECT record ->> format('$.turns[%d].unmatched', turn) FROM calls WHERE id = ?1) IS NOT 1";
    db.prepare_cached(sql)?.execute([call_id])?;
    let mut turns = db.prepare_cached(
        "SELECT serial, key, flow, value ->> 'heard' FROM calls, json_each(record, '$.turns')
         WHERE calls.id = ? AND value ->> 'unmatched' AND value ->> 'heard' IS NOT NULL",
    )?;
    for turn in turns.query_map([call_id], |row| row.try_into())? {
        let (serial, turn, flow, words): (i64, i64, String, String) = turn?;
        if words.contains(char::is_alphabetic) && !words.contains(MASK) {
            let key = fold(&words).replace(|c: char| !c.is_alphanumeric(), "");
            db.prepare_cached("INSERT OR IGNORE INTO unmatched VALUES (NULL, ?, ?, ?, ?, ?)")?
                .execute((serial, turn, flow, words, key))?;
        }
    }
    Ok(())
}

impl Store {
    /// The most often said first, and then the latest.
    pub fn unmatched(&self, limit: u32, offset: u32) -> Result<Vec<UnmatchedPhrase>, StoreError> {
        let sql = "SELECT latest, said.flow, words, times, calls.id, began FROM (
                       SELECT max(id) AS latest, flow, words, call, count(*) AS times
                       FROM (SELECT * FROM unmatched WHERE key IS NOT NULL ORDER BY id DESC LIMIT ?)
                       GROUP BY key, flow ORDER BY times DESC, latest DESC LIMIT ? OFFSET ?
                   ) AS said JOIN calls ON serial = call ORDER BY times DESC, latest DESC";
        self.calls.rows(
            sql,
            [LATEST, limit, offset],
            from_row!(UnmatchedPhrase: id, flow, words, times, call, began),
        )
    }

    /// Dismisses an entry, and each other time that the same words were said to the flow.
    pub fn dismiss_unmatched(&self, id: i64) -> Result<(), StoreError> {
        let sql = "UPDATE unmatched SET key = NULL, words = ''
                   WHERE key IS NOT NULL AND (key, flow) = (SELECT key, flow FROM unmatched WHERE id = ?)";
        match self.calls.execute(sql, [id])? {
            0 => Err(advised(
                format!("question {id} is not on the list"),
                "`tipring unmatched list` shows it",
            )),
            _ => Ok(()),
        }
    }
}
