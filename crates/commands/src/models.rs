//! `tipring models`: fetches the speech and language models.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use tipring_engines::Engines;
use tipring_models::{
    ModelCache, ModelChoice, parakeet_room_bytes, pull, pull_parakeet, pull_runtime,
};

use crate::prelude::*;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Fetch only ONNX Runtime, into the folder of a package's programs
    #[command(hide = true)]
    Runtime { folder: PathBuf },
    /// Fetch and prepare all that the engines need. Safe to repeat
    Pull {
        /// Take the files from this folder, and use no network
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
        /// Add the models that hear and understand languages other than English
        #[arg(long)]
        multilingual: bool,
        /// Fetch the large speech recogniser, or leave it out. By default the box is measured
        #[arg(long, value_enum, value_name = "SIZE", overrides_with = "hearing")]
        hearing: Option<Size>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Size {
    Large,
    Small,
}

handlers!(Command, |data, out| {
    Shell: Runtime { folder } => pull_runtime(&folder).await?,
    Shell: Pull { from, multilingual, hearing } => {
        let (cache, from) = (ModelCache::locate()?, from.as_deref());
        pull(&cache, from, multilingual).await?;
        match hearing {
            Some(Size::Large) => pull_parakeet(&cache, from).await?,
            Some(Size::Small) => {}
            None if cache.paths(&ModelChoice::default()).parakeet.exists() => {}
            None => match pull_large_if_suited(&cache, from).await {
                Ok(why) => eprintln!("Calls will be heard by the large recogniser: {why}"),
                Err(why) => eprintln!("Calls will be heard by the small recogniser: {why:#}"),
            },
        }
        eprintln!("The models are ready in {}", cache.models().display());
    },
});

/// Gives the reason for the choice either way. The box answers calls without it, so no failure here fails the pull.
async fn pull_large_if_suited(cache: &ModelCache, from: Option<&Path>) -> Result<String> {
    let why = Engines::new(cache, &ModelChoice::default())
        .measure_box()
        .await??;
    let (free, needed) = (
        tipring_store::free_bytes(cache.root())?,
        parakeet_room_bytes(from.is_none()),
    );
    ensure!(
        free > needed,
        "the disk has {} MB free, and the large one needs {}",
        free >> 20,
        needed >> 20
    );
    pull_parakeet(cache, from).await?;
    Ok(why)
}
