//! Erases a message, a call or a caller on request, leaving no trace in the file's bytes.

mod call;
mod search;
#[cfg(test)]
mod tests;

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::backup::SET_ASIDE;
use super::database_pages::{DatabasePages, IN_USE};
use super::{CALLS, Store, StoreError};
pub use search::Mention;
use tipring_signal::Country;
use tipring_site::PhoneNumber;

/// Calls in one transaction, for which a call in progress may have to wait.
const CALLS_PER_BATCH: usize = 20;
/// Between transactions, so that such a call gets its turn.
const BATCH_PAUSE: Duration = Duration::from_millis(30);

/// What is to be erased.
#[derive(Clone)]
pub enum ErasureSubject {
    /// A message, with all that the caller said in its call. The call stays in the log.
    Message { call: String, number_in_call: u32 },
    /// These calls, by id, with all that they left.
    Calls(Vec<String>),
    /// The calls from or to this number, and what is remembered under it.
    Caller(PhoneNumber),
}

/// How many rows of each kind an erasure takes.
#[derive(Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct ErasureCounts {
    pub calls: u32,
    pub messages: u32,
    /// Of those, the ones that are not done.
    pub open_messages: u32,
    pub recordings: u32,
    pub contact_values: u32,
    pub outbox_items: u32,
    /// Of those, the ones that never arrived, or may not have.
    pub unsent_items: u32,
    pub approvals: u32,
    pub notices: u32,
}

/// A planned erasure, not yet carried out.
pub struct Erasure {
    subject: ErasureSubject,
    /// Decides which spellings are the same number.
    country: Country,
    /// The calls that it erases or changes.
    pub calls: Vec<String>,
    /// The rows that belong to no call, by table and rowid.
    loose_rows: Vec<(&'static str, i64)>,
    /// Other people's calls that hold the caller's number, which it leaves.
    pub mentions: Vec<Mention>,
    /// Other numbers whose contact memory holds it, which it leaves too.
    pub remembered_for: Vec<String>,
}

impl Store {
    pub fn message_subject(&self, id: i64) -> Result<ErasureSubject, StoreError> {
        let call = self.message(id)?.call;
        let sql = "SELECT number_in_call FROM messages WHERE id = ?";
        let number_in_call = self
            .calls
            .read(|db| db.query_row(sql, [id], |row| row.get(0)))?;
        Ok(ErasureSubject::Message {
            call,
            number_in_call,
        })
    }

    /// Whether the call, or anything that it left, is kept.
    pub fn holds_call(&self, id: &str) -> Result<bool, StoreError> {
        Ok(self.calls.read(|db| call::count(db, &[id.to_owned()]))? != ErasureCounts::default())
    }

    /// Finds what an erasure would take, and changes nothing.
    pub fn plan_erasure(&self, subject: ErasureSubject) -> Result<Erasure, StoreError> {
        self.plan_in(subject, self.country()?)
    }

    fn plan_in(&self, subject: ErasureSubject, country: Country) -> Result<Erasure, StoreError> {
        let mut plan = Erasure {
            subject: subject.clone(),
            country,
            calls: Vec::new(),
            loose_rows: Vec::new(),
            mentions: Vec::new(),
            remembered_for: Vec::new(),
        };
        match subject {
            ErasureSubject::Message { call, .. } => plan.calls.push(call),
            ErasureSubject::Calls(ids) => plan.calls = ids,
            // Calls go on using the usual connection meanwhile.
            ErasureSubject::Caller(number) => self
                .calls
                .on_new_connection()
                .with(|db| search::find(db, &number, &mut plan))?,
        }
        Ok(plan)
    }

