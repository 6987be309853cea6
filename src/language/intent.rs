//! Which of a branch's intents a caller's words express.

use super::answer::words::{self, Word};
use super::negation;

/// What a question about the caller starts with, before its subject.
const QUESTION_OPENINGS: &str = "does, do, did, is, are, was, has, have, would, will, the caller, the customer, the user, \
    the person, the call, caller, they, it, this, want, wants, need, needs, like, wish, to, asking, ask, calling, about, for, \
    looking, trying, interested in, speak to, speak with, talk to, a question, know";
/// What a caller starts with that says nothing of their purpose.
const PLEASANTRIES: &str = "hi, hello, hey, hi there, good morning, good afternoon, good evening, yes, yeah, okay, ok, well, so, oh";

/// The least fit that is a match, with examples and with only a question.
const FLOOR: f32 = 0.4;
const BARE_FLOOR: f32 = 0.33;
/// A match this far above its floor and its rivals is clear.
const CLEAR: f32 = 0.12;
/// Two fits this close are a tie.
const TIE: f32 = 0.02;

/// One thing that a caller may want.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Intent {
    /// The author's question, such as "does the caller want sales?".
    pub question: String,
    pub examples: Vec<String>,
}

/// The outcome of a contest between intents, by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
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
        let words = words::split(&self.question);
        let subject = words::after_leading(&words, QUESTION_OPENINGS);
        let subject = words::written(if subject.is_empty() { &words } else { subject });
        std::iter::once(subject)
            .chain(self.examples.iter().cloned())
            .collect()
    }
}

/// The texts to embed for a caller's words: what they ask for, then each thing that they rule out.
/// There are none if they ask for nothing.
pub fn request_texts(text: &str) -> Vec<String> {
    let parted = negation::part(&words::split(text));
    let purpose: &[Word] = words::after_leading(&parted.wanted, PLEASANTRIES);
    let wanted = if purpose.is_empty() {
        &parted.wanted
    } else {
        purpose
    };
    if wanted.is_empty() {
        return Vec::new();
    }
    std::iter::once(wanted)
        .chain(parted.denied.iter().map(Vec::as_slice))
        .map(words::written)
        .collect()
}

/// Decides between intents, given the vectors of [`request_texts`] and of each one's [`Intent::texts`].
pub fn contest<V: AsRef<[f32]>>(request: &[Vec<f32>], menu: &[Vec<V>]) -> Verdict {
    let Some((wanted, denied)) = request.split_first() else {
        return Verdict::None;
    };
    let margin = |texts: &Vec<V>| {
        let own = fit(wanted, texts);
        let floor = if texts.len() > 1 { FLOOR } else { BARE_FLOOR };
        if denied.iter().any(|denied| fit(denied, texts) > own) {
            -1.0
        } else {
            own - floor
        }
    };
    let mut margins: Vec<(usize, f32)> = menu
        .iter()
        .map(margin)
        .enumerate()
        .filter(|(_, margin)| *margin >= 0.0)
        .collect();
    margins.sort_by(|a, b| b.1.total_cmp(&a.1));
    match margins[..] {
        [] => Verdict::None,
        [(index, best), (second, next), ..] if best - next < TIE => Verdict::Between(index, second),
        [(index, best), ..] => Verdict::Match {
            index,
            sure: best - margins.get(1).map_or(0.0, |next| next.1) >= CLEAR,
        },
    }
}

fn fit<V: AsRef<[f32]>>(said: &[f32], texts: &[V]) -> f32 {
    texts
        .iter()
        .map(|text| dot(said, text.as_ref()))
        .fold(-1.0, f32::max)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
