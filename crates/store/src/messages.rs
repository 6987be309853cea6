//! The inbox: messages, their audio and transcripts, and how far staff have got with them.

use std::collections::HashSet;

use rusqlite::{Params, Row};
use schemars::JsonSchema;
use serde::Serialize;

use super::pending_parts::LAST_OF_VOICEMAIL;
use super::{CallHeader, Store, StoreError, advised};
use tipring_flow::TranscriptRules;
use tipring_site::Person;

/// A message in the inbox.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Message {
    pub id: i64,
    pub call: String,
    #[schemars(with = "String")]
    pub left_at: jiff::Timestamp,
    /// `new`, `heard` or `done`.
    pub state: String,
    /// From caller ID, as `caller_name` is.
    pub caller: Option<String>,
    pub caller_name: Option<String>,
    /// As the caller gave it.
    pub name: Option<String>,
    /// The number that the caller gave.
    pub callback: Option<String>,
    /// It was read back, and they agreed.
    pub callback_confirmed: bool,
    /// They said that `caller` is not the number to call.
    pub caller_declined: bool,
    #[serde(rename = "for")]
    pub recipient: Option<String>,
    /// The recipient's id, if they are in the directory.
    pub person: Option<i64>,
    pub transcript: String,
    pub audio_ms: i64,
    /// How often staff have been told of it.
    pub announced: u32,
    pub urgent: bool,
    /// Otherwise the caller left before they recorded one, and this is what they had said.
    pub voicemail: bool,
    /// Its call is still going on.
    pub recording: bool,
}

impl Message {
    /// The number to call back, with any doubt about it.
    pub fn callback_shown(&self) -> Option<String> {
        let doubt = if self.callback_confirmed {
            ""
        } else {
            " (unconfirmed)"
        };
        Some(format!("{}{doubt}", self.callback.as_ref()?))
    }
}

/// How far staff have got with a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum MessageState {
    New,
    Heard,
    Done,
}

impl MessageState {
    fn name(self) -> &'static str {
        ["new", "heard", "done"][self as usize]
    }
}

/// Which messages are wanted. An empty field matches all.
#[derive(Clone, Default)]
pub struct MessageFilter {
    /// Any of these.
    pub states: Vec<MessageState>,
    pub person: Option<i64>,
    pub before: Option<i64>,
}

/// One segment of a message, to store.
#[derive(Default)]
pub struct NewMessagePart<'a> {
    pub number_in_call: u32,
    pub part: u32,
    pub recipient: Option<&'a str>,
    pub person: Option<i64>,
    pub name: Option<&'a str>,
    pub callback: Option<&'a str>,
    pub transcript: &'a str,
    pub mulaw: &'a [u8],
    /// Set if its speech is still to be recognised.
    pub pending: Option<&'a TranscriptRules>,
    /// If no words are then found, it stays marked as a gap.
    pub has_voice: bool,
}

const SELECT: &str = "SELECT id, call, left_ms, state, caller, caller_name, name, callback, recipient, person,
    (SELECT ifnull(group_concat(nullif(transcript, ''), ' ' ORDER BY part), '') FROM message_parts WHERE message = id),
    audio_bytes / 8, announced, callback_confirmed, caller_declined, urgent, number_in_call > 0, recording FROM messages";

const FILTER: &str =
    "(?1 = '' OR instr(?1, state)) AND (?2 IS NULL OR person = ?2) AND id < ifnull(?3, 1 << 62)";

fn message(row: &Row) -> rusqlite::Result<Message> {
    Ok(Message {
        id: row.get(0)?,
        call: row.get(1)?,
        left_at: jiff::Timestamp::from_second(row.get::<_, i64>(2)? / 1000).unwrap_or_default(),
        state: row.get(3)?,
        caller: row.get(4)?,
        caller_name: row.get(5)?,
        name: row.get(6)?,
        callback: row.get(7)?,
        recipient: row.get(8)?,
        person: row.get(9)?,
        transcript: row.get(10)?,
        audio_ms: row.get(11)?,
        announced: row.get(12)?,
        callback_confirmed: row.get(13)?,
        caller_declined: row.get(14)?,
        urgent: row.get(15)?,
        voicemail: row.get(16)?,
        recording: row.get(17)?,
    })
}

impl MessageFilter {
    fn with(&self, last: i64) -> impl Params {
        let states: String = self.states.iter().map(|state| state.name()).collect();
        (states, self.person, self.before, last)
    }
}

