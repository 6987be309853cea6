//! A command's handle on the site: its data folder, its store, its daemon, and the files that the sender may reach.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tipring_daemon::{ControlRequest, DaemonHandle};
use tipring_runner::{LiveSnapshot, Services};
use tipring_store::Store;

use super::access::Access;
use super::error::CommandError;

pub struct SiteData {
    /// From `--data`.
    pub(crate) given_folder: Option<PathBuf>,
    /// For a command from a console, inside the daemon.
    pub(crate) remote: Option<RemoteSession>,
}

pub(crate) struct RemoteSession {
    pub daemon: DaemonHandle,
    pub upload_dir: PathBuf,
    pub access: Access,
}

impl SiteData {
    /// For a command from the box's own shell.
    pub fn local(given_folder: Option<PathBuf>) -> SiteData {
        SiteData {
            given_folder,
            remote: None,
        }
    }

    pub fn folder(&self) -> Result<PathBuf> {
        let usual = || dirs::data_dir().map(|folder| folder.join("tipring"));
        let folder = self.given_folder.clone().or_else(usual);
        folder.context("there is no home folder to keep data in; give --data DIR")
    }

    /// What the command's sender may do.
    pub fn access(&self) -> Access {
        self.remote.as_ref().map_or(Access::Shell, |it| it.access)
    }

    pub fn require(&self, needed: Access) -> Result<()> {
        ensure!(self.access() >= needed, CommandError::needs(needed));
        Ok(())
    }

    /// Every file argument goes through this, since a console's user may not reach the box's own files.
    pub fn path(&self, given: &Path) -> Result<PathBuf> {
        let is_free = self.access() == Access::Shell && given.is_absolute();
        let Some(remote) = self.remote.as_ref().filter(|_| !is_free) else {
            return Ok(given.to_owned());
        };
        ensure!(
            is_plain_name(given),
            "{} is not a plain file name; send the file with the command",
            given.display()
        );
        Ok(remote.upload_dir.join(given))
    }

    /// The path of a file that another file names. From a console, it is the one sent with the same last part.
    pub fn path_beside(&self, file: &Path, named: &Path) -> PathBuf {
        let is_sent = |upload_dir| file.starts_with(upload_dir) || file.is_relative();
        match &self.remote {
            Some(it) if it.access < Access::Shell || is_sent(&it.upload_dir) => {
                it.upload_dir.join(named.file_name().unwrap_or_default())
            }
            _ => file.with_file_name(named),
        }
    }

    pub fn store(&self) -> Result<Store> {
        if let Some(remote) = &self.remote {
            return Ok(remote.daemon.services().borrow().store.clone());
        }
        let folder = self.folder()?;
        ensure!(
            self.given_folder.is_none() || folder.is_dir(),
            "{} is not a folder; check --data",
            folder.display()
        );
        Ok(Store::open(&folder)?)
    }

    /// Inside the daemon, its own warm engines are used.
    pub fn services(&self) -> Result<Services> {
        match &self.remote {
            Some(remote) => Ok(remote.daemon.services().borrow().clone()),
            None => Services::new(self.store()?),
        }
    }

    /// The daemon's reply, or `None` if none is running.
    pub async fn ask_daemon(&self, request: &ControlRequest) -> Result<Option<String>> {
        match &self.remote {
            // Boxed, or every command's future would hold the daemon's large one.
            Some(remote) => Box::pin(remote.daemon.handle(request)).await.map(Some),
            None => tipring_daemon::send_request(&self.folder()?, request).await,
        }
    }

    /// The daemon's lines and calls in progress, or `None` if none is running.
    pub async fn live_snapshot(&self) -> Result<Option<LiveSnapshot>> {
        let reply = self.ask_daemon(&ControlRequest::LiveState).await?;
        Ok(reply.map(|it| serde_json::from_str(&it)).transpose()?)
    }

    /// Makes a change, and tells a running daemon of it.
    pub async fn change<T>(&self, change: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        let store = match self.remote {
            Some(_) => self.store()?,
            None => Store::create(&self.folder()?)?,
        };
        let result = change(&store)?;
        let told = self.ask_daemon(&ControlRequest::Reload).await;
        let told = told.context("it is saved, but the daemon cannot use it")?;
        // A daemon takes its own snapshots.
        if told.is_none() {
            let taken = store.snapshot();
            taken.context("it is saved, but no snapshot could be taken")?;
        }
        Ok(result)
    }
}

/// True of a file name with no folder in it.
pub fn is_plain_name(path: impl AsRef<Path>) -> bool {
    let parts = Vec::from_iter(path.as_ref().components());
    matches!(parts[..], [Component::Normal(_)])
}
