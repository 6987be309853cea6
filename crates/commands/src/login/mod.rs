//! Password hashing, and the rate-limited log-in that every console uses.

mod throttle;

use std::net::IpAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::{Mutex, oneshot};

use throttle::Throttle;
use tipring_store::{Account, Store};

const PASSWORD_CHARS: (usize, usize) = (10, 256);
const MIN_DISTINCT_CHARS: usize = 5;

/// Where a log-in attempt comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoginSource {
    Serial,
    Network(IpAddr),
}

/// Why someone is not let in.
#[derive(Debug, thiserror::Error)]
pub enum LoginRefusal {
    #[error("the name or the password is wrong")]
    Wrong,
    #[error("too many wrong tries; wait {} seconds, and try again", .0.as_secs() + 1)]
    Wait(Duration),
}

/// Checks one password at a time, so tries sent together gain nothing and use one hash's memory.
#[derive(Default)]
pub struct Authenticator(Mutex<Throttle>);

impl Authenticator {
    /// Fails with a [`LoginRefusal`], unless the store does.
    pub async fn log_in(
        &self,
        store: &Store,
        source: LoginSource,
        name: &str,
        password: &str,
    ) -> anyhow::Result<Account> {
        let (name, password) = (name.trim().to_ascii_lowercase(), password.to_owned());
        let mut throttle = self.0.lock().await;
        // Counted as wrong beforehand, so that a client cannot avoid the count by disconnecting.
        let admitted = throttle.admit(source, &name, Instant::now());
        admitted.map_err(LoginRefusal::Wait)?;
        let wanted = name.clone();
        let account = store.run(move |store| store.find_account(&wanted)).await?;
        let check = move || match account {
            Some(account) => Argon2::default()
                .verify_password(password.as_bytes(), account.password_hash.as_str())
                .is_ok()
                .then_some(account),
            None => {
                // An unknown name takes as long as a known one.
                let _unused =
                    std::hint::black_box(Argon2::default().hash_password(password.as_bytes()));
                None
            }
        };
        let account = at_lowest_priority(check)
            .await?
            .ok_or(LoginRefusal::Wrong)?;
        throttle.succeeded(source, &name);
        Ok(account)
    }
}

/// Refuses a password that is too easily guessed.
pub async fn hash_password(password: &str) -> anyhow::Result<String> {
    let (least, most) = PASSWORD_CHARS;
    let mut chars: Vec<char> = password.chars().collect();
    ensure!(
        (least..=most).contains(&chars.len()),
        "a password needs {least} to {most} characters; a few words make a good one"
    );
    chars.sort_unstable();
    chars.dedup();
    ensure!(
        chars.len() >= MIN_DISTINCT_CHARS,
        "that password is too repetitive; a few words make a good one"
    );
    let password = password.to_owned();
    let hash =
        at_lowest_priority(move || Argon2::default().hash_password(password.as_bytes())).await?;
    Ok(hash.context("cannot hash the password")?.to_string())
}

/// 256 random bits, as text.
pub fn new_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

/// Password hashing is slow by design, and must not delay calls.
async fn at_lowest_priority<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> anyhow::Result<T> {
    let (done, result) = oneshot::channel();
    std::thread::Builder::new().spawn(move || {
        // SAFETY: `nice` takes no pointers, and on Linux it affects only this thread.
        unsafe { nix::libc::nice(19) };
        let _nobody_waits = done.send(work());
    })?;
    Ok(result.await?)
}
