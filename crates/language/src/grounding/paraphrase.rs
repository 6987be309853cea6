//! Turns the author's sentences into patterns of paraphrases that keep their meaning.

use super::tokens::{
    self, AUXILIARIES, BLANK, NEGATORS, PREPOSITIONS, QUESTION_WORDS, SUBJECTS, Token,
};
use crate::words::Words;

/// How the author's pronouns change when the words are said to the caller.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PointOfView {
    /// As they are.
    Direct,
    /// "Tell them you have their order": "they" is the caller, and "you" the speaker.
    Reported,
    /// After "say", which takes either.
    Either,
}

/// The parts of a sentence that are true on their own.
pub(super) fn statements(sentence: &[Token]) -> Vec<&[Token]> {
    // A yes or a no answers some other question than this caller's.
    let answers = sentence.is_at(0, "yes no sure certainly absolutely")
        && sentence.get(1).is_none_or(Token::is_mark);
    let sentence = tokens::trim(&sentence[usize::from(answers)..], "");
    let conditional = sentence.is_at(0, PREPOSITIONS)
        || sentence
            .iter()
            .any(|word| word.is(NEGATORS) || word.is("when except only"));
    let mut parts = Vec::new();
    let mut start = 0;
    for at in 1..sentence.len() {
        if !conditional
            && sentence[at].is("and")
            && sentence.is_at(at + 1, "i we you our someone that")
        {
            parts.push(tokens::trim(&sentence[start..at], ""));
            start = at + 1 + usize::from(sentence[at + 1].is("that"));
        }
    }
    parts.push(&sentence[start..]);
    parts.retain(|part| part.iter().any(Token::is_content) && !part.has(BLANK));
    parts
}

/// The author's words, with the small changes that leave their meaning alone.
pub(super) fn pattern(words: &[Token], voice: PointOfView) -> String {
    let turned = voice != PointOfView::Direct;
    let mut pattern = String::new();
    for (at, word) in words.iter().enumerate() {
        let previous = at.checked_sub(1).map(|at| &words[at]);
        let value_next = words.get(at + 1).is_some_and(Token::is_value);
        let opens_range =
            word.is_value() && words[at..].iter().take(5).any(|word| word.is("to through"));
        if opens_range && previous.is_some_and(|previous| previous.is("open closed ,")) {
            pattern += " [from]";
        }
        if at == 0 && !turned && word.is_content() && !word.is_value() {
            pattern += " [our|the]";
        }
        pattern.push(' ');
        pattern += match word.text.as_str() {
            "," if value_next => "[,|is|are]",
            "," => "[,]",
            "to" | "through" if value_next && previous.is_some_and(Token::is_value) => {
                "(to|through)"
            }
            "the" if turned && words.is_at(at + 1, "caller caller's") => "",
            "the" => "(the|our)",
            "caller" | "they" | "them" if turned => "you",
            "caller's" | "their" if turned => "your",
            "you" if voice == PointOfView::Reported => "(i [have]|we [have]|me|us)",
            "you" if voice == PointOfView::Either => "(you|i [have]|we [have]|me|us)",
            "your" if voice == PointOfView::Reported => "(my|our)",
            "your" if voice == PointOfView::Either => "(your|my|our)",
            "is" | "are"
                if turned && previous.is_some_and(|previous| previous.is("you caller")) =>
            {
                "(am|are)"
            }
            "has" if turned && previous.is_some_and(|previous| previous.is("caller")) => "have",
            text => text,
        };
    }
    pattern
}

/// The question that "ask ..." calls for, in its indirect and direct forms.
pub(super) fn question(asked: &[Token]) -> Option<String> {
    let opens = usize::from(asked.is_at(0, "for about if whether"));
    let wanted = tokens::trim(&asked[opens..], "");
    let turned = |words| pattern(words, PointOfView::Reported);
    let whole = turned(wanted);
    let polite = "(can|could|would) you [please] (tell me|let me know)|may i ask";
    let forms = if wanted.first()?.is(QUESTION_WORDS) {
        format!("({polite}) {whole}|{}", inverted(wanted))
    } else if asked.is_at(0, "if whether") {
        format!("({polite}) if {whole}|{}", inverted(wanted))
    } else if asked.is_at(0, "for") || wanted.is_at(0, "their the") {
        let have =
            "(may|can|could) i [please] (have|get|take)|(can|could) you [please] (give me|provide)";
        format!("({polite}|{have}|what (is|are)) {whole}")
    } else {
        // "Ask a follow-up question" gives no words for it.
        return None;
    };
    Some(format!("({forms}) [for you|today] [[,] please]"))
}

/// "They would like" becomes "would you like", and "what they need" "what do you need".
fn inverted(clause: &[Token]) -> String {
    let turned = |words| pattern(words, PointOfView::Reported);
    let verb = clause.index_of(AUXILIARIES);
    let subject = clause
        .iter()
        .position(|word| word.is(SUBJECTS) || word.is("caller"));
    let subject = subject.filter(|subject| verb.is_none_or(|verb| verb > *subject));
    let opens = usize::from(clause[0].is(QUESTION_WORDS));
    let start = subject.map_or(opens, |at| {
        at - usize::from(at > 0 && clause[at - 1].is("the"))
    });
    let lead = turned(&clause[..start]);
    // In "which day suits them" the question word is the subject, so there is no inversion.
    let unturned = if opens > 0 && subject.is_none() {
        format!("|{}", turned(clause))
    } else {
        String::new()
    };
    match verb.filter(|verb| *verb >= start && subject.is_none_or(|at| *verb == at + 1)) {
        Some(at) => {
            let verb = if clause[at].is("is are")
                && subject.is_some_and(|at| clause[at].is("they caller"))
            {
                "are"
            } else {
                &clause[at].text
            };
            let (who, rest) = (turned(&clause[start..at]), turned(&clause[at + 1..]));
            format!("{lead} ({verb} {who}|do {who} {verb}) {rest}{unturned}")
        }
        None => format!("{lead} (do|does) {}{unturned}", turned(&clause[start..])),
    }
}
