//! What the web and serial consoles need to run commands inside the daemon.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tipring_daemon::DaemonHandle;
use tipring_runner::Services;

use super::access::Access;
use super::site_data::{RemoteSession, SiteData};

/// A running daemon, as its consoles reach it.
#[derive(Clone)]
pub struct RunningSite {
    pub folder: PathBuf,
    pub daemon: DaemonHandle,
    /// The program's whole command line, with the commands that only its shell has.
    pub command_tree: fn() -> clap::Command,
}

/// The one folder whose files a console's commands may read and write. It is in memory, so that
/// neither a password nor a page's polling reaches the disk, and a full disk stops nothing.
pub struct UploadDir(tempfile::TempDir);

impl RunningSite {
    pub fn services(&self) -> Services {
        self.daemon.services().borrow().clone()
    }

    pub fn session(&self, access: Access) -> io::Result<(SiteData, UploadDir)> {
        let upload_dir = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in("/dev/shm")?;
        let data = SiteData {
            given_folder: Some(self.folder.clone()),
            remote: Some(RemoteSession {
                daemon: self.daemon.clone(),
                upload_dir: upload_dir.path().to_owned(),
                access,
            }),
        };
        Ok((data, UploadDir(upload_dir)))
    }
}

impl UploadDir {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Takes this folder's path out of a text, since a sender knows its files by their own names.
    pub fn hide_in(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.path().display()), "")
    }
}
