//! Who speaks a flow's lines.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::document::Flow;
use tipring_language::{Language, Voice};

/// A Piper voice, by its file's full path or its name in the cache.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a voice, or a map from language codes such as `es` to voices"
)]
pub enum Voices {
    /// For the language that the flow starts in.
    One(String),
    ByLanguage(#[schemars(with = "BTreeMap<String, String>")] BTreeMap<Language, String>),
}

impl Flow {
    /// How its lines are spoken in a language, whose code has passed the flow's check.
    pub(super) fn voice_for(&self, code: &str) -> Voice {
        let language = Language::new(code).unwrap_or_default();
        let name = self.voice.as_ref().and_then(|voices| match voices {
            Voices::One(name) => (code == self.language).then_some(name),
            Voices::ByLanguage(names) => names.get(&language),
        });
        Voice {
            language,
            name: name.cloned(),
        }
    }
}
