//! Parses a person's name from an answer, and reads it back.

use super::{Parsed, spelling};
use crate::words::{self, Word};
use crate::{Completeness, fold};

/// Phrases that a name follows, wherever they come.
const INTRODUCTIONS: &str = "name is, names, name would be, surname is, call me, speaking to, speaking with, go by, the name, under";
/// Phrases that a name follows when nothing but pleasantries has come before.
const LEAD_INS: &str = "hi, hello, hey, hi there, good morning, good afternoon, good evening, yes, yeah, yep, sure, okay, ok, \
    oh, well, of course, certainly, thanks, thank you, great, brilliant, lovely, right, alright, is, of, its, it is, this is, im, i am, thats, that is, that would be, under, \
    the name, my name, name, just, so, for, spelled, spelt";
/// Phrases that stand between the parts of one name.
const LINKS: &str = "and my last name is, and the last name is, and my surname is, and last name, my last name is, \
    my surname is, last name is, last name, surname is, surname, family name, space";
/// Words that are in no name, so that they end one. Words that are also names (Will, May, He) are left out.
const NOT_NAMES: &str = "i im id ive ill me my we our you your it its this that thats there the and but or from with at of \
    for about in on is are was am be have has had dont doesnt cant wont would could should can want need like know \
    calling speaking here please thanks thank what whats who why how where when which pardon again repeat \
    nothing nobody none never yes yeah nope okay hello bye goodbye help operator someone somebody anyone \
    speak talk tell give say sure just trying looking wondering interested having going hold hang let today tomorrow tonight \
    they them does did lets myself anything something \
    everything sorry maybe after before if not all any some very really too also \
    one two three four five six seven eight nine ten";
/// Words that start no name, though some are surnames.
const NOT_FIRST: &str = "monday tuesday wednesday thursday friday saturday next last correct wrong reservation booking \
    appointment message question sales support billing";
/// Words that are written in lower case inside a name.
const PARTICLES: &str = "van von de der den del della di da du la le bin ibn al el";
const MAX_WORDS: usize = 6;
/// How alike a name must sound to a hinted one to take its spelling.
const SAME_NAME: f64 = 0.9;

/// The name in the words, with any spelling of it applied.
pub fn read(words: &[Word], hints: &[String]) -> Option<Parsed> {
    let introduced = words::end_of(words, INTRODUCTIONS).filter(|start| *start < words.len());
    let words = match words {
        [name @ .., is, my, last] if is.is("is") && my.is("my the") && last.is("name") => name,
        _ => words,
    };
    // In "Ann, last name Lee" the name has begun before anything introduces it.
    let opening = words::after_leading(words, LEAD_INS);
    let has_begun = opening
        .first()
        .is_some_and(|word| !word.is(NOT_NAMES) && !word.is("first last"))
        && words::opens(&opening[1..], LINKS);
    let start = introduced.filter(|_| !has_begun).unwrap_or(0);
    let rest = without_links(&spelling::join_letters(words::after_leading(
        words.get(start..)?,
        LEAD_INS,
    )));
    let is_initial = |at: usize| {
        rest[at].raw.len() == 1
            && at > 0
            && rest.get(at + 1).is_some_and(|next| next.gap.contains('.'))
    };
    let ends_name = |at: usize| {
        let word = &rest[at];
        word.is_figure()
            || (at == 0 && introduced.is_none() && word.is(NOT_FIRST))
            || (at >= 2 && word.gap.contains(',') && !word.is("jr junior sr senior"))
            || (word.is(NOT_NAMES) && !word.raw.is_empty() && !is_initial(at))
            || (word.is("a to spelled spelt") && word.raw.starts_with(char::is_lowercase))
    };
    let length = (0..rest.len())
        .find(|at| ends_name(*at))
        .unwrap_or(rest.len());
    // "Do you need it?" starts with no name, but "Ann from accounts" does.
    let runs_on = rest.get(length).is_some_and(|next| {
        !next.starts_clause()
            && next.is("i you me we it this that the to a is my your they them there")
    });
    // Nor does "Table for 4" or "Lunch at 1".
    let runs_on = runs_on
        || rest[length..]
            .iter()
            .take(2)
            .any(|word| word.is_figure() && !word.starts_clause());
    if runs_on && introduced.is_none() && !(length > 1 && rest[length].is("i")) {
        return None;
    }
    let mut name: Vec<Word> = rest[..length]
        .iter()
        .filter(|word| !word.raw.is_empty())
        .cloned()
        .collect();
    // Spelled letters are often misheard, so they are sure only if they make a word that was said.
    let mut guessed = false;
    for spelled in rest.iter().filter(|word| word.raw.is_empty()) {
        let similarity = |word: &Word| words::phonetic_similarity(&word.text, &spelled.text);
        let said = name
            .iter_mut()
            .filter(|word| similarity(word) >= 0.5)
            .max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
        guessed |= said.as_ref().is_none_or(|said| similarity(said) < 1.0);
        match said {
            Some(said) => said.raw.clone_from(&spelled.text),
            None => name.push(Word {
                raw: spelled.text.clone(),
                gap: " ".to_owned(),
                ..spelled.clone()
            }),
        }
    }
    if !(1..=MAX_WORDS).contains(&name.len()) {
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
                words::phonetic_similarity(&fold(hint), &folded),
                fold(hint) == folded,
            )
        })
        .filter(|(_, similarity, _)| *similarity >= SAME_NAME)
        .max_by(|a, b| a.1.total_cmp(&b.1).then(a.2.cmp(&b.2)));
    // The recogniser gives capitals to what it takes for a name.
    let is_plain_word =
        |word: &Word| word.raw.starts_with(char::is_lowercase) && !word.is(PARTICLES);
    guessed |= hinted.is_none() && rest[..length].iter().any(is_plain_word);
    let is_spelling = words.last().is_some_and(|word| word.text.len() == 1);
    let value = hinted.map_or(value, |(hint, ..)| hint.clone());
    let found = Parsed::new(value, Completeness::Likely).may_grow_if(is_spelling);
    Some(found.guessed_if(guessed))
}

fn without_links(mut words: &[Word]) -> Vec<Word> {
    let mut kept = Vec::new();
    while let Some(first) = words.first() {
        let link = words::starts_with(words, LINKS).filter(|length| *length < words.len());
        let word = link.map_or(first, |length| &words[length]);
        let gap = if link.is_some() { " " } else { &word.gap };
        kept.push(Word {
            gap: gap.to_owned(),
            ..word.clone()
        });
        words = &words[link.unwrap_or(0) + 1..];
    }
    kept
}

/// The name as it is read back. What the caller spelled is spelled, since "Smyth" sounds like "Smith".
pub fn as_given(name: &str, said: &[Word]) -> String {
    let said = spelling::join_letters(said);
    let part = |part: &str| {
        let is_spelled = |word: &Word| word.raw.is_empty() && word.text == fold(part);
        if said.iter().any(is_spelled) {
            format!("{part}, {},", spelling::letter_by_letter(part))
        } else {
            part.to_owned()
        }
    };
    let parts: Vec<_> = name.split(' ').map(part).collect();
    parts.join(" ").trim_end_matches(',').to_owned()
}

/// The name with capitals, and no marks but its hyphens.
fn written(name: &[Word]) -> String {
    let mut text = String::new();
    for (at, word) in name.iter().enumerate() {
        if at > 0 {
            text.push(if word.gap == "-" { '-' } else { ' ' });
        }
        match word.is(PARTICLES) && at > 0 && at + 1 < name.len() {
            true => text += &word.raw,
            false => text += &words::capitalised(&word.raw),
        }
    }
    text
}
