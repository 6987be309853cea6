//! Raises and clears alarms. They are held in memory, so that they work when the disk does not.

use std::fmt::Display;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Services;
use tipring_store::Store;

/// The prefix of the key of a caller's emergency. The call itself notifies staff of those.
pub const EMERGENCY: &str = "emergency";

/// Something that staff must know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Alarm {
    /// Names the thing that is wrong. Each has at most one alarm.
    pub key: String,
    pub text: String,
    #[schemars(with = "String")]
    pub raised_at: Timestamp,
}

impl Alarm {
    /// Makes the alarms about delivery those that [`Store::undelivered`] has given.
    pub fn sync_undelivered(
        alarms: &mut Vec<Alarm>,
        undelivered: Vec<(String, String)>,
        now: Timestamp,
    ) {
        alarms.retain(|alarm| {
            !Store::is_delivery_alarm(&alarm.key) || undelivered.iter().any(|it| it.0 == alarm.key)
        });
        for (key, text) in undelivered {
            match alarms.iter_mut().find(|alarm| alarm.key == key) {
                Some(alarm) => alarm.text = text,
                None => alarms.push(Alarm {
                    key,
                    text,
                    raised_at: now,
                }),
            }
        }
    }
}

impl Services {
    /// Raises an alarm, unless it is active already. The text is logged, so it must hold no caller's words or number.
    pub fn raise_alarm(&self, key: &str, text: impl Display) {
        self.alarms.send_if_modified(|alarms| {
            let is_new = alarms.iter().all(|alarm| alarm.key != key);
            if is_new {
                tracing::error!("alarm: {text}");
                alarms.push(Alarm {
                    key: key.to_owned(),
                    text: text.to_string(),
                    raised_at: self.now().timestamp(),
                });
            }
            is_new
        });
    }

    /// False if there was no such alarm.
    pub fn clear_alarm(&self, key: &str) -> bool {
        self.alarms.send_if_modified(|alarms| {
            let before = alarms.len();
            alarms.retain(|alarm| alarm.key != key);
            alarms.len() < before
        })
    }

    /// Raises, rewords and clears the alarms about mail, the outbox and rings.
    pub fn update_delivery_alarms(&self, undelivered: Vec<(String, String)>) {
        // So that a new one is logged.
        (undelivered.iter()).for_each(|(key, text)| self.raise_alarm(key, text));
        self.alarms.send_if_modified(|alarms| {
            let before = alarms.clone();
            Alarm::sync_undelivered(alarms, undelivered, self.now().timestamp());
            *alarms != before
        });
    }

    /// Raises an alarm or clears it, by the result of a check.
    pub fn alarm_on_error(&self, key: &str, checked: Result<(), impl Display>) {
        match checked {
            Ok(()) => drop(self.clear_alarm(key)),
            Err(error) => self.raise_alarm(key, format_args!("{error:#}")),
        }
    }
}
