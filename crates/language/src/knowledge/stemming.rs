//! Stop words and stemming, which reduce a text to its terms.

use rust_stemmers::{Algorithm, Stemmer};

use crate::words::{self, Word};

pub(super) const AUXILIARIES: &str =
    "am is are was were do does did have has had can could will would may might shall should must";
pub const DENIED_AUXILIARIES: &str = "isnt arent wasnt werent dont doesnt didnt havent hasnt cant cannot couldnt wont wouldnt shouldnt";
pub const QUESTION_WORDS: &str =
    "what whats when whens where wheres whereabouts which who whos whose why how hows";
/// The verbs among these only join a site to what it offers.
const STOP_WORDS: &str = "a an the my your our their his her this that these those some any all i im id ive ill \
    you youre youve youll youd we weve they he she it its there theres thats me us them him mine yours \
    be been being about as at by for from in into of on to with and but or so if then also just very really \
    too up out here please not no yes okay ok right correct well oh um uh guys still ever \
    get got getting take takes taking accept accepts accepting offer offers provide provides go goes come \
    make want need like know tell doing able possible kind kinds sort type types anyone anybody someone \
    somebody something anything thing things much many s";

/// The words that are not stop words.
pub fn content_words(text: &str) -> Vec<Word> {
    let small = [STOP_WORDS, AUXILIARIES, DENIED_AUXILIARIES, QUESTION_WORDS];
    let mut all = words::split(text);
    all.retain(|word| !small.iter().any(|list| word.is(list)));
    all
}

/// The word's Snowball stem.
pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The stems of the content words, each once.
pub fn terms(text: &str) -> Vec<String> {
    let stems = content_words(text).into_iter().map(|word| stem(&word.text));
    stems
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect()
}

pub fn terms_of(all: &[Word]) -> Vec<String> {
    terms(&words::written(all))
}
