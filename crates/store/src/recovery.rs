//! Recovery from a damaged database (set aside, then restore or salvage), and reports of a disk that takes no writes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use rusqlite::types::Value;
use rusqlite::{Connection, ErrorCode, OpenFlags, params_from_iter};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::disk::{DRAFT, write_atomically};
use super::{Store, StoreError};

/// What is worth taking from a damaged call database, as far as it can be read.
const SALVAGED: [&str; 7] = [
    "messages",
    "message_parts",
    "pending_parts",
    "requests",
    "notices",
    "outbox",
    "contact_memory",
];

/// A fault in one of the two files, or its end, for the daemon to report.
#[derive(Debug)]
pub enum StorageEvent {
    SetAside {
        file: PathBuf,
        kept: PathBuf,
        /// The last snapshot has taken its place.
        restored: bool,
    },
    Unwritable {
        file: PathBuf,
        cause: String,
    },
    WritableAgain {
        file: PathBuf,
    },
}

/// A database's permission to repair itself. Only the daemon has it, so that no two processes repair at once.
pub(super) struct Recovery {
    events: UnboundedSender<StorageEvent>,
    is_unwritable: AtomicBool,
}

pub(super) fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}

/// Renames a database with its WAL, if they exist.
pub(super) fn move_database(from: &Path, to: &Path) -> io::Result<()> {
    // The WAL goes first, since it must never be applied to another file of that name.
    for suffix in ["-wal", "-shm", ""] {
        let [from, to] = [from, to].map(|path| format!("{}{suffix}", path.display()));
        match fs::rename(from, to) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// A time for a file's name, and enough more that no two are alike.
pub(super) fn unique_suffix() -> String {
    let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    format!("{now}-{:04x}", rand::random::<u16>())
}

impl Recovery {
    /// Reports an error that is the disk's fault.
    pub fn report_error(&self, file: &Path, error: &StoreError) {
        use ErrorCode::{CannotOpen, DiskFull, ReadOnly, SystemIoFailure};
        let cause = match error {
            StoreError::Folder { cause, .. } => cause.to_string(),
            StoreError::Sqlite { cause, .. }
                if matches!(
                    cause.sqlite_error_code(),
                    Some(DiskFull | ReadOnly | SystemIoFailure | CannotOpen)
                ) =>
            {
                cause.to_string()
            }
            _ => return,
        };
        if !self.is_unwritable.swap(true, Ordering::Relaxed) {
            self.report(StorageEvent::Unwritable {
                file: file.to_owned(),
                cause,
            });
        }
    }

    pub fn report_write(&self, file: &Path) {
        if self.is_unwritable.swap(false, Ordering::Relaxed) {
            self.report(StorageEvent::WritableAgain {
                file: file.to_owned(),
            });
        }
    }

    /// Moves a damaged file aside, puts any snapshot in its place, and gives the damaged file's new name.
    pub fn set_aside(&self, file: &Path, snapshot: Option<&Path>) -> io::Result<PathBuf> {
        let kept = file.with_added_extension(format!("damaged-{}", unique_suffix()));
        move_database(file, &kept)?;
        if let Some(snapshot) = snapshot {
            write_atomically(file, |draft| {
                io::copy(&mut File::open(snapshot)?, draft).map(drop)
            })?;
        }
        self.report(StorageEvent::SetAside {
            file: file.to_owned(),
            kept: kept.clone(),
            restored: snapshot.is_some(),
        });
        Ok(kept)
    }

    fn report(&self, event: StorageEvent) {
        let _stopping = self.events.send(event);
    }
}

/// Reads each table from both ends, as far as the damage.
pub(super) fn salvage(fresh: &Connection, damaged: &Path) -> rusqlite::Result<()> {
    let damaged = Connection::open_with_flags(damaged, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let copy = |table: &str, order: &str| {
        let mut select =
            damaged.prepare(&format!("SELECT * FROM {table} ORDER BY rowid {order}"))?;
        let columns = select.column_count();
        // By name, since the damaged file may be of an earlier version.
        let mut insert = fresh.prepare(&format!(
            "INSERT OR IGNORE INTO {table} ({}) VALUES ({})",
            Vec::from_iter(select.column_names()).join(","),
            vec!["?"; columns].join(",")
        ))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let values: Vec<Value> = (0..columns)
                .map(|at| row.get(at))
                .collect::<Result<_, _>>()?;
            let _garbled = insert.execute(params_from_iter(values));
        }
        rusqlite::Result::<()>::Ok(())
    };
    fresh.execute_batch("BEGIN")?;
    for table in SALVAGED {
        let _unreadable = copy(table, "ASC").or_else(|_| copy(table, "DESC"));
    }
    fresh.execute_batch(
        "UPDATE outbox SET notice = NULL WHERE notice NOT IN (SELECT id FROM notices); COMMIT",
    )
}

impl Store {
    /// From now on this handle repairs what it can, and reports it. The settings are checked at once.
    pub fn enable_recovery(&self) -> UnboundedReceiver<StorageEvent> {
        let (events, receiver) = mpsc::unbounded_channel();
        for database in [&self.settings, &self.calls] {
            database.enable_recovery(Recovery {
                events: events.clone(),
                is_unwritable: AtomicBool::new(false),
            });
        }
        let _reported = self.settings.verify();
        receiver
    }

    /// Opens the call database, so that a damaged header is found before a call needs the file.
    pub fn open_calls(&self) -> Result<(), StoreError> {
        self.calls.with(|_| Ok(()))
    }

    /// Checks both files from end to end.
    pub fn verify(&self) -> Result<(), StoreError> {
        self.settings.verify().and(self.calls.verify())
    }

    /// Differs whenever the settings have been changed, by any process.
    pub fn settings_revision(&self) -> Result<(i64, u64), StoreError> {
        self.settings.with(|connection| {
            let others = connection.pragma_query_value(None, "data_version", |row| row.get(0))?;
            Ok((others, connection.total_changes()))
        })
    }

    /// Keeps a copy of the settings, to go back to if they are damaged. Damaged ones are never copied.
    pub fn snapshot(&self) -> anyhow::Result<()> {
        self.settings
            .snapshot()
            .inspect_err(|_| drop(self.settings.verify()))
    }
}

/// Removes what a killed process left half written.
pub fn remove_stale_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(DRAFT) {
            let _read_only =
                fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
        }
    }
}
