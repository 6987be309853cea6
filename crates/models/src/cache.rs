//! The model cache: where its folder is, and the paths of the files that the engines load.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ModelError;
use super::manifest::{self, ModelFile, Part};
use tipring_language::Language;

const SYSTEM_CACHE: &str = "/var/cache/tipring";

/// Which recogniser hears sentences: Parakeet is the large one, and whisper the small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HearingSize {
    /// The large one, if it has been pulled, the box has the memory, and the site has no whisper of its own.
    #[default]
    Auto,
    Large,
    Small,
}

/// The user's own model files. Each one that is unset leaves the default in use.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelChoice {
    pub hearing: HearingSize,
    /// A whisper.cpp GGML file.
    pub whisper: Option<PathBuf>,
    /// A GGUF chat model.
    pub llm: Option<PathBuf>,
    /// A Piper `.onnx` file, with its `.onnx.json` beside it.
    pub voice: Option<PathBuf>,
    /// The voice for each language that has its own, as [`ModelCache::voice`] takes it.
    pub voices: BTreeMap<Language, String>,
    /// A whisper.cpp GGML file for languages other than English.
    pub multilingual_whisper: Option<PathBuf>,
}

/// Every file that the engines load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelPaths {
    pub whisper: PathBuf,
    pub parakeet: PathBuf,
    pub llm: PathBuf,
    /// With `.onnx.json` beside it.
    pub voice: PathBuf,
    pub embedder: PathBuf,
    pub embedder_tokenizer: PathBuf,
    pub onnxruntime: PathBuf,
    pub multilingual_whisper: PathBuf,
    pub multilingual_embedder: PathBuf,
    pub multilingual_tokenizer: PathBuf,
}

impl ModelPaths {
    /// The voice's settings file.
    pub fn voice_config(&self) -> PathBuf {
        self.voice.with_added_extension("json")
    }
}

/// The folder of models and rendered speech that every data folder shares.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelCache {
    root: PathBuf,
}

impl ModelCache {
    /// `$TIPRING_CACHE`, else the system cache if it is filled, else the user's cache folder.
    pub fn locate() -> Result<ModelCache, ModelError> {
        if let Some(root) = env::var_os("TIPRING_CACHE").filter(|root| !root.is_empty()) {
            return Ok(ModelCache::at(root));
        }
        let system = ModelCache::at(SYSTEM_CACHE);
        if system.is_filled() {
            return Ok(system);
        }
        let user = dirs::cache_dir().ok_or(ModelError::NoCache)?;
        Ok(ModelCache::at(user.join("tipring")))
    }

    /// The cache in a given folder, which need not exist yet.
    pub fn at(root: impl AsRef<Path>) -> ModelCache {
        // ONNX Runtime's loader would read a relative path from the program's folder.
        let root = root.as_ref();
        ModelCache {
            root: std::path::absolute(root).unwrap_or_else(|_| root.to_owned()),
        }
    }

    /// The cache's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether every file that English needs is present. Contents are checked when they are loaded.
    pub fn is_filled(&self) -> bool {
        manifest::files()
            .iter()
            .all(|model| model.part.is_optional() || self.path_of(model).is_file())
    }

    /// The files to load: the user's own where chosen, and the defaults for the rest.
    pub fn paths(&self, choice: &ModelChoice) -> ModelPaths {
        let default = |part| match manifest::file_for(part) {
            Some(model) => self.path_of(model),
            None => self.models().join("none-for-this-processor"),
        };
        let chosen = |own: &Option<PathBuf>, part| own.clone().unwrap_or_else(|| default(part));
        ModelPaths {
            whisper: chosen(&choice.whisper, Part::Whisper),
            parakeet: default(Part::Parakeet),
            llm: chosen(&choice.llm, Part::Llm),
            voice: chosen(&choice.voice, Part::Voice),
            embedder: default(Part::Embedder),
            embedder_tokenizer: default(Part::EmbedderTokenizer),
            onnxruntime: default(Part::Onnxruntime),
            multilingual_whisper: chosen(&choice.multilingual_whisper, Part::MultilingualWhisper),
            multilingual_embedder: default(Part::MultilingualEmbedder),
            multilingual_tokenizer: default(Part::MultilingualTokenizer),
        }
    }

    /// A Piper voice's file, from its full path or its name among the cache's models.
    pub fn voice(&self, name: &str) -> PathBuf {
        let stem = name.strip_suffix(".onnx").unwrap_or(name);
        self.models().join(format!("{stem}.onnx"))
    }

    /// For one of the cache's own files, whether it is as `pull` left it. `None` for any other.
    pub fn is_intact(&self, path: &Path) -> Option<bool> {
        Some(self.file_at(path)?.pin.matches(path))
    }

    /// The SHA-256 that one of the cache's own files should have. `None` for any other.
    pub fn pinned_hash(&self, path: &Path) -> Option<&'static str> {
        Some(&self.file_at(path)?.pin.sha256)
    }

    fn file_at(&self, path: &Path) -> Option<&'static ModelFile> {
        manifest::files()
            .iter()
            .find(|model| self.path_of(model) == path)
    }

    /// The folder of the model files.
    pub fn models(&self) -> PathBuf {
        self.root.join("models")
    }

    pub(super) fn path_of(&self, model: &ModelFile) -> PathBuf {
        // A package brings ONNX Runtime along, beside its programs.
        let packaged =
            env::current_exe().map(|program| program.with_file_name("models").join(&model.file));
        (packaged
            .ok()
            .filter(|file| model.part == Part::Onnxruntime && file.exists()))
        .unwrap_or_else(|| self.models().join(&model.file))
    }
}
