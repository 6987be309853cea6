//! One SQLite file, opened on demand and brought up to date.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::backup::Backup;
use rusqlite::{Connection, Params, Row, Transaction, TransactionBehavior};

use super::StoreError;

const MEMORY: &str = ":memory:";

pub(super) struct Database {
    path: PathBuf,
    /// The script at index `n` takes the file from `user_version` `n` to `n + 1`.
    migrations: &'static [&'static str],
    connection: Mutex<Option<Connection>>,
}

impl Database {
    pub fn file(path: PathBuf, migrations: &'static [&'static str]) -> Database {
        Database {
            path,
            migrations,
            connection: Mutex::default(),
        }
    }

    pub fn memory(migrations: &'static [&'static str]) -> Database {
        Database::file(MEMORY.into(), migrations)
    }

    pub fn with<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        let mut slot = self
            .connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let connection = match &mut *slot {
            Some(connection) => connection,
            closed => closed.insert(self.connect()?),
        };
        work(connection).map_err(|cause| self.error(cause))
    }

    /// Makes all of the changes or none, and returns once they are on the disk.
    pub fn write<T>(
        &self,
        work: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = work(&transaction)?;
            transaction.commit().map(|()| result)
        })
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, StoreError> {
        self.with(|connection| {
            connection
                .prepare_cached(sql)?
                .query_map(params, read)?
                .collect()
        })
    }

    pub fn copy_into(&self, other: &Database) -> Result<(), StoreError> {
        self.with(|from| {
            Ok(other.with(|to| {
                Backup::new(from, to)?.run_to_completion(i32::MAX, Duration::from_millis(10), None)
            }))
        })?
    }

    fn connect(&self) -> Result<Connection, StoreError> {
        if self.path.as_os_str() != MEMORY && !self.path.exists() {
            // SQLite gives its journal the file's mode, and both hold people's data.
            let made = OpenOptions::new()
                .append(true)
                .create(true)
                .mode(0o600)
                .open(&self.path);
            made.map_err(|cause| StoreError::Folder {
                path: self.path.clone(),
                cause,
            })?;
        }
        let mut connection = Connection::open(&self.path).map_err(|cause| self.error(cause))?;
        match self
            .migrate(&mut connection)
            .map_err(|cause| self.error(cause))?
        {
            version if version > self.migrations.len() => {
                Err(StoreError::TooNew(self.path.clone()))
            }
            _ => Ok(connection),
        }
    }

    /// Gives the version that the file had.
    fn migrate(&self, connection: &mut Connection) -> rusqlite::Result<usize> {
        let version = |connection: &Connection| {
            connection
                .pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))
                .map(|version| version as usize)
        };
        connection.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;",
        )?;
        let found = version(connection)?;
        if found < self.migrations.len() {
            connection.pragma_update(None, "journal_mode", "WAL")?;
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // Another process may have migrated the file since it was read.
            for script in self.migrations.iter().skip(version(&transaction)?) {
                transaction.execute_batch(script)?;
            }
            transaction.pragma_update(None, "user_version", self.migrations.len() as u32)?;
            transaction.commit()?;
        }
        Ok(found)
    }

    fn error(&self, cause: rusqlite::Error) -> StoreError {
        StoreError::Sqlite {
            path: self.path.clone(),
            cause,
        }
    }
}
