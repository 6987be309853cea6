//! Word-level rules that correct an intent match, since embeddings see only the subject of a sentence.

use super::{Intent, IntentMatch};
use crate::words::{self, Word, Words};

/// Words that tell no intent from another. "I need an appointment" says more than "my appointment" does.
const UNINFORMATIVE: &str =
    "i im am its it is this was calling ringing phoning about regarding concerning my our the just";
const ARTICLES: &str = "a an the to my their of for";
/// What comes before the verb in a question about something to be done.
const WANT_PHRASES: &str =
    "want to, wants to, need to, needs to, like to, wish to, calling to, trying to";
const REGRETS: &str = "by mistake, by accident, in error, accidentally, mistakenly, why, who";
/// Terms and conditions, which a caller asks about before deciding.
const TERMS: &str =
    "fee, fees, a charge, any charge, you charge, be charged, penalty, cost, what happens";

/// Actions that alter what a caller has arranged.
const ALTERATIONS: &str = "reschedule rescheduling rebook rebooking cancel cancelling canceling cancellation \
    cancellations change changing move moving postpone postponing";
const ARRANGEMENTS: &str = "book schedule reserve make";
/// With one of these after it, a question is about what the caller has already.
const FACTS: &str = "what time, what day, what date, which day, when, whens, where, wheres, who, whos, how long, \
    check, check on, confirm, time of, date of";
const THEIRS: &str = "my, our, is my, is our, was my, are my, am i, are we, do i have, i am booked, im booked, \
    is the appointment, is the booking, is the reservation";

/// Keeps the match, unless the words `said` leave the choice open or only mention the intent's action.
pub fn review(result: IntentMatch, said: &[Word], intents: &[Intent]) -> IntentMatch {
    let (IntentMatch::Match { index, .. } | IntentMatch::Between(index, _)) = result else {
        return result;
    };
    let is_asked_for = |at: usize| intents.get(at).is_some_and(|it| !only_mentions(said, it));
    if !is_asked_for(index) {
        return match result {
            IntentMatch::Between(_, index) if is_asked_for(index) => {
                IntentMatch::Match { index, sure: false }
            }
            _ => IntentMatch::None,
        };
    }
    let subjects: Vec<Vec<Word>> = (intents.iter())
        .map(|intent| words::split(&intent.subject()))
        .collect();
    if let Some((first, second)) =
        either(said, &subjects).filter(|(a, b)| index == *a || index == *b)
    {
        return IntentMatch::Between(first, second);
    }
    match result {
        IntentMatch::Match { .. } if intents[index].examples.is_empty() => {
            rival_with_same_words(said, &subjects, index)
                .map_or(result, |other| IntentMatch::Between(index, other))
        }
        _ => result,
    }
}

/// Whether the words ask about something that is arranged: "what time is my appointment?".
fn enquires(words: &[Word]) -> bool {
    let asks = |at: usize| {
        words::starts_with(&words[at..], FACTS)
            .is_some_and(|length| words::opens(&words[at + length..], THEIRS))
    };
    words::opens(
        words,
        "is my, is our, do i have a, do i have an, do i still have, am i booked, am i still",
    ) || (0..words.len()).any(asks)
}

/// Whether the caller speaks of the intent's action without asking for it: "I cancelled by mistake",
/// "is there a fee to cancel?".
fn only_mentions(said: &[Word], intent: &Intent) -> bool {
    let question = words::split(&intent.question);
    let verb = (0..question.len())
        .find_map(|at| question.get(at + words::starts_with(&question[at..], WANT_PHRASES)?));
    // The author may have meant just such calls.
    let own = words::split(&format!(
        "{} {}",
        intent.question,
        intent.examples.join(" ")
    ));
    let subject = words::split(&intent.subject());
    let acts = verb.is_some_and(|verb| verb.is(ARRANGEMENTS))
        || verb
            .or(subject.first())
            .is_some_and(|word| word.is(ALTERATIONS));
    let wants_action = said.iter().any(|word| {
        word.is(ALTERATIONS)
            || word.is(ARRANGEMENTS)
            || word.is("moved changed cancelled canceled rescheduled another different")
    });
    let is_meant = words::contains(&own, "check, confirm")
        || (intent.examples.iter()).any(|example| enquires(&words::split(example)));
    if acts && enquires(said) && !wants_action && !is_meant {
        return true;
    }
    let Some(verb) = verb.filter(|verb| !verb.is("know ask speak talk find hear check")) else {
        return false;
    };
    let only_said = |phrases| words::contains(said, phrases) && !words::contains(&own, phrases);
    let is_past = |word: &Word| {
        let ending = word.text.strip_prefix(&verb.text);
        ending.is_some_and(|ending| ending == "d" || (ending.len() <= 3 && ending.ends_with("ed")))
    };
    if verb.is_among(said) {
        let asks = said[0].is("is are will would do does how what whats");
        asks && only_said(TERMS) && !words::contains(said, "how do i, how can i")
    } else {
        said.iter().any(is_past)
            && only_said(REGRETS)
            && !words::contains(said, "want, need, please")
    }
}