impl Store {
    /// Stores a segment, and returns once it is on the disk.
    pub fn save_message_part(
        &self,
        call: &CallHeader,
        part: &NewMessagePart,
    ) -> Result<(), StoreError> {
        let now_ms = self.timer_ms()?;
        let pending = part.pending.map(|rules| self.seal_rules(rules));
        self.calls.write(|db| {
            db.execute(
                "INSERT INTO messages (call, number_in_call, left_ms, caller, caller_name, name, callback, recipient, person, callback_confirmed, recording)
                 SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?7 IS NOT NULL, 1 WHERE NOT EXISTS (SELECT 1 FROM messages WHERE call = ?1 AND number_in_call = ?2)",
                (&call.id, part.number_in_call, now_ms, &call.caller, &call.caller_name, part.name, part.callback, part.recipient, part.person),
            )?;
            let id = db.query_row(
                "REPLACE INTO message_parts SELECT id, ?, ?, ? FROM messages WHERE call = ? AND number_in_call = ? RETURNING message",
                (part.part, part.transcript, part.mulaw, &call.id, part.number_in_call),
                |row| row.get(0),
            )?;
            if let Some(rules) = &pending {
                rules.add_part(db, id, part.part.into(), part.has_voice)?;
            }
            db.execute(
                "UPDATE messages SET audio_bytes = (SELECT sum(length(audio)) FROM message_parts WHERE message = id)
                 WHERE call = ? AND number_in_call = ?",
                (&call.id, part.number_in_call),
            )?;
            Ok(())
        })
    }

    fn select_messages(&self, rest: &str, values: impl Params) -> Result<Vec<Message>, StoreError> {
        self.calls
            .rows(&format!("{SELECT} WHERE {rest}"), values, message)
    }

    /// A page of the inbox, oldest first.
    pub fn messages_after(
        &self,
        id: i64,
        filter: &MessageFilter,
    ) -> Result<Vec<Message>, StoreError> {
        self.select_messages(
            &format!("{FILTER} AND id > ?4 ORDER BY id LIMIT 256"),
            filter.with(id),
        )
    }

    /// The id after which there are `count` such messages.
    pub fn message_before_last(
        &self,
        count: u32,
        filter: &MessageFilter,
    ) -> Result<i64, StoreError> {
        let sql =
            format!("SELECT id FROM messages WHERE {FILTER} ORDER BY id DESC LIMIT 1 OFFSET ?4");
        Ok(self
            .calls
            .value(&sql, filter.with(count.into()))?
            .unwrap_or(0))
    }

    /// The latest that are not done, newest first.
    pub fn messages_to_do(&self, most: u32) -> Result<Vec<Message>, StoreError> {
        let ids =
            "SELECT id FROM messages WHERE state IN ('new', 'heard') ORDER BY +id DESC LIMIT ?";
        self.select_messages(&format!("id IN ({ids}) ORDER BY id DESC"), [most])
    }

    pub fn new_messages(&self) -> Result<u32, StoreError> {
        let sql = "SELECT count(*) FROM messages WHERE state = 'new'";
        Ok(self.calls.column(sql, [])?[0])
    }

    pub fn message(&self, id: i64) -> Result<Message, StoreError> {
        self.select_messages("id = ?", [id])?
            .pop()
            .ok_or_else(|| no_message(id))
    }

    /// What a person may hear by phone: their own and the desk's that are not done, and what was
    /// passed to them. The new ones come first, each with `true`.
    pub fn mailbox(&self, person: i64) -> Result<Vec<(i64, bool)>, StoreError> {
        let sql = "SELECT id, state = 'new' OR passed_on AS is_new FROM messages
                   WHERE id IN (SELECT id FROM messages WHERE state IN ('new', 'heard') UNION SELECT id FROM messages WHERE passed_on)
                       AND ifnull(person, ?1) = ?1 AND NOT recording
                   ORDER BY is_new DESC, iif(is_new, id, -id) LIMIT 500";
        self.calls.tuples(sql, [person])
    }

    /// Those that nobody has been told of. One that was passed on counts whatever the desk has done with it since.
    pub fn unannounced_messages(&self) -> Result<Vec<Message>, StoreError> {
        let rest = "(state = 'new' AND announced = 0 OR passed_on AND announced = 0) AND NOT recording ORDER BY id LIMIT 256";
        self.select_messages(rest, [])
    }

    /// The new messages that have been announced once, and were left no later than this.
    pub fn unheard_messages(&self, left_by: jiff::Timestamp) -> Result<Vec<Message>, StoreError> {
        let rest = "state = 'new' AND announced = 1 AND left_ms <= ? ORDER BY id LIMIT 256";
        self.select_messages(rest, [left_by.as_millisecond()])
    }

