//! Writes dictated numbers in figures, for a recogniser that writes them in words.

use super::spoken_numbers;
use crate::Language;
use crate::words::{self, Word};

/// A shorter run may be a time, a date or a count, which read well enough in words.
const MIN_DIGITS: usize = 4;

/// "Call five five five, oh one two three" becomes "Call 555 0123".
pub fn with_figures(text: &str, language: Language) -> String {
    let all = words::split(text);
    let Some(last) = all.last().filter(|_| language.is_english()) else {
        return text.to_owned();
    };
    let is_digit = |word: &Word| {
        word.is("oh o double triple") || spoken_numbers::UNITS[..10].contains(&&*word.text)
    };
    let is_numeric = |word: &Word| is_digit(word) || spoken_numbers::is_number(word);
    let mut written = String::new();
    for run in all.chunk_by(|a, b| is_numeric(a) && is_numeric(b)) {
        let figures = spoken_numbers::convert(run);
        let digits: usize = figures.iter().map(|it| it.text.len()).sum();
        if digits >= MIN_DIGITS && run.iter().all(is_digit) && figures.iter().all(Word::is_figure) {
            written.push_str(&run[0].gap);
            for (at, figure) in figures.iter().enumerate() {
                written.extend((at > 0 && figure.starts_clause()).then_some(' '));
                written.push_str(&figure.text);
            }
        } else {
            written.extend(run.iter().flat_map(|word| [&*word.gap, &word.raw]));
        }
    }
    written + text.rsplit_once(&last.raw).map_or("", |(_, end)| end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_run_of_dictated_digits_becomes_figures() {
        let written = |text| with_figures(text, Language::ENGLISH);
        assert_eq!(
            written("Call five five five, oh one double two. Thanks!"),
            "Call 555 0122. Thanks!"
        );
        for kept in [
            "Oh, one or two.",
            "Five two one sixty five",
            "It's at ten fifteen?",
            "",
            "...",
        ] {
            assert_eq!(written(kept), kept);
        }
    }
}
