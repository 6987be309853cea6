//! Intent classification: matches a caller's words to a branch's intents by sentence embeddings.

mod rules;

use super::{Language, negation};
use crate::words::{self, Word};

/// What a question about the caller starts with, before its subject.
const QUESTION_OPENINGS: &str = "does, do, did, is, are, was, has, have, would, will, the caller, the customer, the user, \
    the person, the call, caller, they, it, this, want, wants, need, needs, like, wish, to, asking, ask, calling, about, for, \
    looking, trying, interested in, speak to, speak with, talk to, a question, know";
/// What a caller starts with that says nothing of their purpose.
const PLEASANTRIES: &str = "hi, hello, hey, hi there, hello there, hey there, good morning, good afternoon, good evening, yes, yeah, okay, ok, well, so, oh";

/// Common purposes of a call, for rejecting what is out of scope. A weak match gives way to one of these
/// that fits far better, so that a short menu does not match everything that is said to an office.
pub const OTHER_PURPOSES: [&str; 14] = [
    "sales",
    "support",
    "billing",
    "I want to speak to a person",
    "leave a message",
    "make an appointment",
    "make a complaint",
    "what are your opening hours",
    "I have a question",
    "something else",
    "can you repeat that",
    "wrong number",
    "yes",
    "no",
];
const WEAK_MATCH: f32 = 0.42;
const FAR_BETTER: f32 = 0.3;
/// An intent that fits one of those purposes this much better than it fits the caller is that purpose.
const ITS_OWN_PURPOSE: f32 = 0.35;
/// Any two short phrases are somewhat alike, so a word or two must fit this much better.
const SHORT_EXTRA: f32 = 0.05;
/// The multilingual embedder finds unrelated texts this much more alike.
const MULTILINGUAL_EXTRA: f32 = 0.07;
/// A match this far above its threshold and its rivals is sure.
const SURE_MARGIN: f32 = 0.12;
/// Two fits this close are a tie.
const TIE_MARGIN: f32 = 0.015;
/// The same for an intent without examples, whose meaning is less clear.
const BARE_TIE_MARGIN: f32 = 0.035;

/// One thing that a caller may want.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Intent {
    /// The author's question, such as "does the caller want sales?".
    pub question: String,
    pub examples: Vec<String>,
}

/// The result of classifying, with intents given by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntentMatch {
    /// `sure` means clear enough to answer at once, without waiting for more words.
    Match {
        index: usize,
        sure: bool,
    },
    /// Two fit about equally; the better one is first.
    Between(usize, usize),
    None,
}

impl Intent {
    /// The texts to embed: the question's subject ("sales"), then the examples.
    pub fn texts(&self) -> Vec<String> {
        std::iter::once(self.subject())
            .chain(self.examples.iter().cloned())
            .collect()
    }

    pub(super) fn subject(&self) -> String {
        let words = words::split(&self.question);
        let opening = words.len() - words::after_leading(&words, QUESTION_OPENINGS).len();
        // The last word is kept whatever it is, and so is a department called IT.
        let is_subject = |at: &usize| *at + 1 == words.len() || (*at > 1 && words[*at].raw == "IT");
        words::written(&words[(0..opening).find(is_subject).unwrap_or(opening)..])
    }
}

/// A caller's words, ready to be matched.
#[derive(Debug, PartialEq)]
pub struct IntentQuery {
    /// The texts to embed: what is asked for, then each thing that is ruled out.
    pub texts: Vec<String>,
    is_short: bool,
    /// What its language's embedder needs on top of the threshold.
    extra: f32,
}

impl IntentQuery {
    /// `None` if the words ask for nothing.
    pub fn new(text: &str) -> Option<IntentQuery> {
        let split = negation::split_negated(&words::split(text));
        let purpose: &[Word] = words::after_leading(&split.wanted, PLEASANTRIES);
        let purpose = match purpose {
            [purpose @ .., last] if last.is("please thanks") => purpose,
            _ => purpose,
        };
        let wanted = if purpose.is_empty() {
            &split.wanted
        } else {
            purpose
        };
        IntentQuery::of_parts(wanted, &split.denied, 0.0)
    }

    /// As [`IntentQuery::new`], in any language.
    pub fn in_language(language: Language, text: &str) -> Option<IntentQuery> {
        if language.is_english() {
            return IntentQuery::new(text);
        }
        let said = words::split(text);
        let (wanted, denied) = match language.locale() {
            Some(locale) => locale.split_negated(&said),
            None => (said, Vec::new()),
        };
        IntentQuery::of_parts(&wanted, &denied, MULTILINGUAL_EXTRA)
    }

    fn of_parts(wanted: &[Word], denied: &[Vec<Word>], extra: f32) -> Option<IntentQuery> {
        let parts = std::iter::once(wanted).chain(denied.iter().map(Vec::as_slice));
        (!wanted.is_empty()).then(|| IntentQuery {
            texts: parts.map(words::written).collect(),
            is_short: wanted.len() <= 2,
            extra,
        })
    }

    /// Checks the embeddings' match against the words themselves.
    pub fn review(&self, result: IntentMatch, intents: &[Intent]) -> IntentMatch {
        let wanted = self.texts.first().map_or("", String::as_str);
        rules::review(result, &words::split(wanted), intents)
    }

