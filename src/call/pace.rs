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

/// The pause at which recognition starts, before it is known whether the turn is over.
pub(super) fn guess_ms(question: Option<&Question>) -> u64 {
    match question.map(|question| question.expect.kind) {
        Some(Kind::YesNo) => 40,
        Some(_) => 70,
        None => 200,
    }
}

/// The pause after which the reply may start.
pub(super) fn end_ms(
    question: &Question,
    ending: Ending,
    verdict: Option<Verdict>,
    cut_offs: u32,
) -> u64 {
    let dictated = matches!(
        question.expect.kind,
        Kind::Digits | Kind::Phone | Kind::Spelling | Kind::Email
    );
    let sure = matches!(verdict, Some(Verdict::Match { sure: true, .. }));
    let usual = match ending {
        Ending::Whole if question.expect.kind == Kind::YesNo => 90,
        Ending::Whole => 160,
        Ending::Likely if dictated => 500,
        Ending::Likely if sure => 180,
        Ending::Likely => 300,
        Ending::Unclear if dictated => 1_200,
        Ending::Unclear if sure => 400,
        Ending::Unclear => 700,
        Ending::Open if dictated => 2_000,
        Ending::Open => 1_400,
    };
    question
        .end_silence_ms
        .unwrap_or(usual + PATIENCE_MS * u64::from(cut_offs.min(3)))
}
