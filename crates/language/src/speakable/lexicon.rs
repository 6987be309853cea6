//! The site's pronunciation lexicon: respellings for names that the voice gets wrong.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The longest written form that is looked for, in characters.
const MAX_ENTRY_CHARS: usize = 64;
const MAX_RESPELLING_CHARS: usize = 200;
/// What people put between a word and its pronunciation. The first that a line holds counts.
const SEPARATORS: [&str; 10] = [": ", "=>", "->", "→", "=", "\t", ":", " - ", " – ", "—"];

/// Whether a respelling runs on into a second entry. A dash alone may only part its syllables.
fn holds_another(said: &str) -> bool {
    let rest = said.split_once([',', ';']).map_or("", |(_, rest)| rest);
    said.contains(['=', ':', '>', '→']) || SEPARATORS.iter().any(|mark| rest.contains(mark))
}

/// The form in which a written word is looked up.
fn key(written: &str) -> String {
    let key = super::markup::strip(written);
    match key.chars().any(char::is_lowercase) {
        true => key.trim().to_lowercase(),
        false => key.trim().to_owned(),
    }
}

/// Written words or phrases, each with the spelling that makes the voice say it rightly.
///
/// Entries match whole words in any case, except that one in capitals ("US") matches only capitals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<String, String>", into = "BTreeMap<String, String>")]
pub struct Lexicon {
    /// The written form and its respelling, by the form in which it is looked up.
    entries: BTreeMap<String, (String, String)>,
    /// In the site's country, `1/4/2027` is in April.
    pub day_first: bool,
    /// In the site's country, the `#` key is "hash", and not "pound".
    pub says_hash: bool,
}

impl Lexicon {
    /// The entries of lines such as `Siobhan: Shivawn` and `Siobhan = Shivawn`.
    pub fn read_lines(text: &str) -> Result<Vec<(&str, &str)>, String> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let entries = lines.map(|line| {
            let parts = SEPARATORS.iter().find_map(|mark| line.split_once(mark));
            match parts.map(|(written, said)| (written.trim(), said.trim())) {
                Some((_, said)) if holds_another(said) => Err(format!(
                    "`{line}` holds more than one pronunciation; put each on a line of its own"
                )),
                Some(entry) => Ok(entry),
                None => Err(format!(
                    "`{line}` does not say how it is pronounced; write it as in `Siobhan: Shivawn`"
                )),
            }
        });
        entries.collect()
    }

    /// Refuses an entry that would never be found, would silence its word, or contradicts another.
    pub fn check<'a>(entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<(), String> {
        let mut known = BTreeMap::new();
        for (written, said) in entries {
            let fault = if key(written).is_empty() {
                format!("`{said}` has no written word before it")
            } else if !said.contains(char::is_alphanumeric) {
                format!("`{written}` does not say how it is pronounced")
            } else if written.chars().count() > MAX_ENTRY_CHARS {
                format!("`{written}` is over the limit of {MAX_ENTRY_CHARS} characters")
            } else if said.chars().count() > MAX_RESPELLING_CHARS {
                format!(
                    "the pronunciation of `{written}` is over the limit of {MAX_RESPELLING_CHARS} characters"
                )
            } else if said.contains(|c| ('\u{250}'..='\u{2FF}').contains(&c) && c != 'ʼ') {
                format!(
                    "`{said}` has phonetic symbols, which the voice does not read; respell it in ordinary letters"
                )
            } else if known
                .insert(key(written), said)
                .is_some_and(|other| other != said)
            {
                format!("`{written}` is given two pronunciations; keep one")
            } else {
                continue;
            };
            return Err(fault);
        }
        Ok(())
    }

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
        // Respelled as nothing, a word would go unspoken.
        let pairs = pairs
            .into_iter()
            .filter(|(_, respelling)| !respelling.trim().is_empty());
        let keyed = pairs.map(|(written, respelling)| (key(&written), (written, respelling)));
        Lexicon {
            entries: keyed.collect(),
            ..Lexicon::default()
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
