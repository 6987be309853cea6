//! Finds a number in everything stored, and separates that caller's own calls from others that mention it.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::{Connection, OptionalExtension};
use schemars::JsonSchema;
use serde::Serialize;

use super::Erasure;
use tipring_site::PhoneNumber;

const EXCERPT_CHARS: usize = 300;

/// Someone else's call, in which the number was given.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Mention {
    pub call: String,
    /// `None` if the call has left the log, and only what it left is kept.
    pub began: Option<String>,
    pub caller: Option<String>,
    pub caller_name: Option<String>,
    /// The start of the text that holds the number.
    pub excerpt: String,
    /// Its messages that are not done.
    pub open_messages: u32,
}

/// Each query gives a row's call, its rowid, its caller's number if any, and its text, one piece a line.
/// What tipring said is not searched: the office's own number is in every greeting.
const TEXTS: [(&str, &str); 6] = [
    (
        "messages",
        "call, id, caller, concat_ws(char(10),
            (SELECT group_concat(transcript, ' ' ORDER BY part) FROM message_parts WHERE message = id), 'Call back on ' || callback)",
    ),
    (
        "calls",
        "id, serial, caller, concat_ws(char(10),
            (SELECT group_concat(value ->> 'heard', char(10)) FROM json_each(record, '$.turns')),
            (SELECT group_concat(key || ': ' || value, char(10)) FROM json_each(record, '$.vars')),
            (SELECT group_concat(value, char(10)) FROM json_each(record, '$.actions')), 'Put through to ' || (record ->> 'to'))",
    ),
    ("notices", "call, id, NULL, details"),
    (
        "outbox",
        "nullif(call, ''), id, NULL, concat_ws(char(10), 'A text to ' || texts_caller,
            (SELECT group_concat(atom, char(10)) FROM json_tree(shown)))",
    ),
    ("approvals", "call, id, NULL, question"),
    (
        "contact_memory",
        "NULL, rowid, number, CAST(value AS TEXT)",
    ),
];

pub(super) fn find(
    db: &Connection,
    number: &PhoneNumber,
    plan: &mut Erasure,
) -> rusqlite::Result<()> {
    let (mut own, mut holding, mut remembered_for) =
        (BTreeSet::new(), BTreeMap::new(), BTreeSet::new());
    for (table, columns) in TEXTS {
        let mut query = db.prepare(&format!("SELECT {columns} FROM {table}"))?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let text = |column| row.get_ref(column).map(|it| it.as_str().ok());
            let (call, owner) = (text(0)?.map(str::to_owned), text(2)?);
            let is_own = owner.is_some_and(|owner| number.is_same_as(owner));
            let mut lines = text(3)?.unwrap_or_default().lines();
            match (call, lines.find(|line| !is_own && number.appears_in(line))) {
                (Some(call), _) if is_own => drop(own.insert(call)),
                (Some(call), Some(line)) => {
                    let excerpt = || String::from_iter(line.chars().take(EXCERPT_CHARS));
                    holding.entry(call).or_insert_with(excerpt);
                }
                (None, Some(_)) if let Some(owner) = owner => {
                    remembered_for.insert(owner.to_owned());
                }
                (None, line) if is_own || line.is_some() => {
                    plan.loose_rows.push((table, row.get(1)?))
                }
                _ => {}
            }
        }
    }
    holding.retain(|call, _| !own.contains(call));
    plan.mentions = (holding.into_iter())
        .map(|(call, excerpt)| mention(db, call, excerpt))
        .collect::<Result<_, _>>()?;
    (plan.calls, plan.remembered_for) = (Vec::from_iter(own), Vec::from_iter(remembered_for));
    Ok(())
}

fn mention(db: &Connection, call: String, excerpt: String) -> rusqlite::Result<Mention> {
    let sql = "SELECT began, caller, caller_name FROM calls WHERE id = ?1
               UNION ALL SELECT NULL, caller, caller_name FROM messages WHERE call = ?1";
    let head = db.query_row(sql, [&call], |row| row.try_into());
    let (began, caller, caller_name) = head.optional()?.unwrap_or_default();
    let sql = "SELECT count(*) FROM messages WHERE call = ? AND state != 'done'";
    Ok(Mention {
        open_messages: db.query_row(sql, [&call], |row| row.get(0))?,
        call,
        began,
        caller,
        caller_name,
        excerpt,
    })
}
