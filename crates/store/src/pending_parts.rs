//! The parts of messages that could not be recognised during their call, and the words that are found later.

use rusqlite::{OptionalExtension, Transaction};
use serde_json::{Value, json};

use super::caller_requests::AFTER_VOICEMAIL;
use super::{Store, StoreError};
use tipring_flow::{Secrets, TranscriptRules};
use tipring_language::{Language, Recognition};

/// A voicemail's parts count from 0 to at most this. The rest are answers to questions.
pub(super) const LAST_OF_VOICEMAIL: i64 = AFTER_VOICEMAIL / 2;

/// A part that is to be transcribed.
pub struct PendingPart {
    pub message: i64,
    pub part: i64,
    pub call: String,
    pub mulaw: Vec<u8>,
    pub rules: TranscriptRules,
    /// False if the call's secrets can no longer be read, so that no words can be kept safely.
    pub can_mask: bool,
    pub has_voice: bool,
}

/// Words that a message has gained, and that its call's log lacks.
#[derive(Clone)]
pub struct LateWords {
    pub call: String,
    message: i64,
    words: String,
    /// The transcript of their voicemail, without them and with them.
    change: Option<(String, String)>,
}

/// [`TranscriptRules`], as they are stored.
pub(super) struct SealedRules {
    language: Language,
    pub secrets: Option<Vec<u8>>,
    heeds_urgency: bool,
}

impl SealedRules {
    pub fn add_part(
        &self,
        db: &Transaction,
        message: i64,
        part: i64,
        has_voice: bool,
    ) -> rusqlite::Result<()> {
        let sql = "REPLACE INTO pending_parts VALUES (?, ?, ?, ?, ?, ?, NULL)";
        let (language, secrets) = (self.language.code(), &self.secrets);
        let values = (
            message,
            part,
            language,
            secrets,
            self.heeds_urgency,
            has_voice,
        );
        db.execute(sql, values).map(drop)
    }
}

/// The transcript that the call had of a message, which is without what was said before and after it.
fn voicemail_transcript(db: &Transaction, message: i64) -> rusqlite::Result<String> {
    let sql = "SELECT ifnull(group_concat(nullif(transcript, ''), ' ' ORDER BY part), '') FROM message_parts
               WHERE message = ? AND part BETWEEN 0 AND ?";
    db.query_row(sql, (message, LAST_OF_VOICEMAIL), |row| row.get(0))
}

impl LateWords {
    /// They go in their voicemail's turn and variable, or else in a turn of their own at the end.
    fn add_to(&self, record: &mut Value) -> Option<()> {
        let at_ms = record["duration_ms"].as_u64().unwrap_or(0);
        let turns = record.get_mut("turns")?.as_array_mut()?;
        let found = self.change.as_ref().and_then(|(before, after)| {
            let turn = turns.iter().position(|turn| turn["heard"] == **before)?;
            Some((turn, before, after))
        });
        let Some((turn, before, after)) = found else {
            let has_words = !["", Recognition::GAP].contains(&self.words.as_str());
            turns.extend(has_words.then(|| json!({ "at_ms": at_ms, "heard": self.words })));
            return Some(());
        };
        turns[turn]["heard"] = after.as_str().into();
        let as_var = |words: &str| words.strip_suffix('.').unwrap_or(words).to_owned();
        let mut vars = record.get_mut("vars")?.as_object_mut()?.values_mut();
        *vars.find(|value| **value == as_var(before))? = as_var(after).into();
        Some(())
    }
}

impl Store {
    /// A key that cannot be read must not cost the message, so the secrets are then stored as unreadable.
    pub(super) fn seal_rules(&self, rules: &TranscriptRules) -> SealedRules {
        let seal = || self.seal(super::to_json(&rules.secrets)?.as_bytes());
        SealedRules {
            language: rules.language,
            secrets: (!rules.secrets.is_empty()).then(|| seal().unwrap_or_default()),
            heeds_urgency: rules.heeds_urgency,
        }
    }

    /// The messages with parts to transcribe whose calls have ended, oldest first.
    pub fn pending_messages(&self) -> Result<Vec<i64>, StoreError> {
        let sql = "SELECT DISTINCT message FROM pending_parts CROSS JOIN messages ON id = message WHERE NOT recording ORDER BY 1";
        self.calls.column(sql, [])
    }

