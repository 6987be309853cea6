//! Rate limiting of log-ins: exponential backoff for each source, and a pause for each account.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant};

use super::LoginSource;

const FAILURE_WINDOW: Duration = Duration::from_secs(3_600);
const MAX_REMEMBERED: usize = 10_000;
const FREE_FOR_SOURCE: usize = 5;
/// Doubles with each further failure.
const FIRST_WAIT: Duration = Duration::from_secs(15);
const MAX_WAIT: Duration = Duration::from_secs(900);
const FREE_FOR_ACCOUNT: usize = 10;
const ACCOUNT_WAIT: Duration = Duration::from_secs(60);

struct FailedLogin {
    at: Instant,
    source: LoginSource,
    account: String,
}

/// An account under attack is slowed only for strangers: never at the box, or where its owner has logged in.
#[derive(Default)]
pub(super) struct Throttle {
    failures: VecDeque<FailedLogin>,
    known_logins: HashSet<(LoginSource, String)>,
}

impl Throttle {
    /// Counts the try as a failure, or gives the time left to wait.
    pub fn admit(
        &mut self,
        source: LoginSource,
        account: &str,
        now: Instant,
    ) -> Result<(), Duration> {
        self.failures
            .retain(|failure| now - failure.at < FAILURE_WINDOW);
        let mut wait = Duration::ZERO;
        if let Some((excess, since)) =
            self.excess_failures(FREE_FOR_SOURCE, now, |it| it.source == source)
        {
            let owed = FIRST_WAIT * (1 << excess.min(10));
            wait = owed.min(MAX_WAIT).saturating_sub(since);
        }
        let is_stranger = matches!(source, LoginSource::Network(address) if !address.is_loopback())
            && !self.known_logins.contains(&(source, account.to_owned()));
        if is_stranger
            && let Some((_, since)) =
                self.excess_failures(FREE_FOR_ACCOUNT, now, |it| it.account == account)
        {
            wait = wait.max(ACCOUNT_WAIT.saturating_sub(since));
        }
        if !wait.is_zero() {
            return Err(wait);
        }
        if self.failures.len() == MAX_REMEMBERED {
            self.failures.pop_front();
        }
        self.failures.push_back(FailedLogin {
            at: now,
            source,
            account: account.to_owned(),
        });
        Ok(())
    }

    /// Clears only this account's failures, so that a log-in to one account allows no more tries at another.
    pub fn succeeded(&mut self, source: LoginSource, account: &str) {
        self.failures
            .retain(|it| it.source != source || it.account != account);
        self.known_logins.insert((source, account.to_owned()));
    }

    /// Once the free failures are used up: how many more there are, and the time since the last.
    fn excess_failures(
        &self,
        free: usize,
        now: Instant,
        counts: impl Fn(&&FailedLogin) -> bool + Clone,
    ) -> Option<(usize, Duration)> {
        let mut counted = self.failures.iter().filter(counts);
        let excess = counted.clone().count().checked_sub(free)?;
        Some((excess, now - counted.next_back()?.at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(last: u8) -> LoginSource {
        LoginSource::Network([192, 0, 2, last].into())
    }

    #[test]
    fn a_source_waits_twice_as_long_each_time_and_is_forgiven_in_an_hour() {
        let (mut throttle, mut now) = (Throttle::default(), Instant::now());
        for name in ["a", "b", "c", "d", "e"] {
            throttle.admit(host(1), name, now).unwrap();
        }
        for seconds in [15, 30, 60, 120, 240, 480, 900, 900] {
            let wait = throttle.admit(host(1), "f", now).unwrap_err();
            assert_eq!(wait.as_secs(), seconds);
            now += wait;
            throttle.admit(host(1), "f", now).unwrap();
        }
        throttle.admit(host(2), "f", now).unwrap();
        throttle.admit(host(1), "f", now + FAILURE_WINDOW).unwrap();
        throttle.admit(host(1), "f", now + FAILURE_WINDOW).unwrap();
    }

    #[test]
    fn strangers_slow_each_other_and_not_the_desk() {
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        throttle.succeeded(host(200), "desk");
        (0..10).for_each(|last| throttle.admit(host(last), "desk", now).unwrap());
        assert_eq!(throttle.admit(host(99), "desk", now), Err(ACCOUNT_WAIT));
        let loopback = LoginSource::Network([127, 0, 0, 1].into());
        for source in [host(200), LoginSource::Serial, loopback] {
            throttle.admit(source, "desk", now).unwrap();
        }
        throttle
            .admit(host(99), "desk", now + ACCOUNT_WAIT)
            .unwrap();
    }

    #[test]
    fn one_good_password_buys_no_tries_at_another() {
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        (0..5).for_each(|_| throttle.admit(host(1), "admin", now).unwrap());
        throttle.succeeded(host(1), "desk");
        assert!(throttle.admit(host(1), "admin", now).is_err());
    }
}
