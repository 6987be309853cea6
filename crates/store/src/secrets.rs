//! Encrypts ("seals") secrets under the site's key, which is kept apart from the databases, or under a passphrase.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};

use super::{Store, StoreError, create_atomically, io_error};

pub(super) const KEY_FILE: &str = "secret.key";
/// XChaCha's nonce is long enough to be chosen at random.
const NONCE_BYTES: usize = 24;

const SALT_BYTES: usize = 16;
const MIN_PASSPHRASE_CHARS: usize = 10;

type Key = [u8; 32];

/// The site's key. A store in memory has no file.
#[derive(Default)]
pub(super) struct SiteKey {
    file: Option<PathBuf>,
    in_memory: OnceLock<Key>,
}

impl SiteKey {
    pub fn in_folder(folder: &Path) -> SiteKey {
        SiteKey {
            file: Some(folder.join(KEY_FILE)),
            ..SiteKey::default()
        }
    }

    /// A copy in memory, which never writes a file.
    pub fn throwaway(&self) -> Result<SiteKey, StoreError> {
        Ok(SiteKey {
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
            Ok(Err(_)) => Err(self.unusable("is damaged")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.unusable(&format!("cannot be read ({error})"))),
        }
    }

    pub fn existing_or_new(&self) -> Result<Key, StoreError> {
        let Some(file) = &self.file else {
            return Ok(*self.in_memory.get_or_init(rand::random));
        };
        if let Some(key) = self.existing()? {
            return Ok(key);
        }
        create_atomically(file, &rand::random::<Key>()).map_err(|cause| io_error(file, cause))?;
        self.existing()?.ok_or_else(|| self.unusable("is missing"))
    }

    fn unusable(&self, how: &str) -> StoreError {
        let file = self.file.as_deref().unwrap_or(Path::new(KEY_FILE));
        StoreError::Refused(format!(
            "the key {} {how}; restore it from a backup, or enter the secrets again",
            file.display()
        ))
    }
}

fn seal(key: Key, plain: &[u8]) -> Result<Vec<u8>, StoreError> {
    let nonce: [u8; NONCE_BYTES] = rand::random();
    let sealed = XChaCha20Poly1305::new(&key.into())
        .encrypt(&XNonce::from(nonce), plain)
        .map_err(|_| StoreError::Refused("the secret is too large to seal".into()))?;
    Ok([&nonce[..], &sealed].concat())
}

fn unseal(key: Key, sealed: &[u8]) -> Option<Vec<u8>> {
    let (nonce, rest) = sealed.split_first_chunk::<NONCE_BYTES>()?;
    XChaCha20Poly1305::new(&key.into())
        .decrypt(&XNonce::from(*nonce), rest)
        .ok()
}

impl Store {
    /// Encrypts and authenticates. The site's key is made on first use.
    pub fn seal(&self, plain: &[u8]) -> Result<Vec<u8>, StoreError> {
        seal(self.site_key.existing_or_new()?, plain)
    }

    /// The reverse of [`Store::seal`].
    pub fn unseal(&self, sealed: &[u8]) -> Result<Vec<u8>, StoreError> {
        let site_key = &self.site_key;
        let key = site_key
            .existing()?
            .ok_or_else(|| site_key.unusable("is missing"))?;
        unseal(key, sealed)
            .ok_or_else(|| site_key.unusable("is not the one that sealed this secret"))
    }
}

/// A passphrase, which encrypts what leaves the box: backups and bundles.
pub struct Passphrase(String);

impl Passphrase {
    pub fn new(text: String) -> Result<Passphrase, StoreError> {
        match text.chars().count() >= MIN_PASSPHRASE_CHARS {
            true => Ok(Passphrase(text)),
            false => Err(StoreError::Refused(format!(
                "a passphrase has {MIN_PASSPHRASE_CHARS} characters or more"
            ))),
        }
    }

    pub(super) fn secret(&self) -> age::secrecy::SecretString {
        self.0.as_str().into()
    }

    pub fn lock(&self, plain: &[u8]) -> Result<Vec<u8>, StoreError> {
        let salt: [u8; SALT_BYTES] = rand::random();
        Ok([&salt[..], &seal(self.key(&salt), plain)?].concat())
    }

    pub fn unlock(&self, locked: &[u8]) -> Result<Vec<u8>, StoreError> {
        let opened = locked
            .split_first_chunk()
            .and_then(|(salt, sealed)| unseal(self.key(salt), sealed));
        opened.ok_or_else(|| StoreError::Refused("the passphrase is wrong".into()))
    }

    /// The costs are spelled out, since a backup must open whatever the library's defaults become.
    fn key(&self, salt: &[u8; SALT_BYTES]) -> Key {
        let costs = Params::new(64 << 10, 3, 1, None).expect("the costs are in range");
        let mut key = Key::default();
        Argon2::new(Algorithm::Argon2id, Version::V0x13, costs)
            .hash_password_into(self.0.as_bytes(), salt, &mut key)
            .expect("the lengths are in range");
        key
    }
}
