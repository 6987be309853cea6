//! Sealing secrets under a key that is kept apart from the databases.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};

use super::{Store, StoreError};

const KEY_FILE: &str = "secret.key";
/// XChaCha's nonce is long enough to be chosen at random.
const NONCE_BYTES: usize = 24;

type Key = [u8; 32];

/// The site's key. A store in memory has no file.
#[derive(Default)]
pub(super) struct Keeper {
    file: Option<PathBuf>,
    in_memory: OnceLock<Key>,
}

impl Keeper {
    pub fn in_folder(folder: &Path) -> Keeper {
        Keeper {
            file: Some(folder.join(KEY_FILE)),
            ..Keeper::default()
        }
    }

    /// Opens what this one does, and never makes a file.
    pub fn throwaway(&self) -> Result<Keeper, StoreError> {
        Ok(Keeper {
            file: None,
            in_memory: self.existing()?.map(OnceLock::from).unwrap_or_default(),
        })
    }

    /// The file is read each time, so that a restored key takes effect at once.
    fn existing(&self) -> Result<Option<Key>, StoreError> {
        let Some(file) = &self.file else {
            return Ok(self.in_memory.get().copied());
        };
        match fs::read(file).map(Key::try_from) {
            Ok(Ok(key)) => Ok(Some(key)),
            Ok(Err(_)) => Err(self.lost("is damaged")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.lost(&format!("cannot be read ({error})"))),
        }
    }

    fn existing_or_new(&self) -> Result<Key, StoreError> {
        let Some(file) = &self.file else {
            return Ok(*self.in_memory.get_or_init(rand::random));
        };
        if let Some(key) = self.existing()? {
            return Ok(key);
        }
        create(file).map_err(|cause| StoreError::Folder {
            path: file.clone(),
            cause,
        })?;
        self.existing()?.ok_or_else(|| self.lost("is missing"))
    }

    fn lost(&self, how: &str) -> StoreError {
        let file = self.file.as_deref().unwrap_or(Path::new(KEY_FILE));
        StoreError::Refused(format!(
            "the key {} {how}; restore it from a backup, or enter the secrets again",
            file.display()
        ))
    }
}

/// The file appears whole, with mode 0600. If another process gets there first, its key stands.
fn create(file: &Path) -> io::Result<()> {
    let folder = file.parent().unwrap_or(Path::new("."));
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&rand::random::<Key>())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error),
        _ => File::open(folder)?.sync_all(),
    }
}

impl Store {
    /// Encrypts and authenticates. The site's key is made on first use.
    pub fn seal(&self, plain: &[u8]) -> Result<Vec<u8>, StoreError> {
        let cipher = XChaCha20Poly1305::new(&self.keeper.existing_or_new()?.into());
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let sealed = cipher
            .encrypt(&XNonce::from(nonce), plain)
            .map_err(|_| StoreError::Refused("the secret is too large to seal".into()))?;
        Ok([&nonce[..], &sealed].concat())
    }

    /// The reverse of [`Store::seal`].
    pub fn unseal(&self, sealed: &[u8]) -> Result<Vec<u8>, StoreError> {
        let keeper = &self.keeper;
        let key = keeper.existing()?;
        let cipher = XChaCha20Poly1305::new(&key.ok_or_else(|| keeper.lost("is missing"))?.into());
        sealed
            .split_first_chunk::<NONCE_BYTES>()
            .and_then(|(nonce, rest)| cipher.decrypt(&XNonce::from(*nonce), rest).ok())
            .ok_or_else(|| keeper.lost("is not the one that sealed this secret"))
    }
}
