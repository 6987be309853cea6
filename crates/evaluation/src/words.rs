//! Compares the words that were heard with those that were said.

use std::fmt;
use std::ops::Range;

use tipring_language::{Language, Lexicon, Recognition, fold, speakable};

/// English numbers are spelled out, so that "2" and "two" are one word.
pub(crate) fn words(language: Language, text: &str) -> Vec<String> {
    let pieces = speakable::pieces_in(
        language,
        &text.replace(Recognition::GAP, " "),
        &Lexicon::default(),
    );
    let spoken = fold(&pieces.join(" ")).replace('\'', "");
    let words = spoken.split(|c: char| !c.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_owned))
}

/// Words changed, left out or added, as a share of those said.
#[derive(Clone, Copy, Default)]
pub struct WordErrors {
    errors: usize,
    said: usize,
}

impl WordErrors {
    /// Gives the errors in this pair.
    pub fn add(&mut self, language: Language, said: &str, heard: &str) -> usize {
        let said = words(language, said);
        let errors = strsim::generic_levenshtein(&said, &words(language, heard));
        self.errors += errors;
        self.said += said.len();
        errors
    }

    pub fn percent(&self) -> f64 {
        100.0 * self.errors as f64 / self.said.max(1) as f64
    }
}

impl fmt::Display for WordErrors {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{:.1} % word errors, in {} words",
            self.percent(),
            self.said
        )
    }
}

/// What became of a sentence in a transcript.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fate {
    /// At least half of its words are there.
    Kept,
    /// It is missing, and a mark stands in its place.
    Marked,
    Lost,
}

/// The fate of each of these English sentences, which were said in this order.
pub(crate) fn fates(sentences: &[&str], transcript: &str) -> Vec<Fate> {
    let (mut heard, mut marks) = (Vec::new(), Vec::new());
    for (index, stretch) in transcript.split(Recognition::GAP).enumerate() {
        marks.extend((index > 0).then_some(heard.len()));
        heard.extend(words(Language::ENGLISH, stretch));
    }
    let said = Vec::from_iter(sentences.iter().map(|it| words(Language::ENGLISH, it)));
    let mut places = align(&said.concat(), &heard).into_iter();
    let span = |sentence: &Vec<String>| {
        let found = Vec::from_iter(places.by_ref().take(sentence.len()).flatten());
        (2 * found.len() >= sentence.len()).then_some(*found.first()?..*found.last()? + 1)
    };
    let spans: Vec<Option<Range<usize>>> = said.iter().map(span).collect();
    let fate = |index: usize| {
        let from = spans[..index]
            .iter()
            .flatten()
            .last()
            .map_or(0, |it| it.end);
        let next = spans[index..].iter().flatten().next();
        let gap = from..=next.map_or(heard.len(), |it| it.start);
        match spans[index] {
            Some(_) => Fate::Kept,
            None if marks.iter().any(|mark| gap.contains(mark)) => Fate::Marked,
            None => Fate::Lost,
        }
    };
    (0..spans.len()).map(fate).collect()
}

/// The place in `heard` of each word said, by their longest common subsequence.
fn align(said: &[String], heard: &[String]) -> Vec<Option<usize>> {
    let mut common = vec![vec![0; heard.len() + 1]; said.len() + 1];
    for s in (0..said.len()).rev() {
        for h in (0..heard.len()).rev() {
            common[s][h] = match said[s] == heard[h] {
                true => common[s + 1][h + 1] + 1,
                false => common[s + 1][h].max(common[s][h + 1]),
            };
        }
    }
    let (mut places, mut s, mut h) = (vec![None; said.len()], 0, 0);
    while s < said.len() && h < heard.len() {
        // Leaving a word out comes first, so that a missing sentence takes none from the next.
        if common[s + 1][h] == common[s][h] {
            s += 1;
        } else if said[s] == heard[h] {
            places[s] = Some(h);
            (s, h) = (s + 1, h + 1);
        } else {
            h += 1;
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::Fate::{Kept, Lost, Marked};
    use super::*;

    #[test]
    fn figures_case_and_marks_are_not_errors() {
        let mut errors = WordErrors::default();
        let mut add = |said, heard| errors.add(Language::ENGLISH, said, heard);
        assert_eq!(add("it's gate two", "It's [unclear] gate 2."), 0);
        assert_eq!(add("call me back", "tall me back now"), 2);
        assert_eq!(errors.to_string(), "33.3 % word errors, in 6 words");
    }

    #[test]
    fn a_mark_counts_only_for_the_gap_that_it_is_in() {
        let said = [
            "Please ring me.",
            "Please bring the van.",
            "It is late.",
            "Bye for now.",
        ];
        let of = |transcript| fates(&said, transcript);
        assert_eq!(
            of("Please bring a van. It is late."),
            [Lost, Kept, Kept, Lost]
        );
        assert_eq!(
            of("Please ring me. [unclear] It is late."),
            [Kept, Marked, Kept, Lost]
        );
        assert_eq!(of("[unclear]"), [Marked; 4]);
    }
}
