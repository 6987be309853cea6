//! What a caller may say at any prompt.

use serde::{Deserialize, Serialize};

use super::answer::words::{self, FILLERS, Word};

const COURTESIES: &str = "hi, hello, hey, oh, no, yes, yeah, okay, ok, well, look, sorry, im sorry, excuse me, please, just, \
    actually, thanks, thank you, now, right now, instead, for me, hola, perdon, por favor, \
    bonjour, sil vous plait, bitte, entschuldigung";
const ASKING: &str = "can i, could i, may i, can you, could you, would you, will you, i want to, i wanna, i want, i need to, \
    i need, id like to, i would like to, id like, id rather, i just want to, i just need to, let me, is there, \
    is it possible to, do you mind, would you mind, quiero, quisiera, puedo, puede, podria, me puede, \
    je voudrais, je veux, pouvez vous, ich mochte, konnen sie das, konnen sie";
const REACHING: &str = "speak to, speak with, talk to, talk with, put me through to, connect me to, connect me with, \
    transfer me to, get me, give me, get, have, hablar con, paseme con, pongame con, parler a, passez moi, mit";
const ARTICLES: &str =
    "a, an, the, your, real, live, actual, un, una, el, la, une, le, einem, einen, der";
/// These ask for a person even by themselves.
const STAFF: &str = "operator, human, human being, representative, receptionist, reception, front desk, switchboard, agent, \
    operador, operadora, recepcion, recepcionista, agente, operateur, standardiste, accueil, laccueil, \
    conseiller, mitarbeiter, zentrale, empfang";
/// These do so only after "speak to" or "a real".
const ANYBODY: &str = "person, someone, somebody, anyone, anybody, member of staff, staff member, persona, alguien, quelquun, jemandem, menschen";
const AFTER_ANYBODY: &str =
    "there, else, real, i can talk to, i can speak to, i could talk to, i could speak to, sprechen";
const REPEATS: &str = "repeat, repeat that, repeat it, repeat that again, repeat the question, repeat the options, \
    repeat the menu, repeat yourself, repeating that, say that again, say it again, say again, say that one more time, \
    come again, one more time, once more, again, hear that again, pardon, pardon me, i beg your pardon, what, what was that, \
    what did you say, what was the question, what were the options, i didnt catch that, i didnt hear that, i didnt hear you, \
    i didnt get that, i missed that, repita, repitalo, repetir, repetirlo, otra vez, como dice, mande, \
    repetez, repeter, wiederholen, wiederholen sie das, noch einmal, nochmal, wie bitte";

/// A command that counts only when it is all that was said.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Operator,
    Repeat,
}

impl Command {
    pub fn read(text: &str) -> Option<Command> {
        let all = words::split(text);
        if text.ends_with('?') && matches!(&all[..], [word] if word.is("sorry huh perdon como")) {
            return Some(Command::Repeat);
        }
        // "Operator! Operator!" and "I missed that, say it again" are one command.
        let (mut rest, mut found) = (words::after_leading(&all, COURTESIES), None);
        while !rest.is_empty() {
            let (command, after) = leading(rest)?;
            if *found.get_or_insert(command) != command {
                return None;
            }
            rest = words::after_leading(after, COURTESIES);
        }
        found
    }

    /// Whether a flow's author is writing about it.
    pub fn is_mentioned(self, text: &str) -> bool {
        let words = words::split(text);
        match self {
            Command::Operator => {
                words::contains(&words, STAFF)
                    || words::contains(&words, "a person, real person")
                    || Command::read(text) == Some(self)
            }
            Command::Repeat => {
                Command::read(text) == Some(self)
                    || words::contains(&words, "repeat, repeated, hear it again")
            }
        }
    }
}

/// The command that the words start with, and what follows it.
fn leading(words: &[Word]) -> Option<(Command, &[Word])> {
    let polite = words::after_leading(words::after_leading(words, ASKING), "please, just");
    for words in [words, polite] {
        if let Some(length) = words::starts_with(words, REPEATS) {
            return Some((Command::Repeat, &words[length..]));
        }
    }
    let reached = words::after_leading(polite, REACHING);
    let whom = words::after_leading(reached, ARTICLES);
    let is_wanted = reached.len() < words.len()
        || words::contains(&reached[..reached.len() - whom.len()], "real, live, actual");
    let length = words::starts_with(whom, STAFF)
        .or(words::starts_with(whom, ANYBODY).filter(|_| is_wanted))?;
    Some((
        Command::Operator,
        words::after_leading(&whom[length..], AFTER_ANYBODY),
    ))
}

/// Words that may come between a denial and what it denies: "I don't think it's really an emergency".
const BRIDGES: &str = "a an the any really very that so too exactly quite super terribly particularly real big such much of \
    having have had has got been be is its it this thats hes shes im were was he she i you theres there think feel feeling like \
    say call in es una un muy nada tengo une tres de ein";
