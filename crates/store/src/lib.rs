//! Storage: two SQLite files, with settings and flows in one, and what calls leave behind in the other.
//! Each module adds its queries to [`Store`]. The schema is in `migrations/`.

/// A closure that reads a row into a struct, whose fields are listed in the order of the columns.
macro_rules! from_row {
    ($type:ident: $($field:ident),+) => {
        |row: &rusqlite::Row| -> rusqlite::Result<$type> {
            let mut columns = 0_usize..;
            Ok($type { $($field: row.get(columns.next().unwrap_or_default())?),+ })
        }
    };
}

mod accounts;
mod approvals;
mod backup;
mod call_search;
mod caller_requests;
mod callers;
mod calls;
mod clock;
mod connections;
mod contact_memory;
mod database;
mod database_pages;
mod disk;
mod erasure;
mod flow_draft;
mod flows;
mod greetings;
mod hours;
mod knowledge;
mod messages;
mod notices;
mod outbox;
mod pending_parts;
mod people;
mod pins;
mod recordings;
mod recovery;
mod retention;
mod routes;
mod secrets;
mod settings;
mod tables;
#[cfg(test)]
pub(crate) mod tests;
mod unmatched;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

pub use accounts::{Account, ApiToken, Role};
pub use approvals::Approval;
pub use backup::{Restored, finish_restore, stage_restore};
pub use call_search::{CallCount, CallFilter};
pub use caller_requests::{NewCallerRequest, RequestPart};
pub use calls::{CallHeader, LoggedCall};
use clock::Clock;
pub use clock::simulated::SimulatedClock;
pub use clock::{ClockReading, TimeSource};
pub use connections::{Auth, Connection, Gateway, McpServer, Secret, Security, Service, Smtp};
use database::Database;
pub use disk::{create_atomically, free_bytes, write_atomically};
pub use erasure::{Erasure, ErasureCounts, ErasureSubject, Mention};
pub use flow_draft::{FlowDraft, KnowledgeFiles};
pub use flows::SavedFlow;
pub use knowledge::StoredPassage;
pub use messages::{Message, MessageFilter, MessageState, NewMessagePart};
pub use notices::{Notice, NoticeStatus, RingOutcome};
pub use outbox::{DueOutboxItem, NewOutboxItem, OutboxItem, SendOutcome};
pub use pending_parts::{LateWords, PendingPart};
pub use pins::PinCheck;
pub use recovery::{StorageEvent, remove_stale_drafts};
pub use retention::{Retention, RetentionSweep};
pub use routes::{ANY_LINE, Route};
pub use secrets::Passphrase;
use secrets::SiteKey;
pub use tables::{MAX_ROWS_FOUND, TableSummary};
pub use unmatched::UnmatchedPhrase;

const SETTINGS: (&str, &[&str]) = (
    "settings.db",
    &[
        include_str!("migrations/settings-1.sql"),
        include_str!("migrations/settings-2.sql"),
    ],
);
const CALLS: (&str, &[&str]) = (
    "calls.db",
    &[
        include_str!("migrations/calls-1.sql"),
        include_str!("migrations/calls-2.sql"),
        include_str!("migrations/calls-3.sql"),
    ],
);

const HOUR_MS: i64 = 3_600_000;
const DAY_MS: i64 = 24 * HOUR_MS;

const SNAPSHOT: &str = "settings.snapshot";

/// Why the store could not be read or changed.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use {}: {cause}; choose a folder that you can write to with --data", path.display())]
    Folder {
        path: PathBuf,
        cause: std::io::Error,
    },
    #[error("{}: {cause}", path.display())]
    Sqlite {
        path: PathBuf,
        cause: rusqlite::Error,
    },
    #[error("{} was written by a newer tipring; upgrade this one", .0.display())]
    TooNew(PathBuf),
    #[error("{} is damaged; the daemon sets it aside and carries on when it next uses it", .0.display())]
    Damaged(PathBuf),
    #[error("{0}")]
    Refused(String),
    /// A refusal, with `advice` that names a shell command. The pages leave that out.
    #[error("{message}; {advice}")]
    Advised {
        message: String,
        advice: &'static str,
    },
}

impl StoreError {
    /// Whether what was asked is at fault, and not the files.
    pub fn is_refusal(&self) -> bool {
        matches!(self, StoreError::Refused(_) | StoreError::Advised { .. })
    }
}

fn advised(message: String, advice: &'static str) -> StoreError {
    StoreError::Advised { message, advice }
}

