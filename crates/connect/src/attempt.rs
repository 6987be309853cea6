//! One attempt to send something: its deadline, its record in the outbox, and the ways in which it can fail.

use std::error::Error;
use std::sync::OnceLock;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::Value;
use tokio::time::Instant;

use super::{Connect, ConnectError};
use tipring_flow::effect::EffectResult;
use tipring_flow::text_of;
use tipring_store::{NewOutboxItem, Store, StoreError};

const MAX_QUOTED_CHARS: usize = 300;

pub(super) type SendResult = Result<EffectResult, Failure>;

/// The kind of failure, which decides whether and when to retry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// Nothing went out.
    Unreachable,
    /// The service failed on this item for now.
    Busy,
    /// The service wants a pause, of this length if it said.
    Throttled(Option<Duration>),
    /// The site has no connection that can send it.
    NoConnection,
    Refused,
    /// The mail server refused the connection itself, as for a wrong password, and would refuse any item.
    LoginRefused,
    /// It went out, and no reply came.
    NoReply,
}

#[derive(Debug)]
pub(super) struct Failure {
    pub cause: Cause,
    /// In our own words, so it holds no secret.
    pub why: String,
    pub status: Option<u16>,
    /// The service's reply, which may repeat what it was sent.
    pub body: Box<Value>,
}

impl Failure {
    pub fn new(cause: Cause, why: impl Into<String>) -> Failure {
        Failure {
            cause,
            why: why.into(),
            status: None,
            body: Box::default(),
        }
    }

    pub fn timed_out(cause: Cause, timeout_ms: u64) -> Failure {
        Failure::new(cause, format!("timed out after {timeout_ms} ms"))
    }

    /// The connection was replaced by one of another kind after it was chosen.
    pub fn connection_replaced() -> Failure {
        Failure::new(Cause::Busy, "the connection was replaced just then")
    }

    /// A store error as a failure. `refused` is the cause if the store lacks what was asked for.
    pub fn of_store(error: StoreError, refused: Cause) -> Failure {
        match error.is_refusal() {
            true => Failure::new(refused, error.to_string()),
            false => Failure::new(Cause::Busy, error.to_string()),
        }
    }

    /// An HTTP status other than success.
    pub fn of_status(status: u16, retry_after: Option<&str>) -> Failure {
        let pause = retry_after.and_then(|header| parse_retry_after(header, Timestamp::now()));
        let cause = match status {
            // A gateway gave up on a server that may still be working on the request.
            504 | 524 => Cause::NoReply,
            429 => Cause::Throttled(pause),
            501 | 505 => Cause::Refused,
            408 | 425 | 500..=599 if pause.is_some() => Cause::Throttled(pause),
            408 | 425 | 500..=599 => Cause::Busy,
            _ => Cause::Refused,
        };
        let code = reqwest::StatusCode::from_u16(status).ok();
        let reason = code.and_then(|code| code.canonical_reason());
        let why = format!("HTTP {status} {}", reason.unwrap_or_default());
        Failure {
            status: Some(status),
            ..Failure::new(cause, why.trim_end())
        }
    }

    pub fn with_body(mut self, body: impl Into<Value>) -> Failure {
        *self.body = body.into();
        self
    }

    /// The reason, with the start of what the service said.
    pub fn reason_with_body(&self) -> String {
        let said = text_of(self.body.get("message").unwrap_or(&self.body));
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        match said.chars().take(MAX_QUOTED_CHARS).collect::<String>() {
            said if said.is_empty() => self.why.clone(),
            said => format!("{}: {said}", self.why),
        }
    }

    pub fn unknown_note(&self) -> String {
        format!("{}; it was sent, so it may have taken effect", self.why)
    }

    pub fn into_reply(self) -> EffectResult {
        EffectResult {
            status: self.status,
            body: *self.body,
            error: Some(self.why),
        }
    }
}

impl From<ConnectError> for Failure {
    fn from(error: ConnectError) -> Failure {
        Failure::new(Cause::Refused, error.to_string())
    }
}

