//! Derives the alarms for mail, outbox items and rings that are failing. Each lasts as long as the failure.

use super::rings::ring_is_needless;
use super::{NoticeStatus, Store, StoreError};
use crate::outbox::{FAILING, STAFF_MAIL};

/// An alarm's key, or its prefix.
const MAIL_ALARM: &str = "mail";
const OUTBOX_ALARM: &str = "outbox ";
const RING_ALARM: &str = "ring ";
const MAX_ADDRESSES_NAMED: usize = 3;

/// SQL on an outbox item: it will be retried automatically.
const RETRIED: &str = "state IN ('waiting', 'sending') OR state = 'refused' AND due_ms IS NOT NULL";

fn ring_alarm(extension: &str) -> String {
    format!("{RING_ALARM}{extension}")
}

impl NoticeStatus {
    /// Whether it reports the alarm that mail to staff is failing.
    pub fn is_about_mail(&self) -> bool {
        self.alarm.as_deref() == Some(MAIL_ALARM)
    }

    /// Whether it reports the alarm that rings to this extension are failing.
    pub fn is_about_ringing(&self, extension: &str) -> bool {
        self.alarm == Some(ring_alarm(extension))
    }
}

/// The failing items of one lane.
struct FailingLane {
    name: String,
    count: u32,
    /// How many will be tried again by themselves.
    retried: u32,
    /// How many may have arrived.
    doubtful: u32,
    /// Why the latest item failed.
    cause: Option<String>,
    /// The staff addresses, with commas between them.
    addresses: Option<String>,
}

impl FailingLane {
    fn alarm(self) -> (String, String) {
        let FailingLane { count, .. } = self;
        let result = match self.doubtful {
            0 => "did not get through",
            _ if self.doubtful == count => "may not have got through",
            _ => "did not get through, or may not have",
        };
        let cause = self.cause.map(|it| format!(" ({it})")).unwrap_or_default();
        let remedy = match self.retried {
            0 => "Check the outbox, and send again what is still wanted",
            _ => {
                "Check the connection and the address; what waits in the outbox then goes by itself"
            }
        };
        let plural = if count == 1 { "" } else { "s" };
        if self.name == STAFF_MAIL {
            let mut addresses = Vec::from_iter(self.addresses.iter().flat_map(|it| it.split(',')));
            if addresses.len() > MAX_ADDRESSES_NAMED {
                addresses.splice(MAX_ADDRESSES_NAMED.., ["others"]);
            }
            let to = addresses.join(", ");
            let text = format!("{count} mail{plural} to staff ({to}) {result}{cause}. {remedy}");
            return (MAIL_ALARM.to_owned(), text);
        }
        let (kind, place) = self.name.split_once(' ').unwrap_or_default();
        let kind = match kind {
            "email" => "mail",
            "sms" => "text",
            "tool" => "tool call",
            other => other,
        };
        let via = if place.is_empty() { "" } else { " via " };
        let text =
            format!("{count} {kind}{plural} from a flow{via}{place} {result}{cause}. {remedy}");
        (format!("{OUTBOX_ALARM}{}", self.name.trim_end()), text)
    }
}

fn failed_rings_alarm(extension: &str, fault: &str) -> (String, String) {
    let text = match fault {
        "unconfirmed" => format!(
            "{extension} was rung with a notice, and nobody pressed 1. Check the messages and notices, and that it is the right extension"
        ),
        "busy" => format!(
            "{extension} has not been rung with a notice, as every line stays busy. Check the messages and notices"
        ),
        _ => format!(
            "no line can ring {extension} with a notice. Check the messages and notices, the lines and the extension"
        ),
    };
    (ring_alarm(extension), text)
}

impl Store {
    /// Whether [`Store::undelivered`] decides if this alarm stands.
    pub fn is_delivery_alarm(key: &str) -> bool {
        key == MAIL_ALARM || key.starts_with(OUTBOX_ALARM) || key.starts_with(RING_ALARM)
    }

    /// The key and text of each alarm. They hold nothing of a caller's.
    pub fn undelivered(&self) -> Result<Vec<(String, String)>, StoreError> {
        let sql = format!(
            "SELECT lane, count(*), sum({RETRIED}), sum(state = 'unknown'), cause,
                 group_concat(DISTINCT iif(lane = '{STAFF_MAIL}', shown ->> 'to', NULL)), max(id)
             FROM outbox WHERE {FAILING} GROUP BY lane"
        );
        let mut alarms = self.calls.rows(&sql, [self.timer_ms()?], |row| {
            let lane = from_row!(FailingLane: name, count, retried, doubtful, cause, addresses);
            lane(row).map(FailingLane::alarm)
        })?;
        let sql = format!(
            "SELECT extension, ring_fault, max(due_ms) FROM notices WHERE ring_fault IS NOT NULL AND NOT {} GROUP BY extension",
            ring_is_needless()
        );
        let rings: Vec<(String, String, Option<i64>)> = self.calls.tuples(&sql, [])?;
        alarms.extend(
            rings
                .iter()
                .map(|(extension, fault, _)| failed_rings_alarm(extension, fault)),
        );
        Ok(alarms)
    }

    /// Dismisses an alarm. Items that are still being retried keep it raised.
    pub fn dismiss_undelivered(&self, key: &str) -> Result<(), StoreError> {
        let items = format!(
            "UPDATE outbox SET dismissed = 1 WHERE state IN ('refused', 'unknown', 'expired') AND NOT ({RETRIED})
                 AND ?1 = iif(lane = '{STAFF_MAIL}', '{MAIL_ALARM}', '{OUTBOX_ALARM}' || rtrim(lane))"
        );
        let rings = format!(
            "UPDATE notices SET ring_fault = NULL WHERE ring_fault IS NOT NULL AND ?1 = '{RING_ALARM}' || extension"
        );
        self.calls
            .write(|db| db.execute(&items, [key]).and(db.execute(&rings, [key])))?;
        Ok(())
    }
}
