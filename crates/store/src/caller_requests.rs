//! Stores what a caller has asked for while the call goes on, and moves it to the inbox when the call ends.

use rusqlite::Transaction;
use serde::{Deserialize, Serialize};

use super::pending_parts::SealedRules;
use super::{Store, StoreError};
use tipring_flow::TranscriptRules;

/// The `number_in_call` of the message for a call that left no voicemail.
const NO_VOICEMAIL: u32 = 0;
/// Where parts that follow a voicemail are numbered. Its own count from 0, and never come near this.
pub(super) const AFTER_VOICEMAIL: i64 = 1_000_000;

/// A call's request, as [`Message`](super::Message) shows it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NewCallerRequest {
    pub caller: Option<String>,
    pub caller_name: Option<String>,
    pub recipient: Option<String>,
    pub person: Option<i64>,
    pub name: Option<String>,
    pub callback: Option<String>,
    pub callback_confirmed: bool,
    pub caller_declined: bool,
    pub urgent: bool,
    pub parts: Vec<RequestPart>,
    /// As the call ended. They hold secrets, so they are not in a draft.
    #[serde(skip)]
    pub transcript_rules: Option<TranscriptRules>,
}

/// One thing that the caller said.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestPart {
    pub words: String,
    /// How many voicemails came before it.
    pub voicemails: usize,
    /// It reaches the disk only with the inbox entry.
    #[serde(skip)]
    pub mulaw: Vec<u8>,
    /// Its sound is still to be recognised.
    #[serde(skip)]
    pub is_pending: bool,
}

impl Store {
    /// Keeps a call's request so far, in case the daemon dies. `None` is a caller who has been served.
    pub fn draft_request(
        &self,
        call: &str,
        request: Option<&NewCallerRequest>,
    ) -> Result<(), StoreError> {
        let sql = "INSERT INTO requests (call, request) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET request = ?2";
        let request = request.map(super::to_json).transpose()?;
        self.calls.execute(sql, (call, request)).map(drop)
    }

    /// The calls for which [`Store::close_call`] has not run, each with its request.
    pub fn unclosed_calls(&self) -> Result<Vec<(String, Option<NewCallerRequest>)>, StoreError> {
        let sql = "SELECT call, request FROM (SELECT call FROM requests UNION SELECT call FROM messages WHERE recording)
                   LEFT JOIN requests USING (call)";
        self.calls.rows(sql, [], |row| {
            let request: Option<String> = row.get(1)?;
            Ok((
                row.get(0)?,
                request.and_then(|it| serde_json::from_str(&it).ok()),
            ))
        })
    }

    /// Moves an ended call's request to the inbox. Each part joins the voicemail that it led to.
    /// The rest joins the last voicemail, or is a new message if there is none or that is for somebody else.
    pub fn close_call(
        &self,
        call: &str,
        request: Option<&NewCallerRequest>,
    ) -> Result<(), StoreError> {
        let now_ms = self.timer_ms()?;
        let rules = request.and_then(|request| request.transcript_rules.as_ref());
        let rules = rules.map(|rules| self.seal_rules(rules));
        self.calls.write(|db| {
            if let Some(request) = request {
                add(db, call, request, rules.as_ref(), now_ms)?;
            }
            // A secret may have been asked for after it was first said.
            db.execute(
                "UPDATE pending_parts SET awaited_ms = ?2, secrets = ifnull(?3, secrets)
                 WHERE message IN (SELECT id FROM messages WHERE call = ?1)",
                (call, now_ms, rules.as_ref().map(|rules| &rules.secrets)),
            )?;
            db.execute(
                "UPDATE messages SET recording = 0, echo = max(echo, ifnull((SELECT echo FROM requests WHERE call = ?1), 0))
                 WHERE call = ?1",
                [call],
            )?;
            db.execute("DELETE FROM requests WHERE call = ?", [call]).map(drop)
        })
    }
}

fn add(
    db: &Transaction,
    call: &str,
    request: &NewCallerRequest,
    rules: Option<&SealedRules>,
    now_ms: i64,
) -> rusqlite::Result<()> {
    let mut voicemails =
        db.prepare("SELECT id, recipient FROM messages WHERE call = ? ORDER BY number_in_call")?;
    let voicemails: Vec<(i64, Option<String>)> = voicemails
        .query_map([call], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    let is_for_another = |recipient: &Option<String>| {
        request.recipient.is_some() && request.recipient != *recipient && !request.urgent
    };
    let rest = match voicemails.last() {
        Some((id, recipient)) if !is_for_another(recipient) => *id,
        // A daemon that died may start again long after the call.
        _ => db.query_row(
            "INSERT INTO messages (call, number_in_call, left_ms, caller, caller_name, recipient, person)
             VALUES (?1, ?2, min(?3, ifnull((SELECT (unixepoch(began) + 1) * 1000 + (record ->> 'duration_ms') FROM calls WHERE id = ?1), ?3)),
                     ?4, ?5, ?6, ?7) RETURNING id",
            (call, NO_VOICEMAIL, now_ms, &request.caller, &request.caller_name, &request.recipient, request.person),
            |row| row.get(0),
        )?,
    };
    for (part, before) in request.parts.iter().zip(-(request.parts.len() as i64)..) {
        let (id, number) = voicemails
            .get(part.voicemails)
            .map_or((rest, AFTER_VOICEMAIL + before), |(id, _)| (*id, before));
        db.execute(
            "REPLACE INTO message_parts VALUES (?, ?, ?, ?)",
            (id, number, &part.words, &part.mulaw),
        )?;
        if let Some(rules) = rules.filter(|_| part.is_pending) {
            rules.add_part(db, id, number, true)?;
        }
    }
    db.execute(
        "UPDATE messages SET name = ifnull(name, ?2), callback = ifnull(callback, ?3),
             callback_confirmed = iif(callback IS NULL, ?4, callback_confirmed), caller_declined = ?5, urgent = ?6,
             audio_bytes = (SELECT ifnull(sum(length(audio)), 0) FROM message_parts WHERE message = id)
         WHERE call = ?1",
        (call, &request.name, &request.callback, request.callback_confirmed, request.caller_declined, request.urgent),
    )
    .map(drop)
}
