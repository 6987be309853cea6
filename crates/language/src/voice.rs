//! Language codes, and the choice of a voice to speak in one.

use std::fmt;

use serde::{Deserialize, Serialize};

/// ISO 639-1 codes of the languages that whisper hears and espeak-ng can read.
const CODES: &str = "ar bg bn ca cs cy da de el en es et fa fi fr he hi hr hu id is it ja ka kk ko lb lt lv \
    ml ms ne nl no pl pt ro ru sk sl sr sv sw ta te th tr uk ur vi zh";

/// A language, written as its two-letter code. The default is English.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Language([u8; 2]);

/// Text that names no [`Language`].
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a language code such as `en` or `es`")]
pub struct UnknownLanguage(String);

impl Language {
    pub const ENGLISH: Language = Language(*b"en");
    pub const SPANISH: Language = Language(*b"es");

    /// The language with this code.
    pub fn new(code: &str) -> Result<Language, UnknownLanguage> {
        match *code.as_bytes() {
            [first, second] if CODES.split(' ').any(|known| known == code) => {
                Ok(Language([first, second]))
            }
            _ => Err(UnknownLanguage(code.to_owned())),
        }
    }

    /// Its two letters.
    pub fn code(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }

    /// Whether the default models and the full rules for reading and speaking serve it.
    pub fn is_english(self) -> bool {
        self == Language::ENGLISH
    }
}

impl Default for Language {
    fn default() -> Language {
        Language::ENGLISH
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code())
    }
}

impl TryFrom<String> for Language {
    type Error = UnknownLanguage;

    fn try_from(code: String) -> Result<Language, UnknownLanguage> {
        Language::new(&code)
    }
}

impl From<Language> for String {
    fn from(language: Language) -> String {
        language.to_string()
    }
}

/// The language and the voice of an utterance. The default is English in the site's voice.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Voice {
    pub language: Language,
    /// A Piper file, or a voice in the cache. Without one, the site's voice for the language speaks.
    pub name: Option<String>,
}
