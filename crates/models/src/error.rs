//! The errors of finding, downloading and converting model files.

use std::io;
use std::path::{Path, PathBuf};

/// A fault in fetching, converting or finding a model. Each message ends with the remedy.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("this user has no cache folder; set TIPRING_CACHE to a folder for the models")]
    NoCache,
    #[error("there is no ONNX Runtime for {0} processors; tipring runs on x86_64 and aarch64")]
    Processor(&'static str),
    #[error(
        "cannot use {}: {cause}; check its permissions and the free space, \
         or set TIPRING_CACHE to another folder",
        path.display()
    )]
    Disk { path: PathBuf, cause: io::Error },
    #[error(
        "cannot download {url}: {cause}; run `tipring models pull` again to resume, \
         or fill the cache from a folder with `--from`"
    )]
    Download { url: String, cause: String },
    #[error(
        "{url} is not the file that the manifest pins, so it was discarded; \
         check for a proxy or captive portal, or update tipring"
    )]
    Changed { url: String },
    #[error("cannot read the folder {}: {cause}; give `--from` a folder of models", path.display())]
    Folder { path: PathBuf, cause: io::Error },
    #[error(
        "{} holds no intact copy of these files; copy in a filled cache, or add the originals:\n  {}",
        folder.display(),
        wanted.join("\n  ")
    )]
    NotInFolder {
        folder: PathBuf,
        wanted: Vec<String>,
    },
    #[error(
        "cannot make {file}: {cause}; check the free space in the cache, \
         then run `tipring models pull` again"
    )]
    Convert { file: String, cause: io::Error },
    #[error(
        "{file} came out as {bytes} bytes with SHA-256 {sha256}, which the manifest does not pin; \
         run `tipring models pull` again, or correct the pin if you changed the manifest"
    )]
    Unpinned {
        file: String,
        bytes: u64,
        sha256: String,
    },
}

impl ModelError {
    /// For `map_err` on a file operation in the cache.
    pub(super) fn disk(path: &Path) -> impl Fn(io::Error) -> ModelError + Copy {
        move |cause| ModelError::Disk {
            path: path.to_owned(),
            cause,
        }
    }
}
