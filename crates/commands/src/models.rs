//! `tipring models`: fetches the speech and language models.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use tipring_engines::Engines;
use tipring_models::{
    ModelCache, ModelChoice, abandon_parakeet, parakeet_room_bytes, pull, pull_parakeet,
    pull_runtime,
};

use crate::prelude::*;

/// Left free for the site's messages.
const SPARE_BYTES: u64 = 300 << 20;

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
            Some(Size::Small) => abandon_parakeet(&cache).await?,
            None => match pull_large_if_suited(&cache, from).await {
                Ok(why) => eprintln!("The large recogniser is ready: {why}"),
                Err(why) => eprintln!("The large recogniser is left out: {why:#}"),
            },
        }
        eprintln!("The models are ready in {}", cache.models().display());
    },
});

/// Gives the reason for the choice either way. The box answers calls without it, so no failure here fails the pull.
async fn pull_large_if_suited(cache: &ModelCache, from: Option<&Path>) -> Result<String> {
    let choice = ModelChoice::default();
    if cache.paths(&choice).parakeet.exists() {
        pull_parakeet(cache, from).await?;
        return Ok("it was pulled before".into());
    }
    let why = Engines::new(cache, &choice).measure_box().await??;
    let free = tipring_store::free_bytes(cache.root())?;
    let needed = parakeet_room_bytes(cache, from.is_none()) + SPARE_BYTES;
    ensure!(
        free > needed,
        "the disk has {} MB free, and it needs {}",
        free >> 20,
        needed >> 20
    );
    pull_parakeet(cache, from).await?;
    Ok(why)
}
