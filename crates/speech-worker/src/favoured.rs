//! The words that a question makes likely, such as the directory's names, indexed by their beginnings.

use tipring_language::fold;

/// Folded and sorted.
pub struct FavouredWords(Vec<String>);

impl FavouredWords {
    pub fn new(phrases: &[String]) -> FavouredWords {
        let words = phrases.iter().flat_map(|phrase| phrase.split([' ', '-']));
        let mut words = Vec::from_iter(words.map(|word| fold(word).replace('\'', "")));
        words.sort_unstable();
        FavouredWords(words)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.first_from(prefix).starts_with(prefix)
    }

    pub fn contains(&self, word: &str) -> bool {
        self.first_from(word) == word
    }

    fn first_from(&self, start: &str) -> &str {
        let at = self.0.partition_point(|word| word.as_str() < start);
        self.0.get(at).map_or("", String::as_str)
    }
}
