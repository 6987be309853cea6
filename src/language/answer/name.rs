//! People's names.

use super::words::{self, Word};
use super::{Found, spelling};
use crate::language::{Ending, fold};

/// Phrases that a name follows, wherever they come.
const INTRODUCTIONS: &str = "name is, names, name would be, surname is, call me, speaking to, speaking with, go by, the name, under";
/// Phrases that a name follows when nothing but pleasantries has come before.
const LEAD_INS: &str = "hi, hello, hey, hi there, good morning, good afternoon, good evening, yes, yeah, yep, sure, okay, ok, \
    oh, well, of course, certainly, thanks, thank you, great, brilliant, lovely, right, alright, is, of, its, it is, this is, im, i am, thats, that is, that would be, under, \
    the name, my name, name, just, so";
/// Words that are in no name, so that they end one. Words that are also names (Will, May, He) are left out.
const NOT_NAMES: &str = "i im id ive ill me my we our you your it its this that thats there the and but or from with at of \
    for about in on is are was am be have has had dont doesnt cant wont would could should can want need like know \
    calling speaking here please thanks thank what whats who why how where when which pardon again repeat \
    nothing nobody none never yes yeah nope okay hello bye goodbye help operator someone somebody anyone \
    speak talk tell give say sure just trying looking wondering interested having going hold hang let today tomorrow tonight one two three four five six seven eight nine ten";
/// Words that are written in lower case inside a name.
const PARTICLES: &str = "van von de der den del della di da du la le bin ibn al el";
const MOST_WORDS: usize = 6;
/// How alike a name must sound to a hinted one to take its spelling.
const SAME_NAME: f64 = 0.9;

/// The name in the words, with any spelling of it applied.
pub fn read(words: &[Word], hints: &[String]) -> Option<Found> {
    let introduced = (0..words.len())
        .find_map(|at| Some(at + words::starts_with(&words[at..], INTRODUCTIONS)?))
        .filter(|start| *start < words.len());
    let words = match words {
        [name @ .., is, my, last] if is.is("is") && my.is("my the") && last.is("name") => name,
        _ => words,
    };
    let rest = spelling::join_letters(words::after_leading(
        &words[introduced.unwrap_or(0)..],
        LEAD_INS,
    ));
    let is_initial = |at: usize| {
        rest[at].raw.len() == 1
            && at > 0
            && rest.get(at + 1).is_some_and(|next| next.gap.contains('.'))
    };
    let ends_name = |at: usize| {
        let word = &rest[at];
        word.is_figure()
            || (at >= 2 && word.gap.contains(',') && !word.is("jr junior sr senior"))
            || (word.is(NOT_NAMES) && !word.raw.is_empty() && !is_initial(at))
            || (word.is("a to spelled spelt") && word.raw.starts_with(char::is_lowercase))
    };
    let length = (0..rest.len())
        .find(|at| ends_name(*at))
        .unwrap_or(rest.len());
    // "Do you need it?" starts with no name, but "Ann from accounts" does.
    let runs_on = rest.get(length).is_some_and(|next| {
        !next.starts_clause() && next.is("i you me we it this that the to a is my your")
    });
    if runs_on && introduced.is_none() && !(length > 1 && rest[length].is("i")) {
        return None;
    }
    let mut name: Vec<Word> = rest[..length]
        .iter()
        .filter(|word| !word.raw.is_empty())
        .cloned()
        .collect();
    for spelled in rest.iter().filter(|word| word.raw.is_empty()) {
        let likeness = |word: &Word| words::likeness(&word.text, &spelled.text);
        let said = name
            .iter_mut()
            .filter(|word| likeness(word) >= 0.5)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        match said {
            Some(said) => said.raw.clone_from(&spelled.text),
            None => name.push(Word {
                raw: spelled.text.clone(),
                gap: " ".to_owned(),
                ..spelled.clone()
            }),
        }
    }
    if !(1..=MOST_WORDS).contains(&name.len()) {
        return None;
    }
    let was_spelled = rest.iter().any(|word| word.raw.is_empty());
    let value = written(&name);
    let folded = fold(&value);
    let hinted = hints
        .iter()
        .filter(|hint| {
            !was_spelled
                && hint.starts_with(char::is_uppercase)
                && hint.len().abs_diff(value.len()) <= 3
        })
        .map(|hint| {
            (
                hint,
                words::likeness(&fold(hint), &folded),
                fold(hint) == folded,
            )
        })
        .filter(|(_, likeness, _)| *likeness >= SAME_NAME)
        .max_by(|a, b| a.1.total_cmp(&b.1).then(a.2.cmp(&b.2)));
    let is_spelling = words.last().is_some_and(|word| word.text.len() == 1);
    let ending = if is_spelling {
        Ending::Unclear
    } else {
        Ending::Likely
    };
    Some(Found::new(
        hinted.map_or(value, |(hint, ..)| hint.clone()),
        ending,
    ))
}

/// The name with capitals, and no marks but its hyphens.
fn written(name: &[Word]) -> String {
    let mut text = String::new();
    for (at, word) in name.iter().enumerate() {
        if at > 0 {
            text.push(if word.gap == "-" { '-' } else { ' ' });
        }
        let mut letters = word.raw.chars();
        if !(word.is(PARTICLES) && at > 0 && at + 1 < name.len()) {
            text.extend(letters.next().into_iter().flat_map(char::to_uppercase));
        }
        text.extend(letters);
    }
    text
}
