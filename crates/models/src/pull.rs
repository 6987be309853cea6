//! `tipring models pull`: downloads, converts and installs the missing model files. Nothing else in tipring
//! downloads.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};

use super::download::download;
use super::folder::Folder;
use super::manifest::{self, ModelFile, Origin, Part, RemoteFile};
use super::pin::Pin;
use super::{ModelCache, ModelError, blocking, convert};

const LOCK_POLL: Duration = Duration::from_millis(200);

/// Files on this machine, by their SHA-256.
type Found = HashMap<String, PathBuf>;

/// Makes every default file that is missing or damaged, with progress on stderr.
///
/// `multilingual` adds the files for other languages, which later pulls then repair like the rest. With
/// `from_folder` the network is never used. It is safe to interrupt and to repeat.
pub async fn pull(
    cache: &ModelCache,
    from_folder: Option<&Path>,
    multilingual: bool,
) -> Result<(), ModelError> {
    runtime()?;
    let mut models = manifest::files().to_vec();
    models.retain(|model| {
        let is_asked_for = multilingual && model.part.is_multilingual();
        let is_kept = model.part != Part::Parakeet && cache.path_of(model).exists();
        is_asked_for || !model.part.is_optional() || is_kept
    });
    fill(cache, &models, from_folder).await
}

/// Adds or repairs Parakeet. It is apart from [`pull`], since calls can do without it.
pub async fn pull_parakeet(
    cache: &ModelCache,
    from_folder: Option<&Path>,
) -> Result<(), ModelError> {
    fill(cache, std::slice::from_ref(parakeet()), from_folder).await
}

/// The free disk that [`pull_parakeet`] still needs.
pub fn parakeet_room_bytes(cache: &ModelCache, is_downloaded: bool) -> u64 {
    let sources = parakeet_downloads(cache).filter(|_| is_downloaded);
    let to_come = |(file, bytes): (PathBuf, u64)| {
        bytes.saturating_sub(file.metadata().map_or(0, |it| it.len()))
    };
    parakeet().pin.bytes + sources.map(to_come).sum::<u64>()
}

/// Deletes what an unfinished [`pull_parakeet`] has kept in order to resume.
pub async fn abandon_parakeet(cache: &ModelCache) -> Result<(), ModelError> {
    if work_folder(cache).exists() {
        let _lock = lock(cache).await?;
        clear(&work_folder(cache), &[])?;
    }
    Ok(())
}

/// Where each of its sources is downloaded to, and its size.
fn parakeet_downloads(cache: &ModelCache) -> impl Iterator<Item = (PathBuf, u64)> {
    let work = work_folder(cache);
    let sources = parakeet().sources().into_iter();
    sources.map(move |source| (work.join(source.pin.sha256), source.pin.bytes))
}

fn work_folder(cache: &ModelCache) -> PathBuf {
    cache.root().join("downloads")
}

/// Empties the folder but for the `kept` files, and removes it if none of them is there.
fn clear(folder: &Path, kept: &[PathBuf]) -> Result<(), ModelError> {
    let remove = || {
        if !kept.iter().any(|file| file.exists()) {
            return fs::remove_dir_all(folder);
        }
        let files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
        (files.filter(|file| !kept.contains(file))).try_for_each(fs::remove_file)
    };
    remove().map_err(ModelError::disk(folder))
}

fn parakeet() -> &'static ModelFile {
    manifest::file_for(Part::Parakeet).expect("it serves every processor")
}

/// Fetches only ONNX Runtime, to where programs in `folder` look for it first.
pub async fn pull_runtime(folder: &Path) -> Result<(), ModelError> {
    fill(&ModelCache::at(folder), &[runtime()?.clone()], None).await
}

fn runtime() -> Result<&'static ModelFile, ModelError> {
    manifest::file_for(Part::Onnxruntime).ok_or(ModelError::Processor(std::env::consts::ARCH))
}

async fn fill(
    cache: &ModelCache,
    models: &[ModelFile],
    from: Option<&Path>,
) -> Result<(), ModelError> {
    let work = work_folder(cache);
    // An intact cache needs no lock, so it may be read-only.
    let wanted = missing_or_damaged(cache, models.to_vec()).await;
    if wanted.is_empty() && !work.exists() {
        return Ok(());
    }
    let mut found = Found::new();
    if let Some(folder) = from {
        let (folder, wanted) = (folder.to_owned(), wanted.clone());
        found = blocking(move || search(&folder, &wanted)).await?;
    }
    let _lock = lock(cache).await?;
    for folder in [&work, &cache.models()] {
        fs::create_dir_all(folder).map_err(ModelError::disk(folder))?;
    }
    // Another pull may have made some while this one waited.
    for model in missing_or_damaged(cache, wanted).await {
        let mut downloaded = Vec::new();
        if from.is_none() {
            for source in model.sources() {
                let file = work.join(&source.pin.sha256);
                let name = source.url.rsplit('/').next().unwrap_or_default();
                download(&source, &file, &bar("Fetching", name, &source.pin)).await?;
                found.insert(source.pin.sha256, file.clone());
                downloaded.push(file);
            }
        }
        let (found, draft, place) = (found.clone(), work.join("draft"), cache.path_of(&model));
        blocking(move || install(&model, &found, &draft, &place)).await?;
        for file in downloaded {
            fs::remove_file(&file).map_err(ModelError::disk(&file))?;
        }
    }
    let unfinished =
        parakeet_downloads(cache).filter(|_| !models.iter().any(|it| it.part == Part::Parakeet));
    clear(&work, &Vec::from_iter(unfinished.map(|(file, _)| file)))
}

