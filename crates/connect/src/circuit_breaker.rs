//! A circuit breaker, which spares callers a second wait on a host that has just failed.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

use super::attempt::{Attempt, Cause, Failure};
use super::lock;

/// How long a host that gave no reply fails at once.
pub const FAIL_FAST: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(super) struct CircuitBreaker(Mutex<HashMap<String, Instant>>);

impl CircuitBreaker {
    /// Runs `work` unless the host has just failed. Only for what a call waits for: the outbox has its own backoff.
    pub async fn guard<T>(
        &self,
        attempt: &Attempt,
        host: &str,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        if !attempt.is_blocking() {
            return work.await;
        }
        if self.is_open(host, Instant::now()) {
            let why = format!("{host} failed a moment ago, so it was not tried");
            return Err(Failure::new(Cause::Unreachable, why));
        }
        work.await.inspect_err(|failure| {
            if failure.status.is_none()
                && matches!(failure.cause, Cause::Unreachable | Cause::NoReply)
            {
                self.trip(host, Instant::now());
            }
        })
    }

    pub fn reset(&self) {
        lock(&self.0).clear();
    }

    fn trip(&self, host: &str, now: Instant) {
        lock(&self.0).insert(host.to_owned(), now);
    }

    fn is_open(&self, host: &str, now: Instant) -> bool {
        let mut failed = lock(&self.0);
        failed.retain(|_, at| now.duration_since(*at) < FAIL_FAST);
        failed.contains_key(host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_failed_host_is_spared_and_only_for_a_while() {
        let (breaker, now) = (CircuitBreaker::default(), Instant::now());
        breaker.trip("a", now);
        assert!(breaker.is_open("a", now + FAIL_FAST / 2));
        assert!(!breaker.is_open("b", now));
        assert!(!breaker.is_open("a", now + FAIL_FAST));
    }
}
