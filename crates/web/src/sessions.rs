//! Log-in sessions. They are kept in memory, so a restart logs everyone out.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use tipring_commands::login;
use tipring_store::Account;

const MAX_IDLE: Duration = Duration::from_secs(12 * 3_600);
const MAX_AGE: Duration = Duration::from_secs(7 * 24 * 3_600);
const MAX_FOR_ACCOUNT: usize = 32;

struct Session {
    /// Compared in place of the secret, so that the time taken tells nothing of it.
    hash: [u8; 32],
    account: Account,
    began: Instant,
    used: Instant,
}

#[derive(Default)]
pub(crate) struct Sessions(Mutex<Vec<Session>>);

fn hash(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

impl Sessions {
    /// Gives the session's secret.
    pub fn begin(&self, account: Account, now: Instant) -> String {
        let (secret, mut sessions) = (login::new_secret(), self.live(now));
        let is_theirs = |session: &Session| session.account.id == account.id;
        if sessions.iter().filter(|it| is_theirs(it)).count() == MAX_FOR_ACCOUNT {
            sessions.extract_if(.., |it| is_theirs(it)).next();
        }
        sessions.push(Session {
            hash: hash(&secret),
            account,
            began: now,
            used: now,
        });
        secret
    }

    /// The account as it was at the log-in.
    pub fn resume(&self, secret: &str, now: Instant) -> Option<Account> {
        let (hash, mut sessions) = (hash(secret), self.live(now));
        let session = sessions.iter_mut().find(|session| session.hash == hash)?;
        session.used = now;
        Some(session.account.clone())
    }

    pub fn end(&self, secret: &str, now: Instant) {
        let hash = hash(secret);
        self.live(now).retain(|session| session.hash != hash);
    }

    fn live(&self, now: Instant) -> MutexGuard<'_, Vec<Session>> {
        let mut sessions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        sessions.retain(|it| now - it.used < MAX_IDLE && now - it.began < MAX_AGE);
        sessions
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tipring_store::{Role, Store};

    #[test]
    fn a_session_ends_when_it_is_unused_or_old() {
        let account = Store::empty().add_account("desk", Role::Desk, "", None);
        let (account, sessions, start) = (account.unwrap(), Sessions::default(), Instant::now());
        let [left, used] = [(); 2].map(|()| sessions.begin(account.clone(), start));
        let lives = |secret, hours: u64| {
            let now = start + Duration::from_secs(hours * 3_600);
            sessions.resume(secret, now).is_some()
        };
        assert!(lives(&used, 11) && !lives("", 11));
        assert!(!lives(&left, 12));
        assert!((12..168).all(|hours| lives(&used, hours)));
        assert!(!lives(&used, 168));
    }
}
