//! Waiting on a condition.

use std::time::{Duration, Instant};

/// Generous, because it only ever runs out in a test that fails.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// What is found, or `None` after the timeout.
pub fn poll_until<T>(mut found: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        match found() {
            None if began.elapsed() < TIMEOUT => std::thread::sleep(Duration::from_millis(30)),
            found => return found,
        }
    }
}

#[track_caller]
#[allow(dead_code, reason = "the appliance's tests show their log instead")]
pub fn eventually<T>(found: impl FnMut() -> Option<T>) -> T {
    poll_until(found).expect("it never happened")
}
