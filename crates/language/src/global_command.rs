//! Global commands, which a caller may say at any prompt: "operator" and "repeat that".

use crate::words::{self, Word};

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
pub(super) const STAFF: &str = "operator, human, human being, representative, receptionist, reception, front desk, switchboard, agent, \
    operador, operadora, recepcion, recepcionista, agente, operateur, standardiste, accueil, laccueil, \
    conseiller, mitarbeiter, zentrale, empfang";
/// These do so only after "speak to" or "a real".
const ANYBODY: &str = "person, someone, somebody, anyone, anybody, member of staff, staff member, persona, alguien, quelquun, jemandem, menschen";
const AFTER_ANYBODY: &str =
    "there, else, real, i can talk to, i can speak to, i could talk to, i could speak to, sprechen";
pub(super) const REPEATS: &str = "repeat, repeat that, repeat it, repeat that again, repeat the question, repeat the options, \
    repeat the menu, repeat yourself, repeating that, say that again, say it again, say again, say that one more time, \
    come again, one more time, hear that again, pardon, pardon me, i beg your pardon, what was that, \
    what did you say, what was the question, what were the options, i didnt catch that, i didnt hear that, i didnt hear you, \
    i didnt get that, i missed that, repita, repitalo, repetir, repetirlo, otra vez, como dice, mande, \
    repetez, repeter, wiederholen, wiederholen sie das, noch einmal, nochmal, wie bitte";
/// These ask for a repeat only with nothing around them.
const BARE_REPEATS: &str = "what, again, once more";

/// A command that counts only when it is all that was said.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalCommand {
    Operator,
    Repeat,
}

impl GlobalCommand {
    pub fn read(text: &str) -> Option<GlobalCommand> {
        let all = words::split(text);
        if text.ends_with('?') && matches!(&all[..], [word] if word.is("sorry huh perdon como")) {
            return Some(GlobalCommand::Repeat);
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

    /// Whether an author's text, such as an intent, is about this command.
    pub fn is_mentioned(self, text: &str) -> bool {
        let words = words::split(text);
        match self {
            GlobalCommand::Operator => {
                words::contains(&words, STAFF)
                    || words::contains(&words, "a person, real person")
                    || GlobalCommand::read(text) == Some(self)
            }
            GlobalCommand::Repeat => {
                GlobalCommand::read(text) == Some(self)
                    || words::contains(&words, "repeat, repeated, hear it again")
            }
        }
    }
}

/// The command that the words start with, and what follows it.
fn leading(words: &[Word]) -> Option<(GlobalCommand, &[Word])> {
    let polite = words::after_leading(words::after_leading(words, ASKING), "please, just");
    for words in [words, polite] {
        if let Some(length) =
            words::starts_with(words, REPEATS).max(words::starts_with(words, BARE_REPEATS))
        {
            return Some((GlobalCommand::Repeat, &words[length..]));
        }
    }
    let reached = words::after_leading(polite, REACHING);
    let whom = words::after_leading(reached, ARTICLES);
    let is_wanted = reached.len() < words.len()
        || words::contains(&reached[..reached.len() - whom.len()], "real, live, actual");
    let length = words::starts_with(whom, STAFF)
        .or(words::starts_with(whom, ANYBODY).filter(|_| is_wanted))?;
    Some((
        GlobalCommand::Operator,
        words::after_leading(&whom[length..], AFTER_ANYBODY),
    ))
}