    pub fn pending_parts(&self, message: i64) -> Result<Vec<PendingPart>, StoreError> {
        let sql = "SELECT part, call, audio, language, secrets, heeds_urgency, has_voice
                   FROM pending_parts JOIN message_parts USING (message, part) JOIN messages ON id = message
                   WHERE message = ? ORDER BY part";
        type Row = (
            i64,
            String,
            Vec<u8>,
            Option<String>,
            Option<Vec<u8>>,
            bool,
            bool,
        );
        let pending = |(part, call, mulaw, language, sealed, heeds_urgency, has_voice): Row| {
            let language = language.or_else(|| self.language_of_flow(&call));
            let language = language.and_then(|code| Language::new(&code).ok());
            let secrets: Option<Secrets> = match sealed {
                Some(sealed) => (self.unseal(&sealed).ok())
                    .and_then(|plain| serde_json::from_slice(&plain).ok()),
                None => Some(Secrets::default()),
            };
            PendingPart {
                message,
                part,
                call,
                mulaw,
                can_mask: secrets.is_some(),
                rules: TranscriptRules {
                    language: language.unwrap_or_default(),
                    secrets: secrets.unwrap_or_default(),
                    heeds_urgency,
                },
                has_voice,
            }
        };
        let rows: Vec<Row> = self.calls.tuples(sql, [message])?;
        Ok(rows.into_iter().map(pending).collect())
    }

    fn language_of_flow(&self, call: &str) -> Option<String> {
        let flow = self.latest_flow(&self.call(call).ok()?.head.flow).ok()?;
        Some(self.flow(&flow).ok()?.language.clone())
    }

    /// A message's whole transcript, as it will be with these words for one of its parts.
    pub fn transcript_with(&self, part: &PendingPart, words: &str) -> Result<String, StoreError> {
        let sql = "SELECT ifnull(group_concat(nullif(iif(part = ?2, ?3, transcript), ''), ' ' ORDER BY part), '')
                   FROM message_parts WHERE message = ?1";
        let whole = self.calls.value(sql, (part.message, part.part, words))?;
        Ok(whole.unwrap_or_default())
    }

    /// Stores a part's words, and drops the secrets that were kept for it. An answer that `may_hold_secret` loses its
    /// sound, as it does in a call. A voicemail keeps it.
    pub fn transcribe_part(
        &self,
        part: &PendingPart,
        words: &str,
        may_hold_secret: bool,
    ) -> Result<LateWords, StoreError> {
        let key = (part.message, part.part);
        self.calls.write(|db| {
            let before = voicemail_transcript(db, part.message)?;
            let sql = "UPDATE message_parts SET transcript = ?3 WHERE message = ?1 AND part = ?2";
            db.execute(sql, (key.0, key.1, words))?;
            if may_hold_secret && !(0..=LAST_OF_VOICEMAIL).contains(&part.part) {
                let sql = "UPDATE messages SET audio_bytes = audio_bytes - ? WHERE id = ?";
                db.execute(sql, (part.mulaw.len() as i64, part.message))?;
                let sql = "UPDATE message_parts SET audio = x'' WHERE message = ? AND part = ?";
                db.execute(sql, key)?;
            }
            db.execute(
                "DELETE FROM pending_parts WHERE message = ? AND part = ?",
                key,
            )?;
            let after = voicemail_transcript(db, part.message)?;
            Ok(LateWords {
                call: part.call.clone(),
                message: part.message,
                words: words.to_owned(),
                change: (before != after).then_some((before, after)),
            })
        })
    }

    /// Puts the words in their call's log, where a search finds them, unless their message has been erased.
    pub fn log_late_words(&self, late: &LateWords) -> Result<(), StoreError> {
        self.calls.write(|db| {
            let sql = "SELECT record FROM calls WHERE id = ? AND EXISTS (SELECT 1 FROM messages WHERE id = ?)";
            let record = db.query_row(sql, (&late.call, late.message), |row| row.get(0));
            let Some(mut record): Option<Value> = record.optional()? else {
                return Ok(());
            };
            late.add_to(&mut record);
            let sql = "UPDATE calls SET record = ? WHERE id = ?";
            db.execute(sql, (record, &late.call)).map(drop)
        })
    }

    /// The messages whose calls ended less than `within_ms` ago, and whose words should soon be known.
    pub fn awaited_messages(&self, within_ms: i64) -> Result<Vec<i64>, StoreError> {
        let sql = "SELECT DISTINCT message FROM pending_parts WHERE abs(? - awaited_ms) < ?";
        self.calls.column(sql, (self.timer_ms()?, within_ms))
    }

    /// Recognition has failed again, so the message is announced as it is.
    pub fn stop_awaiting(&self, message: i64) -> Result<(), StoreError> {
        let sql = "UPDATE pending_parts SET awaited_ms = NULL WHERE message = ? AND awaited_ms IS NOT NULL";
        self.calls.execute(sql, [message]).map(drop)
    }
}
