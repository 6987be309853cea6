//! The task that sends what is in the outbox, and retries failures with exponential backoff.

use std::collections::HashMap;
use std::time::Duration;

use tokio::task::JoinSet;

use super::attempt::{Attempt, Cause, Failure, WriteRecord};
use super::outgoing::{Content, OutgoingItem};
use super::{Connect, staff_mail};
use tipring_store::{DueOutboxItem, SendOutcome, Store};

const MAX_LANES_AT_ONCE: usize = 8;
const FIRST_WAIT_MS: i64 = 2_000;
const MAX_WAIT_MS: i64 = 600_000;
/// A service that says "at once" must not be asked in a tight loop.
const MIN_PAUSE_MS: i64 = 1_000;
const AFTER_STORE_FAULT: Duration = Duration::from_secs(30);
const FIRST_WAIT_REFUSED_MS: i64 = 30_000;
const MAX_WAIT_LANE_REFUSED_MS: i64 = 1_800_000;
/// Mail that has been put off this often may be held up by only one of its recipients.
const SPLIT_AFTER_ATTEMPTS: u32 = 2;

/// For [`Store::record_attempt`]: the outcome, any note and cause, and the digest of the mail's settings.
type AttemptRecord = (SendOutcome, Option<(String, String)>, Option<String>);

/// The backoff after a refusal. It quadruples, since servers block those who keep trying what was refused.
fn refused_wait_ms(earlier_attempts: u32) -> i64 {
    FIRST_WAIT_REFUSED_MS << (2 * earlier_attempts.min(10))
}

/// Doubles with each failure. `jitter`, from 0 to 1, takes off up to a quarter.
fn backoff_ms(earlier_attempts: u32, jitter: f64) -> i64 {
    let full_ms = (FIRST_WAIT_MS << earlier_attempts.min(20)).min(MAX_WAIT_MS);
    full_ms - (full_ms as f64 * jitter / 4.0) as i64
}

fn send_outcome(cause: Cause, wrote: bool, due: &DueOutboxItem) -> SendOutcome {
    let wait_ms = backoff_ms(due.attempts, rand::random());
    match cause {
        Cause::NoReply if wrote => SendOutcome::Unknown,
        Cause::NoReply | Cause::Busy => SendOutcome::RetryLater { wait_ms },
        Cause::Unreachable => SendOutcome::Unreachable { wait_ms },
        Cause::Throttled(None) => SendOutcome::Throttled { wait_ms },
        Cause::Throttled(Some(pause)) => SendOutcome::Throttled {
            wait_ms: (pause.as_millis().try_into().unwrap_or(i64::MAX)).max(MIN_PAUSE_MS),
        },
        Cause::NoConnection => SendOutcome::NoConnection,
        Cause::LoginRefused => SendOutcome::LaneRefused {
            wait_ms: refused_wait_ms(due.attempts).min(MAX_WAIT_LANE_REFUSED_MS),
        },
        // A mailbox that is missing or full is fixed on the server, where tipring cannot see it.
        Cause::Refused if due.notice.is_some() => SendOutcome::RefusedForNow {
            wait_ms: refused_wait_ms(due.attempts),
        },
        Cause::Refused => SendOutcome::Refused,
    }
}

impl Connect {
    /// Sends what is in the outbox, for ever, and keeps the MCP servers warm. Run one for a store.
    /// With nothing waiting it sleeps until [`Connect::post`] or [`Connect::wake`].
    pub async fn run_outbox(self) {
        let mut changes = self.shared.changed.subscribe();
        let mut sending = JoinSet::new();
        let mut lanes = HashMap::new();
        let mut changed = true;
        tokio::spawn(self.clone().warm_servers());
        let _reported_below = self.store.run(Store::retry_mail_now).await;
        loop {
            let run = self.shared.run.clone();
            let due = self.store.run(move |store| {
                if changed {
                    store.recover_outbox(&run)?;
                    store.release_outbox()?;
                }
                store.due_items()
            });
            let wait = match due.await {
                Ok((due, wait_ms)) => {
                    changed = false;
                    for item in due {
                        let lane = item.lane.clone();
                        if lanes.len() < MAX_LANES_AT_ONCE && lanes.values().all(|it| *it != lane) {
                            lanes.insert(sending.spawn(self.clone().send(item)).id(), lane);
                        }
                    }
                    wait_ms.map(|wait_ms| Duration::from_millis(wait_ms.unsigned_abs()))
                }
                Err(error) => {
                    tracing::warn!("cannot read the outbox: {error}");
                    Some(AFTER_STORE_FAULT)
                }
            };
            tokio::select! {
                () = self.shared.posted.notified() => {}
                _ = changes.changed() => {
                    changed = true;
                    tokio::spawn(self.clone().warm_servers());
                }
                Some(ended) = sending.join_next_with_id() => match ended {
                    Ok((task, changed_meanwhile)) => {
                        lanes.remove(&task);
                        changed |= changed_meanwhile;
                    }
                    // The lane stays shut, since the same item would panic again.
                    Err(_) => tracing::error!("sending from the outbox panicked"),
                },
                () = tokio::time::sleep(wait.unwrap_or_default()), if wait.is_some() => {}
            }
        }
    }

