//! One SQLite file: opens and migrates it on demand, and runs reads and write transactions on it.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rusqlite::backup::{Backup, StepResult};
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, Params, Row, Transaction, TransactionBehavior, ffi};

use super::recovery::{self, Recovery};
use super::{StoreError, io_error, lock};

const MEMORY: &str = ":memory:";
/// Saving a message must outwait any other writer, even on a slow card.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
const CHECKPOINT_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Database {
    path: PathBuf,
    /// The script at index `n` takes the file from `user_version` `n` to `n + 1`.
    migrations: &'static [&'static str],
    /// Where its last good copy is kept, if it has one.
    snapshot: Option<PathBuf>,
    /// For a copy-on-write copy: the database that is read until the first change.
    origin: Option<Arc<Database>>,
    /// Reads while `connection` is busy. It closes first, since it cannot checkpoint the WAL.
    reader: Mutex<Option<Connection>>,
    connection: Arc<Mutex<Option<Connection>>>,
    recovery: OnceLock<Recovery>,
}

fn failure(code: i32) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(code), None)
}

fn open_to_read(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn copy(from: &Connection, to: &mut Connection) -> rusqlite::Result<()> {
    Backup::new(from, to)?.run_to_completion(i32::MAX, Duration::from_millis(10), None)
}

impl Database {
    pub fn file(
        path: PathBuf,
        migrations: &'static [&'static str],
        snapshot: Option<PathBuf>,
    ) -> Database {
        Database {
            path,
            migrations,
            snapshot,
            origin: None,
            reader: Mutex::default(),
            connection: Arc::default(),
            recovery: OnceLock::new(),
        }
    }

    pub fn memory(migrations: &'static [&'static str]) -> Database {
        Database::file(MEMORY.into(), migrations, None)
    }

    /// A copy in memory, which is not made until it is first changed.
    pub fn copy_of(origin: &Arc<Database>) -> Database {
        Database {
            origin: Some(origin.clone()),
            ..Database::memory(origin.migrations)
        }
    }

    /// `None` if it is in memory.
    pub fn folder(&self) -> Option<&Path> {
        self.path
            .parent()
            .filter(|_| self.path.as_os_str() != MEMORY)
    }

    pub fn enable_recovery(&self, recovery: Recovery) {
        let _enabled_already = self.recovery.set(recovery);
    }

    /// The same data on a connection of its own, for slow work that must hold nothing else up.
    pub fn on_new_connection(&self) -> Database {
        let mut apart = Database::file(self.path.clone(), self.migrations, self.snapshot.clone());
        if self.path.as_os_str() == MEMORY {
            (apart.connection, apart.origin) = (self.connection.clone(), self.origin.clone());
        }
        apart
    }

    /// Empties the WAL, which holds earlier states of pages. False if a reader prevented that.
    pub fn truncate_wal(&self) -> Result<bool, StoreError> {
        self.with(|connection| {
            // Writers wait for as long as this does.
            connection.busy_timeout(CHECKPOINT_TIMEOUT)?;
            let began = Instant::now();
            let busy = loop {
                let sql = "PRAGMA wal_checkpoint(TRUNCATE)";
                let (busy, frames): (bool, i64) =
                    connection.query_row(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
                // SQLite does not wait for another checkpoint, which a call's write begins on a long WAL.
                if !busy || frames >= 0 || began.elapsed() > BUSY_TIMEOUT {
                    break busy;
                }
                std::thread::sleep(Duration::from_millis(50));
            };
            connection.busy_timeout(BUSY_TIMEOUT).map(|()| !busy)
        })
    }

    pub fn with<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.with_slot(&mut lock(&self.connection), work)
    }

    /// For work that changes nothing. It does not wait for a writer, so that no caller waits for an import.
    pub fn read<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        if let Some(origin) = &self.origin
            && lock(&self.connection).is_none()
        {
            return origin.read(work);
        }
        if let Ok(mut slot) = self.connection.try_lock() {
            return self.with_slot(&mut slot, work);
        }
        if let Some(reader) = lock(&self.reader).as_mut() {
            return work(reader).map_err(|cause| self.error(cause));
        }
        self.with(work)
    }

    fn with_slot<T>(
        &self,
        slot: &mut Option<Connection>,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        let mut stand_in = self.open(slot)?;
        let connection = slot.as_mut().or(stand_in.as_mut()).expect("one is open");
        work(connection)
            .map_err(|cause| self.error(cause))
            .inspect_err(|error| self.repair(slot, error))
    }

    /// Makes all of the changes or none, and returns once they are on the disk.
    pub fn write<T>(
        &self,
        work: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.with(|connection| {
            let before = connection.total_changes();
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            if let Some(recovery) = self
                .recovery
                .get()
                .filter(|_| connection.total_changes() > before)
            {
                recovery.report_write(&self.path);
            }
            Ok(result)
        })
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, StoreError> {
        self.read(|connection| {
            connection
                .prepare_cached(sql)?
                .query_map(params, read)?
                .collect()
        })
    }

    /// Runs one statement in a transaction of its own, and gives the number of rows that it changed.
    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize, StoreError> {
        self.write(|transaction| transaction.execute(sql, params))
    }

    /// Each row as a tuple of all its columns.
    pub fn tuples<T>(&self, sql: &str, params: impl Params) -> Result<Vec<T>, StoreError>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        self.rows(sql, params, |row| row.try_into())
    }

    /// The first column of each row.
    pub fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>, StoreError> {
        self.rows(sql, params, |row| row.get(0))
    }

    /// The first column of a query that has one row or none.
    pub fn value<T: FromSql>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Option<T>, StoreError> {
        Ok(self.column(sql, params)?.pop())
    }

    /// Lets `edit` change a copy in memory, which then replaces the file's contents in one transaction.
    /// False, with nothing changed, if anyone else has written meanwhile.
    pub fn edit_copy<E: From<StoreError>>(
        &self,
        draft: &Database,
        edit: impl FnOnce() -> Result<(), E>,
    ) -> Result<bool, E> {
        let (watcher, mut to) = (self.connect()?, self.connect()?);
        let revision =
            || watcher.pragma_query_value(None, "data_version", |row| row.get::<_, i64>(0));
        let before = revision().map_err(|cause| self.error(cause))?;
        self.read(|from| Ok(draft.with(|to| copy(from, to))))??;
        edit()?;
        let replace = |from: &Connection, to: &mut Connection| {
            let backup = Backup::new(from, to)?;
            // A step of no pages takes the write lock, and dropping the backup rolls back.
            Ok(backup.step(0)? == StepResult::More
                && revision()? == before
                && backup.step(-1)? == StepResult::Done)
        };
        // On a connection of its own, so that the others see a new `data_version`.
        Ok(draft.with(|from| replace(from, &mut to))?)
    }

    /// Fills an empty file, on a connection of its own so that no call waits.
    fn copy_to_file(&self, to: &Path) -> Result<(), StoreError> {
        let copied = self
            .connect()?
            .execute("VACUUM INTO ?", [to.to_string_lossy()]);
        copied.map(drop).map_err(|cause| self.error(cause))
    }

    pub fn snapshot(&self) -> anyhow::Result<()> {
        let Some(snapshot) = &self.snapshot else {
            return Ok(());
        };
        super::write_atomically(snapshot, |draft| Ok(self.copy_to_file(draft.path())?))
    }

    /// Reads the whole file, on a connection of its own so that no call waits.
    pub fn verify(&self) -> Result<(), StoreError> {
        self.with(|_| Ok(()))?;
        let verdict = self
            .on_new_connection()
            .rows("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
        match verdict {
            Ok(lines) if lines == ["ok"] => Ok(()),
            Ok(_) | Err(StoreError::Damaged(_)) => self.with(|_| Err(failure(ffi::SQLITE_CORRUPT))),
            Err(error) => Err(error),
        }
    }

    fn good_copy(&self) -> Option<&Path> {
        self.snapshot
            .as_deref()
            .filter(|snapshot| snapshot.exists())
    }

    /// Opens the connection. If the disk is too full or read-only for that, gives the snapshot to read instead.
    fn open(&self, slot: &mut Option<Connection>) -> Result<Option<Connection>, StoreError> {
        if slot.is_some() {
            return Ok(None);
        }
        let error = match self.connect() {
            Ok(connection) => return self.install(slot, connection).map(|()| None),
            Err(error) => error,
        };
        self.repair(slot, &error);
        match (self.good_copy(), &error) {
            _ if slot.is_some() => Ok(None),
            (Some(_), StoreError::Damaged(_)) if self.recovery.get().is_none() => Err(error),
            (Some(snapshot), StoreError::Sqlite { .. } | StoreError::Damaged(_)) => {
                open_to_read(snapshot).map(Some).or(Err(error))
            }
            _ => Err(error),
        }
    }

    fn install(
        &self,
        slot: &mut Option<Connection>,
        mut connection: Connection,
    ) -> Result<(), StoreError> {
        if let Some(origin) = &self.origin {
            origin.read(|from| copy(from, &mut connection))?;
        }
        if self.path.as_os_str() != MEMORY {
            *lock(&self.reader) = open_to_read(&self.path).ok();
        }
        *slot = Some(connection);
        Ok(())
    }

    fn repair(&self, slot: &mut Option<Connection>, error: &StoreError) {
        let Some(recovery) = self.recovery.get() else {
            return;
        };
        let StoreError::Damaged(_) = error else {
            return recovery.report_error(&self.path, error);
        };
        *lock(&self.reader) = None;
        *slot = None;
        match recovery.set_aside(&self.path, self.good_copy()) {
            Ok(kept) => {
                let _tried_again_later = self.connect().and_then(|fresh| {
                    if self.snapshot.is_none() {
                        let _unreadable = recovery::salvage(&fresh, &kept);
                    }
                    self.install(slot, fresh)
                });
            }
            Err(cause) => recovery.report_error(&self.path, &io_error(&self.path, cause)),
        }
    }

    /// Opens a new connection, and migrates the file.
    pub fn connect(&self) -> Result<Connection, StoreError> {
        if self.path.as_os_str() != MEMORY && self.path.metadata().map_or(0, |file| file.len()) == 0
        {
            // An empty file is a new database to SQLite, and would replace the good copy.
            if self.good_copy().is_some() {
                return Err(StoreError::Damaged(self.path.clone()));
            }
            // SQLite gives its WAL the file's mode, and both hold people's data.
            let made = OpenOptions::new()
                .append(true)
                .create(true)
                .mode(0o600)
                .open(&self.path);
            made.map_err(|cause| io_error(&self.path, cause))?;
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

    /// Runs the missing migrations, and gives the version that the file had.
    fn migrate(&self, connection: &mut Connection) -> rusqlite::Result<usize> {
        let version = |connection: &Connection| {
            connection
                .pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))
                .map(|version| version as usize)
        };
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;",
        )?;
        let found = version(connection)?;
        if found < self.migrations.len() {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // Another process may have migrated the file since it was read.
            for script in self.migrations.iter().skip(version(&transaction)?) {
                transaction.execute_batch(script)?;
            }
            super::tables::reindex(&transaction)?;
            transaction.pragma_update(None, "user_version", self.migrations.len() as u32)?;
            transaction.commit()?;
        }
        Ok(found)
    }

    fn error(&self, cause: rusqlite::Error) -> StoreError {
        match recovery::is_damage(&cause) {
            true => StoreError::Damaged(self.path.clone()),
            false => StoreError::Sqlite {
                path: self.path.clone(),
                cause,
            },
        }
    }
}
