//! A file's pinned size and SHA-256, which identify it whatever its name.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::Deserialize;
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub bytes: u64,
    pub sha256: String,
}

impl Pin {
    /// Hashes a file.
    pub fn of(path: &Path) -> io::Result<Pin> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let (mut hash, mut bytes) = (Sha256::new(), 0);
        loop {
            let chunk = file.fill_buf()?;
            let length = chunk.len();
            if length == 0 {
                return Ok(Pin {
                    bytes,
                    sha256: hex::encode(hash.finalize()),
                });
            }
            hash.update(chunk);
            bytes += length as u64;
            file.consume(length);
        }
    }

    /// Whether `path` is this file. One of the wrong size is not read.
    pub fn matches(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|found| found.len() == self.bytes)
            && Pin::of(path).is_ok_and(|found| found == *self)
    }
}
