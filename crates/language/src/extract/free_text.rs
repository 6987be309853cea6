//! Fills the slots that have no pattern to search for: free text, a choice, a yes or a no.

use super::slot_label::SlotLabel;
use super::{CallerTurn, SlotFinding, summary};
use crate::knowledge::stemming::{DENIED_AUXILIARIES, terms, terms_of};
use crate::words::{self, Word};
use crate::{AnswerKind, Intent, Recognition};

/// Names of a slot that wants what the call was about.
const PURPOSES: &str = "reason, purpose, issue, problem, request, message, topic, subject, query, question, \
    inquiry, enquiry, summary, notes, note, details, description, intent, complaint, concern";
const PURPOSE_QUESTIONS: &str =
    "help, reason, regarding, calling about, call about, do for you, message, problem, issue";

/// A decision that is left to the embedding model, which only picks from what it is given.
#[derive(Clone, Debug, PartialEq)]
pub enum ModelSearch {
    /// Which of the slot's choices, as intents in their order, the caller's words express.
    Choice { words: String, intents: Vec<Intent> },
}

pub fn finding(label: &SlotLabel, turns: &[CallerTurn]) -> SlotFinding {
    let slot = label.slot;
    let answers = turns.iter().rev().filter(|turn| label.is_asked(turn));
    let mut answers = answers
        .filter(|turn| label.kind == AnswerKind::YesNo || !summary::is_only_courtesy(&turn.words));
    let value = if !slot.expect.choices.is_empty() && label.kind == AnswerKind::Text {
        let named = |turn: &CallerTurn| {
            let reading = slot.expect.read(&Recognition::typed(turn.text));
            reading
                .value
                .filter(|_| reading.sure || label.is_asked(turn))
        };
        let value = answers
            .find_map(named)
            .or_else(|| turns.iter().rev().find_map(named));
        if let (None, Some(words)) = (&value, purpose(turns)) {
            let intent = |choice: &String| Intent {
                question: choice.replace('_', " "),
                examples: Vec::new(),
            };
            let intents = slot.expect.choices.iter().map(intent).collect();
            return SlotFinding::Open(ModelSearch::Choice { words, intents });
        }
        value
    } else if label.kind == AnswerKind::YesNo {
        answers
            .find_map(|turn| slot.read(turn.text))
            .or_else(|| stated_yes_no(label, turns))
    } else if words::contains(&label.name, PURPOSES) {
        purpose(turns).and_then(|words| slot.read(&words))
    } else {
        let told = turns
            .iter()
            .rev()
            .find_map(|turn| value_after_is(label, &turn.words));
        told.or_else(|| answers.next().map(|turn| turn.text.to_owned()))
            .and_then(|words| slot.read(&words))
    };
    value.map_or(SlotFinding::Absent, SlotFinding::Value)
}

/// What the caller said when asked why they called, or else the most that they said.
fn purpose(turns: &[CallerTurn]) -> Option<String> {
    let told = turns
        .iter()
        .map(|turn| (turn, summary::substance(turn.text)));
    let told: Vec<_> = told.filter(|(_, words)| !words.is_empty()).collect();
    let asked = told
        .iter()
        .find(|(turn, _)| words::contains(&turn.asked, PURPOSE_QUESTIONS));
    let unasked = told.iter().filter(|(turn, _)| {
        !words::contains(&turn.asked, "name, number, email, address, date, spell")
    });
    let longest = || unasked.rev().max_by_key(|(_, words)| terms(words).len());
    asked.or_else(longest).map(|(_, words)| words.clone())
}

/// What follows "my order number is", up to the end of its sentence or an "and".
fn value_after_is(label: &SlotLabel, all: &[Word]) -> Option<String> {
    let name = terms_of(&label.name);
    let verb = (1..all.len()).rfind(|at| {
        let subject = terms_of(&all[at.saturating_sub(name.len() + 1)..*at]);
        all[*at].is("is") && !name.is_empty() && name.iter().all(|term| subject.contains(term))
    })?;
    let rest = words::after_leading(&all[verb + 1..], "called");
    let ends = |word: &Word| {
        word.is("and but i im") || word.gap.contains(['?', '!']) || word.gap.contains(". ")
    };
    let value = &rest[..rest.iter().position(ends).unwrap_or(rest.len())];
    value
        .first()
        .filter(|word| !word.is("not"))
        .map(|_| words::written(value))
}

/// "Yes" for `new_patient` from "I'm a new patient", and "no" from "I'm not".
fn stated_yes_no(label: &SlotLabel, turns: &[CallerTurn]) -> Option<String> {
    let name = terms_of(&label.name);
    let clauses = turns.iter().flat_map(|turn| {
        turn.words
            .chunk_by(|_, next| !next.starts_clause() && !next.is("but and"))
    });
    let clause = clauses.rev().find(|clause| {
        let text = words::written(clause);
        let said = terms(&text);
        let supposes = words::contains(clause, "if, whether, maybe, might, sure, know")
            || crate::is_question(&text);
        !name.is_empty() && !supposes && name.iter().all(|term| said.contains(term))
    })?;
    let denied = clause
        .iter()
        .any(|word| word.is("not no never nothing") || word.is(DENIED_AUXILIARIES));
    Some(if denied { "no" } else { "yes" }.to_owned())
}
