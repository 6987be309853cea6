//! Backup and restore. A restore is staged first, and put in place once no daemon has the files open.

mod archive;
mod carry;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::disk::{DRAFT, write_atomically};
use super::recovery::{move_database, unique_suffix};
use super::secrets::KEY_FILE;
use super::{CALLS, Passphrase, SETTINGS, SNAPSHOT, Store};
use archive::Archive;
use carry::{LogPosition, carry_over};

/// The folder that holds a checked backup until no daemon has the old files open.
const STAGED: &str = "restore";
/// The file in that folder with the call log's position at staging. It goes once later calls are carried over.
const POSITION: &str = "position.json";
/// Begins the name of the folder that the old files go to.
pub(super) const SET_ASIDE: &str = "before-restore-";

/// A backup that has been put in place.
pub struct Restored {
    /// Where the old files are, if there were any.
    pub set_aside: Option<PathBuf>,
    /// How many calls were carried over from them.
    pub carried: anyhow::Result<usize>,
}

/// Unpacks and checks a backup. It replaces the site at [`finish_restore`], and not before.
pub fn stage_restore(folder: &Path, backup: &Path, passphrase: &Passphrase) -> anyhow::Result<()> {
    let (archive, staged) = (Archive::open(backup, passphrase)?, folder.join(STAGED));
    // A restore that is already staged keeps its earlier position.
    let position = fs::read(staged.join(POSITION))
        .or_else(|_| serde_json::to_vec(&LogPosition::of(folder)))?;
    Store::create(folder)?;
    let draft = tempfile::Builder::new().prefix(DRAFT).tempdir_in(folder)?;
    archive.unpack(draft.path())?;
    write_atomically(&draft.path().join(POSITION), |file| {
        file.write_all(&position)
    })?;
    let restored = Store::create(draft.path())?;
    restored.verify()?;
    let sql = "UPDATE outbox SET state = 'unknown', note = 'It may have been sent after the backup was made.'
               WHERE state IN ('waiting', 'sending') OR state = 'refused' AND due_ms IS NOT NULL";
    restored.calls.execute(sql, [])?;
    restored.snapshot()?;
    drop(restored);
    let _none_waiting = fs::remove_dir_all(&staged);
    fs::rename(draft.keep(), staged)?;
    Ok(File::open(folder)?.sync_all()?)
}

/// Puts a staged backup in place, if there is one. The caller holds the folder's lock.
/// If it is cut short, the next call carries on.
pub fn finish_restore(folder: &Path) -> io::Result<Option<Restored>> {
    let (staged, old) = (
        folder.join(STAGED),
        folder.join(format!("{SET_ASIDE}{}", unique_suffix())),
    );
    if !staged.is_dir() {
        return Ok(None);
    }
    let mut carried = Ok(0);
    if let Ok(position) = fs::read(staged.join(POSITION)) {
        // A restore may be the cure for damage, so old files that cannot be read do not stop it.
        if folder.join(CALLS.0).exists() {
            let position = serde_json::from_slice(&position).unwrap_or_default();
            carried = carry_over(folder, &staged, &position);
        }
        fs::remove_file(staged.join(POSITION))?;
        File::open(&staged)?.sync_all()?;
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
    Ok(Some(Restored {
        set_aside: fs::remove_dir(&old).is_err().then_some(old),
        carried,
    }))
}

impl Restored {
    /// A sentence on where the old site went. It is an `Err` if staff must be warned.
    pub fn report(&self) -> Result<String, String> {
        let Some(old) = self.set_aside.as_deref().map(Path::display) else {
            return Ok("The backup is in place.".to_owned());
        };
        let placed = format!("The backup is in place, and the site before it is in {old}.");
        match &self.carried {
            Ok(calls) => Ok(format!("{placed} Calls carried over from it: {calls}.")),
            Err(why) => Err(format!(
                "{placed} Its latest calls and messages may not all have been carried over ({why:#}); look with `tipring --data {old} messages list`"
            )),
        }
    }
}
