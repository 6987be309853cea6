//! How long a pause ends a turn. Too short cuts the caller off, and too long is a slow reply.

use tipring_flow::Question;
use tipring_language::{Ending, Kind};

/// After this much silence nothing more is expected, and the turn's effects may happen.
pub(super) const SURE_MS: u64 = 800;
/// A caller who goes on within this long of the reply's start was cut off.
pub(super) const OVERLAP_MS: u64 = 400;
/// The pause at which a hasty hearing that was not clear is repeated.
pub(super) const SECOND_LOOK_MS: u64 = 240;
/// The wait for another key, when the entry could be longer.
pub(super) const NEXT_KEY_MS: u64 = 3_000;
/// Added to each pause after a caller has been cut off in this turn.
const PATIENCE_MS: u64 = 250;

/// The wait for an answer to begin. The prompt reaches the caller late, and a first word takes time to be known as one.
pub(super) fn patience_ms(question: &Question) -> u64 {
    question.timeout_ms
        + if question.speech {
            question.timeout_ms.min(5_000) / 8
        } else {
            0
        }
}

fn is_dictated(question: &Question) -> bool {
    matches!(
        question.expect.kind,
        Kind::Digits | Kind::Phone | Kind::Spelling | Kind::Email
    ) && question.expect.length != Some(1)
}

/// Whether the first hearing is a quick one, which a longer pause gives time to repeat.
pub(super) fn is_heard_hastily(question: &Question) -> bool {
    let expect = &question.expect;
    match expect.kind {
        Kind::YesNo => true,
        Kind::Text => expect.choices.is_empty() && !expect.is_only_kept,
        _ => false,
    }
}

/// The pause at which recognition starts, before it is known whether the turn is over.
pub(super) fn guess_ms(question: Option<&Question>) -> u64 {
    match question {
        Some(question) if is_heard_hastily(question) => 40,
        // Dictation is heard better with silence after it, and is waited for anyway.
        Some(question) if !is_dictated(question) => 70,
        _ => 220,
    }
}

/// The pause after which the reply may start. `pointed` words are a question, or an answer to a menu.
pub(super) fn end_ms(question: &Question, ending: Ending, pointed: bool, cut_offs: u32) -> u64 {
    let dictated = is_dictated(question);
    let usual = match ending {
        Ending::Whole if question.expect.kind == Kind::YesNo => 100,
        Ending::Whole if !dictated => 150,
        Ending::Whole => 250,
        Ending::Likely if dictated => 420,
        Ending::Likely if pointed => 150,
        Ending::Likely if question.expect.kind != Kind::Text => 250,
        // An open question invites more than one sentence, and most pauses between them are shorter than this.
        Ending::Likely => 350,
        Ending::Fair if dictated => 800,
        Ending::Fair => 420,
        Ending::Unclear if dictated => 1_200,
        Ending::Unclear => 750,
        Ending::Trailing | Ending::Open if dictated => 2_000,
        Ending::Trailing => 950,
        Ending::Open => 1_400,
    };
    question
        .end_silence_ms
        .unwrap_or(usual + PATIENCE_MS * u64::from(cut_offs.min(3)))
}