/// `Retry-After` is a count of seconds or a date (RFC 9110, 10.2.3).
fn parse_retry_after(header: &str, now: Timestamp) -> Option<Duration> {
    let seconds = header.trim().parse::<f64>().ok();
    let seconds = seconds.or_else(|| {
        let date = DateTimeParser::new().parse_timestamp(header.trim()).ok()?;
        Some(now.duration_until(date).as_secs_f64().max(0.0))
    });
    Duration::try_from_secs_f64(seconds?).ok()
}

/// The innermost cause, which names the fault. The outer ones quote the address.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    causes.last().unwrap_or(error).to_string()
}

/// Where the start of a write is recorded.
pub(super) enum WriteRecord {
    /// In the item's row of the outbox.
    Stored(i64),
    /// For a request that a call waits for: in this new row, which stays only if the outcome is unknown.
    Blocking(NewOutboxItem),
    /// Nowhere, since a person is watching the test.
    Probe,
}

pub(super) struct Attempt {
    pub call: String,
    /// The idempotency key.
    pub key: String,
    pub posted: Timestamp,
    pub timeout_ms: u64,
    deadline: Instant,
    connect: Connect,
    record: WriteRecord,
    writing: OnceLock<i64>,
}

impl Attempt {
    pub fn new(
        connect: &Connect,
        call: &str,
        key: String,
        record: WriteRecord,
        timeout_ms: u64,
    ) -> Attempt {
        // A little early, so that the failure with its cause reaches a waiting call in time.
        let limit = Duration::from_millis(timeout_ms - (timeout_ms / 50).min(20));
        Attempt {
            call: call.to_owned(),
            key,
            posted: Timestamp::now(),
            timeout_ms,
            deadline: Instant::now() + limit,
            connect: connect.clone(),
            record,
            writing: OnceLock::new(),
        }
    }

    pub fn is_blocking(&self) -> bool {
        matches!(self.record, WriteRecord::Blocking(_))
    }

    /// The row that records this attempt's write, once one has begun.
    pub fn writing(&self) -> Option<i64> {
        self.writing.get().copied()
    }

    /// Call just before sending what must not be repeated.
    pub async fn begin_write(&self) -> Result<(), Failure> {
        let (store, run) = (&self.connect.store, self.connect.shared.run.clone());
        match &self.record {
            WriteRecord::Probe => {}
            &WriteRecord::Stored(id) => {
                let begun = store.run(move |store| store.begin_sending(id, &run));
                (begun.await).map_err(|error| Failure::of_store(error, Cause::Busy))?;
                self.writing.get_or_init(|| id);
            }
            WriteRecord::Blocking(row) => {
                let row = row.clone();
                let add = move |store: &Store| store.post_as_sending(&row, &run);
                // A full disk must not stop a call.
                match store.run(add).await {
                    Ok(id) => _ = self.writing.set(id),
                    Err(error) => tracing::warn!("a request goes out unrecorded: {error}"),
                }
            }
        }
        match Instant::now() < self.deadline {
            true => Ok(()),
            false => Err(Failure::timed_out(Cause::Busy, self.timeout_ms)),
        }
    }

    /// Runs one stage within the deadline. `cause` is the failure if the time runs out there.
    pub async fn within<T>(
        &self,
        cause: Cause,
        stage: impl Future<Output = T>,
    ) -> Result<T, Failure> {
        let timed = tokio::time::timeout_at(self.deadline, stage).await;
        timed.map_err(|_| Failure::timed_out(cause, self.timeout_ms))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2027-01-04T10:00:00Z".parse().unwrap();
        let seconds = |header| parse_retry_after(header, now).map(|pause| pause.as_secs());
        assert_eq!(seconds(" 120"), Some(120));
        assert_eq!(seconds("Mon, 04 Jan 2027 10:05:00 GMT"), Some(300));
        assert_eq!(seconds("Mon, 04 Jan 2027 09:00:00 GMT"), Some(0));
        for nonsense in ["soon", "-1", "NaN", "1e400", ""] {
            assert_eq!(seconds(nonsense), None, "{nonsense}");
        }
    }
}
