//! Negation scope: separates what a caller asks for from what they rule out.

use crate::words::{self, Word, Words};

/// Phrases that rule out what follows them. "I can't log in" and "it's not working" rule out nothing.
const REFUSALS: &str = "dont want, do not want, dont wanna, dont need, do not need, dont wish, do not wish, didnt want, \
    didnt ask for, didnt say, dont mean, didnt mean, no need, not interested in, not looking, not trying, not calling, \
    not here, not about, isnt about, rather not, instead of, rather than, anything but, other than, never mind, \
    nothing to do with, no longer need, no longer want, never asked to, never asked for, never asked you to, \
    never wanted to, never meant to, never said to, didnt ask to, didnt ask you to, did not ask to, did not ask for, \
    did not want, did not mean";
/// These rule out what follows only at the start of a clause: "not sales", "don't cancel it".
const OPENING_REFUSALS: &str = "not, dont, do not, please dont, please do not";
const NOT_REFUSALS: &str = "not sure, not working, not able, not only, not yet, dont know, do not know, dont you, dont have, \
    dont forget, do not forget";
/// Words at which a refusal has ended, even with no comma before them.
const RESUMPTIONS: &str = "but, i want, i need, i just, id like, i would like, im calling, just, give me, get me, please cancel";
const RETRACTIONS: &str = "no wait, wait no, i mean, i meant, no sorry, sorry no, scratch that, make that, no actually, actually no";

/// A caller's words, split by negation.
#[derive(Debug, Default)]
pub struct WantedAndDenied {
    /// Everything that the caller has not ruled out or taken back.
    pub wanted: Vec<Word>,
    /// Each thing ruled out.
    pub denied: Vec<Vec<Word>>,
}

/// Whether a refusal of `length` words starts a request to end something: "I no longer need my booking".
fn gives_up(words: &[Word], length: usize) -> bool {
    words.is_at(length, "my our the") && words::contains(words, "no longer, anymore, any more")
}

/// Splits "not sales, support" into what is wanted and what is denied.
pub fn split_negated(words: &[Word]) -> WantedAndDenied {
    let mut split = WantedAndDenied::default();
    let mut at = 0;
    while at < words.len() {
        let rest = &words[at..];
        let opens = at == 0 || rest[0].starts_clause() || words[at - 1].is("no but and um uh");
        // With no comma, "support not sales" still differs from "it is not working".
        let contrasts = rest[0].is("not")
            && at == 1
            && words.len() <= 4
            && !words[0].is("im its is am are was thats why do did does");
        // "I'd rather move it than cancel", but not "I'd rather pay less than that".
        let is_passed_over = rest[0].is("than")
            && split
                .wanted
                .iter()
                .rev()
                .skip(1)
                .take(8)
                .any(|word| word.is("rather sooner"))
            && !words[at - 1].is("more less fewer earlier later sooner");
        let refusal = words::starts_with(rest, REFUSALS)
            .or(is_passed_over.then_some(1))
            .or_else(|| words::starts_with(rest, OPENING_REFUSALS).filter(|_| opens || contrasts))
            .filter(|length| !words::opens(rest, NOT_REFUSALS) && !gives_up(rest, *length));
        if let Some(length) =
            words::starts_with(rest, RETRACTIONS).filter(|length| *length < rest.len())
        {
            split.wanted.clear();
            at += length;
        } else if let Some(length) = refusal.filter(|length| *length < rest.len()) {
            let scope = &rest[length..];
            let ends = |end: &usize| {
                scope[*end].starts_clause() || words::opens(&scope[*end..], RESUMPTIONS)
            };
            let end = (1..scope.len()).find(ends).unwrap_or(scope.len());
            // The subject goes with its verb.
            while !is_passed_over
                && split
                    .wanted
                    .ends_in("i we im am its it is this id would really no")
            {
                split.wanted.pop();
            }
            split.denied.push(scope[..end].to_vec());
            at += length + end;
        } else {
            split.wanted.push(rest[0].clone());
            at += 1;
        }
    }
    split
}
