//! Adds a quotation of the caller to the word graph: their words in order, with none left out of the middle.

use super::caller_facts::{FILLERS, NEVER_REPEATED, asks_at};
use super::tokens::{AUXILIARIES, CONJUNCTIONS, NEGATORS, PREPOSITIONS, QUESTION_WORDS, Token};
use super::word_graph::Stage::Report;
use super::word_graph::{NodeId, WordGraph};
use crate::words::Words;

/// Permits the first `most` of `words` or fewer, ending only where a phrase does.
pub(super) fn permit_quotation(graph: &mut WordGraph, from: NodeId, words: &[Token], most: usize) {
    chain(graph, from, words, most, false);
}

/// Adds a quotation, or the noun phrase that is a topic.
pub(super) fn chain(
    graph: &mut WordGraph,
    mut at: NodeId,
    words: &[Token],
    most: usize,
    is_topic: bool,
) {
    let mut meaningful = false;
    for (index, word) in words.iter().enumerate().take(most) {
        let next = words[index + 1..].iter().find(|word| !word.is(","));
        let in_figures =
            index > 0 && words[index - 1].is_value() && next.is_some_and(Token::is_value);
        // After a comma or an "and", our own name would no longer sound like a quotation.
        let detaches = word.is_mark() && !(word.is(",") && in_figures)
            || word.is(CONJUNCTIONS)
                && !in_figures
                && next.is_some_and(|next| next.is("you your the it that there"));
        if detaches || word.is(NEVER_REPEATED) {
            return;
        }
        at = graph.after(at, &with_pronouns_swapped(&words[index..=index]));
        meaningful |= word.is_content() || word.is("it all");
        let mid_number = word.is_number()
            && next.is_some_and(|next| next.is_value() || next.is("oh point"))
            || word.is_value()
                && next.is_some_and(|next| next.is("and to"))
                && words.get(index + 2).is_some_and(Token::is_number);
        let closes = match words.get(index + 1) {
            None => !word.is(PREPOSITIONS) || meaningful && index > 3,
            Some(next) if next.is_mark() => {
                !word.is("a an the my your") && (!word.is(PREPOSITIONS) || index > 3)
            }
            Some(next) if next.is("please thank thanks") => !word.is(CONJUNCTIONS),
            Some(_) if !word.is_content() && !word.is("it me") => false,
            // What was said must follow.
            Some(_) if word.is("said says say think thought heard") => false,
            // A topic is only a noun phrase, so it may stop before its verb.
            Some(next) if is_topic => {
                index + 1 == most
                    && (!next.is_content() || words.is_at(most + 1, "a an the my your"))
                    || next.text.ends_with("ed")
                    || next.is("of")
            }
            Some(next) if next.is("to of") || next.is(NEGATORS) => false,
            Some(next) if next.is(AUXILIARIES) => asks_at(words, index + 1),
            Some(next) => {
                index > 1 && next.is(PREPOSITIONS)
                    || next.is(CONJUNCTIONS)
                    || next.is(QUESTION_WORDS)
                    || next.is("i right today")
                    || next.is("my") && words.is_at(index + 2, "name")
            }
        };
        if closes && meaningful && !mid_number {
            graph.path(at, "", Report.done());
        }
    }
}

/// The caller's words as a pattern, with "I" and "you" swapped.
pub(super) fn with_pronouns_swapped(words: &[Token]) -> String {
    let turned = words.iter().map(|word| match word.text.as_str() {
        "i" | "we" | "me" | "us" => "you".to_owned(),
        "my" | "our" => "your".to_owned(),
        "mine" | "ours" => "yours".to_owned(),
        "myself" => "yourself".to_owned(),
        "you" => "(i|we|me|us)".to_owned(),
        "your" => "our".to_owned(),
        "am" | "are" => "(am|are)".to_owned(),
        "was" | "were" => "(was|were)".to_owned(),
        "this" => "(this|that|the)".to_owned(),
        text if word.is(FILLERS) || word.is(", now currently") => format!("[{text}]"),
        text => text.to_owned(),
    });
    turned.collect::<Vec<_>>().join(" ")
}