    /// Sends one item. True if the connections changed meanwhile, so that its reason for waiting may be stale.
    async fn send(self, due: DueOutboxItem) -> bool {
        let changes = self.shared.changed.subscribe();
        let id = due.id;
        let Some((outcome, why, refused_by)) = self.try_item(&due).await else {
            return false;
        };
        if matches!(
            outcome,
            SendOutcome::Refused
                | SendOutcome::RefusedForNow { .. }
                | SendOutcome::LaneRefused { .. }
                | SendOutcome::Unknown
        ) {
            tracing::warn!("outbox item {id} needs attention; see `tipring outbox show {id}`");
        }
        let settle = move |store: &Store| {
            let why = why.as_ref().map(|(note, cause)| (&**note, &**cause));
            store.record_attempt(id, outcome, why, refused_by.as_deref())
        };
        while let Err(error) = self.store.run(settle.clone()).await {
            tracing::warn!("cannot record what came of outbox item {id}: {error}");
            tokio::time::sleep(AFTER_STORE_FAULT).await;
        }
        changes.has_changed().unwrap_or(false)
    }

    /// Makes one attempt. `None` if the item was instead split into one for each of its recipients.
    async fn try_item(&self, due: &DueOutboxItem) -> Option<AttemptRecord> {
        let (id, notice) = (due.id, due.notice);
        let load = move |store: &Store| {
            let item: OutgoingItem = match notice {
                Some(notice) => staff_mail::current_staff_mail(store, notice)?,
                None => store
                    .item_payload(id)
                    .map_err(|error| Failure::of_store(error, Cause::Refused))?,
            };
            let is_mail = matches!(item.content, Content::Email(_));
            let digest = is_mail.then(|| store.mail_digest(notice.is_some()));
            Ok::<_, Failure>((item, digest.and_then(Result::ok)))
        };
        let (item, mail_digest) = match self.store.run(load).await {
            Ok(loaded) => loaded,
            Err(Failure { cause, why, .. }) => {
                let outcome = send_outcome(cause, false, due);
                return Some((outcome, Some((why.clone(), why)), None));
            }
        };
        let (key, record) = (due.key.clone(), WriteRecord::Stored(id));
        let mut attempt = Attempt::new(self, &due.call, key, record, item.timeout_ms);
        attempt.posted = jiff::Timestamp::from_millisecond(due.posted_ms).unwrap_or(attempt.posted);
        let Err(failure) = self.deliver(&item, &attempt).await else {
            return Some((SendOutcome::Sent, None, None));
        };
        let wrote = attempt.writing().is_some();
        let is_held_up = failure.cause == Cause::Refused
            || failure.cause == Cause::Busy && due.attempts >= SPLIT_AFTER_ATTEMPTS;
        if let Some(parts) = (wrote && is_held_up).then(|| item.split()).flatten() {
            let split = self.store.run(move |store| store.split_item(id, &parts));
            if split.await.is_ok() {
                return None;
            }
        }
        let outcome = send_outcome(failure.cause, wrote, due);
        let note = match outcome {
            SendOutcome::Unknown => failure.unknown_note(),
            _ if item.holds_secret => failure.why.clone(),
            _ => failure.reason_with_body(),
        };
        // A server that refuses the login has seen nothing of a caller's to quote.
        let cause = match failure.cause {
            Cause::LoginRefused => failure.reason_with_body(),
            _ => failure.why,
        };
        Some((outcome, Some((note, cause)), mail_digest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_ten_minutes() {
        let waits = [0, 1, 2, 8, 9, u32::MAX].map(|attempts| backoff_ms(attempts, 0.0) / 1000);
        assert_eq!(waits, [2, 4, 8, 512, 600, 600]);
        assert_eq!(backoff_ms(1, 1.0), 3000);
    }
}
