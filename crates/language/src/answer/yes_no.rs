//! Parses a yes or a no, whether plain or implied.

use super::Parsed;
use crate::Completeness;
use crate::words::{self, Word, Words};

const YES: &str = "yes, yeah, yea, yep, yup, yeap, ya, yah, aye, affirmative, uh huh, mm hmm, mhm";
const NO: &str = "no, nope, nah, naw, nay, negative, negatory, uh uh";
/// Agreement that a "not" reverses.
const AGREES: &str = "correct, right, true, truth, accurate, exactly, precisely, agree, agreed, confirm, \
    confirmed, approve, approved, accept, fact, facts, valid, good, great, fine, perfect, lovely, works, \
    go ahead, go for it, do it, please do, id like, i would like, id love, i would love, thats it, \
    that is it, thats the one, you got it, think so, believe so, guess so, suppose so, the case, makes sense";
/// Agreement that yields to anything else: "okay, no", "absolutely wrong".
const ASSENTS: &str = "ok, okay, alright, all right, sure, certainly, definitely, absolutely, of course, indeed, \
    totally, positive, roger, you bet, by all means, for sure, gladly, naturally, sure thing";
const DISAGREES: &str = "wrong, incorrect, false, falsehood, untrue, inaccurate, invalid, mistaken, mistake, \
    erroneous, disagree, decline, refuse, deny, denied, reject, a lie, ill pass, forget it, nevermind";
const NEGATIONS: &str = "not, never, dont, doesnt, didnt, isnt, wasnt, arent, wont, wouldnt, cant, cannot, \
    havent, hasnt, aint, shouldnt";
/// Idioms whose "no" or "not" does not refuse.
const AGREEING_IDIOMS: &str = "no problem, no worries, no doubt, why not, dont mind, do not mind, not a problem, \
    without a doubt";
const REFUSING_IDIOMS: &str = "im good, im fine, im all set, by no means";
const UNDECIDED: &str = "maybe, perhaps, possibly, possibility, might, unsure, uncertain, undecided, depends, either, \
    both, dunno, no idea, no clue, no opinion, no preference, could be, who knows, yes and no, yes or no";
/// A negation before one of these says that the caller cannot answer.
const KNOWING: &str = "know sure certain positive confident idea clue knowledge remember recall say tell answer \
    decide decided understand hear catch foggiest faintest care clear information";
const ASKING: &str = "what is, whats, what do, what did, pardon, who, why do, how, which, can you, could you, is it, is that, do you, are you, do i";
const SHORT_YES: &str = "i do, i am, it is, i have, i did, i will, i would, i can, we do, we are, it was, it does, please";

/// Keys 1 and 2.
pub fn from_keys(keys: &str) -> Option<Parsed> {
    match keys {
        "1" => Some(Parsed::new("yes", Completeness::Whole)),
        "2" => Some(Parsed::new("no", Completeness::Whole)),
        _ => None,
    }
}

/// Whether the words hold an outright yes or no.
pub fn is_plain(words: &[Word]) -> bool {
    words::contains(words, YES) || words::contains(words, NO)
}

/// How firmly a clause answers. Later variants outweigh earlier ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Assent,
    Implied,
    Undecided,
    Plain,
}

/// The caller's last plain yes or no; failing that, what the rest implies.
pub fn read(words: &[Word]) -> Option<Parsed> {
    let retracts =
        |word: &Word| word.is("wait mean") || (word.is("actually") && word.starts_clause());
    let last_try = words.iter().rposition(retracts).map(|at| &words[at + 1..]);
    let (strength, agrees) = last_try
        .and_then(classify_clause)
        .or_else(|| classify_clause(words))?;
    let opens = words::after_leading(words, "oh, well");
    if strength == Strength::Undecided
        || (strength < Strength::Plain && words::opens(opens, ASKING))
    {
        return None;
    }
    let bare = [YES, NO, "please, thanks, thank you, correct"].join(",");
    let completeness = match words::after_leading(opens, &bare) {
        [] => Completeness::Whole,
        _ => Completeness::Likely,
    };
    // A lone "right" may be a direction, or only the start of a sentence.
    let is_lone_right = matches!(words, [word] if word.is("right"));
    Some(Parsed::new(if agrees { "yes" } else { "no" }, completeness).guessed_if(is_lone_right))
}

fn classify_clause(words: &[Word]) -> Option<(Strength, bool)> {
    let mut signs = Vec::new();
    let mut negated = false;
    let mut at = 0;
    while at < words.len() {
        let rest = &words[at..];
        negated &= !(rest[0].starts_clause() || rest[0].is("but"));
        // "No, problem solved" holds no idiom.
        let clause = words::first_clause(rest);
        let phrase = |phrases| words::starts_with(clause, phrases);
        let cannot_say = || clause.iter().skip(1).take(4).any(|word| word.is(KNOWING));
        let (length, sign) = if let Some(length) = phrase(UNDECIDED) {
            // "Not sure if it's a yes" and "maybe yes" stay undecided.
            (length.max(clause.len()), Some((Strength::Undecided, false)))
        } else if let Some(length) = phrase(AGREEING_IDIOMS) {
            (length, Some((Strength::Implied, true)))
        } else if let Some(length) = phrase(REFUSING_IDIOMS) {
            (length, Some((Strength::Implied, false)))
        } else if (phrase(NEGATIONS).is_some()
            || rest[0].is("unable")
            || (at > 0 && words[at - 1].is("have") && rest[0].is("no")))
            && cannot_say()
        {
            (clause.len(), Some((Strength::Undecided, false)))
        } else if let Some(length) = phrase(NEGATIONS) {
            negated = true;
            (length, Some((Strength::Implied, false)))
        } else if let Some(length) = phrase(YES) {
            (length, Some((Strength::Plain, !negated)))
        } else if let Some(length) = phrase(NO) {
            // In "yes, I have no insurance" the "no" belongs to its noun.
            let qualifies = clause.len() > 1
                && at > 0
                && words[at - 1].is("have has had got is are theres with");
            let strength = if qualifies {
                Strength::Assent
            } else {
                Strength::Plain
            };
            (length, Some((strength, false)))
        } else if let Some(length) = phrase(ASSENTS) {
            (length, Some((Strength::Assent, true)))
        } else if let Some(length) = phrase(DISAGREES) {
            (length, Some((Strength::Implied, negated)))
        } else if let Some(length) = phrase(AGREES) {
            // "Good morning" and "right now" agree to nothing.
            let greets = rest.is_at(1, "morning afternoon evening day bye now away");
            (length, (!greets).then_some((Strength::Implied, !negated)))
        } else {
            let is_all =
                phrase(SHORT_YES) == Some(words.len() - at) && (at == 0 || rest[0].starts_clause());
            (1, is_all.then_some((Strength::Assent, true)))
        };
        signs.extend(sign);
        at += length;
    }
    // Doubt that follows a plain answer takes it back: "yes, well, maybe".
    let last_doubt = signs
        .last()
        .filter(|(strength, _)| *strength == Strength::Undecided);
    last_doubt
        .or_else(|| signs.iter().max_by_key(|(strength, _)| *strength))
        .copied()
}
