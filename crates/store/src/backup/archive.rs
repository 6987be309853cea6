//! The backup's file format: a ZIP of both databases and the key, encrypted with age under a passphrase.
//! The older format, which is still read, is a clear ZIP with only the key under the passphrase.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use age::{DecryptError, Decryptor, Encryptor, scrypt};
use anyhow::{Context, anyhow, ensure};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::database_pages::{DatabasePages, WAL_SUFFIX};
use crate::disk::{free_bytes, write_atomically};
use crate::secrets::KEY_FILE;
use crate::{CALLS, Passphrase, SETTINGS, Store};

/// scrypt takes 128 MB at this cost. The library's default follows the machine, and may not fit on another.
const WORK_FACTOR: u8 = 17;
/// 256 MB, as the `age` command encrypts. A small box would run out of memory not far above it.
const MAX_WORK_FACTOR: u8 = 18;
/// XMODEM fills its last block with this, which one receiver keeps and another takes off.
const PADDING: u8 = 0x1a;
const MAX_PADDING_BYTES: u64 = 1_024;
const LOCKED_KEY: &str = "secret.key.locked";
const DAMAGED: &str = "it is cut short or damaged";

impl Store {
    /// Copies each database as it stands at one moment, without holding up calls. Nothing is written in clear.
    pub fn back_up(&self, to: &Path, passphrase: &Passphrase) -> anyhow::Result<()> {
        // A damaged file would make a backup that cannot be restored.
        self.verify()?;
        write_atomically(to, |draft| {
            let file = draft.as_file_mut();
            // One archive in 256 ends with what looks like XMODEM padding, and is made again.
            loop {
                self.pack(file, passphrase)?;
                if unpadded_bytes(file)? == file.stream_position()? {
                    return Ok(());
                }
                file.set_len(0)?;
                file.rewind()?;
            }
        })
    }

    fn pack(&self, file: &File, passphrase: &Passphrase) -> anyhow::Result<()> {
        let mut recipient = scrypt::Recipient::new(passphrase.secret());
        recipient.set_work_factor(WORK_FACTOR);
        let encryptor = Encryptor::with_recipients([&recipient as _].into_iter())?;
        let mut encrypted = encryptor.wrap_output(BufWriter::new(file))?;
        let mut archive = ZipWriter::new_stream(&mut encrypted);
        let options = SimpleFileOptions::default()
            .large_file(true)
            .unix_permissions(0o600)
            .compression_level(Some(1));
        // The calls first, so that the tables hold every write that `table_writes` records.
        let (calls, settings) = (
            DatabasePages::hold(&self.calls)?,
            DatabasePages::hold(&self.settings)?,
        );
        for (name, pages) in [(SETTINGS.0, settings), (CALLS.0, calls)] {
            archive.start_file(name, options)?;
            pages.copy_to(&mut archive)?;
            if let Some(wal) = &pages.wal {
                archive.start_file(format!("{name}{WAL_SUFFIX}"), options)?;
                io::copy(&mut File::open(wal)?, &mut archive)?;
            }
        }
        archive.start_file(KEY_FILE, options)?;
        archive.write_all(&self.site_key.existing_or_new()?)?;
        archive.finish()?;
        Ok(encrypted.finish()?.flush()?)
    }
}

fn unpadded_bytes(file: &File) -> io::Result<u64> {
    let length = file.metadata()?.len();
    let start = length.saturating_sub(MAX_PADDING_BYTES);
    let mut end = vec![0; (length - start) as usize];
    file.read_exact_at(&mut end, start)?;
    Ok(length - end.iter().rev().take_while(|it| **it == PADDING).count() as u64)
}

trait ReadSeek: Read + Seek {}
impl<T: Read + Seek> ReadSeek for T {}

/// An open backup whose passphrase is right, and which is not truncated.
pub(super) struct Archive {
    zip: ZipArchive<Box<dyn ReadSeek>>,
    key: Vec<u8>,
}

impl Archive {
    pub fn open(path: &Path, passphrase: &Passphrase) -> anyhow::Result<Archive> {
        let mut file = BufReader::new(File::open(path)?);
        let start = file.fill_buf()?;
        let is_encrypted = start.starts_with(b"age-encryption.org/");
        ensure!(
            is_encrypted || start.starts_with(b"PK"),
            "it is not a tipring backup"
        );
        let source: Box<dyn ReadSeek> = match is_encrypted {
            true => Box::new(decrypt(file, passphrase)?),
            false => Box::new(file),
        };
        let mut zip = ZipArchive::new(source).map_err(|_| anyhow!(DAMAGED))?;
        let name = if is_encrypted { KEY_FILE } else { LOCKED_KEY };
        ensure!(
            zip.index_for_name(name).is_some(),
            "it is not a tipring backup"
        );
        let mut key = Vec::new();
        let entry = zip.by_name(name).context(DAMAGED)?;
        entry.take(1_024).read_to_end(&mut key).context(DAMAGED)?;
        if !is_encrypted {
            key = passphrase.unlock(&key)?;
        }
        Ok(Archive { zip, key })
    }

    /// Fills an empty folder with the site's files.
    pub fn unpack(mut self, folder: &Path) -> anyhow::Result<()> {
        write_atomically(&folder.join(KEY_FILE), |file| file.write_all(&self.key))?;
        let databases = [SETTINGS.0, CALLS.0].map(str::to_owned);
        let mut wals = Vec::from_iter(databases.iter().map(|name| format!("{name}{WAL_SUFFIX}")));
        wals.retain(|name| self.zip.index_for_name(name).is_some());
        for name in databases.iter().chain(&wals) {
            let mut packed = self.zip.by_name(name).context(DAMAGED)?;
            ensure!(
                packed.size() < free_bytes(folder)?,
                "there is no room on the disk for it"
            );
            let copied = write_atomically(&folder.join(name), |file| {
                io::copy(&mut packed, file).map(drop)
            });
            // An OS error comes from the disk, and any other from the archive.
            copied.map_err(|error| match error.raw_os_error() {
                Some(_) => anyhow!(error),
                None => anyhow!(DAMAGED),
            })?;
        }
        Ok(())
    }
}

fn decrypt(
    file: BufReader<File>,
    passphrase: &Passphrase,
) -> anyhow::Result<impl ReadSeek + use<>> {
    let length = unpadded_bytes(file.get_ref())?;
    let mut identity = scrypt::Identity::new(passphrase.secret());
    identity.set_max_work_factor(MAX_WORK_FACTOR);
    let opened = Decryptor::new_buffered(file.take(length))
        .and_then(|decryptor| decryptor.decrypt([&identity as _].into_iter()));
    let mut plain = opened.map_err(|error| match error {
        DecryptError::DecryptionFailed => anyhow!("the passphrase is wrong"),
        DecryptError::NoMatchingKeys => anyhow!("it is not a tipring backup"),
        DecryptError::ExcessiveWork { .. } => {
            anyhow!("its passphrase would take too much memory to try")
        }
        _ => anyhow!(DAMAGED),
    })?;
    // This checks the last chunk, which age marks as the last.
    plain.seek(SeekFrom::End(0)).map_err(|_| anyhow!(DAMAGED))?;
    Ok(plain)
}
