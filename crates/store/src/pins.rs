//! The PINs with which staff sign in by phone, and the lock-out after wrong guesses.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use rusqlite::Connection;

use super::{DAY_MS, HOUR_MS, Secret, Store, StoreError};

/// A period, and the most wrong PINs in it: for one person, and for the site.
/// Neither count looks at the call or its caller ID.
const LIMITS: [(i64, u32, u32); 2] = [(HOUR_MS, 5, 20), (DAY_MS, 10, 50)];

/// The result of checking a PIN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PinCheck {
    Right,
    Wrong,
    /// Wrong, and the last that is allowed for now.
    WrongAndNowLocked,
    /// Locked out, so the PIN was not checked.
    Locked,
}

fn is_locked(db: &Connection, person: Option<i64>, now_ms: i64) -> rusqlite::Result<bool> {
    let mut sql = db.prepare_cached("SELECT count(*) FILTER (WHERE person = ?1) >= ?3 OR count(*) >= ?4 FROM pin_failures WHERE at_ms > ?2")?;
    LIMITS
        .iter()
        .try_fold(false, |locked, (period_ms, own, all)| {
            Ok(
                locked
                    || sql.query_row((person, now_ms - period_ms, own, all), |row| row.get(0))?,
            )
        })
}

fn is_guessable(pin: &str) -> bool {
    let repeats = (1..=3).any(|period| pin[period..] == pin[..pin.len() - period]);
    repeats
        || ["012345678901234567890", "098765432109876543210"]
            .iter()
            .any(|run| run.contains(pin))
}

impl Store {
    /// Stores a PIN's hash, sealed, since anyone with a copy of the file could soon try so few digits.
    pub fn set_pin(&self, person: i64, Secret(pin): &Secret) -> Result<(), StoreError> {
        if !(6..=12).contains(&pin.len()) || !pin.bytes().all(|digit| digit.is_ascii_digit()) {
            return Err(StoreError::Refused("a PIN is 6 to 12 digits".into()));
        } else if is_guessable(pin) {
            return Err(StoreError::Refused("that PIN is among the first that anyone tries; choose one that neither repeats nor counts".into()));
        }
        let hash = Argon2::default().hash_password(pin.as_bytes());
        let hash = hash.map_err(|error| StoreError::Refused(error.to_string()))?;
        let sealed = self.seal(hash.to_string().as_bytes())?;
        self.settings
            .execute("REPLACE INTO pins VALUES (?, ?)", (person, sealed))?;
        self.calls
            .execute("DELETE FROM pin_failures WHERE person = ?", [person])
            .map(drop)
    }

    /// False if they had none.
    pub fn remove_pin(&self, person: i64) -> Result<bool, StoreError> {
        Ok(self
            .settings
            .execute("DELETE FROM pins WHERE person = ?", [person])?
            > 0)
    }

    /// Each person who has a PIN, and whether they are locked out.
    pub fn pins(&self) -> Result<Vec<(i64, bool)>, StoreError> {
        let people: Vec<i64> = self.settings.column("SELECT person FROM pins", [])?;
        let now_ms = self.timer_ms()?;
        self.calls.with(|db| {
            people
                .into_iter()
                .map(|id| Ok((id, is_locked(db, Some(id), now_ms)?)))
                .collect()
        })
    }

    pub fn unlock_pins(&self) -> Result<(), StoreError> {
        self.calls.execute("DELETE FROM pin_failures", []).map(drop)
    }

    /// The try is on the disk as a failure before the PIN is looked at, so neither hanging up nor
    /// many calls at once gain a guess. `None` is an extension that nobody has.
    pub fn check_pin(
        &self,
        person: Option<i64>,
        Secret(pin): &Secret,
    ) -> Result<PinCheck, StoreError> {
        let now_ms = self.timer_ms()?;
        let counted = self.calls.write(|db| {
            if is_locked(db, person, now_ms)? {
                return Ok(None);
            }
            db.execute(
                "DELETE FROM pin_failures WHERE at_ms <= ?",
                [now_ms - DAY_MS],
            )?;
            db.execute("INSERT INTO pin_failures VALUES (?, ?)", (person, now_ms))?;
            is_locked(db, person, now_ms).map(Some)
        })?;
        let Some(is_last) = counted else {
            return Ok(PinCheck::Locked);
        };
        let sql = "SELECT hash FROM pins WHERE person = ?";
        let sealed: Option<Vec<u8>> = self.settings.value(sql, [person])?;
        let hash = sealed.map(|sealed| self.unseal(&sealed)).transpose()?;
        let hash = hash.and_then(|hash| PasswordHash::new(str::from_utf8(&hash).ok()?).ok());
        if hash.is_none_or(|hash| {
            Argon2::default()
                .verify_password(pin.as_bytes(), &hash)
                .is_err()
        }) {
            return Ok(if is_last {
                PinCheck::WrongAndNowLocked
            } else {
                PinCheck::Wrong
            });
        }
        // Only this try is forgiven, or each sign-in would give a guesser a fresh allowance.
        let sql = "DELETE FROM pin_failures WHERE rowid = (SELECT max(rowid) FROM pin_failures WHERE person = ?)";
        self.calls.execute(sql, [person])?;
        Ok(PinCheck::Right)
    }
}
