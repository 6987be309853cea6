//! The site's own respellings, for names that the voice gets wrong.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The longest written form that is looked for, in characters.
const MAX_ENTRY_CHARS: usize = 64;

/// Written words or phrases, each with the spelling that makes the voice say it rightly.
///
/// Entries match whole words in any case, except that one in capitals ("US") matches only capitals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<String, String>", into = "BTreeMap<String, String>")]
pub struct Lexicon {
    /// The written form and its respelling, by the form in which it is looked up.
    entries: BTreeMap<String, (String, String)>,
}

impl Lexicon {
    /// The length in bytes and the respelling of the longest entry that `text` starts with.
    pub(super) fn longest(&self, text: &str) -> Option<(usize, &str)> {
        if self.entries.is_empty() {
            return None;
        }
        let chars = text.char_indices().chain([(text.len(), ' ')]);
        chars
            .take(MAX_ENTRY_CHARS + 1)
            .filter(|&(end, c)| end > 0 && !c.is_alphanumeric())
            .filter_map(|(end, _)| {
                let exact = self.entries.get(&text[..end]);
                let (_, respelling) =
                    exact.or_else(|| self.entries.get(&text[..end].to_lowercase()))?;
                Some((end, respelling.as_str()))
            })
            .last()
    }
}

impl FromIterator<(String, String)> for Lexicon {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(pairs: I) -> Self {
        let keyed = pairs.into_iter().map(|(written, respelling)| {
            let mut key = written.trim().replace('’', "'");
            if key.chars().any(char::is_lowercase) {
                key = key.to_lowercase();
            }
            (key, (written, respelling))
        });
        Lexicon {
            entries: keyed.collect(),
        }
    }
}

impl From<BTreeMap<String, String>> for Lexicon {
    fn from(map: BTreeMap<String, String>) -> Self {
        map.into_iter().collect()
    }
}

impl From<Lexicon> for BTreeMap<String, String> {
    fn from(lexicon: Lexicon) -> Self {
        lexicon.entries.into_values().collect()
    }
}
