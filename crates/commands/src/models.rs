//! `tipring models`: fetches the speech and language models.

use std::path::PathBuf;

use tipring_models::{ModelCache, pull, pull_runtime};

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
    },
}

handlers!(Command, |data, out| {
    Shell: Runtime { folder } => pull_runtime(&folder).await?,
    Shell: Pull { from, multilingual } => {
        pull(&ModelCache::locate()?, from.as_deref(), multilingual).await?
    },
});