const DENIALS: &str = "not no never nothing non without hardly dont doesnt didnt wouldnt nobody sin pas sans kein keine nicht";
const SUPPOSING: &str = "case history";
const LONG_AGO: &str = "last year, last month, last week, years ago, year ago, months ago, month ago, weeks ago, week ago";
/// After "emergency" or "urgent", these make it the name of a thing.
const THINGS: &str = "contact contacts number numbers line exit exits room services fund funds fee fees hours care policy lighting kit";
const ENQUIRIES: &str = "do does what whats where how are";

/// Phrases that count wherever they come in an answer, unless they are denied or long past.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Phrases(Vec<(String, Vec<Word>)>);

impl From<Vec<String>> for Phrases {
    fn from(written: Vec<String>) -> Phrases {
        let phrases = written.into_iter().map(|phrase| {
            let words = plain_words(&phrase);
            (phrase, words)
        });
        Phrases(phrases.filter(|(_, words)| !words.is_empty()).collect())
    }
}

impl From<Phrases> for Vec<String> {
    fn from(phrases: Phrases) -> Vec<String> {
        phrases.0.into_iter().map(|(phrase, _)| phrase).collect()
    }
}

/// With one spelling for "isn't" and "not", and one for "cannot" and "can't".
fn plain_words(text: &str) -> Vec<Word> {
    let mut plain: Vec<Word> = Vec::new();
    for mut word in words::split(text) {
        match (word.text.as_str(), plain.last_mut()) {
            ("not", Some(last)) if last.text == "can" => last.text = "cant".to_owned(),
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

impl Phrases {
    /// Each place where one comes, with the phrase as the site wrote it.
    fn places<'a>(
        &'a self,
        said: &[Word],
    ) -> impl Iterator<Item = (&'a str, std::ops::Range<usize>)> {
        let same = |said: &Word, wanted: &Word| {
            said.text
                .strip_prefix(&wanted.text)
                .is_some_and(|rest| ["", "s"].contains(&rest))
        };
        self.0.iter().flat_map(move |(phrase, wanted)| {
            let fits = move |(_, stretch): &(usize, &[Word])| {
                stretch
                    .iter()
                    .zip(wanted)
                    .all(|(said, wanted)| same(said, wanted))
            };
            let found = said.windows(wanted.len()).enumerate().filter(fits);
            found.map(|(at, _)| (phrase.as_str(), at..at + wanted.len()))
        })
    }

    /// The first that the caller says is so. "What do I do if …" counts, since it is seldom asked idly.
    pub fn stated(&self, text: &str) -> Option<&str> {
        let said = plain_words(text);
        let mut places = self.places(&said);
        places
            .find(|(_, place)| is_stated(&said, place, SUPPOSING))
            .map(|(phrase, _)| phrase)
    }

    /// As [`Phrases::stated`], but not after "if", nor in an enquiry such as "do you take emergency cases?".
    pub fn claimed(&self, text: &str) -> Option<&str> {
        let said = plain_words(text);
        let is_claimed = |place: &std::ops::Range<usize>| {
            let start = (0..=place.start)
                .rfind(|at| said[*at].starts_clause())
                .unwrap_or(0);
            let is_thing = said
                .get(place.end)
                .is_some_and(|next| next.is(THINGS) && !next.starts_clause());
            is_stated(&said, place, "if whether case") && !is_thing && !said[start].is(ENQUIRIES)
        };
        let mut places = self.places(&said);
        places
            .find(|(_, place)| is_claimed(place))
            .map(|(phrase, _)| phrase)
    }

    /// Whether one of them is all that was said, as in "this is an emergency".
    pub fn said_alone(&self, text: &str) -> bool {
        let said = plain_words(text);
        self.places(&said).any(|(_, place)| {
            let others = said[..place.start].iter().chain(&said[place.end..]);
            others
                .into_iter()
                .all(|word| word.is(BRIDGES) || word.is("please help hello hi"))
        })
    }

    /// Whether a flow's author is writing about this one of them, or with `None` about any.
    pub fn is_mentioned(&self, phrase: Option<&str>, text: &str) -> bool {
        let said = plain_words(text);
        self.places(&said)
            .any(|(found, _)| phrase.is_none_or(|phrase| phrase == found))
    }
}

fn is_stated(said: &[Word], place: &std::ops::Range<usize>, supposing: &str) -> bool {
    let end = (place.end..said.len())
        .find(|at| said[*at].starts_clause() || said[*at].is("and but since"));
    if words::contains(&said[place.end..end.unwrap_or(said.len())], LONG_AGO) {
        return false;
    }
    let mut at = place.start;
    while at > 0 && !said[at].starts_clause() {
        at -= 1;
        let (word, before) = (&said[at], at.checked_sub(1).map(|at| &said[at]));
        if word.is(DENIALS) {
            // "No he's choking" has lost its comma.
            let answers = word.is("no")
                && (said[at + 1].is("hes shes im its it he she i this theres not cant no"));
            return answers;
        } else if word.is(supposing) {
            // "I'm not sure if it's an emergency" may well be one.
            return before.is_some_and(|word| word.is("sure know wonder wondering"));
        } else if !word.is(BRIDGES) && !before.is_some_and(|word| word.is("a an")) {
            break;
        }
    }
    true
}
