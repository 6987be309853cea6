//! Contact memory: what flows remember about a caller from one call to the next.

use std::collections::HashSet;
use std::sync::Mutex;

use super::{Store, StoreError, from_json, lock, to_json};
use tipring_flow::{Taint, Var};
use tipring_signal::Country;
use tipring_site::PhoneNumber;

/// The keys that a caller's memory may be under: the number as it is, or as another line spelt it.
pub(super) fn spellings(number: &str, country: Country) -> impl Iterator<Item = String> + use<> {
    let others = PhoneNumber::parse(number, country).map(|it| it.spellings());
    std::iter::once(number.to_owned()).chain(others.into_iter().flatten())
}

/// The store from which a throwaway copy takes each caller's memory, when it first meets their number.
pub(super) struct MemoryOrigin {
    store: Store,
    copied: Mutex<HashSet<String>>,
}

impl MemoryOrigin {
    pub fn new(store: Store) -> MemoryOrigin {
        MemoryOrigin {
            store,
            copied: Mutex::default(),
        }
    }
}

impl Store {
    /// All that is remembered under this number, by name.
    pub fn contact_memory(&self, number: &str) -> Result<Vec<(String, Var)>, StoreError> {
        let number = &self.remembered_as(number)?;
        let sql = "SELECT name, taint, value FROM contact_memory WHERE number = ? ORDER BY name";
        let rows: Vec<(String, String, Vec<u8>)> = self.calls.tuples(sql, [number])?;
        let read = |(name, taint, mut value): (String, String, Vec<u8>)| {
            let taint: Taint = from_json(taint.as_bytes())?;
            if taint.secret {
                value = self.unseal(&value)?;
            }
            let value = from_json(&value)?;
            Ok((name, Var { value, taint }))
        };
        rows.into_iter().map(read).collect()
    }

    /// Keeps a value with its taint, sealed if it is secret. Null forgets it.
    pub fn remember(&self, number: &str, name: &str, var: &Var) -> Result<(), StoreError> {
        if number.is_empty() {
            return Err(StoreError::Refused(
                "a withheld number has no contact memory".into(),
            ));
        }
        let number = &self.remembered_as(number)?;
        let mut value = var.value.to_string().into_bytes();
        if var.taint.secret {
            value = self.seal(&value)?;
        }
        let (taint, now_ms) = (to_json(&var.taint)?, self.clock().now.as_millisecond());
        self.calls.write(|transaction| match var.value.is_null() {
            true => transaction.execute(
                "DELETE FROM contact_memory WHERE number = ? AND name = ?",
                (number, name),
            ),
            false => transaction.execute(
                "REPLACE INTO contact_memory VALUES (?, ?, ?, ?, ?)",
                (number, name, taint, value, now_ms),
            ),
        })?;
        Ok(())
    }

    /// The key of a caller's memory. Lines spell a number in different ways, and the first spelling used is kept.
    pub(super) fn remembered_as(&self, number: &str) -> Result<String, StoreError> {
        for spelling in spellings(number, self.country()?) {
            self.copy_memory_from_origin(&spelling)?;
            let sql = "SELECT 1 FROM contact_memory WHERE number = ? LIMIT 1";
            if !self.calls.rows(sql, [&spelling], |_| Ok(()))?.is_empty() {
                return Ok(spelling);
            }
        }
        Ok(number.to_owned())
    }

    fn copy_memory_from_origin(&self, number: &str) -> Result<(), StoreError> {
        let Some(MemoryOrigin { store, copied }) = self.memory_origin.as_deref() else {
            return Ok(());
        };
        let mut copied = lock(copied);
        if !copied.insert(number.to_owned()) {
            return Ok(());
        }
        store.copy_memory_from_origin(number)?;
        let sql = "SELECT * FROM contact_memory WHERE number = ?";
        let rows: Vec<(String, String, String, Vec<u8>, i64)> =
            store.calls.tuples(sql, [number])?;
        self.calls.write(|transaction| {
            let mut insert =
                transaction.prepare("INSERT INTO contact_memory VALUES (?, ?, ?, ?, ?)")?;
            rows.into_iter()
                .try_for_each(|row| insert.execute(row).map(drop))
        })
    }
}
