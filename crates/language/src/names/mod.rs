//! Matching spoken and spelled names, for the staff directory.

mod nicknames;
mod person_query;
mod phonetic;

pub use nicknames::other_forms;
pub use person_query::{PersonQuery, RequestCue, ordinal};
pub use phonetic::{NameWord, align_letters, align_sounds};

use crate::words;

/// What comes before a name, or after it, and is no part of it.
const TITLES: &str = "mr mister mrs missus ms miss mx dr doctor prof professor sir dame rev reverend nurse \
    senor senora senorita doctora monsieur madame herr herrn frau jr sr phd md dds esq";

/// The words of a name that a caller would say.
pub fn name_words(name: &str) -> Vec<NameWord> {
    let all = words::split(name);
    let is_said = |word: &&words::Word| !word.is(TITLES) && !word.is(person_query::PADDING);
    let mut said: Vec<&words::Word> = all.iter().filter(is_said).collect();
    if said.iter().any(|word| word.text.len() > 1) {
        said.retain(|word| word.text.len() > 1 || word.is_figure());
    }
    if said.is_empty() {
        said = all.iter().collect();
    }
    said.into_iter()
        .map(|word| NameWord::new(&word.text))
        .collect()
}