async fn missing_or_damaged(cache: &ModelCache, mut models: Vec<ModelFile>) -> Vec<ModelFile> {
    let cache = cache.clone();
    blocking(move || {
        models.retain(|model| !model.pin.matches(&cache.path_of(model)));
        models
    })
    .await
}

/// Finds each model file or else its sources, and names all that are missing in one error.
fn search(root: &Path, models: &[ModelFile]) -> Result<Found, ModelError> {
    let folder = Folder::list(root)?;
    let (mut found, mut wanted) = (Found::new(), Vec::new());
    let mut take = |pin: &Pin| {
        folder
            .find(pin)
            .map(|path| found.insert(pin.sha256.clone(), path))
            .is_some()
    };
    for model in models {
        if !take(&model.pin) {
            let absent = model.sources().into_iter().filter(|it| !take(&it.pin));
            wanted.extend(absent.map(|source| format!("{} (for {})", source.url, model.file)));
        }
    }
    if wanted.is_empty() {
        Ok(found)
    } else {
        Err(ModelError::NotInFolder {
            folder: root.to_owned(),
            wanted,
        })
    }
}

/// The system frees the lock when its holder ends, however that happens.
async fn lock(cache: &ModelCache) -> Result<File, ModelError> {
    fs::create_dir_all(cache.root()).map_err(ModelError::disk(cache.root()))?;
    let path = cache.root().join("pull.lock");
    let file = File::create(&path).map_err(ModelError::disk(&path))?;
    let mut has_warned = false;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(cause)) => return Err(ModelError::Disk { path, cause }),
            Err(TryLockError::WouldBlock) if has_warned => tokio::time::sleep(LOCK_POLL).await,
            Err(TryLockError::WouldBlock) => {
                eprintln!("Waiting for another `tipring models pull` to finish");
                has_warned = true;
            }
        }
    }
}

/// A file is renamed into the cache only once it is whole, verified and synced.
fn install(model: &ModelFile, found: &Found, draft: &Path, place: &Path) -> Result<(), ModelError> {
    let file = model.file.clone();
    if let Err(cause) = make(model, found, draft) {
        // The likeliest cause is a full disk, which the draft should not keep full.
        let _ = fs::remove_file(draft);
        return Err(ModelError::Convert { file, cause });
    }
    let made = Pin::of(draft).map_err(ModelError::disk(draft))?;
    if made != model.pin {
        return Err(ModelError::Unpinned {
            file,
            bytes: made.bytes,
            sha256: made.sha256,
        });
    }
    fs::rename(draft, place).map_err(ModelError::disk(place))?;
    eprintln!(
        "{file}: {}, licence {}",
        HumanBytes(made.bytes),
        model.licence
    );
    Ok(())
}

fn make(model: &ModelFile, found: &Found, draft: &Path) -> io::Result<()> {
    let file = File::create(draft)?;
    let bar = bar("Preparing", &model.file, &model.pin);
    let mut out = BufWriter::with_capacity(1 << 20, bar.wrap_write(&file));
    let at = |source: &RemoteFile| found[&source.pin.sha256].as_path();
    match &model.origin {
        // A `--from` folder may hold the finished file.
        _ if let Some(finished) = found.get(&model.pin.sha256) => {
            io::copy(&mut File::open(finished)?, &mut out)?;
        }
        Origin::Download(_) => unreachable!("a download is its own source, so it has been found"),
        Origin::Unzip { archive, member } => {
            let mut archive = zip::ZipArchive::new(File::open(at(archive))?)?;
            io::copy(&mut archive.by_name(member)?, &mut out)?;
        }
        Origin::Whisper {
            weights,
            config,
            vocabulary,
        } => convert::whisper(at(weights), at(config), at(vocabulary), &mut out)?,
        Origin::Parakeet { weights, tokenizer } => {
            convert::parakeet(at(weights), at(tokenizer), &model.file, &mut out)?
        }
        Origin::Bert { weights, config } => convert::bert(at(weights), at(config), &mut out)?,
        Origin::Llama {
            quantisation,
            pre_tokenizer,
            weights,
            config,
            tokenizer,
            tokenizer_config,
        } => {
            let files = convert::LlamaFiles {
                weights: at(weights),
                config: at(config),
                tokenizer: at(tokenizer),
                tokenizer_config: at(tokenizer_config),
            };
            convert::llama(&files, pre_tokenizer, *quantisation, &mut out)?;
        }
    }
    out.into_inner().map_err(io::IntoInnerError::into_error)?;
    file.sync_all()
}

fn bar(verb: &str, name: &str, pin: &Pin) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:44!} {wide_bar} {bytes}/{total_bytes} {eta:>3}")
        .expect("a fixed template");
    ProgressBar::new(pin.bytes)
        .with_style(style)
        .with_message(format!("{verb} {name}"))
        .with_finish(ProgressFinish::AndClear)
}

#[cfg(test)]
mod tests;
