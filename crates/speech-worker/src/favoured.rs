//! The words that a question makes likely, such as the directory's names, indexed by their beginnings.

use tipring_language::fold;

/// Folded and sorted.
pub struct FavouredWords(Vec<String>);

impl FavouredWords {
    pub fn new(phrases: &[String]) -> FavouredWords {
        let words = phrases.iter().flat_map(|phrase| phrase.split([' ', '-']));
        let mut words = Vec::from_iter(words.map(key));
        words.sort_unstable();
        FavouredWords(words)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        let prefix = key(prefix);
        self.first_from(&prefix).starts_with(&prefix)
    }

    pub fn contains(&self, word: &str) -> bool {
        let word = key(word);
        self.first_from(&word) == word
    }

    fn first_from(&self, start: &str) -> &str {
        let at = self.0.partition_point(|word| word.as_str() < start);
        self.0.get(at).map_or("", String::as_str)
    }
}

fn key(word: &str) -> String {
    fold(word).replace('\'', "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_whatever_its_case_accents_and_apostrophes() {
        let favoured = FavouredWords::new(&["Zoë O'Brien-Lee".to_owned()]);
        assert!(
            ["zoe", "O'Brien", "OBrien", "Lee"]
                .iter()
                .all(|it| favoured.contains(it))
        );
        assert!(favoured.has_prefix("O'Bri") && !favoured.contains("O'Bri"));
        assert!(!favoured.has_prefix("Brien"));
    }
}
