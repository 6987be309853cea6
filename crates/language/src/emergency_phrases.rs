//! Finds a site's emergency phrases in what a caller says. In doubt, a phrase counts.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::words::{self, FILLERS, Word, Words};

/// What a `*` in a phrase stands for, at most.
const MAX_SKIPPED_WORDS: usize = 3;
/// These may come between any two words of a phrase: "doesn't seem to be breathing".
const ASIDES: &str = "really even actually just quite very so fully still seem seems appear appears to be been being";
/// What "someone" in a phrase stands for.
const SOMEONE: &str = "someone somebody he hes she shes him her husband wife partner boyfriend girlfriend son daughter baby \
    child kid toddler boy girl mother mum mom father dad brother sister grandma grandmother grandpa grandad grandfather \
    aunt uncle friend neighbour neighbor colleague man woman lady guy person patient";

/// Words that may come between a denial and what it denies: "I don't think it's really an emergency".
const BRIDGES: &str = "a an the any really very that so too exactly quite super terribly particularly real big such much of \
    having have had has got been be is its it this thats hes shes im were was he she i you theres there think feel feeling like \
    say call in es una un muy nada tengo une tres de ein";
const DENIALS: &str = "not no never nothing non without hardly dont doesnt didnt wouldnt nobody sin pas sans kein keine nicht";
/// A denial reaches past one of these only by way of one of [`OPINIONS`]. Otherwise a comma has been lost.
const SUBJECTS: &str = "he hes she shes i im it its this thats theres";
const OPINIONS: &str = "think feel like say call that";
/// "I've never had chest pain like this" denies nothing.
const COMPARISONS: &str = "like this, like that, like it, this bad, that bad, so bad, as bad, this badly, so badly, \
    this strong, this severe, this long, so much, this much, before, until, till";

const LONG_AGO: &str = "last year, last month, last week, years ago, year ago, months ago, month ago, weeks ago, week ago";
const AMOUNTS: &str = "about around over nearly almost a few couple of some several many one two three four five six seven \
    eight nine ten eleven twelve fifteen twenty";
/// After something long past, these bring it into the present.
const ONCE_MORE: &str = "again same now still another worse today tonight back";

/// After any phrase, these make it a topic or a figure of speech. None may be a likely start of a new clause.
const TOPICS: &str = "safety, hazard, hazards, collar, collars, chain, prevention, awareness, drill, drills, extinguisher, \
    extinguishers, detector, detectors, insurance, leaflet, leaflets, poster, posters, regulations, test, tests, of luck, \
    of genius, to emails, to my email, to my emails, to my messages";
/// After "emergency" or "urgent", these make it the name of a thing.
const THINGS: &str = "contact contacts number numbers line exit exits room fund funds fee fees hours policy kit light lights \
    lighting lamp lamps sign signs door doors brake brakes button cord generator plan plans planning procedure procedures \
    training tax savings supplies";
const ENQUIRIES: &str = "do does what whats where how are";
/// With one of these, what opens like an enquiry is about the caller's own trouble.
const OWN_TROUBLE: &str = "its, it is, this is, thats, theres, there is, ive, i have, i need, im, i am, weve, we have, we need, \
    my, me, us, our, hes, shes, happened";

/// One word of a phrase.
#[derive(Clone, Debug)]
struct PhraseWord {
    /// Written with `/` between them.
    choices: Vec<String>,
    /// A `*` comes before it.
    is_loose: bool,
}

impl PhraseWord {
    fn choice(&self, said: &Word) -> Option<&str> {
        let fits = |choice: &&str| match *choice {
            "someone" => said.is(SOMEONE) || said.text.strip_suffix('s').is_some_and(is_someone),
            _ => matches!(said.text.strip_prefix(choice), Some("" | "s")),
        };
        self.choices.iter().map(String::as_str).find(fits)
    }
}

fn is_someone(text: &str) -> bool {
    SOMEONE.split_ascii_whitespace().any(|word| word == text)
}

/// Phrases that count wherever they come in an answer, unless they are denied or long past.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct EmergencyPhrases(Vec<(String, Vec<PhraseWord>)>);

impl From<Vec<String>> for EmergencyPhrases {
    fn from(written: Vec<String>) -> EmergencyPhrases {
        let phrases = written.into_iter().map(|phrase| {
            let mut slots: Vec<PhraseWord> = Vec::new();
            for word in plain_words(&phrase) {
                match slots.last_mut().filter(|_| word.gap.contains('/')) {
                    Some(slot) => slot.choices.push(word.text),
                    None => slots.push(PhraseWord {
                        is_loose: word.gap.contains('*'),
                        choices: vec![word.text],
                    }),
                }
            }
            (phrase, slots)
        });
        EmergencyPhrases(phrases.filter(|(_, slots)| !slots.is_empty()).collect())
    }
}

impl From<EmergencyPhrases> for Vec<String> {
    fn from(phrases: EmergencyPhrases) -> Vec<String> {
        phrases.0.into_iter().map(|(phrase, _)| phrase).collect()
    }
}

/// Tokenises, with one spelling for "isn't" and "not", and one for "cannot" and "can't".
fn plain_words(text: &str) -> Vec<Word> {
    let mut plain: Vec<Word> = Vec::new();
    for mut word in words::split(text) {
        match (word.text.as_str(), plain.last_mut()) {
            ("not", Some(last)) if last.text == "can" && !word.starts_clause() => {
                last.text = "cant".to_owned()
            }
            _ if word.is(FILLERS) => {}
            (text, _) => {
                match text {
                    "isnt" | "arent" | "aint" | "wasnt" | "hasnt" | "havent" => {
                        word.text = "not".to_owned()
                    }
                    "cannot" => word.text = "cant".to_owned(),
                    _ => {}
                }
                plain.push(word);
            }
        }
    }
    plain
}

