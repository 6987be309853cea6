//! Endpointing from the transcript: how complete a phrase is, whatever was asked.

use crate::words::{self, FILLERS, Word, Words};
use crate::{Completeness, Recognition};

/// Words that end no sentence.
const NEVER_LAST: &str = "a an the my your our their its and but or because cause if unless although whether \
    than im id ive youre theyre weve youve thats theres whats whos very double triple wait gonna wanna \
    regarding mr mrs dr every";
/// Words that end a question ("who do I talk to?") or a short answer ("it is"), but seldom a statement.
const SELDOM_LAST: &str = "to of for with at from about into by as like is are was were am be been has have had \
    will would could should can may might do does i we they he she need want just dont cant didnt also \
    which whose when where some any";
/// Words that end a sentence about as often as not.
const SOMETIMES_LAST: &str =
    "in on so well now actually sorry not get got know think said make take";
const QUESTION_WORDS: &str =
    "who whom what whats which where when how why anything something anyone someone whatever";
const GREETINGS: &str = "hi, hello, hey, hi there, hello there, good morning, good afternoon, good evening, \
    okay, ok, alright, all right, well, so, oh, yeah, yes, right, excuse me, sorry, listen, look";
const STALLS: &str = "hold on, hang on, one moment, one second, just a moment, just a second, just a sec, \
    just a minute, let me see, let me think, let me check, lets see, i mean";
/// Thanks with nothing else are seldom a whole turn: a request or a goodbye follows.
const THANKS: &str = "thank thanks you too very much so for calling okay ok great";
const FAREWELLS: &str = "bye goodbye";

/// Thresholds on [`Recognition::finished`]. Few sentences that a speaker goes on from reach the first.
const SURELY_FINISHED: f32 = 0.88;
const FAIRLY_FINISHED: f32 = 0.45;
const CLEAR_FAREWELL: f32 = 0.55;

/// Whether the phrase stops where no answer can end: at an "and", an "um" or a "let me see".
pub fn stops_midway(text: &str, words: &[Word]) -> bool {
    let Some((last, before)) = words.split_last() else {
        return false;
    };
    let ends_with_stall = (2..=3.min(words.len()))
        .any(|length| words::starts_with(&words[words.len() - length..], STALLS) == Some(length));
    // "Plan A" and "uh-huh" are whole.
    let is_letter = last.raw == "A" && !before.is_empty();
    let is_hum = last.gap == "-" && last.is(FILLERS);
    if ends_with_stall || ((last.is(NEVER_LAST) || last.is(FILLERS)) && !is_letter && !is_hum) {
        return true;
    }
    let is_question = text.ends_with('?') || before.has(QUESTION_WORDS);
    let is_short_answer = before.ends_in("i it we they he she you there please that")
        && last.is("is are was am have has will would can do does did dont cant didnt")
        && before
            .first()
            .is_some_and(|word| before.len() == 1 || word.is("yes yeah no sure"));
    last.is(SELDOM_LAST)
        && last.raw != "May"
        && !last.is("am may will")
        && !is_question
        && !is_short_answer
}

/// How complete the phrase is, from its last words and the recogniser's end-of-sentence probability.
pub fn of_phrase(heard: &Recognition, words: &[Word]) -> Completeness {
    let Some(last) = words.last() else {
        return Completeness::Unclear;
    };
    let text = heard.text.trim_end();
    // Digits read out one by one come in groups, with long pauses between them.
    let is_digit = |word: &Word| word.raw.len() == 1 && word.raw.starts_with(char::is_numeric);
    if stops_midway(text, words) || text.ends_with("...") || text.ends_with(['-', '—']) {
        Completeness::Open
    } else if text.ends_with(',') || (words.len() > 1 && words.iter().all(is_digit)) {
        Completeness::Trailing
    } else if last.is(FAREWELLS) {
        // A lone "hi" or "my" is easily misheard as "bye".
        match words.len() > 1 || heard.confidence >= CLEAR_FAREWELL {
            true => Completeness::Whole,
            false => Completeness::Unclear,
        }
    } else if words::after_leading(words, GREETINGS).is_empty()
        || only_introduces(words)
        || words.has_only(THANKS)
    {
        Completeness::Unclear
    } else {
        let may_go_on = last.is(SOMETIMES_LAST) || last.is(SELDOM_LAST);
        match heard.finished {
            SURELY_FINISHED.. => Completeness::Likely,
            FAIRLY_FINISHED.. if !may_go_on => Completeness::Fair,
            _ => Completeness::Unclear,
        }
    }
}

/// Whether the last sentence only says who is calling, so that the reason is probably still to come.
fn only_introduces(words: &[Word]) -> bool {
    let start = words
        .iter()
        .rposition(|word| word.gap.contains(['.', '!', '?']))
        .unwrap_or(0);
    let sentence = &words[start..];
    let rest = words::after_leading(sentence, GREETINGS);
    let openings = if rest.len() < sentence.len() {
        "my name is, my names, this is"
    } else {
        "my name is, my names"
    };
    words::starts_with(rest, openings)
        .is_some_and(|length| rest[length..].iter().all(|word| word.is_capitalised()))
}
