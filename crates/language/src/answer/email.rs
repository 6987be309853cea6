//! Parses a spoken email address, and spells it for reading back.

use super::{Parsed, spelling, spoken_numbers};
use crate::Completeness;
use crate::words::{self, Word};

const LEAD_INS: &str = "its, it is, thats, that is, my email, my e mail, the email, my address, email, address, is, \
    okay, ok, yes, yeah, sure, so, you can reach me at, you can email me at, email me at, send it to";
const MARKS: [(&str, char); 5] = [
    ("at", '@'),
    ("dot period point", '.'),
    ("underscore", '_'),
    ("dash hyphen minus", '-'),
    ("plus", '+'),
];
/// Domains that everyone knows, so that they are read back as words.
const FAMILIAR: &str = "gmail yahoo hotmail outlook icloud com org net gov";

/// Remarks that callers make in the middle of an address.
const ASIDES: &str = "all one word, all in one word, as one word, one word, all together, all lower case, all lowercase, \
    all in lower case, all in lowercase, lower case, lowercase, no spaces, no space, with no spaces, no caps, no capitals, no dots";
/// What may follow a "no" or a "sorry" that takes nothing back.
const NO_CORRECTIONS: &str =
    "about, for, thats it, thats all, thats right, problem, worries, thanks, thank you, its long";

/// The address that the caller gave last, in lower case. One that was retracted is never used.
pub fn read(words: &[Word]) -> Option<Parsed> {
    let is_at = |word: &Word| word.is("at") || word.gap.contains('@');
    let mut settled: Vec<Word> = Vec::new();
    let mut guessed = false;
    for attempt in words::attempts(&without_asides(words)) {
        let is_whole = address(&attempt).is_some();
        if !is_whole && words::opens(&attempt, NO_CORRECTIONS) {
            continue;
        }
        // "No, at yahoo dot com" keeps the part before the "at".
        let rest = words::after_leading(&attempt, "its, it is, thats");
        let user = (settled.iter().rposition(is_at))
            .filter(|_| !is_whole && rest.first().is_some_and(is_at));
        guessed = user.is_some();
        settled = match user {
            Some(length) => [&settled[..length], rest].concat(),
            None => attempt,
        };
    }
    Some(address(&settled)?.guessed_if(guessed))
}

fn without_asides(words: &[Word]) -> Vec<Word> {
    // The "lowercase" of "lowercase@example.com" is no aside.
    let is_apart = |at: usize| at == 0 || words.get(at).is_none_or(|word| word.gap.contains(' '));
    let (mut kept, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let aside = words::starts_with(&words[at..], ASIDES)
            .filter(|length| is_apart(at) && is_apart(at + length));
        if aside.is_none() {
            kept.push(words[at].clone());
        }
        at += aside.unwrap_or(1);
    }
    kept
}

/// The address in one attempt, written or spoken.
fn address(words: &[Word]) -> Option<Parsed> {
    let is_written = |at: usize| {
        words
            .get(at)
            .is_some_and(|word| !word.gap.is_empty() && !word.gap.contains(' '))
    };
    let body = words::after_leading(words, LEAD_INS);
    // The "ok" of "ok@example.com" is no lead-in.
    let start = (0..=words.len() - body.len())
        .rev()
        .find(|at| *at == 0 || !is_written(*at))?;
    let words = spoken_numbers::among_letters(&words[start..]);
    let mut address = String::new();
    let mut rest = words.as_slice();
    while let Some(word) = rest.first() {
        let is_complete = address
            .split_once('@')
            .is_some_and(|(_, domain)| domain.contains('.') && !domain.ends_with('.'));
        let mark = word.look_up(MARKS).filter(|_| word.gap.contains(' '));
        if is_complete && word.gap.contains(' ') && mark != Some('.') && word.text.len() > 1 {
            break;
        }
        // The recogniser puts hyphens between spelled letters.
        let between_letters = word.gap == "-" && word.text.len() == 1;
        if !address.is_empty()
            && !between_letters
            && (word.gap.contains('@') || !word.gap.contains(' '))
        {
            address.extend(word.gap.chars().filter(|c| "@._-+".contains(*c)));
        }
        let spelled = spelling::leading(rest).filter(|(_, length)| *length > 1);
        let (text, length) = mark
            .map(|mark| (mark.to_string(), 1))
            .or(spelled)
            .unwrap_or((word.text.clone(), 1));
        address.push_str(&text);
        rest = &rest[length..];
    }
    let (user, domain) = address.split_once('@')?;
    let (_, top) = domain.rsplit_once('.')?;
    let is_valid = address.is_ascii()
        && !domain.contains(['@', '_', '+'])
        && user
            .split('.')
            .chain(domain.split('.'))
            .all(|part| !part.is_empty())
        && top.len() >= 2
        && top.chars().all(|c| c.is_ascii_alphabetic());
    // ".co" may yet be ".co.uk".
    is_valid.then(|| Parsed::new(&address, Completeness::Likely).may_grow_if(top.len() == 2))
}

/// Spells the address out, except for well-known domains.
pub fn in_words(value: &str) -> String {
    let part = |word: &Word| {
        let mark = MARKS.iter().find(|(_, mark)| word.gap.contains(*mark));
        let name = mark
            .and_then(|(names, _)| names.split(' ').next())
            .map(|name| format!("{name} "));
        let said = if word.is(FAMILIAR) {
            word.text.clone()
        } else {
            spelling::letter_by_letter(&word.text)
        };
        name.unwrap_or_default() + &said
    };
    words::split(value)
        .iter()
        .map(part)
        .collect::<Vec<_>>()
        .join(", ")
}
