//! Rewrites a stored yes-or-no question as a statement, so that its answer can be spoken without it.

use super::stemming::AUXILIARIES;
use crate::words::{self, Word, Words, capitalised};

/// Words at which the subject of "is …?" has ended.
const STATES: &str = "free included available required allowed permitted open closed accessible wheelchair necessary \
    needed welcome covered safe suitable provided possible compulsory mandatory refundable extra heated licensed insured \
    accepted confidential guaranteed";
/// The same for "does …?" and "can …?".
const VERBS: &str = "be have need come use bring get take include cost hurt pay stay attend join accept offer apply expire";

/// A question simple enough to be rewritten as a statement.
pub struct YesNoQuestion {
    verb: String,
    /// As the site would say it: "we" for the question's "you".
    subject: String,
    is_pronoun: bool,
    rest: Vec<Word>,
    /// Marks that belong to the last word.
    tail: String,
}

impl YesNoQuestion {
    pub fn read(question: &str) -> Option<YesNoQuestion> {
        let all = words::split(question);
        let [verb, after @ ..] = &all[..] else {
            return None;
        };
        // A second "you" might be a subject or an object.
        let is_tangled = |word: &Word| {
            word.is("you or not no mind") || word.gap.contains(['?', '.']) && word.gap.contains(' ')
        };
        if !verb.is(AUXILIARIES) || after.iter().skip(1).any(is_tangled) {
            return None;
        }
        let pronoun = match after.first()?.text.as_str() {
            "you" => Some("we"),
            "i" | "we" => Some("you"),
            own @ ("there" | "it") => Some(own),
            _ => None,
        };
        let length = match pronoun {
            Some(_) => 1,
            None => {
                let ends = if verb.is("is are") { STATES } else { VERBS };
                let length = after.index_of(ends)?;
                let is_whole = |subject: &[Word]| {
                    subject
                        .last()
                        .is_some_and(|last| !last.is("the a an my your our to"))
                        && !subject.has("any anyone anybody that who if i")
                };
                // "Is the bread gluten free?" still reads rightly, but its denial would not.
                let is_compound = after[length].gap != " "
                    || length > 0
                        && after[length - 1].is("gluten sugar smoke dairy nut toll interest");
                Some(length).filter(|length| is_whole(&after[..*length]) && !is_compound)?
            }
        };
        let tail = question.rsplit(char::is_alphanumeric).next()?;
        Some(YesNoQuestion {
            verb: verb.text.clone(),
            subject: pronoun.map_or_else(
                || with_pronouns_swapped(&after[..length], true),
                str::to_owned,
            ),
            is_pronoun: pronoun.is_some(),
            rest: after[length..].to_vec(),
            tail: tail.matches(['%', ')', '+', '"', '”']).collect(),
        })
    }

    /// "Are you open on Saturday?" as "We are open on Saturday".
    pub fn statement(&self, affirms: bool) -> String {
        let verb = match (self.verb.as_str(), affirms) {
            ("do", true) => String::new(),
            ("am", true) => " are".to_owned(),
            ("am", false) => " are not".to_owned(),
            ("can", false) => " cannot".to_owned(),
            // "You must not" would forbid what is only not required.
            ("must", false) => " need not".to_owned(),
            (verb, true) => format!(" {verb}"),
            (verb, false) => format!(" {verb} not"),
        };
        let subject = capitalised(self.subject.trim());
        format!(
            "{subject}{verb}{}{}",
            with_pronouns_swapped(&self.rest, affirms),
            self.tail
        )
    }

    /// "It is free" as "The first visit is free", when the question has no other noun for "it" to be.
    pub fn in_place_of_pronoun(&self, answer: &str) -> Option<String> {
        let rest = (answer.strip_prefix("It ")).or(answer.strip_prefix("They "))?;
        (!self.is_pronoun && self.rest.len() == 1)
            .then(|| format!("{} {rest}", capitalised(self.subject.trim())))
    }
}

/// The words with the caller's and the site's pronouns exchanged.
fn with_pronouns_swapped(all: &[Word], affirms: bool) -> String {
    let word = |(at, word): (usize, &Word)| {
        let raw = match word.text.as_str() {
            "i" | "me" | "we" | "us" if word.raw != "US" => "you",
            "im" => "you're",
            "am" if at > 0 && all[at - 1].is("i") => "are",
            "my" | "our" => "your",
            "myself" => "yourself",
            "mine" => "yours",
            "your" => "our",
            "any" if affirms => "some",
            _ => &word.raw,
        };
        format!("{}{raw}", word.gap)
    };
    all.iter().enumerate().map(word).collect()
}