/// The two intents that stand on either side of an "or", each named by a word that is only its own.
fn either(said: &[Word], subjects: &[Vec<Word>]) -> Option<(usize, usize)> {
    let named = |word: &Word| {
        let mut holders = (0..subjects.len()).filter(|at| word.is_among(&subjects[*at]));
        holders
            .next()
            .filter(|_| holders.next().is_none() && !word.is(ARTICLES) && !word.is(UNINFORMATIVE))
    };
    let or = said.index_of("or")?;
    let first = said[..or].iter().rev().take(3).find_map(named)?;
    let second = said[or + 1..].iter().take(3).find_map(named)?;
    (first != second).then_some((first, second))
}

/// Another intent whose subject holds all that was said, when that is only part of the best one's.
fn rival_with_same_words(said: &[Word], subjects: &[Vec<Word>], best: usize) -> Option<usize> {
    let content: Vec<&Word> = said.iter().filter(|word| !word.is(UNINFORMATIVE)).collect();
    let is_part = |at: &usize| {
        let subject = &subjects[*at];
        content
            .iter()
            .all(|word| word.is_among(subject) && !word.is(ARTICLES))
            && subject
                .iter()
                .any(|word| !word.is(ARTICLES) && !word.is_among(said))
    };
    (0..subjects.len())
        .filter(|at| *at != best)
        .find(is_part)
        .filter(|_| !content.is_empty() && is_part(&best))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CANCEL: IntentMatch = IntentMatch::Match {
        index: 0,
        sure: true,
    };

    fn reviewed(said: &str, examples: &[&str]) -> IntentMatch {
        let intents = ["cancel", "book", "reschedule"].map(|verb| Intent {
            question: format!("does the caller want to {verb} an appointment?"),
            examples: examples.iter().map(|text| (*text).to_owned()).collect(),
        });
        review(CANCEL, &words::split(said), &intents)
    }

    #[test]
    fn speaking_of_an_action_is_not_asking_for_it() {
        for said in [
            "I cancelled by mistake",
            "Why was my appointment canceled?",
            "Is there a fee to cancel?",
            "What time is my appointment?",
            "Could you tell me when my appointment is?",
            "Do I have an appointment tomorrow?",
            "Is my appointment still on?",
        ] {
            assert_eq!(reviewed(said, &[]), IntentMatch::None, "{said}");
        }
        for said in [
            "I want my appointment cancelled",
            "I booked by mistake, cancel it",
            "Can I cancel?",
            "When is my appointment? I have to cancel it",
            "Cancel it, I'll pay the fee",
            "I need an appointment",
        ] {
            assert_eq!(reviewed(said, &[]), CANCEL, "{said}");
        }
        assert_eq!(
            reviewed("Is there a fee to cancel?", &["what is the fee"]),
            CANCEL
        );
    }

    #[test]
    fn a_question_matches_an_intent_that_would_answer_it() {
        let intents = ["change", "track"].map(|verb| Intent {
            question: format!("does the caller want to {verb} an order?"),
            examples: Vec::new(),
        });
        let result = review(
            IntentMatch::Between(0, 1),
            &words::split("Where is my order?"),
            &intents,
        );
        assert!(matches!(result, IntentMatch::Match { index: 1, .. }));
    }

    #[test]
    fn words_that_leave_the_choice_open_are_asked_about() {
        assert_eq!(
            reviewed("I need to cancel or reschedule my appointment", &[]),
            IntentMatch::Between(0, 2)
        );
        assert_eq!(
            reviewed("about my appointment", &[]),
            IntentMatch::Between(0, 1)
        );
        assert_eq!(reviewed("cancel Monday or Tuesday", &[]), CANCEL);
    }
}
