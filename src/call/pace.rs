//! How long a pause ends a turn. Too short cuts the caller off, and too long is a slow reply.

use crate::flow::Question;
use crate::language::{Ending, Kind, Verdict};

/// After this much silence nothing more is expected, and the turn's effects may happen.
pub(super) const SURE_MS: u64 = 800;
/// A caller who goes on within this long of the reply's start was cut off.
pub(super) const OVERLAP_MS: u64 = 400;
/// The wait for another key, when the entry could be longer.
pub(super) const NEXT_KEY_MS: u64 = 3_000;
/// Added to each pause after a caller has been cut off in this turn.
const PATIENCE_MS: u64 = 250;

fn is_dictated(question: &Question) -> bool {
    matches!(
        question.expect.kind,
        Kind::Digits | Kind::Phone | Kind::Spelling | Kind::Email
    ) && question.expect.length != Some(1)
}

/// The pause at which recognition starts, before it is known whether the turn is over.
pub(super) fn guess_ms(question: Option<&Question>) -> u64 {
    match question {
        Some(question) if question.expect.kind == Kind::YesNo => 40,
        // Dictation is heard better with silence after it, and is waited for anyway.
        Some(question) if !is_dictated(question) => 70,
        _ => 220,
    }
}

/// What the caller's words show beyond their ending.
#[derive(Clone, Copy)]
pub(super) struct Signs {
    /// They asked something, and so expect a reply.
    pub asked: bool,
    pub verdict: Option<Verdict>,
}

/// The pause after which the reply may start.
pub(super) fn end_ms(question: &Question, ending: Ending, signs: Signs, cut_offs: u32) -> u64 {
    let (dictated, matched) = (
        is_dictated(question),
        matches!(signs.verdict, Some(Verdict::Match { .. })),
    );
    let usual = match ending {
        Ending::Whole if question.expect.kind == Kind::YesNo => 90,
        Ending::Whole if !dictated => 160,
        Ending::Whole => 250,
        Ending::Likely if dictated => 500,
        Ending::Likely if matched || signs.asked => 190,
        Ending::Likely if question.expect.kind != Kind::Text => 250,
        // Nothing shows that the caller has come to the point, and most pauses between sentences are shorter than this.
        Ending::Likely => 350,
        Ending::Unclear if dictated => 1_200,
        Ending::Unclear if matched => 420,
        Ending::Unclear => 700,
        Ending::Open if dictated => 2_000,
        Ending::Open => 1_400,
    };
    question
        .end_silence_ms
        .unwrap_or(usual + PATIENCE_MS * u64::from(cut_offs.min(3)))
}