fn io_error(path: &Path, cause: std::io::Error) -> StoreError {
    let path = path.to_owned();
    StoreError::Folder { path, cause }
}

/// A handle to the data folder. Its methods block, so tasks go through [`Store::run`].
#[derive(Clone)]
pub struct Store {
    settings: Arc<Database>,
    calls: Arc<Database>,
    site_key: Arc<SiteKey>,
    clock: Arc<Clock>,
    vector_cache: Arc<knowledge::VectorCache>,
    settings_cache: Arc<SettingsCache>,
    /// Set only in a throwaway copy.
    memory_origin: Option<Arc<contact_memory::MemoryOrigin>>,
}

/// Parsed flows and the indexed directory, which are slow to build. Kept while anything else holds them.
#[derive(Default)]
struct SettingsCache {
    flows: Mutex<Vec<(SavedFlow, Weak<tipring_flow::Flow>)>>,
    directory: Mutex<Weak<tipring_site::Directory>>,
}

impl Store {
    /// Makes the folder, for its owner alone, if it is missing. Each file is opened when first used,
    /// so that damage to one does not reach the other.
    pub fn create(folder: &Path) -> Result<Store, StoreError> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
        made.map_err(|cause| io_error(folder, cause))?;
        let open = |(name, migrations): (&str, _), snapshot| {
            Arc::new(Database::file(folder.join(name), migrations, snapshot))
        };
        Ok(Store {
            settings: open(SETTINGS, Some(folder.join(SNAPSHOT))),
            calls: open(CALLS, None),
            site_key: Arc::new(SiteKey::in_folder(folder)),
            clock: Arc::new(Clock::new(Some(folder))),
            ..Store::empty()
        })
    }

    /// For reading: a folder that holds no site reads as an empty one, and is left as it is.
    pub fn open(folder: &Path) -> Result<Store, StoreError> {
        if holds_site(folder) {
            Store::create(folder)
        } else {
            Ok(Store::empty())
        }
    }

    /// A site in memory.
    pub fn empty() -> Store {
        Store {
            settings: Arc::new(Database::memory(SETTINGS.1)),
            calls: Arc::new(Database::memory(CALLS.1)),
            site_key: Arc::default(),
            clock: Arc::new(Clock::new(None)),
            vector_cache: Arc::default(),
            settings_cache: Arc::default(),
            memory_origin: None,
        }
    }

    /// A copy in memory of all that a flow can read, for calls that must change nothing.
    pub fn throwaway_copy(&self) -> Result<Store, StoreError> {
        Ok(Store {
            settings: Arc::new(Database::copy_of(&self.settings)),
            vector_cache: Arc::new(self.vector_cache.copy()),
            memory_origin: Some(Arc::new(contact_memory::MemoryOrigin::new(self.clone()))),
            site_key: Arc::new(self.site_key.throwaway()?),
            clock: Arc::new(self.clock.throwaway()),
            ..Store::empty()
        })
    }

    /// Makes many changes to the settings as one: `edit` works on a draft, and all of it is stored or none.
    pub fn atomically<T>(
        &self,
        edit: impl FnOnce(&Store) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let draft = Store {
            settings: Arc::new(Database::memory(SETTINGS.1)),
            vector_cache: Arc::default(),
            settings_cache: Arc::default(),
            ..self.clone()
        };
        let mut result = None;
        let stored = self
            .settings
            .edit_copy(&draft.settings, || edit(&draft).map(|it| result = Some(it)))?;
        let busy = || {
            anyhow::anyhow!(
                "someone else changed the site meanwhile, so nothing was changed; try again"
            )
        };
        result.filter(|_| stored).ok_or_else(busy)
    }

    /// Runs blocking work off the calling task.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> T + Send + 'static,
    ) -> T {
        let store = self.clone();
        let finished = tokio::task::spawn_blocking(move || work(&store)).await;
        finished.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }
}

pub fn holds_site(folder: &Path) -> bool {
    [SETTINGS.0, SNAPSHOT]
        .iter()
        .any(|name| folder.join(name).exists())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn to_json(value: &impl serde::Serialize) -> Result<String, StoreError> {
    serde_json::to_string(value).map_err(|error| StoreError::Refused(error.to_string()))
}

/// The parser's own message is left out, since it may quote a secret.
fn from_json<T: serde::de::DeserializeOwned>(json: &[u8]) -> Result<T, StoreError> {
    serde_json::from_slice(json).map_err(|_| {
        StoreError::Refused("a stored value is damaged, or was written by a newer tipring".into())
    })
}
