//! Waiting on a condition.

use std::time::{Duration, Instant};

/// Generous, because it only ever runs out in a test that fails.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// What is found, or `None` once patience has run out.
pub fn patiently<T>(mut found: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        match found() {
            None if began.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(30)),
            found => return found,
        }
    }
}

#[track_caller]
#[allow(dead_code, reason = "the appliance's tests show their log instead")]
pub fn eventually<T>(found: impl FnMut() -> Option<T>) -> T {
    patiently(found).expect("it never happened")
}
