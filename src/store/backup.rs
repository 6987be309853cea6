//! One file that holds a whole site, and the way back from it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::disk::{DRAFT, free_bytes, write_whole};
use super::recovery::{move_database, stamp};
use super::secrets::KEY_FILE;
use super::{CALLS, Passphrase, SETTINGS, SNAPSHOT, Store};

const LOCKED_KEY: &str = "secret.key.locked";
/// Holds a checked backup until no daemon has the old files open.
const STAGED: &str = "restore";

impl Store {
    /// Copies each database as it stands at one moment, without holding up calls.
    pub fn back_up(&self, to: &Path, passphrase: &Passphrase) -> anyhow::Result<()> {
        write_whole(to, |draft| {
            let folder = draft.path().with_file_name("");
            let mut archive = ZipWriter::new(draft.as_file_mut());
            let options = SimpleFileOptions::default()
                .large_file(true)
                .compression_level(Some(1));
            for (name, database) in [(SETTINGS.0, &self.settings), (CALLS.0, &self.calls)] {
                let mut copy = tempfile::Builder::new()
                    .prefix(DRAFT)
                    .tempfile_in(&folder)?;
                database.copy_to_file(copy.path())?;
                archive.start_file(name, options)?;
                io::copy(&mut copy, &mut archive)?;
            }
            archive.start_file(LOCKED_KEY, options)?;
            archive.write_all(&passphrase.lock(&self.keeper.existing_or_new()?)?)?;
            Ok(archive.finish().map(drop)?)
        })
    }
}

/// Unpacks and checks a backup. It replaces the site at [`finish_restore`], and not before.
pub fn stage_restore(folder: &Path, backup: &Path, passphrase: &Passphrase) -> anyhow::Result<()> {
    let not_ours = "it is not a tipring backup, or it is damaged";
    let mut archive = ZipArchive::new(File::open(backup)?).context(not_ours)?;
    let mut locked = Vec::new();
    archive
        .by_name(LOCKED_KEY)
        .context(not_ours)?
        .take(1_024)
        .read_to_end(&mut locked)?;
    let key = passphrase.unlock(&locked)?;
    Store::create(folder)?;
    let draft = tempfile::Builder::new().prefix(DRAFT).tempdir_in(folder)?;
    write_whole(&draft.path().join(KEY_FILE), |file| file.write_all(&key))?;
    for name in [SETTINGS.0, CALLS.0] {
        let mut packed = archive.by_name(name).context(not_ours)?;
        ensure!(
            packed.size() < free_bytes(folder)?,
            "there is no room on the disk for it"
        );
        write_whole(&draft.path().join(name), |file| {
            io::copy(&mut packed, file).map(drop)
        })?;
    }
    let restored = Store::create(draft.path())?;
    restored.verify()?;
    let sql = "UPDATE outbox SET state = 'unknown', note = 'It may have been sent after the backup was made.'
               WHERE state IN ('waiting', 'sending')";
    restored
        .calls
        .write(|transaction| transaction.execute(sql, []))?;
    restored.snapshot()?;
    drop(restored);
    let _none_waiting = fs::remove_dir_all(folder.join(STAGED));
    fs::rename(draft.keep(), folder.join(STAGED))?;
    Ok(File::open(folder)?.sync_all()?)
}

/// Puts a staged backup in place, and gives the folder to which the old files have gone.
/// The caller holds the folder's lock. If it is cut short, the next call carries on.
pub fn finish_restore(folder: &Path) -> io::Result<Option<PathBuf>> {
    let (staged, old) = (
        folder.join(STAGED),
        folder.join(format!("before-restore-{}", stamp())),
    );
    if !staged.is_dir() {
        return Ok(None);
    }
    fs::create_dir(&old)?;
    for name in [KEY_FILE, SNAPSHOT, SETTINGS.0, CALLS.0] {
        if staged.join(name).exists() {
            move_database(&folder.join(name), &old.join(name))?;
            fs::rename(staged.join(name), folder.join(name))?;
        }
    }
    fs::remove_dir_all(staged)?;
    File::open(folder)?.sync_all()?;
    Ok(fs::remove_dir(&old).is_err().then_some(old))
}
