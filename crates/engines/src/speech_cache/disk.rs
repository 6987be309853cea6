//! The disk cache of synthesised fixed text: a file for each piece, holding a checksum and then the samples.
//!
//! Whatever cannot be read or written is rendered again, so no fault here fails a job.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use crate::check;
use tipring_models::{ModelCache, ModelPaths};

/// Raise it when the same text and voice should sound different, or when the layout changes.
const FORMAT: u32 = 1;
/// Over two hours of speech.
const MAX_BYTES: u64 = 128 << 20;
/// The folder is measured each time that this share of its bound has been written.
const TRIM_SHARE: u64 = 16;
/// An entry's use is recorded no more often than this, to spare an SD card.
const TOUCH_AFTER: Duration = Duration::from_secs(24 * 3600);

type Checksum = [u8; 32];

/// The pieces of one voice, in a folder that all voices share.
pub struct DiskCache {
    folder: PathBuf,
    /// A hash that has already taken in the format and the voice's identity.
    voice: Sha256,
    max_bytes: u64,
    until_trim: AtomicU64,
    warned: AtomicBool,
}

impl DiskCache {
    /// Creates nothing until a piece is put.
    pub fn new(cache: &ModelCache, paths: &ModelPaths) -> DiskCache {
        let mut voice = Sha256::new();
        voice.update(FORMAT.to_le_bytes());
        for file in [paths.voice.clone(), paths.voice_config()] {
            // The default voice is identified by its pinned hash, so its cached speech survives damage to its
            // files.
            voice.update(match cache.pinned_hash(&file) {
                Some(hash) => hash.to_owned(),
                None => format!(
                    "{:?}",
                    (std::path::absolute(&file).ok(), check::stamp(&file))
                ),
            });
        }
        DiskCache {
            folder: cache.root().join("speech"),
            voice,
            max_bytes: MAX_BYTES,
            until_trim: AtomicU64::new(0),
            warned: AtomicBool::new(false),
        }
    }

    /// A piece, if it is here and whole.
    pub fn get(&self, piece: &str) -> Option<Arc<[i16]>> {
        let file = File::open(self.path(piece)).ok()?;
        let mut bytes = Vec::new();
        (&file).take(self.max_bytes).read_to_end(&mut bytes).ok()?;
        let (checksum, audio) = bytes.split_first_chunk()?;
        if *checksum != self.checksum(piece, audio) {
            return None;
        }
        let touched = file.metadata().and_then(|found| found.modified()).ok()?;
        if touched.elapsed().is_ok_and(|age| age > TOUCH_AFTER) {
            let _ = file.set_modified(SystemTime::now());
        }
        let (pairs, _) = audio.as_chunks();
        Some(pairs.iter().copied().map(i16::from_le_bytes).collect())
    }

    /// Keeps a piece if the disk allows, and warns once if it does not.
    pub fn put(&self, piece: &str, samples: &[i16]) {
        if let Err(error) = self.write(piece, samples)
            && !self.warned.swap(true, Ordering::Relaxed)
        {
            let folder = self.folder.display();
            tracing::warn!("prompts will be rendered again at each start: {folder}: {error}");
        }
    }

    fn write(&self, piece: &str, samples: &[i16]) -> io::Result<()> {
        let audio = Vec::from_iter(samples.iter().copied().flat_map(i16::to_le_bytes));
        fs::create_dir_all(&self.folder)?;
        let bytes = (size_of::<Checksum>() + audio.len()) as u64;
        let spend = |left: u64| left.checked_sub(bytes);
        if self
            .until_trim
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend)
            .is_err()
        {
            let allowance = self.max_bytes / TRIM_SHARE;
            self.trim(self.max_bytes.saturating_sub(allowance + bytes))?;
            self.until_trim.store(allowance, Ordering::Relaxed);
        }
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&self.checksum(piece, &audio))?;
        draft.write_all(&audio)?;
        draft.persist(self.path(piece))?;
        Ok(())
    }

    /// Keeps the most recently used files that fit in `room`.
    fn trim(&self, max_bytes: u64) -> io::Result<()> {
        let mut files: Vec<_> = (fs::read_dir(&self.folder)?.flatten())
            .filter_map(|entry| Some((check::stamp(&entry.path())?, entry.path())))
            .collect();
        files.sort_by_key(|&((_, used), _)| std::cmp::Reverse(used));
        let mut total = 0;
        for ((bytes, _), path) in files {
            total += bytes;
            if total > max_bytes {
                // Another process that shares the cache may be trimming it too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn path(&self, piece: &str) -> PathBuf {
        self.folder.join(hex::encode(self.checksum(piece, &[])))
    }

    fn checksum(&self, piece: &str, audio: &[u8]) -> Checksum {
        self.voice
            .clone()
            .chain_update(piece)
            .chain_update(audio)
            .finalize()
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tipring_models::ModelChoice;

    fn disk(root: &std::path::Path, voice: Option<PathBuf>) -> DiskCache {
        let cache = ModelCache::at(root);
        let choice = ModelChoice {
            voice,
            ..ModelChoice::default()
        };
        DiskCache::new(&cache, &cache.paths(&choice))
    }

    #[test]
    fn a_piece_is_found_only_by_its_own_text_and_voice() {
        let root = tempfile::tempdir().unwrap();
        let voice = root.path().join("own.onnx");
        fs::write(&voice, "one").unwrap();
        let own = || disk(root.path(), Some(voice.clone()));
        own().put("Hello.", &[1, -2, 300]);
        assert_eq!(own().get("Hello.").as_deref(), Some(&[1, -2, 300][..]));
        assert_eq!(own().get("Hello?"), None);
        assert_eq!(disk(root.path(), None).get("Hello."), None);
        fs::write(&voice, "another").unwrap();
        assert_eq!(own().get("Hello."), None);
    }

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let root = tempfile::tempdir().unwrap();
        let disk = disk(root.path(), None);
        disk.put("Hello.", &[7; 100]);
        let whole = fs::read(disk.path("Hello.")).unwrap();
        let mut flipped = whole.clone();
        flipped[99] ^= 1;
        for damaged in [&[][..], &whole[..32], &whole[..100], &flipped] {
            fs::write(disk.path("Hello."), damaged).unwrap();
            assert_eq!(disk.get("Hello."), None);
        }
    }

    #[test]
    fn the_folder_stays_within_its_bound() {
        let root = tempfile::tempdir().unwrap();
        let disk = DiskCache {
            max_bytes: 20_000,
            ..disk(root.path(), None)
        };
        for piece in (0..200).map(|number| number.to_string()) {
            disk.put(&piece, &[0; 250]);
            let files = fs::read_dir(&disk.folder).unwrap();
            let total: u64 = files
                .map(|file| file.unwrap().metadata().unwrap().len())
                .sum();
            assert!(total <= 20_000 && disk.get(&piece).is_some(), "{total}");
        }
    }

    #[test]
    fn an_unwritable_cache_only_misses() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        let disk = disk(not_a_folder.path(), None);
        disk.put("Hello.", &[1]);
        assert_eq!(disk.get("Hello."), None);
    }
}
