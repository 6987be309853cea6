//! Finds model files by size and hash in a local folder, for `tipring models pull --from`.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::ModelError;
use super::pin::Pin;

/// Every file under one folder, with its size.
pub struct Folder(Vec<(u64, PathBuf)>);

impl Folder {
    /// Lists `root`, following links, as a model hub's download folder is made of them.
    pub fn list(root: &Path) -> Result<Folder, ModelError> {
        let top = fs::read_dir(root).map_err(|cause| ModelError::Folder {
            path: root.to_owned(),
            cause,
        })?;
        let mut paths: Vec<PathBuf> = top.flatten().map(|entry| entry.path()).collect();
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        while let Some(path) = paths.pop() {
            // A USB stick has folders that only root can read, such as lost+found.
            let Ok(found) = fs::metadata(&path) else {
                continue;
            };
            if found.is_file() {
                files.push((found.len(), path));
            } else if seen.insert((found.dev(), found.ino()))
                && let Ok(entries) = fs::read_dir(&path)
            {
                paths.extend(entries.flatten().map(|entry| entry.path()));
            }
        }
        Ok(Folder(files))
    }

    /// A file with this size and hash.
    pub fn find(&self, pin: &Pin) -> Option<PathBuf> {
        let found = self
            .0
            .iter()
            .find(|(bytes, path)| *bytes == pin.bytes && pin.matches(path));
        found.map(|(_, path)| path.clone())
    }
}
