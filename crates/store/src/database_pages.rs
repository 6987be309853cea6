//! Streams a consistent copy of a live SQLite file, page by page, with no temporary file.

use std::io::Write;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::ensure;
use rusqlite::{Connection, ffi};

use super::Database;

/// How long a reader of an earlier state is waited for.
const READER_TIMEOUT: Duration = Duration::from_secs(20);
const RETRY: Duration = Duration::from_millis(30);
pub(super) const WAL_SUFFIX: &str = "-wal";
pub(super) const IN_USE: &str = "a backup or another program is reading the file";

/// The file in a read transaction, from a moment when it held all that was committed. It cannot change until
/// this is dropped, since no checkpoint goes past the oldest reader. Calls go on writing, to the WAL.
pub(super) struct DatabasePages {
    connection: Connection,
    page_bytes: i32,
    count: i64,
    /// The WAL, if a full or read-only disk prevented a checkpoint. SQLite does not reset it while it has a reader.
    pub wal: Option<PathBuf>,
}

impl DatabasePages {
    /// Waits for readers of earlier states, and holds up no writer meanwhile.
    pub fn hold(database: &Database) -> anyhow::Result<DatabasePages> {
        let (connection, other) = (database.connect()?, database.connect()?);
        let began = Instant::now();
        loop {
            connection.execute_batch("BEGIN")?;
            let count = connection.pragma_query_value(None, "page_count", |row| row.get(0))?;
            let is_whole = other.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |row| {
                let (is_busy, frames, copied): (bool, i64, i64) = row.try_into()?;
                Ok(!is_busy && frames == copied)
            });
            if !matches!(is_whole, Ok(false)) {
                let wal = format!("{}{WAL_SUFFIX}", connection.path().unwrap_or_default());
                return Ok(DatabasePages {
                    page_bytes: connection
                        .pragma_query_value(None, "page_size", |row| row.get(0))?,
                    wal: is_whole
                        .err()
                        .map(|_| wal.into())
                        .filter(|it: &PathBuf| it.exists()),
                    count,
                    connection,
                });
            }
            connection.execute_batch("ROLLBACK")?;
            ensure!(began.elapsed() < READER_TIMEOUT, IN_USE);
            sleep(RETRY);
        }
    }

    /// Reads through SQLite's own handle, because closing another would drop this process's locks on the file.
    pub fn copy_to(&self, out: &mut impl Write) -> anyhow::Result<()> {
        let mut file: *mut ffi::sqlite3_file = std::ptr::null_mut();
        // SAFETY: this control writes one pointer, to a file that lives as long as the connection.
        let read = unsafe {
            let (db, control) = (self.connection.handle(), ffi::SQLITE_FCNTL_FILE_POINTER);
            ffi::sqlite3_file_control(db, c"main".as_ptr(), control, (&raw mut file).cast());
            file.as_ref().and_then(|file| file.pMethods.as_ref()?.xRead)
        };
        let Some(read) = read else {
            anyhow::bail!("the site has no files");
        };
        let mut page = vec![0_u8; self.page_bytes as usize];
        for offset in (0..self.count).map(|index| index * i64::from(self.page_bytes)) {
            // SAFETY: the file is open, and the buffer has that length.
            match unsafe { read(file, page.as_mut_ptr().cast(), self.page_bytes, offset) } {
                // A free page that was never written reads as zeros.
                ffi::SQLITE_OK | ffi::SQLITE_IOERR_SHORT_READ => out.write_all(&page)?,
                code => return Err(ffi::Error::new(code).into()),
            }
        }
        Ok(())
    }
}
