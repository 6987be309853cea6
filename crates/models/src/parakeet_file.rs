//! The file that holds a converted Parakeet model: its weights, then a [`ParakeetFile`], then that part's length.
//!
//! The graphs name the same file as their external data, so that one pin covers the whole model.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// Three ONNX models, and the text of each token.
#[derive(Serialize, Deserialize)]
pub struct ParakeetFile {
    pub encoder: Vec<u8>,
    pub predictor: Vec<u8>,
    pub joint: Vec<u8>,
    pub tokens: Vec<String>,
}

impl ParakeetFile {
    /// Reads all but the weights.
    pub fn read(path: &Path) -> io::Result<ParakeetFile> {
        let (mut file, mut length, mut bytes) = (File::open(path)?, [0; 4], Vec::new());
        file.seek(SeekFrom::End(-4))?;
        file.read_exact(&mut length)?;
        file.seek(SeekFrom::End(-4 - i64::from(u32::from_le_bytes(length))))?;
        file.read_to_end(&mut bytes)?;
        postcard::from_bytes(&bytes).map_err(io::Error::other)
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let bytes = postcard::to_stdvec(self).map_err(io::Error::other)?;
        out.write_all(&bytes)?;
        out.write_all(&(bytes.len() as u32).to_le_bytes())
    }
}
