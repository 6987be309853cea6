//! An extractive summary: only quotations, so it can state nothing that the call did not.

use std::collections::HashSet;

use super::{Transcript, last_question};
use crate::knowledge::sentences::{self, single_line, with_full_stop};
use crate::knowledge::stemming::terms;
use crate::words::{self, Word};

/// Turns are dropped, the least informative first, until the rest come to this.
const TARGET_WORDS: usize = 80;
/// An answer this short means little without its question.
const SHORT_WORDS: usize = 4;
const COURTESIES: &str = "hi, hello, hey, there, good morning, good afternoon, good evening, okay, ok, well, so, oh, thanks, \
    thank you, very much, so much, bye, goodbye, great, perfect, please, sorry, thats all, thats it, that is all, nothing else, \
    have a nice day, have a good day, you too, how are you, alright, all right, pardon, what";
const BARE_ANSWERS: &str = "yes, yeah, yep, no, nope, sure, right, correct, thats right, i dont know, not sure, im not sure, \
    i dont remember, id rather not say, none, nothing";
const CORRECTIONS: &str = "actually, sorry, i mean, instead, never mind, scratch that, forget, wait, changed my mind, no longer";

/// Whether the words hold only courtesies, a yes or a no.
pub(super) fn is_only_courtesy(all: &[Word]) -> bool {
    words::after_leading(all, &format!("{COURTESIES}, {BARE_ANSWERS}")).is_empty()
}

/// A turn without the sentences that only greet, thank or give a name.
pub(super) fn substance(text: &str) -> String {
    let text = single_line(text);
    let says_more = |sentence: &&str| {
        let all = words::split(sentence);
        let rest = words::after_leading(&all, &format!("{COURTESIES}, {BARE_ANSWERS}"));
        let introduces = words::starts_with(
            rest,
            "my name is, my names, this is, my number is, my phone number is",
        )
        .is_some_and(|length| {
            rest[length..]
                .iter()
                .all(|word| !word.raw.starts_with(char::is_lowercase))
        });
        !rest.is_empty() && !introduces
    };
    sentences::split(&text)
        .into_iter()
        .filter(says_more)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The caller's most informative turns, whole and in order. `None` if they said nothing of note.
pub fn summary(call: &Transcript) -> Option<String> {
    let mut seen = HashSet::new();
    let mut quotes: Vec<(usize, String)> = Vec::new();
    for (before, said) in &call.turns {
        let (question, said) = (last_question(before), single_line(said));
        let (all, asked) = (words::split(&said), words::split(&question));
        let is_closing = is_only_courtesy(&all)
            && (asked.is_empty() || words::contains(&asked, "anything else, help"));
        if is_closing || words::after_leading(&all, COURTESIES).is_empty() {
            continue;
        }
        let new_terms = terms(&said)
            .into_iter()
            .filter(|term| seen.insert(term.clone()))
            .count();
        // A correction must not be the part that is dropped.
        let corrects = words::contains(&all, CORRECTIONS) || all[0].is("no not");
        let worth = if corrects || quotes.is_empty() {
            usize::MAX
        } else {
            new_terms
        };
        let leans = all.len() <= SHORT_WORDS || all[0].is("yes yeah no nope its");
        quotes.push((
            worth,
            match leans && question.ends_with('?') {
                true => format!(
                    "Asked \"{question}\", the caller said: \"{}\"",
                    with_full_stop(&said)
                ),
                false => format!("The caller said: \"{}\"", with_full_stop(&said)),
            },
        ));
    }
    let mut total: usize = quotes
        .iter()
        .map(|(_, quote)| quote.split(' ').count())
        .sum();
    while total > TARGET_WORDS
        && let Some(least) = (0..quotes.len())
            .filter(|at| quotes[*at].0 < usize::MAX)
            .min_by_key(|at| quotes[*at].0)
    {
        total -= quotes.remove(least).1.split(' ').count();
    }
    let quotes: Vec<String> = quotes.into_iter().map(|(_, quote)| quote).collect();
    (!quotes.is_empty()).then(|| quotes.join(" "))
}
