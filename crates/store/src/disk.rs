//! Atomic file writes, which leave a file whole or absent even after a power cut, and free disk space.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// The prefix of a temporary file that is still being written.
pub(super) const DRAFT: &str = ".draft-";

/// Creates or replaces a file, readable only by its owner.
pub fn write_atomically<E: From<io::Error>>(
    path: &Path,
    fill: impl FnOnce(&mut NamedTempFile) -> Result<(), E>,
) -> Result<(), E> {
    write(path, fill, |draft, path| {
        Ok(draft.persist(path).map(drop)?)
    })
}

/// As [`write_atomically`], but if another process gets there first, its file stands.
pub fn create_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let place = |draft: NamedTempFile, path: &Path| match draft.persist_noclobber(path) {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error),
        _ => Ok(()),
    };
    write(path, |draft| draft.write_all(bytes), place)
}

fn write<E: From<io::Error>>(
    path: &Path,
    fill: impl FnOnce(&mut NamedTempFile) -> Result<(), E>,
    place: impl FnOnce(NamedTempFile, &Path) -> io::Result<()>,
) -> Result<(), E> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    let mut draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(folder)?;
    fill(&mut draft)?;
    draft.as_file().sync_all()?;
    place(draft, &path)?;
    Ok(File::open(folder)?.sync_all()?)
}

/// The free space on the disk that holds a folder.
pub fn free_bytes(folder: &Path) -> io::Result<u64> {
    let disk = nix::sys::statvfs::statvfs(folder)?;
    Ok(disk.blocks_available() * disk.fragment_size())
}