/// Where a phrase comes, and which of its choices were said.
struct PhraseMatch {
    words: Range<usize>,
    wording: String,
}

/// The match of a phrase that begins exactly at `at`.
fn match_at(slots: &[PhraseWord], said: &[Word], at: usize) -> Option<PhraseMatch> {
    let (slot, rest) = slots.split_first()?;
    let choice = slot.choice(said.get(at)?)?;
    let Some(next) = rest.first() else {
        return Some(PhraseMatch {
            words: at..at + 1,
            wording: choice.to_owned(),
        });
    };
    let is_skippable = |at: &usize| {
        let (word, after) = (&said[*at], &said[*at + 1]);
        (word.is(ASIDES) || next.is_loose && !word.is(DENIALS))
            && !word.starts_clause()
            && !after.starts_clause()
    };
    let skipped = (at + 1..said.len() - 1)
        .take(MAX_SKIPPED_WORDS)
        .take_while(is_skippable);
    let mut starts = [at].into_iter().chain(skipped);
    let tail = starts.find_map(|before| match_at(rest, said, before + 1))?;
    let gap = if next.is_loose { " … " } else { " " };
    Some(PhraseMatch {
        words: at..tail.words.end,
        wording: format!("{choice}{gap}{}", tail.wording),
    })
}

impl EmergencyPhrases {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn matches(&self, said: &[Word]) -> impl Iterator<Item = PhraseMatch> {
        self.0.iter().flat_map(move |(_, slots)| {
            (0..said.len()).filter_map(move |at| match_at(slots, said, at))
        })
    }

    /// The first phrase that the caller states as true. "What do I do if …" counts, since it is seldom asked idly.
    pub fn stated(&self, text: &str) -> Option<String> {
        let said = plain_words(text);
        let mut places = self.matches(&said);
        let found = places.find(|place| is_stated(&said, &place.words, ""));
        found.map(|place| place.wording)
    }

    /// Whether one is stated, but not after "if", nor in an enquiry such as "do you take emergency cases?".
    pub fn is_claimed(&self, text: &str) -> bool {
        let said = plain_words(text);
        self.matches(&said).any(|PhraseMatch { words: place, .. }| {
            let start = (0..=place.start)
                .rfind(|at| said[*at].starts_clause() || said[*at].is("but because"))
                .unwrap_or(0);
            let is_enquiry =
                said[start].is(ENQUIRIES) && !words::contains(&said[start..place.end], OWN_TROUBLE);
            let next = rest_of_clause(&said, place.end).first();
            is_stated(&said, &place, "if whether case")
                && !is_enquiry
                && !next.is_some_and(|next| next.is(THINGS))
        })
    }

    /// Whether one of them is all that was said, as in "this is an emergency".
    pub fn said_alone(&self, text: &str) -> bool {
        let said = plain_words(text);
        self.matches(&said).any(|PhraseMatch { words: place, .. }| {
            let mut others = said[..place.start].iter().chain(&said[place.end..]);
            others.all(|word| word.is(BRIDGES) || word.is("please help hello hi"))
        })
    }

    /// Whether an author's text holds this wording, or with `None` any of the phrases.
    pub fn is_mentioned(&self, wording: Option<&str>, text: &str) -> bool {
        let said = plain_words(text);
        self.matches(&said)
            .any(|place| wording.is_none_or(|wording| wording == place.wording))
    }
}

fn rest_of_clause(said: &[Word], at: usize) -> &[Word] {
    let length = said[at..].iter().position(Word::starts_clause);
    &said[at..length.map_or(said.len(), |length| at + length)]
}

fn is_stated(said: &[Word], place: &Range<usize>, supposing: &str) -> bool {
    let rest = rest_of_clause(said, place.end);
    if words::opens(rest, TOPICS) || is_long_past(said, place) {
        return false;
    }
    // In "he's not, he's not breathing", the first "not" is a false start.
    let is_deniable = !said[place.start].is("not no cant wont dont doesnt")
        && !words::contains(rest, COMPARISONS);
    let mut at = place.start;
    while at > 0 && !said[at].starts_clause() {
        at -= 1;
        let (word, before) = (&said[at], at.checked_sub(1).map(|at| &said[at]));
        let between = &said[at + 1..=place.start];
        let subject = between.index_of(SUBJECTS);
        if word.is(DENIALS) {
            let reaches = subject.is_none_or(|at| between[..at].has(OPINIONS));
            let is_cry = word.is("no") && before.is_some_and(|word| word.is("oh no god"));
            return !is_deniable || !reaches || is_cry;
        } else if word.is(supposing) {
            // "I'm not sure if it's an emergency" may well be one.
            return before.is_some_and(|word| word.is("sure know wonder wondering"));
        } else if word.is("case history") {
            return subject.is_some();
        } else if !word.is(BRIDGES) && !before.is_some_and(|word| word.is("a an")) {
            break;
        }
    }
    true
}

/// True only if the time can refer to nothing but the phrase, as in "I had a heart attack two years ago".
fn is_long_past(said: &[Word], place: &Range<usize>) -> bool {
    let lead = &said[place.start.saturating_sub(3)..=place.start];
    let is_past = said[place.start].text.ends_with("ed") || lead.has("had was were took");
    let rest = rest_of_clause(said, place.end);
    let amount = rest
        .iter()
        .take_while(|word| word.is(AMOUNTS) || word.is_figure());
    let when = &rest[amount.count()..];
    let is_dated = words::starts_with(when, LONG_AGO)
        .is_some_and(|length| when.get(length).is_none_or(|next| next.is("and but so")));
    is_past && is_dated && !said[place.end..].has(ONCE_MORE)
}
