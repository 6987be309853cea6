//! Parses whom a caller asks for: a name, a spelling, a role or an extension.

use super::{NameWord, TITLES};
use crate::answer::spelling;
use crate::words::{self, FILLERS, Word, Words};
use crate::{AnswerKind, Expect, negation};

/// What follows these is somebody to speak to.
const PLAIN_CUES: &str = "speak to, speak with, talk to, talk with, chat with, a word with, through to, transfer me to, \
    connect me to, connect me with, put me on to, pass me to, transfer to, transferred to, connected to, to reach, i reach, \
    get hold of, get a hold of, in touch with, \
    message for, message to, hablar con, paseme con, pasarme con, pongame con, mensaje para, parler a, passez moi, ich mochte mit, \
    kann ich mit, verbinden sie mich mit";
/// What follows these may be anything.
const LOOSE_CUES: &str = "looking for, calling for, call for, ask for, asking for, get me, give me, i have, i get, i want, \
    i need, id like, i would like, im after, its for, busco a, con";
const INTRODUCTIONS: &str = "my name is, my names, this is, its, it is, im, i am, soy, me llamo";
const LEAD_INS: &str = "hi, hello, hey, hi there, good morning, good afternoon, good evening, yes, yeah, no, nope, sure, \
    okay, ok, oh, well, so, sorry, thanks, thank you, thats, that is, that would be, i said, the name is, his name is, \
    her name is, their name is, hola, si";
/// Words at which the name has ended.
const ENDS: &str = "about, regarding, concerning, because, if, as soon, so that, to, i, im, id, ive, my name, my names, \
    this is, its, is he, is she, he, she, who, when, sobre, porque, soy";
/// Words that may stand in a request, and name nobody.
pub(super) const PADDING: &str = "the and of department dept team office desk";
const SMALL_TALK: &str = "a an in from at on for with please thanks thank you someone somebody anyone anybody person people \
    human real live your my our one there here available free around today now again kindly extension guy lady \
    just is hes shes theyre he she works that called named space spelled spelt surname last first second name el la de del en por favor gracias alguien \
    sil vous plait bitte sprechen";
const WHEREABOUTS: &str = "there available in free around working";
/// The most words of a request that are weighed, which is enough for a long name spelled out.
const MAX_WORDS: usize = 48;

/// How clearly the words ask for somebody.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RequestCue {
    /// The caller may be giving their own name.
    Introduction,
    /// Nothing but what may be a name.
    Bare,
    /// "I need …", "… please".
    Loose,
    /// "Can I speak to …".
    Plain,
}

/// Whom a caller asks for.
#[derive(Clone, Debug)]
pub struct PersonQuery {
    pub parts: Vec<NameWord>,
    pub cue: RequestCue,
    /// A title came first, so a lone name is a last name.
    pub titled: bool,
    /// "The manager", "a vet": a kind of person, and no name.
    pub generic: bool,
    /// The letters, if it seems to be spelled out.
    pub spelled: Option<String>,
    /// The digits, if it is a number.
    pub digits: Option<String>,
}

impl PersonQuery {
    /// Parses a request. `is_listed` keeps a word such as "An" or "IT" that would otherwise be skipped.
    pub fn read(text: &str, is_listed: impl Fn(&NameWord) -> bool) -> PersonQuery {
        let wanted = negation::split_negated(&words::split(text)).wanted;
        let (cue, said) = span(&wanted);
        let said = &said[..said.len().min(MAX_WORDS)];
        let is_spelled = is_spelled(said);
        let may_name =
            |word: &&Word| match word.is(SMALL_TALK) || word.is(PADDING) || word.is(FILLERS) {
                _ if is_spelled => word.text.len() <= 2 || !word.is(SMALL_TALK),
                true => {
                    word.is_capitalised()
                        && word.text.len() > 1
                        && is_listed(&NameWord::new(&word.text))
                }
                false => !word.is(TITLES) || is_listed(&NameWord::new(&word.text)),
            };
        let named: Vec<Word> = said.iter().filter(may_name).cloned().collect();
        let titled = said.is_at(0, TITLES);
        let parts = named.iter().map(|word| NameWord::new(&word.text));
        let is_extension = words::contains(&wanted, "extension");
        PersonQuery {
            parts: parts.filter(|part| !part.letters.is_empty()).collect(),
            cue: match cue {
                RequestCue::Bare
                    if titled || is_extension || words::contains(said, "please, por favor") =>
                {
                    RequestCue::Loose
                }
                cue => cue,
            },
            titled,
            generic: !is_spelled
                && said.is_at(0, "a an the my your someone somebody anyone whoever"),
            spelled: is_spelled.then(|| letters(&named)),
            digits: digits(said, is_extension),
        }
    }
}

