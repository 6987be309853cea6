//! The manifest of default model files (`models/manifest.json`, compiled in): each one's hash, source and
//! conversion.

use std::env::consts::ARCH;
use std::sync::LazyLock;

use serde::Deserialize;

use super::convert::Quantisation;
use super::pin::Pin;

/// The job that a file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Whisper,
    Parakeet,
    Llm,
    Voice,
    VoiceConfig,
    Embedder,
    EmbedderTokenizer,
    Onnxruntime,
    MultilingualWhisper,
    MultilingualEmbedder,
    MultilingualTokenizer,
}

impl Part {
    /// Whether a box can answer calls in English without it.
    pub fn is_optional(self) -> bool {
        self == Part::Parakeet || self.is_multilingual()
    }

    /// Whether only calls in a language other than English need it.
    pub fn is_multilingual(self) -> bool {
        matches!(
            self,
            Part::MultilingualWhisper | Part::MultilingualEmbedder | Part::MultilingualTokenizer
        )
    }
}

/// One file of a filled cache. Conversion is deterministic, so converted files are pinned too.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelFile {
    pub part: Part,
    /// The only processor that it serves, as Rust names it.
    pub arch: Option<String>,
    pub file: String,
    pub licence: String,
    pub pin: Pin,
    pub origin: Origin,
}

/// A publisher's file.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemoteFile {
    pub url: String,
    pub pin: Pin,
}

/// How a model file is made.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Origin {
    Download(String),
    Unzip {
        archive: RemoteFile,
        member: String,
    },
    Whisper {
        weights: RemoteFile,
        config: RemoteFile,
        vocabulary: RemoteFile,
    },
    Parakeet {
        weights: RemoteFile,
        tokenizer: RemoteFile,
    },
    Bert {
        weights: RemoteFile,
        config: RemoteFile,
    },
    Llama {
        quantisation: Quantisation,
        pre_tokenizer: String,
        weights: RemoteFile,
        config: RemoteFile,
        tokenizer: RemoteFile,
        tokenizer_config: RemoteFile,
    },
}

impl ModelFile {
    /// The publisher's files that it is made from.
    pub fn sources(&self) -> Vec<RemoteFile> {
        match self.origin.clone() {
            Origin::Download(url) => vec![RemoteFile {
                url,
                pin: self.pin.clone(),
            }],
            Origin::Unzip { archive, .. } => vec![archive],
            Origin::Whisper {
                weights,
                config,
                vocabulary,
            } => vec![config, vocabulary, weights],
            Origin::Parakeet { weights, tokenizer } => vec![tokenizer, weights],
            Origin::Bert { weights, config } => vec![config, weights],
            Origin::Llama {
                weights,
                config,
                tokenizer,
                tokenizer_config,
                ..
            } => {
                vec![config, tokenizer, tokenizer_config, weights]
            }
        }
    }
}

/// The model files for this processor.
pub fn files() -> &'static [ModelFile] {
    static FILES: LazyLock<Vec<ModelFile>> = LazyLock::new(|| {
        let mut all: Vec<ModelFile> =
            serde_json::from_str(include_str!("../../../models/manifest.json"))
                .expect("the manifest is compiled in, and tested");
        all.retain(|model| model.arch.as_deref().is_none_or(|arch| arch == ARCH));
        all
    });
    &FILES
}

/// The default for a part. Only ONNX Runtime can lack one, on an unsupported processor.
pub fn file_for(part: Part) -> Option<&'static ModelFile> {
    files().iter().find(|model| model.part == part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_has_one_pinned_file_from_https() {
        use Part::*;
        for part in [
            Whisper,
            Parakeet,
            Llm,
            Voice,
            VoiceConfig,
            Embedder,
            EmbedderTokenizer,
            Onnxruntime,
            MultilingualWhisper,
            MultilingualEmbedder,
            MultilingualTokenizer,
        ] {
            assert_eq!(
                files().iter().filter(|p| p.part == part).count(),
                1,
                "{part:?}"
            );
        }
        for source in files().iter().flat_map(ModelFile::sources) {
            assert!(source.url.starts_with("https://"), "{}", source.url);
            assert_eq!(hex::decode(&source.pin.sha256).unwrap().len(), 32);
        }
        let file = |part| &file_for(part).unwrap().file;
        assert_eq!(*file(VoiceConfig), format!("{}.json", file(Voice)));
    }
}
