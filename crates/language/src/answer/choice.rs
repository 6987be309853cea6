//! Matches an answer to one of the author's `choices`, exactly or by sound.

use super::{Parsed, spoken_numbers};
use crate::Completeness;
use crate::negation;
use crate::words::{self, Word, texts};

/// How alike words must sound to count as a choice, and to count without a read-back.
const MIN_SIMILARITY: f64 = 0.78;
const SURE_SIMILARITY: f64 = 0.9;
/// Words that tell no choice from another.
const COMMON: &str = "the a an of and or to for in on my i it is you please";

/// The one choice that the caller asks for.
pub fn read(words: &[Word], choices: &[String]) -> Option<Parsed> {
    let choices: Vec<(&String, Vec<Word>)> = choices
        .iter()
        .map(|choice| (choice, spoken_numbers::convert(&words::split(choice))))
        .collect();
    let all = spoken_numbers::convert(words);

    let bare = texts(words::after_leading(&all, ""));
    if let Some((choice, _)) = choices
        .iter()
        .find(|(_, name)| !name.is_empty() && texts(name) == bare)
    {
        let may_grow = choices
            .iter()
            .any(|(_, other)| other.len() > bare.len() && texts(other).starts_with(&bare));
        return Some(Parsed::new(*choice, Completeness::Whole).may_grow_if(may_grow));
    }
    // A choice such as "not sure" or "no thanks" is no denial.
    let denials = choices.iter().filter(|(_, name)| {
        !negation::split_negated(name).denied.is_empty() || words::contains(name, "no")
    });
    pick(&all, denials).or_else(|| {
        pick(
            &spoken_numbers::convert(&negation::split_negated(words).wanted),
            choices.iter(),
        )
    })
}

fn pick<'a>(
    said: &[Word],
    choices: impl Iterator<Item = &'a (&'a String, Vec<Word>)>,
) -> Option<Parsed> {
    let mut fits: Vec<(&String, &[Word], f64)> = choices
        .map(|(choice, name)| (*choice, name.as_slice(), match_score(said, name)))
        .filter(|(.., fit)| *fit >= MIN_SIMILARITY)
        .collect();
    fits.sort_by(|a, b| b.2.total_cmp(&a.2).then(b.1.len().cmp(&a.1.len())));
    let (choice, name, best) = *fits.first()?;
    // "New York City" outranks the "York" inside it, but "red or blue" is no answer.
    let is_inside = |other: &[Word]| other.iter().all(|word| word.is_among(name));
    let rivalled = fits[1..]
        .iter()
        .any(|(_, other, fit)| *fit >= best && !(best == 1.0 && is_inside(other)));
    (!rivalled)
        .then(|| Parsed::new(choice, Completeness::Likely).guessed_if(best < SURE_SIMILARITY))
}

/// How well some run of the words matches a choice, from 0 to 1. Failing that, one shared word counts.
fn match_score(said: &[Word], name: &[Word]) -> f64 {
    let joined = |words: &[Word]| texts(words).concat();
    let wanted = joined(name);
    let is_literal = wanted.len() < 4 || name.iter().any(Word::is_figure);
    let stretches = (name.len().saturating_sub(1).max(1)..=name.len() + 1)
        .flat_map(|length| said.windows(length));
    let whole = stretches
        .map(joined)
        .map(|stretch| match stretch == wanted {
            true => 1.0,
            false if is_literal || stretch.len().abs_diff(wanted.len()) > 3 => 0.0,
            false => words::phonetic_similarity(&stretch, &wanted).min(0.99),
        });
    let content: Vec<&Word> = name.iter().filter(|word| !word.is(COMMON)).collect();
    let shared = content.iter().filter(|word| word.is_among(said)).count();
    // "John Brown" is not the choice "John Smith", though "John" alone may be.
    let is_all_said = said
        .iter()
        .all(|word| word.is(COMMON) || word.is_among(name));
    let base = if is_all_said {
        SURE_SIMILARITY
    } else {
        MIN_SIMILARITY
    };
    let partial = if shared == 0 {
        0.0
    } else {
        base + 0.05 * shared as f64 / content.len() as f64
    };
    whole.fold(partial, f64::max)
}