/// The cue that was found, and the words after it that may hold the name.
fn span(all: &[Word]) -> (RequestCue, &[Word]) {
    let after = |cues: &str| {
        let starts =
            (0..all.len()).filter_map(|at| Some(at + words::starts_with(&all[at..], cues)?));
        let spans = starts.map(|start| until_end(&all[start..]));
        spans.rev().find(|span| !span.has_only("him her them it"))
    };
    // "Is Ann there?"
    let asked_after = || {
        let opens =
            |at: &usize| all[*at].is("is") && (*at == 0 || !all[at - 1].is("this it name that"));
        let span = until_end(&all[(0..all.len()).find(opens)? + 1..]);
        span.iter()
            .skip(1)
            .any(|word| word.is(WHEREABOUTS))
            .then_some(span)
    };
    let bare = words::after_leading(all, LEAD_INS);
    if let Some(span) = after(PLAIN_CUES) {
        (RequestCue::Plain, span)
    } else if is_spelled(bare) {
        (RequestCue::Bare, bare)
    } else if let Some(span) = asked_after().or_else(|| after(LOOSE_CUES)) {
        (RequestCue::Loose, span)
    } else if let Some(length) = words::starts_with(bare, INTRODUCTIONS) {
        (RequestCue::Introduction, &bare[length..])
    } else {
        (RequestCue::Bare, bare)
    }
}

fn until_end(words: &[Word]) -> &[Word] {
    let ends = |at: &usize| {
        let abbreviated = words[at - 1].is(TITLES) || words[at - 1].text.len() == 1;
        let is_letter = words[*at].text.len() == 1 && words[at - 1].text.len() == 1;
        (words[*at].gap.contains(['.', '?', '!']) && !abbreviated)
            || (words::opens(&words[*at..], ENDS) && !is_letter)
    };
    &words[..(1..words.len()).find(ends).unwrap_or(words.len())]
}

fn is_spelled(words: &[Word]) -> bool {
    let is_letter = |at: &usize| {
        let word = &words[*at];
        let is_scrap = word.text.len() == 2
            && !word.is("to in is my me it of on at an do no so we he if or be us ok hi");
        !word.is_figure() && (is_scrap || spelling::leading(&words[*at..]).is_some())
    };
    let letters = (0..words.len()).filter(is_letter).count();
    letters >= 3 && 2 * letters >= words.len()
}

/// A recogniser runs some letters together, and writes others as the words that they sound like.
fn letters(mut words: &[Word]) -> String {
    let mut letters = String::new();
    while let Some(first) = words.first() {
        let (text, length) = match spelling::leading(words) {
            Some(letter) => letter,
            None if first.is("and") => ("n".to_owned(), 1),
            None if first.is("our or all") => ("r".to_owned(), 1),
            None => (first.text.clone(), 1),
        };
        letters.push_str(&NameWord::new(&text).letters);
        words = &words[length..];
    }
    letters
}

fn digits(said: &[Word], is_extension: bool) -> Option<String> {
    let start = said.index_of("extension");
    let said = &said[start.map_or(0, |at| at + 1)..];
    let read =
        |words: &[Word]| Expect::default().read_as(AnswerKind::Digits, &words::written(words));
    // "Two tickets" is no extension.
    let is_number = |word: &Word| {
        word.is("oh o double triple hundred thousand and please")
            || read(std::slice::from_ref(word)).is_some()
    };
    (is_extension || said.iter().all(is_number)).then(|| read(said))?
}

/// Which of `count` options the words pick by position ("the second one"), counting from 0.
pub fn ordinal(text: &str, count: usize) -> Option<usize> {
    let mut said = words::split(text);
    said.retain(|word| !word.is("the please number option choice el la") && !word.is(FILLERS));
    let places = [
        "first 1 one former primero primera",
        "second 2 two segundo segunda",
        "third 3 three tercero tercera",
    ];
    match &said[..] {
        [word, rest @ ..] if rest.has_only("one person thing") => match word.is("last latter") {
            true => count.checked_sub(1),
            false => places.iter().take(count).position(|place| word.is(place)),
        },
        _ => None,
    }
}
