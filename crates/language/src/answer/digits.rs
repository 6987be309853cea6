//! Parses strings of digits and phone numbers, and groups them for reading back.

use std::ops::RangeInclusive;

use super::{Parsed, pronoun, spoken_numbers};
use crate::words::{self, Word, Words};
use crate::{Completeness, Expect, negation, speakable};

/// ITU-T E.164.
pub const MAX_PHONE_DIGITS: usize = 15;
const MIN_PHONE_DIGITS: usize = 7;

/// Words that may stand between the parts of one number.
const JOINERS: &str =
    "and then dash hyphen dot point space slash number is its the phone followed by okay yeah";
/// What a recogniser writes for a digit that it took for a word.
const SOUND_ALIKES: [(&str, &str); 4] = [
    ("won", "1"),
    ("to too", "2"),
    ("for fore", "4"),
    ("ate", "8"),
];

/// The ASCII digits of a text.
pub fn only(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

pub fn read_phone(words: &[Word], expect: &Expect) -> Option<Parsed> {
    read(words, &|digits| phone(digits, expect)).or_else(|| own_number(words, expect))
}

/// Whether any digit has been said.
pub fn holds_any(words: &[Word]) -> bool {
    spoken_numbers::convert(words).iter().any(Word::is_figure)
}

/// The digits that the caller gave last, with any corrections applied, if `accept` takes them.
pub fn read(words: &[Word], accept: &dyn Fn(&str) -> Option<Parsed>) -> Option<Parsed> {
    let mut groups: Vec<String> = Vec::new();
    let mut guessed = false;
    for attempt in words::attempts(&pronoun::resolved(words)) {
        let mut runs = runs(&attempt);
        let several = runs.len() > 1;
        runs.sort_by_key(|run| (accept(&run.concat()).is_some(), run.concat().len()));
        let Some(run) = runs.pop() else { continue };
        let rivalled = several && runs.iter().any(|other| accept(&other.concat()).is_some());
        (groups, guessed) = match amend(&groups, &run, accept) {
            Some(amended) => (amended, true),
            None => (run, rivalled),
        };
    }
    Some(accept(&groups.concat())?.guessed_if(guessed))
}

/// Replaces the end of `before` with `correction`. `None` if the caller started again.
fn amend(
    before: &[String],
    correction: &[String],
    accept: &dyn Fn(&str) -> Option<Parsed>,
) -> Option<Vec<String>> {
    let (old, new) = (before.concat(), correction.concat());
    let is_complete = |digits: &str| {
        accept(digits).is_some_and(|found| found.completeness <= Completeness::Likely)
    };
    if old.is_empty() || (new.len() >= old.len() && accept(&new).is_some()) || is_complete(&new) {
        return None;
    }
    let same_length = old.len().saturating_sub(new.len());
    let last_group = old.len() - before.last().map_or(0, String::len);
    let spliced = |kept: usize| vec![old[..kept].to_owned(), new.clone()];
    let mut splices = [same_length, last_group].into_iter().map(spliced);
    splices.find(|groups| accept(&groups.concat()).is_some())
}

/// Each unbroken run of figures.
pub fn runs(words: &[Word]) -> Vec<Vec<String>> {
    let words = spoken_numbers::convert(words);
    let alike = |word: &Word| word.look_up(SOUND_ALIKES);
    let only_digits = words
        .iter()
        .all(|word| word.is_figure() || alike(word).is_some());
    let mut runs = vec![Vec::new()];
    for (at, word) in words.iter().enumerate() {
        let Some(run) = runs.last_mut() else { break };
        let between = !run.is_empty() && words.get(at + 1).is_some_and(Word::is_figure);
        if word.is_figure() && (!spoken_numbers::is_ordinal(word) || between) {
            run.push(word.text.clone());
        } else if let Some(digit) = alike(word).filter(|_| only_digits || between) {
            run.push(digit.to_owned());
        } else if !word.is(JOINERS) {
            runs.push(Vec::new());
        }
    }
    runs.retain(|run| !run.is_empty());
    runs
}

/// The characters, if there are as many as the question allows.
pub fn sized(value: &str, expect: &Expect) -> Option<Parsed> {
    let count = value.chars().count();
    let most = expect.length.or(expect.max_length).unwrap_or(usize::MAX);

    (expect.length.unwrap_or(1).max(1)..=most)
        .contains(&count)
        .then(|| Parsed::new(value, Completeness::Whole).may_grow_if(count != most))
}

/// The digits, if they can be a telephone number as it is given in the site's country.
pub fn phone(digits: &str, expect: &Expect) -> Option<Parsed> {
    let count = digits.len();
    if expect.length.is_some() {
        return sized(digits, expect);
    }
    let most = expect
        .max_length
        .unwrap_or(MAX_PHONE_DIGITS)
        .min(MAX_PHONE_DIGITS);
    if !(MIN_PHONE_DIGITS.min(most)..=most).contains(&count) {
        return None;
    }
    let calling_code = expect.country.calling_code();
    let usual = usual_lengths(digits, calling_code);
    let is_known = calling_code.is_some() && usual.start() == usual.end();
    let is_local =
        count == 7 && matches!(calling_code, None | Some(1)) && !digits.starts_with(['0', '1']);
    let completeness = if count == most || (is_known && usual.contains(&count)) {
        Completeness::Whole
    } else if is_local || count >= *usual.end() {
        Completeness::Likely
    } else if count < *usual.start() {
        // North America has no numbers of eight or nine digits; elsewhere local ones vary.
        if calling_code == Some(1) {
            return None;
        }
        Completeness::Open
    } else {
        Completeness::Unclear
    };
    Some(Parsed::new(digits, completeness).guessed_if(!is_local && !usual.contains(&count)))
}

/// How long a full number is that starts as `digits` does.
fn usual_lengths(digits: &str, calling_code: Option<u16>) -> RangeInclusive<usize> {
    let trunk = digits.starts_with('0');
    match calling_code {
        _ if digits.starts_with("00") => 11..=MAX_PHONE_DIGITS,
        Some(1) if trunk => 11..=MAX_PHONE_DIGITS,
        None | Some(1) if digits.starts_with('1') => 11..=11,
        None if trunk => 10..=11,
        None | Some(1) => 10..=10,
        Some(44) if trunk => 11..=11,
        Some(33 | 61) if trunk => 10..=10,
        Some(34) if !digits.starts_with("34") => 9..=9,
        Some(91) if trunk => 11..=11,
        Some(91) if !digits.starts_with("91") => 10..=10,
        Some(55 | 81) => 10..=11,
        Some(_) => 8..=12,
    }
}

/// The caller ID, if the caller says "this number" or the like.
fn own_number(words: &[Word], expect: &Expect) -> Option<Parsed> {
    const OWN: &str = "this number, this one, this phone, this line, same number, same one, calling from, \
        calling you from, calling on, ringing from, phoning from, im on, i am on, im using, caller id, \
        your screen, your display";
    const OTHER: &str = "different, another, other, cant, cannot, wont, isnt, doesnt";
    let wanted = negation::split_negated(words).wanted;
    // "I'm on" starts many sentences, and "I'm calling from Acme" gives no number.
    let ends_phrase = |at: usize| {
        words::starts_with(&wanted[at..], OWN).is_some_and(|length| {
            let is_open = wanted[at + length - 1].is("from on using");
            !is_open || wanted[..at].has("one number phone line where what")
        })
    };
    let besides_one = wanted.iter().filter(|word| !word.is("one"));
    let is_asked = (0..wanted.len()).any(ends_phrase)
        && !words::contains(&wanted, OTHER)
        && !words::contains(&wanted, "not")
        && !holds_any(&Vec::from_iter(besides_one.cloned()));
    let number = expect.caller_number.as_ref().filter(|_| is_asked)?;

    // Caller ID is trusted, even at an unusual length.
    let anywhere = Expect {
        country: Default::default(),
        ..expect.clone()
    };
    phone(&only(number), &anywhere).map(|found| Parsed::new(found.value, Completeness::Likely))
}

/// Digits one by one, with a comma after each group.
pub fn in_groups(value: &str) -> String {
    // A choice is stored as its author wrote it.
    let digits = only(value);
    if digits.is_empty() {
        return value.to_owned();
    }
    let spaced = |group: &str| Vec::from_iter(group.chars().map(String::from)).join(" ");
    let groups: Vec<_> = speakable::groups(&digits).into_iter().map(spaced).collect();
    groups.join(", ")
}
