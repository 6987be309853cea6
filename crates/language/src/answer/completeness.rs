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
const HELLOS: &str = "hi hello hey hiya morning afternoon evening";
const PLEASANTRIES: &str = "how are you, hows it going";
/// The ways to say who is calling, and the words that join a name to a firm or a place.
const INTRODUCTIONS: &str = "my name is, my names, this is, its, it is, im, i am";
const AROUND_NAME: &str = "here again speaking calling ringing";
const BEFORE_FIRM: &str = "from at of with";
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
    let is_digit = |word: &Word| {
        let is_figure = word.raw.len() == 1 && word.raw.starts_with(char::is_numeric);
        is_figure || super::spoken_numbers::UNITS[..10].contains(&&*word.text)
    };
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
    } else if only_greets(words) || (only_introduces(words) && !text.ends_with('?')) {
        Completeness::Trailing
    } else if words::after_leading(words, GREETINGS).is_empty() || words.has_only(THANKS) {
        Completeness::Unclear
    } else {
        let may_go_on = last.is(SOMETIMES_LAST) || last.is(SELDOM_LAST);
        match heard.finished {
            SURELY_FINISHED.. if !text.ends_with('?') && may_introduce(words) => {
                Completeness::Opening
            }
            SURELY_FINISHED.. => Completeness::Likely,
            _ if may_introduce(words) => Completeness::Trailing,
            FAIRLY_FINISHED.. if !may_go_on => Completeness::Fair,
            _ => Completeness::Unclear,
        }
    }
}

fn last_sentence(words: &[Word]) -> &[Word] {
    // The full stop of "Dr." ends nothing.
    let starts =
        |at: &usize| words[*at].gap.contains(['.', '!', '?']) && !words[at - 1].is(NEVER_LAST);
    &words[(1..words.len()).rfind(starts).unwrap_or(0)..]
}

fn greets(words: &[Word]) -> bool {
    words[..words.len().min(4)].has(HELLOS)
}

fn only_greets(words: &[Word]) -> bool {
    (greets(words) && words::after_leading(words, GREETINGS).is_empty())
        || words::opens(
            words::after_leading(last_sentence(words), GREETINGS),
            PLEASANTRIES,
        )
}

/// Whether the last sentence only says who is calling, so that the reason is probably still to come.
fn only_introduces(words: &[Word]) -> bool {
    let mut rest = words::after_leading(last_sentence(words), GREETINGS);
    // "It's Tuesday" introduces nobody.
    let may_be_named = greets(words) || rest.has("name names this");
    let mut names = 0;
    while let Some(word) = rest.first() {
        let length = match words::starts_with(rest, INTRODUCTIONS) {
            Some(length) => length,
            None if word.is(BEFORE_FIRM) && names > 0 => return may_be_named && rest.len() <= 5,
            None if word.is(AROUND_NAME) => 1,
            None if word.is_capitalised() => {
                names += 1;
                1
            }
            None => return false,
        };
        rest = &rest[length..];
    }
    may_be_named && names > 0
}

/// Whether the caller has got no further than saying who or where they are, in any words.
fn may_introduce(words: &[Word]) -> bool {
    let sentence = last_sentence(words);
    let rest = words::after_leading(words::after_leading(sentence, GREETINGS), "and");
    let is_name = |word: &Word| word.is_capitalised() && !word.is("i im id ive ill");
    let names = || (1..sentence.len()).filter(|at| is_name(&sentence[*at]));
    let is_placed =
        names().any(|at| sentence.is_at(at + 1, AROUND_NAME) || sentence.is_at(at + 1, "from"));
    let has_opened = greets(words) || words.has("name names");
    is_placed || (has_opened && (words::opens(rest, INTRODUCTIONS) || names().next().is_some()))
}
