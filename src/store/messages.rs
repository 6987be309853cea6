//! The inbox.

use serde::Serialize;

use super::{CallHead, Store, StoreError, now};

/// A message in the inbox.
#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub id: i64,
    pub call: String,
    pub left_at: String,
    pub caller: Option<String>,
    pub caller_name: Option<String>,
    #[serde(rename = "for")]
    pub recipient: Option<String>,
    pub transcript: String,
    pub audio_ms: i64,
}

/// A stretch of a message to store.
pub struct NewPart<'a> {
    pub number_in_call: u32,
    pub part: u32,
    pub recipient: Option<&'a str>,
    pub transcript: &'a str,
    pub mulaw: &'a [u8],
}

impl Store {
    /// Returns once the part is on the disk.
    pub fn save_message_part(&self, call: &CallHead, part: &NewPart) -> Result<(), StoreError> {
        self.calls.write(|transaction| {
            transaction.execute(
                "INSERT INTO messages SELECT NULL, ?1, ?2, ?3, ?4, ?5, ?6
                 WHERE NOT EXISTS (SELECT 1 FROM messages WHERE call = ?1 AND number_in_call = ?2)",
                (&call.id, part.number_in_call, now(), &call.caller, &call.caller_name, part.recipient),
            )?;
            transaction.execute(
                "REPLACE INTO message_parts SELECT id, ?, ?, ? FROM messages WHERE call = ? AND number_in_call = ?",
                (part.part, part.transcript, part.mulaw, &call.id, part.number_in_call),
            )?;
            Ok(())
        })
    }

    /// The inbox, oldest first.
    pub fn messages(&self) -> Result<Vec<Message>, StoreError> {
        let sql = "SELECT id, call, left_at, caller, caller_name, recipient,
                          coalesce(group_concat(nullif(transcript, ''), ' ' ORDER BY part), ''), sum(length(audio)) / 8
                   FROM messages JOIN message_parts ON message = id GROUP BY id ORDER BY id";
        self.calls.rows(sql, [], |row| {
            let (id, call, left_at, caller, caller_name, recipient, transcript, audio_ms) =
                row.try_into()?;
            Ok(Message {
                id,
                call,
                left_at,
                caller,
                caller_name,
                recipient,
                transcript,
                audio_ms,
            })
        })
    }

    /// A message's sound, as mu-law.
    pub fn message_audio(&self, id: i64) -> Result<Vec<u8>, StoreError> {
        let parts: Vec<Vec<u8>> = self.calls.rows(
            "SELECT audio FROM message_parts WHERE message = ? ORDER BY part",
            [id],
            |row| row.get(0),
        )?;
        if parts.is_empty() {
            Err(no_message(id))
        } else {
            Ok(parts.concat())
        }
    }

    pub fn delete_message(&self, id: i64) -> Result<(), StoreError> {
        match self
            .calls
            .write(|transaction| transaction.execute("DELETE FROM messages WHERE id = ?", [id]))?
        {
            0 => Err(no_message(id)),
            _ => Ok(()),
        }
    }
}

fn no_message(id: i64) -> StoreError {
    StoreError::Refused(format!(
        "there is no message {id}; `tipring messages list` shows the inbox"
    ))
}