    pub fn note_announced(&self, message: &Message) -> Result<(), StoreError> {
        let sql = "UPDATE messages SET announced = ?2 + 1 WHERE id = ?1 AND announced = ?2 AND person IS ?3 AND urgent = ?4";
        let as_told = (
            message.id,
            message.announced,
            message.person,
            message.urgent,
        );
        self.calls.execute(sql, as_told).map(drop)
    }

    /// A message's sound, as mu-law. A request may have none, and an answer's is held back until it has been
    /// searched for the call's secrets.
    pub fn message_audio(&self, id: i64) -> Result<Vec<u8>, StoreError> {
        let sql = "SELECT audio FROM message_parts LEFT JOIN pending_parts USING (message, part)
                   WHERE message = ? AND (secrets IS NULL OR part BETWEEN 0 AND ?) ORDER BY part";
        let parts: Vec<Vec<u8>> = self.calls.column(sql, (id, LAST_OF_VOICEMAIL))?;
        self.message(id).map(|_| parts.concat())
    }

    /// Staff are told again of a new message, since they were not told that it is urgent.
    pub fn mark_urgent(&self, id: i64) -> Result<(), StoreError> {
        let sql = "UPDATE messages SET urgent = 1, announced = iif(state = 'new', 0, announced) WHERE id = ? AND NOT urgent";
        self.calls.execute(sql, [id]).map(drop)
    }

    /// Sets a message's state. Marking one `heard` changes nothing unless it is new.
    pub fn mark_message(&self, id: i64, state: MessageState) -> Result<(), StoreError> {
        let is_dealt_with = state != MessageState::New && self.clock().source.is_some();
        let dealt_ms = is_dealt_with.then(|| self.timer_ms()).transpose()?;
        let sql = "UPDATE messages SET state = iif(?2 = 'heard' AND state = 'done', state, ?2),
                       dealt_ms = iif(?2 = 'heard' AND state != 'new', dealt_ms, ?3) WHERE id = ?1";
        self.change_message(id, sql, (id, state.name(), dealt_ms))
    }

    /// Records that the recipient has heard the message by phone.
    pub fn note_picked_up(&self, id: i64) -> Result<(), StoreError> {
        self.change_message(id, "UPDATE messages SET passed_on = 0 WHERE id = ?", [id])
    }

    /// Assigns a message to a person, or with `None` to the desk. It is announced, and is new again unless it is done.
    pub fn assign_message(&self, id: i64, to: Option<&Person>) -> Result<(), StoreError> {
        let sql = "UPDATE messages SET person = ?2, recipient = ?3, echo = 0, announced = 0, passed_on = ?2 IS NOT NULL,
                       state = iif(state = 'done' AND ?2 IS NOT NULL, state, 'new'), dealt_ms = NULL WHERE id = ?1";
        self.change_message(id, sql, (id, to.map(|it| it.id), to.map(|it| &it.name)))
    }

    /// The ids of the people who have any message.
    pub fn recipients(&self) -> Result<HashSet<i64>, StoreError> {
        let sql = "SELECT DISTINCT person FROM messages WHERE person IS NOT NULL";
        let ids = self.calls.column(sql, [])?;
        Ok(ids.into_iter().collect())
    }

    /// Gives all of a person's messages to another, or to the desk, and says how many there were.
    /// The new ones are announced again.
    pub fn reassign_messages(&self, from: i64, to: Option<&Person>) -> Result<usize, StoreError> {
        let sql = "UPDATE messages SET person = ?2, recipient = ?3, announced = iif(state = 'new', 0, announced), passed_on = 0 WHERE person = ?1";
        self.calls
            .execute(sql, (from, to.map(|it| it.id), to.map(|it| &it.name)))
    }

    /// Erases what a call stored that turned out to be no message.
    pub fn discard_message(&self, call: &str, number_in_call: u32) -> Result<(), StoreError> {
        let sql = "DELETE FROM messages WHERE call = ? AND number_in_call = ?";
        self.calls.execute(sql, (call, number_in_call)).map(drop)
    }

    fn change_message(&self, id: i64, sql: &str, values: impl Params) -> Result<(), StoreError> {
        if self.message(id)?.recording {
            let cause =
                format!("message {id} is still being recorded; try again when its call has ended");
            return Err(StoreError::Refused(cause));
        }
        match self.calls.execute(sql, values)? {
            0 => Err(no_message(id)),
            _ => Ok(()),
        }
    }
}

fn no_message(id: i64) -> StoreError {
    advised(
        format!("there is no message {id}"),
        "`tipring messages list` shows the inbox",
    )
}
