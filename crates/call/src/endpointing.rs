//! Endpointing: how long a pause ends a turn. Too short cuts the caller off, and too long makes a slow reply.

use tipring_flow::Question;
use tipring_language::{AnswerKind, Completeness};

/// After this much silence nothing more is expected, so the turn is committed and its effects may happen.
pub(super) const COMMIT_MS: u64 = 800;
/// Free speech may go on after a longer pause than that. While the reply is still being spoken, so soon that it can
/// hardly have been answered, more words belong to the same turn.
pub(super) const SAME_TURN_MS: u64 = 1_300;
/// A caller who goes on within this long of the reply's start was cut off.
pub(super) const OVERLAP_MS: u64 = 400;
/// The pause at which an unclear quick pass is followed by a second.
pub(super) const SECOND_PASS_MS: u64 = 240;
/// Added to each pause after a caller has been cut off in this turn.
const CUT_OFF_EXTRA_MS: u64 = 250;

/// The wait for an answer to begin. The prompt reaches the caller late, and a first word takes time to be known as one.
pub(super) fn no_input_timeout_ms(question: &Question) -> u64 {
    let margin_ms = question.timeout_ms.min(5_000) / 8;
    question.timeout_ms + if question.speech { margin_ms } else { 0 }
}

/// The wait for another key, when the entry could be longer.
pub(super) fn next_key_timeout_ms(question: &Question) -> u64 {
    let usual_ms = question.timeout_ms.clamp(3_000, 5_000);
    question.end_silence_ms.unwrap_or(usual_ms)
}

fn is_dictated(question: &Question) -> bool {
    matches!(
        question.expect.kind,
        AnswerKind::Digits | AnswerKind::Phone | AnswerKind::Spelling | AnswerKind::Email
    ) && question.expect.length != Some(1)
}

/// Whether the first pass of recognition is a quick one, which a longer pause gives time to repeat.
pub(super) fn has_quick_first_pass(question: &Question) -> bool {
    let expect = &question.expect;
    match expect.kind {
        AnswerKind::YesNo => true,
        AnswerKind::Text => expect.choices.is_empty() && !expect.is_only_kept,
        _ => false,
    }
}

/// The pause at which recognition starts, before it is known whether the turn is over.
pub(super) fn recognition_pause_ms(question: Option<&Question>) -> u64 {
    match question {
        Some(question) if has_quick_first_pass(question) => 40,
        // Dictation is heard better with silence after it, and is waited for anyway.
        Some(question) if !is_dictated(question) => 70,
        _ => 220,
    }
}

/// The pause after which the reply may start. `asks_or_chooses` is for a question, or an answer to a menu.
pub(super) fn endpoint_pause_ms(
    question: &Question,
    completeness: Completeness,
    asks_or_chooses: bool,
    cut_offs: u32,
) -> u64 {
    let dictated = is_dictated(question);
    let usual = match completeness {
        Completeness::Whole if question.expect.kind == AnswerKind::YesNo => 100,
        Completeness::Whole if !dictated => 150,
        Completeness::Whole => 250,
        Completeness::Likely if dictated => 420,
        Completeness::Likely if asks_or_chooses => 150,
        Completeness::Likely if question.expect.kind != AnswerKind::Text => 250,
        // An open question invites more than one sentence, and most pauses between them are shorter than this.
        Completeness::Likely => 350,
        Completeness::Opening if asks_or_chooses => 150,
        Completeness::Opening => 950,
        Completeness::Fair if dictated => 800,
        Completeness::Fair => 420,
        Completeness::Unclear if dictated => 1_200,
        Completeness::Unclear => 750,
        Completeness::Trailing | Completeness::Open if dictated => 2_000,
        Completeness::Trailing => 950,
        Completeness::Open => 1_400,
    };
    question
        .end_silence_ms
        .unwrap_or(usual + CUT_OFF_EXTRA_MS * u64::from(cut_offs.min(3)))
}
