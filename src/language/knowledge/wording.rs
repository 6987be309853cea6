//! The words to speak from a passage, so that they stay true whatever was asked.
//!
//! "Yes, until noon" is true only in reply to its own question. To any other it is given as
//! "We are open on Saturday, until noon".

use super::terms::terms;
use super::{Passage, Query, question};
use crate::language::answer::words::{self, Word};

const YES: &str = "yes, yeah, yep, sure, certainly, absolutely, of course, definitely, correct";
const NO: &str =
    "no, nope, unfortunately not, sadly not, im afraid not, sorry no, unfortunately no";
/// Words that carry on the statement which a "yes" stands for.
const CONTINUATIONS: &str = "from until till at on in for with by between except but only if unless \
    when during before after every up as and behind near next opposite through to within";
/// Openings of an answer that has a subject of its own.
const SUBJECTS: &str = "we were weve our you your there theres the all please";

impl Passage {
    /// What to say to a caller who asked `query`.
    pub fn spoken(&self, query: &Query) -> String {
        self.worded(self.questions.iter().any(|own| query.is_same_as(own)))
    }

    /// What may be said: in reply to its own question, and to any other.
    pub fn wordings(&self) -> [String; 2] {
        [self.worded(true), self.worded(false)]
    }

    fn worded(&self, as_asked: bool) -> String {
        let body = match self.questions.first() {
            Some(question) if !as_asked => standing_alone(question, &self.words),
            _ => self.words.clone(),
        };
        let said = terms(&body);
        match terms(&self.heading).iter().all(|term| said.contains(term)) {
            true => body,
            false => format!("{}: {body}", self.heading),
        }
    }
}

/// An answer, in words that do not depend on its question having been asked.
fn standing_alone(question: &str, answer: &str) -> String {
    let (asked, said) = (terms(question), terms(answer));
    let shared = asked.iter().filter(|term| said.contains(term)).count();
    let quoted = || format!("{}? {answer}", question.trim_end_matches(['?', '.']));
    let Some((affirms, rest)) = verdict(answer) else {
        let has_subject = words::split(answer)
            .first()
            .is_some_and(|word| word.is(SUBJECTS));
        return match shared > 0 || has_subject {
            true => answer.to_owned(),
            false => quoted(),
        };
    };
    let opening = words::split(rest);
    let opens_with = |list| opening.first().is_some_and(|word| word.is(list));
    if shared == asked.len() && opens_with(SUBJECTS) {
        return capitalised(rest);
    }
    match statement(question, affirms) {
        None => quoted(),
        Some(statement) if opening.is_empty() => format!("{statement}."),
        Some(statement) if affirms && opens_with(CONTINUATIONS) => format!("{statement}, {rest}"),
        Some(statement) => format!("{statement}. {}", capitalised(rest)),
    }
}

/// Whether an answer opens with a yes or a no, and what follows that and any "we do".
fn verdict(answer: &str) -> Option<(bool, &str)> {
    const MARKS: [char; 8] = [',', '.', '!', ';', ':', '—', '–', '-'];
    let all = words::split(answer);
    let (affirms, mut length) = (words::starts_with(&all, YES).map(|length| (true, length)))
        .or_else(|| words::starts_with(&all, NO).map(|length| (false, length)))?;
    let ends_at = |at: usize| all.get(at).is_none_or(|word| word.gap.contains(MARKS));
    // "No appointment is needed" is no verdict.
    if !ends_at(length) && !affirms && !all[length].is("we you it there they i sorry but") {
        return None;
    }
    if let [subject, verb, ..] = &all[length..]
        && subject.is("we you it there they")
        && (verb.is(question::AUXILIARIES) || verb.is(question::DENIED_AUXILIARIES))
    {
        let tag = length + 2 + usize::from(all.get(length + 2).is_some_and(|word| word.is("not")));
        if ends_at(tag) {
            length = tag;
        }
    }
    let bytes = all[..length]
        .iter()
        .map(|word| word.gap.len() + word.raw.len());
    let rest = &answer[bytes.sum()..];
    Some((
        affirms,
        rest.trim_start_matches(|c| c == ' ' || MARKS.contains(&c)),
    ))
}

/// "Are you open on Saturday?" as "We are open on Saturday", if it has so simple a form.
fn statement(question: &str, affirms: bool) -> Option<String> {
    let all = words::split(question);
    let [verb, subject, rest @ ..] = &all[..] else {
        return None;
    };
    // A second "you" might be a subject or an object.
    let is_tangled = |word: &Word| {
        word.is("you or not no") || word.gap.contains(['?', '.']) && word.gap.contains(' ')
    };
    let subject = match subject.text.as_str() {
        _ if !verb.is(question::AUXILIARIES) || rest.iter().any(is_tangled) => return None,
        "you" => "We",
        "i" | "we" => "You",
        "there" => "There",
        "it" => "It",
        _ => return None,
    };
    let verb = match (verb.text.as_str(), affirms) {
        ("do", true) => String::new(),
        ("am", true) => " are".to_owned(),
        ("am", false) => " are not".to_owned(),
        ("can", false) => " cannot".to_owned(),
        (verb, true) => format!(" {verb}"),
        (verb, false) => format!(" {verb} not"),
    };
    let turned = rest.iter().map(|word| {
        let raw = match word.text.as_str() {
            "i" | "me" | "we" | "us" if word.raw != "US" => "you",
            "im" => "you're",
            "am" if word.gap == " " && question.contains("I am") => "are",
            "my" | "our" => "your",
            "myself" => "yourself",
            "mine" => "yours",
            "your" => "our",
            "any" if affirms => "some",
            _ => &word.raw,
        };
        format!("{}{raw}", word.gap)
    });
    let tail = question
        .rsplit(char::is_alphanumeric)
        .next()
        .unwrap_or_default();
    let tail = tail.matches(['%', ')', '+', '"', '”']).collect::<String>();
    Some(format!(
        "{subject}{verb}{}{tail}",
        turned.collect::<String>()
    ))
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}