    /// What erasing whole calls, or a caller, would take.
    pub fn count_erasure(&self, plan: &Erasure) -> Result<ErasureCounts, StoreError> {
        self.calls.on_new_connection().with(|db| {
            let mut count = call::count(db, &plan.calls)?;
            let mut rows = plan.loose_rows.clone();
            for id in &plan.calls {
                let values = call::remembered(db, id, plan.country)?.into_iter();
                rows.extend(values.map(|row| ("contact_memory", row)));
            }
            rows.sort();
            rows.dedup();
            for (table, _) in rows {
                *match table {
                    "contact_memory" => &mut count.contact_values,
                    "outbox" => &mut count.outbox_items,
                    _ => &mut count.notices,
                } += 1;
            }
            Ok(count)
        })
    }

    /// Erases, also in the files that a restore set aside, and says where traces may be left.
    /// The plan's calls must be over, or they would write themselves again.
    pub fn erase(&self, plan: &Erasure) -> Result<Vec<String>, StoreError> {
        self.delete(plan)?;
        let mut unreached = Vec::from_iter(self.finish_erasing().err().map(|why| {
            format!("Traces may be left in the file until the daemon next clears them, within 15 minutes: {why:#}.")
        }));
        let entries = self.calls.folder().into_iter().flat_map(fs::read_dir);
        for entry in entries.flatten().flatten() {
            let (path, name) = (entry.path(), entry.file_name().display().to_string());
            if name.starts_with(SET_ASIDE) && path.join(CALLS.0).exists() {
                let erase = || {
                    let old = Store::create(&path)?;
                    old.delete(&old.plan_in(plan.subject.clone(), plan.country)?)?;
                    old.finish_erasing()
                };
                unreached.extend(erase().err().map(|why| {
                    format!(
                        "The folder {name}, which a restore set aside, may still hold it: {why:#}."
                    )
                }));
            } else if name.starts_with(&format!("{}.damaged-", CALLS.0))
                && !name.ends_with("-wal")
                && !name.ends_with("-shm")
            {
                unreached.push(format!(
                    "The damaged file {name}, in the data folder, may still hold it."
                ));
            }
        }
        Ok(unreached)
    }

    fn delete(&self, plan: &Erasure) -> Result<(), StoreError> {
        let write = |work: &dyn Fn(&rusqlite::Connection) -> rusqlite::Result<()>| {
            self.calls.write(|db| {
                db.execute("INSERT INTO unfinished_erasures VALUES (NULL)", [])?;
                work(db)
            })
        };
        if let ErasureSubject::Message {
            call,
            number_in_call,
        } = &plan.subject
        {
            return write(&|db| call::erase_message(self, db, call, *number_in_call, plan.country));
        }
        write(&|db| {
            plan.loose_rows.iter().try_for_each(|(table, row)| {
                db.execute(&format!("DELETE FROM {table} WHERE rowid = ?"), [row])
                    .map(drop)
            })
        })?;
        for batch in plan.calls.chunks(CALLS_PER_BATCH) {
            write(&|db| {
                batch
                    .iter()
                    .try_for_each(|id| call::erase(db, id, plan.country))
            })?;
            sleep(BATCH_PAUSE);
        }
        Ok(())
    }

    /// Clears the WAL, which holds the pages as they were, after every erasure so far, even one that a power cut
    /// stopped. Cheap if there is none. The file itself needs no rewriting: `secure_delete` zeroes what is
    /// deleted, and in the bundled SQLite also the place that a row moved from.
    pub fn finish_erasing(&self) -> anyhow::Result<()> {
        let sql = "SELECT max(id) FROM unfinished_erasures";
        let latest: Option<i64> = self.calls.column(sql, [])?[0];
        if let Some(latest) = latest {
            // Writers wait while the WAL is emptied, so the slow part is done first.
            drop(DatabasePages::hold(&self.calls)?);
            anyhow::ensure!(self.calls.on_new_connection().truncate_wal()?, IN_USE);
            let sql = "DELETE FROM unfinished_erasures WHERE id <= ?";
            self.calls.execute(sql, [latest])?;
        }
        Ok(())
    }
}
