//! The logit bias towards the words that a question makes likely.

use crate::favoured::FavouredWords;

/// Shorter beginnings are shared by too many other words.
const MIN_LETTERS: usize = 3;
/// How much likelier a token is taken to be when it starts a favoured word, and when it carries one on.
const STARTS: f32 = 6.0;
const CONTINUES: f32 = 20.0;
/// The hiss that tells a spelled S from an F lies above a telephone's band, so the model hears too many Fs.
const SPELLED_S: f32 = 6.0;

pub struct LogitBias(FavouredWords);

impl LogitBias {
    pub fn new(phrases: &[String]) -> LogitBias {
        LogitBias(FavouredWords::new(phrases))
    }

    /// The factor on the probability of `token` after `text`.
    pub fn weight(&self, text: &[u8], token: &[u8]) -> f32 {
        if token == b"S" && text.ends_with(b"-") {
            return SPELLED_S;
        }
        if self.0.is_empty() || !token.last().is_some_and(u8::is_ascii_alphabetic) {
            return 1.0;
        }
        let (begun, weight) = match token.strip_prefix(b" ") {
            Some(start) => (start.to_vec(), STARTS),
            None => (
                [
                    text.rsplit(|byte| *byte == b' ').next().unwrap_or_default(),
                    token,
                ]
                .concat(),
                CONTINUES,
            ),
        };
        let begun = String::from_utf8_lossy(&begun);
        if begun.len() >= MIN_LETTERS && self.0.has_prefix(&begun) {
            weight
        } else {
            1.0
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tokens_on_the_way_to_a_favoured_word_gain() {
        let favoured = LogitBias::new(&["Priya Raman".to_owned()]);
        assert_eq!(favoured.weight(b" For", b" Pri"), STARTS);
        assert_eq!(favoured.weight(b" For Pri", b"ya"), CONTINUES);
        assert_eq!(favoured.weight(b" For Pri", b"or"), 1.0);
        assert_eq!(favoured.weight(b" For", b" R"), 1.0);
        assert_eq!(favoured.weight(b" R-O-", b"S"), SPELLED_S);
    }
}