    /// Decides between intents, given the vectors of this request's texts, of each intent's
    /// [`Intent::texts`] and of [`OTHER_PURPOSES`].
    pub fn classify<V: AsRef<[f32]>>(
        &self,
        own: &[Vec<f32>],
        menu: &[Vec<V>],
        others: &[V],
    ) -> IntentMatch {
        let Some((wanted, denied)) = own.split_first() else {
            return IntentMatch::None;
        };
        let other = nearest(wanted, others);
        let extra = self.extra + if self.is_short { SHORT_EXTRA } else { 0.0 };
        let fits: Vec<f32> = menu.iter().map(|texts| fit(wanted, texts)).collect();
        let background = background(&fits);
        let margin = |(index, texts): (usize, &Vec<V>)| {
            let own = fits[index];
            let threshold = threshold(texts, menu.len(), background);
            // "Billing" is a fair fit to sales, but each is plainly a purpose of its own.
            let is_apart = || {
                others
                    .iter()
                    .any(|purpose| fit(purpose.as_ref(), texts) > own + ITS_OWN_PURPOSE)
            };
            let is_refused = own < threshold + extra
                || (other > own + FAR_BETTER && (own < WEAK_MATCH || is_apart()))
                || denied.iter().any(|denied| fit(denied, texts) > own);
            (!is_refused).then_some((index, own - threshold))
        };
        let mut margins: Vec<(usize, f32)> = menu.iter().enumerate().filter_map(margin).collect();
        margins.sort_by(|a, b| b.1.total_cmp(&a.1));
        let tie = |a: usize, b: usize| {
            if menu[a].len().min(menu[b].len()) > 1 {
                TIE_MARGIN
            } else {
                BARE_TIE_MARGIN
            }
        };
        match margins[..] {
            [] => IntentMatch::None,
            [(index, best), (second, next), ..] if best - next < tie(index, second) => {
                IntentMatch::Between(index, second)
            }
            [(index, best), ..] => IntentMatch::Match {
                index,
                sure: best - margins.get(1).map_or(0.0, |next| next.1) >= SURE_MARGIN,
            },
        }
    }
}

/// How well the words fit the intents that they do not mean, on average.
fn background(fits: &[f32]) -> f32 {
    const USUAL: f32 = 0.07;
    /// More than this comes of the intents being neighbours, and says nothing of the words.
    const MOST: f32 = 0.15;
    if fits.len() < 2 {
        return USUAL;
    }
    let best = fits.iter().copied().fold(f32::MIN, f32::max);
    ((fits.iter().sum::<f32>() - best) / (fits.len() - 1) as f32).min(MOST)
}

/// The lowest fit that is a match. Unrelated words fit better by chance when an intent has more
/// examples, when there are more intents, and when the words fit everything a little. Examples that
/// are much alike mark out a narrow subject, which a true match fits more closely.
fn threshold<V: AsRef<[f32]>>(texts: &[V], intents: usize, background: f32) -> f32 {
    let count = texts.len() as f32;
    let by_counts = 0.334 - 0.07 / count + 0.025 * (intents as f32 / 6.0).ln().max(0.0);
    if texts.len() < 2 {
        return by_counts;
    }
    // The length of the texts' mean, beside what it is when each pair has the usual cosine of a half.
    let sum = sum(texts);
    let narrowness = dot(&sum, &sum).sqrt() / count - ((count + 1.0) / (2.0 * count)).sqrt();
    by_counts + 0.2 * narrowness + 0.3 * background
}

fn sum<V: AsRef<[f32]>>(texts: &[V]) -> Vec<f32> {
    let mut sum = vec![0.0; texts.first().map_or(0, |text| text.as_ref().len())];
    for text in texts {
        sum.iter_mut()
            .zip(text.as_ref())
            .for_each(|(total, value)| *total += value);
    }
    sum
}

/// The fit: the cosine to the texts' centroid. Examples may have little in common, which puts their
/// centroid far from each, so being very near one of them counts too.
fn fit<V: AsRef<[f32]>>(said: &[f32], texts: &[V]) -> f32 {
    let sum = sum(texts);
    let to_mean = dot(said, &sum) / dot(&sum, &sum).sqrt().max(f32::MIN_POSITIVE);
    to_mean.max(1.5 * nearest(said, texts) - 0.5)
}

fn nearest<V: AsRef<[f32]>>(said: &[f32], texts: &[V]) -> f32 {
    texts
        .iter()
        .map(|text| dot(said, text.as_ref()))
        .fold(-1.0, f32::max)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_cut_down_to_its_subject() {
        let subject = |question: &str| {
            Intent {
                question: question.into(),
                examples: vec![],
            }
            .texts()
            .remove(0)
        };
        assert_eq!(subject("Does the caller want to speak to sales?"), "sales");
        assert_eq!(subject("is it about a lost parcel?"), "a lost parcel");
        assert_eq!(subject("Is it about IT?"), "IT");
    }

    #[test]
    fn what_is_ruled_out_is_set_apart() {
        let texts = |text| {
            IntentQuery::new(text)
                .map(|request| request.texts)
                .unwrap_or_default()
        };
        assert_eq!(texts("Not sales, support."), ["support", "sales"]);
        assert_eq!(
            texts("I don't want to cancel I just need a new date"),
            ["I just need a new date", "to cancel"]
        );
        assert_eq!(texts("Sales, no wait, billing"), ["billing"]);
        assert_eq!(
            texts("Hello, my screen is not working"),
            ["my screen is not working"]
        );
        assert_eq!(
            texts("I no longer need my table"),
            ["I no longer need my table"]
        );
        assert!(texts("I don't want to cancel my table anymore.").is_empty());
        assert!(texts("I don't want to cancel.").is_empty());
        assert!(texts("I never asked to cancel my appointment").is_empty());
        assert_eq!(
            texts("I'd rather move it than cancel"),
            ["I'd rather move it", "cancel"]
        );
    }
}
