//! Words a passage for speaking, so that it stays true whatever was asked.
//!
//! "Yes, until noon" and "$140" are true only in reply to their own questions. To any other, an
//! answer is spoken with its subject: as a statement where one can be made, and else after its question.

use super::statement::YesNoQuestion;
use super::stemming::{AUXILIARIES, DENIED_AUXILIARIES, terms, terms_of};
use super::{KnowledgeQuery, Passage};
use crate::words::{self, Word, Words, capitalised};

const YES: &str =
    "yes, yeah, yep, sure, certainly, absolutely, of course, definitely, correct, always";
const NO: &str = "no, nope, not at all, of course not, certainly not, absolutely not, definitely not, \
    unfortunately not, sadly not, afraid not, im afraid not, never";
const REGRETS: &str = "sorry, im sorry, unfortunately, sadly, im afraid";
/// Words that carry on the statement which a "yes" stands for.
const CONTINUATIONS: &str = "from until till at on in for with by between except but only if unless \
    when during before after every up as and behind near next opposite through to within free";
const MARKS: [char; 8] = [',', '.', '!', ';', ':', '—', '–', '-'];

impl Passage {
    /// What to say to a caller who asked `query`.
    pub fn spoken(&self, query: &KnowledgeQuery) -> String {
        self.wording(self.questions.iter().any(|own| query.is_same_as(own)))
    }

    /// What is true in reply to any question.
    pub fn standing_alone(&self) -> String {
        self.wording(false)
    }

    /// What may be said: in reply to its own question, and to any other.
    pub fn wordings(&self) -> [String; 2] {
        [self.wording(true), self.wording(false)]
    }

    fn wording(&self, as_asked: bool) -> String {
        let body = match (self.questions.first(), opening_yes_no(&self.words)) {
            (Some(_), _) if as_asked => self.words.clone(),
            (Some(question), _) => standing_alone(question, &self.words),
            (None, Some((_, rest))) if !rest.is_empty() => capitalised(rest),
            (None, _) => self.words.clone(),
        };
        let said = terms(&body);
        match terms(&self.heading).iter().all(|term| said.contains(term)) {
            true => body,
            false if self.heading.ends_with('?') => format!("{} {body}", self.heading),
            false => format!("{}: {body}", self.heading),
        }
    }
}

/// An answer, in words that do not depend on its question having been asked.
fn standing_alone(question: &str, answer: &str) -> String {
    let question = question.trim_end_matches(['?', '.']);
    let parsed = YesNoQuestion::read(question);
    let Some((affirms, rest)) = opening_yes_no(answer) else {
        let named = parsed.and_then(|parsed| parsed.in_place_of_pronoun(answer));
        return match named {
            _ if names_subject(question, answer) => answer.to_owned(),
            Some(named) => named,
            None => format!("{question}? {answer}"),
        };
    };
    let continues = (words::split(rest).first()).is_some_and(|word| word.is(CONTINUATIONS));
    if !continues && names_subject(question, rest) {
        return capitalised(rest);
    }
    match parsed.map(|parsed| parsed.statement(affirms)) {
        Some(statement) if rest.is_empty() => format!("{statement}."),
        Some(statement) if affirms && continues => format!("{statement}, {rest}"),
        Some(statement) => format!("{statement}. {}", capitalised(rest)),
        None => {
            let verdict = if affirms { "yes" } else { "no" };
            let framed = format!("To the question \"{question}\", the answer is {verdict}.");
            format!("{framed} {}", capitalised(rest))
                .trim_end()
                .to_owned()
        }
    }
}

/// Whether an answer's first clause names all that its question is about.
fn names_subject(question: &str, answer: &str) -> bool {
    let all = words::split(answer);
    let said = terms_of(words::first_clause(&all));
    let asked = terms(&KnowledgeQuery::new(question).subject().join(" "));
    let leans = |word: &Word| word.is("it its they theyre that thats only not");
    all.first().is_some_and(|word| !leans(word))
        && !said.is_empty()
        && asked.iter().all(|term| said.contains(term))
}

/// Whether an answer opens with a yes, a no or a "we do", and what follows that.
fn opening_yes_no(answer: &str) -> Option<(bool, &str)> {
    let all = words::split(answer);
    let ends_at = |at: usize| all.get(at).is_none_or(|word| word.gap.contains(MARKS));
    let after =
        |at: usize, phrases| words::starts_with(&all[at..], phrases).map(|length| at + length);
    let start = after(0, REGRETS).unwrap_or(0);
    let word = (after(0, NO).or(after(start, NO)).map(|end| (false, end)))
        .or(after(start, YES).map(|end| (true, end)))
        // "No appointment is needed" and "always bring it" do not open with a yes or a no.
        .filter(|(_, end)| {
            ends_at(*end)
                || all[start].is("yes")
                || all[*end].is("we you it there they i sorry but")
        });
    let at = word.map_or(start, |(_, end)| end);
    let tag = match &all[at..] {
        [subject, verb, rest @ ..] if subject.is("we you it there they he she") => {
            let not = rest.is_at(0, "not");
            let denied = not || verb.is(DENIED_AUXILIARIES);
            let is_tag = verb.is(AUXILIARIES) || verb.is(DENIED_AUXILIARIES);
            Some((!denied, at + 2 + usize::from(not))).filter(|(_, end)| is_tag && ends_at(*end))
        }
        _ => None,
    };
    let (affirms, _) = word.or(tag)?;
    let (_, length) = tag.or(word)?;
    let bytes = all[..length]
        .iter()
        .map(|word| word.gap.len() + word.raw.len());
    let rest = &answer[bytes.sum()..];
    Some((
        affirms,
        rest.trim_start_matches(|c| c == ' ' || MARKS.contains(&c)),
    ))
}
